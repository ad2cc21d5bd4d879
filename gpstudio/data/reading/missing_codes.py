"""Numbers such as -999 that stand for a missing value."""

import re
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.reading.options import ReadOptions
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.wording import counted

# Nines, the lowest 16-bit integer, the null of well logs, and the overflow or fill values of meters and of netCDF.
_CODE = re.compile(
    r"-0\.99+|-9\.99+|-?99+(?:\.9+)?|-3276[78]|-999\.25|-?(?:9\.91?e\+37|9\.9692\d*e\+36|1e\+(?:20|3\d))"
)


def without_missing_codes(table: Table, options: ReadOptions) -> Table:
    notes = list(table.notes)
    verdicts = [_verdicts(column) if options.codes is None else {} for column in table.columns]
    # A file that has one plain code is likely to have others, and doubtful ones in several columns are no accident.
    uses_codes = any(any(verdict.values()) for verdict in verdicts) or sum(map(bool, verdicts)) > 2
    columns = []
    for column, verdict in zip(table.columns, verdicts, strict=True):
        columns.append(without_codes(column, options.codes or tuple(verdict if uses_codes else ()), notes))
        for code in () if uses_codes else verdict:
            doubt = f"{code:g} was kept as a number. If it means “missing”, give it as a missing-value code."
            notes.append(Note(f"{column.label}: {doubt}", warning=True))
    return replace(table, columns=tuple(columns), notes=tuple(notes))


def without_codes(column: Column, codes: tuple[float, ...], notes: list[Note]) -> Column:
    if column.kind is not Kind.NUMBER:
        return column
    values = column.values
    for code in codes:
        if count := int(np.count_nonzero(is_code := values == code)):
            values = np.where(is_code, np.nan, values)
            text = f"{column.label}: took {code:g} as the code for a missing value, in {counted(count, 'row')}."
            notes.append(Note(text, option="missing_codes"))
    return replace(column, values=values, missing_codes=codes)


def codes_like(known: Column, new: Column) -> tuple[float, ...]:
    """Training's codes, and those that are plain in the new column and lie beyond all that training had."""
    plain = [code for code, is_plain in _verdicts(new).items() if is_plain and code not in known.missing_codes]
    unseen = [code for code in plain if not np.any(known.values >= code if code > 0 else known.values <= code)]
    return (*known.missing_codes, *unseen)


def _verdicts(column: Column) -> dict[float, bool]:
    """The column's lowest and highest values, if they may be codes, and whether they plainly are."""
    if column.kind is not Kind.NUMBER:
        return {}
    extremes = (float(np.fmin.reduce(column.values)), float(np.fmax.reduce(column.values)))
    suspects = [value for value in extremes if _CODE.fullmatch(f"{value:.9g}") and _stands_apart(value, column.values)]
    return {code: _is_plainly_a_code(code, column.values) for code in suspects}


def _stands_apart(code: float, values: FloatArray) -> bool:
    others = values[(values != code) & ~np.isnan(values)]
    repeats = np.count_nonzero(values == code) > 1
    if not len(others):
        return bool(repeats and abs(code) > 9)
    low, high = others.min(), others.max()
    if code > 0:
        return bool(code > 2 * max(high, -low) and (repeats or _dwarfs_the_rest(code, values)))
    if code > -1:
        return bool(repeats and low - code > high - low)
    return bool(low > code / 3 and high != -code)


def _is_plainly_a_code(code: float, values: FloatArray) -> bool:
    repeats = bool(np.count_nonzero(values == code) > 1)
    return (repeats and _dwarfs_the_rest(code, values)) if code > 0 else (repeats or code < -99)


def _dwarfs_the_rest(code: float, values: FloatArray) -> bool:
    """Prices and counts also end in nines."""
    return bool(code >= 999 and 0 < 5 * np.fmax.reduce(np.abs(values), where=values != code, initial=0) < code)
