"""Reshaping the table that a recipe was made for."""

from dataclasses import replace

from gpstudio.data.reshaping import Average, Reshaped, Stack
from gpstudio.data.steps import ElapsedTime, Indicator
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.assigned_units import column_units
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.holdout import Holdout
from gpstudio.task.preparing import edited_table, prepare
from gpstudio.task.recipe import Recipe


def table_to_reshape(table: Table, recipe: Recipe) -> Table:
    """As it has been prepared so far: the rows that are kept, with their edits, and new columns as plain ones."""
    prepared, units = prepare(table, recipe.changed(holdout=Holdout())), column_units(table, recipe)
    if not prepared.kept.any():
        raise InputError("No row is left to reshape.")
    stand_ins = {step.name for step in recipe.steps if isinstance(step, Indicator | ElapsedTime)}
    columns = tuple(
        replace(column, values=column.values[prepared.kept], unit=units.get(column.identifier, ""))
        for column in prepared.table.columns
        if column.identifier not in stand_ins
    )
    return replace(table, columns=columns)


def reshaped(table: Table, recipe: Recipe, step: Stack | Average) -> tuple[Table, Recipe]:
    """The new table, with the default roles and with the stacked or averaged values as the target."""
    before = table_to_reshape(table, recipe)
    result, target = step.apply(before)
    result = replace(result, reshaped=Reshaped(step, edited_table(table, recipe.edits), step.describe(before)))
    return result, default_recipe(result, target)
