"""Solving an equation, and finding the derivative or integral of a table."""

from dataclasses import replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.algebra import to_sum
from gpstudio.expression.calculus import differentiate, unknown
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.readability import Rules
from gpstudio.expression.rewriting import shortest_form
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Constant, Node, Variable, call, map_leaves
from gpstudio.fitting.equations import EquationOnPoints, pose
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.framing import frame_residual
from gpstudio.fitting.objective import MOST_FITTED_ROWS, Objective
from gpstudio.fitting.problem import SAMPLE_ROWS, Problem, fixed_choice
from gpstudio.kernels.evaluation import evaluate
from gpstudio.noise.model import NoiseModel
from gpstudio.noise.row_order import row_orders
from gpstudio.task.dataset import Dataset
from gpstudio.task.goals import Equation

_POINTS_PER_GAP = 10
_REWRITINGS = 30


class IndirectFormulation(Formulation):
    """Its objective is the problem that is searched, which is not one for the answer itself."""

    def objective_on(self, with_held_out: bool) -> Objective:
        problem = self._problem(self._rows(with_held_out)).thinned(MOST_FITTED_ROWS)
        orders = () if self.task.equation else row_orders([*problem.columns.values()], problem.target, has_clock=False)
        return Objective(problem, NoiseModel(problem.target, spread=problem.spread, orders=orders))

    def fitted_answer(self, found: Node) -> Node | None:
        return self.answer(self.objective.fit(found, 4) if self.objective.problem.row_count > SAMPLE_ROWS else found)

    def training_values(self, tree: Node) -> FloatArray:
        """What the formula says the target is, on the objective's rows."""
        values = self.predicted(tree)[self._rows(with_held_out=False)]
        return values[fixed_choice(len(values), MOST_FITTED_ROWS)] if len(values) > MOST_FITTED_ROWS else values

    def _problem(self, chosen: BoolArray | slice) -> Problem:
        return Problem(
            {name: self.dataset.columns[name][chosen] for name in self.dataset.inputs}, self.observed[chosen]
        )

    def _rows(self, with_held_out: bool) -> BoolArray | slice:
        return slice(None) if with_held_out or not self.dataset.held_out.any() else ~self.dataset.held_out


class EquationFormulation(IndirectFormulation):
    """The target is zero, and a formula's prediction is the residual that it leaves."""

    def __init__(self, dataset: Dataset, equation: Equation) -> None:
        super().__init__(dataset)
        self._points = dataset.columns[dataset.inputs[0]]
        self.equation = pose(equation, dataset.inputs[0])
        self.everywhere: EquationOnPoints = self.equation.on(self._points)

    def _problem(self, chosen: BoolArray | slice) -> Problem:
        return self.equation.on(self._points[chosen]).problem

    def answer(self, found: Node) -> Node | None:
        return _unmarked(found)

    def predicted(self, tree: Node) -> FloatArray:
        return self.everywhere.residuals(tree).combined


class IntegralFormulation(IndirectFormulation):
    """The formula's derivative is the target, and the formula is zero at the input's lowest value."""

    def __init__(self, dataset: Dataset) -> None:
        super().__init__(dataset)
        self._name = dataset.inputs[0]
        self._everywhere = self._problem(slice(None))

    def _problem(self, chosen: BoolArray | slice) -> Problem:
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


class DerivativeFormulation(IndirectFormulation):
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
