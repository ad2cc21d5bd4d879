"""How far predictions lie from observations."""

import math
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square


@dataclass(frozen=True)
class Metrics:
    """Errors over some rows. They are infinite if the model is undefined on any of them."""

    rmse: float
    mae: float
    max_error: float
    r2: float | None  # None if the observations do not vary, or the model is undefined on some row
    error: float  # by the chosen loss and weights; by default it is the RMSE


def measure(predicted: FloatArray, observed: FloatArray) -> Metrics:
    with np.errstate(over="ignore"):
        errors = np.abs(predicted - observed)
    if not np.isfinite(errors).all():
        return Metrics(math.inf, math.inf, math.inf, None, math.inf)
    rmse = root_mean_square(errors)
    r2 = None
    if observed.min() < observed.max():
        unexplained = rmse / root_mean_square(observed - observed.mean())
        r2 = 1 - unexplained * unexplained
    return Metrics(rmse, float(errors.mean()), float(errors.max()), r2, rmse)
