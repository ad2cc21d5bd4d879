"""Telling outliers from ordinary rows, by which choice describes a model's residuals most briefly.

An ordinary residual costs as normal noise does. An outlier has to be spelled out, along with which row it is on.
"""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray

MOST_OUTLIERS = 0.2  # as a share of the rows
NORMAL_COST = math.log(2 * math.pi * math.e) / 2  # of a row, beyond the logarithm of the standard deviation
_CLUSTERED = math.log(3e-4)
_SPELLING_COST = math.log(20.0)  # for a sign, and a size that may lie anywhere within a few decades


def find_outliers(residuals: FloatArray, least_variances: FloatArray) -> tuple[BoolArray, FloatArray]:
    """For each row of finite residuals, which are ordinary, and what the others cost in nats."""
    count, squares, least = residuals.shape[1], np.square(residuals), least_variances[:, None]
    rising, outliers = np.sort(squares, axis=1), np.arange(int(MOST_OUTLIERS * count) + 1)
    variances = np.maximum(np.cumsum(rising, axis=1)[:, count - 1 - outliers] / (count - outliers), least)
    spelled = np.log(np.maximum(rising[:, count - 1 - outliers[:-1]], least)) / 2 + _SPELLING_COST
    choosing = np.log((count - outliers[:-1]) / outliers[1:])
    costs = np.column_stack([np.zeros(len(squares)), np.cumsum(spelled + choosing, axis=1)])
    best = (costs + (count - outliers) * (np.log(variances) / 2 + NORMAL_COST)).argmin(axis=1)
    each = np.arange(len(best))
    return squares <= rising[each, count - 1 - best, None], costs[each, best]


def are_scattered(is_outlier: BoolArray, inputs: Sequence[FloatArray]) -> bool:
    """Slips fall anywhere. Rows that all lie in one narrow stretch of an input are a feature that the model misses."""
    rows, count = len(is_outlier), int(is_outlier.sum())
    for column in inputs if count > 2 else ():
        within = int(np.count_nonzero((column >= column[is_outlier].min()) & (column <= column[is_outlier].max())))
        # About the chance that so many rows, drawn at random, fall as close together in some input.
        if math.log(rows * len(inputs)) + _log_choices(within - 1, count - 1) - _log_choices(rows, count) < _CLUSTERED:
            return False
    return True


def _log_choices(among: int, chosen: int) -> float:
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
