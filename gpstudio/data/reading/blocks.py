"""The tables in a text or a sheet, found before any of them has a separator or a header.

Rows of values alternate with gaps of empty lines and words. A gap either interrupts a table or ends it.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import takewhile
from statistics import median_high

from gpstudio.data.reading.profile import COMMENT, COMMENT_MARK, Row
from gpstudio.data.reading.spelling import MISSING, Look, holds_units, look
from gpstudio.data.table import Note
from gpstudio.wording import counted, quoted

_LINES_COMPARED, _LINES_OF_A_GAP = 5, 50
_FEWEST_NAMED_ROWS = 4  # fewer rows that each start with a word are settings
_VALUE = r"[-+−(]?[$€£]?[.,]?[0-9][-+0-9.:/eEdDTZ%)]*+"
_CELL = r"[^\n,;\t|]*+[,;\t|]"
_STARTS_WITH_VALUE = rf'[ \t",;|]*+{_VALUE}(?![^\s",;|])'
_ROW = (
    rf"(?:{_STARTS_WITH_VALUE}|(?! *+(?:{COMMENT}|\w++ *+=))"
    rf'(?:(?:{_CELL})+?[ "]*+{_VALUE}[ "]*+(?![^\n,;\t|])|(?:(?: *+[^\s,;|]++)+? ++{_VALUE}(?!\S)){{2}}))'
)
# For speed, the commonest rows are tried first, and rows that have only a name are passed over.
_ROW_OF_GAPS = rf'"?\w(?:{_CELL})++"?(?:{MISSING}|(?<![^,;\t|"].))"?\n'
_INTERRUPTION = re.compile(rf"\n(?![-0-9][0-9.,]|\w[^\n,]*+,-?[0-9][0-9.]*+,|{_ROW}|{_ROW_OF_GAPS})")
_NEXT_ROW = re.compile(rf"^{_ROW}", re.MULTILINE)
_PARTS = re.compile(r'[^\s,;|"]+(?: [^\s,;|"]+)*')
_QUOTED = re.compile(r'"[^"]*"')


@dataclass(frozen=True)
class Block:
    """Places in the text."""

    top: int  # where the block before it ends
    start: int  # of its first row of values
    end: int
    rows: int
    values: int  # in a typical row
    is_table: bool  # and not a list of settings, or a stray line


def find_blocks(text: str) -> list[Block]:
    blocks: list[Block] = []
    first = _NEXT_ROW.search(text)
    if first is None:
        return []
    top, start = 0, first.start()
    above = _lines_before(text, start, top)
    checked, quotes = start, 0
    for gap_start, gap_end in _gaps(text, start):
        if gap_start <= start:
            start, above = gap_end, _lines_before(text, gap_end, top)
            continue
        quotes, checked = quotes + text.count('"', checked, gap_start), gap_start
        within_a_cell = quotes % 2 or text.count('"', gap_start, gap_end) % 2
        if not within_a_cell and _ends_table(text, start, gap_start, gap_end, above):
            blocks.append(_block(text, top, start, gap_start))
            top, start, above = gap_start, gap_end, _lines_before(text, gap_end, gap_start)
    blocks.append(_block(text, top, start, len(text)))
    if len(blocks) > 1 and not any(block.is_table for block in blocks):
        # Names with one value each pass for settings, unless they have labels and the file has nothing better.
        return [replace(block, is_table=block.rows > 1 and _has_labels(block, text)) for block in blocks]
    return blocks


def tables_among(blocks: list[Block], text: str) -> list[Block]:
    """If none looks like a table of numbers, the text is taken whole."""
    return [block for block in blocks if block.is_table] or [Block(0, 0, len(text), text.count("\n"), 0, False)]


def usual_block(blocks: list[Block], text: str, header_row: int | None) -> Block:
    """The one below a chosen header, or else the first large table: what was measured comes before its results."""
    tables = tables_among(blocks, text)
    if header_row and any(block.is_table for block in blocks):
        header = len(text) - len(text.split("\n", header_row)[-1])
        return next((block for block in blocks if block.end > header), tables[-1])
    least = max(table.rows * table.values for table in tables) / 2
    return next(table for table in tables if table.rows * table.values >= least)


def names_of(tables: list[Block], text: str) -> tuple[str, ...]:
    names, line, place = [], 1, 0
    for table in tables:
        line, place = line + text.count("\n", place, table.start), table.start
        names.append(f"{_title(table, text)}: {counted(table.rows, 'line')} from {line}".removeprefix(": "))
    return tuple(names)


def note_on_rest(block: Block, tables: list[Block], text: str) -> list[Note]:
    """What follows the last table."""
    if block.end == len(text) or block.end < tables[-1].end:
        return []
    rest = text[block.end :].strip().split("\n")
    return [Note(f"Skipped {counted(len(rest), 'line')} below the table, from {quoted(rest[0].strip())}.")]


def _title(block: Block, text: str) -> str:
    """The line above a table that says it is the title, or else the nearest that is too short to be its labels."""
    lines = [line for line in _lines_before(text, block.start, block.top, _LINES_OF_A_GAP) if re.search(r"\w", line)]
    named = [found[1] for line in lines if (found := re.match(r"(?i)\W*title\s*[=:]\s*(\w.*)", line))]
    short = [line for line in lines[-4:] if len(_PARTS.findall(line)) < max(2, block.values / 2)]
    return " ".join(_PARTS.findall((named or short or [""])[-1][:40])).strip("#%* ")


def _gaps(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Each stretch of lines that lies between two rows of values."""
    while (found := _INTERRUPTION.search(text, start)) and (following := _NEXT_ROW.search(text, found.end())):
        gap_start = found.end()
        while not _NEXT_ROW.match(text, line := text.rfind("\n", 0, gap_start - 1) + 1):
            gap_start = line
        if holds_units(_cells(_lines_after(text, gap_start, 1)[0])):
            gap_start = line  # the labels above units may be numbers
        yield gap_start, (start := following.start())


