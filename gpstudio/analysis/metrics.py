"""How far predictions lie from observations."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.noise.model import NoiseModel
from gpstudio.task.dataset import Dataset

_ROUNDING_IN_R2 = 1e-9


@dataclass(frozen=True)
class Metrics:
    """Errors over some rows. They are infinite if the model is undefined on any of them."""

    rmse: float
    mae: float
    max_error: float
    r2: float | None  # None if the observations do not vary, or the model is undefined on some row
    error: float  # by the chosen loss and weights; by default it is the RMSE
    loss: float  # the same, but squared if it is a root mean square

    def __post_init__(self) -> None:
        # The mean explains nothing, give or take rounding. It is done here so that saved results are covered too.
        if self.r2 and abs(self.r2) < _ROUNDING_IN_R2:
            object.__setattr__(self, "r2", 0.0)


class Observations:
    """Observed values, ready for measuring many models against."""

    def __init__(
        self,
        observed: FloatArray,
        noise: type[NoiseModel] = NoiseModel,
        counts: FloatArray | None = None,
        errors: FloatArray | None = None,
    ) -> None:
        self._observed, self._noise, self._counts, self._errors = observed, noise, counts, errors
        self._spread = root_mean_square(observed - observed.mean()) if observed.min() < observed.max() else None

    @classmethod
    def of(cls, dataset: Dataset, rows: IntArray | slice) -> Self:
        counts, errors = (None if part is None else part[rows] for part in (dataset.weights, dataset.errors))
        return cls(dataset.columns[dataset.target][rows], dataset.task.noise, counts, errors)

    def measure(self, predicted: FloatArray) -> Metrics:
        with np.errstate(over="ignore"):
            sizes = predicted - self._observed
        largest = float(np.abs(sizes, out=sizes).max())
        if not math.isfinite(largest):
            return Metrics(math.inf, math.inf, math.inf, None, math.inf, math.inf)
        error = rmse = root_mean_square(sizes)
        if not self._noise.lists_rmse() or self._counts is not None or self._errors is not None:
            with np.errstate(all="ignore"):
                error = self._noise.listed_error(predicted, self._observed, self._counts, self._errors)
            error = error if math.isfinite(error) else math.inf
        r2 = self._spread and 1 - (rmse / self._spread) * (rmse / self._spread)
        loss = error * error if self._noise.is_least_squares else error
        return Metrics(rmse, float(sizes.mean()), largest, r2, error, loss)


def measure(predicted: FloatArray, observed: FloatArray) -> Metrics:
    """Under plain squared error."""
    return Observations(observed).measure(predicted)
