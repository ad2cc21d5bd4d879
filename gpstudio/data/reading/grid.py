"""A file's cells as text, whatever its format, before any of them is understood."""

from collections.abc import Iterator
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


class LongText(Protocol):
    """The lines of data in a text, with one separator between cells and no empty line after the last."""

    @property
    def most_rows(self) -> int: ...

    def chunks(self, layout: Layout) -> Iterator[str]: ...

    def ends(self, layout: Layout) -> str:
        """The first lines and the last."""

    def read_ends(self, layout: Layout, progress: Progress) -> pl.DataFrame:
        """The same lines, as `CellReader` would give them."""


@dataclass
class TextGrid:
    head: list[Row]  # the first rows
    read_body: CellReader
    separator: str | None = None
    sheet: str | None = None
    tables: tuple[str, ...] = ()  # the names of all that the file holds
    position: int = 0  # of this one among them
    top: int = 0  # how many of the first rows belong to other tables or to settings
    splits_at_every_space: bool = False
    ends_mid_line: bool = False
    long_text: LongText | None = None
    notes: list[Note] = field(default_factory=list)


def as_body(cells: pl.DataFrame, layout: Layout) -> pl.DataFrame:
    names = [*map(str, range(layout.width)), EXTRA]
    stripped = [
        pl.nth(position).str.strip_chars().replace("", None) if position < cells.width else pl.lit(None, pl.String)
        for position in range(len(names))
    ]
    return cells.select(column.alias(name) for column, name in zip(stripped, names, strict=True))
