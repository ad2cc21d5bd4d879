"""Where the table lies among the first rows of a file: its labels, its units and its first row of data."""

import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import dropwhile, groupby, zip_longest

from gpstudio.data.reading.profile import COMMENT, COMMENT_MARK, Profile, Row
from gpstudio.data.reading.spelling import Look, holds_units, look
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted, quoted


@dataclass
class Layout:
    profile: Profile
    start: int  # the position of the first row of data
    header: int | None = None
    labels: Row = field(default_factory=list)
    units: Row = field(default_factory=list)
    notes: list[Note] = field(default_factory=list)

    @property
    def width(self) -> int:
        return max(self.profile.width, len(self.labels))


def find_layout(rows: Sequence[Row], header_row: int | None, top: int = 0) -> Layout:
    """`header_row` is the user's choice, counted from 1, with 0 for none. The table is not above the row `top`."""
    hidden: list[Row] = [[]] * top
    outside, rows = rows[:top], [*hidden, *rows[top:]]
    if header_row and header_row > len(rows):
        raise InputError(f"The header cannot be row {header_row:,}: the last row it could be is {len(rows):,}.")
    profile = Profile.of(rows[header_row or 0 :])
    if header_row:
        layout = _with_header(rows, profile, header_row - 1)
    elif header_row == 0:
        layout = Layout(profile, next((at for at, row in enumerate(rows) if profile.is_clean(row)), 0))
    else:
        layout = _guess(rows, profile)
    end = layout.start if layout.header is None else layout.header
    above = [row for row in [*outside, *rows[top:end]] if any(row)]
    if above:
        text = f"Skipped {counted(len(above), 'line')} above the table, starting with {quoted(tidy(joined(above[0])))}."
        full = [row for row in rows[top:end] if any(row) and len(row) == profile.width]
        like_data = any(map(profile.is_clean, full))
        like_labels = profile.width > 2 and above[-1] in full and _names_every_column(above[-1], profile)
        if header_row is None and (
            like_data or (like_labels and profile.could_be_labels(above[-1]) and not profile.is_comment(above[-1]))
        ):
            text += " Some of that looks like part of the table: check the header row."
            layout.notes.insert(0, Note(text, True, "header_row"))
        else:
            layout.notes.insert(0, Note(text))
    if layout.header is None:
        layout.notes.append(Note("There is no header row, so the columns are named by position."))
    return layout


def joined(row: Row) -> str:
    return " ".join(filter(None, row))


def tidy(label: str) -> str:
    return " ".join(unicodedata.normalize("NFC", label).replace("\ufeff", "").split())


def _guess(rows: Sequence[Row], profile: Profile) -> Layout:
    filled = [at for at, row in enumerate(rows) if any(row) and not profile.is_comment(row)]
    clean = {at for at in filled if profile.is_clean(rows[at])}
    if not clean:
        header = next((at for at in filled if len(rows[at]) == profile.width), None)
        return Layout(profile, 0) if header is None else _with_header(rows, profile, header)

    # Climb from the longest stretch of clean rows, past any flawed ones, to the labels.
    runs = [list(run) for is_clean, run in groupby(filled, clean.__contains__) if is_clean]
    longest = max(runs, key=lambda run: sum(profile.count(rows[at])[0] ** 2 for at in run))
    start = next((at for at in longest if 2 * len(rows[at]) >= profile.width), longest[0])
    for at in reversed([at for at in filled if at < start or (at == start and look(rows[at][0]) is not Look.VALUE)]):
        if _counts_columns(rows, at, profile):
            return _with_header(rows, profile, at)
        if at in clean:
            if len(rows[at]) >= profile.width or (at + 1 == start and 2 * len(rows[at]) >= profile.width):
                start = at
        elif profile.could_be_labels(rows[at]):
            interrupts_data = at - 1 in clean and (
                at - 2 in clean or (at > 1 and profile.could_be_labels(rows[at - 2]))
            )
            if not (interrupts_data or (rows[at] in rows[:at] and min(clean) < at)):
                layout = _with_header(rows, profile, _labels_in_block(rows, profile, at))
                if layout.start <= at:
                    layout.notes.append(Note(f"Skipped row {at + 1}, below the labels: {quoted(joined(rows[at]))}."))
                return replace(layout, start=max(layout.start, at + 1))

    above = [at for at in range(start) if any(rows[at])]
    for at in reversed(above[-3:]):
        labels = _labels(rows, at, profile)
        if profile.is_comment(rows[at]) and len(labels) == profile.width and profile.could_be_labels(labels):
            return _with_header(rows, profile, _labels_in_block(rows, profile, at))
    # Labels may be mostly numbers, as in `depth, 10, 20`.
    if above and len(rows[above[-1]]) == profile.width and all(profile.count(rows[above[-1]])):
        layout = _with_header(rows, profile, above[-1])
    elif _counts_columns(rows, start, profile):
        layout = _with_header(rows, profile, start)
    else:
        return Layout(profile, start)
    row = rows[layout.header or 0]
    layout.notes.append(Note(f"Took {quoted(joined(row))} as the labels, though it holds numbers.", True, "header_row"))
    return layout


