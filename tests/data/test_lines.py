import numpy as np
import pytest

from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.expression.parser import FormulaError
from gpstudio.expression.printer import format_as_typed
from gpstudio.expression.tree import Variable
from gpstudio.task.changes import with_loss, with_target, with_weighting, without_step
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.known_curves import CURVES
from gpstudio.task.lines.reading import read_line
from gpstudio.task.lines.writing import line_of
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Weighting
from tests.random_text import nested

ROWS = np.arange(40.0)
TABLE = Table.from_columns(
    [
        Column("t", "", ROWS + 1),
        Column("x", "", np.sin(ROWS) + 2),
        Column("flow rate (m/s)", "", np.cos(ROWS)),
        Column("state", "", ROWS % 2, Kind.TEXT, categories=("yes", "no")),
        Column("grade", "", ROWS % 2 + 1),
        Column("y", "", ROWS**2 + 1),
    ]
)
USUAL = default_recipe(TABLE)


def read(line, recipe=USUAL):
    return read_line(TABLE, recipe, line)


@pytest.mark.parametrize(
    "line",
    [
        "y = f(t, x)",
        "y = Vmax*x/(Km + x)",
        "y = f(x) + g(flow_rate)*exp(-k*t), 0 < k < 5",
        "y = N0*exp(-lambda*t) + c, lambda > 0, c = 2",
        "log10(y) = f(x, t)",
        "y/t = a*sinh(b*x)",
        "y = f(x/t, flow_rate)",
        "y = f(x) + f(t)",
        "D(x, t) = f(x, y); D(D(y, t), t) = g(x, D(y, t))",
        "y = f(lag(y, 1), lag(x, 2))",
        "state_yes = logistic(f(x))",
    ],
)
def test_a_line_reads_back_as_it_was_typed(line):
    recipe = read(line, read("state = logistic(f(x))").recipe).recipe
    assert line_of(recipe) == line
    assert read(line, recipe).recipe == recipe


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        ("y=a*e^(-k*t)", "y = a*exp(-k*t)"),
        ('y = f("flow rate (m/s)")', "y = f(flow_rate)"),
        ("y = a*EXP(b*x), 2*pi >= b, a ≥ -1e3", "y = a*exp(b*x), a > -1000, b < 6.283185307179586"),
        ("ln(y) = f(...)", "log(y) = f(t, x, flow_rate, grade, state_yes, state_no)"),
        ("y = f(state, lag(y))", "y = f(state_yes, state_no, lag(y, 1))"),
        ("grade = logistic(f(x))", "grade_is_2 = logistic(f(x))"),
    ],
)
def test_other_spellings(typed, understood):
    assert line_of(read(typed).recipe) == understood


@pytest.mark.parametrize(
    ("line", "words", "at"),
    [
        ("y f(x)", "one equals sign", ""),
        ("y = a*x = 2", "one equals sign", "= 2"),
        ("Y = f(x)", "Did you mean y?", "Y ="),
        ("y = f(x, flow_rte)", "Did you mean flow_rate?", "flow_rte"),
        ("y = f(rate)", "Did you mean flow_rate?", "rate"),
        ("y = f(" + "q" * 5000 + ")", "named q{200}… ", "qq"),
        ("y = a*x +* 2", "cannot be read", "* 2"),
        ("y = f(lag(y), x) + y*t", "cannot explain itself", "y*t"),
        ("y = a*flowrate", "Did you mean flow_rate?", "flowrate"),
        ("y + log(y) = f(x)", "cannot be solved for y", "y +"),
        ("y = f(x - c)", "Only columns", "c)"),
        ("y = f(g(x))", "cannot evolve one", "g(x)"),
        ("y = a*f(x) + f(t)", "called with different arguments", "f(t)"),
        ("y = a*x, b > 0", "not a constant of the line", "b >"),
        ("y = a*x, 3 < a < 1", "No value of a", " 3 <"),
        ("y = a*x, a", "After a comma", " a"),
        ("y = a*sinh(...)", "only numbers", "..."),
        ("y = a*state", "holds text", "state"),
        ("y = f(lag(y, 0))", "whole number of rows", "lag"),
        ("y = f(x); y = g(t)", "same target", "y = g"),
        ("y = a*" + nested("cot({})", 30), "Written out", "a*"),
        ("y = a*x, a > " + nested("cot({})", 30, "2"), "Written out", "cot"),
        (nested("exp({})", 30, "y") + " = f(x)", "limit of 20", "exp"),
        ("y = f(" + ", ".join(f"lag(x, {rows})" for rows in range(1, 400)) + ")", "up to 300 lags", ""),
        ("y = " + "(" * 300 + "x" + ")" * 300, "nested", ""),
    ],
)
def test_an_error_says_what_and_where(line, words, at):
    with pytest.raises(FormulaError, match=words) as caught:
        read(line)
    assert line[caught.value.position :].startswith(at)


