"""Text files: cells set apart by a separator, or lined up with spaces."""

import csv
import io
import re
from collections.abc import Iterable
from functools import partial
from itertools import islice, pairwise

import numpy as np
import polars as pl

from gpstudio.data.reading.grid import HEAD_CELLS, HEAD_ROWS, LINE, Grid, as_body
from gpstudio.data.reading.layout import Layout, find_layout
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import SEPARATORS, Progress, ReadOptions
from gpstudio.data.reading.profile import Profile, Row
from gpstudio.data.reading.spelling import Look, look
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted

_CHUNK_CHARACTERS = 16_000_000
_LONGEST_LINE = 1_000_000
_WORD = re.compile(r'"[^"]*"|\S+')
_STARTS_WITH_NUMBER = re.compile(r"\W{0,40}[0-9]")
_TWO_NUMBERS = re.compile(r"[-+.,0-9eE]+\s[-+.,0-9eE\s]+")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


def open_text(text: str, options: ReadOptions) -> Grid:
    sample = text[:10_000]
    if len(_CONTROL.findall(sample)) > 0.02 * len(sample) or sample.count("\0") > 0.55 * len(sample):
        raise InputError("It is a binary file, not a table.")
    text = text.removeprefix("\ufeff").removesuffix("\x1a").replace("\0", "")
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    if not text or text.isspace():
        raise InputError("It is empty.")
    if re.match(r'\s*(?:<[!?a-zA-Z][^,;\t]*[>\n]|\[?\s*\{\s*")', sample):
        raise InputError("It holds a web page, XML or JSON, not a table. Save the table as CSV.")
    line_count = text.count("\n")
    check_shape(line_count - 1, 1)
    lines = _first_lines(text, options.header_row or 0)
    declared = re.fullmatch(r"sep=([,;|:\t ])\n", lines[0])
    if declared:
        lines[0] = "#" + " " * (len(lines[0]) - 2) + "\n"
    separator = options.separator or (declared and declared[1]) or _best_separator(lines, options.header_row)
    head, ends = _split(lines, separator, options.header_row)
    cuts = None
    if separator == " ":
        head, cuts = _aligned(lines[: len(head)], head)
    profile = Profile.of(head)
    check_shape(line_count - 1, profile.width)
    grid = Grid(head, partial(_read_body, text, ends, separator, cuts), separator, ends_mid_line=text[-1] != "\n")
    grid.splits_at_every_space = separator == " " and not cuts
    if options.separator is None and options.header_row is None and _could_be_one_column(head, separator):
        doubt = "Nothing settles whether its commas are separators or decimal marks: check the separator."
        grid.notes.append(Note(f"Read as {counted(profile.width, 'column')}. {doubt}", True, "separator"))
    return grid


def _first_lines(text: str, at_least: int) -> list[str]:
    """Enough lines to get past a long preamble and well into the numbers."""
    lines: list[str] = []
    start = numeric = 0
    while start < min(len(text), 20 * _LONGEST_LINE) and numeric < HEAD_ROWS and len(lines) < at_least + 10 * HEAD_ROWS:
        end = text.find("\n", start) + 1 or len(text)
        if end - start > _LONGEST_LINE:
            raise InputError(f"It has a line longer than the limit of {_LONGEST_LINE:,} characters.")
        lines.append(text[start:end])
        numeric += len(lines) > at_least and _STARTS_WITH_NUMBER.match(lines[-1]) is not None
        start = end
    return lines


def _split(lines: list[str], separator: str, header_row: int | None) -> tuple[list[Row], list[int]]:
    """The first rows, and the place in the text where each one starts."""
    starts = np.cumsum([0, *map(len, lines)]).tolist()
    rows: list[Row] = []
    ends, cells, at = [0], 0, 0
    while at < len(lines) and (cells < HEAD_CELLS or len(rows) < 20 + (header_row or 0)):
        if separator == " ":
            row, used = [word.strip('"') for word in _WORD.findall(lines[at])], 1
        else:
            row, used = _record(lines, at, separator)
        rows.append([cell.strip() for cell in row])
        at, cells = at + used, cells + len(row)
        ends.append(starts[at])
    return rows, ends


def _record(lines: list[str], at: int, separator: str) -> tuple[Row, int]:
    """The row that starts at a line, and how many lines it takes. A quote that is never closed is plain text."""
    reader = csv.reader(islice(lines, at, at + 50), delimiter=separator, skipinitialspace=True)
    try:
        row = next(reader)
    except csv.Error:
        raise InputError(f"Line {at + 1} has a cell longer than the limit of {csv.field_size_limit():,}.") from None
    if sum(line.count('"') for line in lines[at : at + reader.line_num]) % 2 and reader.line_num > 1:
        return lines[at].split(separator), 1
    return row, reader.line_num