def _labels_in_block(rows: Sequence[Row], profile: Profile, lowest: int) -> int:
    """The row of labels, given the lowest row that could be it: that may hold units or other details instead."""
    header = lowest
    lacks_names = not _names_every_column([rows[lowest][0] or "row", *rows[lowest][1:]], profile)
    for at in range(lowest - 1, max(lowest - 3, -1), -1):
        labels, below = _labels(rows, at, profile), _labels(rows, at + 1, profile)
        same_style = profile.is_comment(rows[at]) == profile.is_comment(rows[lowest])
        if len(labels) < profile.width or len(labels) > max(profile.width, len(rows[lowest])) or not same_style:
            break
        # Channels may be numbered, if what stands below them cannot be labels.
        could_be = profile.could_be_labels(labels)
        if holds_units(below) and not holds_units(labels, share=0.99) and (could_be or lacks_names):
            return at
        if not could_be:
            break
        # A table often has no label above its first column, so that alone is no flaw.
        if _names_every_column(labels, profile) and lacks_names:
            header = at
    return header


def _names_every_column(row: Row, profile: Profile) -> bool:
    names = [row[at] for at in {profile.first_column, *profile.value_columns} if at < len(row)]
    return all(names) and len(set(names)) == len(names) and any(look(name) is not Look.QUANTITY for name in names)


def _with_header(rows: Sequence[Row], profile: Profile, header: int) -> Layout:
    layout = Layout(profile, header + 1, header, _labels(rows, header, profile))
    below = _labels(rows, header + 1, profile) if header + 1 < len(rows) else []
    above = _labels(rows, header - 1, profile) if header else []
    repeats = len(set(filter(None, layout.labels))) < len(list(filter(None, layout.labels)))
    units_at = None
    if len(below) <= layout.width and profile.count(below)[1] > profile.count(below)[0] and holds_units(below):
        units_at, layout.start = header + 1, header + 2
    elif _are_units_of(above, layout.labels):
        units_at = header - 1
    if units_at is not None:
        layout.units = [unit.strip("()[]# ") for unit in _labels(rows, units_at, profile)]
        layout.notes.append(Note(f"Row {units_at + 1} gives the units."))
    if repeats and units_at != header - 1 and sum(map(bool, above)) > 1 and not profile.count(above)[0]:
        layout.labels = _with_groups(above, layout.labels)
        layout.notes.append(Note(f"Joined the group names in row {header} to the labels below them."))
    return layout


def _labels(rows: Sequence[Row], at: int, profile: Profile) -> Row:
    labels = [tidy(cell) for cell in rows[at]]
    if not labels:
        return labels
    # `% done` is a label, unless other lines show that this file's comments start so.
    mark = COMMENT_MARK.match(labels[0])
    is_comment = mark and any(joined(row).startswith(mark[0][0]) for row in rows[max(0, at - 3) : at])
    if mark and (mark[0][0] == "#" or is_comment):
        labels[0] = labels[0][mark.end() :] or ("" if is_comment else labels[0])
    # Some instruments start each line above the data with a key, as in `DEF=`.
    if at > 0 and all(re.match(r"[A-Z]+=", joined(row)) for row in rows[at - 1 : at + 1]):
        labels = [label.replace('"', "") for label in (labels[0].partition("=")[2], *labels[1:])]
    if len(labels) > profile.width and re.fullmatch(rf"{COMMENT}|~\w*|.*:", labels[0]):
        del labels[0]
    while len(labels) > profile.width and not labels[-1]:
        labels.pop()
    return labels


def _are_units_of(row: Row, labels: Row) -> bool:
    is_words = len(row) == len(labels) and Look.VALUE not in map(look, row)
    return is_words and holds_units(row) and not holds_units(labels, share=0.99)


def _with_groups(groups: Row, labels: Row) -> Row:
    """A merged cell holds its text in its first column only."""
    current, combined = "", []
    for group, label in zip_longest(groups[: len(labels)], labels, fillvalue=""):
        current = tidy(group) or current
        combined.append(f"{current} {label}".strip() if label else "")
    return combined


def _counts_columns(rows: Sequence[Row], at: int, profile: Profile) -> bool:
    """Whether a row counts through years, or from 0 or 1, while the row below it does not."""

    def counted_from(row: Row) -> int | None:
        cells = [
            cell for position, cell in enumerate(row) if cell.isdigit() or (cell and position in profile.value_columns)
        ]
        cells = list(dropwhile(lambda cell: look(cell) is Look.TEXT, cells))
        if len(cells) < 2 or not all(re.fullmatch(r"[0-9]{1,4}", cell) for cell in cells):
            return None
        return (
            int(cells[0]) if list(map(int, cells)) == list(range(int(cells[0]), int(cells[0]) + len(cells))) else None
        )

    first = counted_from(rows[at])
    if first is None or at + 1 == len(rows) or counted_from(rows[at + 1]) in range(first - 3, first + 4):
        return False
    is_index = first == 0 or (first == 1 and look(rows[at][0]) is not Look.VALUE)
    return 1800 <= first <= 2100 or (is_index and len(profile.value_columns) > 2 and "." in joined(rows[at + 1]))
