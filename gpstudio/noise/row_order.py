"""The orders of the rows along which errors may be correlated.

Errors that drift in time can pass for a relation with any input that drifts too. But in a table that is sorted by a
dose or by its target, the relation itself looks like a drift. So the order counts only as far as it looks like time.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray

_FEWEST_ROWS = 6
_MOST_OVER_A_STRIDE = 0.65
_ROWS_OF_A_SERIES = 50
_ODDS_OF_MERE_DRIFT = 60.0
# The chance that errors drift in the order of the rows.
_WITH_A_CLOCK, _IN_EVEN_STEPS, _OTHERWISE, _ALONG_THE_CURVE = 0.6, 0.4, 0.25, 1e-7
_REPLICATED = 0.25  # the share of rows that repeat the inputs of the row before
_NEARLY_SORTED = 0.85  # a rank correlation with the row's place, or a share of steps in one direction
_WANDERING = 1.4  # the variance of two steps over that of one: 1 for scatter about a trend, and 2 for a random walk


class SerialOrder(NamedTuple):
    rows: IntArray
    prior: float  # the chance that errors are correlated along it
    # If not time, it is the order of the only input. Errors that follow that are a formula's lack of fit, which is no
    # excuse for a constant: they would be a relation.
    is_time: bool
    most_correlation: float = 1.0
    odds: float = 1.0  # a factor on the prior that is not taken from independent errors
    odds_for_a_constant: float = 1.0

    def for_a_constant(self) -> "SerialOrder":
        """Far more series merely drift than follow a law with errors that drift, and any two look a little alike."""
        return self._replace(odds=self.odds_for_a_constant)

    def strided(self, stride: int) -> "SerialOrder":
        """Every so many rows, in one pass for each starting row. The passes go to and fro, so that their ends meet.

        Strides are taken only once a constant has lost, so what is correlated along them is a lack of fit. The best
        formula's has mostly died away over a stride, and that of a worse one is no excuse.
        """
        passes = [self.rows[start::stride][:: (-1) ** start] for start in range(stride)]
        return self._replace(rows=np.concatenate(passes), is_time=False, most_correlation=_MOST_OVER_A_STRIDE)


def row_orders(inputs: Sequence[FloatArray], target: FloatArray, has_clock: bool) -> tuple[SerialOrder, ...]:
    """`has_clock` says that a column of dates or times runs down the table, or that lags rely on the order."""
    inputs = [column for column in inputs if column.min() < column.max()]
    if len(target) < _FEWEST_ROWS or not inputs:
        return ()
    orders = []
    if prior := _chance_of_drift(inputs, target, has_clock):
        # A short run of even steps is more often a designed experiment, whose relation a constant must not hide.
        doubt = min(len(target) / _ROWS_OF_A_SERIES, 1.0) ** 5 if prior == _IN_EVEN_STEPS else 1.0
        orders.append(
            SerialOrder(np.arange(len(target)), prior, is_time=True, odds_for_a_constant=_ODDS_OF_MERE_DRIFT * doubt)
        )
    if len(inputs) == 1 and not (has_clock and prior and _runs_one_way(inputs[0])):
        # Ties fall in an order that follows neither the target's size nor the file.
        lots = np.ascontiguousarray(target).view(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(7)
        orders.append(SerialOrder(np.lexsort((lots * lots, inputs[0])), 0.05, is_time=False))
    return tuple(orders)


def _chance_of_drift(inputs: Sequence[FloatArray], target: FloatArray, has_clock: bool) -> float:
    is_replicate = np.ones(len(target) - 1, bool)
    for column in inputs:
        is_replicate &= column[1:] == column[:-1]
    if is_replicate.mean() > _REPLICATED:
        return 0.0
    if has_clock:
        return _WITH_A_CLOCK
    sorted_inputs = [column for column in inputs if _runs_one_way(column)]
    if any(map(_ticks, sorted_inputs)):
        return _IN_EVEN_STEPS
    # A table may be sorted by its target within each group, and the inputs then jump where a group begins.
    steps = np.diff(target)
    in_order = max(steps >= 0, steps <= 0, key=np.count_nonzero)
    is_sorted = bool(in_order.mean() > _NEARLY_SORTED)
    if is_sorted and np.mean(steps == 0) > 0.5:
        return 0.0
    within_runs = in_order if is_sorted else np.ones(len(steps), bool)
    if wandering := [column for column in inputs if not _runs_one_way(column) and _wanders(column, within_runs)]:
        # Points that were listed along their curve look like series with a trend. Only a long table tells them apart.
        return _ALONG_THE_CURVE if all(map(_is_nearly_sorted, (*wandering, target))) else _OTHERWISE
    return 0.0 if sorted_inputs or is_sorted or _is_nearly_sorted(target) else _OTHERWISE


def _runs_one_way(column: FloatArray) -> bool:
    steps = np.diff(column)
    return bool(steps.min() >= 0 or steps.max() <= 0)


def _ticks(column: FloatArray) -> bool:
    """Whether most steps are of one size, as a clock's are even with some rows left out."""
    steps = np.abs(np.diff(column))
    usual = np.median(steps)
    return bool(np.mean(np.abs(steps - usual) < 0.05 * usual) > 0.6)


def _wanders(column: FloatArray, counted_steps: BoolArray) -> bool:
    """As a series does, or a time that starts again for each subject."""
    column = column / np.abs(column).max()
    steps, double_steps = (
        np.diff(column)[counted_steps],
        (column[2:] - column[:-2])[counted_steps[1:] & counted_steps[:-1]],
    )
    is_smooth = np.mean(steps != 0) > 0.5 and steps.var() < 1.2 * column.var()
    return bool(is_smooth and double_steps.var() > _WANDERING * steps.var())


def _is_nearly_sorted(column: FloatArray) -> bool:
    if _runs_one_way(column):
        return True
    ranks = np.unique(column, return_inverse=True)[1]
    return bool(abs(np.corrcoef(ranks, np.arange(len(ranks)))[0, 1]) > _NEARLY_SORTED)
