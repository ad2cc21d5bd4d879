"""The tables on a sheet, which are found by the same rules as those in a text."""

from functools import partial

import polars as pl

from gpstudio.data.reading.blocks import Block, find_blocks, names_of, note_on_rest, tables_among, usual_block
from gpstudio.data.reading.grid import HEAD_CELLS, HEAD_ROWS, LINE, TextGrid, as_body
from gpstudio.data.reading.layout import Layout
from gpstudio.data.reading.options import Progress
from gpstudio.data.reading.workbook_formats import CellFormats


class Sheet:
    def __init__(self, name: str, cells: pl.DataFrame, formats: CellFormats) -> None:
        self.name, self.cells, self.formats = name, cells, formats
        self._text = _as_text(cells)
        self._blocks = find_blocks(self._text)
        self._tables = tables_among(self._blocks, self._text)
        named = zip(names_of(self._tables, self._text), self._tables, strict=True)
        usual = self.usual_block(None)
        self.further_tables = {f"{name}, {title}": block for title, block in named if block != usual}

    def usual_block(self, header_row: int | None) -> Block:
        return usual_block(self._blocks, self._text, header_row)

    def grid(self, block: Block, header_row: int | None) -> TextGrid:
        top, start, end = (self._text.count("\n", 0, place) for place in (block.top, block.start, block.end))
        cells, top = self.cells[:end], min(top, header_row - 1) if header_row else top
        rows = max(20, min(HEAD_ROWS, HEAD_CELLS // max(cells.width, 1))) + max(start, header_row or 0)
        head = [[(cell or "").strip() for cell in row] for row in cells.head(rows).rows()]
        notes = note_on_rest(block, self._tables, self._text)
        return TextGrid(head, partial(_read_body, cells), sheet=self.name, top=top, notes=notes)


def _as_text(cells: pl.DataFrame) -> str:
    """One line for each row, with tabs between the cells."""
    plain = cells.select(pl.all().cast(pl.String).str.replace_many(["\t", "\n", "\r", '"'], [" "]))
    return plain.write_csv(separator="\t", include_header=False, quote_style="never") if cells.width else ""


def _read_body(cells: pl.DataFrame, layout: Layout, progress: Progress) -> pl.DataFrame:
    return as_body(cells[layout.start :], layout).with_row_index(LINE, layout.start + 1)
