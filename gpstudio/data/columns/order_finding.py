"""Finding a table's time and its separate series. Only a column that is plainly the time may reorder the rows."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import combinations, pairwise

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.calendar import part_of
from gpstudio.data.columns.label_units import split_unit
from gpstudio.data.columns.row_order import RowOrder, joint_values, runs
from gpstudio.data.columns.time_order import is_named_as_time
from gpstudio.data.table import Column, Kind, Table

_CALENDAR = ("year|yr|jahr", "quarter|qtr", "month|monat", "week", "day", "hour", "minute", "second")
_LAST_OF_A_CYCLE = {
    "quarter": (4,),
    "month": (12,),
    "week": (52, 53),
    "day": (7, 28, 29, 30, 31, 365, 366),
    "hour": (23, 24),
}
# `days_left`, `years BP` and `time to expiry` run backwards, so only words that leave a time what it is may join it.
_PLAIN_TIME = re.compile(
    r"(?:(?:calendar|fiscal|financial|decimal|julian|unix|utc|local|elapsed|sample|sampling|simulation|study) )?"
    r"(?:t|time|timestamp|timestep|datetime|date|epoch|elapsed|period|zeit|datum|temps|tiempo|tempo"
    rf"|{'|'.join(_CALENDAR)})"
    r"(?: (?:s|ms|us|ns|sec|min|h|hr|d|seconds|minutes|hours|days|years|utc|step|stamp|point|index|number|no))?"
)
_TIME_UNIT = re.compile(r"(?:second|minute|hour|day|week|month|year)s")
_PART_OF_A_YEAR = re.compile(r"(?i)q[1-4]|jan(?:uary?)?|dec(?:ember)?|mon(?:day)?|winter|summer")
_SERIES_NAME = re.compile(
    r"(?:.* )?id|(?:series|subject|patient|participant|individual|animal|unit|entity|trajectory|country|firm|company"
    r"|store|station|sensor|device|ticker)(?: (?:name|code|number|no))?"
)
_BLOCK_NAME = re.compile(r"(?:group|batch|run|trial|replicate|rep|experiment|site|plot)(?: (?:name|code|number|no))?")
_FEWEST_ROWS_OF_A_SERIES = 3
_SHARE_OF_SLIPS = 0.05  # of the rows, that may repeat a time by mistake
_MOST_COLUMNS_TO_PAIR = 6


def found_order(table: Table, measured: Collection[str]) -> RowOrder:
    """The `measured` columns are those to be explained, which tell neither the time nor the series."""
    best, least = order_along(table, (), measured), None
    for time, is_plain in _possible_times(table, measured):
        order = order_along(table, time, measured)
        series = order.rows(table)
        steps = np.concatenate([np.diff(rows) for rows in series])
        is_shuffled = bool((steps > 0).any() and (steps < 0).any())
        has_ties = tied_rows(joint_values(table, time), series) > _SHARE_OF_SLIPS * table.row_count
        if (is_shuffled and has_ties) or _is_cycle(table, order):
            continue
        is_shuffled_count = is_shuffled and _TIME_UNIT.fullmatch(_words(table[time[0]])) and _is_even(table[time[0]])
        if is_plain or is_shuffled_count or (steps > 0).all():
            doubts = (has_ties, is_shuffled, not is_plain)
            if least is None or doubts < least:
                best, least = order, doubts
    return best


def order_along(table: Table, time: tuple[str, ...], measured: Collection[str]) -> RowOrder:
    """With whatever tells one series from another, given the time."""
    columns = [one for one in table.columns if one.identifier not in {*time, *measured} and not _tells_time(one)]
    named = [one for one in columns if _is_named_as_series(one) and _has_groups(one)]
    texts = [one for one in columns if one.kind is Kind.TEXT and one not in named and _has_groups(one)]
    times = joint_values(table, time)
    steps = np.diff(times[~np.isnan(times)])
    if time and not ((steps > 0).all() or (steps < 0).all()):
        numbers = (one for one in columns if one.kind is Kind.NUMBER and one not in named and _has_groups(one))
        # Numbers that take turns within a year are more likely its parts than series.
        is_year = re.search(_CALENDAR[0], _words(table[time[-1]]))
        singles = [*named, *texts, *(one for one in numbers if not is_year or _is_in_blocks(one.values))]
        for chosen in (*zip(singles), *combinations([*named, *texts][:_MOST_COLUMNS_TO_PAIR], 2)):
            names = tuple(one.identifier for one in chosen)
            if _explains_repeats(joint_values(table, names), times):
                return RowOrder(time=time, series=names)
    # While the time goes on, a text in blocks is a phase of one series, unless its name says otherwise.
    apart = [one for one in named if _SERIES_NAME.fullmatch(_words(one)) or _is_in_blocks(one.values)]
    apart = apart or [one for one in texts if not time and _is_in_blocks(one.values)]
    order = RowOrder(time=time, series=tuple(one.identifier for one in apart))
    groups = order.changed(time=()).rows(table)
    return order.changed(restarts=bool(time) and any(_starts_again(times[rows]) for rows in groups))


def tied_rows(times: FloatArray, series: Sequence[IntArray]) -> int:
    """How many rows have the time of the one before them."""
    return sum(int(np.count_nonzero(np.diff(times[rows]) == 0)) for rows in series)


def _possible_times(table: Table, measured: Collection[str]) -> Iterator[tuple[tuple[str, ...], bool]]:
    """Each with whether it is plainly the time."""
    columns = [one for one in table.columns if one.identifier not in measured and _varies(one)]
    numbers = [one for one in columns if one.kind is Kind.NUMBER]
    parts = [next((one.identifier for one in numbers if re.fullmatch(part, _words(one))), "") for part in _CALENDAR]
    for place, part in ((1, "quarter"), (2, "month")) if parts[0] else ():  # written as Q1 or Jan
        parts[place] = parts[place] or next((one.identifier for one in columns if part_of(one) == part), "")
    clock = [one.identifier for one in numbers if _words(one) in ("time", "zeit")][:1]
    if len(calendar := [*filter(None, parts)]) > 1:
        yield tuple(calendar), True
    for column in columns:
        if column.kind is Kind.DATE:
            if within_a_day := clock or [*filter(None, parts[-3:])]:
                yield (column.identifier, *within_a_day), True
            yield (column.identifier,), True
        elif column.kind is Kind.NUMBER and _tells_time(column):
            yield (column.identifier,), _is_plain_time(column)


def _words(column: Column) -> str:
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", split_unit(column.label)[0][:80])
    return " ".join(re.findall(r"[^\W_]+", spaced.lower()))


def _is_plain_time(column: Column) -> bool:
    """`T` is a temperature, and years BP count backwards."""
    name, unit = split_unit(column.label)
    runs_back = re.search(r"(?i)\b(?:bp|bce?|ago|left|before|remaining|ka|ma)\b", unit or column.unit)
    return bool(_PLAIN_TIME.fullmatch(_words(column))) and name != "T" and not runs_back


def _tells_time(column: Column) -> bool:
    is_season = sum(bool(_PART_OF_A_YEAR.fullmatch(one)) for one in column.categories[:12]) > 1
    return column.kind is Kind.DATE or is_season or _is_plain_time(column) or is_named_as_time(column)


def _is_named_as_series(column: Column) -> bool:
    return bool(_SERIES_NAME.fullmatch(_words(column)) or _BLOCK_NAME.fullmatch(_words(column)))


def _varies(column: Column) -> bool:
    return bool(np.fmin.reduce(column.values) < np.fmax.reduce(column.values))


def _has_groups(column: Column) -> bool:
    known = column.values[~np.isnan(column.values)]
    return 2 * len(known) > len(column.values) and 2 <= len(np.unique(known)) <= len(known) / 2


def _is_in_blocks(labels: FloatArray) -> bool:
    known = labels[~np.isnan(labels)]
    blocks = np.count_nonzero(np.diff(known)) + 1
    return bool(blocks == len(np.unique(known)) and _FEWEST_ROWS_OF_A_SERIES * blocks <= len(known))


def _is_even(column: Column) -> bool:
    steps = np.diff(np.unique(column.values[~np.isnan(column.values)]))
    return bool(np.allclose(steps, steps[0], atol=0))


def _explains_repeats(labels: FloatArray, times: FloatArray) -> bool:
    """Whether the labels are why a time comes up more than once, or starts again."""
    labels, times = (values[~np.isnan(labels + times)] for values in (labels, times))
    at_one_time = np.unique(times, return_counts=True)[1]
    repeats, left = len(times) - len(at_one_time), len(times) - len(np.unique(labels + 1j * times))
    if not len(times) or left > _SHARE_OF_SLIPS * repeats:
        return False
    if _is_in_blocks(labels):
        turns = np.array([run[0] for run in runs(times)[1:]], dtype=int)
        if len(turns) and (labels[turns] != labels[turns - 1]).all():
            return True
    # A few repeats are told apart by almost any column, and any number of them by one with enough values.
    return bool(4 * repeats >= len(times) and len(np.unique(labels)) <= 2 * at_one_time.max())


def _starts_again(times: FloatArray) -> bool:
    """Whether long runs go over the same times. Otherwise the rows are only out of order."""
    times = times[~np.isnan(times)]
    parts = [times[rows] for rows in runs(times)]
    if len(parts) < 2 or min(map(len, parts[:-1])) < _FEWEST_ROWS_OF_A_SERIES:
        return False

    def share_within(part: FloatArray, other: FloatArray) -> float:
        return float(np.mean((other.min() <= part) & (part <= other.max()))) * (len(part) >= _FEWEST_ROWS_OF_A_SERIES)

    return any(max(share_within(one, other), share_within(other, one)) > 0.5 for one, other in pairwise(parts))


def _is_cycle(table: Table, order: RowOrder) -> bool:
    """Months with no year start again, and yet go on."""
    column = table[order.time[0]]
    if not (order.restarts and (ends := _LAST_OF_A_CYCLE.get(_words(column)))):
        return False
    return all(np.nanmax(column.values[rows]) in ends for rows in runs(column.values)[1:-1] or runs(column.values)[:1])
