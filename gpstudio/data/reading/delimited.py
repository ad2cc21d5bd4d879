"""Text files: cells set apart by a separator, or lined up with spaces."""

import csv
import re
from functools import partial

import numpy as np

from gpstudio.data.reading.aligned import WORD, aligned, with_spaced_labels
from gpstudio.data.reading.blocks import Block, find_blocks, names_of, note_on_rest, tables_among, usual_block
from gpstudio.data.reading.choosing import notes_on_choice, position_of
from gpstudio.data.reading.grid import HEAD_CELLS, HEAD_ROWS, TextGrid
from gpstudio.data.reading.layout import find_layout
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import SEPARATORS, ReadOptions
from gpstudio.data.reading.profile import Profile, Row
from gpstudio.data.reading.spelling import Look, look
from gpstudio.data.reading.text_body import PlainLines, read_body
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted

LONG_TEXT_LINES = 50_000
_LONGEST_LINE = 1_000_000
_HEADER_LINES, _TELLING_ROWS = 4, 100
_STARTS_WITH_NUMBER = re.compile(r"\W{0,40}[0-9]")
_COMMAS_BOTH_WAYS = re.compile(r"\s*{0}(?:, +{0})+\s*".format(r"[-+]?[0-9]+(?:,[0-9]+)?(?:[eE][-+]?[0-9]+)?"))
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
    check_shape(text.count("\n") - 1, 1)
    blocks = find_blocks(text)
    tables = tables_among(blocks, text)
    names = names_of(tables, text)
    if options.table is not None:
        block = tables[position_of(options.table, names)]
    else:
        block = usual_block(blocks, text, options.header_row)
    grid = _open_block(text, block, options)
    if block in tables:
        grid.tables, grid.position = names, tables.index(block)
        grid.notes += notes_on_choice(grid.position, names, options.table is None and not options.header_row)
    grid.notes += note_on_rest(block, tables, text)
    return grid


def _open_block(text: str, block: Block, options: ReadOptions) -> TextGrid:
    """Its rows keep their numbers in the file, but nothing outside it has a say in how it is read."""
    text = text[: block.end]
    above = text[: block.start].split("\n")[:-1]
    earlier = above[: max(text.count("\n", 0, block.top), len(above) - HEAD_ROWS)]
    if options.header_row:
        del earlier[options.header_row - 1 :]
    starts = np.cumsum([0, *(len(line) + 1 for line in earlier)]).tolist()
    top = starts.pop()
    header_row = options.header_row and options.header_row - len(earlier)
    preamble = max(header_row or 0, len(above) - len(earlier))
    # If no rows of values were found, they may lie anywhere among the first lines.
    lines = _first_lines(text, top, preamble + HEAD_ROWS * (1 if block.is_table else 10))
    declared = re.fullmatch(r"sep=([,;|:\t ])\n", lines[0])
    if declared:
        lines[0] = "#" + " " * (len(lines[0]) - 2) + "\n"
    far_above = 0 if header_row else max(0, preamble - _HEADER_LINES)
    telling = lines[far_above : preamble + _TELLING_ROWS] if block.is_table else lines
    separator = options.separator or (declared and declared[1]) or _best_separator(telling, header_row)
    shown = separator
    if separator in ", " and options.decimal_mark != "." and _has_commas_both_ways(lines, preamble):
        text, lines = text.replace(", ", "; "), [line.replace(", ", "; ") for line in lines]
        separator, shown = ";", ", "
    head, ends = _split(lines, separator, preamble)
    head, cuts = aligned(lines[: len(head)], head) if separator == " " else (with_spaced_labels(head), None)
    width = Profile.of(head).width
    check_shape(block.rows - 1, width)
    starts += [top + end for end in ends]
    rows = [[line] for line in earlier] + head
    grid = TextGrid(rows, partial(read_body, text, starts, separator, cuts), shown, top=len(earlier))
    grid.ends_mid_line, grid.splits_at_every_space = text[-1] != "\n", separator == " " and not cuts
    if block.rows > LONG_TEXT_LINES and not cuts and shown == separator:
        grid.long_text = PlainLines(text, starts, separator, block.rows + len(head))
    if options.separator is None and options.header_row is None and _could_be_one_column(head, separator):
        doubt = "Nothing settles whether its commas are separators or decimal marks: check the separator."
        grid.notes.append(Note(f"Read as {counted(width, 'column')}. {doubt}", True, "separator"))
    return grid


def _has_commas_both_ways(lines: list[str], preamble: int) -> bool:
    """As in `400,13, 1506,5`, unless a line of labels has as many commas."""
    rows = [line for line in lines[preamble:] if _STARTS_WITH_NUMBER.match(line)]
    if not (rows and all(map(_COMMAS_BOTH_WAYS.fullmatch, rows)) and len({row.count(", ") for row in rows}) == 1):
        return False
    commas = max(row.count(",") for row in rows)
    return commas > rows[0].count(", ") and all(line.count(",") != commas for line in lines[:preamble][-2:])


def _first_lines(text: str, top: int, count: int) -> list[str]:
    lines: list[str] = []
    start = top
    while start < min(len(text), top + 20 * _LONGEST_LINE) and len(lines) < count:
        end = text.find("\n", start) + 1 or len(text)
        if end - start > _LONGEST_LINE:
            raise InputError(f"It has a line longer than the limit of {_LONGEST_LINE:,} characters.")
        lines.append(text[start:end])
        start = end
    return lines


def _split(lines: list[str], separator: str, header_row: int | None) -> tuple[list[Row], list[int]]:
    """The first rows, and the place in the text where each one starts."""
    starts = np.cumsum([0, *map(len, lines)]).tolist()
    rows: list[Row] = []
    ends, cells, at = [0], 0, 0
    while at < len(lines) and (cells < HEAD_CELLS or len(rows) < 20 + (header_row or 0)):
        if separator == " ":
            row, used = [word.strip('"') for word in WORD.findall(lines[at])], 1
        else:
            row, used = _record(lines, at, separator)
        rows.append([cell.strip() for cell in row])
        at, cells = at + used, cells + len(row)
        ends.append(starts[at])
    return rows, ends


def _record(lines: list[str], at: int, separator: str) -> tuple[Row, int]:
    """The row that starts at a line, and how many lines it takes. A quote that is never closed is plain text."""
    reader = csv.reader(lines[at : at + 50], delimiter=separator, skipinitialspace=True)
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
            rows = aligned(lines[: len(rows)], rows)[0]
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
