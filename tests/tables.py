"""Small tables, datasets and projects for tests."""

from dataclasses import replace

import numpy as np

from gpstudio.data.table import Table
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Constant, Variable, call
from gpstudio.model_selection.scoring import refit, score
from gpstudio.project.project import Project
from gpstudio.search.results import Snapshot
from gpstudio.task.dataset import Dataset
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.holdout import Holdout
from gpstudio.task.recipe import Recipe


def project_of(columns, formulas=(), held_out=0.0):
    """The last of the labelled columns is the target. The formulas, as text or trees, make the front of one run."""
    table = Table.from_arrays(columns.values(), list(columns), name="table.csv")
    *inputs, target = table.identifiers
    holdout = Holdout(rule="last", fraction=held_out) if held_out else Holdout()
    return project_with(table, Recipe(target=target, inputs=tuple(inputs), holdout=holdout), formulas)


def project_with(table, recipe, formulas):
    project = Project(table, recipe)
    run = project.new_run()
    trees = (parse_formula(formula) if isinstance(formula, str) else formula for formula in formulas)
    front = tuple(score(tree, run.equations[0].dataset) for tree in trees)
    run.equations[0].snapshot = Snapshot(front=front, recommended=front[0] if front else None)
    project.runs.append(run)
    return project


def dataset_of(y, held_out=None, **inputs):
    """The target is `y`. `held_out` flags the rows, or is the share of them at the end."""
    columns = {name: np.asarray(column, float) for name, column in (inputs | {"y": y}).items()}
    if np.ndim(held_out) == 0:
        held_out = Holdout(rule="last", fraction=held_out or 0).flags(np.ones(len(y), bool))
    return Dataset("y", tuple(inputs), columns, {name: name for name in columns}, held_out)


def noisy_columns(rows=60):
    """A law under enough noise that no search ends early on it."""
    rng = np.random.default_rng(0)
    a, b = rng.uniform(1, 5, (2, rows))
    return {"flow rate": a, "b": b, "y": 2.5 * a / b + rng.normal(0, 0.05, rows)}


def project_with_close_calls():
    """A line, and two curves that are much like it from 1 to 4. The first curve is a known one, of the line's size."""
    x = np.linspace(1, 4, 12)
    project = project_of({"x": x, "y": 2 * x + 1 + np.resize([0.1, -0.1, -0.1, 0.1], 12)})
    (equation,) = project.run().equations
    power = call("mul", Constant(3.0, name="a"), call("pow", Variable("x"), Constant(0.8, name="b")))
    trees = (parse_formula("2.0*x + 1.0"), power, parse_formula("2.6*exp(0.3*x)"))
    best, *others = (
        replace(refit(tree, equation.dataset), name=name, support=support)
        for tree, name, support in zip(trees, (None, "Power law", None), (0.6, 0.3, 0.1), strict=True)
    )
    equation.snapshot = Snapshot(front=(best,), recommended=best, alternatives=tuple(others))
    return project


def turning_columns():
    """A rise that turns into a steep fall just where the last fifth of the rows begins."""
    time = np.arange(60.0)
    return {"time": time, "y": np.minimum(time, 48 - 5 * (time - 48)) + np.random.default_rng(0).normal(0, 1, 60)}


def default_recipe_of(columns):
    """A table of these columns, and what a user gets for it without choosing anything."""
    table = Table.from_arrays(columns.values(), list(columns))
    return table, default_recipe(table)
