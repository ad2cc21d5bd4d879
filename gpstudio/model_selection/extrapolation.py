"""The prior that nature does not change its ways just where the data happens to end."""

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.expression.tree import Node, variables
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate

_PROBES = 256
_REACH = 0.25  # of the way between two rows, by which a probe may lie beyond them
_WORST_OVERSHOOT = 30.0  # in ranges of the target
# Nats for each factor e by which a formula overshoots that range. Steady growth pays only the first.
_ANY_OVERSHOOT, _BLOW_UP, _BLOW_UP_FOR_EACH_ROW, _MOST_ROWS = 0.8, 1.0, 0.03, 1000
# These cost little, since many laws end at the edge of a root's domain, or have a pole at zero.
_UNDEFINED, _POLE_AT_ZERO = 1.5, 1.5
_NEXT_TO_ZERO, _WILD_AT_ZERO = 1e-12, 3.0


class Surroundings:
    """Points a little past the rows. A column that is never negative stays so, and a positive one moves by factors."""

    def __init__(self, problem: Problem) -> None:
        rng, count, columns = np.random.default_rng(0), problem.row_count, problem.columns
        # Rows are taken in an order of their own, so that sorting the table changes nothing.
        rows = np.lexsort([problem.target, *columns.values()])
        starts, ends = rows[rng.integers(count, size=(2, _PROBES))]
        if len(columns) == 1:
            starts, ends = np.resize(rows[[0, -1]], _PROBES), np.resize(rows[[-1, 0]], _PROBES)
        shares = 1 + np.linspace(0, _REACH, _PROBES)
        self._points = {name: _beyond(column, starts, ends, shares) for name, column in columns.items()}
        self._nearness = 1 - (shares - 1) / _REACH / 2
        # Zero is many factors away from a positive column, but may be only a short step from its least value.
        self._zeros = {name: np.full(len(columns), column[rows[count // 2]]) for name, column in columns.items()}
        self._nearness_of_zeros = np.zeros(len(columns))
        for place, (name, column) in enumerate(columns.items()):
            if 0 < column.min() < column.max():
                self._zeros[name][place] = _NEXT_TO_ZERO * column.min()
                self._nearness_of_zeros[place] = max(1 - column.min() / np.ptp(column) / _REACH, 0.0)
        self._low, self._high = float(problem.target.min()), float(problem.target.max())

    def penalty(self, tree: Node, rows: float) -> float:
        """In nats. That of a blow-up grows with the rows, as does what a formula gains by bending to their last few."""
        low, high = self._low, self._high
        if not variables(tree) or low == high:
            return 0.0
        values = evaluate(tree, self._points, _PROBES)
        with np.errstate(all="ignore"):
            overshoots = unsteady = self._overshoots(values)
            if low > 0 or high < 0:
                factors = np.maximum(np.log(values / max(low, high, key=abs)), np.log(min(low, high, key=abs) / values))
                unsteady = np.fmin(overshoots, 2 * factors / abs(np.log(high / low)))
            is_wild_at_zero = ~(self._overshoots(evaluate(tree, self._zeros, len(self._zeros))) < _WILD_AT_ZERO)
        return (
            _ANY_OVERSHOOT * self._worst(overshoots)
            + (_BLOW_UP + _BLOW_UP_FOR_EACH_ROW * min(rows, _MOST_ROWS)) * self._worst(unsteady)
            + _UNDEFINED * float(np.max(self._nearness * np.isnan(values)))
            + _POLE_AT_ZERO * float(np.max(self._nearness_of_zeros * is_wild_at_zero))
        )

    def _overshoots(self, values: FloatArray) -> FloatArray:
        return np.maximum(values - self._high, self._low - values) / (self._high - self._low)

    def _worst(self, overshoots: FloatArray) -> float:
        return float(np.max(self._nearness * np.log(np.nan_to_num(overshoots).clip(1.0, _WORST_OVERSHOOT))))


def _beyond(column: FloatArray, starts: IntArray, ends: IntArray, shares: FloatArray) -> FloatArray:
    first, last = column[starts], column[ends]
    with np.errstate(all="ignore"):
        by_steps, by_factors = first + (last - first) * shares, first * (last / first) ** shares
    if column.min() > 0:  # whichever is nearer
        return np.where(last > first, by_steps, by_factors)
    return np.maximum(by_steps, 0.0) if column.min() == 0 else by_steps
