"""A file's cells as text, whatever its format, before any of them is understood."""

from dataclasses import dataclass, field
from typing import Protocol

import polars as pl

from gpstudio.data.reading.layout import Layout
from gpstudio.data.reading.options import Progress
from gpstudio.data.reading.profile import Row
from gpstudio.data.table import Note

HEAD_ROWS = 500
HEAD_CELLS = 30_000

# The columns that a body has besides the cells, which are named by position.
LINE = "line"  # the row's number in the file, from 1
EXTRA = "extra"  # the first cell beyond the table's width


class CellReader(Protocol):
    def __call__(self, layout: Layout, progress: Progress) -> pl.DataFrame:
        """The cells from the first row of data on, without outer spaces, and null where empty."""


@dataclass
class Grid:
    head: list[Row]  # the first rows
    read_body: CellReader
    separator: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    splits_at_every_space: bool = False
    ends_mid_line: bool = False
    notes: list[Note] = field(default_factory=list)


def as_body(cells: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    names = [*map(str, range(layout.width)), EXTRA]
    stripped = [
        pl.nth(position).str.strip_chars().replace("", None) if position < cells.width else pl.lit(None, pl.String)
        for position in range(len(names))
    ]
    return cells.select(column.alias(name) for column, name in zip(stripped, names, strict=True))
