"""Proving that a formula is finite, or meets a demand, on a whole box of inputs: intervals, with subdivision.

A part of the box that the bounds do not settle is split, up to a limit. So a true claim may stay unproven, and a false
one is never proven.
"""

import math
from collections.abc import Callable, Mapping
from functools import reduce
from itertools import compress
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.intervals import Interval, add, exactly, multiply, negative, subtract
from gpstudio.expression.tape import Tape
from gpstudio.expression.tree import Node, size, variables
from gpstudio.task.demands import Box, Demand

_MOST_ROUNDS = 24
# The parts that one claim may look at. A longer formula is slower and matters less, so it gets fewer.
_MOST_PARTS, _LEAST_PARTS, _SHORT = 2**16, 2**11, 12
_PARTS_AT_ONCE = 128  # fewer take no less time, so a few open parts are split several times over
_WIDE_RATIO = 8.0  # of its ends, from which a side is split by factors


class Doubt(NamedTuple):
    """Where a claim could not be proven."""

    place: dict[str, float]  # in the inputs that matter
    shortfall: float = 0.0  # by how much a demand is missed there, if it is known to be


class _Parts(NamedTuple):
    """Boxes, with a row for each input and a column for each box."""

    low: FloatArray
    high: FloatArray

    @property
    def middles(self) -> FloatArray:
        return (self.low / 2 + self.high / 2).clip(self.low, self.high)


class _Outcome(NamedTuple):
    parts: _Parts
    are_open: BoolArray
    urgencies: FloatArray  # of splitting each side
    shortfalls: FloatArray  # at the middles


