"""Finding a column of the training table in a new one, and restating it in the same categories and unit."""

import re
import unicodedata
from dataclasses import replace

import numpy as np

from gpstudio.data.columns.conversion import Conversion, conversion
from gpstudio.data.columns.label_units import meant_unit, split_unit
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.wording import counted, quoted

_DECIMAL_ZEROS = re.compile(r"(?<=[0-9])[.,]0+$")


def counterpart(column: Column, original: Table, new_table: Table) -> Column | None:
    """The new table's column of that name, whatever unit it states. `t` never stands in for `T`."""
    others = [other.label for other in original.columns if other.identifier != column.identifier]
    for name in (column.label, column.identifier):
        if (match := new_table.match(name)) and match.label not in others:
            return match
    name, taken = _bare(column.label), set(map(_bare, others))
    alike = [one for one in new_table.columns if _bare(one.label).casefold() == name.casefold()]
    alike = [one for one in alike if _bare(one.label) not in taken]
    return alike[0] if len(alike) == 1 else None


def in_categories_of(known: Column, new: Column, notes: list[Note]) -> Column:
    """A category that the model never saw is unknown."""
    new = new.as_text()
    codes: dict[str, float] = {}
    for spelled in (_plain, _without_zeros):
        for code, category in enumerate(known.categories):
            codes.setdefault(spelled(category), code)
    places = [codes.get(_plain(text), codes.get(_without_zeros(text), np.nan)) for text in new.categories]
    values = np.array([*places, np.nan], dtype=float)[np.nan_to_num(new.values, nan=-1).astype(int)]
    if len(unseen := np.flatnonzero(np.isnan(values) & ~np.isnan(new.values))):
        rows, example = counted(len(unseen), "row"), quoted(new.text(unseen[0]))
        notes.append(Note(f"{new.label}: {rows} with a category that training did not have, such as {example}.", True))
    return replace(known, values=values)


def in_unit_of(known: Column, typed_unit: str, new: Column, notes: list[Note]) -> Column:
    """A unit that was typed for training corrects that of its file, and so of any file that states the same."""
    values, wanted = new.values, typed_unit or known.unit
    # An older project may have made less of the same label.
    stated = meant_unit(known.label, known.unit or split_unit(known.label)[1])
    if new.kind is Kind.NUMBER and new.unit not in ("", wanted, known.unit, stated):
        if not wanted:
            doubt = f"is in {new.unit}, and the training column had no unit. Its numbers were taken as they are."
            notes.append(Note(f"{new.label} {doubt}", warning=True))
        elif (change := conversion(new.unit, wanted)) is None:
            raise InputError(
                f"The column {new.label} is in {new.unit}, which cannot be converted to the model's {wanted}."
            )
        elif change != Conversion():
            values = values * change.factor + change.offset
            how = ", as temperatures and not as differences" * bool(change.offset)
            notes.append(Note(f"{new.label} was converted from {new.unit} to {wanted}{how}."))
    return replace(new, identifier=known.identifier, values=values)


def _bare(label: str) -> str:
    return split_unit(label)[0]


def _plain(text: str) -> str:
    return " ".join(unicodedata.normalize("NFC", text).split())


def _without_zeros(text: str) -> str:
    """A program that took the categories for numbers writes 1 as 1.0."""
    return _DECIMAL_ZEROS.sub("", _plain(text))
