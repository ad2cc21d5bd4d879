"""From a grid of text to a table."""

from dataclasses import replace

import numpy as np
import polars as pl

from gpstudio.data.columns.names import distinct_labels
from gpstudio.data.reading.columns import Conventions, read_column
from gpstudio.data.reading.grid import EXTRA, LINE, TextGrid
from gpstudio.data.reading.layout import Layout, find_layout
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import Progress, ReadOptions
from gpstudio.data.reading.plain_numbers import read_plain_numbers
from gpstudio.data.reading.rows import check_not_grids, data_rows
from gpstudio.data.reading.spelling import Look, look
from gpstudio.data.table import Note, Table
from gpstudio.errors import InputError
from gpstudio.wording import counted, listed


def interpret(grid: TextGrid, name: str, options: ReadOptions, progress: Progress) -> Table:
    layout = find_layout(grid.head, options.header_row, grid.top)
    check_shape(1, layout.width)

    def sample(ends: TextGrid) -> Table:
        return _table_of_cells(ends, layout, name, options, lambda share: None)

    table = read_plain_numbers(grid, layout, options, sample, progress)
    return table or _table_of_cells(grid, layout, name, options, progress)


def _table_of_cells(grid: TextGrid, layout: Layout, name: str, options: ReadOptions, progress: Progress) -> Table:
    notes = [*grid.notes, *layout.notes]
    body = data_rows(grid.read_body(layout, lambda share: progress(0.6 * share)), grid, layout, notes)
    cells = body.drop(LINE, EXTRA)
    if cells.is_empty():
        raise InputError("It has no rows of data.")
    if options.header_row is None:
        check_not_grids(body, layout)
    labels = column_labels(cells, grid, layout, notes)
    units = layout.units + [""] * cells.width
    filled = [position for position, column in enumerate(cells) if column.null_count() < len(column)]
    # A setting, such as the step of a time axis, may stand beside the table, in the row of units.
    named = [
        f"{label} = {unit}" if look(unit) is Look.VALUE else label for label, unit in zip(labels, units, strict=False)
    ]
    if empty := [label for position, label in enumerate(named) if label and position not in set(filled)]:
        notes.append(Note(f"Left out {counted(len(empty), 'empty column')}: {listed(empty)}."))
    distinct = distinct_labels([labels[position] for position in filled])
    renamed = [label for position, label in zip(filled, distinct, strict=True) if label != labels[position]]
    if renamed and layout.header is not None:
        notes.append(Note(f"Named the columns with an empty or repeated label {listed(renamed)}."))

    conventions = Conventions.of(cells, options, grid.separator, in_workbook=grid.sheet is not None)
    if options.decimal_mark is None and conventions.evidence and conventions.evidence[0] == ",":
        notes.append(Note(f"The decimal mark is a comma, as in “{conventions.evidence[1]}”."))
    columns = []
    for position, label in zip(filled, distinct, strict=True):
        progress(0.6 + 0.4 * position / cells.width)
        column = read_column(label, cells.to_series(position), conventions, notes)
        columns.append(replace(column, unit=units[position] or column.unit))
    if all(np.isnan(column.values).all() for column in columns):
        raise InputError("Every value in it is missing.")
    return Table.from_columns(columns, name, notes)


def column_labels(cells: pl.DataFrame, grid: TextGrid, layout: Layout, notes: list[Note]) -> list[str]:
    labels = list(layout.labels)
    if layout.header is None:
        return [""] * cells.width
    counts_rows = _counts_rows(cells.to_series(0))
    width = max(position + 1 for position, column in enumerate(cells) if column.null_count() < len(column))
    full = not cells.to_series(width - 1).has_nulls() or grid.separator != ","
    if len(labels) == width - 1 and full and (counts_rows or 0 not in layout.profile.value_columns):
        labels.insert(0, "")  # R writes no label above its row names
    elif len(labels) < width and grid.separator == ",":
        raise InputError(
            f"Row {layout.header + 1} has {counted(len(labels), 'label')}, but the rows below it have {width} cells. "
            "If commas are also used within numbers, save the file with semicolons or tabs; else choose the header row."
        )
    elif len(labels) < width or (len(labels) > width and grid.splits_at_every_space):
        mismatch = f"{counted(len(labels), 'label')} for {counted(width, 'column')}"
        notes.append(Note(f"Row {layout.header + 1} has {mismatch}, so the labels were not used.", True, "header_row"))
        return [""] * cells.width
    if counts_rows and not labels[0]:
        labels[0] = "row"
    return labels + [""] * (cells.width - len(labels))


def _counts_rows(cells: pl.Series) -> bool:
    numbers = cells.head(1_000).cast(pl.Int64, strict=False)
    return not numbers.has_nulls() and numbers[0] in (0, 1) and bool((numbers.diff().drop_nulls() == 1).all())
