"""The steps that give a table other rows: stacking columns, and averaging replicates.

Unlike a preparation step, each makes a new table, which remembers the step and the table that it came from.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Annotated, ClassVar, Literal

import numpy as np
from pydantic import Field

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.label_units import split_unit
from gpstudio.data.columns.names import new_identifier
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import AUTOMATIC
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.wording import counted, listed

if TYPE_CHECKING:
    from gpstudio.data.reading.as_written import WrittenTable

_YEAR = re.compile(r"(?:[^\W\d]{1,4}[ _]?)?((?:1[5-9]|20|21)\d\d)(?: \[.*)?")
_REPLICATE = re.compile(r"(?i)(?:rep(?:licate|eat|etition)?|trial|run|well|sample|id)(?:[ _]?(?:id|no\.?|number))?")


class Stack(Value):
    """Turns columns that stand side by side, such as years or wells, into rows. A new column says which each was."""

    title: ClassVar[str] = "Stack columns"
    step: Literal["stack"] = "stack"
    columns: tuple[str, ...]
    group: str = ""  # the label of the column that says which; by default year, date or group
    value: str = ""  # and of the one that holds their values

    def apply(self, table: Table) -> tuple[Table, str]:
        """The new table, whose last two columns are the group and the value, and the identifier of the value."""
        stacked = [table[name] for name in dict.fromkeys(self.columns)]
        if len(stacked) < 2:
            raise InputError("Choose two or more columns to stack.")
        for column in stacked:
            _check_numbers(column, "stacked")
        if len(units := sorted({column.unit for column in stacked} - {""})) > 1:
            raise InputError(f"Columns in different units cannot be stacked: {listed(units)}.")
        groups = _groups_of([column.label for column in stacked])
        groups = replace(groups, label=self.group or groups.label)
        columns = _in_rows(table, stacked, groups, self.value or "value")
        *others, group, value = columns
        group = _beside(others, group)
        value = _beside([*others, group], replace(value, unit="".join(units)))
        return Table((*others, group, value), table.name, table.notes), value.identifier

    def describe(self, table: Table) -> str:
        """`table` is the one that it was applied to."""
        return f"Stack {listed([table[name].label for name in self.columns], most=4)} into rows"


class Average(Value):
    """Makes one row of each set of replicates, with the mean of a column and its standard error."""

    title: ClassVar[str] = "Average replicates"
    step: Literal["average"] = "average"
    column: str
    by: tuple[str, ...]  # replicates agree in these

    def apply(self, table: Table) -> tuple[Table, str]:
        """The new table, and the identifier of the mean."""
        measured = table[self.column]
        _check_numbers(measured, "averaged")
        if not self.by or self.column in self.by:
            raise InputError(f"Choose the columns in which replicates agree, other than {measured.label}.")
        keys = np.column_stack([table[name].values for name in self.by])
        rows = np.flatnonzero(~np.isnan(keys).any(axis=1) & ~np.isnan(measured.values))
        _, firsts, sets, sizes = np.unique(
            keys[rows], axis=0, return_index=True, return_inverse=True, return_counts=True
        )
        if len(sizes) == len(rows):
            labels = listed([table[name].label for name in self.by])
            raise InputError(f"No two rows agree in {labels}, so there are no replicates to average.")
        means, errors = _means_and_errors(measured.values[rows], sets.ravel(), firsts, sizes)
        order = np.argsort(firsts)
        leaders = rows[firsts]
        others, dropped = [], []
        for column in (column for column in table.columns if column is not measured):
            if np.array_equal(column.values[rows], column.values[leaders][sets.ravel()], equal_nan=True):
                others.append(replace(column, values=column.values[leaders[order]]))
            else:
                dropped.append(column.label)
        others.append(replace(measured, values=means[order]))
        error = _beside(others, Column(f"{split_unit(measured.label)[0]} SE", "", errors[order], unit=measured.unit))
        each = f"{sizes.min()} to {sizes.max()}" if np.ptp(sizes) else str(sizes[0])
        notes = [Note(f"Averaged {counted(len(rows), 'row')} into {len(sizes):,}, of {each} replicates each.")]
        if dropped:
            notes.append(Note(f"Left out what differs between replicates: {listed(dropped)}."))
        return Table((*others, error), table.name, (*notes, *table.notes)), self.column

    def describe(self, table: Table) -> str:
        return f"Average {self.column} over the rows that agree in {listed(list(self.by), most=4)}"


Reshaping = Annotated[Stack | Average, Field(discriminator="step")]


@dataclass(frozen=True)
class Reshaped:
    """How a table was made from another."""

    step: Stack | Average
    source: Table
    description: str


def usual_conditions(table: Table, measured: str) -> tuple[str, ...]:
    """The columns in which replicates presumably agree: all but those that tell one replicate from another."""
    is_stacked = table.reshaped is not None and isinstance(table.reshaped.step, Stack)
    group = table.columns[-2] if is_stacked else None
    return tuple(
        column.identifier
        for column in table.columns
        if column.identifier != measured and not _REPLICATE.fullmatch(column.label)
        if column is not group or column.kind is not Kind.TEXT
    )


def stacked_like(training: Table, written: "WrittenTable") -> "WrittenTable":
    """New rows in the shape of the training table, if they have columns side by side as its file had.

    Other years or doses may stand there. Replicates are not averaged, so that each row gets its prediction.
    """
    for table in reversed(training.lineage):
        if not (table.reshaped and isinstance(step := table.reshaped.step, Stack)):
            continue
        *others, group, value = table.columns
        cells, known = (
            written.cells,
            {one.label for one in table.reshaped.source.columns if one.identifier in step.columns},
        )
        if any(cells.match(name) for one in (group, value) for name in (one.label, one.identifier)):
            continue
        spare = [one for one in cells.columns if all(one.label != other.label for other in others)]
        if group.kind is Kind.TEXT:
            stacked = [one for one in spare if one.label in known]
        else:
            stacked = [one for one in spare if _groups_of([one.label]).kind is group.kind]
        if stacked:
            groups = replace(_groups_of([one.label for one in stacked]).as_text(), label=group.label)
            note = Note(f"Stacked {listed([one.label for one in stacked], most=4)} into rows, as in training.")
            columns = _in_rows(cells, stacked, groups, value.label)
            written = replace(
                written,
                cells=Table.from_columns(columns, cells.name, (*cells.notes, note)),
                is_data=written.is_data.repeat(len(stacked)),
                is_misshapen=written.is_misshapen.repeat(len(stacked)),
                typed=None,
            )
    return written


def _check_numbers(column: Column, done: str) -> None:
    if column.kind is not Kind.NUMBER:
        raise InputError(f"The column {column.label} does not hold numbers, so it cannot be {done}.")


def _groups_of(labels: Sequence[str]) -> Column:
    """What the labels of stacked columns stand for: years, other numbers such as 5 mM, dates, or else names."""
    import polars as pl

    from gpstudio.data.reading.columns import Conventions, read_column

    names = [split_unit(label)[0] for label in labels]
    if all(years := [_YEAR.fullmatch(label) for label in labels]):
        column = Column("year", "", np.array([float(year[1]) for year in years if year]))
    else:
        cells = pl.Series(names, dtype=pl.String)
        column = read_column("group", cells, Conventions.of(cells.to_frame(), AUTOMATIC, None), [])
    if column.kind is not Kind.TEXT and not np.isnan(column.values).any():
        return replace(column, label="date") if column.kind is Kind.DATE else column
    categories = names if len(set(names)) == len(names) else labels
    return Column("group", "", np.arange(len(labels), dtype=np.float64), Kind.TEXT, categories=tuple(categories))


def _in_rows(table: Table, stacked: Sequence[Column], groups: Column, label: str) -> list[Column]:
    """Each row becomes one for each stacked column, so that what was in order stays so."""
    others = [column for column in table.columns if column not in stacked]
    check_shape(table.row_count * len(stacked), len(others) + 2)
    starts = np.cumsum([0, *(len(column.categories) for column in stacked[:-1])])
    values = (np.column_stack([column.values for column in stacked]) + starts).ravel()
    categories = tuple(category for column in stacked for category in column.categories)
    if categories:  # one text may come up in several columns
        codes = {category: code for code, category in enumerate(dict.fromkeys(categories))}
        values = np.array([*map(codes.get, categories), np.nan])[np.nan_to_num(values, nan=-1).astype(int)]
        categories = tuple(codes)
    return [
        *(replace(column, values=column.values.repeat(len(stacked))) for column in others),
        replace(groups, values=np.tile(groups.values, table.row_count)),
        Column(label, "", values, stacked[0].kind, stacked[0].unit, categories),
    ]


def _beside(others: Sequence[Column], column: Column) -> Column:
    """Named so that it can join them. They keep their identifiers."""
    name, unit = split_unit(column.label)
    identifier = new_identifier(name, {other.identifier for other in others})
    label = f"{name} ({column.unit})" if column.unit and not unit else column.label
    is_taken = any(other.label == label for other in others)
    return replace(column, label=identifier if is_taken else label, identifier=identifier, unit=unit or column.unit)


def _means_and_errors(
    values: FloatArray, sets: IntArray, firsts: IntArray, sizes: IntArray
) -> tuple[FloatArray, FloatArray]:
    """A single value has no standard error."""
    offsets = values - values[firsts][sets]  # so that equal replicates have an error of exactly zero
    shifts = np.bincount(sets, offsets) / sizes
    with np.errstate(all="ignore"):
        errors = np.sqrt(np.bincount(sets, (offsets - shifts[sets]) ** 2) / (sizes * (sizes - 1)))
    return values[firsts] + shifts, np.where(np.isfinite(errors), errors, np.nan)
