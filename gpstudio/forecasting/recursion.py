"""Models of a column's own past, run forwards on their own output and compared with a forecast of no change."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from gpstudio.analysis.metrics import Metrics, measure
from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.future import MOST_ROWS_AHEAD, continued
from gpstudio.data.steps import SECONDS_IN, Difference, ElapsedTime, Indicator, Lag, MovingAverage
from gpstudio.data.steps.kinds import Stage
from gpstudio.data.table import Column, Table
from gpstudio.dynamics.feedback import Chain, complete_rows, definitions, history
from gpstudio.errors import InputError
from gpstudio.expression.tree import Constant, Node, Variable, call, variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.look_ahead import with_causal_fills
from gpstudio.task.ordering import clock_of
from gpstudio.task.preparing import edited_table, filled_rows
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import made_from_targets
from gpstudio.task.task import task_of
from gpstudio.wording import counted, listed

_MOST_ROWS_OF_ALL_SERIES = 10 * MOST_ROWS_AHEAD


@dataclass(frozen=True)
class Comparison:
    """On the same rows. No change repeats the latest value that the model, too, was allowed to see."""

    model: Metrics
    no_change: Metrics


@dataclass(frozen=True, eq=False)
class Outlook:
    """One target. Its arrays have a value for each row, oldest first."""

    name: str
    label: str
    observed: FloatArray
    one_step: FloatArray  # each from the observed past
    recursive: FloatArray  # from the model's own output, since the first row that is scored
    unchanged: FloatArray  # the value before that row
    one_step_errors: Comparison
    recursive_errors: Comparison


@dataclass(frozen=True, eq=False)
class Backtest:
    time: Column
    outlooks: tuple[Outlook, ...]
    held_out: BoolArray
    scored: IntArray
    drivers: tuple[str, ...]  # the labels of the inputs that were taken from the data
    starts: tuple[int, ...] = (0,)  # where each series begins; they follow each other

    @property
    def comparisons(self) -> dict[str, Comparison]:
        return {
            f"{one.label}, {kind}": errors
            for one in self.outlooks
            for kind, errors in (("one step", one.one_step_errors), ("recursive", one.recursive_errors))
        }

    @property
    def remarks(self) -> list[str]:
        rows = counted(len(self.scored), "held-out row" if self.held_out.any() else "training row")
        return [
            f"RMSE on {rows}. One step sees the data up to the row before.",
            "The recursive forecast feeds on its own output"
            + (f", and takes {listed(self.drivers)} from the data." if self.drivers else "."),
        ]


def backtest(table: Table, recipe: Recipe, models: Sequence[Model]) -> Backtest:
    """With a model for each equation. It is scored on the held-out rows, or if there are none on all."""
    series = _Series(table, recipe, models)
    columns, count = series.columns, table.row_count
    previous = {name: series.within_each(_latest_before, series.measured[name]) for name in series.targets}
    needed = [columns[name] for one in recipe.equations for name in one.used_inputs]
    is_usable = complete_rows([*needed, *series.measured.values(), *previous.values()])
    held_out = series.held_out & is_usable & (not any(model.fitted_on_all_rows for model in models))
    scored = np.flatnonzero(held_out if held_out.any() else is_usable)
    if not len(scored):
        raise InputError("No row has a value for every target and input, so there is nothing to test a forecast on.")
    # Each series is run from its first row that is scored, which `origins` holds for every row of that run.
    origins = np.full(count, -1)
    for own in np.split(scored, np.flatnonzero(np.diff(series.firsts[scored])) + 1):
        origins[own[0] : own[-1] + 1] = own[0]
    covered = np.flatnonzero(origins >= 0)[:MOST_ROWS_AHEAD]
    scored, is_covered = scored[scored <= covered[-1]], np.isin(np.arange(count), covered)
    fed = series.run(columns, covered.tolist(), series.firsts, has_gap=~is_usable)
    one_steps = series.one_step(definitions(recipe, models))

    def compared(name: str, *forecasts: FloatArray) -> Comparison:
        return Comparison(*(measure(values[scored], columns[name][scored]) for values in forecasts))

    outlooks = []
    for name in series.targets:
        one_step, observed = one_steps[name], series.measured[name]
        recursive, unchanged = (np.where(is_covered, one, np.nan) for one in (fed[name], previous[name][origins]))
        errors = compared(name, one_step, previous[name]), compared(name, recursive, unchanged)
        outlooks.append(Outlook(name, series.label(name), observed, one_step, recursive, unchanged, *errors))
    drivers, starts = tuple(map(series.label, series.drivers)), tuple(part.start for part in series.parts)
    return Backtest(series.time, tuple(outlooks), held_out, scored, drivers, starts)


def forecast(table: Table, recipe: Recipe, models: Sequence[Model], rows: int) -> Table:
    """The time and each target, for so many rows after the last one that holds all the targets.

    Other inputs must be given on those rows of the table. A value is NaN once its model has become undefined.
    Several series follow each other, and the last columns tell them apart. One that cannot go on has no values.
    """
    if not 1 <= rows <= MOST_ROWS_AHEAD:
        raise InputError(f"A forecast can have from 1 to {MOST_ROWS_AHEAD:,} rows.")
    series = _Series(table, recipe, models)
    if rows * len(series.parts) > _MOST_ROWS_OF_ALL_SERIES:
        raise InputError(f"The forecasts of all series together can have {_MOST_ROWS_OF_ALL_SERIES:,} rows.")
    pieces, obstacles = [], []
    for part in series.parts:
        try:
            pieces.append(_ahead(series, part, recipe, rows))
        except InputError as obstacle:
            pieces.append(np.full((1 + len(series.targets), rows), np.nan))
            obstacles.append(obstacle)
    if len(obstacles) == len(pieces):
        raise obstacles[0]
    times, *values = np.hstack(pieces)
    results = [
        Column(f"forecast {series.label(name)}", "", one) for name, one in zip(series.targets, values, strict=True)
    ]
    names = (replace(one, values=np.repeat(one.values, rows)) for one in series.names)
    return Table.from_columns([replace(series.time, values=times), *results, *names])


def _ahead(series: "_Series", part: slice, recipe: Recipe, rows: int) -> FloatArray:
    """A row for the time and for each target, of one series."""
    known = np.flatnonzero(complete_rows([series.measured[name][part] for name in series.targets]))
    if not len(known):
        raise InputError("No row has a value for every target, so a forecast has nowhere to start.")
    future = range(known[-1] + 1, known[-1] + 1 + rows)
    columns = {name: np.append(values[part], np.full(rows, np.nan)) for name, values in series.columns.items()}
    for name in series.constant_in_each:
        columns[name][:] = columns[name][known[-1]]
    time = continued(replace(series.time, values=series.time.values[part]), rows)
    columns[time.identifier] = time.values
    for step in recipe.steps:
        if isinstance(step, ElapsedTime) and step.column == time.identifier:
            columns[step.name] = (time.values - step.origin) / SECONDS_IN[step.unit]
    series.check_inputs(columns, future)
    fed = series.run(columns, future, np.zeros(future.stop, dtype=np.int64), has_gap=np.zeros(future.stop, dtype=bool))
    return np.array([time.values[future], *(fed[name][future] for name in series.targets)])


class _Series:
    """The prepared columns, oldest first, and how each new row follows from the earlier ones."""

    def __init__(self, table: Table, recipe: Recipe, models: Sequence[Model]) -> None:
        if not task_of(recipe).can_forecast:
            raise InputError("A forecast needs a model of the target's own past, such as y = f(lag(y, 1)).")
        prepared, held_out = history(table, with_causal_fills(recipe))
        self._table, order = prepared.table, np.concatenate(prepared.series)
        self.columns = {
            one.identifier: np.where(prepared.kept, one.values, np.nan)[order] for one in prepared.table.columns
        }
        lengths = [len(rows) for rows in prepared.series]
        bounds = np.cumsum([0, *lengths])
        self.parts = [slice(start, stop) for start, stop in pairwise(bounds.tolist())]
        self.firsts = np.repeat(bounds[:-1], lengths)  # of each row's series
        clock = clock_of(prepared.table, recipe) or Column("Row", "", np.arange(1.0, table.row_count + 1))
        is_counted = recipe.row_order and not clock.identifier
        times = np.arange(1.0, len(order) + 1) - self.firsts if is_counted else clock.values[order]
        self.time, self.held_out = replace(clock, values=times), held_out[order]
        self.targets = [one.target for one in recipe.equations]
        start = Stage(edited_table(table, recipe.edits), prepared.kept, prepared.held_out, prepared.series)
        self.measured = {  # the targets, without what was filled in
            one.target: np.where(filled_rows(start, one)[order], np.nan, self.columns[one.target])
            for one in recipe.equations
        }
        apart = recipe.row_order.series if recipe.row_order else ()
        self.names = [replace(self._table[name], values=self._table[name].values[order[bounds[:-1]]]) for name in apart]
        if len(lengths) > 1 and not apart:
            self.names = [Column("Series", "", np.arange(1.0, len(lengths) + 1))]
        categories = (step.name for step in recipe.steps if isinstance(step, Indicator) and step.column in apart)
        self.constant_in_each = [*apart, *categories]

        formulas = definitions(recipe, models)
        self._recalls: dict[str, tuple[str, int, int]] = {}  # the mean of a column, from so many rows back to so many
        for step in recipe.steps:
            if not isinstance(step, Lag | Difference | MovingAverage) or step.name in self.targets:
                continue
            now, before = Variable(step.column), Variable(f"before {step.name}")
            if isinstance(step, Lag):
                self._recalls[step.name] = (step.column, step.rows, step.rows)
            elif isinstance(step, Difference):
                self._recalls[before.name] = (step.column, step.rows, step.rows)
                formulas[step.name] = call("sub", now, before)
            else:
                self._recalls[before.name] = (step.column, step.rows - 1, 1)
                formulas[step.name] = call("add", before, call("div", call("sub", now, before), Constant(step.rows)))

        # How many rows back each column is needed. A target's past needs no more tracing, since it is data or forecast.
        self._needs = [(name, 0) for name in self.targets]
        seen = set(self._needs)
        for name, back in self._needs:
            parts = []
            if name in self._recalls:
                column, farthest, nearest = self._recalls[name]
                parts = [(column, back + farthest), (column, back + nearest)]
            elif name in formulas and not (back and name in self.targets):
                parts = [(part, back) for part in variables(formulas[name])]
            self._needs += [part for part in dict.fromkeys(parts) if part not in seen]
            seen.update(parts)
        needed = list(dict.fromkeys(name for name, _ in self._needs))
        self._chain = Chain(formulas, needed)
        given = [name for name in needed if name not in formulas and name not in self._recalls]
        if peeking := [name for name in given if name in made_from_targets(recipe)]:
            raise InputError(f"A forecast cannot use {listed(peeking)}, which draws on the target's later rows.")
        elapsed = (
            step.name for step in recipe.steps if isinstance(step, ElapsedTime) and step.column == clock.identifier
        )
        self.drivers = [name for name in given if name not in {clock.identifier, *elapsed, *self.constant_in_each}]

    def label(self, name: str) -> str:
        return self._table[name].label

    def within_each(self, function: Callable[[FloatArray], FloatArray], values: FloatArray) -> FloatArray:
        return np.concatenate([function(values[part]) for part in self.parts])

    def one_step(self, formulas: Mapping[str, Node]) -> dict[str, FloatArray]:
        """From the observed past. An equation that uses another target of the same row gets that one's forecast."""
        columns, chain = dict(self.columns), Chain(formulas, self.targets)
        for name in chain.names[len(chain.given) :]:
            columns[name] = evaluate(formulas[name], columns, len(self.firsts))
        return columns

    def check_inputs(self, columns: Mapping[str, FloatArray], rows: range) -> None:
        for name, back in self._needs:
            is_fed = name in self.targets
            if not (name in self.drivers or (is_fed and back)):
                continue
            stop = min(rows.start, rows.stop - back) if is_fed else rows.stop - back
            if back <= rows.start and not np.isnan(columns[name][rows.start - back : stop]).any():
                continue
            if is_fed:
                raise InputError(f"The forecast needs the latest values of {self.label(name)}, and one is missing.")
            raise InputError(
                f"The forecast needs later values of {self.label(name)}. Give it an equation of its own, "
                "or add rows to the table that hold its values and leave the target empty."
            )

    def run(
        self, known: Mapping[str, FloatArray], rows: Iterable[int], firsts: IntArray, has_gap: BoolArray
    ) -> dict[str, FloatArray]:
        """The columns, with these rows worked out in turn. Across a gap in the inputs, it takes up the data again."""
        chain = self._chain
        columns = {name: known[name].copy() if name in known else np.full(len(firsts), np.nan) for name in chain.names}

        def given(name: str, row: int) -> float:
            if name not in self._recalls:
                return columns[name][row]
            column, farthest, nearest = self._recalls[name]
            if farthest > row - firsts[row]:
                return np.nan
            values = columns[column]
            return values[row - nearest] if farthest == nearest else values[row - farthest : row - nearest + 1].mean()

        for row in rows:
            for name, value in zip(
                chain.names, chain([given(name, row) for name in chain.given]).tolist(), strict=True
            ):
                if not (has_gap[row] and np.isnan(value)):
                    columns[name][row] = value
        return columns


def _latest_before(values: FloatArray) -> FloatArray:
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return np.append(np.nan, values[latest][:-1])
