"""The error bars of a model whose system was fitted to its trajectories."""

from collections.abc import Mapping

import numpy as np

from gpstudio.analysis.constant_units import constant_units
from gpstudio.analysis.model import Model
from gpstudio.analysis.uncertainty import ConstantEstimate, Uncertainty, named_constants
from gpstudio.noise.covariance import Covariance
from gpstudio.task.dataset import Dataset
from gpstudio.wording import listed


def trajectory_uncertainty(model: Model, dataset: Dataset, named_units: Mapping[str, str]) -> Uncertainty:
    """They allow for the doubt in the starting values, and in the other equations' constants."""
    fit = model.trajectory
    assert fit
    width = max((len(row) for row in fit.root if row), default=0)
    shape = np.array([row or (0.0,) * width for row in fit.root]).reshape(len(fit.root), width)
    noise, constants = Covariance(np.eye(width), np.zeros(width), fit.freedom, np.nan), []
    units = constant_units(model.tree, dataset, named_units)
    for (path, name, value), row, unit in zip(named_constants(model.tree), fit.root, units, strict=True):
        error = float(np.linalg.norm(row)) if row else None
        interval = None if error is None else (value - noise.quantile * error, value + noise.quantile * error)
        constants.append(ConstantEstimate(path, name, value, error, interval, unit))
    unknown = [one.name for one in constants if one.stderr is None]
    warning = f"The data do not determine {listed(unknown)}: other values fit as well, or a bound holds it."
    method = "the fit of the whole system to the trajectory" + ", allowing for correlated errors" * fit.is_correlated
    return Uncertainty(model.tree, tuple(constants), noise, warning if unknown else None, shape, None, method)
