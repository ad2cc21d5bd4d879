import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpstudio import SymbolicClassifier, SymbolicRegressor
from gpstudio.errors import InputError
from tests.tables import noisy_columns

QUICK = {"generations": 3, "n_jobs": 1, "gp": {"population": 64}}


@parametrize_with_checks([SymbolicRegressor(**QUICK), SymbolicClassifier(**QUICK)])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_the_formula_is_the_model_and_no_row_is_held_out():
    a, b, y = noisy_columns().values()
    inputs = np.column_stack([a, b])
    search = SymbolicRegressor(functions=["mul", "div"], **QUICK).fit(inputs, y)
    assert search.model_ in search.front_
    assert search.score(inputs, y) > 0.99
    for model in search.front_:
        predicted = search.predict(inputs, model)
        assert eval(model.formula, vars(np) | {"x0": a, "x1": b}) == pytest.approx(predicted)
        assert (model.loss, model.held_out) == (pytest.approx(np.mean((predicted - y) ** 2)), None)


def test_a_data_frames_labels_name_the_variables():
    a, b, _ = noisy_columns().values()
    frame = pd.DataFrame({"flow rate": a, "y": b, "lambda": a + b})
    search = SymbolicRegressor(**QUICK).fit(frame, a * b)
    assert search.identifiers_ == ["flow_rate", "y", "lambda_"]
    assert eval(search.model_.formula, vars(np) | {"flow_rate": a, "y": b, "lambda_": a + b}) == pytest.approx(a * b)


def test_the_seed_and_settings_decide_the_result_and_the_cores_do_not():
    *inputs, y = noisy_columns().values()

    def front(**changes):
        return SymbolicRegressor(**QUICK | changes).fit(np.column_stack(inputs), y).front_

    assert front() == front(n_jobs=2) == front(n_jobs=-1)
    assert front() != front(random_state=1)
    assert front() != front(method="koza", koza={"population": 50})
    assert max(model.complexity for model in front(gp={"population": 64, "max_size": 5})) <= 5


@pytest.mark.parametrize("wrong", [{"functions": []}, {"de": {"population": 1}}, {"gp": {"size": 9}}, {"max_time": 0}])
def test_bad_settings_are_refused_at_fit(wrong):
    with pytest.raises(InputError):
        SymbolicRegressor(**wrong).fit([[1], [2], [3]], [1, 2, 3])


def test_lags_are_worked_out_for_new_rows():
    x, new = np.random.default_rng(0).uniform(1, 5, (2, 40, 1))
    search = SymbolicRegressor(target="y = f(lag(x0, 2))", **QUICK).fit(x, 3 * np.roll(x[:, 0], 2))
    assert search.predict(new) == pytest.approx([np.nan, np.nan, *(3 * new[:-2, 0])], nan_ok=True)
    assert search.score(new, 3 * np.roll(new[:, 0], 2)) == pytest.approx(1)


@pytest.mark.parametrize("name", ["y", "level"])
def test_a_forecast_needs_the_observed_target(name):
    frame, level = pd.DataFrame({"u": np.arange(30.0) % 7}), pd.Series(100 * 0.9 ** np.arange(30), name="level (m)")
    search = SymbolicRegressor(target=f"{name} = f(lag({name}, 1))", **QUICK).fit(frame, level)
    assert search.predict(frame, y=level)[1:] == pytest.approx(level[1:])
    with pytest.raises(InputError, match="needs y as well"):
        search.predict(frame)


@pytest.mark.parametrize(
    ("settings", "given", "words"),
    [
        ({"target": "x0 = f(y)"}, {}, "must be the target, which is called y"),
        ({"target": "y = f(x0); x0 = g(y)"}, {}, "only one equation"),
        ({"target": "y = f(x7)"}, {}, r"no column named x7.*\n  y = f\(x7\)\n {8}\^"),
        ({"loss": "cubic"}, {}, "loss cannot be 'cubic'"),
        ({}, {"sample_weight": [1, -1, 1]}, "must be zero or more. Row 2"),
        ({}, {"errors": [1, 0, 1]}, "must be above zero. Row 2"),
        ({}, {"errors": [1, 1]}, "errors has 2 values"),
        ({}, {"errors": 1, "sample_weight": 2}, "not both"),
    ],
)
def test_what_cannot_be_asked_is_refused(settings, given, words):
    with pytest.raises(InputError, match=words):
        SymbolicRegressor(**QUICK, **settings).fit([[1], [2], [3]], [1, 2, 3], **given)
