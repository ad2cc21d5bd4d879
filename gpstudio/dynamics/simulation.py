"""Differential equations run forwards from the first row, beside the data that they were found from."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.interpolate import PchipInterpolator

from gpstudio.analysis.metrics import Metrics, measure
from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.time_order import runs_backwards
from gpstudio.data.steps import SECONDS_IN, ElapsedTime
from gpstudio.data.steps.smoothing import local_fit, reliable_derivative, stretches
from gpstudio.data.table import Column, Kind, Table
from gpstudio.dynamics.feedback import Chain, complete_rows, definitions, history
from gpstudio.dynamics.integration import Integrator
from gpstudio.errors import InputError
from gpstudio.expression.printer import format_number
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import Rate, rate_of
from gpstudio.task.task import task_of
from gpstudio.wording import listed

_ASTRAY = 0.5  # standard deviations of a state, from its smoothed data


@dataclass(frozen=True, eq=False)
class Track:
    """One state. That of a second-order equation's rate is observed only as an estimate."""

    name: str
    label: str
    observed: FloatArray
    simulated: FloatArray  # NaN where the simulation did not reach

    @property
    def errors(self) -> Metrics:
        """Over the rows that it reached."""
        both = ~np.isnan(self.observed + self.simulated)
        return measure(self.simulated[both], self.observed[both])


@dataclass(frozen=True, eq=False)
class Simulation:
    time: Column
    tracks: tuple[Track, ...]
    held_out: BoolArray
    starts: tuple[int, ...]  # the row on which each trajectory begins
    drivers: tuple[str, ...]  # the labels of the inputs that were interpolated from the data
    strays_at: str  # when it first leaves the data, if it does
    failure: str  # a sentence on why it ended early, if it did

    @property
    def remarks(self) -> list[str]:
        start = f"{self.time.label} = {_moment(self.time, self.starts[0])}"
        several = f"the first row of each of {len(self.starts):,} trajectories"
        remarks = [f"Simulated from {start if len(self.starts) == 1 else several}."]
        if self.drivers:
            remarks.append(f"It takes {listed(self.drivers)} from the data.")
        if self.failure:
            return [*remarks, "The errors cover only the rows that it reached."]
        if self.strays_at:
            return [*remarks, f"It strays from the data at {self.strays_at}. Under chaos, even the right model does."]
        return [*remarks, "It follows the data to the end."]

    @property
    def table(self) -> Table:
        observed = (Column(track.label, "", track.observed) for track in self.tracks)
        simulated = (Column(f"simulated {track.label}", "", track.simulated) for track in self.tracks)
        return Table.from_columns([self.time, *observed, *simulated])


def simulate(table: Table, recipe: Recipe, models: Sequence[Model]) -> Simulation:
    """With a model for each equation. Raises InputError if they do not make a system that can be run."""
    prepared, held_out = history(table, recipe)
    system = _System(recipe, models)
    clock = Column("Row", "", np.arange(1.0, table.row_count + 1))
    rows = np.flatnonzero(prepared.kept)[:: -1 if runs_backwards(prepared.table) else 1]
    if system.against:
        clock = prepared.table[system.against]
    elif recipe.row_order:  # the count starts again with each series
        counts, rows = np.empty(table.row_count), np.concatenate(prepared.series)
        counts[rows] = np.concatenate([np.arange(1.0, len(one) + 1) for one in prepared.series])
        clock, rows = replace(clock, values=counts), rows[prepared.kept[rows]]
    elif runs_backwards(prepared.table):
        clock = replace(clock, values=clock.values[::-1])
    rows = rows[~np.isnan(clock.values[rows])]
    time = replace(clock, values=clock.values[rows])
    times = time.values / (SECONDS_IN["days"] if time.kind is Kind.DATE else 1)
    observed = np.array([_observed(times, prepared.table[one.column].values[rows], one.order) for one in system.states])
    inputs = [prepared.table[name].values[rows] for name in system.inputs]
    is_complete = complete_rows([*observed, *inputs])

    sizes = np.nan_to_num(np.abs(observed)).max(axis=1, initial=0)
    integrator = Integrator(np.where(sizes > 0, sizes, 1.0), is_driven=bool(inputs))
    simulated, starts, failure = np.full_like(observed, np.nan), [], ""
    for stretch in stretches(times):
        members = np.arange(len(rows))[stretch]
        if not len(complete := members[is_complete[members]]):
            continue
        starts.append(first := int(complete[times[complete].argmin()]))
        members = members[times[members] >= times[first]]
        moments, places = np.unique(times[members], return_inverse=True)
        if len(moments) > 1:
            rates = system.rates([_interpolated(times[members], values[members]) for values in inputs])
            path, reason = integrator.follow(rates, moments, observed[:, first])
            simulated[:, members] = path[:, places]
            if reason and not failure:
                last = members[np.argmax(np.where(np.isnan(path[0, places]), -1, places))]
                failure = f"It ends early, after {time.label} = {_moment(time, last)}: {reason}."
    if np.isnan(simulated).all():
        raise InputError("A simulation needs a row with a value for every state and input, and a later time to reach.")

    tracks = []
    for state, seen, found in zip(system.states, observed, simulated, strict=True):
        name, label = state.column, prepared.table[state.column].label
        for _ in range(state.order):
            name = label = f"D({name}, {state.against or 'row'})"
        tracks.append(Track(name, label, seen, found))
    astray = np.concatenate([_rows_astray(times, track) for track in tracks])
    elapsed = {step.name for step in recipe.steps if isinstance(step, ElapsedTime) and step.column == system.against}
    drivers = tuple(prepared.table[name].label for name in system.inputs if name not in {system.against, *elapsed})
    strays_at = f"{time.label} = {_moment(time, astray.min())}" if len(astray) else ""
    return Simulation(time, tuple(tracks), held_out[rows], tuple(starts), drivers, strays_at, failure)


