"""What each loss makes of residuals, and the weighted least squares that comes closest to it near a given fit.

To add a loss, name it in `data.losses` and give it a row in `MEASURES`.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.data.choices.losses import Loss

# In units of the residuals' scale. On normal noise this loses 5% of the precision of least squares.
HUBER_THRESHOLD = 1.345
_SUREST = 1e-15  # no class is ever given a smaller chance


class Approximation(NamedTuple):
    weights: FloatArray  # multiply the residuals
    reach: float = 1.0  # the share of each residual that a step should try to remove


class Measure(NamedTuple):
    """`error` takes residuals and how many rows each counts as. It grows in proportion to the residuals."""

    error: Callable[[FloatArray, FloatArray | None], float]
    approximation: Callable[[FloatArray, FloatArray | None, float], Approximation] | None = None  # None for squares
    sharpness: Sequence[float] = ()  # for each round of fitting; it rises, since a smooth loss is easier to fit
    allows_outliers: bool = False


def _root_mean_square(residuals: FloatArray, counts: FloatArray | None) -> float:
    return root_mean_square(residuals if counts is None else residuals * np.sqrt(counts / counts.mean()))


def _mean_size(residuals: FloatArray, counts: FloatArray | None) -> float:
    return float(np.average(np.abs(residuals), weights=counts))


def _largest(residuals: FloatArray, counts: FloatArray | None) -> float:
    return float(np.abs(residuals).max())


def huber_scale(residuals: FloatArray, counts: FloatArray | None) -> float:
    """The scale at which residuals clipped to the threshold have a mean square of one (Huber's proposal 2)."""
    order = np.argsort(np.abs(residuals))
    largest = abs(float(residuals[order[-1]])) or 1.0
    squares, shares = np.square(residuals[order] / largest), np.ones(len(order)) if counts is None else counts[order]
    within, beyond = np.cumsum(shares * squares) / shares.sum(), 1 - np.cumsum(shares) / shares.sum()
    room = 1 - HUBER_THRESHOLD**2 * beyond
    last = max(int(np.count_nonzero(HUBER_THRESHOLD**2 * within >= room * squares)) - 1, 0)
    return largest * math.sqrt(within[last] / room[last]) if room[last] > 0 else 0.0


def _huber(residuals: FloatArray, counts: FloatArray | None) -> float:
    """Scaled to equal the root mean square when no residual passes the threshold."""
    scale, sizes = huber_scale(residuals, counts), np.abs(residuals)
    clipped = np.minimum(sizes, HUBER_THRESHOLD * scale)
    costs = clipped * (clipped / (scale or 1.0)) + 2 * HUBER_THRESHOLD * (sizes - clipped)
    return (scale + float(np.average(costs, weights=counts))) / 2


def _near_absolute(residuals: FloatArray, counts: FloatArray | None, sharpness: float) -> Approximation:
    return _flat_within(_mean_size(residuals, counts) / sharpness, residuals, counts)


def _near_huber(residuals: FloatArray, counts: FloatArray | None, sharpness: float) -> Approximation:
    bend = max(HUBER_THRESHOLD * huber_scale(residuals, counts), 1e-12 * _mean_size(residuals, counts))
    return _flat_within(bend, residuals, counts)


def _flat_within(bend: float, residuals: FloatArray, counts: FloatArray | None) -> Approximation:
    return Approximation(np.sqrt((1.0 if counts is None else counts) / np.maximum(np.abs(residuals) / bend, 1.0)))


def _near_largest(residuals: FloatArray, counts: FloatArray | None, power: float) -> Approximation:
    """Newton's step on a high power of the residuals, which only the largest ones decide."""
    return Approximation(np.abs(residuals / _largest(residuals, counts)) ** (power / 2 - 1), 1 / (power - 1))


MEASURES: dict[Loss, Measure] = {
    "squared": Measure(_root_mean_square),
    "relative": Measure(_root_mean_square),
    "logarithmic": Measure(_root_mean_square),
    "absolute": Measure(_mean_size, _near_absolute, [10 * 1.25**round_ for round_ in range(40)], allows_outliers=True),
    "huber": Measure(_huber, _near_huber, [1.0] * 30, allows_outliers=True),
    "worst-case": Measure(_largest, _near_largest, [3 * 1.12**round_ for round_ in range(72)]),
}


def is_root_mean_square(loss: Loss) -> bool:
    """Whether least squares minimises it directly."""
    return loss in MEASURES and MEASURES[loss].approximation is None


def listed_error(
    loss: Loss, predicted: FloatArray, observed: FloatArray, counts: FloatArray | None, errors: FloatArray | None
) -> float:
    """The figure that a model is listed with, on the scale of the target itself. Infinite where it is undefined."""
    with np.errstate(all="ignore"):
        if loss == "log-loss":
            chances = np.where(observed == 1, predicted, 1 - predicted)
            error = float(np.average(-np.log(np.clip(chances, _SUREST, 1.0)), weights=counts))
        else:
            residuals = np.log(predicted / observed) if loss == "logarithmic" else predicted - observed
            residuals = residuals / observed if loss == "relative" else residuals
            if errors is not None:  # scaled so that equal errors change nothing
                residuals = residuals / errors / root_mean_square(1 / errors)
            error = MEASURES[loss].error(residuals, counts) if np.isfinite(residuals).all() else math.inf
    return error if math.isfinite(error) else math.inf
