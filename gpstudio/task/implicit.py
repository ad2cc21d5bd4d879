"""The recipe of a law with no target. Its columns are the inputs and the target, which is one like any other."""

from collections.abc import Sequence

from gpstudio.data.columns.time_order import time_column
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.categories import without_categories
from gpstudio.task.changes import without_form
from gpstudio.task.recipe import Recipe


def law_of(recipe: Recipe, columns: Sequence[str]) -> Recipe:
    """Asks for f(columns) = constant. Weights and a loss are about a target, so they go."""
    if not columns:
        raise InputError("A law with no target needs two columns or more.")
    *inputs, last = dict.fromkeys(columns)
    return without_form(recipe).changed(goal="constant", target=last, inputs=tuple(inputs), loss=None, weighting=None)


def law_columns(recipe: Recipe) -> tuple[str, ...]:
    return (*recipe.used_inputs, recipe.target)


def usual_law_columns(table: Table, recipe: Recipe) -> tuple[str, ...]:
    """The inputs and the target. What is conserved does not depend on the time, so that is left out if it can be."""
    columns, time = law_columns(without_categories(recipe)), time_column(table)
    timeless = tuple(name for name in columns if not (time and name == time.identifier))
    return timeless if len(timeless) > 1 and recipe.goal != "constant" else columns
