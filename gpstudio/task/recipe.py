"""Everything that turns a table into a dataset, as one value that can be saved, and its defaults."""

from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from gpstudio.data.columns.names import new_identifier
from gpstudio.data.columns.time_order import direction, time_column
from gpstudio.data.columns.units import LONGEST_UNIT
from gpstudio.data.steps import ElapsedTime, Formula, Indicator, Step, fitting_unit
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Column, Kind, Table
from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.noise.kinds import Loss
from gpstudio.task.forms import Asked, Form
from gpstudio.task.goals import Goal
from gpstudio.task.holdout import Holdout, Rule

FEWEST_ROWS_TO_HOLD_OUT = 30
MOST_CATEGORIES = 30


class Weighting(Value):
    """A row of weight 2 counts as two rows. Measurement errors are standard deviations, and divide the residuals."""

    column: str
    kind: Literal["weights", "errors"] = "weights"


class CellEdit(Value):
    column: str
    row: int = Field(ge=0)
    value: float | str | None  # as the column holds it, but a text as itself; None is missing


class Recipe(Value):
    """Columns go by their identifiers. Edits and excluded rows belong to one table; steps also apply to new data."""

    target: str
    inputs: tuple[str, ...]
    holdout: Holdout = Holdout()
    steps: tuple[Step, ...] = ()
    edits: tuple[CellEdit, ...] = ()
    excluded_rows: tuple[int, ...] = ()  # counted from 0
    goal: Goal = None
    form: Form | None = None  # None asks for any function of the inputs
    others: tuple[Asked, ...] = ()  # the further equations of a system
    loss: Loss | None = None  # None is log loss for two classes, and otherwise squared error
    weighting: Weighting | None = None
    units: tuple[tuple[str, Annotated[str, Field(max_length=LONGEST_UNIT)]], ...] = ()  # typed, by identifier

    @property
    def equations(self) -> tuple["Recipe", ...]:
        """One recipe for each equation of a system."""
        if not self.others:
            return (self,)
        return (self.changed(others=()), *(self.changed(**dict(asked), others=()) for asked in self.others))

    @property
    def used_inputs(self) -> tuple[str, ...]:
        """The columns that a formula for the target may hold."""
        chosen = self.inputs if self.form is None or self.form.follows_inputs else ()
        names = dict.fromkeys((*chosen, *(self.form.columns if self.form else ())))
        return tuple(name for name in names if name != self.target)


def default_holdout(table: Table, usable_rows: int, fraction: float | None = None) -> Holdout:
    """The latest rows of a table in time order, else random ones. A small table keeps all by default."""
    if fraction == 0 or (fraction is None and usable_rows < FEWEST_ROWS_TO_HOLD_OUT):
        return Holdout()
    time = time_column(table)
    rule: Rule = "random" if time is None else "last" if direction(time) > 0 else "first"
    return Holdout(rule=rule) if fraction is None else Holdout.checked(rule=rule, fraction=fraction)


def check_target(column: Column) -> None:
    if column.kind is Kind.TEXT:
        example = f", such as “{column.categories[0][:40]}”" if column.categories else ""
        raise InputError(f"The target {column.label} holds text{example}. Choose a column of numbers.")
    if column.kind is Kind.DATE:
        raise InputError(f"The target {column.label} holds dates. Choose a column of numbers.")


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
