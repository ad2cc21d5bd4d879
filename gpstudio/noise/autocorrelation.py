"""Residuals that are correlated from row to row, and what that does to a fit.

The noise is taken as an autoregression driven by independent shocks, whose variances may differ. The fit's error is
then a weighted sum of the shocks, to which the usual sandwich applies. `basis` is an orthonormal basis of the model's
derivatives, and `unit` is the residuals scaled to a mean square of 1.
"""

import math
from dataclasses import dataclass

import numpy as np
from scipy.linalg import solve_toeplitz
from scipy.linalg.lapack import dtbtrs

from gpstudio.arrays import FloatArray

# One-sided 5%. Robust intervals cost little where they are not needed.
_SIGNIFICANT_SCORE = 1.645
_MOST_LAGS = 8
_TURNS = 5
_SETTLED = 0.02  # a change in the correlation, as a share of its distance from 1
_FEWEST_DEGREES_OF_FREEDOM = 3.0


@dataclass(frozen=True, eq=False)
class Prewhitened:
    scores: FloatArray  # each row's independent share of the fit's error
    freedom: float  # degrees of freedom of the covariance that they give
    share_left: float  # of the noise's variance, what the residuals still show
    independent_rows: float  # how many would tell as much about that variance


def is_correlated(basis: FloatArray, unit: FloatArray) -> bool:
    """Whether neighbours are alike, allowing for the negative correlation that fitting itself brings."""
    rows, rank = basis.shape
    products = unit[1:] * unit[:-1]
    expected = -np.sum(basis[1:] * basis[:-1]) * rows / (rows - rank)
    return bool(products.sum() - expected > _SIGNIFICANT_SCORE * math.sqrt(products @ products))


def prewhiten(basis: FloatArray, unit: FloatArray) -> Prewhitened:
    rows, rank = basis.shape
    correlation, further = _autoregression(basis, unit)
    whitening = np.convolve([1.0, -correlation], further)
    shocks = np.convolve(unit, whitening)[:rows]
    # The first rows stand for all the shocks before them, of which the fit has hidden an unknown part.
    typical = math.sqrt(np.square(shocks[len(whitening) - 1 :]).mean())
    shocks[: len(whitening) - 1] = typical
    shocks[0] = typical / math.sqrt(1 - correlation**2)
    scores = _recursion(whitening, basis[::-1])[::-1] * shocks[:, None] * math.sqrt(rows / (rows - rank - 1))

    # The covariance is about as uncertain as the correlation's effect on it, which sets its degrees of freedom.
    step = 1e-4
    taken, taken_nearby = (_variance_taken(basis, value) for value in (correlation, correlation - step))
    sensitivity = math.log(taken / taken_nearby) / step + 2 * correlation / (1 - correlation**2) if rank else 0.0
    log_variance = (sensitivity**2 * (1 - correlation**2) + 2 + 4 * (len(further) - 1)) / rows
    independent_rows = rows * (1 - correlation**2) / (1 + correlation**2)
    return Prewhitened(
        scores,
        max(2 / log_variance, _FEWEST_DEGREES_OF_FREEDOM),
        max(1 - taken / rows, 1 / rows),
        max(independent_rows, _FEWEST_DEGREES_OF_FREEDOM),
    )


def _autoregression(basis: FloatArray, unit: FloatArray) -> tuple[float, FloatArray]:
    """The noise's filter in two factors: its slowest part as a correlation, and the rest. They are fitted in turn."""
    rows = len(unit)
    moments = _moments(unit, min(_MOST_LAGS, rows // 10))

    def cost(order: int) -> float:  # Akaike's criterion
        left = float(_yule_walker(moments[: order + 1]) @ moments[: order + 1])
        return rows * math.log(max(left, 1e-12)) + 2 * order

    order = min(range(1, len(moments)), key=cost)
    correlation, further = _unbiased_correlation(basis, unit), np.ones(1)
    for _ in range(_TURNS if order > 1 else 0):
        further = _yule_walker(_moments(np.convolve(unit, [1.0, -correlation], "valid"), order - 1))
        slow = np.convolve(unit, further)[:rows]
        before, correlation = correlation, _unbiased_correlation(basis, slow / math.sqrt(np.square(slow).mean()))
        if _has_settled(before, correlation):
            break
    return correlation, further


def _has_settled(before: float, after: float) -> bool:
    return abs(after - before) < _SETTLED * (1 - after)


def _moments(series: FloatArray, most_lag: int) -> FloatArray:
    return np.array([series[lag:] @ series[: len(series) - lag] for lag in range(most_lag + 1)]) / len(series)


def _yule_walker(moments: FloatArray) -> FloatArray:
    """The filter that whitens a series with these autocovariances."""
    return np.concatenate([[1.0], -solve_toeplitz(moments[:-1], moments[1:])])


def _recursion(coefficients: FloatArray, values: FloatArray) -> FloatArray:
    """The columns whose convolution with the coefficients gives `values`: a banded triangular solve."""
    bands = np.tile(coefficients, (len(values), 1)).T
    return dtbtrs(bands, values, uplo="L", diag="U")[0] if values.size else values


def _spread(basis: FloatArray, correlation: float) -> FloatArray:
    """C @ basis, where C[i, j] is correlation**|i - j|."""
    first_order = np.array([1.0, -correlation])
    return _recursion(first_order, basis) + _recursion(first_order, basis[::-1])[::-1] - basis


def _variance_taken(basis: FloatArray, correlation: float) -> float:
    """How much of the summed squares of unit noise the fit is expected to take up."""
    return float(np.sum(basis * _spread(basis, correlation)))


def _unbiased_correlation(basis: FloatArray, unit: FloatArray) -> float:
    """The correlation of noise that would leave these residuals. They show less, as the fit follows slow swings."""
    rows = len(unit)
    observed = float(unit[1:] @ unit[:-1]) / rows
    highest = 1 - 1 / rows
    estimate = min(max(observed, 0.0), highest)
    for _ in range(_TURNS):
        spread = _spread(basis, estimate)
        projected = basis @ (basis.T @ spread)
        lost = np.sum(basis[1:] * spread[:-1] + spread[1:] * basis[:-1] - basis[1:] * projected[:-1])
        expected = ((rows - 1) * estimate - lost) / (rows - np.sum(basis * spread)) - 2 * estimate / rows
        before, estimate = estimate, min(max(estimate + observed - expected, 0.0), highest)
        if _has_settled(before, estimate):
            break
    return estimate
