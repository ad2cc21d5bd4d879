"""What a dataset's goal means: which problem to search, and what to compare a finished formula with."""

from dataclasses import replace
from functools import lru_cache

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.dataset import Dataset
from gpstudio.data.goals import Equation
from gpstudio.expression.algebra import to_sum
from gpstudio.expression.calculus import differentiate, unknown
from gpstudio.expression.clumsiness import Rules
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.rewriting import shortest_form
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Constant, Node, Variable, call, map_leaves
from gpstudio.kernels.evaluation import evaluate
from gpstudio.problem.equations import EquationOnPoints, pose
from gpstudio.problem.framing import frame_residual
from gpstudio.problem.regression import Problem

_POINTS_PER_GAP = 10
_REWRITINGS = 30


class Question:
    """The plain one: a formula for the target."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    def problem(self, with_held_out: bool = False) -> Problem:
        chosen = self._rows(with_held_out)
        columns = {name: self.dataset.columns[name][chosen] for name in self.dataset.inputs}
        return Problem(columns, self.observed[chosen])

    def answer(self, found: Node) -> Node | None:
        """The formula to show for a tree that the search found."""
        return found

    def predicted(self, tree: Node) -> FloatArray:
        """For each row, what the formula says the target is."""
        return evaluate(tree, self.dataset.columns, self.dataset.row_count)

    def training_residuals(self, tree: Node, most: int) -> FloatArray:
        """Of the first training rows, in their order."""
        rows = np.flatnonzero(~self.dataset.held_out)[:most]
        count = rows[-1] + 1
        predicted = self.predicted(tree) if self.dataset.goal else evaluate(tree, self.dataset.columns, count)
        return predicted[rows] - self.observed[rows]

    @property
    def observed(self) -> FloatArray:
        return self.dataset.columns[self.dataset.target]

    def _rows(self, with_held_out: bool) -> BoolArray | slice:
        return slice(None) if with_held_out or not self.dataset.held_out.any() else ~self.dataset.held_out


class EquationQuestion(Question):
    """The target is zero, and a formula's prediction is the residual that it leaves."""

    def __init__(self, dataset: Dataset, equation: Equation) -> None:
        super().__init__(dataset)
        self._points = dataset.columns[dataset.inputs[0]]
        self.equation = pose(equation, dataset.inputs[0])
        self.everywhere: EquationOnPoints = self.equation.on(self._points)

    def problem(self, with_held_out: bool = False) -> Problem:
        return self.equation.on(self._points[self._rows(with_held_out)]).problem

    def answer(self, found: Node) -> Node | None:
        return _unmarked(found)

    def predicted(self, tree: Node) -> FloatArray:
        return self.everywhere.residuals(tree).combined


class IntegralQuestion(Question):
    """The formula's derivative is the target, and the formula is zero at the input's lowest value."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self._name = dataset.inputs[0]
        self._everywhere = self.problem(with_held_out=True)

    def problem(self, with_held_out: bool = False) -> Problem:
        chosen = self._rows(with_held_out)
        columns = {self._name: self.dataset.columns[self._name][chosen]}
        framing, _ = frame_residual(unknown(Variable(self._name), order=1), columns, own_columns=1)
        return Problem(columns, self.observed[chosen], framing)

    def answer(self, found: Node) -> Node | None:
        found = _unmarked(found)
        start = float(evaluate(found, {self._name: self.dataset.columns[self._name].min(keepdims=True)}, 1)[0])
        values = evaluate(found, self.dataset.columns, self.dataset.row_count)
        if not abs(start) > 1e-12 * np.abs(values).max():
            return found
        return call("sub" if start > 0 else "add", found, Constant(abs(start), fixed=True))

    def predicted(self, tree: Node) -> FloatArray:
        return self._everywhere.predicted(tree)


class DerivativeQuestion(Question):
    """The search fits the target itself, which noise disturbs least, and its formulas are differentiated exactly."""

    def answer(self, found: Node) -> Node | None:
        name = self.dataset.inputs[0]
        rules = Rules(FUNCTIONS, [name] if self.dataset.columns[name].min() > 0 else [])
        try:
            return _unmarked(spell(shortest_form(to_sum(differentiate(found, name)), rules, _REWRITINGS), FUNCTIONS))
        except (ArithmeticError, ValueError):
            return None

    def predicted(self, tree: Node) -> FloatArray:
        """The formula's integral, at the height that suits the training rows."""
        name = self.dataset.inputs[0]
        points, places = np.unique(self.dataset.columns[name], return_inverse=True)
        shares, weights = np.polynomial.legendre.leggauss(_POINTS_PER_GAP)
        gaps = np.diff(points)
        areas = np.zeros(len(gaps))
        for share, weight in zip(shares, weights, strict=True):
            areas += weight / 2 * gaps * evaluate(tree, {name: points[:-1] + (share + 1) / 2 * gaps}, len(gaps))
        integral = np.append(0.0, np.cumsum(areas))[places]
        return integral + (self.observed - integral)[self._rows(with_held_out=False)].mean()


def _unmarked(tree: Node) -> Node:
    """Without marks on snapped constants, which stand for error bars that these questions do not have."""
    return map_leaves(tree, lambda leaf: replace(leaf, estimate=None) if isinstance(leaf, Constant) else leaf)


@lru_cache(maxsize=2)
def _framed_question(dataset: Dataset) -> Question:
    return EquationQuestion(dataset, dataset.goal) if isinstance(dataset.goal, Equation) else IntegralQuestion(dataset)


def question_of(dataset: Dataset) -> Question:
    if dataset.goal is None:
        return Question(dataset)
    return DerivativeQuestion(dataset) if dataset.goal == "derivative" else _framed_question(dataset)
