"""Small tables, datasets and projects for tests."""

import numpy as np

from gpstudio.data.table import Table
from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import score
from gpstudio.project.project import Project
from gpstudio.search.results import Snapshot
from gpstudio.task.dataset import Dataset
from gpstudio.task.holdout import Holdout
from gpstudio.task.recipe import Recipe


def project_of(columns, formulas=(), held_out=0.0):
    """The last of the labelled columns is the target. The formulas, as text or trees, make the front of one run."""
    table = Table.from_arrays(columns.values(), list(columns), name="table.csv")
    *inputs, target = table.identifiers
    holdout = Holdout(rule="last", fraction=held_out) if held_out else Holdout()
    project = Project(table, Recipe(target=target, inputs=tuple(inputs), holdout=holdout))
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
