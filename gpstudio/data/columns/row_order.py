"""Which row comes before which, for the steps that look back."""

from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.calendar import numbers_of
from gpstudio.data.columns.time_order import direction_of
from gpstudio.data.table import Table
from gpstudio.data.value import Value
from gpstudio.wording import listed


class RowOrder(Value):
    """Columns go by their identifiers."""

    time: tuple[str, ...] = ()  # the coarsest first, as in year and month; with none, the file's order counts
    series: tuple[str, ...] = ()  # rows that differ in one of these belong to different series
    restarts: bool = False  # a new series begins wherever the time starts again

    def rows(self, table: Table) -> list[IntArray]:
        """Those of each series, oldest first. A row that has no place among the others stands alone."""
        labels = joint_values(table, self.series)
        by_label = np.argsort(labels, kind="stable")
        groups = sorted(np.split(by_label, np.flatnonzero(np.diff(labels[by_label]) != 0) + 1), key=min)
        if not self.time:
            return groups
        times = joint_values(table, self.time)
        if self.restarts:
            groups = [rows[run] for rows in groups for run in runs(times[rows])]
        return [rows[part] for rows in groups for part in _oldest_first(times[rows])]

    def describe(self, table: Table) -> str:
        def labels(names: Sequence[str]) -> str:
            return listed([table[name].label for name in names])

        along = f"Earlier rows are those with an earlier {labels(self.time)}" if self.time else ""
        within = f", within each {labels(self.series)}" * bool(self.series)
        return (
            (along or "Earlier rows are those higher up in the file")
            + within
            + (". A new series begins wherever that starts again." if self.restarts else ".")
        )


def joint_values(table: Table, names: Sequence[str]) -> FloatArray:
    """One number a row that sorts as these columns do together, and is NaN where one of them is."""
    joint = np.zeros(table.row_count)
    for name in names:
        values = numbers_of(table[name])
        ranks = np.unique(joint, return_inverse=True)[1] * len(values) + np.unique(values, return_inverse=True)[1]
        joint = np.where(np.isnan(joint + values), np.nan, ranks)
    return joint


def runs(times: FloatArray) -> list[IntArray]:
    """The rows between the places where the times turn against their usual direction."""
    known = np.flatnonzero(~np.isnan(times))
    steps = np.sign(np.diff(times[known]))
    return np.split(np.arange(len(times)), known[1:][steps == (1 if steps.sum() < 0 else -1)])


def _oldest_first(times: FloatArray) -> list[IntArray]:
    rows, is_known = np.arange(len(times)), ~np.isnan(times)
    if (way := direction_of(times)) or len(np.unique(times[is_known])) < 2:
        return [rows[:: way or 1]]
    return [rows[is_known][np.argsort(times[is_known], kind="stable")], *rows[~is_known, None]]
