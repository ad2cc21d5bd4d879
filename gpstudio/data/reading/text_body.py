"""The cells of a text file's rows of data, read a chunk at a time."""

import csv
import io
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import pairwise

import polars as pl

from gpstudio.data.reading.grid import LINE, as_body
from gpstudio.data.reading.layout import Layout
from gpstudio.data.reading.options import Progress
from gpstudio.data.reading.profile import Row
from gpstudio.errors import InputError

CHUNK_CHARACTERS = 8_000_000
END_LINES = 1_000
_ACROSS_A_CUT = re.compile(r"(?<=\S)(?!\*|(?<=[0-9*])-)\S")


@dataclass(frozen=True)
class PlainLines:
    """A `LongText`. `starts` are the places in the text where its first rows start."""

    text: str
    starts: list[int]
    separator: str
    most_rows: int

    def chunks(self, layout: Layout) -> Iterator[str]:
        start, last = self.starts[layout.start], len(self.text)
        while last > start and self.text[last - 1] == "\n":
            last -= 1
        while start < last:
            end = self.text.find("\n", start + CHUNK_CHARACTERS, last) + 1 or last
            yield self._evenly_separated(self.text[start:end])
            start = end

    def ends(self, layout: Layout) -> str:
        return self._evenly_separated(self._ends(layout).rstrip("\n"))

    def read_ends(self, layout: Layout, progress: Progress) -> pl.DataFrame:
        return read_body(self._ends(layout), [0] * len(self.starts), self.separator, None, layout, progress)

    def _ends(self, layout: Layout) -> str:
        start = head_end = self.starts[layout.start]
        tail_start = len(self.text)
        for _ in range(END_LINES):
            head_end = self.text.find("\n", head_end) + 1 or len(self.text)
            tail_start = self.text.rfind("\n", 0, max(tail_start - 1, 0)) + 1
        return self.text[start:head_end] + self.text[max(head_end, tail_start) :]

    def _evenly_separated(self, lines: str) -> str:
        return _singly_spaced(lines) if self.separator == " " else lines


def cut_at(line: str, cuts: list[int]) -> Row:
    """A line that has a word across a cut is split at its spaces instead. A value that fills its column may touch."""
    if any(_ACROSS_A_CUT.match(line, cut) for cut in cuts[1:]):
        return line.split()
    return [line[start:end].strip() for start, end in pairwise([*cuts, len(line) + cuts[-1]])]


def read_body(
    text: str, starts: list[int], separator: str, cuts: list[int] | None, layout: Layout, progress: Progress
) -> pl.DataFrame:
    parts = [as_body(pl.DataFrame({"": []}, {"": pl.String}), layout)]
    start = starts[layout.start]
    has_quotes = text.find('"', start) >= 0
    while start < len(text):
        end = text.find("\n", start + CHUNK_CHARACTERS) + 1 or len(text)
        # A chunk must not end within a quoted cell.
        if has_quotes and text.count('"', start, end) % 2 and (closing := text.find('"', end)) >= 0:
            end = text.find("\n", closing) + 1 or len(text)
        parts.append(as_body(_cells(text[start:end], separator, cuts, layout.width + 1), layout))
        start = end
        progress(end / len(text))
    return pl.concat(parts, rechunk=False).with_row_index(LINE, layout.start + 1)


def _cells(chunk: str, separator: str, cuts: list[int] | None, width: int) -> pl.DataFrame:
    if cuts:
        return _frame((cut_at(line, cuts) for line in chunk.removesuffix("\n").split("\n")), width)
    if separator == " ":
        chunk = _singly_spaced(chunk)
    quoted_cell = rf'(?m)(?:^|\x{ord(separator):02x})"(?:[^"]|"")*"'
    if '"' not in chunk or not pl.Series([chunk]).str.replace_all(quoted_cell, "").str.contains('"').item():
        # A made-up header fixes the width, whatever the first line holds.
        content = f"{separator.join(f'c{at}' for at in range(width))}\n{chunk}".encode()
        try:
            return pl.read_csv(content, separator=separator, infer_schema=False, truncate_ragged_lines=True)
        except pl.exceptions.ComputeError:
            pass
    # Polars needs quotes to follow the standard. Python's slower reader also takes 5" and a space before a quote.
    try:
        # The added line is a row of its own, unless an open quote swallows it.
        whole = io.StringIO(chunk.removesuffix("\n") + "\nend")
        *rows, end = csv.reader(whole, delimiter=separator, skipinitialspace=True)
    except csv.Error:
        end = []
    if end != ["end"]:
        raise InputError("A quotation mark opens a cell that is never closed. The file may be cut short.")
    return _frame(rows, width)


def _singly_spaced(chunk: str) -> str:
    lines = pl.Series([chunk]).str.split("\n").explode(empty_as_null=False).str.strip_chars()
    return lines.str.replace_all(r"[ \t]{2,}|\t", " ").str.join("\n").item()


def _frame(rows: Iterable[Row], width: int) -> pl.DataFrame:
    padded = [(row + [""] * width)[:width] for row in rows]
    return pl.DataFrame(padded, schema={str(at): pl.String for at in range(width)}, orient="row")
