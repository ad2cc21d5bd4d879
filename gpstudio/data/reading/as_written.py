"""A file of new rows for a model: every row and cell as it is written, and columns read the way that others were."""

import re
from collections.abc import Collection
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from gpstudio.arrays import BoolArray
from gpstudio.data.reading.columns import Conventions, read_cell, read_column
from gpstudio.data.reading.dates import read_dates
from gpstudio.data.reading.grid import EXTRA, LINE, TextGrid
from gpstudio.data.reading.interpreting import column_labels
from gpstudio.data.reading.layout import Layout, find_layout, tidy
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.missing_codes import codes_like, without_codes
from gpstudio.data.reading.numbers import read_numbers
from gpstudio.data.reading.options import AUTOMATIC, ReadOptions
from gpstudio.data.reading.rows import data_rows
from gpstudio.data.reading.spelling import MISSING
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.wording import counted, quoted

_QUANTITY = re.compile(r"(?P<number>[-+−]?[0-9.,]+(?:[eE][-+]?[0-9]+)?) *(?P<unit>[^\s0-9.,:+-].{0,40})")


@dataclass(frozen=True, eq=False)
class WrittenTable:
    cells: Table  # every line below the labels, as text
    conventions: Conventions
    is_data: BoolArray  # the rows that a search would take: no blank line, comment, total or row of units
    is_misshapen: BoolArray  # the rows in which no one can tell which cell belongs where
    typed: Table | None = None  # the same columns, from a format that has types of its own

    @property
    def shown(self) -> Table:
        """The cells to hand back."""
        if not self.conventions.in_workbook:
            return self.cells
        return replace(self.cells, columns=tuple(map(_as_in_the_sheet, self.cells.columns)))

    def read_like(self, known: Column, identifier: str, notes: list[Note]) -> Column:
        """One column, as the kind that `known` is. Text keeps the file's own categories."""
        codes = self.conventions.options.codes
        column = self._of_its_kind(known, identifier, notes)
        return without_codes(column, codes_like(known, column) if codes is None else codes, notes)

    def _of_its_kind(self, known: Column, identifier: str, notes: list[Note]) -> Column:
        written = self.cells[identifier]
        if known.kind is Kind.TEXT:
            return written
        if self.typed and self.typed[identifier].kind is known.kind:
            return self.typed[identifier]
        codes = pl.Series(written.values, nan_to_null=True).cast(pl.Int64)
        cells = pl.Series(written.categories, dtype=pl.String).gather(codes)
        found: list[Note] = []
        column = (_dates if known.kind is Kind.DATE else _numbers)(cells, known, self.conventions, found)
        if known.percent_as_fraction:
            column = _as_fractions(column, cells, known, self.conventions, found)
        lost = cells.filter(np.isnan(column.values) & self.is_data).drop_nulls()
        if len(lost := lost.filter(~lost.str.contains(f"^{MISSING}$"))):
            what = f"{counted(len(lost), 'cell')} could not be read as a {known.kind}, such as {quoted(lost[0])}."
            found.append(Note(what, warning=True))
        notes += [replace(note, text=f"{written.label}: {note.text.removeprefix(': ')}") for note in found]
        return replace(column, label=written.label, identifier=identifier, unit=written.unit or column.unit)


def read_typed(text: str, known: Column) -> Column:
    """One typed value for a column like `known`. A number may be followed by its unit."""
    if known.kind is Kind.TEXT:
        return replace(known, values=np.zeros(1), categories=(text,))
    if known.date_order:
        column = _dates(pl.Series([text]), known, Conventions(AUTOMATIC, None, None), [])
        if not np.isnan(column.values[0]):
            return replace(known, values=column.values)
    quantity = _QUANTITY.fullmatch(text) if known.kind is Kind.NUMBER else None
    try:
        value, unit = read_cell(text, known.kind), "s" * (":" in text)
    except InputError:
        if not quantity:
            raise
        value, unit = read_cell(quantity["number"], known.kind), quantity["unit"]
    return replace(known, values=np.array([value], dtype=float), unit=unit)


def written_grid(grid: TextGrid, name: str, options: ReadOptions, expected: Collection[str]) -> WrittenTable:
    """`expected` are labels, which tell the header from rows that look like one."""
    layout = find_layout(grid.head, options.header_row, grid.top)
    if options.header_row is None and set(expected).isdisjoint(layout.labels):
        rows = (
            at
            for at, row in enumerate(grid.head[grid.top :], grid.top + 1)
            if not set(expected).isdisjoint(map(tidy, row))
        )
        layout = find_layout(grid.head, next(rows, None), grid.top)
    check_shape(1, layout.width)
    body = grid.read_body(layout, lambda share: None)
    data = data_rows(body, grid, layout, [])
    everything = _every_cell(grid, layout)
    if everything.is_empty():
        raise InputError("It has no rows of data.")
    notes = [*grid.notes, *layout.notes]
    cells = (body if data.is_empty() else data).drop(LINE, EXTRA)
    labels, units = (
        names + [""] * everything.width for names in (column_labels(cells, grid, layout, notes), layout.units)
    )
    columns = [
        _text(label, series, unit)
        for position, (series, label, unit) in enumerate(zip(everything.drop(LINE), labels, units, strict=False))
        if label or position < layout.width or series.count()
    ]
    is_data = everything[LINE].is_in(data[LINE].implode()).to_numpy()
    last = pl.col(str(layout.profile.width - 1))
    misshapen = body.filter(pl.col(EXTRA).is_not_null() | (last.is_null() & grid.splits_at_every_space))[LINE]
    return WrittenTable(
        Table.from_columns(columns, name, notes),
        Conventions.of(cells, options, grid.separator, in_workbook=grid.sheet is not None),
        is_data,
        everything[LINE].is_in(misshapen.implode()).to_numpy() & ~is_data,
    )


