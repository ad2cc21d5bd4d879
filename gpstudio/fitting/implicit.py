"""Fitting F(x) = constant, by the distances of the rows from the level set.

A row's distance is Sampson's: the residual over the gradient's length. Neither the scale of F nor the columns' units
change it, so F gains nothing by being small.
"""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.expression.tree import (
    Constant,
    Node,
    Variable,
    call,
    free_constants,
    map_leaves,
    with_free_constants,
)
from gpstudio.fitting.problem import Problem, fixed_choice
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.evaluation import evaluate, jacobian
from gpstudio.kernels.fitting import NO_EVOLUTION, Fit

_EXACT_DISTANCE = 1e-13  # of the columns' sizes
_ROWS_A_GROUP = 8  # that a sample leaves each of its groups, on average
_FIRST_DAMPING, _MOST_DAMPING = 1e-9, 1e3
_NO_GAIN = 1 - 1e-5
_SAME_ORDER = 0.9999  # the rank correlation of a formula with a function of itself
_RANK = 1e-13  # a direction with less than this share of the largest slope is not determined


class Projection(NamedTuple):
    """Where the rows lie beside a formula's level sets."""

    levels: FloatArray  # the constant of each group
    distances: FloatArray  # signed, in the columns' standard deviations; NaN where it is undefined or flat
    steepness: FloatArray  # the gradient's length
    normals: FloatArray  # its direction, with a line for each column


