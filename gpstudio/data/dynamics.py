"""Whether a recipe asks for differential equations or a forecast, and the lines that ask for them."""

from collections.abc import Sequence
from typing import NamedTuple

from gpstudio.data.changes import without_form, without_step
from gpstudio.data.recipe import Recipe, default_recipe
from gpstudio.data.steps import Derivative, Lag
from gpstudio.data.table import Table


class Rate(NamedTuple):
    """A column differentiated some number of times, which may be none."""

    column: str
    order: int = 0
    against: str | None = None


def rate_of(recipe: Recipe, name: str) -> Rate:
    rate = Rate(name)
    for step in reversed(recipe.steps):
        if (
            isinstance(step, Derivative)
            and step.name == rate.column
            and (not rate.order or step.against == rate.against)
        ):
            rate = Rate(step.column, rate.order + step.order, step.against)
    return rate


def can_simulate(recipe: Recipe) -> bool:
    return recipe.goal is None and any(rate_of(recipe, one.target).order for one in recipe.equations)


def can_forecast(recipe: Recipe) -> bool:
    """Whether some input holds the past of a target."""
    made, past = made_from_targets(recipe), set[str | None]()
    for step in recipe.steps:
        if (isinstance(step, Lag) and step.column in made) or past.intersection(step.reads()):
            past.add(step.writes())
    looks_back = any(past.intersection(one.used_inputs) for one in recipe.equations)
    return looks_back and recipe.goal is None and not can_simulate(recipe)


def made_from_targets(recipe: Recipe) -> set[str]:
    """The targets, and every column that a step works out from one."""
    made = {one.target for one in recipe.equations}
    for step in recipe.steps:
        if (name := step.writes()) and made.intersection(step.reads()):
            made.add(name)
    return made


def without_dynamics(table: Table, recipe: Recipe) -> Recipe:
    """Back to a plain formula for the first equation's column. The lags and derivatives that were used go too."""
    if not (can_simulate(recipe) or can_forecast(recipe)):
        return recipe
    column = rate_of(recipe, recipe.target).column
    usual = default_recipe(table, column if column in table.identifiers else None)
    used = {name for one in recipe.equations for name in (one.target, *one.used_inputs)}
    recipe = without_form(recipe).changed(target=usual.target, inputs=usual.inputs if not usual.steps else ())
    for position, step in reversed(list(enumerate(recipe.steps))):
        if isinstance(step, Lag | Derivative) and step.name in used:
            recipe = without_step(recipe, position, usual.target)
    return recipe


def differential_line(states: Sequence[str], time: str, order: int = 1, drivers: Sequence[str] = ()) -> str:
    """An equation for each state, in terms of them all and of their lower derivatives."""

    def rate(name: str, times: int) -> str:
        return "D(" * times + name + f", {time})" * times

    inputs = [*(rate(name, times) for times in range(order) for name in states), *drivers]
    return _system([rate(name, order) for name in states], inputs)


def forecast_line(targets: Sequence[str], lags: int, drivers: Sequence[str] = ()) -> str:
    """An equation for each target, in terms of the latest values of them all, and of the drivers in the same row."""
    return _system(targets, [*(f"lag({name}, {rows})" for name in targets for rows in range(1, lags + 1)), *drivers])


def _system(lefts: Sequence[str], inputs: Sequence[str]) -> str:
    return "; ".join(f"{left} = f({', '.join(inputs)})" for left in lefts)
