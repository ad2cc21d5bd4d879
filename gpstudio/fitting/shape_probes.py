"""Shape constraints as checks on a model's values at a few hundred places, which a fit can be held to."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.tree import Node, variables
from gpstudio.kernels.constrained_fit import MAX_PROBES, PROBES_IN_A_CHECK, Checks
from gpstudio.kernels.evaluation import evaluate
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import rows_to_fit
from gpstudio.task.dataset import Dataset
from gpstudio.task.demands import Box, Demand, Demands

_SCATTERED, _ON_A_FACE = 192, 8
_ALONG_THE_ONLY_LINE, _ALONG_A_LINE, _LINES = 128, 24, 16  # at a density of one
_ON_ALL_LINES = MAX_PROBES // 2
_LEAST_STEP = 1e-4  # of a range; over less, a second difference is mostly rounding
_MARGIN = 1e-6  # in a demand's units: how far inside a limit a fit is put, so that it can be proven to be inside
_OVERSHOOT = 1.3
_ROUNDING = 1e-12

Points = dict[str, FloatArray]


@dataclass(frozen=True, eq=False)
class ShapeProbes:
    """The arrays are those of `Checks`, for values on the target's own scale."""

    points: Points
    places: IntArray
    factors: FloatArray
    limits: FloatArray
    orders: IntArray  # of the derivative that each check stands for

    @classmethod
    def of(cls, demands: Demands, dataset: Dataset, density: int = 1) -> "ShapeProbes":
        rng, box = np.random.default_rng(0), demands.box
        probes = cls(scattered(box, dataset, _SCATTERED * density, rng), *_no_checks())
        along = list(dict.fromkeys(one.input for one in demands.each if one.order))
        is_alone = sum(low < high for low, high in box.values()) == 1
        for name in along or list(box)[:is_alone]:
            stations = stations_along(
                box[name], dataset.columns[name], _ALONG_THE_ONLY_LINE * density if is_alone else _ALONG_A_LINE
            )
            count = 1 if is_alone else max(min(_LINES * density, _ON_ALL_LINES // len(along) // len(stations)), 1)
            lines = lines_through(scattered(box, dataset, count, rng), name, stations)
            places = probes.count + np.arange(count * len(stations)).reshape(count, -1)
            probes = probes._with_points(lines)
            for demand in (one for one in demands.each if one.order and one.input == name):
                probes = probes._with_checks(demand, places)
        everywhere = np.arange(probes.count)
        for demand in (one for one in demands.each if one.is_point):
            # A margin there would push the model off a point that lies on a bound.
            everywhere = everywhere[~are_within(demand.box, probes.points)[everywhere]]
            first, count = probes.count, _ON_A_FACE if any(low < high for low, high in demand.box.values()) else 1
            probes = probes._with_points(scattered(demand.box, dataset, count, rng))
            probes = probes._with_checks(demand, first + np.arange(count)[:, None])
        for demand in (one for one in demands.each if not (one.order or one.is_point)):
            probes = probes._with_checks(demand, everywhere[:, None])
        return probes

    @classmethod
    def on_grid(cls, each: Sequence[Demand], stations: Points) -> "ShapeProbes":
        places = np.arange(math.prod(map(len, stations.values())))
        points, stride, lines = {}, len(places), {"": places[:, None]}
        for name, own in stations.items():
            stride //= len(own)
            points[name] = own[places // stride % len(own)]
            lines[name] = places.reshape(-1, len(own), stride).swapaxes(1, 2).reshape(-1, len(own))
        probes = cls(points, *_no_checks())
        for demand in each:
            probes = probes._with_checks(demand, lines[demand.input])
        return probes

    @property
    def count(self) -> int:
        return len(next(iter(self.points.values())))

    def rule_out(self, tree: Node) -> bool:
        """Whether it plainly fails some check, which is far quicker to see than by a proof."""
        terms = self.factors * (values := evaluate(tree, self.points, self.count))[self.places]
        with np.errstate(all="ignore"):
            levels, doubts = terms.sum(axis=1), _ROUNDING * np.abs(terms).sum(axis=1)
            fails = (levels + doubts < self.limits[:, 0]) | (levels - doubts > self.limits[:, 1])
        return bool(fails.any() or np.isnan(values).any())

    def with_place(
        self, demand: Demand, place: Mapping[str, float], tree: Node, shortfall: float, margin: float
    ) -> "ShapeProbes":
        """With one more check, where this tree was found to fall short. It asks for more than what was lacking."""
        points = {name: np.array([place.get(name, low)]) for name, (low, _) in demand.box.items()}
        if demand.order:
            low, high = demand.box[demand.input]
            reach = _LEAST_STEP * (high - low) * demand.order
            first = min(max(points[demand.input][0] - reach / 2, low), high - reach)
            points = lines_through(
                points, demand.input, np.linspace(first, first + reach, demand.order + 1).clip(low, high)
            )
        longer = self._with_points(points)._with_checks(demand, self.count + np.arange(demand.order + 1)[None])
        if not demand.is_point:
            level = float(longer.factors[-1] @ evaluate(tree, longer.points, longer.count)[longer.places[-1]])
            low, high, _ = longer.limits[-1]
            change = _OVERSHOOT * shortfall / demand.unit + margin
            longer.limits[-1, :2] = (level + change, high) if level - low < high - level else (low, level - change)
        return longer

    def checks(self, columns: Sequence[FloatArray], scale: float = 1.0) -> Checks:
        """For a program that reads these columns, and whose values are the model's over `scale`."""
        probes = rows_to_fit(list(columns), np.zeros(self.count), 1.0, NO_FRAME)
        return Checks(probes, self.places, self.factors * scale, self.limits)

    def through(self, left: Node, target: str, typical: float, spread: float) -> "ShapeProbes":
        """For values of a target line's left side, which has this spread. Checks that do not carry over are dropped."""
        kept = self.orders <= (variables(left) == (target,))
        places, factors, limits, orders = self.places[kept], self.factors[kept], self.limits[kept], self.orders[kept]
        points = {name: column[places[:, 1]] for name, column in self.points.items()}

        def carried(values: FloatArray) -> FloatArray:
            return evaluate(left, points | {target: values}, len(values))

        usual, are_values = np.full(len(places), typical), orders == 0
        direction = np.sign(carried(usual * (1 + _LEAST_STEP)) - carried(usual)) * math.copysign(1, typical)
        for side, no_limit in enumerate((-math.inf, math.inf)):
            given = limits[:, side] / factors[:, 1]
            with np.errstate(invalid="ignore"):  # past a pole of the left side, a limit means nothing
                is_reached = direction * (carried(given) - carried(usual)) * (given - usual) >= 0
            limits[are_values, side] = np.where(is_reached, direction * carried(given) / spread, no_limit)[are_values]
        factors[are_values, 1] = 1 / spread
        limits[:, 2] = np.minimum(limits[:, 2], (limits[:, 1] - limits[:, 0]) / 2)
        return ShapeProbes(self.points, places, factors * np.nan_to_num(direction)[:, None], limits, orders)

    def _with_points(self, points: Points) -> "ShapeProbes":
        return replace(self, points={name: np.append(column, points[name]) for name, column in self.points.items()})

    def _with_checks(self, demand: Demand, lines: IntArray) -> "ShapeProbes":
        """One for each run of neighbours on each line that lies within its box, by divided differences."""
        if lines.shape[1] <= demand.order:
            return self
        runs = np.lib.stride_tricks.sliding_window_view(lines, demand.order + 1, axis=1).reshape(-1, demand.order + 1)
        runs = runs[are_within(demand.box, self.points)[runs].all(axis=1)]
        weights = np.full(runs.shape, math.factorial(demand.order) / demand.unit)
        for shift in range(1, demand.order + 1):
            stations = self.points[demand.input][runs]
            weights /= stations - np.roll(stations, shift, axis=1)
        # The kernel judges a check's rounding by its middle term, so that one is never padding.
        padding = ((0, 0), (int(demand.order < 2), int(demand.order == 0)))
        low, high = demand.low / demand.unit, demand.high / demand.unit
        limits = np.tile([low, high, min(_MARGIN, (high - low) / 2)], (len(runs), 1))
        return ShapeProbes(
            self.points,
            np.vstack([self.places, np.pad(runs, padding, "edge")]),
            np.vstack([self.factors, np.pad(weights, padding)]),
            np.vstack([self.limits, limits]),
            np.append(self.orders, np.full(len(runs), demand.order)),
        )


def _no_checks() -> tuple[IntArray, FloatArray, FloatArray, IntArray]:
    shape = 0, PROBES_IN_A_CHECK
    return np.empty(shape, np.int64), np.empty(shape), np.empty((0, 3)), np.empty(0, np.int64)


def are_within(box: Box, points: Points) -> BoolArray:
    return np.asarray(np.all([(low <= points[name]) & (points[name] <= high) for name, (low, high) in box.items()], 0))


def scattered(box: Box, dataset: Dataset, count: int, rng: np.random.Generator) -> Points:
    """In turn: a corner, where a formula most often goes wrong, a row, any place, and one that is near a corner."""
    kinds, rows, points = np.arange(count) % 4, rng.integers(dataset.row_count, size=count), {}
    for number, (name, (low, high)) in enumerate(box.items()):
        is_high = np.arange(count) // 4 >> number & 1 if number < 2 else rng.integers(2, size=count)
        anywhere = low + (high - low) * rng.uniform(-0.25, 1.25, count)
        corners, inwards = np.where(is_high, high, low), np.where(is_high, low - high, high - low)
        choices = [corners, dataset.columns[name][rows], anywhere, corners + inwards * 10 ** rng.uniform(-3, 0, count)]
        points[name] = np.choose(kinds, choices).clip(low, high)
    return points


def stations_along(ends: tuple[float, float], column: FloatArray, count: int) -> FloatArray:
    """About so many rising values of an input: evenly spread, where its rows lie, and crowding towards its ends."""
    low, high = ends
    if low == high:
        return np.array([low])
    near = np.geomspace(2 * _LEAST_STEP, 0.02, count // 10)
    of_rows = (np.quantile(column, np.linspace(0, 1, count // 3)) - low) / (high - low)
    shares = (np.linspace(0, 1, count // 2), of_rows.clip(0, 1), near, 1 - near)
    steps = np.round(np.concatenate(shares) / _LEAST_STEP) * _LEAST_STEP
    return np.unique(np.where(steps < 1, low + (high - low) * steps, high).clip(low, high))


def lines_through(points: Points, name: str, stations: FloatArray) -> Points:
    """Each point in turn, with one input at every station."""
    lines = {other: np.repeat(column, len(stations)) for other, column in points.items()}
    return lines | {name: np.tile(stations, len(points[name]))}
