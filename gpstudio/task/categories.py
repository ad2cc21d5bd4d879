"""Text and dates as the numbers that a formula needs: categories, two classes and elapsed time."""

import numpy as np

from gpstudio.data.columns.names import new_identifier
from gpstudio.data.steps import ElapsedTime, Formula, Indicator, fitting_unit
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.forms import Form
from gpstudio.task.recipe import Recipe

MOST_CATEGORIES = 30


def with_input(table: Table, recipe: Recipe, identifier: str) -> Recipe:
    """Add a column of the prepared table to the inputs: dates as elapsed time, and text as one column a category."""
    column = table[identifier]
    if column.kind is Kind.NUMBER:
        return recipe.changed(inputs=tuple(dict.fromkeys((*recipe.inputs, identifier))))
    existing = numeric_forms(recipe, identifier)
    steps = [] if existing else _numeric_steps(table, column)
    inputs = dict.fromkeys((*recipe.inputs, *existing, *(step.name for step in steps)))
    return recipe.changed(steps=(*recipe.steps, *steps), inputs=tuple(name for name in inputs if name != recipe.target))


def with_class_target(table: Table, recipe: Recipe, identifier: str) -> Recipe:
    """Ask for the chance of one of a column's two values: the higher number, or the text that sorts last.

    That is yes, true and pass, beside their opposites.
    """
    column = table[identifier]
    known = column.values[~np.isnan(column.values)]
    low, high = (float(known.min()), float(known.max())) if len(known) else (0.0, 1.0)
    if column.kind is Kind.DATE or low == high or np.any((known > low) & (known < high)):
        raise InputError(f"{column.label} does not hold exactly two different values, so it is not a pair of classes.")
    step: Indicator | Formula | None = None
    if column.kind is Kind.TEXT:
        category = max(column.spell(low), column.spell(high), key=str.casefold)
        step = Indicator(name=new_identifier(f"{identifier} {category}", ()), column=identifier, category=category)
    elif (low, high) != (0, 1):
        step = Formula(name=new_identifier(f"{identifier} is {high:g}", ()), formula=f"{identifier} > {low!r}")
    if step and step not in recipe.steps:
        step = step.changed(name=new_identifier(step.name, table.identifiers))
        recipe = recipe.changed(steps=(*recipe.steps, step))
    target = step.name if step else identifier
    telling = {target, identifier, *numeric_forms(recipe, identifier)}
    inputs = tuple(name for name in recipe.inputs if name not in telling)
    return recipe.changed(target=target, inputs=inputs, form=Form(left=target, right="logistic(f(...))"), others=())


def numeric_forms(recipe: Recipe, identifier: str) -> list[str]:
    """The columns that stand for a date or text column in a formula."""
    return [
        step.name for step in recipe.steps if isinstance(step, ElapsedTime | Indicator) and step.column == identifier
    ]


def _numeric_steps(table: Table, column: Column) -> list[NewColumn]:
    taken = set(table.identifiers)
    if column.kind is Kind.DATE:
        origin, end = float(np.nanmin(column.values)), float(np.nanmax(column.values))
        unit = fitting_unit(end - origin)
        return [ElapsedTime(name=new_identifier(unit, taken), column=column.identifier, origin=origin, unit=unit)]
    if len(column.categories) > MOST_CATEGORIES:
        raise InputError(
            f"The column {column.label} holds {len(column.categories):,} different texts. "
            f"Up to {MOST_CATEGORIES} can be used as categories."
        )
    steps: list[NewColumn] = []
    for category in column.categories:
        name = new_identifier(f"{column.identifier} {category}", taken)
        taken.add(name)
        steps.append(Indicator(name=name, column=column.identifier, category=category))
    return steps
