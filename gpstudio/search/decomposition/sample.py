"""The rows that a decomposition works on."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate, jacobian
from gpstudio.noise.rounding import rounding_deviations
from gpstudio.search.decomposition.scales import Envelope, middle

TARGET = "the target"  # no column's identifier has a space
_MOST_ROWS = 512
_FINEST = 1e-13  # what a few dozen operations on doubles keep


@dataclass(frozen=True)
class Sample:
    columns: Mapping[str, FloatArray]  # the inputs, and the target as TARGET
    precision: float  # the share of a value that may be rounding error

    @cached_property
    def inputs(self) -> dict[str, FloatArray]:
        return {name: column for name, column in self.columns.items() if name != TARGET}

    @cached_property
    def row_count(self) -> int:
        return len(self.columns[TARGET])

    @cached_property
    def envelope(self) -> Envelope:
        return Envelope(np.array(list(self.inputs.values())))

    def values(self, tree: Node) -> FloatArray:
        return evaluate(tree, self.columns, self.row_count)

    def slopes(self, tree: Node) -> FloatArray:
        """A row for each free constant."""
        return jacobian(tree, self.columns, self.row_count).T


def sample_of(problem: Problem, rng: np.random.Generator) -> Sample:
    """Some rows are always left out, since other rows lead to other look-alikes."""
    rows = rng.permutation(problem.row_count)[: min(_MOST_ROWS, problem.row_count * 9 // 10)]
    columns = {name: column[rows] for name, column in problem.columns.items()}
    varying = {name: column for name, column in columns.items() if column.min() < column.max()}
    return Sample((varying or columns) | {TARGET: problem.target[rows]}, precision_of(problem.target))


def precision_of(target: FloatArray) -> float:
    return max(middle(rounding_deviations(target) / np.maximum(np.abs(target), 1e-300)), _FINEST)
