"""Autoregressions that the errors along some order of the rows may follow.

One is given by its partial autocorrelations, as any values between -1 and 1 make a stationary process. Their arcsines
are each known to about one over the root of the number of rows, so prior and draws are both on that scale.
"""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray

# The prior is set so that intervals cover as they should from 30 rows on (tests/benchmarks/coverage.py).
_LAG_PRIORS = {1: 0.3, 2: 0.6, 4: 0.07, 8: 0.03}
_ROWS_PER_LAG = 7
# The first arcsine's density rises with the correlation, but drops to a share of that close to a random walk.
_NEARLY_A_WALK, _SHARE_OF_WALKS = 0.97, 0.1
# The later ones are normal. The second leans positive, as it is when plain scatter lies on top of a drift.
_LATER_CENTRES, _LATER_SPREAD = np.array([0.35, 0, 0, 0, 0, 0, 0]), 0.3
_DRAWS = 64  # for each number of lags
# Evenly spread points in a cube (a Kronecker sequence), so that the result is the same on every run.
_POINTS = (np.arange(_DRAWS)[:, None] + 0.5) * np.append(1 / _DRAWS, np.sqrt([2, 3, 5, 7, 11, 13, 17])) % 1


class Autoregressions(NamedTuple):
    """Each array has a row for each process, which is driven by shocks with a variance of one."""

    filters: FloatArray  # their convolution with the errors gives the shocks
    log_variances: FloatArray  # of an error
    log_determinants: FloatArray  # of the covariance of all rows
    log_weights: FloatArray  # with which a sum over the processes is an integral over their prior

    def products(self, series: FloatArray) -> FloatArray:
        """`series.T @ inverse(covariance) @ series` for each process, exactly, from sums of lagged products."""
        (rows, width), lags = series.shape, range(self.filters.shape[1])
        sums = np.empty((len(lags), len(lags), width, width))
        for i in lags:
            for j in lags[i:]:
                sums[i, j] = series[i : rows - j].T @ series[j : rows - i]
                sums[j, i] = sums[i, j].T
        pairs = self.filters[:, :, None] * self.filters[:, None, :]
        return (pairs.reshape(len(pairs), -1) @ sums.reshape(-1, width * width)).reshape(-1, width, width)


INDEPENDENT = Autoregressions(np.ones((1, 1)), np.zeros(1), np.zeros(1), np.zeros(1))


def plausible_autoregressions(residuals: FloatArray, constants: int) -> Autoregressions | None:
    """An importance sample of the prior, which is densest near what the residuals show. None if they are too few."""
    rows = len(residuals)
    priors = {lags: prior for lags, prior in _LAG_PRIORS.items() if lags * _ROWS_PER_LAG <= rows - constants}
    if 2 not in priors:
        return None
    most = max(priors)
    centres = np.arcsin(_partial_autocorrelations(residuals, most))
    centres[0] = max(centres[0] + (constants + 1) / rows, 0.0)  # the fit has taken up the slowest swings

    # A Cauchy distribution about each centre, cut off where the rows could not tell the process from a random walk.
    scale, highest = 0.8 / math.sqrt(rows), math.asin(1 - 0.5 / rows)
    lowest = np.append(0.0, np.full(most - 1, -highest))
    low, high = np.arctan((lowest - centres) / scale), np.arctan((highest - centres) / scale)
    offsets = np.tan(low + (high - low) * _POINTS[:, :most])
    angles = centres + scale * offsets
    log_ratios = np.cumsum(_log_priors(angles) + np.log(scale * (high - low) * (1 + offsets**2)), axis=1)

    total = _DRAWS * sum(priors.values())
    log_weights = np.concatenate([log_ratios[:, lags - 1] + math.log(prior / total) for lags, prior in priors.items()])
    partials = np.concatenate([np.sin(angles) * (np.arange(most) < lags) for lags in priors])
    filters = np.zeros((len(partials), most + 1))
    filters[:, 0] = 1.0
    for lag in range(1, most + 1):  # the Durbin-Levinson recursion
        filters[:, : lag + 1] -= partials[:, lag - 1, None] * filters[:, lag::-1]
    gains = -np.log1p(-np.square(partials))
    return Autoregressions(filters, gains.sum(axis=1), gains @ np.arange(1, most + 1), log_weights)


def _log_priors(angles: FloatArray) -> FloatArray:
    first, later = np.sin(angles[:, 0]), (angles[:, 1:] - _LATER_CENTRES[: angles.shape[1] - 1]) / _LATER_SPREAD
    total = 1 - (1 - _SHARE_OF_WALKS) * math.sqrt(1 - _NEARLY_A_WALK**2)
    first = np.log(first * np.where(first < _NEARLY_A_WALK, 1.0, _SHARE_OF_WALKS) / total)
    return np.column_stack([first, -np.square(later) / 2 - math.log(_LATER_SPREAD * math.sqrt(2 * math.pi))])


def _partial_autocorrelations(series: FloatArray, lags: int) -> FloatArray:
    """By Burg's method, which holds up close to a random walk."""
    forward, backward, partials = series, series, []
    for _ in range(lags):
        forward, backward = forward[1:], backward[:-1]
        partial = 2 * (forward @ backward) / (forward @ forward + backward @ backward or 1.0)
        forward, backward = forward - partial * backward, backward - partial * forward
        partials.append(partial)
    return np.clip(partials, -1.0, 1.0)
