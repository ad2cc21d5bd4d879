import numpy as np
import pandas as pd
import pytest
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpstudio import SymbolicRegressor
from gpstudio.errors import InputError
from tests.tables import noisy_columns

QUICK = {"generations": 3, "n_jobs": 1, "gp": {"population": 64}}


@parametrize_with_checks([SymbolicRegressor(**QUICK)])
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
