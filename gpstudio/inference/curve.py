"""A model of one input as a curve: its values, its area, its peak, and where it takes a value."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.analysis.ranges import training_ranges
from gpstudio.arrays import FloatArray
from gpstudio.errors import InputError
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.tree import Node
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset
from gpstudio.wording import counted

# Places from 0 to 1, which crowd towards the ends, where curves of doses and times change fastest.
_NEAR_AN_END = np.geomspace(1e-12, 1 / 128, 90, endpoint=False)
_SHARES = np.concatenate([[0.0], _NEAR_AN_END, np.linspace(1 / 128, 127 / 128, 505), 1 - _NEAR_AN_END[:29:-1], [1.0]])
_BEYOND = np.geomspace(1e-4, 1e3, 256)  # spans of the data
_TAIL = np.geomspace(1, 1e12, 160)
_RULES = [np.polynomial.legendre.leggauss(points) for points in (4, 7)]
_SAME_AREA = 1e-4


@dataclass(frozen=True, eq=False)
class Curve:
    tree: Node
    input: str
    low: float  # of the training rows
    high: float
    group: float = math.nan  # its place among the labels

    @classmethod
    def of(cls, model: Model, dataset: Dataset, purpose: str) -> "Curve":
        ranges = training_ranges(model, dataset)
        if len(ranges) != 1:
            raise InputError(
                f"{purpose} needs a curve of one input, and this model has {counted(len(ranges), 'input')}."
            )
        ((name, (low, high)),) = ranges.items()
        return cls(model.tree, name, low, high)

    def columns(self, x: FloatArray) -> dict[str, FloatArray]:
        return {self.input: x, GROUP: np.full(len(x), self.group)}

    def __call__(self, x: FloatArray) -> FloatArray:
        return evaluate(self.tree, self.columns(x), len(x))

    def slopes(self, x: FloatArray) -> FloatArray:
        return evaluate(self._derivative, self.columns(x), len(x))

    def area(self, low: float, high: float) -> float:
        """NaN if it does not converge. The upper limit may be infinite."""
        span = high - low if high < math.inf else max(self.high - low, self.high - self.low)
        edges = low + span * (_SHARES if high < math.inf else np.append(_SHARES, _TAIL[1:]))
        halves = np.diff(edges)[:, None] / 2
        rough, fine = (
            (self((edges[:-1, None] + halves * (1 + nodes)).ravel()).reshape(len(halves), -1) * halves) @ weights
            for nodes, weights in _RULES
        )
        doubt = np.abs(fine - rough).sum() + (np.abs(fine[-10:]).sum() if high == math.inf else 0.0)
        return float(fine.sum()) if doubt <= _SAME_AREA * np.abs(fine).sum() else math.nan

    def turn(self, sign: int, low: float, high: float) -> float:
        """The place of the highest peak, or for -1 of the lowest trough. NaN if there is none between the ends."""
        x = low + (high - low) * _SHARES
        slopes = sign * self.slopes(x)
        if not len(turns := np.flatnonzero((slopes[:-1] > 0) & (slopes[1:] <= 0) & (np.roll(slopes, -2)[:-1] < 0))):
            return math.nan
        best = int(turns[np.argmax(sign * self(x[turns]))])
        return _root(self.slopes, x[best], x[best + 1])

    def inverse(self, value: float, low: float | None = None, high: float | None = None) -> float:
        """NaN unless the curve takes the value exactly once, between the ends or else on `grid`."""
        x = self.grid if low is None or high is None else low + (high - low) * _SHARES
        place = int(only_crossings(self(x), np.array([value]))[0])
        return _root(lambda at: self(at) - value, x[place], x[place + 1]) if place >= 0 else math.nan

    @cached_property
    def grid(self) -> FloatArray:
        """Over the data, and beyond each end for as long as the curve keeps its direction there."""
        span = self.high - self.low

        def onwards(end: float, side: int) -> FloatArray:
            x = np.append(end, end + side * span * _BEYOND)
            if side * end < 0:  # zero is often the end of the curve, and small values matter
                x = side * np.unique(side * np.append(x, [0.0, *end * np.geomspace(1e-9, 0.9, 90)]))
            steps = np.sign(np.diff(self(x)))
            return x[1 : 1 + int(np.cumprod(steps == steps[0]).sum())]

        return np.concatenate([onwards(self.low, -1)[::-1], self.low + span * _SHARES, onwards(self.high, 1)])

    @cached_property
    def _derivative(self) -> Node:
        return differentiate(self.tree, self.input)


def only_crossings(values: FloatArray, levels: FloatArray) -> np.ndarray:
    """For each level, the step of `values` in which it is crossed. -1 unless there is exactly one."""
    steps = np.flatnonzero(np.isfinite(np.diff(values)))
    lows, highs = np.minimum(values[steps], values[steps + 1]), np.maximum(values[steps], values[steps + 1])
    counts, places = np.zeros(len(levels), int), np.zeros(len(levels), int)
    # Steps that begin below a level, less those that end below it too. Their numbers add up alike.
    for sign, ends in ((1, lows), (-1, highs)):
        order = np.argsort(ends)
        below = np.searchsorted(ends[order], levels)
        counts += sign * below
        places += sign * np.append(0, np.cumsum(steps[order]))[below]
    return np.where(counts == 1, places, -1)


def _root(function: Callable[[FloatArray], FloatArray], low: float, high: float) -> float:
    for _ in range(3):
        values = function(x := np.linspace(low, high, 64))
        place = int(np.argmax(np.sign(values[1:]) != np.sign(values[0])))
        low, high = x[place : place + 2]
    return float(low + (high - low) * values[place] / ((values[place] - values[place + 1]) or math.inf))
