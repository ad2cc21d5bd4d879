"""Shapes that contradict each other, which are refused, and shapes that the data contradicts, which are pointed out."""

import math
from collections.abc import Sequence
from itertools import combinations, pairwise

import numpy as np
from scipy.optimize import Bounds, LinearConstraint, lsq_linear, milp
from scipy.sparse import csr_array

from gpstudio.arrays import FloatArray
from gpstudio.errors import InputError
from gpstudio.fitting.problem import fixed_choice
from gpstudio.fitting.shape_probes import ShapeProbes, are_within
from gpstudio.task.dataset import Dataset
from gpstudio.task.demands import Demand, Demands
from gpstudio.wording import listed, quoted

_LARGEST_GRID = 2048
_MOST_ROWS, _MOST_TERMS, _MOST_SEGMENTS, _ROWS_FOR_A_TERM = 2000, 200, 6, 5
# To contradict a shape plainly, the data must do so by this many standard errors, and by much: what keeping to it adds
# to the squared error must be these shares of what a free fit leaves, and of the target's variance.
_STANDARD_ERRORS, _SHARE_OF_THE_MISFIT, _SHARE_OF_THE_VARIANCE = 5.0, 0.25, 0.01


def check_compatible(demands: Demands) -> None:
    """Raises InputError unless some function could meet them all."""
    for one, other in combinations(demands.each, 2):
        if (one.order, other.order, one.input) == (1, 1, other.input) and one.shape.low != other.shape.low:
            raise InputError(f"Only a model without {one.input} is both {_named([one, other])}. Take out that input.")
    bounds = [one for one in demands.each if not (one.order or one.is_point)]
    for bound in bounds:
        for other in (one for one in demands.each if not one.order):
            meets = all(low <= other.box[name][0] <= high for name, (low, high) in bound.box.items())
            if meets and max(bound.low, other.shape.low) > min(bound.high, other.shape.high):
                raise InputError(f"No model can keep {_named([bound, other])}.")
    if not _can_be_met(conflict := list(demands.each), demands):
        for demand in demands.each:
            rest = [one for one in conflict if one is not demand]
            conflict = conflict if _can_be_met(rest, demands) else rest
        raise InputError(f"No model can keep {_named(conflict)} at once.")


def _can_be_met(each: Sequence[Demand], demands: Demands) -> bool:
    """Whether any values will do on the grid through the points, which is a linear programme."""
    points = [one for one in each if one.is_point]
    stations = {name: np.array(ends[:1]) for name, ends in demands.box.items()}
    for name, ends in demands.box.items():
        if own := [one.box[name][0] for one in points if one.box[name] != ends]:
            stations[name] = np.unique([*ends, *own])
    if len(points) < 2 or math.prod(map(len, stations.values())) > _LARGEST_GRID:
        return True
    probes = ShapeProbes.on_grid(each, stations)
    checks, size = np.indices(probes.places.shape)[0].ravel(), np.abs(probes.factors).max(axis=1)
    sums = csr_array(
        ((probes.factors / size[:, None]).ravel(), (checks, probes.places.ravel())), (len(size), probes.count)
    )
    low, high = probes.limits[:, :2].T / size / points[0].unit
    result = milp(np.zeros(probes.count), constraints=LinearConstraint(sums, low, high), bounds=Bounds())
    return bool(result.status != 2)  # infeasible


def contradicted(demands: Demands, dataset: Dataset) -> list[Demand]:
    """Those that the training rows plainly go against, as judged by a sum of one broken line for each input."""
    rows = np.flatnonzero(~dataset.held_out)
    rows = rows[fixed_choice(len(rows), _MOST_ROWS)] if len(rows) > _MOST_ROWS else rows
    columns, target = (
        {name: dataset.columns[name][rows] for name in dataset.inputs},
        dataset.columns[dataset.target][rows],
    )
    if len(columns) > min(len(rows) - 3, _MOST_TERMS) or not demands.each:
        return []
    fit = _AdditiveFit(columns, target)
    return [one for one in demands.each if fit.goes_against(one)]


