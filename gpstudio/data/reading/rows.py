"""Telling the rows of data from what stands among and below them: blanks, comments, repeated labels and totals."""

import re

import polars as pl

from gpstudio.data.reading.grid import EXTRA, LINE, TextGrid
from gpstudio.data.reading.layout import Layout, joined
from gpstudio.data.reading.profile import COMMENT, Row
from gpstudio.data.reading.spelling import MISSING, Look, look
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.wording import counted, quoted

_SUMMARY = re.compile(
    r"(?i)(?:(?:grand |sub-?)?totals?|sum|summe|gesamt|mean|average|avg|mittelwert|median|std\.? ?(?:dev)?|stdev):?"
)
# These are also fair names for rows of data, so they count only below one of the words above.
_FURTHER_SUMMARY = re.compile(r"(?i)(?:sd|sem?|min(?:imum)?|max(?:imum)?|count|n|var(?:iance)?|range|standard \w+):?")
_REMARK = re.compile(r"(?i)(?:sources?|notes?|quelle|updated|copyright)\b.*:|©|[*†]")
_LONGEST_FOOTER = 500
_FEWEST_ROWS_OF_A_PATTERN, _ROWS_THAT_SET_A_PATTERN = 5, 50
_SHARE_OF_MISSHAPEN_ROWS = 0.01
_NEARLY_A_VALUE = r"^\P{L}*(?:[A-Z]{1,3}\P{L}*)?\d|^\p{L}+\.?[-/ ]\d+(?:,? \d+.*)?$|^\p{L}+, .*\d{4}"


def data_rows(body: pl.DataFrame, grid: TextGrid, layout: Layout, notes: list[Note]) -> pl.DataFrame:
    """The body without the rows that are not data. Each kind that is left out is added to `notes`."""
    cells = pl.exclude(LINE)
    last_line = body[LINE].last()
    body = body.filter(pl.any_horizontal(cells.is_not_null()))
    first = pl.col("0")
    mark = f"^{COMMENT}" if 0 in layout.profile.value_columns else rf"^{COMMENT}(?:\s|$)"
    body = _without(body, first.str.contains(mark) & ~first.str.contains(f"^{MISSING}$"), "comment line", notes)
    rule = pl.all_horizontal(cells.str.contains(r"^(?:-+|[-=_:+ ]{3,})$").fill_null(True))
    body = pl.concat([_without(body[:1], rule, "line of dashes", notes), body[1:]], rechunk=False)
    if layout.profile.value_columns:
        body = _without_interruptions(body, layout, notes)
        body = _without_unmeasured(_without_footer(body, layout, notes), layout, notes)
    if grid.ends_mid_line and len(body) > 2 and body[LINE][-1] == last_line:
        ends = body[str(layout.profile.width - 1)]
        if ends[-1] is None and ends.null_count() == 1:
            notes.append(Note(f"The file looks cut short: left out its incomplete last row, {last_line!s}.", True))
            body = body[:-1]
        elif _has_lost_decimals(ends.tail(_ROWS_THAT_SET_A_PATTERN)):
            doubt = f"its last value, {quoted(ends[-1])}, has fewer decimals than those above it"
            notes.append(Note(f"The file may be cut short: {doubt}.", True))
    body = _without_misshapen(body, grid, layout, notes)
    if len(body) and (gaps := body[LINE][-1] - body[LINE][0] + 1 - len(body)):
        notes.append(Note(f"The table has gaps of {counted(gaps, 'line')} in all, empty or skipped."))
    return body


def check_not_grids(body: pl.DataFrame, layout: Layout) -> None:
    """Under numbered columns, grids of one size that each start with a time or a name are not rows of a table."""
    if layout.header is None or not {"1", "2", "3"} <= set(layout.labels) or body["0"].count() < 2:
        return
    starts = body["0"].is_not_null().arg_true()
    height = starts[1] - starts[0]
    if height > 1 and (starts.diff() == height).all() and (body[LINE].diff().gather(starts[1:]) > 1).all():
        raise InputError(
            f"It holds {len(starts):,} grids of {height} rows, one for each of {quoted(body['0'][starts[0]])}, "
            f"{quoted(body['0'][starts[1]])} and so on, as a plate is laid out. Export it with a column for each well, "
            f"or choose {layout.header + 1} as the header row to read the lines as they stand."
        )


def _has_lost_decimals(cells: pl.Series) -> bool:
    """Whether the last cell has fewer decimals than the others, which are all written to one precision."""
    decimals = cells.str.extract(r"^[-+]?[0-9]+[.,]?([0-9]*)$").str.len_chars()
    above = decimals[:-1]
    is_even = len(above) >= _FEWEST_ROWS_OF_A_PATTERN and above.n_unique() == 1
    return is_even and None not in (above[0], decimals[-1]) and decimals[-1] < above[0]


def _row(body: pl.DataFrame, at: int) -> Row:
    return [cell or "" for cell in body.row(at)[1:]]


def _without(
    body: pl.DataFrame, unwanted: pl.Expr, what: str, notes: list[Note], warning: bool = False
) -> pl.DataFrame:
    flags = body.select(unwanted.fill_null(False)).to_series()
    if not flags.any():
        return body
    notes.append(_skipped(body.filter(flags), what, warning))
    return body.filter(~flags)


def _skipped(rows: pl.DataFrame, what: str, warning: bool = False) -> Note:
    noun, _, rest = what.partition(" of ")
    amount = counted(len(rows), noun) + f" of {rest}" * bool(rest)
    return Note(f"Skipped {amount}, from row {rows[LINE][0]:,}: {quoted(joined(_row(rows, 0)))}.", warning)


