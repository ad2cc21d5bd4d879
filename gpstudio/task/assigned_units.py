"""Each column's unit as text: as it was typed, as the file gave it, or as follows from the step that made it."""

from collections.abc import Mapping

from gpstudio.data.columns.units import LONGEST_UNIT
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.recipe import Recipe


def column_units(table: Table, recipe: Recipe) -> dict[str, str]:
    """By identifier, for the columns that have one."""
    typed = dict(recipe.units)
    units = {column.identifier: column.unit for column in table.columns if column.kind is Kind.NUMBER} | typed
    for step in recipe.steps:
        if isinstance(step, NewColumn) and step.name not in typed:
            units[step.name] = step.result_unit(units)
    return {name: unit for name, unit in units.items() if unit}


def with_units(table: Table, recipe: Recipe, units: Mapping[str, str]) -> Recipe:
    """Give units to columns of the prepared table, by label or identifier. An empty one brings back the file's own."""
    typed = dict(recipe.units)
    for name, unit in units.items():
        if not isinstance(unit, str) or len(unit) > LONGEST_UNIT:
            raise InputError(f"The unit of {name} must be text of at most {LONGEST_UNIT} characters, such as m/s.")
        typed[table.find(name).identifier] = " ".join(unit.split())
    return recipe.changed(units=tuple(sorted((name, unit) for name, unit in typed.items() if unit)))
