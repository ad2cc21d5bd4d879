"""Following a recipe again on new data, for a prediction."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.order_finding import order_along, tied_rows
from gpstudio.data.columns.row_order import RowOrder, joint_values
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.steps import Unmeasured
from gpstudio.data.steps.kinds import AcrossRows, BaseStep, Stage
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.expression.group_constant import GROUP
from gpstudio.task.assigned_units import column_units
from gpstudio.task.gaps import GapFill, before_fills, with_fills
from gpstudio.task.groups import group_column
from gpstudio.task.look_ahead import with_causal_fills
from gpstudio.task.matching import counterpart, in_categories_of, in_unit_of
from gpstudio.task.ordering import series_rows
from gpstudio.task.preparing import edited_table
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import traced
from gpstudio.wording import counted, listed


def prediction_columns(
    new_table: Table,
    recipe: Recipe,
    original: Table,
    needed: Collection[str] | None = None,
    notes: list[Note] | None = None,
    fills: Sequence[GapFill] = (),
) -> dict[str, FloatArray]:
    """The `needed` identifiers (by default every input) for each row of `new_table`, with NaN where one is unknown.

    `original` is the table that the recipe was made for. Filters, edits and excluded rows chose what to learn from,
    so they do not apply here. What was converted or not understood is added to `notes`.
    """
    needed, notes = recipe.used_inputs if needed is None else needed, [] if notes is None else notes
    if fills:
        columns = prediction_columns(new_table, recipe, original, before_fills(needed, fills), notes)
        gaps = [np.isnan(columns[fill.column]) for fill in fills if fill.column in columns]
        if count := int(np.any(gaps, axis=0).sum()):
            notes.append(Note(f"Gaps on {counted(count, 'row')} were filled as in training."))
        return with_fills(columns, fills)
    if GROUP in needed:
        others = prediction_columns(new_table, recipe, original, set(needed) - {GROUP}, notes)
        return others | {GROUP: _groups_of(new_table, recipe, original, notes)}
    sources, steps = traced(needed, (with_causal_fills(recipe) if recipe.row_order else recipe).steps)
    found = matched_columns(new_table, recipe, original, needed)
    alike = [_like(known, recipe, new, notes) for known, new in found.items() if known.identifier in sources]
    # Without an order of its own, a recipe goes by the time column, even when the model does not use it.
    if time := time_column(new_table):
        alike.insert(0, replace(time, identifier=""))
    table = Table(tuple(alike) or new_table.columns)
    if recipe.row_order and any(isinstance(step, AcrossRows) and step.follows_row_order for step in steps):
        order = _order_of(new_table, recipe.row_order, original, found)
        notes.append(Note(order.describe(new_table)))
        return _worked_out(table, steps, needed, order.rows(new_table))
    return _worked_out(table, steps, needed, series_rows(table, recipe.changed(row_order=None)))


def _groups_of(new_table: Table, recipe: Recipe, original: Table, notes: list[Note]) -> FloatArray:
    """Each row's place among training's groups, or NaN."""
    known = group_column(edited_table(original, recipe.edits), recipe)
    assert known
    if (new := counterpart(known, original, new_table)) is None:
        notes.append(Note(f"There is no column named {known.label}, so no row's group is known.", warning=True))
        return np.full(new_table.row_count, np.nan)
    return in_categories_of(known, new, []).values


def _order_of(new_table: Table, order: RowOrder, original: Table, inputs: Mapping[Column, Column]) -> RowOrder:
    """Training's order, in the new table's identifiers. Its series need not be those of training."""
    times, labels = (
        [counterpart(original[name], original, new_table) for name in names] for names in (order.time, order.series)
    )
    time, series = (tuple(one.identifier for one in found if one) if all(found) else () for found in (times, labels))
    if order.time and not time and any((np.diff(rows) < 0).any() for rows in order.rows(original)):
        missing = listed([original[name].label for name in order.time])
        raise InputError(f"{new_table.name or 'The table'} needs {missing}, to put its rows in order as in training.")
    if series or (order.restarts and time):
        return order.changed(time=time, series=series)
    times_repeat = time and tied_rows(joint_values(new_table, time), RowOrder(time=time).rows(new_table))
    if order.series or times_repeat:
        return order_along(new_table, time, [new.identifier for new in inputs.values() if new.kind is Kind.NUMBER])
    return RowOrder(time=time)


def matched_columns(new_table: Table, recipe: Recipe, original: Table, needed: Collection[str]) -> dict[Column, Column]:
    """For each column of the training table that the `needed` identifiers come from, that of the new table."""
    sources, steps = traced(needed, recipe.steps)
    if unmeasured := [step.name for step in steps if isinstance(step, Unmeasured)]:
        raise InputError(f"The model uses {listed(unmeasured)}, which only a simulation gives. Simulate it instead.")
    wanted = [column for column in _with_new_categories(original, recipe).columns if column.identifier in sources]
    found = {known: new for known in wanted if (new := counterpart(known, original, new_table))}
    if missing := [column.label for column in wanted if column not in found]:
        choice = "".join(f" {note} Choose the table." for note in new_table.notes if note.option == "table")
        raise InputError(
            f"{new_table.name or 'The table'} has no column named {listed(missing, most=20)}, which the model needs. "
            f"Its columns are {listed([column.label for column in new_table.columns], most=20)}.{choice}"
        )
    return found


def row_sources(table: Table, recipe: Recipe, needed: Collection[str]) -> list[Column]:
    """The columns, with no values, that one row must give. A lag and its like must be given as they are."""
    sources, _ = traced(needed, _within_a_row(recipe))
    edited = _with_new_categories(table, recipe)
    given = [replace(column, values=np.empty(0)) for column in edited.columns if column.identifier in sources]
    units, made = column_units(table, recipe), sorted(sources - set(table.identifiers))
    return given + [Column(name, name, np.empty(0), unit=units.get(name, "")) for name in made]


def row_inputs(
    row: Mapping[Column, Column], recipe: Recipe, needed: Collection[str], notes: list[Note]
) -> dict[str, FloatArray]:
    """The `needed` identifiers, from a value for each of the `row_sources`."""
    table = Table(tuple(_like(known, recipe, new, notes) for known, new in row.items()))
    return _worked_out(table, traced(needed, _within_a_row(recipe))[1], needed, ())


def _with_new_categories(table: Table, recipe: Recipe) -> Table:
    return edited_table(table, tuple(edit for edit in recipe.edits if isinstance(edit.value, str)))


def _within_a_row(recipe: Recipe) -> list[BaseStep]:
    return [step for step in recipe.steps if not isinstance(step, AcrossRows)]


def _worked_out(
    table: Table, steps: Sequence[BaseStep], needed: Collection[str], series: Sequence[IntArray]
) -> dict[str, FloatArray]:
    everything = np.ones(table.row_count, dtype=bool)
    stage = Stage(table, everything, ~everything, series)
    for step in steps:
        stage = step.apply(stage)
    return {name: stage.column(name, Kind.NUMBER).values for name in needed}


def _like(known: Column, recipe: Recipe, new: Column, notes: list[Note]) -> Column:
    if known.kind is Kind.TEXT:
        return in_categories_of(known, new, notes)
    return in_unit_of(known, dict(recipe.units).get(known.identifier, ""), new, notes)
