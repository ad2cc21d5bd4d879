"""The noise of each state's measurements about a fitted path."""

from dataclasses import replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.dynamics.shooting import FEWEST_MEASUREMENTS, FINEST, Shooting, Shot
from gpstudio.dynamics.trajectories import Trajectories
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.noise.likelihood import Likelihood
from gpstudio.noise.model import NoiseModel
from gpstudio.noise.rounding import rounding_deviations
from gpstudio.noise.row_order import SerialOrder

_CHANCE_OF_A_LACK_OF_FIT = 0.1
_PRECISION_IN_NOISE = 1e-3  # the error of a step of the integration, as a share of the noise


class StateNoise:
    """A noise model for each state that was measured often enough to have one."""

    def __init__(self, data: Trajectories, kind: type[NoiseModel]) -> None:
        self._data = data
        self.measured: BoolArray = ~np.isnan(data.observed.T)
        self.models = {
            state: _model(kind, data.observed[rows, state], data.times[rows], float(data.sizes[state]))
            for state, rows in enumerate(self.measured)
            if rows.sum() >= FEWEST_MEASUREMENTS
        }

    def likelihoods(self, shot: Shot) -> dict[int, Likelihood]:
        return {state: one.likelihood(shot.path[self.measured[state], state]) for state, one in self.models.items()}

    def shape(self, state: int, estimate: NoiseEstimate, values: FloatArray) -> FloatArray:
        """The deviations of measurements of these values, up to a factor."""
        return replace(self.models[state], estimate=estimate).scatter_per_residual(values)

    def learnt_from(self, shot: Shot) -> Shooting:
        """The same shooting, under the noise that this fit leaves."""
        shapes = np.ones(shot.path.shape)
        for state, likelihood in self.likelihoods(shot).items():
            rows = self.measured[state]
            # No row may count for much more only because this path is too near zero there.
            sizes = np.maximum(np.abs(shot.path[rows, state]), np.abs(self._data.observed[rows, state]) / 2)
            shapes[rows, state] = likelihood.kept / self.shape(state, likelihood.estimate, sizes)
        least = np.sqrt(shot.variances[list(self.models)].min(initial=1.0))
        return replace(shot.shooting, shapes=shapes, precision=float(np.clip(_PRECISION_IN_NOISE * least, 1e-9, 1e-5)))


def _model(kind: type[NoiseModel], values: FloatArray, times: FloatArray, size: float) -> NoiseModel:
    rounding = rounding_deviations(values)
    return kind(
        values,
        spread=size,
        rounding=rounding if rounding.any() else None,
        least_loss=FINEST**2,
        orders=(SerialOrder(np.arange(len(values)), _CHANCE_OF_A_LACK_OF_FIT, is_time=False),),
        inputs=(times,),
    )
