"""Signs that errors run on from row to row, as in a time series, so that many rows say little more than a few."""

import math
import statistics

import numpy as np

from gpstudio.arrays import root_mean_square
from gpstudio.fitting.problem import SAMPLE_ROWS, Problem

_FEWEST_ROWS_FOR_ORDER = 12


def _is_sorted(column: np.ndarray) -> bool:
    steps = np.sign(np.diff(column))
    return bool(abs(steps.sum()) > 0.8 * np.count_nonzero(steps) > 10)


def is_swept(column: np.ndarray) -> bool:
    """Whether it mostly runs one way, as time or a swept setting does, and so is no random drift."""
    ranks = np.unique(column, return_inverse=True)[1].tolist()
    return max(ranks) > 10 and abs(statistics.correlation(ranks, range(len(ranks)))) > 0.93


def order_matters(problem: Problem) -> bool:
    """Drifting errors can pass for a relation only if some input drifts too, and not just by a sort on the target."""

    inputs = [column[: 5 * SAMPLE_ROWS] for column in problem.columns.values() if column.min() < column.max()]
    if problem.row_count < _FEWEST_ROWS_FOR_ORDER:
        return False
    steps = np.diff(problem.target)
    if (steps.min() >= 0 or steps.max() <= 0) and not any(map(_is_sorted, inputs)):
        return False
    return any(root_mean_square(np.diff(column)) < root_mean_square(column - column.mean()) for column in inputs)


def calm_share(residuals: np.ndarray) -> float:
    """One if the size of an error says nothing about its neighbours'. Shocks that come in bursts make it less."""
    squares = np.square(residuals)  # their mean is one
    return 1 / max(float(np.mean([(squares[gap:] * squares[:-gap]).mean() for gap in (1, 2, 3)])), 1.0)


def serial_dependence(residuals: np.ndarray, constants: int) -> tuple[float, float]:
    """The correlation of neighbours, taken for zero unless it is clearly positive, and the share of the steps."""
    count = len(residuals)
    correlation = float(residuals[1:] @ residuals[:-1]) / max(float(residuals @ residuals), 1e-300)
    if correlation < 2 / math.sqrt(count):
        return 0.0, 1.0
    steps = residuals[1:] - correlation * residuals[:-1]
    step_share = max(float(steps @ steps) / float(residuals @ residuals), 1e-300)
    # Fitting soaks up slow errors, so the residuals look less correlated than the errors are.
    return min(correlation + (1 + 3 * correlation) * (1 + constants) / (2 * count), 1.0), step_share