def contradiction_note(demands: Demands, dataset: Dataset) -> str:
    against = contradicted(demands, dataset)
    return f"The data plainly goes against {_named(against)}." if against else ""


def _named(demands: Sequence[Demand]) -> str:
    return listed(list(dict.fromkeys(quoted(one.shape.text) for one in demands)))


class _AdditiveFit:
    def __init__(self, columns: dict[str, FloatArray], target: FloatArray) -> None:
        self._columns, self._centre, self._scale = columns, target.mean(), np.ptp(target) or abs(target[0]) or 1.0
        self._target = (target - self._centre) / self._scale
        terms = min(len(target) // _ROWS_FOR_A_TERM, _MOST_TERMS)
        shares = np.linspace(0, 1, 1 + min(max(terms // len(columns), 1), _MOST_SEGMENTS))
        knots = {name: np.unique(np.quantile(column, shares)) for name, column in columns.items()}
        self._segments = [(name, *ends) for name in columns for ends in pairwise(knots[name])]
        self._terms = self._ramps(columns)
        self._coefficients = np.linalg.lstsq(self._terms, self._target)[0]
        self._misfit = float(np.square(self._terms @ self._coefficients - self._target).sum())
        self._variance = self._misfit / max(len(target) - self._terms.shape[1], 1)

    def _ramps(self, columns: dict[str, FloatArray], curved: str = "") -> FloatArray:
        """A term for the slope of each segment. Along `curved`, each is for the change of slope at its start."""
        terms = [
            (columns[name].clip(start, math.inf if name == curved else stop) - start) / np.ptp(self._columns[name])
            for name, start, stop in self._segments
        ]
        return np.column_stack([*terms, np.ones(len(self._target))])

    def goes_against(self, demand: Demand) -> bool:
        added = self._cost_of_trend(demand) if demand.order else self._cost_of_limits(demand)
        return added > max(
            _STANDARD_ERRORS**2 * self._variance,
            _SHARE_OF_THE_MISFIT * self._misfit,
            _SHARE_OF_THE_VARIANCE * float(self._target @ self._target),
        )

    def _cost_of_trend(self, demand: Demand) -> float:
        (low, high), first = demand.box[demand.input], self._columns[demand.input].min()
        is_held = [
            name == demand.input
            and (low <= start and stop <= high if demand.order == 1 else max(low, first) < start < high)
            for name, start, stop in self._segments
        ]
        limits = [
            np.where([*is_held, False], *pair) for pair in ((demand.shape.low, -np.inf), (demand.shape.high, np.inf))
        ]
        terms = self._ramps(self._columns, demand.input if demand.order == 2 else "")
        return float(2 * lsq_linear(terms, self._target, limits, method="bvls").cost) - self._misfit

    def _cost_of_limits(self, demand: Demand) -> float:
        """On the rows that it concerns. One counts as far as both it and the fit lie outside, so noise does not."""
        low, high = ((limit - self._centre) / self._scale for limit in (demand.low, demand.high))
        if demand.is_point:
            return self._cost_of_point(demand, low)
        fitted, rows = self._terms @ self._coefficients, are_within(demand.box, self._columns)
        misses = np.minimum(*(np.abs(values - values.clip(low, high)) for values in (fitted, self._target)))
        return float(np.square(misses[rows]).sum())

    def _cost_of_point(self, demand: Demand, value: float) -> float:
        """It counts as one row would. The data says nothing of a point beyond it."""
        moved = {name: column.clip(*demand.box[name]) for name, column in self._columns.items()}
        if any(
            moved[name].min() < column.min() or moved[name].max() > column.max()
            for name, column in self._columns.items()
        ):
            return 0.0
        return float(self._ramps(moved).mean(axis=0) @ self._coefficients - value) ** 2