def _best_separator(lines: list[str], header_row: int | None) -> str:
    """The one that makes values of the most text, in rows of one width, under labels of that width."""

    def merit(separator: str) -> tuple[float, int]:
        rows = _split(lines, separator, header_row)[0]
        if separator == " ":
            rows = _aligned(lines[: len(rows)], rows)[0]
        layout = find_layout(rows, header_row and min(header_row, len(rows)))
        width = layout.profile.width
        if width == 1 and layout.labels and re.search(r"[,;|]", layout.labels[0]):
            return 0, 0
        data = [row for row in rows[layout.start :] if len(row) == width or separator != " "]
        values = (row[at] for row in data for at in layout.profile.value_columns if at < len(row))
        covered = sum(len(cell) + 1 for cell in values if look(cell) in (Look.VALUE, Look.QUANTITY))
        share = covered / sum(len(cell) + 1 for row in rows for cell in row or [""])
        share *= sum(len(row) == width for row in data) / max(1, sum(len(row) > 1 or len(row) == width for row in data))
        labelled = 0 < len(layout.labels) <= width and len(layout.labels) >= width - (width > 2)
        # Spaces also occur within cells, and any separator that is absent gives one column.
        doubt = 0.65 if width == 1 else 0.7 if separator == " " else 1
        return round(share * doubt * (1 if labelled else 0.6), 2), (separator != " ") * width

    text = "".join(lines)
    candidates = [separator for separator in SEPARATORS.values() if separator in text or separator == " "]
    candidates += [separator for separator in SEPARATORS.values() if separator not in candidates][:1]
    return max(candidates, key=merit)


def _could_be_one_column(head: list[Row], separator: str) -> bool:
    if separator != "," or not all(re.fullmatch(r"-?[0-9]+,[0-9]+", ",".join(row)) for row in head[1:] if row):
        return False
    return len(head[0]) != 2 or head[0][1].isdigit()


def _aligned(lines: list[str], rows: list[Row]) -> tuple[list[Row], list[int] | None]:
    """Mend rows split at every space. If cells are blank or hold spaces, cut all lines where their columns start."""
    profile = Profile.of(rows)
    data = {at for at, row in enumerate(rows) if Look.VALUE in map(look, row) and not profile.is_comment(row)}
    clean = sorted(at for at in data if len(rows[at]) == profile.width and profile.is_clean(rows[at]))
    if not clean:
        return rows, None

    def labels_above(end: int, width: int) -> list[Row]:
        return [_spaced_labels(line, row, width) for line, row in zip(lines[:end], rows, strict=False)]

    first = last = clean[len(clean) // 2]
    while first - 1 in data:
        first -= 1
    while last + 1 in data:
        last += 1
    cuts = _column_starts(lines[first : last + 1])
    label_count = len(rows[first - 1]) if first else 0
    uneven = any(len(row) != profile.width for row in rows[first : last + 1])
    if len(cuts) > 1 and (uneven or label_count == len(cuts) != profile.width):
        cut = [_cut(line, cuts) for line in lines[first:]]
        # Numbers only one space apart would have been taken for one cell.
        if not any(_TWO_NUMBERS.fullmatch(cell) for row in cut[: last + 1 - first] for cell in row):
            return labels_above(first, len(cuts)) + cut, cuts
    return labels_above(clean[0], profile.width) + rows[clean[0] :], None


def _column_starts(lines: list[str]) -> list[int]:
    """Cut in the middle of each stretch that is blank in every line. Tabs have no width to go by."""
    inked = np.zeros(max(map(len, lines)) + 1, dtype=bool)
    for line in lines:
        for cell in re.finditer(r"\S+(?:(?: |\s*\t\s*)\S+)*", line):
            inked[cell.start() : cell.end()] = True
    edges = np.flatnonzero(np.diff(inked, prepend=False))
    return [0, *((edges[1:-1:2] + edges[2::2] + 1) // 2).tolist()]


def _cut(line: str, cuts: list[int]) -> Row:
    """A line that has a word across a cut is split at its spaces instead."""
    if any(len(line[cut - 1 : cut + 1].strip()) == 2 for cut in cuts[1:]):
        return line.split()
    return [line[start:end].strip() for start, end in pairwise([*cuts, len(line) + cuts[-1]])]


def _spaced_labels(line: str, words: Row, width: int) -> Row:
    if len(words) <= width:
        return words
    line = line.strip().lstrip("#% ")
    for gap in (r"\s{2,}|\t", r"\s+(?![(\[/\s])(?<!/ )(?![^(\[]*[)\]])"):
        if len(labels := re.split(gap, line[:10_000])) == width:
            return [f"# {labels[0]}", *labels[1:]] if words[0].startswith(("#", "%")) else labels
    return words


def _read_body(
    text: str, starts: list[int], separator: str, cuts: list[int] | None, layout: Layout, progress: Progress
) -> pl.DataFrame:
    parts = [as_body(pl.DataFrame({"": []}, {"": pl.String}), layout)]
    start = starts[layout.start]
    has_quotes = text.find('"', start) >= 0
    while start < len(text):
        end = text.find("\n", start + _CHUNK_CHARACTERS) + 1 or len(text)
        # A chunk must not end within a quoted cell.
        if has_quotes and text.count('"', start, end) % 2 and (closing := text.find('"', end)) >= 0:
            end = text.find("\n", closing) + 1 or len(text)
        parts.append(as_body(_cells(text[start:end], separator, cuts, layout.width + 1), layout))
        start = end
        progress(end / len(text))
    return pl.concat(parts, rechunk=False).with_row_index(LINE, layout.start + 1)


def _cells(chunk: str, separator: str, cuts: list[int] | None, width: int) -> pl.DataFrame:
    if cuts:
        return _frame((_cut(line, cuts) for line in chunk.removesuffix("\n").split("\n")), width)
    if separator == " ":
        spaced = pl.Series(chunk.split("\n")).str.strip_chars().str.replace_all(r"[ \t]{2,}|\t", " ")
        chunk = spaced.str.join("\n").item()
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


def _frame(rows: Iterable[Row], width: int) -> pl.DataFrame:
    padded = [(row + [""] * width)[:width] for row in rows]
    return pl.DataFrame(padded, schema={str(at): pl.String for at in range(width)}, orient="row")
