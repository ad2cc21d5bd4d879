"""Each column's unit as text: as it was typed, as the file gave it, or as follows from the step that made it."""

from collections.abc import Mapping

from gpstudio.data.columns.label_units import meant_unit
from gpstudio.data.columns.units import LONGEST_UNIT, full_name
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.task.recipe import Recipe
from gpstudio.wording import listed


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
        column, unit = table.find(name), " ".join(unit.split())
        typed[column.identifier] = meant_unit(column.label, unit) or unit
    return recipe.changed(units=tuple(sorted((name, unit) for name, unit in typed.items() if unit)))


def units_in_words(table: Table, recipe: Recipe | None = None) -> list[Note]:
    """A note that lets the user check how each unit was understood."""
    units = column_units(table, recipe) if recipe else {column.identifier: column.unit for column in table.columns}
    named = [f"{name} in {full_name(unit)}" for name, unit in units.items() if unit not in ("", "1")]
    return [Note(f"Units: {listed(named, most=12)}.")] if named else []
