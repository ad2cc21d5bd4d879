"""The options for constraints and units. One that is not given stays as it was, and `none` clears it."""

from typing import Any

from gpstudio.cli.options import SearchOptions
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.search.constraints.settings import Constraints
from gpstudio.task.assigned_units import with_units
from gpstudio.task.preparing import prepare
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of


def changed_constraints(constraints: Constraints, search: SearchOptions) -> Constraints:
    given: dict[str, Any] = {name: getattr(search, name) for name in Constraints.model_fields}
    cleared = {name: Constraints.model_fields[name].default for name in given if given[name] in ("none", ["none"])}
    return constraints.changed(**{name: value for name, value in given.items() if value is not None} | cleared)


def with_typed_units(table: Table, recipe: Recipe, search: SearchOptions) -> Recipe:
    if not search.units:
        return recipe
    if task_of(recipe).equation:
        raise InputError("An equation has no table, so --unit does not apply.")
    pairs = [text.rpartition("=") for text in search.units]
    if not all(name.strip() for name, _, _ in pairs):
        raise InputError('--unit takes a column and its unit, as in --unit "speed=m/s".')
    return with_units(prepare(table, recipe).table, recipe, {name.strip(): unit for name, _, unit in pairs})
