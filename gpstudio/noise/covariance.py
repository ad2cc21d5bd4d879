"""How far the truth may lie from a fit, averaged over every account of the noise that the residuals leave open.

An account is a variance for each row, and independent errors or an autoregression along some order of the rows. Under
each, generalised least squares gives the truth a centre and a covariance, and the restricted likelihood (REML) gives
the account its weight. No test picks one account, since few rows often hide a correlation that matters.

Everything works in an orthonormal basis of the model's whitened derivatives, with the fit at the origin.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.special import chndtrix, ndtr, ndtri, stdtrit

from gpstudio.arrays import BoolArray, FloatArray, IntArray, root_mean_square
from gpstudio.noise.autocorrelation import INDEPENDENT, Autoregressions, plausible_autoregressions
from gpstudio.noise.row_order import SerialOrder

LEVEL = 0.95
_NORMAL_REACH = float(ndtri((1 + LEVEL) / 2))
_RIDGE = 1e-11  # keeps the sums of products positive definite, whatever rounding does to them
_NEGLIGIBLE = 1e-4  # a weight, as a share of the largest
# How far beyond a normal distribution's centre an interval must reach, if it is centred this many deviations away.
_OFFSETS = np.linspace(0.0, 3.0, 61)
_BEYOND = np.sqrt(chndtrix(LEVEL, 1, _OFFSETS**2)) - _OFFSETS


@dataclass(frozen=True, eq=False)
class Covariance:
    root: FloatArray  # the truth's covariance is root @ root.T
    shift: FloatArray  # and its centre, which is off the fit if that had the wrong weights or followed outliers
    freedom: int
    deviation: float  # of a residual, over the root of its variance in the likeliest account
    variances: int = 0  # the number of that account's variances
    correlation_chance: float = 0.0

    @classmethod
    def ordinary(cls, residuals: FloatArray, rank: int) -> "Covariance":
        freedom = len(residuals) - rank
        deviation = root_mean_square(residuals) * math.sqrt(len(residuals) / freedom)
        return cls(deviation * np.eye(rank), np.zeros(rank), freedom, deviation)

    @property
    def quantile(self) -> float:
        """How many standard errors an interval reaches on each side."""
        return float(stdtrit(self.freedom, (1 + LEVEL) / 2))

    def standard_errors(self, gradients: FloatArray) -> FloatArray:
        """Of the quantities with these derivatives in the basis, such that intervals about the fit hold the truth."""
        errors, shifts = np.hypot.reduce(gradients @ self.root, axis=1, initial=0.0), np.abs(gradients @ self.shift)
        if not self.shift.any():
            return errors
        shifts *= _NORMAL_REACH / self.quantile
        offsets = np.divide(shifts, errors, out=np.zeros(len(errors)), where=errors > 0)
        return (shifts + errors * np.interp(offsets, _OFFSETS, _BEYOND)) / _NORMAL_REACH


class _Solutions(NamedTuple):
    """Generalised least squares under some accounts, with a row for each."""

    log_weights: FloatArray
    centres: FloatArray
    covariances: FloatArray
    log_scatters: FloatArray  # of a residual's variance
    variances: IntArray
    is_correlated: BoolArray


class _Regression:
    """Of the residuals, which are the last column, on the basis, with each row divided by its deviation."""

    def __init__(self, columns: FloatArray, variances: FloatArray, prior: float, number: int) -> None:
        rank, deviations = columns.shape[1] - 1, np.sqrt(variances)
        # Made orthonormal again, since the weights may span more digits than sums of products can hold.
        self.series, triangle = np.linalg.qr(columns / deviations[:, None])
        left, sizes, right = np.linalg.svd(triangle[:rank, :rank])
        sizes = np.maximum(sizes, 1e-15 * sizes.max(initial=0.0))
        back, length = (right.T / sizes) @ left.T, float(triangle[rank, rank]) or 1e-100
        self.number, self._freedom, self._log_square = number, len(columns) - rank, 2 * math.log(abs(length))
        self._centre, self._back = back @ triangle[:rank, rank], length * back
        self._log_weight = math.log(prior) - np.log(deviations).sum() - np.log(sizes).sum()

    def solved(self, processes: Autoregressions, ordered: FloatArray, prior: float) -> _Solutions:
        """`ordered` is `series`, in the order that the processes run along."""
        products = processes.products(ordered) + _RIDGE * np.eye(ordered.shape[1])
        inverses, pulls = np.linalg.inv(products[:, :-1, :-1]), products[:, :-1, -1]
        steps = np.einsum("pij,pj->pi", inverses, pulls)
        shocks = np.maximum(products[:, -1, -1] - np.sum(steps * pulls, axis=1), _RIDGE) / self._freedom
        log_shocks = np.log(shocks) + self._log_square
        costs = processes.log_determinants - np.linalg.slogdet(inverses)[1] + self._freedom * log_shocks
        return _Solutions(
            self._log_weight + math.log(prior) + processes.log_weights - costs / 2,
            self._centre + steps @ self._back.T,
            self._back @ inverses @ self._back.T * shocks[:, None, None],
            log_shocks + processes.log_variances,
            np.full(len(shocks), self.number),
            np.full(len(shocks), processes is not INDEPENDENT),
        )


def averaged_covariance(
    basis: FloatArray, residuals: FloatArray, variances: FloatArray, priors: FloatArray, orders: Sequence[SerialOrder]
) -> Covariance:
    """`variances` has a row for each prior, and holds the residuals' variances up to a common factor.

    The first row is the one that the noise was last taken to follow.
    """
    (rows, rank), scale = basis.shape, root_mean_square(residuals)
    series = np.column_stack([basis, residuals / scale])
    regressions = [_Regression(series, variances[number], priors[number], number) for number in range(len(priors))]
    independent = 1 - sum(order.prior for order in orders)
    found = [one.solved(INDEPENDENT, one.series, independent) for one in regressions]
    least = max(one.log_weights[0] for one in found) + math.log(_NEGLIGIBLE)
    # Correlation can pass for unequal variances, so the first ones stay however unlikely they seem without it.
    for regression in [one for one in regressions if not one.number or found[one.number].log_weights[0] > least]:
        for order in orders:
            ordered = regression.series[order.rows]
            if processes := plausible_autoregressions(ordered[:, rank], rank):
                found.append(regression.solved(processes, ordered, order.prior))
    every = _Solutions(*map(np.concatenate, zip(*found, strict=True)))
    weights = np.exp(every.log_weights - every.log_weights.max())
    counted = weights > _NEGLIGIBLE
    every, weights = _Solutions(*(part[counted] for part in every)), weights[counted] / weights[counted].sum()

    likeliest = int(np.bincount(every.variances, weights).argmax())
    scatter = np.average(every.log_scatters, weights=weights * (every.variances == likeliest))
    shift = weights @ every.centres
    root = _matching_root(weights, every.centres - shift, every.covariances)
    chance = float(weights @ every.is_correlated)
    return Covariance(scale * root, scale * shift, rows - rank, scale * math.exp(scatter / 2), likeliest, chance)


def _matching_root(weights: FloatArray, centres: FloatArray, covariances: FloatArray) -> FloatArray:
    """Of the normal distribution whose intervals along the principal axes are those of this mixture.

    The mixture's own variance would be ruled by accounts too unlikely to matter, such as a random walk.
    """
    axes = np.linalg.eigh(np.tensordot(weights, covariances, 1) + (centres.T * weights) @ centres)[1]
    offsets = centres @ axes
    deviations = np.sqrt(np.maximum(np.sum((covariances @ axes) * axes, axis=1), 1e-300))
    reaches = np.log(np.abs(offsets) + _NORMAL_REACH * deviations)
    low, high = reaches.min(axis=0), reaches.max(axis=0)
    low = np.minimum(low, np.log(_NORMAL_REACH * deviations.min(axis=0)))
    for _ in range(14):
        middle = (low + high) / 2
        reach = np.exp(middle)
        is_short = weights @ (ndtr((reach - offsets) / deviations) - ndtr((-reach - offsets) / deviations)) < LEVEL
        low, high = np.where(is_short, middle, low), np.where(is_short, high, middle)
    return axes * np.exp((low + high) / 2) / _NORMAL_REACH
