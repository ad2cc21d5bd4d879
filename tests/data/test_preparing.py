import numpy as np
import pytest

from gpstudio.data import steps
from gpstudio.data.reading import read_text
from gpstudio.data.steps.smoothing import local_fit
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.categories import with_input
from gpstudio.task.changes import with_step, with_target
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.holdout import Holdout
from gpstudio.task.new_rows import prediction_columns
from gpstudio.task.preparing import build_dataset, prepare
from gpstudio.task.recipe import CellEdit, Recipe

NAN = np.nan


def table_of(**columns):
    return Table.from_arrays(columns.values(), list(columns))


def notes(dataset):
    return " ".join(map(str, dataset.notes))


@pytest.mark.parametrize(
    ("label", "values", "rule"),
    [
        ("x", np.arange(50), "random"),
        ("T", np.arange(50), "random"),
        ("t", np.arange(50), "last"),
        ("Time (s)", np.arange(50), "last"),
        ("year", -np.arange(50), "first"),
        ("year", np.arange(50) % 7, "random"),
        ("t", np.arange(29), "none"),
    ],
)
def test_the_default_holds_out_the_latest_rows_of_a_time_series(label, values, rule):
    table = Table.from_arrays([values, np.sqrt(np.arange(len(values)))], [label, "y"])
    recipe = default_recipe(table)
    assert recipe.holdout.rule == rule
    assert build_dataset(table, recipe).held_out.sum() == (0 if rule == "none" else 10)


def test_default_inputs_leave_out_counters_dates_text_and_mostly_empty_columns():
    rows = "".join(f"{row},2020-01-0{row},a,{row},{'7' * (row == 1)},{row**2},b\n" for row in range(1, 6))
    recipe = default_recipe(read_text("id,date,site,x,rare,y,note\n" + rows))
    assert (recipe.target, recipe.inputs) == ("y", ("x",))


def test_a_lone_date_column_becomes_a_time_axis_with_the_same_origin_at_prediction():
    table = read_text("date,y\n2020-01-01,1\n2020-01-03,2\n2020-01-11,3\n")
    recipe = default_recipe(table)
    assert build_dataset(table, recipe).columns["days"].tolist() == [0, 2, 10]
    assert prediction_columns(read_text("date\n2020-02-01\n"), recipe, table)["days"].tolist() == [31]


@pytest.mark.parametrize(
    ("target", "cause"), [("site", "holds text"), ("day", "holds dates"), ("z", "day, site and y")]
)
def test_an_unusable_target_is_refused(target, cause):
    with pytest.raises(InputError, match=cause):
        default_recipe(read_text("day,site,y\n2020-01-01,a,1\n"), target)


def test_rows_left_out_are_counted_by_their_reason():
    table = table_of(x=[1, 2, NAN, 4, 5, 6], unused=[NAN] * 6, y=[1, 2, 3, 4, 5, 6])
    recipe = Recipe(
        target="y", inputs=("x",), excluded_rows=(0,), steps=(steps.Filter(column="y", comparison="<", value=5),)
    )
    dataset = build_dataset(table, recipe)
    assert dataset.source_rows.tolist() == [1, 3]
    for part in (
        "1 row that you excluded",
        "2 rows by the filter “Keep rows where y < 5”",
        "1 row with no value for x",
    ):
        assert part in notes(dataset)
    with pytest.raises(InputError, match=r"No row is left.*unused"):
        build_dataset(table, recipe.changed(inputs=("unused",)))


def test_the_held_out_fraction_counts_the_rows_that_pass_the_filters():
    table = table_of(t=np.arange(200), y=np.arange(200))
    recipe = default_recipe(table).changed(steps=(steps.Filter(column="t", comparison="<", value=50),))
    assert build_dataset(table, recipe).held_out.tolist() == [False] * 40 + [True] * 10


def test_a_range_goes_by_the_tables_row_numbers():
    table = table_of(x=np.arange(6), y=np.arange(6))
    recipe = default_recipe(table).changed(holdout=Holdout(rule="range", first_row=3, last_row=4), excluded_rows=(0,))
    assert build_dataset(table, recipe).held_out.tolist() == [False, True, True, False, False]
    with pytest.raises(InputError, match="Every row is held out"):
        build_dataset(table, recipe.changed(holdout=Holdout(rule="range", last_row=6)))


def test_excluding_a_row_does_not_reshuffle_the_random_choice():
    table = table_of(x=np.arange(100), y=np.arange(100))
    recipe = default_recipe(table)
    before, after = (prepare(table, recipe.changed(excluded_rows=rows)).held_out for rows in ((), (17,)))
    assert (before != after).sum() <= 2


@pytest.mark.parametrize(
    ("step", "expected"),
    [
        (steps.Lag(name="new", column="y", rows=2), [NAN, NAN, 1, 4, NAN]),
        (steps.Lag(name="new", column="y", rows=9), [NAN] * 5),
        (steps.Difference(name="new", column="y"), [NAN, 3, NAN, NAN, 9]),
        (steps.MovingAverage(name="new", column="y", rows=2), [NAN, 2.5, 4, 16, 20.5]),
        (steps.Derivative(name="new", column="y", against="t"), [2, 4, NAN, 8, 10]),
        (steps.Derivative(name="new", column="y", against="t", order=2), [2, 2, NAN, 2, 2]),
        (steps.Smooth(name="new", column="y"), [1, 4, NAN, 16, 25]),
        (steps.Formula(name="new", formula="y/(t - 2)"), [-1, NAN, NAN, 8, 25 / 3]),
        (steps.Fill(column="y"), [1, 4, 10, 16, 25]),
        (steps.Fill(column="y", method="previous"), [1, 4, 4, 16, 25]),
        (steps.Fill(column="y", method="value", value=-1), [1, 4, -1, 16, 25]),
    ],
)
@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_steps(step, expected, order):
    table = table_of(t=[1, 2, 3, 4, 5][::order], y=[1, 4, NAN, 16, 25][::order])
    recipe = Recipe.model_validate_json(Recipe(target="t", inputs=(step.writes(),), steps=(step,)).model_dump_json())
    prepared = prepare(table, recipe).table
    np.testing.assert_allclose(prepared[step.writes()].values[::order], expected, rtol=1e-8)
    np.testing.assert_allclose(prediction_columns(table, recipe, table)[step.writes()][::order], expected, rtol=1e-8)
    assert "y" in step.describe(prepared)


