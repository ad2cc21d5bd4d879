"""The times of rows that are yet to come."""

from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.calendar import DAY
from gpstudio.data.table import Column, Kind
from gpstudio.errors import InputError

MOST_ROWS_AHEAD = 20_000  # of one recursive forecast
_RECENT = 30  # rows that set the pace
_END_OF_CALENDAR = 253_402_300_800  # the year 10000


def continued(time: Column, rows: int) -> Column:
    """The rising column with so many more rows at its recent pace, which may be calendar months or weekdays."""
    known = np.flatnonzero(~np.isnan(time.values))[-_RECENT:]
    if len(known) < 2:
        raise InputError("A forecast needs two rows with a time, to tell the pace.")
    recent, ahead = time.values[known], np.arange(1, len(time.values) - known[-1] + rows)
    later = _calendar_steps(recent, ahead) if time.kind is Kind.DATE else None
    if later is None:
        later = recent[-1] + ahead * np.median(np.diff(recent) / np.diff(known))
        if time.kind is Kind.NUMBER:  # so that 0.1 + 0.2 reads 0.3
            later = np.array([float(f"{value:.13g}") for value in later])
    if time.kind is Kind.DATE and later[-1] >= _END_OF_CALENDAR:
        raise InputError("The forecast would run past the year 9999. Ask for fewer rows.")
    return replace(time, values=np.append(time.values[: known[-1] + 1], later))


def _calendar_steps(seconds: FloatArray, ahead: np.ndarray) -> FloatArray | None:
    if np.ptp(seconds % DAY):
        return None
    days = (seconds // DAY).astype(np.int64).astype("datetime64[D]")
    # A day of the month is counted from the month's start, or for its last day from the next one's.
    for months in (days.astype("datetime64[M]"), days.astype("datetime64[M]") + 1):
        offsets, steps = days - months, np.diff(months)
        if not np.ptp(offsets) and steps.min():
            later = months[-1] + ahead * np.sort(steps)[len(steps) // 2] + offsets[-1]
            break
    else:
        if len(days) < 10 or not np.is_busday(days).all() or np.median(np.diff(seconds)) != DAY:
            return None
        later = np.busday_offset(days[-1], ahead)
    return later.astype(np.int64) * float(DAY) + seconds[-1] % DAY