def test_names_that_look_like_slips_are_questioned():
    reading = read("y = k*flowrate + X + sni(t) + b1")
    assert reading.constants == ("k", "flowrate", "X", "b1")
    assert [(doubt.name, doubt.suggestion, doubt.position) for doubt in reading.doubts] == [
        ("flowrate", "flow_rate", 6),
        ("X", "x", 17),
        ("sni", "sin", 21),
    ]


def test_a_fixed_form_holds_no_rows_out_until_it_is_given_up():
    fixed = read("y = a*x").recipe
    assert fixed.holdout.rule == "none"
    assert read("y = f(x)", fixed).recipe.holdout == USUAL.holdout


def test_lags_hold_out_the_last_rows_even_without_a_column_of_times():
    table = Table.from_arrays([np.sin(ROWS), np.cos(ROWS)], ["x", "y"])
    for fraction in (None, 0.3):
        usual = default_recipe(table, holdout_fraction=fraction)
        recipe = read_line(table, usual, "y = f(lag(y, 1))").recipe
        assert (usual.holdout.rule, recipe.holdout) == ("random", usual.holdout.changed(rule="last"))
        assert build_dataset(table, recipe).row_count == len(ROWS) - 1
    reshuffled = usual.changed(holdout=usual.holdout.changed(seed=5))
    assert read_line(table, reshuffled, "y = f(lag(y, 1))").recipe.holdout == reshuffled.holdout


def test_one_function_follows_the_chosen_inputs():
    recipe = read("log(y) = f(x)*t").recipe.changed(inputs=("x", "grade"))
    assert line_of(recipe) == "log(y) = f(x, grade)*t"
    dataset = build_dataset(TABLE, recipe)
    assert dataset.inputs == ("x", "grade", "t")
    assert format_as_typed(dataset.task.statement.solved(Variable("u"))) == "exp(u)"
    assert with_target(recipe, "x").form is None


def test_removing_a_step_takes_the_form_that_needs_it():
    recipe = without_step(read("y = a*lag(y, 1) + b*x").recipe, len(USUAL.steps), "y")
    assert line_of(recipe) == "y = f(x)"


def test_two_classes_get_a_logistic_and_log_loss():
    for recipe in (default_recipe(TABLE, "state"), with_loss(TABLE, default_recipe(TABLE, "grade"), "log-loss")):
        dataset = build_dataset(TABLE, recipe)
        assert dataset.task.loss == "log-loss"
        assert set(dataset.columns[dataset.target]) == {0, 1}
    with pytest.raises(InputError, match="two different values"):
        with_loss(TABLE, USUAL, "log-loss")


def test_weights_are_checked():
    recipe = with_weighting(USUAL, Weighting(column="x", kind="errors"))
    assert "x" not in recipe.inputs
    assert np.array_equal(build_dataset(TABLE, recipe).errors, TABLE["x"].values)
    with pytest.raises(InputError, match="Row 3 has -0"):
        build_dataset(TABLE, with_weighting(USUAL, Weighting(column="flow_rate")))