def written_frame(frame: pl.DataFrame, name: str, options: ReadOptions, typed: Table) -> WrittenTable:
    """`typed` is what was made of the frame, whose whole numbers may have more digits than a double holds."""
    exact = {tidy(series.name): series for series in frame if series.dtype.is_integer() or series.dtype == pl.Boolean}
    exact |= {tidy(series.name): series for series in frame if series.dtype in (pl.String, pl.Decimal)}
    columns = tuple(
        replace(_text(one.label, exact[one.label].cast(pl.String), one.unit), identifier=one.identifier)
        if one.label in exact
        else one.as_text()
        for one in typed.columns
    )
    every_row = np.ones(typed.row_count, dtype=bool)
    return WrittenTable(Table(columns, name), Conventions(options, ",", None), every_row, ~every_row, typed)


def _every_cell(grid: TextGrid, layout: Layout) -> pl.DataFrame:
    """From the line below the labels to the last that holds anything, and as wide as the longest row."""
    wider = replace(layout, start=layout.start if layout.header is None else layout.header + 1)
    while (body := grid.read_body(wider, lambda share: None))[EXTRA].count():
        wider = replace(wider, labels=[""] * 2 * wider.width)
        check_shape(len(body), wider.width)
    last = body.filter(pl.any_horizontal(pl.exclude(LINE).is_not_null()))[LINE].last()
    return body.filter(pl.col(LINE) <= (last or 0)).drop(EXTRA)


def _as_in_the_sheet(column: Column) -> Column:
    """A workbook's dates arrive with a time of day, and its numbers of three decimals with a fourth."""
    texts = pl.Series(column.categories, dtype=pl.String).str.replace(r"^(-?\d{1,3}\.\d\d[1-9])0(%?)$", "${1}${2}")
    if texts.str.contains(r"^\d{4}-\d\d-\d\d 00:00:00$").all():
        texts = texts.str.strip_suffix(" 00:00:00")
    return replace(column, categories=tuple(texts.to_list()))


def _text(label: str, cells: pl.Series, unit: str) -> Column:
    distinct = cells.drop_nulls().unique(maintain_order=True)
    codes = cells.cast(pl.Enum(distinct)).to_physical().cast(pl.Float64).to_numpy()
    return Column(label, "", codes, Kind.TEXT, unit, tuple(distinct.to_list()))


def _dates(cells: pl.Series, known: Column, conventions: Conventions, notes: list[Note]) -> Column:
    chosen, usual = conventions.options.date_order, conventions.usual_date_order
    dates = read_dates(cells, chosen or known.date_order, usual)
    if known.date_order and not chosen and (unread := np.isnan(dates.seconds)).any():
        own = read_dates(cells, None, known.date_order)
        if (np.isnan(own.seconds) <= unread).all() and np.isnan(own.seconds).sum() < unread.sum():
            dates = own
            notes.append(Note(f"the dates cannot be {known.date_order}, as those in training were.", True))
    notes += dates.notes
    return Column("", "", dates.seconds, Kind.DATE)


def _as_fractions(
    column: Column, cells: pl.Series, known: Column, conventions: Conventions, notes: list[Note]
) -> Column:
    """A text's 12.5% was never a fraction, so it becomes one only if training's numbers look like fractions."""
    is_percent = cells.str.ends_with("%").fill_null(False).to_numpy()
    if not is_percent.any() or (not conventions.in_workbook and np.any(np.abs(known.values) > 1)):
        return column
    notes.append(Note("percentages were read as fractions, 12.5% as 0.125, as when the model was fitted."))
    return replace(column, values=np.where(is_percent, column.values / 100, column.values), unit="")


def _numbers(cells: pl.Series, known: Column, conventions: Conventions, notes: list[Note]) -> Column:
    options = conventions.options
    if not (options.decimal_mark or conventions.evidence or conventions.separator == ","):
        options = options.changed(decimal_mark=known.decimal_mark)
    found: list[Note] = []
    column = read_column("", cells, replace(conventions, options=options), found)
    if column.kind is Kind.NUMBER:
        notes += [note for note in found if note.option]
        return column
    # However few they are, the cells that hold numbers are read.
    numbers = read_numbers(cells, options.decimal_mark or (conventions.evidence[0] if conventions.evidence else "."))
    values = numbers.values.to_numpy()
    return Column("", "", np.where(np.isfinite(values), values, np.nan), unit=numbers.unit)
