"""A shorter way through a long text that holds nothing but plain numbers, as most long ones do.

As text, cells take four times the memory and time that they do as numbers. So only the two ends of the table are read
with all the usual care. If that gives just what Polars reads as numbers, and Polars reads all the rest too, its numbers
are taken. Anything else is left to the usual way.
"""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import polars as pl

from gpstudio.arrays import FloatArray
from gpstudio.data.reading.columns import Conventions, notes_on_plain_numbers
from gpstudio.data.reading.grid import LINE, LongText, TextGrid
from gpstudio.data.reading.layout import Layout
from gpstudio.data.reading.options import DecimalMark, Progress, ReadOptions
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError


def read_plain_numbers(
    grid: TextGrid, layout: Layout, options: ReadOptions, with_care: Callable[[TextGrid], Table], progress: Progress
) -> Table | None:
    if (text := grid.long_text) is None or len(layout.profile.value_columns) < layout.width:
        return None
    ends = replace(grid, read_body=text.read_ends)
    try:
        sample = with_care(ends)
        cells = ends.read_body(layout, lambda share: None).drop(LINE)[:, : layout.width]
    except InputError:
        return None
    evidence = Conventions.of(cells, options, grid.separator).evidence
    mark = options.decimal_mark or (evidence[0] if evidence else "." if grid.separator == "," else None)
    if mark is None or any(note.option == "decimal_mark" for note in sample.notes):
        return None
    if any(column.kind is not Kind.NUMBER for column in sample.columns):
        return None
    at_the_ends = _numbers(text.ends(layout), grid, layout.width, mark)
    if at_the_ends is None or not np.array_equal(at_the_ends, [one.values for one in sample.columns], equal_nan=True):
        return None
    if np.isnan(at_the_ends[0, -1]):
        return None  # the last row may hold the sums of all the others
    if (numbers := _all_numbers(text, grid, layout, mark, progress)) is None:
        return None
    columns = tuple(replace(column, values=values) for column, values in zip(sample.columns, numbers, strict=True))
    outdated = {note for column in sample.columns for note in notes_on_plain_numbers(column)}
    notes = [note for note in sample.notes if note not in outdated]
    notes += [note for column in columns for note in notes_on_plain_numbers(column)]
    return replace(sample, columns=columns, notes=tuple(notes))


def _all_numbers(
    text: LongText, grid: TextGrid, layout: Layout, mark: DecimalMark, progress: Progress
) -> FloatArray | None:
    numbers, count = np.empty((layout.width, text.most_rows)), 0
    for chunk in text.chunks(layout):
        if (part := _numbers(chunk, grid, layout.width, mark)) is None:
            return None
        numbers[:, count : count + part.shape[1]] = part
        count += part.shape[1]
        progress(count / text.most_rows)
    return numbers[:, :count]


def _numbers(lines: str, grid: TextGrid, width: int, mark: DecimalMark) -> FloatArray | None:
    """A row for each column, if every line has a number and no cell holds anything but a number or a gap."""
    assert grid.separator
    if mark == "," and ("." in lines or grid.separator == ","):
        return None
    try:
        frame = pl.read_csv(
            # A made-up header fixes the width, whatever the first line holds.
            f"{grid.separator.join(map(str, range(width)))}\n{lines}".encode(),
            separator=grid.separator,
            schema={str(position): pl.Float64 for position in range(width)},
            decimal_comma=mark == ",",
            null_values="NA",
            quote_char=None,
        )
    except pl.exceptions.PolarsError:
        return None
    numbers = frame.to_numpy(order="fortran").T
    gaps = np.isnan(numbers)
    # Between spaces, a gap is a row of the wrong length.
    is_plain = not (gaps.any() if grid.splits_at_every_space else gaps.all(axis=0).any())
    return numbers if is_plain and not np.isinf(numbers).any() else None
