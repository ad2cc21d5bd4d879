"""Tables and recipes for solving an equation, and for the inverse, derivative or integral of data."""

import statistics
from typing import Literal

import numpy as np

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.categories import without_categories
from gpstudio.task.default_roles import with_suitable_errors
from gpstudio.task.goals import Equation
from gpstudio.task.holdout import Holdout
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe

Derived = Literal["inverse", "derivative", "integral"]

_POINTS = 256
_FRESH_SHARE = 0.25
_LEAST_AGREEMENT = 0.9  # between the orders of the input and of a target that has an inverse


def equation_task(equation: Equation) -> tuple[Table, Recipe]:
    """Points spread over the domain. A quarter are held out, so that a solution is checked on fresh ones."""
    read = equation.read()
    low, high = read.domain[read.variable]
    shares = (np.arange(_POINTS) + np.random.default_rng(0).uniform(0.1, 0.9, _POINTS)) / _POINTS
    labels = [f"trial {read.unknown}" if read.seeks_roots else read.variable, read.unknown]
    table = Table.from_arrays([low + shares * (high - low), np.zeros(_POINTS)], labels, "equation")
    point, unknown = table.identifiers
    holdout = Holdout() if read.seeks_roots else Holdout(rule="random", fraction=_FRESH_SHARE)
    return table, Recipe(target=unknown, inputs=(point,), holdout=holdout, goal=equation)


def derived_task(table: Table, recipe: Recipe, wanted: Derived) -> Recipe:
    """The recipe that asks for the inverse, derivative or integral of the target as a function of the one input."""
    recipe = without_categories(recipe)
    dataset = build_dataset(table, recipe.changed(goal=None))
    if len(dataset.inputs) != 1:
        raise InputError(f"The {wanted} needs exactly one input, and {len(dataset.inputs)} are chosen.")
    if wanted != "inverse":
        return with_suitable_errors(table, recipe, recipe.changed(goal=wanted))
    (source,), target = dataset.inputs, dataset.target
    ranks = [np.argsort(np.argsort(dataset.columns[name])).tolist() for name in (source, target)]
    if not np.ptp(dataset.columns[target]) or not abs(statistics.correlation(*ranks)) >= _LEAST_AGREEMENT:
        raise InputError(
            f"{dataset.labels[target]} does not only rise or only fall with {dataset.labels[source]}, "
            "so it has no inverse. Keep only the rows where it does one of the two."
        )
    return with_suitable_errors(table, recipe, recipe.changed(target=source, inputs=(target,), goal=None))
