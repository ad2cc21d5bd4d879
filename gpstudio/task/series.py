"""Tracing the derivatives and lags of a recipe back to their columns."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from gpstudio.data.steps import Derivative, Lag
from gpstudio.data.steps.kinds import BaseStep
from gpstudio.task.recipe import Recipe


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


def traced(needed: Collection[str], steps: Sequence[BaseStep]) -> tuple[set[str], list[BaseStep]]:
    """The columns that the `needed` ones come from, and the steps that lead from those to these."""
    sources = set(needed)
    leading: list[BaseStep] = []
    for step in reversed(steps):
        if step.writes() in sources:
            sources = (sources - {step.writes()}) | set(step.reads())
            leading.insert(0, step)
    return sources, leading


def looks_back(recipe: Recipe) -> bool:
    """Whether some input holds the past of a target."""
    made, past = made_from_targets(recipe), set[str | None]()
    for step in recipe.steps:
        if (isinstance(step, Lag) and step.column in made) or past.intersection(step.reads()):
            past.add(step.writes())
    return any(past.intersection(one.used_inputs) for one in recipe.equations)


def made_from_targets(recipe: Recipe) -> set[str]:
    """The targets, and every column that a step works out from one."""
    made = {one.target for one in recipe.equations}
    for step in recipe.steps:
        if (name := step.writes()) and made.intersection(step.reads()):
            made.add(name)
    return made
