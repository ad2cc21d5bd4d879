"""Text and dates as the numbers that a formula needs: categories, two classes and elapsed time."""

import numpy as np

from gpstudio.arrays import IntArray
from gpstudio.data.columns.names import category_identifier, new_identifier
from gpstudio.data.steps import ElapsedTime, Formula, Indicator, fitting_unit
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.dataset import ClassLabels
from gpstudio.task.forms import Form
from gpstudio.task.recipe import Recipe

MOST_CATEGORIES = 30


def with_input(table: Table, recipe: Recipe, identifier: str) -> Recipe:
    """Add a column of the prepared table to the inputs: dates as elapsed time, and text as one column a category."""
    column = table[identifier]
    if column.kind is Kind.NUMBER:
        return recipe.changed(inputs=tuple(dict.fromkeys((*recipe.inputs, identifier))))
    existing = numeric_forms(recipe, identifier)
    steps = [] if existing else _numeric_steps(column, _taken(table, recipe))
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
    taken = _taken(table, recipe)
    if column.kind is Kind.TEXT:
        category = max(column.spell(low), column.spell(high), key=lambda text: (text.casefold(), text))
        step = Indicator(name=category_identifier(identifier, category, taken), column=identifier, category=category)
    elif (low, high) != (0, 1):
        name = category_identifier(f"{identifier} is", column.spell(high), taken)
        step = Formula(name=name, formula=f"{identifier} > {low!r}")
    if step:
        alike = (one for one in recipe.steps if isinstance(one, Indicator | Formula))
        step = next((one for one in alike if one.changed(name=step.name) == step), step)
        recipe = recipe.changed(steps=tuple(dict.fromkeys((*recipe.steps, step))))
    target = step.name if step else identifier
    telling = {target, identifier, *numeric_forms(recipe, identifier)}
    inputs = tuple(name for name in recipe.inputs if name not in telling)
    return recipe.changed(target=target, inputs=inputs, form=Form(left=target, right="logistic(f(...))"), others=())


def numeric_forms(recipe: Recipe, identifier: str) -> list[str]:
    """The columns that stand for a date or text column in a formula."""
    return [
        step.name for step in recipe.steps if isinstance(step, ElapsedTime | Indicator) and step.column == identifier
    ]


def without_categories(recipe: Recipe) -> Recipe:
    """For a question about quantities alone, since text is an input by default."""
    categories = {step.name for step in recipe.steps if isinstance(step, Indicator)}
    return recipe.changed(inputs=tuple(name for name in recipe.inputs if name not in categories))


def regressors(recipe: Recipe, with_categories: bool) -> list[str]:
    """The inputs that a fixed form can tell apart. Beside an intercept, a text's first category is the reference."""
    by_column: dict[str, list[str]] = {}
    for step in recipe.steps:
        if isinstance(step, Indicator):
            by_column.setdefault(step.column, []).append(step.name)
    used, spare = set(recipe.used_inputs), set[str]()
    for names in by_column.values():
        spare.update(names[: len(names) > 1 and used >= set(names)] if with_categories else names)
    return [name for name in recipe.used_inputs if name not in spare] or list(recipe.used_inputs)


def class_labels(table: Table, recipe: Recipe, rows: IntArray) -> ClassLabels:
    """Of a target of 0 and 1, on these rows of the prepared table."""
    target = table[recipe.target]
    for step in recipe.steps:
        if isinstance(step, Indicator | Formula) and step.name == recipe.target and len(step.reads()) == 1:
            source = table[step.reads()[0]]
            ones, zeros = (np.unique(source.values[rows][target.values[rows] == value]) for value in (1, 0))
            if isinstance(step, Indicator):
                return ClassLabels(source.label, step.category, tuple(map(source.spell, zeros.tolist())))
            if len(ones) == len(zeros) == 1:
                return ClassLabels(source.label, source.spell(ones.item()), (source.spell(zeros.item()),))
    false, true = target.truth_labels or ("0", "1")
    return ClassLabels(target.label, true, (false,))


def _taken(table: Table, recipe: Recipe) -> set[str]:
    return {*table.identifiers, *(step.name for step in recipe.steps if isinstance(step, NewColumn))}


def _numeric_steps(column: Column, taken: set[str]) -> list[NewColumn]:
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
        name = category_identifier(column.identifier, category, taken)
        taken.add(name)
        steps.append(Indicator(name=name, column=column.identifier, category=category))
    return steps
