"""Text whose columns are set apart by spaces: where the columns lie, and which label stands over which."""

import re
from itertools import pairwise

import numpy as np

from gpstudio.data.reading.profile import COMMENT, Profile, Row
from gpstudio.data.reading.spelling import Look, holds_units, look
from gpstudio.data.reading.text_body import cut_at

Span = tuple[int, int]
WORD = re.compile(r'"[^"]*"|\S+')
_PHRASE = re.compile(r"\S+(?: \S+)*")
_MARK = re.compile(rf"\s*{COMMENT}")
_TWO_NUMBERS = re.compile(r"[-+.,0-9eE]+\s[-+.,0-9eE\s]+")
_WIDE_GAP = r"\s{2,}|\t"
_MOST_HEADER_LINES = 4


def aligned(lines: list[str], rows: list[Row]) -> tuple[list[Row], list[int] | None]:
    """Mend rows split at every space. If cells are blank, hold spaces or touch, cut all lines between the columns."""
    lines = [line.replace("\xa0", " ") for line in lines]
    profile = Profile.of(rows)
    data = {at for at, row in enumerate(rows) if Look.VALUE in map(look, row) and not profile.is_comment(row)}
    clean = sorted(at for at in data if len(rows[at]) == profile.width and profile.is_clean(rows[at]))
    if not clean:
        return rows, None
    first = last = clean[len(clean) // 2]
    while first - 1 in data:
        first -= 1
    while last + 1 in data:
        last += 1
    top = min(first, clean[0])  # the labels may come again further down
    while top - 1 in data:
        top -= 1
    words = _word_spans([lines[at] for at in clean if at >= first])
    phrases = _phrase_spans(lines[first : last + 1])
    label_count = len(rows[top - 1]) if top else 0
    uneven = any(len(rows[at]) != profile.width for at in data if at >= top and 2 * len(rows[at]) >= profile.width)
    for spans in (phrases, words):
        if len(spans) > 1 and (uneven or label_count == len(spans) != profile.width):
            cuts = [0, *(end if spans is words else (end + start + 1) // 2 for (_, end), (start, _) in pairwise(spans))]
            cut = [cut_at(line, cuts) for line in lines[top:]]
            cells = (cell for row in cut[first - top : last + 1 - top] for cell in row)
            # Numbers only one space apart would have been taken for one cell.
            if not any(map(_TWO_NUMBERS.fullmatch, cells)) and (len(spans) >= len(words) or label_count == len(spans)):
                return _header_rows(lines[:top], rows, spans, len(spans)) + cut, cuts
    return _header_rows(lines[: clean[0]], rows, words, profile.width) + rows[clean[0] :], None


def with_spaced_labels(rows: list[Row]) -> list[Row]:
    """Labels may be lined up with spaces though the cells below them have a separator."""
    profile = Profile.of(rows)
    at = next((at for at, row in enumerate(rows) if len(row) == profile.width and profile.is_clean(row)), 0)
    while at > 0 and len(rows[at - 1]) == 1:
        at -= 1
        if len(labels := re.split(_WIDE_GAP, rows[at][0])) == profile.width:
            return [*rows[:at], labels, *rows[at + 1 :]]
    return rows


def _word_spans(lines: list[str]) -> list[Span]:
    """Where each column lies, if the lines' words stand under one another. Tabs have no width to go by."""
    places = [[word.span() for word in WORD.finditer(line)] for line in lines]
    spans = [(min(column)[0], max(end for _, end in column)) for column in zip(*places, strict=True)]
    are_apart = all(end < start for (_, end), (start, _) in pairwise(spans))
    is_padded = any("  " in line for line in lines)
    return spans if are_apart and is_padded and not any("\t" in line for line in lines) else []


def _phrase_spans(lines: list[str]) -> list[Span]:
    """What lies between the stretches that are blank in every line, where one space is not a blank."""
    inked = np.zeros(max(map(len, lines)) + 1, dtype=bool)
    for line in lines:
        for cell in re.finditer(r"\S+(?:(?: |\s*\t\s*)\S+)*", line):
            inked[cell.start() : cell.end()] = True
    edges = np.flatnonzero(np.diff(inked, prepend=False)).tolist()
    return list(zip(edges[::2], edges[1::2], strict=True))


def _header_rows(lines: list[str], rows: list[Row], spans: list[Span], width: int) -> list[Row]:
    """The lines above the data, with a cell for each column where that can be told. Lines of labels are joined."""
    marks = [mark[0].strip() + " " if (mark := _MARK.match(line)) else "" for line in lines]
    bare = [
        _MARK.sub(lambda mark: " " * len(mark[0]), line[:10_000], count=1) if marks[at] else line
        for at, line in enumerate(lines)
    ]
    worded = [at for at, line in enumerate(bare) if re.search(r"[^\W_]", line)][-_MOST_HEADER_LINES:]
    lowest = worded[-1] if worded else -1
    top = max((at for at in range(lowest) if not lines[at].strip()), default=0)
    # A line that starts beyond the first column does not name it, however many words it has.
    margin = max(spans[1][0], spans[0][1] + 1) if len(spans) > 2 else np.inf
    header = [
        _in_order(line, width) if (at >= top or marks[at]) and len(line) - len(line.lstrip()) <= margin else None
        for at, line in enumerate(bare)
    ]
    names: int | None = None  # the lowest line of labels, to which those above it are joined
    for at in reversed(worded):
        own = header[at] if names is None and (at == lowest or holds_units(header[lowest] or [])) else None
        placed = _by_position(bare[at], spans, shared=names is not None and len(set(header[names] or [])) < width)
        if (cells := own or placed) is None or marks[at] != marks[lowest]:
            break
        if holds_units(cells) and 2 * sum(map(bool, cells)) > width and (names is not None or at == lowest):
            header[at] = cells
        elif names is None:
            header[at], names = cells, at
        elif at + 1 in worded and not re.search("[:=]", bare[at]) and Look.VALUE not in map(look, cells):
            below = header[names] or []
            header[names] = [f"{upper} {lower}".strip() for upper, lower in zip(cells, below, strict=True)]
            header[at] = []
        else:
            break
    result = []
    for at, cells in enumerate(header):
        if cells:
            result.append([marks[at] + cells[0], *cells[1:]] if cells[0] else cells)
        elif cells is None and (at == lowest or len(rows[at]) == 1) and not (at and marks[at] and marks[at - 1]):
            result.append(rows[at])  # its words are counted later, to say that they do not fit
        else:
            result.append([lines[at].strip()] if cells is None and rows[at] else [])
    return result


def _in_order(line: str, width: int) -> Row | None:
    """A line's labels, if it has just one for each column."""
    line = line.strip()
    ways = (re.split(gap, line) for gap in (_WIDE_GAP, r"\s+(?![(\[/\s])(?<!/ )(?![^(\[]*[)\]])", r",\s*"))
    for labels in (WORD.findall(line), *ways):
        if len(labels) == width and line:
            return [label.strip('"').rstrip(",") for label in labels]
    return None


def _by_position(line: str, spans: list[Span], shared: bool) -> Row | None:
    """Each label in the column that it stands over, or None if one has no column of its own.

    A `shared` label names a group, and goes to every column under it.
    """
    phrases = list(_PHRASE.finditer(line))
    if len(phrases) < 2 or "\t" in line or all(look(phrase[0]) is Look.VALUE for phrase in phrases):
        return None
    labels = [""] * len(spans)
    for phrase in phrases:
        overlaps = {at: min(end, phrase.end()) - max(start, phrase.start()) for at, (start, end) in enumerate(spans)}
        under = [at for at, overlap in overlaps.items() if overlap > 0] or [at for at in overlaps if overlaps[at] == 0]
        parts = [phrase[0]] * len(under) if shared or len(under) == 1 else phrase[0].split()
        if not under or len(parts) != len(under) or any(labels[at] for at in under):
            return None
        for at, part in zip(under, parts, strict=True):
            labels[at] = part.rstrip(",")
    return labels