class Prover:
    def __init__(self, tree: Node) -> None:
        self._most_parts = max(_MOST_PARTS * min(_SHORT / size(tree), 1.0) ** 2, _LEAST_PARTS)
        self._tape, self._names = Tape(), variables(tree)
        self._formula = self._tape.written(tree)

    def doubt_of_finiteness(self, box: Box) -> Doubt | None:
        """None if every step of the formula is defined on all of the box."""
        steps, widths = self._tape.steps_of(self._formula), self._widths(box)

        def examine(parts: _Parts) -> _Outcome:
            found = self._tape.enclosures(steps, self._as_inputs(parts))
            are_open, to_blame = np.zeros(parts.low.shape[1], bool), np.zeros(parts.low.shape, bool)
            for step in steps:
                if (fails_first := ~found[step].is_finite & ~are_open).any():
                    are_open |= fails_first
                    to_blame[[name in self._tape.suspects(step) for name in self._names]] |= fails_first
            return _Outcome(parts, are_open, to_blame * (parts.high - parts.low) / widths, np.zeros(len(are_open)))

        return self._subdivided(box, examine, only_to_blame=True)

    def doubt_of(self, demand: Demand) -> Doubt | None:
        """None if it is met. The formula must be finite on its box."""
        quantity = self._formula
        for _ in range(demand.order):
            quantity = self._tape.slope(quantity, demand.input)
        steps = self._tape.steps_of(quantity)
        whole = self._tape.enclosures(steps, self._as_inputs(self._whole(demand.box)))[quantity]
        if np.all(whole.low >= demand.low) and np.all(whole.high <= demand.high):
            return None
        limits = ((1.0, demand.low), (-1.0, -demand.high))
        doubts = (self._doubt_of_least(quantity, *limit, demand.box) for limit in limits if limit[1] > -math.inf)
        return next(filter(None, doubts), None)

    def _doubt_of_least(self, quantity: int, sign: float, least: float, box: Box) -> Doubt | None:
        """Of the claim that sign*quantity >= least."""
        tape, widths = self._tape, self._widths(box)
        slopes = [tape.slope(quantity, name) for name in self._names]
        own_steps, steps = tape.steps_of(quantity), tape.steps_of(quantity, *slopes)

        def signed(interval: Interval, parts: _Parts) -> Interval:
            low, high = interval if sign > 0 else negative(interval)
            return Interval(np.broadcast_to(low, parts.low.shape[1:]), np.broadcast_to(high, parts.low.shape[1:]))

        def examine(parts: _Parts) -> _Outcome:
            found = tape.enclosures(steps, self._as_inputs(parts))
            # Slopes tell nothing across a pole of the quantity itself.
            is_regular = reduce(np.logical_and, (found[step].is_finite for step in own_steps))
            gradient = np.array([signed(found[slope], parts) for slope in slopes]).reshape(-1, 2, parts.low.shape[1])
            lowest, highest = (
                np.where(is_regular, gradient[:, 0], -np.inf),
                np.where(is_regular, gradient[:, 1], np.inf),
            )
            # Along a side on which the quantity does not turn, its least value is at one end.
            rises, falls = lowest >= 0, (highest <= 0) & (lowest < 0)
            parts = _Parts(np.where(falls, parts.high, parts.low), np.where(rises, parts.low, parts.high))
            middles = _Parts(parts.middles, parts.middles)
            by_mean_value = at_middles = signed(tape.enclosures(own_steps, self._as_inputs(middles))[quantity], parts)
            changes = multiply(Interval(lowest, highest), subtract(Interval(*parts), exactly(middles.low)))
            for change in zip(*changes, strict=True):
                by_mean_value = add(by_mean_value, Interval(*change))
            is_met = (signed(found[quantity], parts).low >= least) | (by_mean_value.low >= least)
            smears = changes.high - changes.low
            urgencies = np.where(np.isfinite(smears).all(axis=0), smears, (parts.high - parts.low) / widths)
            return _Outcome(parts, ~is_met, urgencies, least - at_middles.high)

        return self._subdivided(box, examine)

    def _subdivided(self, box: Box, examine: Callable[[_Parts], _Outcome], only_to_blame: bool = False) -> Doubt | None:
        parts, budget = self._whole(box), self._most_parts
        with np.errstate(all="ignore"):
            for _ in range(_MOST_ROUNDS):
                budget -= parts.low.shape[1]
                parts, are_open, urgencies, shortfalls = examine(parts)
                if not are_open.any():
                    return None
                parts = _Parts(parts.low[:, are_open], parts.high[:, are_open])
                urgencies, shortfalls = urgencies[:, are_open], shortfalls[are_open]
                worst = int(shortfalls.argmax())
                place = dict(zip(self._names, parts.middles[:, worst].tolist(), strict=True))
                if only_to_blame and urgencies[:, worst].any():
                    place = dict(compress(place.items(), urgencies[:, worst]))
                doubt = Doubt(place, max(float(shortfalls[worst]), 0.0))
                if doubt.shortfall or 2 * len(shortfalls) > budget or not urgencies.any(axis=0).all():
                    break
                parts, urgencies = _halved(parts, urgencies)
                while 2 * parts.low.shape[1] <= _PARTS_AT_ONCE:
                    parts, urgencies = _halved(parts, urgencies)
        return doubt

    def _whole(self, box: Box) -> _Parts:
        ends = np.array([box[name] for name in self._names], float).reshape(-1, 2)
        return _Parts(ends[:, :1], ends[:, 1:])

    def _widths(self, box: Box) -> FloatArray:
        low, high = self._whole(box)
        return np.where(high > low, high - low, 1.0)

    def _as_inputs(self, parts: _Parts) -> Mapping[str, Interval]:
        return {name: Interval(*ends) for name, *ends in zip(self._names, *parts, strict=True)}


def _halved(parts: _Parts, urgencies: FloatArray) -> tuple[_Parts, FloatArray]:
    """Each across its most urgent side. A side that holds zero is cut there, since so many formulas change there."""
    low, high = parts
    is_cut = np.arange(len(low))[:, None] == urgencies.argmax(axis=0)
    cuts = np.where((low > 0) & (high > _WIDE_RATIO * low), np.sqrt(low) * np.sqrt(high), parts.middles)
    cuts = np.where((low < 0) & (high > 0), 0.0, cuts)
    halves = _Parts(np.hstack([low, np.where(is_cut, cuts, low)]), np.hstack([np.where(is_cut, cuts, high), high]))
    return halves, np.tile(np.where(is_cut, urgencies / 2, urgencies), 2)