class _System:
    """In first-order form: an equation of order n has its column and n - 1 of that one's derivatives as states."""

    def __init__(self, recipe: Recipe, models: Sequence[Model]) -> None:
        if not task_of(recipe).can_simulate:
            raise InputError("Only differential equations can be simulated, such as D(x, t) = f(x, y).")
        highest = {rate: one.target for one in recipe.equations if (rate := rate_of(recipe, one.target)).order}
        self.against, *other_clocks = {rate.against for rate in highest}
        if other_clocks or len({rate.column for rate in highest}) < len(highest):
            raise InputError("A simulation needs one equation for each column, all against the same time.")
        self.states = [rate._replace(order=order) for rate in highest for order in range(rate.order)]
        state_of = {(state.column, state.order): place for place, state in enumerate(self.states)}
        formulas = {name: tree for name, tree in definitions(recipe, models).items() if (name, 0) not in state_of}
        self._chain = chain = Chain(formulas, highest.values())

        def place_of_state(name: str) -> int | None:
            rate = rate_of(recipe, name)
            return state_of.get(rate[:2] if rate.against == self.against else (name, 0))

        # Both are places in a vector of the states, followed by the inputs or by the chain's values.
        places = {name: place for name in chain.given if (place := place_of_state(name)) is not None}
        self.inputs = [name for name in chain.given if name not in places]
        places |= {name: place for place, name in enumerate(self.inputs, len(self.states))}
        self._given = np.array([places[name] for name in chain.given], dtype=np.int64)
        above: list[Rate] = [state._replace(order=state.order + 1) for state in self.states]
        self._rates = np.array(
            [
                len(self.states) + chain.names.index(highest[rate]) if rate in highest else state_of[rate[:2]]
                for rate in above
            ]
        )

    def rates(self, inputs: Sequence[Callable[[float], float]]) -> Callable[[float, FloatArray], FloatArray]:
        def at(time: float, state: FloatArray) -> FloatArray:
            known = np.append(state, [value_at(time) for value_at in inputs]) if inputs else state
            return np.concatenate([state, self._chain(known[self._given])])[self._rates]

        return at


def _observed(times: FloatArray, values: FloatArray, order: int) -> FloatArray:
    known = ~np.isnan(values)
    if order:
        values = values.copy()
        values[known] = reliable_derivative(times[known], values[known], order).values
    return values


def _interpolated(times: FloatArray, values: FloatArray) -> Callable[[float], float]:
    """Smoothly, but with no overshoot at a step. Past its last value, an input stays there."""
    known = ~np.isnan(values)
    moments, firsts = np.unique(times[known], return_index=True)
    if len(moments) < 2:
        return lambda _: values[known][0]
    curve = PchipInterpolator(moments, values[known][firsts])
    return lambda time: curve(min(time, moments[-1]))


def _rows_astray(times: FloatArray, track: Track) -> IntArray:
    rows = np.flatnonzero(~np.isnan(track.observed))
    size = np.abs(track.observed[rows]).max() or 1.0
    smooth = local_fit(times[rows], track.observed[rows] / size)
    return rows[np.abs(track.simulated[rows] / size - smooth) > _ASTRAY * smooth.std() + 1e-9]


def _moment(time: Column, row: int) -> str:
    return time.text(row) if time.kind is Kind.DATE else format_number(float(time.values[row]), 6)
