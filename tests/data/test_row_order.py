"""Lags follow the time, stay within a series, and never show a forecast the row that it predicts."""

import numpy as np
import pandas as pd
import pytest

from gpstudio import SymbolicRegressor
from gpstudio.data import steps
from gpstudio.data.reading import Reader, read_text
from gpstudio.errors import InputError
from gpstudio.forecasting.ahead import forecast
from gpstudio.forecasting.backtest import backtest
from gpstudio.project.prediction import predict_file
from gpstudio.task.changes import with_step, with_suitable_rows
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.preparing import build_dataset, prepare
from gpstudio.task.recipe import Recipe
from tests.tables import project_with

LINE = "y = f(lag(y, 1))"
N = np.arange(48)
SHUFFLED = np.random.default_rng(0).permutation(48)
ORDERS = {"in order": N, "newest first": N[::-1], "shuffled": SHUFFLED}
DAYS = pd.date_range("2020-01-01", periods=48).strftime("%Y-%m-%d")
UNITS, TIMES = np.repeat(["A", "B", "C", "D"], 12), N % 12


def table_of(columns, rows=N):
    """Unless it is given, y counts the rows in their true order."""
    return read_text(pd.DataFrame({"y": N} | columns).iloc[rows].to_csv(index=False))


def asked(table, line=LINE, *first_steps):
    recipe = default_recipe(table, "y")
    for step in first_steps:
        recipe = with_suitable_rows(table, recipe, with_step(recipe, step))
    return read_line(table, recipe, line).recipe


def first_rows(table, recipe):
    """The rows that have no lag, once every other has been checked to hold the row before."""
    prepared = prepare(table, recipe.changed(holdout={"rule": "none"})).table
    y, lag = prepared["y"].values, prepared["y_lag1"].values
    np.testing.assert_array_equal(lag[~np.isnan(lag)], y[~np.isnan(lag)] - 1)
    return sorted(y[np.isnan(lag)])


