"""The prior that nature does not change its ways just where the data happens to end."""

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node, variables
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate

_PROBES = 256
_REACH = 0.25  # of the way between two rows, by which a probe may lie beyond them
_USUAL_OVERSHOOT = 1.0  # of the target's range
_WORST_OVERSHOOT = 30.0  # as which an undefined value counts
_LEAST_WEIGHT, _WEIGHT_OF_A_ROW = 1.0, 0.03
_MOST_ROWS = 1000
_NEXT_TO_ZERO, _WILD_AT_ZERO = 1e-12, 3.0
_POLE_AT_ZERO = 1.5  # nats; it is small, as many laws have one


class Surroundings:
    """Points a little past the rows. A column that is never negative stays so, and a positive one moves by factors."""

    def __init__(self, problem: Problem) -> None:
        rng, count = np.random.default_rng(0), problem.row_count
        # Rows are taken in an order of their own, so that sorting the table changes nothing.
        rows = np.lexsort([problem.target, *problem.columns.values()])
        starts, ends = rows[rng.integers(count, size=(2, _PROBES))]
        if len(problem.columns) == 1:
            starts, ends = np.resize(rows[[0, -1]], _PROBES), np.resize(rows[[-1, 0]], _PROBES)
        shares = 1 + np.linspace(0, _REACH, _PROBES)
        self._points = {name: _beyond(column, starts, ends, shares) for name, column in problem.columns.items()}
        self._nearness = 1 - (shares - 1) / _REACH / 2
        # Zero is many factors away from a positive column, but may be only a short step from its least value.
        typical = {
            name: np.full(len(problem.names), column[rows[count // 2]]) for name, column in problem.columns.items()
        }
        self._zeros, self._nearness_of_zeros = typical, np.zeros(len(problem.names))
        for place, (name, column) in enumerate(problem.columns.items()):
            if 0 < column.min() < column.max():
                typical[name][place] = _NEXT_TO_ZERO * column.min()
                self._nearness_of_zeros[place] = max(1 - column.min() / np.ptp(column) / _REACH, 0.0)
        self._low, self._high = float(problem.target.min()), float(problem.target.max())

    def penalty(self, tree: Node, rows: float) -> float:
        """In nats. It grows with the rows, since so does what a formula gains by bending to their last few."""
        low, high = self._low, self._high
        if not variables(tree) or low == high:
            return 0.0
        values = evaluate(tree, self._points, _PROBES)
        with np.errstate(all="ignore"):
            overshoots = np.maximum(values - high, low - values) / (high - low)
            if low > 0 or high < 0:  # growth by a steady factor is no blow-up
                factors = np.maximum(
                    np.log(values / max(low, high, key=abs)), -np.log(values / min(low, high, key=abs))
                )
                overshoots = np.fmin(overshoots, 2 * factors / abs(np.log(high / low)))
            at_zeros = evaluate(tree, self._zeros, len(self._zeros))
            is_wild = ~(np.maximum(at_zeros - high, low - at_zeros) < _WILD_AT_ZERO * (high - low))
        at_zero = _POLE_AT_ZERO * float(np.max(self._nearness_of_zeros * is_wild))
        overshoots = np.clip(np.nan_to_num(overshoots, nan=np.inf) / _USUAL_OVERSHOOT, 1.0, _WORST_OVERSHOOT)
        return at_zero + (_LEAST_WEIGHT + _WEIGHT_OF_A_ROW * min(rows, _MOST_ROWS)) * float(
            np.max(self._nearness * np.log(overshoots))
        )


def _beyond(column: FloatArray, starts: np.ndarray, ends: np.ndarray, shares: FloatArray) -> FloatArray:
    first, last = column[starts], column[ends]
    with np.errstate(all="ignore"):
        by_steps, by_factors = first + (last - first) * shares, first * (last / first) ** shares
    if column.min() > 0:  # whichever is nearer
        return np.where(last > first, by_steps, by_factors)
    return np.maximum(by_steps, 0.0) if column.min() == 0 else by_steps
