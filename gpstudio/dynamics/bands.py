"""How far the true trajectory, and a new measurement, may lie from a fitted system's simulation."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import stdtrit

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.shooting import Shooting, integrated
from gpstudio.dynamics.state_noise import StateNoise
from gpstudio.dynamics.system import Field
from gpstudio.dynamics.trajectories import Trajectories
from gpstudio.noise.covariance import LEVEL
from gpstudio.noise.model import NoiseModel


class HalfWidths(NamedTuple):
    """A row for each row, and a column for each state. NaN where they are unknown."""

    confidence: FloatArray
    prediction: FloatArray


@np.errstate(all="ignore")
def half_widths(
    equations: Field, fitted: Trajectories, further: Trajectories, starts: FloatArray, kind: type[NoiseModel]
) -> HalfWidths | None:
    """On the rows of `further`, which go on from the same first rows, by linearising about the fit."""
    noise, states = StateNoise(fitted, kind), starts.shape[1]
    shot = Shooting(fitted, fitted.whole).shot(equations, starts)
    shot = shot and noise.learnt_from(shot).shot(equations, starts)
    freedom = shot and shot.shooting.counts.sum() - starts.size - len(equations.constants)
    if shot is None or not freedom or freedom < 1:
        return None
    course = replace(shot.shooting, data=further).course
    if (found := integrated(equations, course, further.whole, starts, shot.slopes.shape[2])) is None:
        return None
    (path, slopes), likelihoods = found, noise.likelihoods(shot)
    # Errors that are correlated count as fewer.
    correlation = max((one.estimate.autocorrelation for one in likelihoods.values()), default=0.0)
    spare = shot.shooting.counts.sum() / freedom
    inflation = spare * min((1 + correlation) / (1 - correlation), freedom)
    variances = inflation * np.sum((slopes @ shot.arrow().covariances[further.whole.of_rows]) * slopes, axis=2)
    scatter = np.full((len(path), states), np.nan)
    for state, one in likelihoods.items():
        rows = noise.measured[state]
        residuals = (fitted.observed - shot.path)[rows, state] / noise.shape(
            state, one.estimate, shot.path[rows, state]
        )
        scatter[:, state] = (
            spare * np.mean(np.square(residuals[one.kept])) * noise.shape(state, one.estimate, path[:, state]) ** 2
        )
    quantile = stdtrit(freedom, (1 + LEVEL) / 2)
    return HalfWidths(quantile * np.sqrt(variances), quantile * np.sqrt(variances + scatter))