@dataclass(eq=False)
class ImplicitProblem(Problem):
    """The target is zero, and a formula's prediction is each row's distance from its group's level set."""

    groups: IntArray = field(kw_only=True)  # each row's; all 0 if there are none
    scales: FloatArray = field(kw_only=True)  # each column's unit of distance

    @classmethod
    def of(cls, columns: Mapping[str, FloatArray], groups: IntArray) -> Self:
        """A column's scale is its spread within the groups. So one that describes whole groups adds no slope."""
        firsts, places = np.unique(groups, return_index=True, return_inverse=True)[1:]
        offsets = [column - column[firsts][places] for column in columns.values()]
        scales = [root_mean_square(one - (np.bincount(places, one) / np.bincount(places))[places]) for one in offsets]
        return cls(dict(columns), np.zeros(len(groups)), groups=groups, scales=np.array(scales))

    def __post_init__(self) -> None:
        super().__post_init__()
        self.is_constant = False
        sizes = [root_mean_square(self.columns[name]) / scale for name, scale in self.varying.items()]
        self.exact_loss = (_EXACT_DISTANCE * max(sizes, default=1.0)) ** 2 / 100
        self.tidy_exact_loss = 100 * self.exact_loss

    @property
    def varying(self) -> dict[str, float]:
        """The scales of the columns that have one."""
        return {name: float(scale) for name, scale in zip(self.names, self.scales, strict=True) if scale}

    @cached_property
    def group_count(self) -> int:
        return len(np.unique(self.groups))

    def on_rows(self, chosen: IntArray) -> "ImplicitProblem":
        return replace(
            self,
            columns={name: column[chosen] for name, column in self.columns.items()},
            target=self.target[chosen],
            weights=None if self.weights is None else self.weights[chosen],
            groups=self.groups[chosen],
        )

    def thinned(self, row_count: int) -> "ImplicitProblem":
        """A row that is alone in its group would show nothing, so among many groups only the largest are kept."""
        if self.row_count <= row_count:
            return self
        sizes = np.bincount(self.groups)
        count = max(row_count // _ROWS_A_GROUP, math.ceil(row_count / sizes.max()))
        rows = np.flatnonzero(np.isin(self.groups, np.argsort(-sizes, kind="stable")[:count]))
        return self.on_rows(rows[fixed_choice(len(rows), row_count)] if len(rows) > row_count else rows)

    def shuffled(self, row_count: int) -> "ImplicitProblem":
        """Decoys: points that take each column from another row of one group, and so obey no law."""
        random, sizes = np.random.default_rng(0), np.bincount(self.groups)
        order = np.lexsort((random.random(self.row_count), self.groups))
        groups = self.groups[random.integers(self.row_count, size=row_count)]
        starts, sizes = (np.cumsum(sizes) - sizes)[groups], sizes[groups]
        # One of the group's rows, and others at equal steps from it, which are distinct if there are enough.
        places = random.integers(sizes)
        steps = 1 + random.integers(np.maximum((sizes - 1) // (len(self.names) - 1), 1))
        columns = {
            name: column[order[starts + (places + number * steps) % sizes]]
            for number, (name, column) in enumerate(self.columns.items())
        }
        return replace(self, columns=columns, target=np.zeros(row_count), weights=None, groups=groups)

    def moved(self, normals: FloatArray, distances: FloatArray | float) -> dict[str, FloatArray]:
        shifts = self.scales[:, None] * normals * distances
        return {name: column + shift for (name, column), shift in zip(self.columns.items(), shifts, strict=True)}

    def values_and_slopes(
        self, tree: Node, columns: Mapping[str, FloatArray] | None = None
    ) -> tuple[FloatArray, FloatArray]:
        """The formula on each row, and its gradient in units of distance, with a line for each column."""
        columns, (shifted, used) = columns or self.columns, _with_shifts(tree)
        slopes = np.zeros((len(self.names), self.row_count))
        slopes[[self.names.index(name) for name in used]] = jacobian(shifted, columns, self.row_count).T
        return evaluate(tree, columns, self.row_count), slopes * self.scales[:, None]

    def project(
        self, tree: Node, levels: FloatArray | None = None, columns: Mapping[str, FloatArray] | None = None
    ) -> Projection:
        """Onto the given levels. A group that has none, or NaN, gets the one that fits it best."""
        with np.errstate(all="ignore"):
            values, slopes = self.values_and_slopes(tree, columns)
            steepness = np.hypot.reduce(np.abs(slopes))
            steepness[(steepness == 0) | ~np.isfinite(steepness + values)] = np.nan
            if levels is not None:
                levels = np.append(levels, np.full(max(self.groups.max() + 1 - len(levels), 0), np.nan))
            if levels is None or np.isnan(levels[self.groups]).any():
                own = self._group_means(
                    np.nan_to_num(values), self._pulls(steepness), 0 if levels is None else len(levels)
                )
                levels = own if levels is None else np.where(np.isnan(levels), own, levels)
            return Projection(levels, (values - levels[self.groups]) / steepness, steepness, slopes / steepness)

    def predicted(self, tree: Node) -> FloatArray:
        return self.project(tree).distances

    @np.errstate(all="ignore")
    def fit(self, tree: Node, steps: int = 40, evolution: Evolution = NO_EVOLUTION) -> Fit:
        """Levenberg-Marquardt on the distances, with the levels solved for at each step."""
        values = np.array([one.value for one in free_constants(tree)])
        units = np.where(values == 0, 1.0, np.abs(values))
        projection, damping = self.project(tree), _FIRST_DAMPING
        loss = self.loss_of(projection)
        if not (len(values) and math.isfinite(loss)):
            return Fit(tree, loss, units, np.zeros((len(values), len(values))))
        slopes = self._slopes(tree, projection, units)
        for _ in range(steps):
            lengths = np.abs(slopes).max(axis=0) + 1e-300
            left, sizes, right = np.linalg.svd(slopes / lengths, full_matrices=False)
            pulls, before = left.T @ self.weighted(projection.distances), loss
            while loss == before and damping < _MOST_DAMPING:
                trial_values = values - units / lengths * (right.T @ (pulls * sizes / (sizes**2 + damping**2)))
                trial = with_free_constants(tree, trial_values.tolist())
                if (trial_loss := self.loss_of(projected := self.project(trial))) < loss:
                    tree, values, projection, loss = trial, trial_values, projected, trial_loss
                damping = damping / 30 if loss < before else max(damping * 30, sizes[-1])
                if trial_loss * _NO_GAIN <= before <= trial_loss:
                    break
            if not loss < _NO_GAIN * before:
                break
            slopes = self._slopes(tree, projection, units)
        inverse = _inverse(slopes)
        return Fit(tree, loss, units, self.row_count * inverse @ inverse.T)

    def influences(self, tree: Node) -> FloatArray:
        """How far each row moves each free constant, and then the level if there is only one. A line for each."""
        projection, count = self.project(tree), len(free_constants(tree))
        pulls = self._pulls(projection.steepness) / self._pulls(projection.steepness).sum()
        moves = np.empty((0, self.row_count))
        if count:
            moves = -_inverse(self._slopes(tree, projection, np.ones(count))) * projection.distances
        through_constants = pulls @ jacobian(tree, self.columns, self.row_count) @ moves
        return np.vstack([moves, pulls * projection.steepness * projection.distances + through_constants])

    def loss_of(self, projection: Projection) -> float:
        with np.errstate(all="ignore"):
            loss = float(np.square(self.weighted(projection.distances)).mean())
        return loss if math.isfinite(loss) else math.inf

    def _slopes(self, tree: Node, projection: Projection, units: FloatArray) -> FloatArray:
        """Of the weighted distances, by each constant. Taken at the nearest points of the level set, they allow for
        the change of the gradient too.
        """
        with np.errstate(all="ignore"):
            slopes = jacobian(tree, self.moved(projection.normals, -projection.distances), self.row_count).T
            pulls = self._pulls(projection.steepness)
            centred = [self.weighted(one - self._group_means(one, pulls)[self.groups]) for one in slopes]
            return np.nan_to_num(np.array(centred) * units[:, None] / projection.steepness, posinf=0.0, neginf=0.0).T

    def _pulls(self, steepness: FloatArray) -> FloatArray:
        """Each row's weight in its group's level."""
        return np.nan_to_num(np.square(self.weighted(np.fmin.reduce(steepness) / steepness)))

    def _group_means(self, values: FloatArray, pulls: FloatArray, count: int = 0) -> FloatArray:
        return np.bincount(self.groups, values * pulls, count) / np.bincount(self.groups, pulls, count)


def autocorrelation_of(distances: FloatArray) -> float:
    return float(distances[1:] @ distances[:-1] / (distances @ distances or 1.0))


def are_in_one_order(values: FloatArray, others: FloatArray) -> bool:
    """Whether one only rises, or only falls, with the other."""
    known = np.isfinite(values) & np.isfinite(others)
    if known.sum() < 3:
        return False
    ranks = [np.argsort(np.argsort(one[known], kind="stable")) for one in (values, others)]
    return bool(abs(np.corrcoef(ranks[0], ranks[1])[0, 1]) > _SAME_ORDER)


def _inverse(slopes: FloatArray) -> FloatArray:
    """The pseudo-inverse, whatever the sizes of the columns. A constant that has no slope gets zeros."""
    lengths = np.abs(slopes).max(axis=0) + 1e-300
    result: FloatArray = np.linalg.pinv(slopes / lengths, rcond=_RANK) * ((lengths > 1e-150) / lengths)[:, None]
    return result


@lru_cache(maxsize=8)
def _with_shifts(tree: Node) -> tuple[Node, list[str]]:
    """The formula with no free constant but a zero added to each column, by which the kernels can differentiate."""

    def shifted(leaf: Constant | Variable) -> Node:
        return (
            call("add", leaf, Constant(0.0, name=leaf.name))
            if isinstance(leaf, Variable)
            else Constant(leaf.value, True)
        )

    result = map_leaves(tree, shifted)
    return result, [str(one.name) for one in free_constants(result)]
