"""The roles that a new table's columns start with."""

import re

import numpy as np

from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.categories import with_class_target, with_input
from gpstudio.task.copies import find_originals, without_copies
from gpstudio.task.recipe import Recipe, check_target, default_holdout

_COUNTER_LABEL = re.compile(
    r"(?i)#|id|idx|index|row|rownames|row[ _]?(?:id|number)|obs|observation|no\.?|nr\.?|unnamed: 0"
)


def default_recipe(table: Table, target: str | None = None, holdout_fraction: float | None = None) -> Recipe:
    """Explain `target` (a label or identifier; by default the last numeric column) by the other numeric columns.

    Dates and row counters are inputs only when there is nothing else, since any trend would be put down to them.
    """
    numeric = [column for column in table.columns if column.kind is Kind.NUMBER and not np.isnan(column.values).all()]
    if target is None and not numeric:
        raise InputError("The table has no column of numbers. Check the separator and the decimal mark.")
    explained = numeric[-1] if target is None else table.find(target)
    if len(explained.categories) != 2:
        check_target(explained)
    others = [column for column in numeric if column is not explained]
    # A column that is mostly empty would take most rows out of the search with it.
    known = ~np.isnan(explained.values)
    filled = [column for column in others if 2 * np.count_nonzero(known & ~np.isnan(column.values)) > known.sum()]
    inputs = [column for column in filled if not _counts_rows(column)] or filled or others
    recipe = Recipe(target=explained.identifier, inputs=tuple(column.identifier for column in inputs))
    if explained.kind is Kind.TEXT:
        recipe = with_class_target(table, recipe, explained.identifier)
    dates = [column for column in table.columns if column.kind is Kind.DATE]
    if not inputs and dates:
        recipe = with_input(table, recipe, dates[0].identifier)
    for column in inputs:
        known = known & ~np.isnan(column.values)
    numbers = [column.identifier for column in inputs]
    known = without_copies(known, find_originals(table, explained.identifier, numbers, known))
    return recipe.changed(holdout=default_holdout(table, int(known.sum()), holdout_fraction))


def _counts_rows(column: Column) -> bool:
    return bool(_COUNTER_LABEL.fullmatch(column.label) and np.all(column.values[1:] > column.values[:-1]))
