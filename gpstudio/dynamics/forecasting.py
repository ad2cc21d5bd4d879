"""Models of a column's own past, run forwards on their own output and compared with a forecast of no change."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.analysis.metrics import Metrics, measure
from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.future import MOST_ROWS_AHEAD, continued
from gpstudio.data.columns.time_order import runs_backwards, time_column
from gpstudio.data.steps import SECONDS_IN, Difference, ElapsedTime, Lag, MovingAverage
from gpstudio.data.table import Column, Table
from gpstudio.dynamics.feedback import Chain, complete_rows, definitions, history
from gpstudio.errors import InputError
from gpstudio.expression.tree import Constant, Variable, call, variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import made_from_targets
from gpstudio.task.task import task_of
from gpstudio.wording import counted, listed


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
    previous = {name: _latest_before(columns[name]) for name in series.targets}
    needed = [columns[name] for one in recipe.equations for name in (one.target, *one.used_inputs)]
    is_usable = complete_rows([*needed, *previous.values()])
    held_out = series.held_out & is_usable & (not any(model.fitted_on_all_rows for model in models))
    scored = np.flatnonzero(held_out if held_out.any() else is_usable)
    if not len(scored):
        raise InputError("No row has a value for every target and input, so there is nothing to test a forecast on.")
    scored = scored[scored < scored[0] + MOST_ROWS_AHEAD]
    fed = series.run(columns, range(scored[0], scored[-1] + 1), has_gap=~is_usable)
    is_covered = (scored[0] <= np.arange(count)) & (np.arange(count) <= scored[-1])

    def compared(name: str, *forecasts: FloatArray) -> Comparison:
        return Comparison(*(measure(values[scored], columns[name][scored]) for values in forecasts))

    outlooks = []
    for name, model in zip(series.targets, models, strict=True):
        one_step = evaluate(model.tree, columns, count)
        recursive, unchanged = (np.where(is_covered, one, np.nan) for one in (fed[name], previous[name][scored[0]]))
        errors = compared(name, one_step, previous[name]), compared(name, recursive, unchanged)
        outlooks.append(Outlook(name, series.label(name), columns[name], one_step, recursive, unchanged, *errors))
    return Backtest(series.time, tuple(outlooks), held_out, scored, tuple(map(series.label, series.drivers)))


def forecast(table: Table, recipe: Recipe, models: Sequence[Model], rows: int) -> Table:
    """The time and each target, for so many rows after the last one that holds all the targets.

    Other inputs must be given on those rows of the table. A value is NaN once its model has become undefined.
    """
    if not 1 <= rows <= MOST_ROWS_AHEAD:
        raise InputError(f"A forecast can have from 1 to {MOST_ROWS_AHEAD:,} rows.")
    series = _Series(table, recipe, models)
    known = np.flatnonzero(complete_rows([series.columns[name] for name in series.targets]))
    if not len(known):
        raise InputError("No row has a value for every target, so a forecast has nowhere to start.")
    future = range(known[-1] + 1, known[-1] + 1 + rows)
    columns = {name: np.append(values, np.full(rows, np.nan)) for name, values in series.columns.items()}
    time = continued(series.time, rows)
    columns[time.identifier] = time.values
    for step in recipe.steps:
        if isinstance(step, ElapsedTime) and step.column == time.identifier:
            columns[step.name] = (time.values - step.origin) / SECONDS_IN[step.unit]
    series.check_inputs(columns, future)
    fed = series.run(columns, future, has_gap=np.zeros(future.stop, dtype=bool))
    results = (Column(f"forecast {series.label(name)}", "", fed[name][future]) for name in series.targets)
    return Table.from_columns([replace(time, values=time.values[future]), *results])


class _Series:
    """The prepared columns, oldest first, and how each new row follows from the earlier ones."""

    def __init__(self, table: Table, recipe: Recipe, models: Sequence[Model]) -> None:
        if not task_of(recipe).can_forecast:
            raise InputError("A forecast needs a model of the target's own past, such as y = f(lag(y, 1)).")
        prepared, held_out = history(table, recipe)
        self._table, order = prepared.table, slice(None, None, -1 if runs_backwards(prepared.table) else 1)
        self.columns = {
            one.identifier: np.where(prepared.kept, one.values, np.nan)[order] for one in prepared.table.columns
        }
        clock = time_column(prepared.table) or Column("Row", "", np.arange(1.0, table.row_count + 1))
        self.time, self.held_out = replace(clock, values=clock.values[order]), held_out[order]
        self.targets = [one.target for one in recipe.equations]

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
        elapsed = (step.name for step in recipe.steps if isinstance(step, ElapsedTime))
        self.drivers = [name for name in given if name not in {clock.identifier, *elapsed}]

    def label(self, name: str) -> str:
        return self._table[name].label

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

    def run(self, known: Mapping[str, FloatArray], rows: range, has_gap: BoolArray) -> dict[str, FloatArray]:
        """The columns, with these rows worked out in turn. Across a gap in the inputs, it takes up the data again."""
        chain = self._chain
        columns = {name: known[name].copy() if name in known else np.full(rows.stop, np.nan) for name in chain.names}

        def given(name: str, row: int) -> float:
            if name not in self._recalls:
                return columns[name][row]
            column, farthest, nearest = self._recalls[name]
            if farthest > row:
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
