from dataclasses import replace

import numpy as np
import pytest

from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import refit
from gpstudio.search.results import Snapshot
from gpstudio.search.settings import Limits
from tests.series import futures, simulated
from tests.trajectories import project_asking

NORMAL = 2 * 1.96  # the width of a 95% band, in standard deviations


def fitted(line, y, *formulas, **columns):
    """A run with a fit of each formula. The first is recommended, and the others are as well supported."""
    run = project_asking(line, {"t": np.arange(len(y)), "y": y, **columns}).new_run()
    (equation,) = run.equations
    first, *others = (replace(refit(parse_formula(one), equation.dataset), support=0.5) for one in formulas)
    equation.snapshot = Snapshot(front=(first,), recommended=first, alternatives=tuple(others))
    return run


def band(run, rows):
    return run.forecast(run.chosen(), rows, with_bands=True).edges[:, 0, 0, 0]


def test_a_long_autoregression_has_the_bands_of_the_textbook():
    lower, upper = band(fitted("y = f(lag(y, 1))", simulated("AR(1)", 3000), "0.5*y_lag1 + 1.0"), 8)
    np.testing.assert_allclose(upper - lower, NORMAL * np.sqrt(np.cumsum(0.49 ** np.arange(8))), rtol=0.06)
    assert (np.diff(upper - lower) >= -1e-12).all()


def test_the_doubt_in_a_drift_grows_with_the_horizon():
    lower, upper = band(fitted("y = f(lag(y, 1))", simulated("walk with drift", 101), "y_lag1 + 0.5"), 160)
    # Over 160 steps, the error of a drift from 80 rows has twice the variance of the shocks.
    assert (upper - lower)[-1] / (upper - lower)[0] == pytest.approx(np.sqrt(3 * 160), rel=0.1)


def test_a_rival_form_widens_the_band():
    y = simulated("around a line", 80)
    alone, both = (
        np.diff(band(fitted("y = f(lag(y, 1), t)", y, "0.5*y_lag1 + 0.1*t + 1.0", *more), 30), axis=0)[0]
        for more in ((), ("y_lag1 + 0.1",))
    )
    assert both[-1] > 2 * alone[-1]


@pytest.mark.parametrize("line", ["y = f(lag(y, 1))", "y = a*lag(y, 1)"])
def test_noise_that_grows_with_the_series_gives_a_band_for_its_present_size(line):
    y = 100 * np.exp(np.cumsum(np.random.default_rng(0).normal(0.02, 0.03, 300)))
    lower, upper = band(fitted(line, y, "1.01*y_lag1"), 4)
    np.testing.assert_allclose(np.log(upper / lower), NORMAL * 0.03 * np.sqrt([1, 2, 3, 4]), rtol=0.15)


def test_each_group_of_a_panel_has_errors_of_its_own_size():
    y = np.concatenate([size * (simulated("AR(1)", 200, size) - 10) for size in (1, 4)])
    columns = {"k": np.repeat([1, 2], 200), "t": np.tile(np.arange(200), 2), "y": y}
    run = project_asking("y = a*lag(y, 1) + b[k]", columns).new_run()
    run.finish(Limits(max_time=None, generations=2, jobs=1))
    lower, upper = run.forecast(run.chosen(), 1, with_bands=True).edges[:, 0, 0, :, 0]
    np.testing.assert_allclose(upper - lower, [NORMAL, 4 * NORMAL], rtol=0.2)


def test_a_model_that_misses_the_trend_still_covers_it():
    y = np.cumsum(np.random.default_rng(0).normal(1, 0.3, 100))
    assert band(fitted("y = f(lag(y, 1))", y, "y_lag1"), 8)[1, -1] > y[-1] + 8


@pytest.mark.parametrize(
    ("kind", "formula"), [("AR(2)", "1.1*y_lag1 - 0.5*y_lag2 + 1.0"), ("sine", "2.0*sin(y_lag1) - 0.5*y_lag2")]
)
def test_short_series_are_covered(kind, formula):
    shares = []
    for seed in range(12):
        y = simulated(kind, 50, seed)
        (lower, upper), later = (
            band(fitted("y = f(lag(y, 1), lag(y, 2))", y, formula), 8),
            futures(kind, y, 8, 200, seed),
        )
        shares.append(((lower <= later) & (later <= upper)).mean(axis=0))
    np.testing.assert_allclose(np.mean(shares, axis=0), 0.94, atol=0.04)


def test_too_few_rows_give_no_band_and_say_so():
    run = fitted("y = f(lag(y, 1))", [1.0, 3, 2], "0.5*y_lag1 + 1.0")
    ahead = run.forecast(run.chosen(), 2, with_bands=True)
    assert np.isnan(ahead.edges).all() and "too few rows" in ahead.remarks[0]
