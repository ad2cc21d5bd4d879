"""A table's rows as the trajectories of a system: which belong together, in what order, and what was measured."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import NamedTuple, Self

import numpy as np
from scipy.interpolate import PchipInterpolator

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.time_order import runs_backwards
from gpstudio.data.steps import SECONDS_IN
from gpstudio.data.steps.smoothing import local_fit, reliable_derivative, stretches
from gpstudio.data.table import Column, Kind, Table
from gpstudio.dynamics.feedback import complete_rows
from gpstudio.dynamics.system import System
from gpstudio.errors import InputError
from gpstudio.task.holdout import Holdout
from gpstudio.task.preparing import Prepared, prepare
from gpstudio.task.recipe import Recipe

_ASTRAY = 0.5  # standard deviations of a state
_NOISE_ALLOWED = 2.0  # standard deviations of its noise
_ROWS_TO_A_RADIAN = 6  # that thinning leaves, of the fastest state
_ROWS_OF_AN_EXCERPT = 150


@dataclass(frozen=True, eq=False)
class Recording:
    """The rows that have a time. Arrays of states and of inputs have a row for each."""

    table: Table  # prepared
    time: Column
    observed: FloatArray  # a state that is a derivative has its estimate
    is_estimate: BoolArray  # for each state
    inputs: FloatArray
    held_out: BoolArray
    members: tuple[IntArray, ...]  # the rows of each trajectory, by rising time
    groups: Column | None

    @classmethod
    def of(cls, table: Table, recipe: Recipe, system: System) -> Self:
        prepared, is_used, held_out = _prepared(table, recipe)
        measured = prepared.table
        clock = Column("Row", "", np.arange(1.0, table.row_count + 1))
        rows = np.flatnonzero(prepared.kept)[:: -1 if runs_backwards(measured) else 1]
        if system.against:
            clock = measured[system.against]
        elif recipe.row_order:  # the count starts again with each series
            counts, rows = np.empty(table.row_count), np.concatenate(prepared.series)
            counts[rows] = np.concatenate([np.arange(1.0, len(one) + 1) for one in prepared.series])
            clock, rows = replace(clock, values=counts), rows[prepared.kept[rows]]
        elif runs_backwards(measured):
            clock = replace(clock, values=clock.values[::-1])
        rows = rows[~np.isnan(clock.values[rows])]
        if recipe.group:
            groups = measured[recipe.group].values
            rows = rows[~np.isnan(groups[rows])]
            rows = rows[np.lexsort((clock.values[rows], groups[rows]))]
        time = replace(clock, values=clock.values[rows])
        times, places = _in_days(time), np.arange(len(rows))
        if recipe.group:
            parts = np.split(places, np.flatnonzero(np.diff(groups[rows])) + 1)
        else:
            parts = [places[stretch] for stretch in stretches(times)]
        members = tuple(part[np.argsort(times[part], kind="stable")] for part in parts)
        observed = np.array([measured[one.column].values[rows] for one in system.states])
        for state, values in zip(system.states, observed, strict=True):
            for part in members if state.order else ():
                if len(known := part[~np.isnan(values[part])]):
                    values[known] = reliable_derivative(times[known], values[known], state.order).values
        inputs = np.array([measured[name].values[rows] for name in system.inputs]).reshape(-1, len(rows) or 1)
        is_estimate = np.array([state.order > 0 for state in system.states])
        held_out = held_out[rows]
        # A row that has no derivative, as at either end, is held out if its neighbour is.
        for part in members:
            if len(used := np.flatnonzero(is_used[rows[part]])):
                held_out[part] = np.interp(np.arange(len(part)), used, held_out[part[used]]) > 0
        labels = replace(measured[recipe.group], values=groups[rows]) if recipe.group else None
        return cls(measured, time, observed, is_estimate, inputs, held_out, members, labels)

    @cached_property
    def times(self) -> FloatArray:
        return _in_days(self.time)

    @property
    def smoothed(self) -> FloatArray:
        return _smoothed(self.times, self.observed.T, self.members)


@lru_cache(maxsize=1)  # a view asks again for each model
def _prepared(table: Table, recipe: Recipe) -> tuple[Prepared, BoolArray, BoolArray]:
    """The table as one unbroken series, the rows that some equation uses, and those that some equation holds out."""
    each = [prepare(table, one) for one in recipe.equations]
    used, held_out = np.any([(one.used, one.held_out) for one in each], axis=0)
    return prepare(table, recipe.changed(holdout=Holdout())), used, held_out


def _smoothed(times: FloatArray, values: FloatArray, members: Iterable[IntArray]) -> FloatArray:
    """Every state on every row, from its own measurements. NaN in a trajectory that has none."""
    result = np.full_like(values, np.nan)
    for rows in members:
        for state, own in enumerate(values[rows].T):
            if (known := ~np.isnan(own)).any():
                size, moments = np.abs(own[known]).max() or 1.0, times[rows[known]]
                result[rows, state] = np.interp(times[rows], moments, size * local_fit(moments, own[known] / size))
    return result


def astray(path: FloatArray, observed: FloatArray, smoothed: FloatArray) -> BoolArray:
    """The rows on which some state is far from its data, both as measured and as smoothed."""
    far = np.zeros(len(path), bool)
    for own, seen, smooth in zip(path.T, observed.T, smoothed.T, strict=True):
        if np.count_nonzero(rows := ~np.isnan(seen)) > 1:
            size = np.abs(seen[rows]).max() or 1.0
            own, seen, smooth = own[rows] / size, seen[rows] / size, smooth[rows] / size
            reach = _ASTRAY * smooth.std() + _NOISE_ALLOWED * (seen - smooth).std() + 1e-9
            far[rows] |= np.minimum(np.abs(own - seen), np.abs(own - smooth)) > reach
    return far


def recognisable(time: float, states: FloatArray) -> tuple[float | None, ...]:
    return float(time), *(None if math.isnan(value) else value for value in states.tolist())


def _in_days(time: Column) -> FloatArray:
    return time.values / (SECONDS_IN["days"] if time.kind is Kind.DATE else 1)


def interpolation(times: FloatArray, values: FloatArray) -> PchipInterpolator:
    """Of an input: smoothly, but with no overshoot at a step. Past its last value, it stays there."""
    known = ~np.isnan(values)
    moments, firsts = np.unique(times[known], return_index=True)
    if moments[-1] < times.max() or len(moments) < 2:
        moments, firsts = np.append(moments, max(times.max(), moments[-1] + 1)), np.append(firsts, firsts[-1])
    return PchipInterpolator(moments, values[known][firsts])


class Pieces(NamedTuple):
    """Runs of rows, each of which is integrated from its own starting values."""

    firsts: IntArray
    counts: IntArray

    @property
    def of_rows(self) -> IntArray:
        return np.repeat(np.arange(len(self.firsts)), self.counts)


@dataclass(frozen=True, eq=False)
class Trajectories:
    """One after another, each by rising time."""

    rows: IntArray  # in the recording
    times: FloatArray
    observed: FloatArray  # a column for each state, with NaN where it was not measured or is held out
    rough: FloatArray  # the same with the estimates of derivatives
    drivers: FloatArray  # a row for each input
    slopes: FloatArray
    whole: Pieces

    @classmethod
    def of(cls, recording: Recording, with_held_out: bool = False, to_the_end: bool = False) -> Self:
        """From each one's first measurement to its last, or with `to_the_end`, to its last row."""
        rough = np.where(recording.held_out & (not with_held_out), np.nan, recording.observed).T
        observed = np.where(recording.is_estimate, np.nan, rough)
        is_measured = np.isfinite(observed).sum(axis=1) > 0
        can_start = is_measured & complete_rows([recording.times, *recording.inputs])
        parts = []
        for part in recording.members:
            if can_start[part].any():
                part = part[
                    can_start[part].argmax() : None if to_the_end else np.flatnonzero(is_measured[part])[-1] + 1
                ]
                parts += [part] * (len(part) > 1)
        if not parts:
            raise InputError("A simulation needs a row with a value for a state and every input, and a later time.")
        rows, counts = np.concatenate(parts), np.array([len(part) for part in parts])
        times = recording.times[rows]
        drivers, slopes = np.empty((2, len(recording.inputs), len(rows)))
        for own in np.split(np.arange(len(rows)), np.cumsum(counts)[:-1]):
            for number, values in enumerate(recording.inputs):
                curve = interpolation(times[own], values[rows[own]])
                drivers[number, own], slopes[number, own] = curve(times[own]), curve(times[own], 1)
        return cls(rows, times, observed[rows], rough[rows], drivers, slopes, _in_a_row(counts))

    @cached_property
    def sizes(self) -> FloatArray:
        """Of each state. One that is unmeasured or always zero takes that of the largest."""
        sizes = np.nan_to_num(np.abs(self.rough)).max(axis=0)
        return np.where(sizes > 0, sizes, sizes.max() or 1.0)

    @cached_property
    def smoothed(self) -> FloatArray:
        return _smoothed(self.times, self.rough, np.split(np.arange(len(self.rows)), self.whole.firsts[1:]))

    def astray(self, path: FloatArray) -> BoolArray:
        return astray(path, self.observed, self.smoothed)

    def first_row(self, row: int) -> tuple[float | None, ...]:
        return recognisable(self.times[row], self.observed[row])

    def pieces(self, length: float) -> Pieces:
        """Each trajectory in even pieces of about so many rows."""
        splits = (np.linspace(0, count, max(round(count / length), 1) + 1) for count in self.whole.counts.tolist())
        return _in_a_row(np.concatenate([np.diff(np.round(ends)) for ends in splits]).astype(np.int64))

    def thinned(self, most_rows: int) -> "Trajectories":
        """Every so many rows while they still trace the motion, and then evenly spread excerpts."""
        if len(self.rows) <= most_rows:
            return self
        rows, stride = np.arange(len(self.rows)), 1
        if not len(self.drivers) and len(self.whole.firsts) * _ROWS_OF_AN_EXCERPT < len(rows):
            stride = self._stride(math.ceil(len(rows) / most_rows))
        parts = [part[::stride] for part in np.split(rows, self.whole.firsts[1:])]
        if sum(map(len, parts)) > 1.2 * most_rows:
            parts = [one for part in parts for one in np.array_split(part, math.ceil(len(part) / _ROWS_OF_AN_EXCERPT))]
            parts = parts[:: math.ceil(sum(map(len, parts)) / most_rows)]
        parts = [part for part in parts if len(part) > 1]
        rows, whole = np.concatenate(parts), _in_a_row(np.array([len(part) for part in parts]))
        drivers, slopes = (np.ascontiguousarray(one[:, rows]) for one in (self.drivers, self.slopes))
        return Trajectories(
            self.rows[rows], self.times[rows], self.observed[rows], self.rough[rows], drivers, slopes, whole
        )

    def _stride(self, widest: int) -> int:
        """Noise adds alike to the changes over one stride and two, so their difference is the motion alone."""
        values = np.ma.masked_invalid(self.observed / self.sizes)
        for stride in np.unique(np.geomspace(1, widest, 8).round().astype(int))[::-1].tolist():
            near, far = (np.square(values[lag:] - values[:-lag]).mean(axis=0) for lag in (stride, 2 * stride))
            if np.all((far - near) / 3 * _ROWS_TO_A_RADIAN**2 <= values.var(axis=0)):
                return int(stride)
        return 1


def _in_a_row(counts: IntArray) -> Pieces:
    return Pieces(np.cumsum(counts) - counts, counts)
