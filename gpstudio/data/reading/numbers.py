"""Cells of text to numbers, as people in any country write them."""

from dataclasses import dataclass

import polars as pl

from gpstudio.data.reading.options import DecimalMark
from gpstudio.data.reading.spelling import CURRENCY, DIGITS, PLAIN_SIGNS, UNIT

# 1,234 and 1.234 are each a thousand times more in one country than in another.
AMBIGUOUS = r"^[^0-9.,]*[1-9][0-9]{0,2}[.,][0-9]{3}[^0-9.,]*$"
OTHER_MARK: dict[DecimalMark, DecimalMark] = {".": ",", ",": "."}
_SAMPLE_ROWS = 1_000
_DECORATED = (
    rf"^(?P<before>\(?[-+]? ?(?P<currency>{CURRENCY})? ?[-+(]?)(?P<digits>{DIGITS})"
    rf"(?P<after>\)?-?) ?(?P<unit>%|‰|{CURRENCY}|{UNIT})?(?P<end>\)?)$"
)


@dataclass(frozen=True)
class Numbers:
    values: pl.Series  # null where a cell is not a number
    unit: str = ""


def decimal_evidence(cells: pl.Series) -> tuple[DecimalMark, str] | None:
    """The decimal mark that most cells can only be read with, and one such cell."""
    for part in (cells.head(_SAMPLE_ROWS), cells):
        marked = part.filter(part.str.contains_any([".", ","]))
        clear = marked.filter(~marked.str.contains(AMBIGUOUS)).head(_SAMPLE_ROWS)
        if clear.is_empty():
            continue  # compiling the patterns below would be most of the work on a wide table
        digits = _plain_signs(clear).str.extract_groups(_DECORATED).struct.field("digits")
        as_point, as_comma = (_by_convention(digits, mark).is_not_null() for mark in OTHER_MARK)
        points, commas = clear.filter(as_point & ~as_comma), clear.filter(as_comma & ~as_point)
        if len(points) or len(commas):
            return (".", points[0]) if len(points) >= len(commas) else (",", commas[0])
    return None


def read_numbers(cells: pl.Series, mark: DecimalMark) -> Numbers:
    """`mark` settles the cells that could be read either way."""
    plain = cells if mark == "." else cells.str.replace_many([",", "."], [".", "?"])
    values = plain.cast(pl.Float64, strict=False)
    rest = (values.is_null() & cells.is_not_null()).arg_true()
    if rest.is_empty():
        return Numbers(values)
    if len(rest) == cells.count() and plain.str.ends_with("%").all():  # a shortcut for a spreadsheet's long columns
        percentages = plain.str.strip_suffix("%").cast(pl.Float64, strict=False)
        if percentages.count() == len(rest):
            return Numbers(percentages, "%")
    parts = _plain_signs(cells.gather(rest)).str.extract_groups(_DECORATED).struct.unnest()
    sizes = _by_convention(parts["digits"], mark)
    if sizes.has_nulls():
        sizes = sizes.fill_null(_by_convention(parts["digits"], OTHER_MARK[mark]))
    signs = (parts["before"] + parts["after"] + parts["end"]).str.replace_all(r"[^-()]", "")
    sizes = sizes * signs.replace_strict({"": 1.0, "-": -1.0, "()": -1.0}, default=None, return_dtype=pl.Float64)

    # Values share a scale only if they share a unit. A currency sign is often written on some rows alone.
    units = parts["unit"].fill_null(parts["currency"]).set(sizes.is_null(), None)
    unit = units.drop_nulls().mode().sort().first() or ""
    assert isinstance(unit, str)
    if unit:
        known = len(cells) - values.null_count() + len(sizes) - sizes.null_count()
        is_money = pl.Series([unit]).str.contains(f"^{CURRENCY}$").item()
        if (units == unit).sum() < (0 if is_money and units.drop_nulls().n_unique() == 1 else 0.75 * known):
            unit = ""
        sizes = sizes.set(units.is_not_null() & (units != unit), None)
    return Numbers(values.scatter(rest, sizes), unit)


def _plain_signs(cells: pl.Series) -> pl.Series:
    return cells.str.replace_many(list(PLAIN_SIGNS), list(PLAIN_SIGNS.values()))


def _by_convention(digits: pl.Series, mark: DecimalMark) -> pl.Series:
    group = f"[{OTHER_MARK[mark]}'’ ]"
    # India groups all but the last three digits in pairs.
    whole = rf"[0-9]*|[1-9][0-9]{{0,2}}(?:{group}[0-9]{{3}})+|[1-9][0-9]?(?:,[0-9]{{2}})+,[0-9]{{3}}"
    digits = digits.str.replace(r"[dD]| ?[×x*·] ?10\^", "e")
    valid = digits.str.contains(rf"^(?:{whole})(?:[{mark}][0-9]*)?(?:[eE][-+]?[0-9]+)?$")
    plain = digits.str.replace_many([OTHER_MARK[mark], "'", "’", " ", mark], ["", "", "", "", "."])
    return plain.cast(pl.Float64, strict=False).set(~valid.fill_null(False), None)
