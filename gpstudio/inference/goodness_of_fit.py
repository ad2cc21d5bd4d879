"""Whether the residuals are as small as the measurement errors, or the replicates, say that they should be."""

import math
from dataclasses import dataclass

import numpy as np

from gpstudio.inference.deviance import Deviance
from gpstudio.inference.significance import SIGNIFICANT, Significance, chi_squared_test, f_test

_DISAGREEMENT = 0.01  # in each tail
_FEWEST_REPEATS = 3  # fewer are ties by chance, and say next to nothing of the noise


@dataclass(frozen=True)
class FitCheck:
    significance: Significance
    description: str
    is_failed: bool


def chi_squared(deviance: Deviance) -> FitCheck | None:
    """Against the column of errors, as it stands, on every fitted row. None without such a column."""
    objective = deviance.objective
    noise, freedom = objective.noise, objective.problem.row_count - deviance.rank
    if noise.errors is None or freedom < 1:
        return None
    with np.errstate(over="ignore"):
        fitted = objective.fitted(deviance.constants.filled(deviance.tree, deviance.best))
        total = float(np.square((fitted - noise.target) / noise.errors).sum())
    if not math.isfinite(total):
        return None
    test, ratio = chi_squared_test(total, freedom), math.sqrt(total / freedom)
    figures, scatter = f"{test}; reduced χ² = {total / freedom:.3g}.", f"The rows scatter {ratio:.3g} times as far as"
    if test.p < _DISAGREEMENT:
        verdict = f"{scatter} their errors say: the form misses something, or the errors are too small."
    elif test.p > 1 - _DISAGREEMENT:
        verdict = f"{scatter} their errors say: the errors are too large, or the model follows the noise."
    else:
        return FitCheck(test, f"The scatter agrees with the measurement errors: {figures}", False)
    return FitCheck(test, f"{verdict} {figures} The error bars go by the scatter.", True)


def lack_of_fit(deviance: Deviance) -> FitCheck | None:
    """Against the pure error among rows that agree in every input. None without such replicates."""
    if not (deviance.is_smooth and deviance.has_scale and deviance.columns) or deviance.is_exact:
        return None
    inputs = np.array([*deviance.columns.values()])
    order = np.lexsort(inputs)
    cells = np.append(0, np.cumsum(np.diff(inputs[:, order]).any(axis=0)))
    count = int(cells[-1]) + 1
    if deviance.rows - count < _FEWEST_REPEATS or count <= deviance.rank:
        return None
    weights, residuals = (part[order] for part in deviance.noise.whitened(deviance.fitted(deviance.best)))
    residuals = residuals / deviance.noise.spread
    means = np.bincount(cells, weights * residuals) / np.bincount(cells, weights * weights)
    pure, total = float(np.square(residuals - weights * means[cells]).sum()), float(residuals @ residuals)
    if not pure > 1e-20 * total:  # copies are no replicates
        return None
    test = f_test(total - pure, count - deviance.rank, pure, deviance.rows - count)
    if test.p < SIGNIFICANT:
        return FitCheck(test, f"Lack of fit: the model misses the replicates by more than they scatter. {test}.", True)
    return FitCheck(test, f"The replicates show no lack of fit: {test}.", False)
