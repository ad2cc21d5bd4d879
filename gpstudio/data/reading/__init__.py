"""Reading tables from files and pasted text.

A format's reader gives a `TextGrid` of text. `layout` finds the table in it, `rows` sets aside what is not data, and
`columns` gives the cells their types. All of these are imported on first use, since Polars is slow to load.
"""

import os
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from gpstudio.data.reading.limits import check_bytes
from gpstudio.data.reading.missing_codes import without_missing_codes
from gpstudio.data.reading.options import AUTOMATIC, Progress, ReadOptions
from gpstudio.data.table import Table
from gpstudio.errors import InputError

if TYPE_CHECKING:
    from gpstudio.data.reading.as_written import WrittenTable
    from gpstudio.data.reading.grid import TextGrid
    from gpstudio.data.reading.typed import TypedFrame

__all__ = ["FILE_SUFFIXES", "ReadOptions", "Reader", "read_table", "read_text"]

FILE_SUFFIXES = (
    ".csv",
    ".tsv",
    ".txt",
    ".dat",
    ".xlsx",
    ".xlsm",
    ".xlsb",
    ".xls",
    ".ods",
    ".parquet",
    ".json",
    ".jsonl",
    ".ndjson",
    ".npy",
    ".npz",
    ".mat",
    ".dta",
)
PASTED = "Pasted cells"
_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")
_OTHER_FORMATS = {
    b"%PDF": "a PDF document",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
    b"\x1f\x8b": "a compressed archive",
    b"\x89HDF": "an HDF5 file",
}
_OPENING_SHARE = 0.2


def read_table(path: Path | str, options: ReadOptions = AUTOMATIC, progress: Progress | None = None) -> Table:
    """Read a file, whose content tells its format. Whatever `progress` raises cancels the reading."""
    return Reader(Path(path), options).read(progress)


def read_text(text: str, options: ReadOptions = AUTOMATIC) -> Table:
    return Reader(text, options).read()


class Reader:
    """One reading of a file or of pasted text. It keeps the first rows as they stand, even if no table is found."""

    def __init__(self, source: Path | str, options: ReadOptions = AUTOMATIC) -> None:
        self.source = source
        self.options = options
        # A file's name need not be valid text, and a project could not be saved with it.
        self.name = os.fsencode(source.name).decode(errors="replace") if isinstance(source, Path) else PASTED
        self.first_rows: list[list[str]] = []
        self.separator: str | None = None
        self.tables: tuple[str, ...] = ()
        self.position = 0

    def read(self, progress: Progress | None = None) -> Table:
        with self._naming_the_source():
            table = without_missing_codes(self._read(progress or (lambda share: None)), self.options)
        return replace(table, origin=(self.source, self.options))

    def read_as_written(self, expected: Collection[str] = ()) -> "WrittenTable":
        """For a prediction, which hands back every row and cell. `expected` are labels that the header may hold."""
        from gpstudio.data.reading.as_written import written_frame, written_grid
        from gpstudio.data.reading.typed import TypedFrame, typed_table

        with self._naming_the_source():
            grid = self._open(lambda share: None)
            if isinstance(grid, TypedFrame):
                typed = typed_table(grid, self.name, self.options, lambda share: None)
                return written_frame(grid.frame, self.name, self.options, typed)
            return written_grid(grid, self.name, self.options, expected)

    def _read(self, progress: Progress) -> Table:
        from gpstudio.data.reading.interpreting import interpret
        from gpstudio.data.reading.typed import TypedFrame, typed_table

        progress(0)
        grid = self._open(progress)
        self.tables, self.position = grid.tables, grid.position
        if isinstance(grid, TypedFrame):
            return typed_table(grid, self.name, self.options, progress)
        self.first_rows, self.separator = grid.head, grid.separator
        progress(_OPENING_SHARE)
        rest = 1 - _OPENING_SHARE
        return interpret(grid, self.name, self.options, lambda share: progress(_OPENING_SHARE + rest * share))

    def _open(self, progress: Progress) -> "TextGrid | TypedFrame":
        from gpstudio.data.reading.decoding import decode
        from gpstudio.data.reading.delimited import open_text
        from gpstudio.data.reading.signatures import open_typed
        from gpstudio.data.reading.typed_formats import open_json

        if isinstance(self.source, str):
            return open_json(self.source, self.options) or open_text(self.source, self.options)
        check_bytes(self.source.stat().st_size)
        with self.source.open("rb") as file:
            start = file.peek(8)
            for signature, what in _OTHER_FORMATS.items():
                if start.startswith(signature):
                    raise InputError(f"It is {what}, not a table.")
            if typed := open_typed(self.source, start, self.options):
                return typed
            if start.startswith(_WORKBOOK_STARTS):
                from gpstudio.data.reading.workbook import open_workbook

                return open_workbook(file.read(), self.options, lambda share: progress(_OPENING_SHARE * share))
            text, notes = decode(file.read(), self.options.encoding)
        if typed := open_json(text, self.options):
            return typed
        grid = open_text(text, self.options)
        grid.notes += notes
        return grid

    @contextmanager
    def _naming_the_source(self) -> Iterator[None]:
        name = self.name if isinstance(self.source, Path) else "The pasted text"
        try:
            yield
        except InputError as error:
            raise InputError(f"{name} cannot be read. {error}") from None
        except OSError as error:
            raise InputError(f"{name} cannot be read. {error.strerror or error}.") from None
        except MemoryError:
            raise InputError(f"{name} cannot be read. There is not enough memory for it.") from None
