"""What a target line allows its constants: a range for each, and an order between some."""

import math
from collections.abc import Collection, Iterable, Mapping
from graphlib import CycleError, TopologicalSorter

from gpstudio.errors import InputError
from gpstudio.expression.tree import Constant, Node, call
from gpstudio.wording import listed

UNBOUNDED = (-math.inf, math.inf)


class Bounds(dict[str, tuple[float, float]]):
    """The range of each constant that has any bound, narrowed by what the order implies. Lower constants come first."""

    def __init__(
        self, ranges: Mapping[str, tuple[float, float]] | None = None, order: Iterable[tuple[str, str]] = ()
    ) -> None:
        """`order` holds pairs of a lower and a higher constant. Raises InputError if no values meet the bounds."""
        ranges, pairs = ranges or {}, list(order)
        below = {name: [lower for lower, higher in pairs if higher == name] for pair in pairs for name in pair}
        try:
            names = list(TopologicalSorter({name: [] for name in ranges} | below).static_order())
        except CycleError as error:
            raise InputError(f"The bounds between {listed(sorted(set(error.args[1])))} go in a circle.") from None
        super().__init__({name: ranges.get(name, UNBOUNDED) for name in names})
        self.order = tuple((lower, name) for name in names for lower in below.get(name, ()))
        for lower, higher in self.order:
            self[higher] = max(self[higher][0], self[lower][0]), self[higher][1]
        for lower, higher in reversed(self.order):
            self[lower] = self[lower][0], min(self[lower][1], self[higher][1])
        for name, (low, high) in self.items():
            if low > high:
                raise InputError(f"No value of {name} meets its bounds.")

    def among(self, names: Collection[str]) -> "Bounds":
        ranges = {name: ends for name, ends in self.items() if name in names}
        return Bounds(ranges, (pair for pair in self.order if set(pair) <= set(ranges)))

    def clipped(self, values: Mapping[str, float]) -> dict[str, float]:
        """Each value within its range, and raised to any that must be lower."""
        inside = dict(values)
        for name in filter(values.__contains__, self):
            inside[name] = min(max(values[name], self[name][0]), self[name][1])
        for lower, higher in self.order:
            if lower in inside and higher in inside:
                inside[higher] = max(inside[higher], inside[lower])
        return inside

    def clamped(self, constants: Mapping[str, Node]) -> dict[str, Node]:
        """`clipped` as formulas. Past a bound a constant has no slope, so a fit leaves it and moves the others."""
        boxed = dict(constants)
        for name in filter(constants.__contains__, self):
            for function, end in zip(("max", "min"), self[name], strict=True):
                if math.isfinite(end):
                    boxed[name] = call(function, boxed[name], Constant(end, fixed=True))
        # Each lower constant is written once, however many chains lead down to it.
        lowers: dict[str, dict[str, None]] = {name: {} for name in self}
        for lower, higher in self.order:
            lowers[higher] |= {lower: None} | lowers[lower]
        inside = dict(boxed)
        for name in filter(constants.__contains__, self):
            for lower in filter(constants.__contains__, lowers[name]):
                inside[name] = call("max", inside[name], boxed[lower])
        return inside

    def holding(self, values: Mapping[str, float]) -> list[str]:
        """The constants that stand at an end of their range, or level with one that they are ordered against."""
        level = {name for pair in self.order for name in pair if values.get(pair[0], math.nan) == values.get(pair[1])}
        return [name for name, value in values.items() if value in self.get(name, ()) or name in level]
