"""The problem of bringing a formula, or a frame around it, closest to a target in squared error."""

import math
from functools import cache, cached_property

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.errors import InputError
from gpstudio.expression.tree import Node
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import evaluate, evaluate_trees
from gpstudio.kernels.fitting import Fit, fit_tree
from gpstudio.kernels.machine import MACHINE, Rows, rows_to_fit
from gpstudio.kernels.polish import Effort
from gpstudio.problem.framing import UNFRAMED, Framing

# Forms are bred and tidied on a sample of at most this many rows.
SAMPLE_ROWS = 4096
_EXACT_LOSS = 1e-26
_ROUNDINGS_IN_AN_EXACT_FIT = 8


class Problem:
    """A loss is the mean squared error over the target's variance, so that a constant model has a loss of one."""

    def __init__(self, columns: dict[str, FloatArray], target: FloatArray, framing: Framing = UNFRAMED) -> None:
        if len(target) == 0:
            raise InputError("There are no rows to search on.")
        self.columns = columns
        self.names = tuple(columns)
        self.target = target
        self.framing = framing
        self.row_count = len(target)
        self.is_constant = not framing and bool(target.min() == target.max())
        self.mean = float(target[0]) if self.is_constant else float((target / self.row_count).sum())
        self.spread = framing.scale or root_mean_square(target - self.mean) or abs(self.mean) or 1.0
        rounding = _ROUNDINGS_IN_AN_EXACT_FIT * math.ulp(1.0) * root_mean_square(target) / self.spread
        self.exact_loss = max(_EXACT_LOSS, rounding**2)  # at or below this, a fit is exact
        self.tidy_exact_loss = 100 * self.exact_loss  # the same with room for rounding the constants

    @cached_property
    def sample(self) -> "Problem":
        """The same problem on a fixed random choice of its rows, in their order."""
        return self.thinned(SAMPLE_ROWS)

    @cached_property
    def positive_names(self) -> frozenset[str]:
        return frozenset(name for name, column in self.columns.items() if column.min() > 0)

    def thinned(self, row_count: int) -> "Problem":
        if self.row_count <= row_count:
            return self
        chosen = _fixed_choice(self.row_count, row_count)
        columns = {name: column[chosen] for name, column in self.columns.items()}
        return Problem(columns, self.target[chosen], self.framing.on_rows(chosen))

    @cached_property
    def rows(self) -> Rows:
        """Weighted so that their sum of squared residuals is the loss."""
        weight = 1 / (self.spread * math.sqrt(self.row_count))
        return rows_to_fit([*self.columns.values(), *self.framing.columns], self.target, weight, self.framing.record)

    def predicted(self, tree: Node) -> FloatArray:
        """The tree's values in the frame, if there is one."""
        if not self.framing:
            return evaluate(tree, self.columns, self.row_count)
        tokens, values = tokenise(tree, self.names), np.empty((1, len(self.rows.target)))
        evaluate_trees(scratch(MACHINE), tokens, np.array([0, len(tokens)]), self.rows.columns, self.rows.frame, values)
        return values[0, : self.row_count]

    def residuals(self, tree: Node) -> FloatArray:
        return self.predicted(tree) - self.target

    def fit(self, tree: Node, steps: int = 40) -> Fit:
        return fit_tree(tree, self.names, self.rows, Effort(steps, 1e-7, 1e-8 * self.exact_loss))


@cache
def _fixed_choice(available: int, wanted: int) -> IntArray:
    return np.sort(np.random.default_rng(0).choice(available, wanted, replace=False))
