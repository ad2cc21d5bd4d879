"""What a fit's residuals say about the noise, and the covariance of the fit that follows from it.

Everything works in an orthonormal basis of the model's derivatives, where least squares is a plain projection and the
fit's covariance is basis.T @ (the noise's covariance) @ basis.
"""

import math
from dataclasses import dataclass
from enum import Enum

import numpy as np
from scipy.special import chdtrc

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.noise.autocorrelation import is_correlated, prewhiten

_FEWEST_ROWS_TO_TEST = 12
# Robust intervals cost little where they are not needed, so the tests lean towards them.
_VARIANCE_P_VALUE = 0.05
_SCATTER_ROWS = 30  # in each group of similar fitted values
_MOST_SCATTER_GROUPS = 20


class Estimator(Enum):
    ORDINARY = "ordinary least squares"
    UNEQUAL_VARIANCE = "a method (HC3) that allows for noise of unequal size, as the residuals show"
    CORRELATED = "a method (HAC) that allows for errors correlated from row to row, as the residuals show"


@dataclass(frozen=True, eq=False)
class Covariance:
    method: Estimator
    root: FloatArray  # the fit's covariance in the basis is root @ root.T
    freedom: float  # degrees of freedom of that estimate
    levels: FloatArray  # rising fitted values
    deviations: FloatArray  # the noise's standard deviation at each of them
    scatter_freedom: float

    def scatter(self, fit: FloatArray) -> FloatArray:
        return np.interp(fit, self.levels, self.deviations)


def sandwich(basis: FloatArray, residuals: FloatArray, fit: FloatArray) -> Covariance:
    rows, rank = basis.shape
    scale = root_mean_square(residuals)
    deviation = scale * math.sqrt(rows / (rows - rank))
    levels, deviations, scatter_freedom = np.zeros(1), np.array([deviation]), float(rows - rank)
    # The residuals of an exact fit are rounding, whose pattern means nothing.
    if rows - rank < _FEWEST_ROWS_TO_TEST or scale <= 1e-13 * root_mean_square(fit):
        return Covariance(
            Estimator.ORDINARY, deviation * np.eye(rank), rows - rank, levels, deviations, scatter_freedom
        )

    unit = residuals / scale
    leverage = np.minimum(np.square(basis).sum(axis=1), 1 - 1e-9)
    method, root, freedom = Estimator.ORDINARY, deviation * np.eye(rank), float(rows - rank)
    if _variance_is_unequal(unit * unit / (1 - leverage), fit, leverage):
        scores = basis * (unit / (1 - leverage))[:, None]
        method, root = Estimator.UNEQUAL_VARIANCE, scale * _square_root(scores)
        levels, deviations = _scatter_by_level(fit, residuals / np.sqrt(1 - leverage))
        scatter_freedom /= len(levels)
    if is_correlated(basis, unit):
        serial = prewhiten(basis, unit)
        method, root, freedom = Estimator.CORRELATED, scale * _square_root(serial.scores), serial.freedom
        deviations = deviations * math.sqrt((rows - rank) / rows / serial.share_left)
        scatter_freedom = min(scatter_freedom, serial.independent_rows)
    return Covariance(method, root, freedom, levels, deviations, scatter_freedom)


def _square_root(scores: FloatArray) -> FloatArray:
    """A square matrix R with R @ R.T equal to scores.T @ scores."""
    sizes, directions = np.linalg.eigh(scores.T @ scores)
    return directions * np.sqrt(np.maximum(sizes, 0.0))


def _variance_is_unequal(squares: FloatArray, fit: FloatArray, leverage: FloatArray) -> bool:
    """Koenker's form of the Breusch-Pagan test, against the fitted value's rank, the leverage and the row's place."""
    rows = len(squares)
    ranks = np.searchsorted(np.sort(fit), fit) / rows
    design = np.column_stack([np.ones(rows), ranks, leverage * rows, np.arange(rows) / rows])
    centred = squares - squares.mean()
    coefficients, _, rank, _ = np.linalg.lstsq(design, centred, rcond=1e-9)
    explained = np.square(design @ coefficients).sum() / (centred @ centred or 1.0)
    return bool(chdtrc(rank - 1, rows * explained) < _VARIANCE_P_VALUE)


def _scatter_by_level(fit: FloatArray, residuals: FloatArray) -> tuple[FloatArray, FloatArray]:
    count = min(max(len(fit) // _SCATTER_ROWS, 2), _MOST_SCATTER_GROUPS)
    groups = np.array_split(np.argsort(fit, kind="stable"), count)
    levels = np.array([np.median(fit[group]) for group in groups])
    return levels, np.array([root_mean_square(residuals[group]) for group in groups])