@pytest.mark.parametrize("rule", ["random", "first", "last", "range"])
def test_held_out_values_never_reach_a_training_row(rule):
    random = np.random.default_rng(0)
    t = np.arange(200.0)
    y = np.where(random.random(200) < 0.05, NAN, np.sin(t / 9) + random.normal(0, 0.05, 200))
    chain = (
        steps.Fill(column="y"),
        steps.Lag(name="lag", column="y", rows=2),
        steps.Difference(name="change", column="y"),
        steps.MovingAverage(name="mean", column="y"),
        steps.Smooth(name="smooth", column="y", against="t"),
        steps.Derivative(name="slope", column="smooth", against="t"),
    )
    inputs = ("lag", "change", "mean", "smooth", "slope")
    recipe = Recipe(target="y", inputs=inputs, steps=chain, holdout=Holdout(rule=rule, first_row=80, last_row=120))
    first = prepare(table_of(t=t, y=y), recipe)
    second = prepare(table_of(t=t, y=y + first.held_out * random.normal(0, 100, 200)), recipe)
    training = first.used & ~first.held_out
    assert training.sum() > 80
    assert first.held_out.sum() > 30
    for name in ("y", *inputs):
        np.testing.assert_array_equal(first.table[name].values[training], second.table[name].values[training])


def test_a_derivative_stands_up_to_noise_and_uneven_spacing():
    random = np.random.default_rng(1)
    x = np.sort(random.uniform(0, 10, 600))
    y = np.sin(x) + random.normal(0, 0.02, 600)

    def error(estimate, truth):
        return np.sqrt(np.mean((estimate - truth) ** 2))

    assert error(np.gradient(y, x), np.cos(x)) > 1
    assert error(local_fit(x, y, 1), np.cos(x)) < 0.03
    assert error(local_fit(x, y), np.sin(x)) < 0.006
    assert error(local_fit(1.7e9 + x, 1e200 * np.sin(x), 1) / 1e200, np.cos(x)) < 1e-4


def test_a_derivative_against_dates_is_per_day():
    table = read_text("day,y\n2020-01-01,0\n2020-01-02,3\n2020-01-05,12\n")
    recipe = with_step(default_recipe(table), steps.Derivative(name="rate", column="y", against="day"))
    np.testing.assert_allclose(build_dataset(table, recipe).columns["rate"], 3)


def test_a_column_that_restates_the_target_is_not_made_an_input():
    recipe = default_recipe(table_of(x=[1, 2], y=[3, 4]))
    recipe = with_step(recipe, steps.Formula(name="log_y", formula="log(y)"))
    recipe = with_step(recipe, steps.Lag(name="before", column="y"))
    assert recipe.inputs == ("x", "before")
    assert with_target(recipe, "log_y").inputs == ("x", "before")


def test_categories_are_matched_by_their_text_at_prediction():
    table = read_text("site,y\nnorth,1\nsouth,2\nnorth,3\n")
    recipe = with_input(table, default_recipe(table), "site")
    assert build_dataset(table, recipe).columns["site_north"].tolist() == [1, 0, 1]
    new = prediction_columns(read_text("site,n\nsouth,1\nnorth,2\n,3\neast,4\n"), recipe, table)
    np.testing.assert_array_equal(new["site_north"], [0, 1, NAN, NAN])


def test_edits_come_before_steps_and_leave_the_table_as_it_was():
    table = read_text("site,y\na,1\nb,2\nb,3\n")
    edits = (CellEdit(column="y", row=0, value=9), CellEdit(column="site", row=1, value="c"))
    recipe = Recipe(target="y", inputs=(), edits=edits, steps=(steps.Lag(name="before", column="y"),))
    prepared = prepare(table, recipe).table
    assert [column.text(1) for column in prepared.columns] == ["c", "2", "9"]
    assert table["y"].values[0] == 1


def test_prediction_matches_columns_by_label_and_gives_every_row():
    table = read_text("flow rate,flow_rate,t,T,y\n1,2,3,4,5\n2,3,4,5,6\n")
    recipe = default_recipe(table).changed(excluded_rows=(0,), steps=(steps.Filter(column="y", value=5),))
    new = prediction_columns(read_text("T,t,flow_rate,Flow Rate\n4,3,2,1\n4,3,2,\n"), recipe, table)
    np.testing.assert_array_equal(list(new.values()), [[1, NAN], [2, 2], [3, 3], [4, 4]])
    with pytest.raises(InputError, match="no column named flow rate and T,"):
        prediction_columns(read_text("t,flow_rate\n3,2\n"), recipe, table)
    assert list(prediction_columns(read_text("t\n3\n"), recipe, table, needed=["t"])) == ["t"]


def test_prediction_refuses_a_column_that_measures_something_else():
    table = read_text("length (m),y\n1,2\n")
    assert prediction_columns(read_text("length\n3\n"), default_recipe(table), table)["length"] == [3]
    with pytest.raises(InputError, match="is in kg"):
        prediction_columns(read_text("length (kg)\n3\n"), default_recipe(table), table)