def test_whatever_is_typed_is_read_back_the_same_or_refused_with_a_place():
    words = (
        "y x t k state grade flowrate X e pi lambda 2 0 1e999 ... \U0001d465 f( g( D( lag( log( logistic( sinh( max("
    )
    pieces = [*words.split(), *"()(),,+-*/^=<;' ", '"flow rate (m/s)"']
    lines = [
        "log(y) = f(x, lag(t, 2))*exp(-k*t), 0 < k < 2*pi",
        "state = logistic(a + b*x)",
        "D(x, t) = f(...); D(y, t) = g(x)/c, c = 2",
    ]
    random = np.random.default_rng(0)
    typed = [line[:end] for line in lines for end in range(len(line))]
    for line in random.choice(lines, 1500):
        start = random.integers(len(line))
        typed.append(line[:start] + random.choice(pieces) + line[start + random.integers(4) :])
    for line in typed:
        try:
            recipe = read(line).recipe
        except FormulaError as error:
            assert 0 <= error.position <= len(line), line
        else:
            assert line_of(read(line_of(recipe), recipe).recipe) == line_of(recipe), line


def test_dots_take_in_the_old_target_and_nothing_that_tells_the_class():
    assert line_of(read("x = f(...)").recipe) == "x = f(t, flow_rate, grade, state_yes, state_no, y)"
    classes = read("grade = logistic(f(...))").recipe
    assert line_of(classes) == "grade_is_2 = logistic(f(t, x, flow_rate, state_yes, state_no, y))"


def test_a_column_keeps_its_name_from_the_constants_of_a_curve():
    written = CURVES["Exponential"].right_side(["lag(t, 1)"], ["t", "A", "k"], np.arange(5.0))
    assert written == "a_fit*exp(k_fit*lag(t, 1))"


@pytest.mark.parametrize(
    ("bounds", "written", "ranges"),
    [
        ("a > b", "a > b", {"a": (-np.inf, np.inf), "b": (-np.inf, np.inf)}),
        ("0 < b < a < 9", "a < 9, b > 0, a > b", {"a": (0, 9), "b": (0, 9)}),
        ("a > b, b = 2", "b = 2, a > b", {"a": (2, np.inf)}),
    ],
)
def test_bounds_between_constants(bounds, written, ranges):
    recipe = read(f"y = a*x + b*t, {bounds}").recipe
    assert line_of(recipe) == f"y = a*x + b*t, {written}"
    assert build_dataset(TABLE, recipe).task.statement.bounds == ranges


@pytest.mark.parametrize(
    ("bounds", "words"),
    [
        ("a > b, b > a", "between a and b go in a circle"),
        ("a < 1, b > 2, a > b", "No value of"),
        ("a > x", "x is not a constant"),
        ("a > 2*b", "ka > ke"),
        ("a = b", "ka > ke"),
    ],
)
def test_bounds_between_constants_that_are_refused(bounds, words):
    with pytest.raises(FormulaError, match=words):
        read(f"y = a*x + b*t, {bounds}")


@pytest.mark.parametrize(
    ("name", "asking"),
    [("state_yes", "state"), ("x_lag2", "lag(x, 2)"), ("dx_dt", "D(x, t)"), ("d2x_dt2", "D(D(x, t), t)")],
)
def test_a_name_that_results_print_is_that_column(name, asking):
    reading = read(f"y = a + b*{name}")
    assert reading.constants == ("a", "b")
    assert reading.recipe.steps == read(f"y = f({asking})").recipe.steps
    assert build_dataset(TABLE, reading.recipe).inputs == (name,)


def test_a_slip_in_the_name_of_a_category_is_questioned():
    assert [doubt.suggestion for doubt in read("y = a*x + b*state_yse").doubts] == ["state_yes"]
