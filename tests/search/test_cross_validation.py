"""Folds, and the whole search repeated on each."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from gpstudio import SymbolicRegressor
from gpstudio.analysis.baseline import linear_baseline
from gpstudio.errors import InputError
from gpstudio.expression.form import form_key
from gpstudio.expression.parser import parse_formula
from gpstudio.search.control import Control
from gpstudio.search.cross_validation import CrossValidation
from gpstudio.search.settings import SearchSettings
from gpstudio.task.categories import with_class_target
from gpstudio.task.folds import folds_of
from gpstudio.task.groups import with_group
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset
from tests.search.searching import limits
from tests.tables import default_recipe_of

ROWS = 90
RANDOM = np.random.default_rng(0)
A, B, C = RANDOM.uniform(1, 5, (3, ROWS))
NOISE = RANDOM.normal(size=ROWS)
LAW = {"a": A, "b": B, "c": C, "y": 2.3 * A / B + 0.05 * NOISE}
SETTINGS = SearchSettings.checked(known_curves=False, gp={"population": 256})


def datasets(table, recipe, count, scheme):
    found, folds = folds_of(table, recipe, count)
    assert found == scheme
    return [build_dataset(table, recipe, fold) for fold in folds]


def classes():
    table, recipe = default_recipe_of({"a": A, "b": B, "y": (A + NOISE > 4.5) * 1.0})
    return table, with_class_target(table, recipe, "y")


def test_each_row_is_tested_once_and_each_fold_fills_its_own_gaps():
    gappy = np.where(NOISE > 0.8, np.nan, C)
    folds = datasets(*default_recipe_of(LAW | {"c": gappy}), 3, "random")
    assert sorted(np.concatenate([one.source_rows[one.held_out] for one in folds])) == list(range(ROWS))
    medians = [np.nanquantile(gappy[~one.held_out], 0.5, method="lower") for one in folds]
    assert [one.fills[0].value for one in folds] == medians and len(set(medians)) > 1


def test_classes_are_kept_in_proportion():
    assert np.ptp([one.columns["y"][one.held_out].sum() for one in datasets(*classes(), 5, "stratified")]) <= 1


def test_no_group_and_no_copied_row_is_on_both_sides():
    table, recipe = default_recipe_of({"subject": np.arange(ROWS) % 9} | LAW)
    for one in datasets(table, with_group(recipe, "subject"), 3, "groups"):
        tested = set(one.source_rows[one.held_out] % 9)
        assert len(tested) == 3 and tested.isdisjoint(one.source_rows[~one.held_out] % 9)
    for one in datasets(*default_recipe_of({name: np.tile(column, 3) for name, column in LAW.items()}), 3, "random"):
        assert one.held_out.sum() == 30 and set(one.columns["a"][one.held_out]).isdisjoint(
            one.columns["a"][~one.held_out]
        )


@pytest.mark.parametrize("line", ["y = f(a, time)", "y = f(lag(y, 1), a)"])
@pytest.mark.parametrize("way", [1, -1])
def test_a_series_is_only_ever_predicted_from_its_past(line, way):
    times = np.arange(ROWS)[::way]
    table, recipe = default_recipe_of({"time": times, "a": A, "y": NOISE})
    for number, one in enumerate(datasets(table, read_line(table, recipe, line).recipe, 4, "time"), 1):
        tested, seen = (times[one.source_rows[rows]] for rows in (one.held_out, ~one.held_out))
        assert seen.max() < tested.min() and abs(len(seen) - 18 * number) <= 1 and abs(len(tested) - 18) <= 1


def test_impossible_folds_are_refused():
    table, recipe = default_recipe_of({"t": np.arange(ROWS), "pair": np.arange(ROWS) % 2} | LAW)
    for asked, count, complaint in (
        (recipe, 1, "from 2 to 100"),
        (recipe, 60, "90 rows cannot make 60 folds"),
        (with_group(recipe, "pair"), 2, "2 groups of pair cannot"),
        (read_line(table, recipe, "D(y, t) = f(y)").recipe, 3, "a rate of change"),
    ):
        with pytest.raises(InputError, match=complaint):
            folds_of(table, asked, count)


def test_the_baselines_are_those_of_scikit_learn():
    for asked in (default_recipe_of(LAW), classes()):
        dataset = build_dataset(*asked)
        inputs, seen = np.column_stack([dataset.columns[name] for name in dataset.inputs]), ~dataset.held_out
        model = make_pipeline(StandardScaler(), LogisticRegression(tol=1e-9) if dataset.classes else LinearRegression())
        model.fit(inputs[seen], dataset.columns["y"][seen])
        expected = model.predict_proba(inputs)[:, 1] if dataset.classes else model.predict(inputs)
        np.testing.assert_allclose(linear_baseline(dataset), expected, atol=1e-5)


def test_a_form_is_the_same_whatever_its_constants_and_order():
    first, second, third = (form_key(parse_formula(one)) for one in ("2*a/b + 1", "3 - (1/b)*a*0.5", "2*a*b + 1"))
    assert first == second != third


def test_a_law_comes_back_on_every_fold_on_any_number_of_cores():
    validation = CrossValidation(*default_recipe_of(LAW), SETTINGS, 3)
    found = validation.run(limits(3, jobs=3))
    assert found == validation.run(limits(3, jobs=1))
    assert found.inputs == {"a": 3, "b": 3} and list(found.forms.values()) == [3]
    assert found.scores["error"].mean == pytest.approx(0.05, rel=0.2) and found.baseline["error"].mean > 0.5
    undefined = replace(found, folds=(*found.folds, replace(found.folds[0], scores={"error": np.inf, "r2": None})))
    assert str(undefined.scores["error"]) == "undefined"
    (control := Control()).stop()
    assert validation.run(limits(3), control) is None


def test_the_estimator_validates_a_typed_curve():
    estimator = SymbolicRegressor(target="y = k*a/b", folds=4).fit(pd.DataFrame({"a": A, "b": B}), LAW["y"])
    assert estimator.validation_.forms == {"k*a/b": 4} and estimator.validation_.scores["r2"].mean > 0.99