def _ends_table(text: str, start: int, gap_start: int, gap_end: int, above: list[str]) -> bool:
    before = [_cells(line) for line in _lines_before(text, gap_start, start) if _NEXT_ROW.match(line)]
    after = [_cells(line) for line in _lines_after(text, gap_end) if _NEXT_ROW.match(line)]
    if not before:
        return False
    gap = _lines_before(text, gap_end, gap_start, _LINES_OF_A_GAP)
    words = [line for line in gap if re.search(r"[^\W\d]", line)]
    widths = {len(row) for row in before}
    # One line alone, with only empty ones below it, may be a header that holds numbers.
    if widths.isdisjoint(map(len, after)) and (words or len(before) > 1):
        return True
    if not words:
        return False
    is_remark = all(map(COMMENT_MARK.match, words))
    if not is_remark and all(map(_is_setting, before[-2:])) and all(look(row[0]) is Look.VALUE for row in after):
        return True
    new = [line for line in words if line not in above]
    if new and len(new) < len(words):
        return True  # the labels come again, under another title
    is_set_apart = any(not line.strip(" \t,;|") for line in gap)
    if len(before) > 1 and any(_is_header(line, after[0], is_set_apart) for line in new):
        return True
    first, last, following = (
        next(filter(None, row), "") for row in (_cells(_lines_after(text, start)[0]), before[-1], after[0])
    )
    is_row = all(len(row := _cells(line)) in widths and sum(map(bool, row)) > 1 for line in new)
    starts_over = first == following != last and (is_set_apart or look(first) is Look.VALUE)
    return starts_over and not (new and is_row and not is_set_apart)


def _is_setting(row: Row) -> bool:
    return look(row[0]) is Look.TEXT and [*map(look, row)].count(Look.VALUE) == 1


def _has_labels(block: Block, text: str) -> bool:
    above = _lines_before(text, block.start, block.top, 1)
    return any(_is_header(line, _cells(_lines_after(text, block.start, 1)[0]), is_set_apart=True) for line in above)


def _is_header(line: str, below: Row, is_set_apart: bool) -> bool:
    """Whether a line has a different word above each value. Amid the rows, a remark or a failed row may be so too."""
    mark = COMMENT_MARK.match(line)
    cells = _cells(line[mark.end() if mark else 0 :])
    labels = [label for label, cell in zip(cells, below, strict=False) if look(cell) is Look.VALUE]
    is_plain = is_set_apart or (len(labels) > 1 and not mark and re.search(r"[,;\t|]", line) is not None)
    are_words = all(look(label) in (Look.TEXT, Look.QUANTITY) for label in labels)
    return is_plain and are_words and len(cells) == len(below) and 0 < len(set(labels)) == len(labels)


def _block(text: str, top: int, start: int, end: int) -> Block:
    last_lines = _lines_before(text, end, start, _LINES_OF_A_GAP)
    footer = sum(1 for _ in takewhile(lambda line: not _NEXT_ROW.match(line), reversed(last_lines)))
    rows = max(1, text.count("\n", start, end - 1) + 1 - footer)
    first_lines = _lines_after(text, start, min(rows, 4 * _LINES_COMPARED))
    lines = [line for line in first_lines if _NEXT_ROW.match(line)]
    values = [re.findall(rf'(?<![^\s",;|]){_VALUE}', line) for line in lines]
    typical = median_high(map(len, values))
    if sum(re.match(_STARTS_WITH_VALUE, line) is not None for line in lines) > len(lines) / 2:
        is_table = (
            sum(len(row) > 1 or typical == 1 == len(_cells(line)) for row, line in zip(values, lines, strict=True)) > 1
        )
    else:
        # Settings also start with a word, but mix numbers with dates, times and lines of words.
        kinds = {re.sub("[^:/]", "", row[-1]) for row in values if len(row) >= typical > 1}
        has_words = any(
            line and all(look(cell) is Look.TEXT for cell in _cells(line)) for line in first_lines if line not in lines
        )
        is_table = rows >= _FEWEST_NAMED_ROWS and len(kinds) == 1 and (rows > _LINES_OF_A_GAP or not has_words)
    return Block(top, start, end, rows, typical, is_table)


def _cells(line: str) -> Row:
    line = _QUOTED.sub(lambda cell: re.sub(r'[\s,;|"]', "", cell[0]), line)
    separator = next((mark for mark in "\t;|," if mark in line), None)
    return [cell.strip() for cell in line.split(separator)]


def _lines_before(text: str, end: int, limit: int, most: int = _LINES_COMPARED) -> list[str]:
    start = end
    for _ in range(most):
        if start > limit:
            start = max(limit, text.rfind("\n", limit, start - 1) + 1)
    return text[start:end].split("\n")[:-1]


def _lines_after(text: str, start: int, most: int = _LINES_COMPARED) -> list[str]:
    end = start
    for _ in range(most):
        end = text.find("\n", end) + 1 or len(text)
    return text[start:end].split("\n")
