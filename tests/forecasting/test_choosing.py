"""What `past` proposes, and which forecast is recommended."""

import numpy as np
import pytest

from gpstudio.expression.tree import free_constants, variables
from gpstudio.fitting.formulations import formulate
from gpstudio.forecasting.backtest import backtest
from gpstudio.forecasting.history import history_of
from gpstudio.forecasting.one_step_fit import OneStepFit
from gpstudio.search.settings import Limits
from gpstudio.task.groups import with_group
from tests.series import quarterly, simulated
from tests.trajectories import project_asking

PAST = "y = f(past(y))"


def searched(columns, line=PAST, generations=3, group=None, **settings):
    project = project_asking(line, columns)
    project.recipe = with_group(project.recipe, group)
    project.settings = project.settings.changed(gp={"population": 256}, **settings)
    run = project.new_run()
    run.finish(Limits(max_time=None, generations=generations, jobs=1))
    return run


def proposed(columns):
    return set(project_asking(PAST, columns).recipe.inputs)


def test_seasons_and_a_trend_are_proposed_only_where_the_series_has_them():
    assert proposed(quarterly(simulated("AR(1)", 120))) == {"y_lag1", "y_lag2"}
    assert proposed(quarterly(simulated("walk with drift", 120))) >= {"y_lag1", "year"}
    assert proposed(quarterly(simulated("seasonal", 120))) >= {
        "y_lag4",
        "y_lag5",
        "quarter_2",
        "quarter_3",
        "quarter_4",
    }


def test_a_cycle_is_found_without_a_calendar():
    rng = np.random.default_rng(0)
    assert "y_lag17" in proposed({"t": np.arange(170), "y": np.tile(rng.normal(0, 3, 17), 10) + rng.normal(size=170)})


def test_a_plain_autoregression_is_preferred_to_any_odd_formula():
    (model,) = searched(quarterly(simulated("AR(2)", 150)), generations=10).chosen()
    assert (model.name, variables(model.tree)) == ("Autoregression", ("y_lag1", "y_lag2"))


def test_seasonal_growth_is_modelled_in_growth_rates():
    run = searched(quarterly(simulated("seasonal growth", 160)))
    errors = backtest(run.table, run.recipe, run.chosen()).outlooks[0].rolling_errors
    assert run.chosen()[0].name == "Growth with seasons"
    assert errors["model"][0] < min(errors[name][0] for name in ("no_change", "drift", "same_season")) / 2


def test_a_non_linear_law_earns_its_place():
    run = searched(quarterly(simulated("sine", 200)), generations=15)
    assert "sin(y_lag1)" in run.chosen()[0].formula
    assert "clearly better than the standard" in run.last_word.reason


def test_held_out_rows_play_no_part_in_the_choice():
    y = simulated("AR(2)", 100)
    changed = np.append(y[:81], y[81:][::-1] + 3)
    assert len({searched(quarterly(one)).chosen()[0].formula for one in (y, changed)}) == 1


@pytest.mark.parametrize(("effect", "is_used"), [(0.3, False), (2.0, True)])
def test_another_column_is_used_only_if_it_clearly_helps(effect, is_used):
    u, shocks = np.random.default_rng(0).normal(size=(2, 300))
    y = np.zeros(300)
    for row in range(1, 300):
        y[row] = 0.6 * y[row - 1] + effect * u[row] + shocks[row]
    (model,) = searched({"t": np.arange(300), "u": u, "y": y}, "y = f(past(y), u)").chosen()
    assert ("u" in variables(model.tree)) == is_used


def test_the_standard_forecasts_keep_to_the_constraints():
    (model,) = searched(quarterly(simulated("AR(2)", 100)), constraints={"max_size": 5}).chosen()
    assert model.complexity <= 5


def test_a_panel_shares_one_equation_and_is_tested_on_its_latest_rows():
    levels, years = np.array([0, 20, 50, 90]), np.arange(1970, 2020)
    y = np.array([level + simulated("AR(1)", 50, seed) for seed, level in enumerate(levels)])
    run = searched({"year": np.repeat(years, 4), "k": np.tile(levels, 50), "y": y.T.ravel()}, group="k")
    (model,), dataset = run.chosen(), run.equations[0].dataset
    assert [one.value for one in free_constants(model.tree)] == [pytest.approx(0.7, abs=0.15)]
    assert len(model.by_group) == 4
    assert run.table["year"].values[dataset.source_rows[dataset.held_out]].min() >= 2010
    ahead = run.forecast([model], 30, with_bands=True)
    np.testing.assert_allclose(ahead.values[0, :, -1], levels + 10, atol=1.5)
    np.testing.assert_allclose(np.diff(ahead.edges[:, 0, 0, :, 0], axis=0), 4, rtol=0.2)


def test_a_refit_on_earlier_rows_is_their_least_squares():
    y = simulated("AR(1)", 100)
    run = searched({"t": np.arange(100), "y": y}, "y = a*lag(y, 1) + b")
    objective, history = formulate(run.equations[0].dataset).objective, history_of(run.table, run.recipe)
    fit = OneStepFit(history, objective, run.chosen()[0], np.arange(1, 100))
    np.testing.assert_allclose((fit.parameters.table + fit.refitted(fit.rows <= 30))[0], np.polyfit(y[:30], y[1:31], 1))
