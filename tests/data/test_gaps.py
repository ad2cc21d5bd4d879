"""Text columns as inputs, and rows that lack an input."""

import numpy as np
import pandas as pd
import pytest

from gpstudio import SymbolicClassifier, SymbolicRegressor
from gpstudio.data.reading import read_text
from gpstudio.data.table import Table
from gpstudio.export.formats import FORMATS
from gpstudio.project.prediction import predict
from gpstudio.project.storage import load_project, save_project
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.group_columns import likely_group
from gpstudio.task.groups import with_group
from gpstudio.task.implicit import usual_law_columns
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset
from gpstudio.task.solving import derived_task
from tests.export.runners import RUNNERS
from tests.tables import default_recipe_of, project_with

ROWS = 200
RANDOM = np.random.default_rng(0)
A, B = RANDOM.uniform(1, 5, (2, ROWS))
NOISE, IS_GAP = RANDOM.normal(size=ROWS), RANDOM.random(ROWS) < 0.25
KIND = np.array(["red", "green", "blue"])[RANDOM.integers(3, size=ROWS)]
GAPPY = np.where(IS_GAP, np.nan, B)
TELLING = {"a": A, "b": GAPPY, "y": 2 * A + B + 4 * IS_GAP + NOISE}


def dataset_for(columns, **changes):
    table, recipe = default_recipe_of(columns)
    return build_dataset(table, recipe.changed(**changes))


def test_text_with_few_categories_is_an_input_unless_it_names_the_rows_the_target_or_the_groups():
    rows = (f"n{row},{KIND[row]},{A[row]},{'low' if row % 2 else 'high'},{row % 2}\n" for row in range(60))
    table = read_text("name,colour,a,level,y\n" + "".join(rows))
    recipe = default_recipe(table)
    assert set(recipe.inputs) == {"a", "colour_red", "colour_green", "colour_blue"}
    assert likely_group(table, recipe).label == "colour" and with_group(recipe, "colour").inputs == ("a",)


def test_categories_stay_out_of_a_derivative_and_of_a_law_with_no_target():
    table = read_text("a,colour,y\n" + "".join(f"{a},{kind},{a * a}\n" for a, kind in zip(A, KIND, strict=True)))
    recipe = default_recipe(table)
    assert derived_task(table, recipe, "derivative").inputs == ("a",)
    assert set(usual_law_columns(table, recipe)) == {"a", "y"}


@pytest.mark.parametrize("law", [A * B, A**3 / B, np.exp(2 * A) * B, A + B + 0.01 * NOISE])
def test_an_input_of_a_precise_law_is_not_guessed_at(law):
    dataset = dataset_for({"a": A, "b": GAPPY, "y": law})
    assert dataset.row_count == (~IS_GAP).sum() and not dataset.fills
    assert dataset_for({"a": A, "b": GAPPY, "y": law}, gaps="fill").row_count == ROWS


@pytest.mark.parametrize("law", [2 * A, np.sin(A) + 0.1 * NOISE, NOISE])
def test_an_input_that_does_not_matter_costs_no_rows(law):
    dataset = dataset_for({"a": A, "b": GAPPY, "y": law})
    assert dataset.row_count == ROWS and dataset.inputs == ("a", "b")
    assert dataset_for({"a": A, "b": GAPPY, "y": law}, gaps="omit").row_count == (~IS_GAP).sum()


def test_gaps_that_depend_on_the_target_do_not_flatten_a_slope():
    target = A + NOISE
    dataset = dataset_for({"a": A, "b": np.where(target > 3.5, np.nan, B), "y": target})
    assert np.polyfit(A[target <= 3.5], target[target <= 3.5], 1)[0] < 0.7
    assert np.polyfit(dataset.columns["a"], dataset.columns["y"], 1)[0] == pytest.approx(1, abs=0.1)


def test_held_out_rows_have_no_say_in_a_fill():
    dataset = dataset_for(TELLING)
    spoilt = dataset_for({name: np.where(dataset.held_out, 100 * one, one) for name, one in TELLING.items()})
    assert spoilt.fills == dataset.fills and dataset.inputs == ("a", "b", "b_missing")
    assert dataset.fills[0].value == np.nanquantile(GAPPY[~dataset.held_out], 0.5, method="lower")


def test_a_typed_curve_leaves_incomplete_rows_out():
    table, recipe = default_recipe_of(TELLING)
    assert build_dataset(table, read_line(table, recipe, "y = p*a + q*b").recipe).row_count == (~IS_GAP).sum()


@pytest.fixture
def project():
    return project_with(*default_recipe_of(TELLING), ["2.0*a + b + 4.0*b_missing", "3.0*b_missing"])


def test_a_saved_model_fills_the_gaps_of_new_rows(project, tmp_path):
    save_project(project, tmp_path / "a.gpstudio")
    run = load_project(tmp_path / "a.gpstudio").run()
    usual = run.equations[0].dataset.fills[0].value
    found = predict(run, run.chosen(), Table.from_arrays([[1.0, 1.0, np.nan], [2.0, np.nan, 2.0]], ["a", "b"]))
    np.testing.assert_allclose(found.values, [4, 6 + usual, np.nan])
    for name in ("latex", "sympy", "sexpr", "html"):
        assert f"A gap in b counts as {usual!r}." in FORMATS[name].text(run.bundle())


@pytest.mark.parametrize("language", RUNNERS)
def test_an_exported_program_fills_gaps_itself(project, language, tmp_path, program):
    filled = np.nan_to_num(GAPPY, nan=project.run().equations[0].dataset.fills[0].value)
    found = RUNNERS[language](project.run().bundle(everything=True), tmp_path, program)
    np.testing.assert_allclose(found, [2 * A + filled + 4 * IS_GAP, 3 * IS_GAP], rtol=1e-12)


def test_the_estimators_take_text_and_gaps():
    frame, target = pd.DataFrame({"a": A, "b": GAPPY, "kind": KIND}), 2 * A + 3 * (KIND == "red") + 4 * IS_GAP
    regressor = SymbolicRegressor(generations=3).fit(frame, target + 0.1 * NOISE)
    assert regressor.fills_[0].flag == "b_missing"
    np.testing.assert_allclose(regressor.predict(frame[::-7]), target[::-7], atol=0.1)
    labels = np.where(target + NOISE > 8, "yes", "no")
    assert SymbolicClassifier(generations=3).fit(frame, labels).score(frame, labels) > 0.85
