"""The curves that show an answer to an equation, or a derivative or integral, for the window and the report alike."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.equations import ReadEquation
from gpstudio.expression.tree import Node
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.formulations.goals import EquationFormulation
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset

_CURVE_POINTS = 600
_WIDEST_DOMAIN_SHOWN = 1e3

Points = tuple[FloatArray, FloatArray]


@dataclass(frozen=True, eq=False)
class Drawing:
    title: str
    x_label: str
    y_label: str
    line: Points | None = None
    rows: FloatArray | None = None  # a value for each row of the dataset, along its input
    roots: FloatArray | None = None


def answer_drawing(tree: Node, dataset: Dataset, roots: Sequence[Node] = ()) -> Drawing:
    """The formula over its domain. For a number, the equation's two sides' difference, with `roots` marked."""
    if dataset.task.seeks_roots and dataset.task.equation:
        return roots_drawing(dataset.task.equation.read(), roots or [tree])
    name = dataset.inputs[0]
    grid = np.linspace(dataset.columns[name].min(), dataset.columns[name].max(), _CURVE_POINTS)
    title = dataset.task.calculus.capitalize() or "Solution"
    line = grid, evaluate(tree, {name: grid}, _CURVE_POINTS)
    return Drawing(title, dataset.labels[name], dataset.labels[dataset.target], line)


def check_drawing(tree: Node, dataset: Dataset) -> Drawing:
    """What the formula leaves of its equation, or how it gives back the data that it was derived from."""
    formulation, along = formulate(dataset), dataset.labels[dataset.inputs[0]]
    if isinstance(formulation, EquationFormulation):
        return Drawing(
            "Residual", along, "Left side − right side", rows=formulation.everywhere.residuals(tree).at_points
        )
    points, first = np.unique(dataset.columns[dataset.inputs[0]], return_index=True)
    title = "Its integral, over the data" if dataset.task.calculus == "derivative" else "Its derivative, over the data"
    measured = dataset.labels[dataset.target].removeprefix(f"{dataset.task.calculus} of ")
    return Drawing(title, along, measured, (points, formulation.predicted(tree)[first]), formulation.observed)


def roots_drawing(equation: ReadEquation, roots: Sequence[Node]) -> Drawing:
    values = np.array([evaluate(root, {}, 1)[0] for root in roots])
    low, high = equation.domain[equation.unknown]
    if high - low > _WIDEST_DOMAIN_SHOWN:
        near = values if len(values) else np.clip([-5.0, 5.0], low, high)
        margin = 0.3 * (np.ptp(near) or abs(near[0]) or 3.0)
        low, high = max(low, near.min() - margin), min(high, near.max() + margin)
    grid = np.linspace(low, high, _CURVE_POINTS)
    line = grid, evaluate(equation.residual, {equation.unknown: grid}, _CURVE_POINTS)
    return Drawing("Roots on the curve", equation.unknown, "Left side − right side", line, roots=values)


def root_value(tree: Node) -> float:
    return float(evaluate(tree, {}, 1)[0])
