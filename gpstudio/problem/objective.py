"""What a finished formula's constants minimise: the chosen loss, on the scale that the target line compares on."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.choices.losses import Loss
from gpstudio.data.dataset import Dataset
from gpstudio.errors import InputError
from gpstudio.expression.calculus import ONE, differentiate, substituted
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.printer import format_as_typed
from gpstudio.expression.tree import (
    Constant,
    Node,
    Variable,
    call,
    free_constants,
    map_leaves,
    with_constants_of,
    with_free_constants,
)
from gpstudio.kernels.evaluation import evaluate
from gpstudio.problem.losses import MEASURES, is_root_mean_square
from gpstudio.problem.regression import Problem, fixed_choice
from gpstudio.problem.templates import matched
from gpstudio.wording import counted

# Forms are found on a sample, and their constants are then fitted on up to this many rows.
MOST_FITTED_ROWS = 2**17
_MOST_REWEIGHTED_ROWS = 2**14  # the same for a loss that takes dozens of fits
_CLASS_ROUNDS = 15
_SURE_SCORE = 30.0  # beyond this, a logistic is as good as 0 or 1
_HALVINGS = 5
_NO_GAIN = 1 - 1e-7


@dataclass(eq=False)
class Objective:
    problem: Problem  # least squares on the compared scale, with each row's weight
    loss: Loss = "squared"
    counts: FloatArray | None = None
    name: str = ""  # of the target
    left: Node | None = None  # what is compared, as a formula of the target, if not the target itself

    @classmethod
    def of(cls, dataset: Dataset, with_held_out: bool = False) -> "Objective":
        rows, name, statement = _fitted_rows(dataset, with_held_out), dataset.target, dataset.statement
        columns = {column: dataset.columns[column][rows] for column in dataset.inputs}
        target, counts = dataset.columns[name][rows], None if dataset.weights is None else dataset.weights[rows]
        deviations = (
            np.abs(target) if dataset.loss == "relative" else None if dataset.errors is None else dataset.errors[rows]
        )
        left, resolution = statement.left if statement and statement.is_transformed else None, dataset.resolution
        if left := call("log", Variable(name)) if dataset.loss == "logarithmic" else left:
            table = columns | {name: target}
            target, resolution = _checked_left_side(left, name, table), 0.0
            if deviations is not None:
                deviations = deviations * np.abs(evaluate(differentiate(left, name), table, len(target)))
                if not np.all(deviations > 0):
                    raise InputError("The left side is flat or steep on some row, so its errors cannot be worked out.")
        weights = None if counts is None else np.sqrt(counts)
        if deviations is not None:
            weights = (1.0 if weights is None else weights) * (deviations.min() / deviations)
        problem = Problem(
            columns, target, weights=weights, bounds=statement.bounds if statement else {}, resolution=resolution
        )
        return cls(problem, dataset.loss, counts, name, left)

    @property
    def is_least_squares(self) -> bool:
        return is_root_mean_square(self.loss)

    @property
    def is_plain(self) -> bool:
        """Whether it is the mean squared error of the target itself."""
        return self.loss == "squared" and self.left is None and self.problem.weights is None

    @property
    def allows_outliers(self) -> bool:
        return self.loss != "log-loss" and MEASURES[self.loss].allows_outliers

    def compared(self, tree: Node) -> Node:
        """A formula for the target as one for the left side. It has the same free constants, in the same order."""
        return tree if self.left is None else _through(self.left, self.name, tree)

    def scores(self, tree: Node) -> Node:
        """A formula for a chance as one for its log odds."""
        chance = Variable(self.name)
        return _through(call("log", call("div", chance, call("sub", ONE, chance))), self.name, tree)

    def residuals(self, tree: Node) -> FloatArray:
        """Each on the scale of its row's error, but with no regard to how many rows it counts as."""
        return self.row_scales * (self.problem.predicted(self.compared(tree)) - self.problem.target)

    @cached_property
    def row_scales(self) -> FloatArray | float:
        scales = 1.0 if self.problem.weights is None else self.problem.weights
        return scales if self.counts is None else scales / np.sqrt(self.counts / self.counts.mean())

    def error(self, tree: Node) -> float:
        """Relative to the target's spread. For classes it is the inverse of the chance of a typical row."""
        with np.errstate(all="ignore"):
            if self.loss == "log-loss":
                margins = (2 * self.problem.target - 1) * self.problem.predicted(self.scores(tree))
                error = float(np.exp(np.average(np.logaddexp(0.0, -margins), weights=self.counts)))
            else:
                residuals = self.residuals(tree) / self.problem.spread
                error = MEASURES[self.loss].error(residuals, self.counts) if np.isfinite(residuals).all() else math.inf
        return error if math.isfinite(error) else math.inf

    def fit(self, tree: Node, steps: int = 40) -> Node:
        """Improve the free constants from where they stand."""
        if not free_constants(tree):
            return tree
        if self.is_least_squares:
            return with_constants_of(self.problem.fit(self.compared(tree), steps).tree, tree)
        with np.errstate(all="ignore"):  # a round that overflows is simply not taken
            if self.loss == "log-loss":
                return self._descend(tree, [0.0] * _CLASS_ROUNDS, self._towards_classes)
            return self._descend(tree, list(MEASURES[self.loss].sharpness), self._towards_measure)

    def _descend(self, start: Node, rounds: list[float], step: Callable[[Node, float], Node]) -> Node:
        """Reweighted least squares. A round that makes things much worse is shortened, and the best fit is kept."""
        best = tree = start
        record = error = self.error(start)
        for number, sharpness in enumerate(rounds if 0 < error < math.inf else ()):
            before, after = (
                np.array([one.value for one in free_constants(end)]) for end in (tree, step(tree, sharpness))
            )
            # Early rounds aim at a smoothed loss, which may lie a little uphill on the true one.
            tolerated = error * (1 + 1 / sharpness if sharpness > 1 else 1)
            for halving in range(_HALVINGS):
                trial = with_free_constants(tree, (before + (after - before) / 2**halving).tolist())
                if (trial_error := self.error(trial)) < tolerated:
                    tree, error = trial, trial_error
                    break
            if error < _NO_GAIN * record:
                best, record = tree, error
            elif error == 0 or sharpness == rounds[number - 1]:
                break
        return best

    def _towards_measure(self, tree: Node, sharpness: float) -> Node:
        approximate, residuals = MEASURES[self.loss].approximation, self.residuals(tree)
        assert approximate
        weights, reach = approximate(residuals, self.counts, sharpness)
        target = self.problem.target + (1 - reach) * residuals / self.row_scales
        return replace(self.problem, target=target, weights=weights * self.row_scales).fit(self.compared(tree), 2).tree

    def _towards_classes(self, tree: Node, sharpness: float) -> Node:
        """Fisher's scoring."""
        formula, classes = self.scores(tree), self.problem.target
        scores = self.problem.predicted(formula)
        chances = 1 / (1 + np.exp(-scores.clip(-_SURE_SCORE, _SURE_SCORE)))
        variances = chances * (1 - chances)
        weights = np.sqrt(variances * (1.0 if self.counts is None else self.counts))
        return (
            replace(self.problem, target=scores + (classes - chances) / variances, weights=weights).fit(formula, 2).tree
        )


