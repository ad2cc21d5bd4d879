"""A forecast's errors on the held-out rows, beside those of the simple forecasts that it has to beat."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.analysis.metrics import Metrics, measure
from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray, root_mean_square
from gpstudio.data.columns.future import MOST_ROWS_AHEAD
from gpstudio.data.table import Column, Table
from gpstudio.dynamics.feedback import complete_rows
from gpstudio.errors import InputError
from gpstudio.forecasting.history import History, checked_history
from gpstudio.forecasting.recursion import Recursion
from gpstudio.task.autoregression import autoregression, lagged
from gpstudio.task.recipe import Recipe
from gpstudio.wording import counted, listed

ROLLING_STEPS = 8
_SHOWN_STEPS = (1, 2, 4, 8)
_ORIGINS_AT_ONCE = 4096
TITLES = {
    "model": "Model",
    "no_change": "No change",
    "drift": "Drift",
    "same_season": "Same season",
    "autoregression": "Autoregression",
}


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
    rolling_errors: Mapping[str, list[float]]  # for keys of TITLES, the RMSE at one step, two steps and so on

    @property
    def table(self) -> list[tuple[str, ...]]:
        """The errors as text: the headings, and then a row for each forecast."""

        def cell(errors: Sequence[float], step: int) -> str:
            return "" if step > len(errors) else f"{errors[step - 1]:.4g}" if errors[step - 1] < np.inf else "undefined"

        recursive = {name: [errors.rmse] for name, errors in vars(self.recursive_errors).items()}
        rows = [
            (TITLES[name], *(cell(errors, step) for step in _SHOWN_STEPS), cell(recursive.get(name, ()), 1))
            for name, errors in self.rolling_errors.items()
        ]
        return [(f"Forecast of {self.label}", *(counted(step, "step") for step in _SHOWN_STEPS), "Recursive"), *rows]


@dataclass(frozen=True, eq=False)
class Backtest:
    time: Column
    outlooks: tuple[Outlook, ...]
    held_out: BoolArray
    scored: IntArray
    drivers: tuple[str, ...]  # the labels of the inputs that were taken from the data
    starts: tuple[int, ...] = (0,)  # where each series begins; they follow each other

    @property
    def remarks(self) -> list[str]:
        rows = counted(len(self.scored), "held-out row" if self.held_out.any() else "training row")
        remarks = [f"RMSE on {rows}, by steps ahead of a rolling origin. Recursive runs through them all."]
        if self.drivers:
            remarks.append(f"The model takes {listed(self.drivers)} from the data.")
        for one in self.outlooks:
            errors = one.rolling_errors
            better = [name for name in errors if np.less(errors[name], 0.95 * np.array(errors["model"])).all()]
            if better and self.held_out.any():
                names = listed([TITLES[name].lower() for name in better])
                remarks.append(f"On these rows, {names} forecast {one.label} better at every step.")
        return remarks


def backtest(table: Table, recipe: Recipe, models: Sequence[Model]) -> Backtest:
    """With a model for each equation. It is scored on the held-out rows, or if there are none on all."""
    history = checked_history(table, recipe)
    recursion, count = Recursion(history, [model.tree for model in models]), history.row_count
    previous = {name: history.within_each(_latest_before, values) for name, values in history.measured.items()}
    is_usable = history.is_usable & complete_rows(list(previous.values()))
    held_out = history.held_out & is_usable & (not any(model.fitted_on_all_rows for model in models))
    scored = np.flatnonzero(held_out if held_out.any() else is_usable)
    if not len(scored):
        raise InputError("No row has a value for every target and input, so there is nothing to test a forecast on.")
    # Each series is run from its first row that is scored, which `origins` holds for every row of that run.
    origins = np.full(count, -1)
    for own in np.split(scored, np.flatnonzero(np.diff(history.firsts[scored])) + 1):
        origins[own[0] : own[-1] + 1] = own[0]
    covered = np.flatnonzero(origins >= 0)[:MOST_ROWS_AHEAD]
    scored, steps = scored[scored <= covered[-1]], covered - origins[covered]
    starts, runs = np.unique(origins[covered], return_inverse=True)
    fed = np.full((len(models), count), np.nan)
    for step, values in enumerate(recursion.steps(starts, steps.max() + 1, bridges_gaps=True)):
        fed[:, covered[steps == step]] = values[:, runs[steps == step]]

    def from_each(rows: IntArray, steps: int) -> FloatArray:
        batches = np.split(rows, range(_ORIGINS_AT_ONCE, len(rows), _ORIGINS_AT_ONCE))
        return np.concatenate([recursion.paths(batch, steps) for batch in batches], axis=1)

    def compared(name: str, *forecasts: FloatArray) -> Comparison:
        return Comparison(*(measure(values[scored], history.columns[name][scored]) for values in forecasts))

    outlooks, is_scored = [], np.isin(np.arange(count), scored)
    one_steps, rolling = from_each(np.arange(count), 1)[:, :, 0], from_each(scored, ROLLING_STEPS)
    for name, one_step, recursive, paths in zip(history.targets, one_steps, fed, rolling, strict=True):
        observed, unchanged = history.measured[name], np.full(count, np.nan)
        unchanged[covered] = previous[name][origins[covered]]
        errors = compared(name, one_step, previous[name]), compared(name, recursive, unchanged)
        simple = dict(_simple_forecasts(history, np.where(held_out, np.nan, observed), previous[name], scored))
        outcomes = later_values(history, np.where(is_scored, observed, np.nan), scored, ROLLING_STEPS)
        by_step = _errors_by_step({"model": paths} | simple, outcomes)
        outlooks.append(Outlook(name, history.label(name), observed, one_step, recursive, unchanged, *errors, by_step))
    drivers, firsts = tuple(map(history.label, recursion.drivers)), tuple(history.bounds[:-1].tolist())
    return Backtest(history.time, tuple(outlooks), held_out, scored, drivers, firsts)


def later_values(history: History, values: FloatArray, origins: IntArray, steps: int) -> FloatArray:
    """By origin and step, with NaN past the end of a series."""
    rows, ends = origins[:, None] + np.arange(steps), history.ends[origins, None]
    return np.where(rows < ends, values[np.minimum(rows, ends - 1)], np.nan)


def _simple_forecasts(
    history: History, training: FloatArray, previous: FloatArray, origins: IntArray
) -> Iterator[tuple[str, FloatArray]]:
    """By origin and step. Like the model's, their constants are those of the training rows."""
    changes, season = training - lagged(training, history.firsts, 1), history.season(training)
    changes = changes[~np.isnan(changes)]
    rules = {"no_change": np.array([0.0, 1.0])}
    if len(changes):
        rules["drift"] = np.array([changes.mean(), 1.0])
    if season > 1:
        rules["same_season"] = np.append(np.zeros(season), 1.0)
    if len(changes) > 4:
        rules["autoregression"] = autoregression(training, history.firsts, season)
    for name, (intercept, *weights) in rules.items():
        recent = [lagged(previous, history.firsts, back)[origins] for back in reversed(range(len(weights)))]
        with np.errstate(all="ignore"):
            for _ in range(ROLLING_STEPS):
                recent.append(intercept + weights[::-1] @ np.array(recent[-len(weights) :]))
        if not np.isnan(recent[-1]).all():
            yield name, np.column_stack(recent[-ROLLING_STEPS:])


def _errors_by_step(forecasts: Mapping[str, FloatArray], outcomes: FloatArray) -> dict[str, list[float]]:
    """All are scored on the same rows. An error is infinite if the model is undefined on one of them."""
    is_known = complete_rows([outcomes, *(values for name, values in forecasts.items() if name != "model")])
    count = int(np.cumprod(is_known.any(axis=0)).sum())

    def error(values: FloatArray, step: int) -> float:
        errors = (values[:, step] - outcomes[:, step])[is_known[:, step]]
        return root_mean_square(errors) if np.isfinite(errors).all() else np.inf

    return {name: [error(values, step) for step in range(count)] for name, values in forecasts.items()}


def _latest_before(values: FloatArray) -> FloatArray:
    latest = np.maximum.accumulate(np.where(np.isnan(values), 0, np.arange(len(values))))
    return np.append(np.nan, values[latest][:-1])