@pytest.mark.parametrize("rows", ORDERS.values(), ids=ORDERS)
@pytest.mark.parametrize(
    ("columns", "firsts"),
    [
        ({"t": N}, [0]),
        ({"Time (s)": N**1.5, "weather": np.tile(["wet", "dry"], 24)}, [0]),
        ({"days_left": 100 - N, "when": DAYS}, [0]),
        ({"year": 2000 + N // 12, "month": TIMES + 1}, [0]),
        ({"date": DAYS[N // 24], "hour": N % 24}, [0]),
        ({"unit": UNITS, "t": TIMES}, [0, 12, 24, 36]),
        ({"strain": UNITS, "day": TIMES}, [0, 12, 24, 36]),
        ({"dose": N // 12 * 0.5, "t": TIMES}, [0, 12, 24, 36]),
        ({"subject": N // 12, "t": N}, [0, 12, 24, 36]),
        ({"place": UNITS[N // 24 * 12], "crop": UNITS[N % 24], "year": 2000 + TIMES}, [0, 12, 24, 36]),
    ],
    ids=lambda value: ", ".join(map(str, value)),
)
def test_lags_follow_the_time_within_each_series(columns, firsts, rows):
    table = table_of(columns, rows)
    recipe = asked(table)
    assert first_rows(table, recipe) == firsts
    dataset = build_dataset(table, recipe)
    assert dataset.notes[0].text.startswith("Earlier rows are those with an earlier")
    for own in np.split(N, firsts[1:]):  # the latest rows of each are held out
        y = dataset.columns["y"][np.isin(dataset.columns["y"], own)]
        is_held_out = np.isin(y, dataset.columns["y"][dataset.held_out])
        assert y[is_held_out].min() > y[~is_held_out].max()


@pytest.mark.parametrize(
    ("columns", "firsts"),
    [
        *(({name: 100 - N}, [0]) for name in ("days_left", "time to expiry", "Age (years)", "year (BP)", "T", "hours")),
        ({"response_time": SHUFFLED}, [0]),
        ({"month": TIMES + 1}, [0]),
        ({"year": 2000 + N // 4, "part": np.tile(["Q1", "Q2", "Q3", "Q4"], 12)}, [0]),
        ({"t": N, "phase": UNITS}, [0]),
        ({"t": np.where(N == 20, 19, N), "weather": np.tile(["wet", "dry"], 24)}, [0]),
        ({"t": TIMES}, [0, 12, 24, 36]),
        ({"t": TIMES + N / 100}, [0, 12, 24, 36]),
        ({"tank": UNITS}, [0, 12, 24, 36]),
        ({"unit": UNITS, "days_left": 12 - TIMES}, [0, 12, 24, 36]),
    ],
    ids=lambda value: ", ".join(map(str, value)),
)
def test_nothing_else_turns_the_order_of_the_file_round(columns, firsts):
    table = table_of(columns)
    recipe = asked(table)
    assert first_rows(table, recipe) == firsts
    assert prepare(table, recipe).held_out[-1]


def test_the_order_can_be_chosen():
    table = table_of({"k": TIMES, "pot": UNITS}, SHUFFLED)
    assert first_rows(table, with_chosen_order(table, asked(table), "k", "pot")) == [0, 12, 24, 36]
    table = table_of({"t": -N})
    assert first_rows(table, with_chosen_order(table, asked(table), "none", None)) == [0]
    with pytest.raises(InputError, match="cannot be ordered by y"):
        with_chosen_order(table, asked(table), "y", None)


def test_a_recipe_saved_without_an_order_gives_the_rows_that_it_gave():
    table = table_of({"days_left": 100 - N})
    saved = Recipe(target="y", inputs=("y_lag1",), steps=(steps.Lag(name="y_lag1", column="y"),))
    for recipe in (saved, read_line(table, saved, LINE).recipe):
        assert build_dataset(table, recipe).columns["y_lag1"].tolist() == N[1:].tolist()
        assert build_dataset(table, recipe).columns["y"].tolist() == N[:-1].tolist()


def run_of(table, formula="y_lag1 + 1", recipe=None):
    return project_with(table, recipe or asked(table), [formula]).run()


@pytest.mark.parametrize(
    ("training", "new", "expected"),
    [
        ({"t": N}, "t,y\n3,30\n1,10\n\n2,20\n", [21, np.nan, np.nan, 11]),
        ({"x": N}, "t,y\n3,30\n2,20\n1,10\n", [np.nan, 31, 21]),
        ({"unit": UNITS, "t": TIMES}, "unit,t,y\nE,1,10\nF,1,50\nE,2,20\nF,2,60\n", [np.nan, np.nan, 11, 51]),
        ({"t": N}, "t,y\n1,1\n2,2\n3,3\n1,7\n2,8\n3,9\n", [np.nan, 2, 3, np.nan, 8, 9]),
    ],
)
def test_new_rows_are_put_in_the_order_of_training(training, new, expected):
    run = run_of(table_of(training))
    np.testing.assert_array_equal(predict_file(run, run.chosen(), Reader(new)).values, expected)


def test_new_rows_need_the_time_if_training_did():
    run = run_of(table_of({"t": N}, N[::-1]))
    with pytest.raises(InputError, match="needs t, to put its rows in order"):
        predict_file(run, run.chosen(), Reader("y\n1\n2\n"))


def test_each_series_is_tested_and_forecast_on_its_own():
    run = run_of(table_of({"unit": UNITS, "t": TIMES}, SHUFFLED))
    test = backtest(run.table, run.recipe, run.chosen())
    assert test.outlooks[0].one_step_errors.model.rmse == test.outlooks[0].recursive_errors.model.rmse == 0
    assert test.outlooks[0].one_step_errors.no_change.rmse == 1
    time, y, unit = forecast(run.table, run.recipe, run.chosen(), 2).table.columns
    rows = sorted((unit.text(row), time.values[row], y.values[row]) for row in range(8))
    assert rows == [(name, 12 + step, 12 * (at + 1) + step) for at, name in enumerate("ABCD") for step in (0, 1)]


def test_the_estimator_follows_the_time():
    frame, y = pd.DataFrame({"k": SHUFFLED}), 100 * 0.9**SHUFFLED
    fit = SymbolicRegressor(target="y = a*lag(y, 1)", order_by="k", generations=1, n_jobs=1).fit(frame, y)
    assert fit.constants_["a"].value == pytest.approx(0.9)
    np.testing.assert_allclose(fit.predict(frame, y=y), np.where(SHUFFLED, y, np.nan))


WALK = np.where(N % 5 == 3, np.nan, np.random.default_rng(1).normal(size=48).cumsum())


@pytest.mark.parametrize("line", [LINE, "y = f(lag(y^2, 1), lag(change, 1), lag(mean, 1))"])
def test_no_input_of_a_forecast_changes_with_its_own_row_or_later_ones(line):
    made = (
        steps.Fill(column="y"),
        steps.Difference(name="change", column="y"),
        steps.MovingAverage(name="mean", column="y"),
    )
    recipe = asked(table_of({"t": N, "y": WALK}), line, *made)
    before, after = (prepare(table_of({"t": N, "y": y}), recipe).table for y in (WALK, WALK + (N >= 24)))
    for name in recipe.used_inputs:
        assert not np.isnan(before[name].values[24])
        np.testing.assert_array_equal(before[name].values[:25], after[name].values[:25])


def test_a_filled_target_is_never_scored():
    table = table_of({"t": N, "y": WALK})
    recipe = asked(table, LINE, steps.Fill(column="y"))
    assert not np.isnan(WALK[build_dataset(table, recipe).source_rows]).any()
    for one in (recipe, recipe.changed(row_order=None)):
        run = run_of(table, "y_lag1", one)
        test = backtest(table, one, run.chosen())
        assert not np.isnan(WALK[test.scored]).any()
        assert test.outlooks[0].one_step_errors.model == test.outlooks[0].one_step_errors.no_change


@pytest.mark.parametrize(
    ("step", "line", "cause"),
    [
        (steps.Smooth(name="made", column="y"), "y = f(lag(made, 1))", "later rows"),
        (steps.Derivative(name="made", column="y", against="t"), "y = f(lag(y, 1), lag(made, 2))", "later rows"),
        (steps.MovingAverage(name="made", column="y"), "y = f(made)", "own row"),
        (steps.Difference(name="made", column="y"), "y = f(lag(y, 1), made)", "own row"),
        (steps.Difference(name="made", column="y"), "made = f(lag(y, 1), y)", "own row"),
        (steps.Formula(name="made", formula="2*y"), "y = f(lag(y, 1), made)", "own row"),
    ],
)
def test_an_input_that_would_not_be_known_in_time_is_refused(step, line, cause):
    table = table_of({"t": N})
    with pytest.raises(InputError, match=cause):
        build_dataset(table, asked(table, line, step))
