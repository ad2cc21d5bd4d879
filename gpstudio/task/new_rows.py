"""Following a recipe again on new data, for a prediction."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.steps.kinds import AcrossRows, BaseStep, Stage
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.preparing import edited_table
from gpstudio.task.recipe import Recipe
from gpstudio.wording import listed


def prediction_columns(
    new_table: Table, recipe: Recipe, original: Table, needed: Collection[str] | None = None
) -> dict[str, FloatArray]:
    """The `needed` identifiers (by default every input) for each row of `new_table`, with NaN where one is unknown.

    `original` is the table that the recipe was made for. Filters, edits and excluded rows chose what to learn from,
    so they do not apply here.
    """
    needed = recipe.used_inputs if needed is None else needed
    sources, steps = _traced(needed, recipe.steps)
    wanted = [column for column in original.columns if column.identifier in sources]
    found = {column.identifier: _counterpart(column, original, new_table) for column in wanted}
    if missing := [column.label for column in wanted if found[column.identifier] is None]:
        raise InputError(
            f"{new_table.name or 'The table'} has no column named {listed(missing, most=20)}, which the model needs. "
            f"Its columns are {listed([column.label for column in new_table.columns], most=20)}."
        )
    learnt = edited_table(original, recipe.edits)
    columns = [_like(learnt[name], column) for name, column in found.items() if column]
    # The time column tells lags which way is earlier, even when the model does not use it.
    if time := time_column(new_table):
        columns.insert(0, replace(time, identifier=""))
    return _worked_out(Table(tuple(columns) or new_table.columns), steps, needed)


def row_sources(table: Table, recipe: Recipe, needed: Collection[str]) -> list[Column]:
    """The columns, with no values, that one row must give. A lag and its like must be given as they are."""
    sources, _ = _traced(needed, _within_a_row(recipe))
    edited = edited_table(
        table, tuple(edit for edit in recipe.edits if isinstance(edit.value, str))
    )  # for new categories
    given = [replace(column, values=np.empty(0)) for column in edited.columns if column.identifier in sources]
    return given + [Column(name, name, np.empty(0)) for name in sorted(sources - set(table.identifiers))]


def row_inputs(row: Table, recipe: Recipe, needed: Collection[str]) -> dict[str, FloatArray]:
    """The `needed` identifiers, from a table of the `row_sources`."""
    return _worked_out(row, _traced(needed, _within_a_row(recipe))[1], needed)


def _within_a_row(recipe: Recipe) -> list[BaseStep]:
    return [step for step in recipe.steps if not isinstance(step, AcrossRows)]


def _traced(needed: Collection[str], steps: Sequence[BaseStep]) -> tuple[set[str], list[BaseStep]]:
    """The columns that the `needed` ones come from, and the steps that lead from those to these."""
    sources = set(needed)
    leading: list[BaseStep] = []
    for step in reversed(steps):
        if step.writes() in sources:
            sources = (sources - {step.writes()}) | set(step.reads())
            leading.insert(0, step)
    return sources, leading


def _worked_out(table: Table, steps: Sequence[BaseStep], needed: Collection[str]) -> dict[str, FloatArray]:
    everything = np.ones(table.row_count, dtype=bool)
    stage = Stage(table, everything, ~everything)
    for step in steps:
        stage = step.apply(stage)
    return {name: stage.column(name, Kind.NUMBER).values for name in needed}


def _counterpart(column: Column, original: Table, new_table: Table) -> Column | None:
    """The new table's column of that name. `t` never stands in for `T`, nor a length in feet for one in metres."""
    other_labels = {other.label for other in original.columns if other is not column}
    for name in (column.label, column.identifier):
        match = new_table.match(name)
        if match is None or match.label in other_labels:
            continue
        if match.unit and column.unit and match.unit != column.unit:
            raise InputError(f"The column {match.label} is in {match.unit}, but the model expects {column.unit}.")
        return match
    return None


def _like(original: Column, new: Column) -> Column:
    """The new column under the original's identifier. A category that the model never saw is unknown."""
    if original.kind is not Kind.TEXT:
        return replace(new, identifier=original.identifier)
    # In a new file the same categories may all look like numbers.
    distinct, positions = np.unique(new.values, return_inverse=True)
    codes = {category: float(code) for code, category in enumerate(original.categories)}
    return replace(
        original, values=np.array([codes.get(new.spell(value), np.nan) for value in distinct.tolist()])[positions]
    )