def _without_interruptions(body: pl.DataFrame, layout: Layout, notes: list[Note]) -> pl.DataFrame:
    """Drop the rows that have words and no values where values belong."""
    profile = layout.profile
    columns = [pl.col(str(position)) for position in profile.value_columns]
    suspects = body
    for column in columns:
        for value in (r"^-?[0-9]", _NEARLY_A_VALUE):  # the first is quick, and settles most rows
            suspects = suspects.filter(~column.str.contains(value).fill_null(False))
        if suspects.is_empty():
            return body
    suspects = suspects.filter(pl.any_horizontal(~column.str.contains(f"^{MISSING}$") for column in columns))
    return _without(body, pl.col(LINE).is_in(suspects[LINE].implode()), "line of text", notes)


def _without_footer(body: pl.DataFrame, layout: Layout, notes: list[Note]) -> pl.DataFrame:
    profile = layout.profile
    end = len(body)
    while end > max(1, len(body) - _LONGEST_FOOTER):
        row = _row(body, end - 1)
        values, others = profile.count(row)
        lead = row[profile.first_column]
        label = next((cell for cell in row if cell), "")
        # A flawed row of data has no more than a word in place of its first value, and stands with the rest.
        set_apart = body[LINE][end - 1] - body[LINE][end - 2] > 1
        starts_with_words = profile.first_column in profile.value_columns and look(lead) is Look.TEXT
        is_remark = (
            _REMARK.match(label)
            or (set_apart and label.endswith(":"))
            or (starts_with_words and (set_apart or values <= others or lead.endswith(":") or " " in lead))
        )
        is_summary = _is_summary(body.to_series(row.index(label) + 1), end - 1)
        nothing_missing = Look.MISSING not in map(look, row)
        if not (is_remark or is_summary or (not values and nothing_missing) or _is_sum(body, end, row, layout)):
            break
        end -= 1
    if end < len(body):
        notes.append(_skipped(body[end:], "line of notes or totals below the table"))
    return body[:end]


def _without_unmeasured(body: pl.DataFrame, layout: Layout, notes: list[Note]) -> pl.DataFrame:
    """A run that was stopped early may end in one placeholder over and over, such as a time of 0:00:00."""
    if len(body) < 3 or (last := _row(body, -1)) != _row(body, -2) or sum(map(bool, last)) > 1 or layout.width < 3:
        return body
    others = body.filter(pl.any_horizontal(pl.col(name).ne_missing(body[name][-1]) for name in body.columns[1:]))
    return _without(body, pl.col(LINE) > others[LINE].last(), "row of no measurements", notes) if len(others) else body


def _is_summary(labels: pl.Series, at: int) -> bool:
    """Whether a row is labelled as a total or a statistic. A word that comes up more than once is a category."""
    for label in reversed(labels[max(0, at - 10) : at + 1].fill_null("").to_list()):
        if not _FURTHER_SUMMARY.fullmatch(label):
            return _SUMMARY.fullmatch(label) is not None and (labels == label).sum() == 1
    return False


def _is_sum(body: pl.DataFrame, end: int, row: Row, layout: Layout) -> bool:
    """Whether a row has no first cell, and holds the sums of the rows above it."""
    if row[layout.profile.first_column] or end < 4:
        return False
    filled = [str(position) for position, cell in enumerate(row[:-1]) if cell]
    numbers = body[:end].select(pl.col(filled).str.replace(",", ".").cast(pl.Float64, strict=False))
    return bool(filled) and all(
        column[-1] and abs(column[:-1].sum() - column[-1]) <= 1e-6 * abs(column[-1]) for column in numbers
    )


def _without_misshapen(body: pl.DataFrame, grid: TextGrid, layout: Layout, notes: list[Note]) -> pl.DataFrame:
    """In a row with too many cells, or too few between spaces, no one can tell which value belongs where."""
    last = pl.col(str(layout.profile.width - 1))
    misshapen = pl.col(EXTRA).is_not_null()
    if layout.profile.width - 1 in layout.profile.value_columns and body[EXTRA].is_not_null().any():
        remark = ~pl.col(EXTRA).str.contains(_NEARLY_A_VALUE) & last.str.contains(_NEARLY_A_VALUE)
        if remarks := len(body.filter(remark)):
            notes.append(Note(f"Ignored the remarks beside {counted(remarks, 'row')}."))
        misshapen &= ~remark.fill_null(False)
    if grid.splits_at_every_space:
        misshapen |= last.is_null()
    rows = body.filter(misshapen)
    if len(rows) > max(1, _SHARE_OF_MISSHAPEN_ROWS * len(body)):
        if rows[EXTRA][0] is None:
            fault, advice = "fewer", "Between spaces, an empty cell needs a mark such as NA, or columns that line up."
        elif grid.splits_at_every_space:
            fault, advice = "more", "A cell that holds a space needs quotes, or columns that line up."
        else:
            fault, advice = (
                "more",
                "Give the further cells a label, or put quotes round a cell that holds the separator.",
            )
        raise InputError(
            f"{len(rows):,} rows do not fit the table's {counted(layout.width, 'column')}. The first is row "
            f"{rows[LINE][0]:,}, which has {fault} cells: {quoted(joined(_row(rows, 0)))}. {advice}"
        )
    return _without(body, misshapen, "row of the wrong length", notes, warning=True)