def _fitted_rows(dataset: Dataset, with_held_out: bool) -> IntArray:
    most = MOST_FITTED_ROWS if is_root_mean_square(dataset.loss) else _MOST_REWEIGHTED_ROWS
    rows = np.arange(dataset.row_count) if with_held_out else np.flatnonzero(~dataset.held_out)
    return rows[fixed_choice(len(rows), most)] if len(rows) > most else rows


def _checked_left_side(left: Node, name: str, table: dict[str, FloatArray]) -> FloatArray:
    target = table[name]
    values, undone = evaluate(left, table, len(target)), solved_for(name, left, left)
    if undefined := int(np.isnan(values).sum()):
        raise InputError(f"{format_as_typed(left)} is undefined on {counted(undefined, 'row')}. Filter those out.")
    assert undone
    if not np.allclose(evaluate(undone, table, len(target)), target, rtol=1e-6, atol=1e-6 * np.abs(target).max()):
        raise InputError(
            f"{name} cannot be worked back from {format_as_typed(left)} on every row, as a sign or a turn is lost."
        )
    return values


def _through(left: Node, name: str, tree: Node) -> Node:
    """`left` with the tree for its variable. Where the tree ends by undoing `left`, both are left out."""
    inverse = solved_for(name, left, Variable("the rest"))
    if inverse and (inside := matched(inverse, tree, ["the rest"])):
        return inside["the rest"]
    # `left` may hold its variable twice, and names keep the two copies' constants as one.
    numbers = count()

    def named(leaf: Constant | Variable) -> Node:
        is_nameless = isinstance(leaf, Constant) and not (leaf.fixed or leaf.name)
        return replace(leaf, name=f"number {next(numbers)}") if is_nameless else leaf

    return substituted(left, {name: map_leaves(tree, named)})
