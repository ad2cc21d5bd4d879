"""Least squares in which some constants are each group's own and the rest are shared.

The normal equations are a block arrow: a small block for each group, bordered by the shared constants. Eliminating the
blocks (the Schur complement) leaves one small system, so time and memory are linear in the rows and the groups.

Constants are held as a table, with a row for each group. Its `centre` holds the shared ones, and for each of the others
the value towards which a penalty may draw the groups.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.tree import Constant, Node, Variable, call, free_constants, map_leaves, variables
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import differentiate_tree, evaluate_trees
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import MACHINE, padded

RIDGE = 1e-13  # on a unit diagonal; it keeps constants that the rows do not determine from making a block singular


class GroupedFormula:
    """A formula on some rows, each of whose free constants is a column. They must all have names."""

    def __init__(self, tree: Node, columns: Mapping[str, FloatArray], groups: IntArray) -> None:
        self.names = [str(one.name) for one in free_constants(tree)]
        self._tree, self._columns = tree, {name: columns[name] for name in variables(tree)}

        def as_column(leaf: Constant | Variable) -> Node:
            if isinstance(leaf, Variable) or leaf.fixed:
                return leaf
            # The derivative by the added zero is that by the column.
            return call("add", Variable(f"[{leaf.name}]"), Constant(0.0, name=leaf.name))

        inputs, self._count = variables(tree), len(groups)
        self._tokens = tokenise(map_leaves(tree, as_column), [*(f"[{name}]" for name in self.names), *inputs])
        self._table = padded(
            [*[groups.astype(float)] * len(self.names), *(columns[name] for name in inputs)], len(groups)
        )
        self._groups = self._table[0].astype(np.intp)

    def values(self, table: FloatArray) -> FloatArray:
        values = np.empty((1, len(self._groups)))
        evaluate_trees(
            scratch(MACHINE), self._tokens, np.array([0, len(self._tokens)]), self._on(table), NO_FRAME, values
        )
        return values[0, : self._count]

    def slopes(self, table: FloatArray) -> FloatArray:
        """A row for each constant."""
        slopes, tokens = np.empty((len(self.names), len(self._groups))), self._tokens
        differentiate_tree(scratch(MACHINE), tokens, self._on(table), NO_FRAME, slopes)
        return slopes[tokens["column"][tokens["is_free"]], : self._count]

    def repeated(self, copies: int, group_count: int) -> "GroupedFormula":
        groups = self._groups[: self._count] + group_count * np.arange(copies)[:, None]
        columns = {name: np.tile(column, copies) for name, column in self._columns.items()}
        return GroupedFormula(self._tree, columns, groups.ravel())

    def _on(self, table: FloatArray) -> FloatArray:
        self._table[: len(self.names)] = table.T[:, self._groups]
        return self._table


class Linearised(NamedTuple):
    """Each group's normal equations, over all the constants."""

    information: FloatArray
    gradient: FloatArray


@dataclass(eq=False)
class GroupedRows:
    """Weighted residuals, sorted by group. Every group has rows."""

    formula: GroupedFormula
    starts: IntArray  # of each group's rows
    target: FloatArray
    weights: FloatArray

    def repeated(self, copies: int) -> "GroupedRows":
        """Each copy of a group is a group of its own."""
        starts = (self.starts + len(self.target) * np.arange(copies)[:, None]).ravel()
        formula = self.formula.repeated(copies, len(self.starts))
        return GroupedRows(formula, starts, np.tile(self.target, copies), np.tile(self.weights, copies))

    def squares(self, table: FloatArray) -> FloatArray:
        """Each group's sum, which is infinite if the formula is undefined there."""
        sums = np.add.reduceat(np.square(self.weights * (self.target - self.formula.values(table))), self.starts)
        return np.where(sums < math.inf, sums, math.inf)

    def linearised(self, table: FloatArray) -> Linearised:
        slopes = self.formula.slopes(table) * self.weights
        slopes = np.where(np.abs(slopes) < 1e140, slopes, 0.0)
        residuals = self.weights * (self.target - self.formula.values(table))
        information = np.array([np.add.reduceat(slopes * one, self.starts, axis=1) for one in slopes]).T
        return Linearised(information, np.add.reduceat(slopes * residuals, self.starts, axis=1).T)


class BlockArrow:
    """The normal equations, factorised. Inverses are covariances for noise of variance one."""

    def __init__(
        self, information: FloatArray, varies: BoolArray, penalties: FloatArray, damping: float = RIDGE
    ) -> None:
        """`penalties` multiply the squared distances from the centre, one for each constant that `varies`."""
        self._own, self._shared, self.penalties = np.flatnonzero(varies), ~varies, penalties
        own, places = self._own, np.arange(len(penalties))
        self.blocks = information[:, own[:, None], own] + np.diag(penalties)
        border = information[:, own] * self._shared
        border[:, places, own] = -penalties
        corner = information.sum(axis=0) * np.outer(self._shared, self._shared)
        corner[own, own] = len(information) * penalties
        self.block_inverses = damped_inverse(self.blocks, damping)
        self.couplings = self.block_inverses @ border  # how each group's constants give way to the centre
        self.schur = corner - np.einsum("gji,gjk->ik", border, self.couplings)
        self.centre_inverse = damped_inverse(self.schur, damping, corner.diagonal())

    def step(self, gradient: FloatArray, offsets: FloatArray) -> tuple[FloatArray, FloatArray]:
        """Of the centre, and of the groups' own constants, which now lie at these `offsets` from it."""
        pulls = self.penalties * offsets
        of_groups, of_centre = gradient[:, self._own] - pulls, gradient.sum(axis=0) * self._shared
        of_centre[self._own] = pulls.sum(axis=0)
        centre = self.centre_inverse @ (of_centre - np.einsum("gji,gj->i", self.couplings, of_groups))
        return centre, np.einsum("gij,gj->gi", self.block_inverses, of_groups) - self.couplings @ centre

    @cached_property
    def offset_variances(self) -> FloatArray:
        """Of each group's own constants, less the centre."""
        through = self.couplings + np.eye(len(self._shared))[self._own]
        return self.block_inverses.diagonal(axis1=1, axis2=2) + ((through @ self.centre_inverse) * through).sum(axis=2)

    @cached_property
    def freedoms(self) -> FloatArray:
        """For each constant by group, how many differences between groups the rows determine, and not the penalty."""
        return np.clip((1 - self.penalties * self.offset_variances).sum(axis=0), 1e-6, len(self.blocks) - 1)

    @cached_property
    def covariances(self) -> FloatArray:
        """Of all the constants in each group's formula."""
        count = len(self._shared)
        through = np.tile(np.eye(count), (len(self.blocks), 1, 1))
        through[:, self._own] = -self.couplings
        covariances = through @ self.centre_inverse @ through.transpose(0, 2, 1)
        covariances[:, self._own[:, None], self._own] += self.block_inverses
        return covariances


def damped_inverse(matrices: FloatArray, damping: float | FloatArray, diagonal: FloatArray | None = None) -> FloatArray:
    """Scaled to a unit diagonal first, so that the sizes and units of the constants play no part."""
    diagonal = matrices.diagonal(axis1=-2, axis2=-1) if diagonal is None else diagonal
    scales = 1 / np.sqrt(np.where(diagonal > 1e-280, diagonal, math.inf))
    outer = scales[..., None] * scales[..., None, :]
    return np.linalg.inv(matrices * outer + damping * np.eye(matrices.shape[-1])) * outer
