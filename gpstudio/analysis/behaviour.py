"""Where a model turns, changes sign or blows up, each with the shape constraint that would forbid it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.analysis.proof import Prover
from gpstudio.arrays import FloatArray
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import Node, variables
from gpstudio.fitting.shape_probes import Points, lines_through, scattered, stations_along
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset
from gpstudio.task.demands import Box, box_of, spread_of
from gpstudio.task.shapes import FINITE
from gpstudio.wording import listed

_LINES, _STATIONS = 48, 600
_BEYOND = 0.25  # of an input's range: how far past the rows a pole is still worth a word
_NO_CHANGE = 1e-9  # of the target's spread
_RESOLUTION = 1e-6  # of an input's range, below which a place is told as zero


@dataclass(frozen=True)
class Quirk:
    sentence: str
    shape: str
    range: str = ""  # that the shape needs, if the present one does not reach the place


def quirks_of(tree: Node, dataset: Dataset, ranges: Sequence[str] = ()) -> list[Quirk]:
    """Over the stated ranges, or else the data's. Poles are found by intervals, and the rest along lines."""
    box, least = box_of(dataset, ranges), _NO_CHANGE * spread_of(dataset)
    starts = scattered(box, dataset, _LINES if len(variables(tree)) > 1 else 1, np.random.default_rng(0))
    turns, changes_of_sign = [], []
    for name in variables(tree):
        stations = stations_along(box[name], dataset.columns[name], _STATIONS)
        points = lines_through({used: starts[used] for used in variables(tree)}, name, stations)
        values = evaluate(tree, points, len(points[name])).reshape(-1, len(stations))
        sweep = _Sweep(name, points, box, values, least)
        turns.append(sweep.turn())
        changes_of_sign.append(sweep.change_of_sign(dataset.target))
    quirks = (next(_poles(tree, box), None), *turns, next(filter(None, changes_of_sign), None))
    return list(filter(None, quirks))


def place_text(place: Mapping[str, float], box: Box) -> str:
    told = {name: 0 if abs(at) < _RESOLUTION * (box[name][1] - box[name][0]) else at for name, at in place.items()}
    return listed([f"{name} = {format_number(at, 3)}" for name, at in told.items()])


def _poles(tree: Node, box: Box) -> Iterator[Quirk]:
    prover = Prover(tree)
    if doubt := prover.doubt_of_finiteness(box):
        yield Quirk(f"It may blow up or be undefined near {place_text(doubt.place, box)}.", FINITE)
    for name in variables(tree):
        low, high = box[name]
        reach = _BEYOND * (high - low)
        # An input that is never negative is taken to be so by its nature.
        ends = [_rounded(max(low - reach, 0.0) if low >= 0 else low - reach, reach), _rounded(high + reach, reach)]
        if doubt := prover.doubt_of_finiteness({**box, name: (ends[0], ends[1])}):
            sentence = f"Just beyond the rows, it may blow up or be undefined near {place_text(doubt.place, box)}."
            yield Quirk(sentence, FINITE, f"{name} = {format_number(ends[0])}..{format_number(ends[1])}")


def _rounded(end: float, reach: float) -> float:
    return round(end, 1 - int(np.floor(np.log10(reach)))) if reach else end


@dataclass(frozen=True, eq=False)
class _Sweep:
    """A model's values along lines, on each of which one input rises."""

    name: str
    points: Points
    box: Box
    values: FloatArray  # a row for each line
    least: float  # that counts as a difference

    def turn(self) -> Quirk | None:
        rises = np.nan_to_num(np.diff(self.values))
        signs = np.sign(rises) * (np.abs(rises) > self.least)
        if not signs.min(initial=0) < 0 < signs.max(initial=0):
            return None
        usual = 1 if np.sum(signs * np.diff(self.points[self.name][: self.values.shape[1]])) >= 0 else -1
        line = int(np.maximum(-usual * rises, 0).sum(axis=1).argmax())
        moves, other, shape = ("rises", "falls", "increasing") if usual > 0 else ("falls", "rises", "decreasing")
        if (station := _first_change(signs[line])) is None:
            where = f"{other} near {self._place(line, int((usual * rises[line]).argmin()))}"
        else:
            where = f"turns near {self._place(line, station)}"
        return Quirk(f"It mostly {moves} with {self.name}, but {where}.", f"{shape} in {self.name}")

    def change_of_sign(self, target: str) -> Quirk | None:
        signs = np.sign(np.nan_to_num(self.values))
        for line, own in enumerate(signs):
            if (station := _first_change(own)) is not None:
                shape = f"{target} {'>=' if signs.sum() >= 0 else '<='} 0"
                return Quirk(f"It changes sign near {self._place(line, station)}.", shape)
        return None

    def _place(self, line: int, station: int) -> str:
        row = line * self.values.shape[1] + station
        return place_text({name: float(self.points[name][row]) for name in (self.name, *self.points)}, self.box)


def _first_change(signs: FloatArray) -> int | None:
    """Where the first sign stands that is opposite to an earlier one."""
    places = np.flatnonzero(signs)
    return next((int(place) for place in places[signs[places] != signs[places[:1]]]), None)
