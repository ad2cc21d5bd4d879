"""Text files: cells set apart by a separator, or lined up with spaces."""

import csv
import re
from functools import partial
from itertools import islice

import numpy as np

from gpstudio.data.reading.grid import HEAD_CELLS, HEAD_ROWS, TextGrid
from gpstudio.data.reading.layout import find_layout
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import SEPARATORS, ReadOptions
from gpstudio.data.reading.profile import Profile, Row
from gpstudio.data.reading.spelling import Look, look
from gpstudio.data.reading.text_body import PlainLines, cut_at, read_body
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted

LONG_TEXT_LINES = 50_000
_LONGEST_LINE = 1_000_000
_WORD = re.compile(r'"[^"]*"|\S+')
_STARTS_WITH_NUMBER = re.compile(r"\W{0,40}[0-9]")
_TWO_NUMBERS = re.compile(r"[-+.,0-9eE]+\s[-+.,0-9eE\s]+")
_CONTROL = re.compile(r"[\x01-\x08\x0e-\x19\x1c-\x1f]")


def open_text(text: str, options: ReadOptions) -> TextGrid:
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
    grid = TextGrid(head, partial(read_body, text, ends, separator, cuts), separator, ends_mid_line=text[-1] != "\n")
    grid.splits_at_every_space = separator == " " and not cuts
    if line_count > LONG_TEXT_LINES and not cuts:
        grid.long_text = PlainLines(text, ends, separator, line_count + 1)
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
        cut = [cut_at(line, cuts) for line in lines[first:]]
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


def _spaced_labels(line: str, words: Row, width: int) -> Row:
    if len(words) <= width:
        return words
    line = line.strip().lstrip("#% ")
    for gap in (r"\s{2,}|\t", r"\s+(?![(\[/\s])(?<!/ )(?![^(\[]*[)\]])"):
        if len(labels := re.split(gap, line[:10_000])) == width:
            return [f"# {labels[0]}", *labels[1:]] if words[0].startswith(("#", "%")) else labels
    return words
