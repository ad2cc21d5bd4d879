"""The line that asks for differential equations, and the way back to a plain formula."""

from collections.abc import Sequence

from gpstudio.data.steps import Derivative, Lag, Season
from gpstudio.data.table import Table
from gpstudio.task.changes import without_form, without_step
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import rate_of, traced
from gpstudio.task.task import task_of


def without_dynamics(table: Table, recipe: Recipe) -> Recipe:
    """Back to a plain formula for the first equation's column. The lags and derivatives that were used go too."""
    task = task_of(recipe)
    if not (task.can_simulate or task.can_forecast):
        return recipe
    column = rate_of(recipe, recipe.target).column
    usual = default_recipe(table, column if column in table.identifiers else None)
    used = {name for one in recipe.equations for name in (one.target, *one.used_inputs)}
    inputs = tuple(name for name in usual.inputs if set(traced([name], usual.steps)[1]) <= set(recipe.steps))
    recipe = without_form(recipe).changed(target=usual.target, inputs=inputs)
    for position, step in reversed(list(enumerate(recipe.steps))):
        if isinstance(step, Lag | Derivative | Season) and step.name in used:
            recipe = without_step(recipe, position, usual.target)
    return recipe


def differential_line(states: Sequence[str], time: str, order: int = 1, drivers: Sequence[str] = ()) -> str:
    """An equation for each state, in terms of them all and of their lower derivatives."""

    def rate(name: str, times: int) -> str:
        return "D(" * times + name + f", {time})" * times

    inputs = [*(rate(name, times) for times in range(order) for name in states), *drivers]
    return system_line([rate(name, order) for name in states], inputs)


def system_line(lefts: Sequence[str], inputs: Sequence[str]) -> str:
    return "; ".join(f"{left} = f({', '.join(inputs)})" for left in lefts)
