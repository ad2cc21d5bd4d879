"""The problem of predicting one column from others with the least squared error."""

import math
from functools import cache, cached_property

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.data.dataset import Dataset
from gpstudio.errors import InputError
from gpstudio.expression.tree import Node
from gpstudio.kernels.fitting import Fit, fit_tree
from gpstudio.kernels.machine import Rows, rows_to_fit
from gpstudio.kernels.polish import Effort

# Forms are bred and tidied on a sample of at most this many rows.
SAMPLE_ROWS = 4096
_EXACT_LOSS = 1e-26
_ROUNDINGS_IN_AN_EXACT_FIT = 8


class Problem:
    """A loss is the mean squared error over the target's variance, so that a constant model has a loss of one."""

    def __init__(self, columns: dict[str, FloatArray], target: FloatArray) -> None:
        if len(target) == 0:
            raise InputError("There are no rows to search on.")
        self.columns = columns
        self.names = tuple(columns)
        self.target = target
        self.row_count = len(target)
        self.is_constant = bool(target.min() == target.max())
        self.mean = float(target[0]) if self.is_constant else float((target / self.row_count).sum())
        self.spread = root_mean_square(target - self.mean) or abs(self.mean) or 1.0
        rounding = _ROUNDINGS_IN_AN_EXACT_FIT * math.ulp(1.0) * root_mean_square(target) / self.spread
        self.exact_loss = max(_EXACT_LOSS, rounding**2)  # at or below this, a fit is exact

    @classmethod
    def of(cls, dataset: Dataset, with_held_out: bool = False) -> "Problem":
        chosen = slice(None) if with_held_out or not dataset.held_out.any() else ~dataset.held_out
        columns = {name: dataset.columns[name][chosen] for name in dataset.inputs}
        return cls(columns, dataset.columns[dataset.target][chosen])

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
        return Problem({name: column[chosen] for name, column in self.columns.items()}, self.target[chosen])

    @cached_property
    def rows(self) -> Rows:
        """Weighted so that their sum of squared residuals is the loss."""
        return rows_to_fit(list(self.columns.values()), self.target, 1 / (self.spread * math.sqrt(self.row_count)))

    def fit(self, tree: Node, steps: int = 40) -> Fit:
        return fit_tree(tree, self.names, self.rows, Effort(steps, 1e-7, 1e-8 * self.exact_loss))


@cache
def _fixed_choice(available: int, wanted: int) -> IntArray:
    return np.sort(np.random.default_rng(0).choice(available, wanted, replace=False))
