"""Whether a table's rows follow a clock."""

import re

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.label_units import split_unit
from gpstudio.data.table import Column, Kind, Table

_TIME_NAME = re.compile(
    r"t|(?i:(?:.*[ _])?(?:time|timestamp|date|year|quarter|month|week|day|hour|minute|second|epoch|elapsed"
    r"|zeit|jahr|datum|temps|tiempo|tempo)s?(?:[ _].*)?)|t_(?:s|ms|sec|min|h)"
)
_TIME_UNITS = frozenset({"s", "ms", "us", "µs", "ns", "sec", "seconds", "min", "h", "d", "days", "yr", "years"})


def time_column(table: Table) -> Column | None:
    """The first column of dates or times that runs one way down the table."""
    for position, column in enumerate(table.columns):
        named = is_named_as_time(column) or (position == 0 and column.unit in _TIME_UNITS)
        if (column.kind is Kind.DATE or (column.kind is Kind.NUMBER and named)) and direction(column):
            return column
    return None


def is_named_as_time(column: Column) -> bool:
    return _TIME_NAME.fullmatch(split_unit(column.label)[0][:80]) is not None


def direction(column: Column) -> int:
    return direction_of(column.values)


def direction_of(values: FloatArray) -> int:
    """1 if the values rise down the table, -1 if they fall, else 0."""
    known = values[~np.isnan(values)]
    rises, falls = np.any(known[1:] > known[:-1]), np.any(known[1:] < known[:-1])
    return int(rises) - int(falls)


def runs_backwards(table: Table) -> bool:
    time = time_column(table)
    return time is not None and direction(time) < 0
