"""Laws with no target: what is found, what is never offered, and how the line is read."""

from dataclasses import replace

import numpy as np
import pytest

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.charts.level_curves import level_curves_chart
from gpstudio.charts.subject import Subject
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import free_constants, functions_used
from gpstudio.fitting.formulations import implicit_formulation
from gpstudio.fitting.implicit_noise import fit_under_learnt_noise
from gpstudio.fitting.implicit_tidying import tidy_law
from gpstudio.model_selection.implicit_judging import NO_LAW, LawAssessor
from gpstudio.model_selection.scoring import refit, score
from gpstudio.search.cluster.packing import pack, pack_batches, unpack, unpack_batches
from gpstudio.search.implicit.method import ImplicitMethod
from gpstudio.search.implicit.term_table import TermTable
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from gpstudio.task.lines.writing import line_of
from gpstudio.task.task import task_of
from tests.benchmarks import implicit as laws
from tests.benchmarks.implicit import dataset_of


def noisy(law, seed=0, **how):
    rng = np.random.default_rng(seed)
    return laws.with_noise(law(rng), 0.001, rng, **how)


def ring(rng):
    angle = rng.uniform(0, 2 * np.pi, 150)
    return {"x": 5 * np.cos(angle), "y": 5 * np.sin(angle)}


def searched(columns, generations=2, jobs=1, **settings):
    run = Run(dataset_of(columns), SearchSettings.checked(**settings))
    snapshot = run.finish(Limits(max_time=None, generations=generations, jobs=jobs))
    assert not snapshot.failure
    return snapshot


@pytest.mark.parametrize("law", [laws.tilted_ellipse, laws.pendulum])
def test_a_relation_and_a_conserved_quantity_are_found_in_noise(law):
    snapshot = searched(noisy(law), 3)
    assert laws.mark(snapshot.recommended, law, law(np.random.default_rng(0))) == "found"
    assert snapshot.recommended is snapshot.front[-1]
    assert snapshot.recommended.training.error == pytest.approx(0.001, rel=0.25)


def test_an_exact_law_ends_the_search_with_its_plain_numbers():
    snapshot = searched(ring(np.random.default_rng(0)), 30)
    assert (snapshot.ending, snapshot.recommended.equation("", 9)) == (Ending.EXACT, "x**2 + y**2 = 25")


def test_a_few_outliers_get_no_curve_of_their_own():
    columns = noisy(ring)
    columns["x"][:3] = 0, 1, 9
    snapshot = searched(columns, 4)
    assert snapshot.recommended.formula == "x**2 + y**2" and "without 3 outliers" in snapshot.reason
    assert snapshot.recommended.constant == pytest.approx(25, abs=0.01)


def test_a_group_at_rest_keeps_a_law_that_is_flat_there():
    columns = laws.spring(np.random.default_rng(0))
    columns["x"][:60] = columns["v"][:60] = 0
    model = score(parse_formula("v**2 + 3.7*x**2"), dataset_of(columns))
    assert model.flaw is None and model.training.error < 1e-9


def test_a_constant_inside_a_function_is_fitted_with_the_ticked_blocks_alone():
    x = np.random.default_rng(0).uniform(-2, 2, 120)
    columns = {"x": x, "y": np.sqrt(1.2 - np.tanh(1.7 * x)) * np.resize([1, -1], 120)}
    tree = searched(columns, 4, functions=["add", "mul", "tanh"]).recommended.tree
    assert functions_used(tree) == {"add", "mul", "tanh"}
    assert [abs(one.value) for one in free_constants(tree)] in ([], [pytest.approx(1.7)])
    assert score(tree, dataset_of(columns)).training.error < 1e-9


@pytest.mark.parametrize("kind", ["lognormal", "counts", "two clusters", "random walks"])
def test_independent_columns_have_no_law(kind):
    snapshot = searched(dict(zip("xy", laws.INDEPENDENT[kind](np.random.default_rng(1), (2, 200)), strict=True)))
    assert (snapshot.front, snapshot.recommended, snapshot.reason) == ((), None, NO_LAW)


@pytest.mark.parametrize(
    "formula", ["3", "x - x", "sin(x)**2 + cos(x)**2", "(x**2 + y**2 - 25)**2", "tanh(x**2 + y**2)", "sin(900*x*y)"]
)
def test_a_trivial_answer_is_flawed_though_it_hardly_varies(formula):
    assert refit(parse_formula(formula), dataset_of(noisy(ring))).flaw


def test_a_power_of_a_law_is_not_listed_beside_it():
    assessor = LawAssessor(implicit_formulation(dataset_of(noisy(ring))).sample())
    trees = list(map(parse_formula, ["x**2 + y**2", "(x**2 + y**2)**4", "x**4 + 2*x**2*y**2 + y**4"]))
    assert [
        law.tree
        for law in assessor.front(assessor.assess(fit_under_learnt_noise(tree, assessor.rows)) for tree in trees)
    ] == trees[:1]


@pytest.mark.parametrize(
    ("law", "found", "tidied"),
    [
        (ring, "exp(0.01*x**2 + 0.01*y**2)", "x**2 + y**2"),
        (laws.circle, "0.3*x**2 - 0.6*x + 0.3*y**2 + 1.2*y", "(x - 1)**2 + (2 + y)**2"),
        (laws.ideal_gas, "2.1*log(T) + 2*log(n) - 2*log(P) - 2*log(V)", "P*V/(T*n)"),
    ],
)
def test_a_law_is_written_as_a_person_would(law, found, tidied):
    rows = implicit_formulation(dataset_of(noisy(law))).sample()
    assert format_formula(tidy_law(rows.fit(parse_formula(found)).tree, rows, DEFAULT_FUNCTIONS)) == tidied


def test_a_column_that_describes_whole_groups_is_no_conserved_quantity():
    rng, run = np.random.default_rng(0), np.repeat(np.arange(4), 30)
    assert not searched({"x": rng.normal(size=120), "y": rng.normal(size=120), "mass": 0.1 + run, "run": run}).front


@pytest.mark.parametrize("columns", [{"x": [1, 1, 1], "y": [2, 2, 2]}, {"x": [1, 2], "y": [3, 5]}])
def test_rows_that_show_nothing_have_no_law(columns):
    assert searched(columns, 1).reason == NO_LAW


def test_units_do_not_change_a_distance():
    columns = noisy(ring)
    plain = score(parse_formula("x**2 + y**2"), dataset_of(columns))
    rescaled = score(parse_formula("1e20*(x*1e-9)**2 + 1e20*y**2"), dataset_of(columns | {"x": 1e9 * columns["x"]}))
    assert rescaled.training.error == pytest.approx(plain.training.error)


def test_error_bars_match_the_scatter_between_samples():
    tree, scores = parse_formula("x**2 + 1.1*y**2"), []
    for seed in range(40):
        dataset = dataset_of(noisy(ring, seed, is_relative=True))
        ratio, level = estimate_uncertainty(refit(tree, dataset), dataset).constants
        scores.append([(ratio.value - 1) / ratio.stderr, (level.value - 25) / level.stderr])
    assert np.all(np.abs(np.sqrt(np.mean(np.square(scores), axis=0)) - 0.95) < 0.35)


def test_held_out_rows_do_not_move_the_constant_unless_their_whole_group_is_held_out():
    columns = {name: one.copy() for name, one in laws.spring(np.random.default_rng(0)).items()}
    held_out = (columns["run"] == 4) | (np.arange(300) == 0)
    tree = parse_formula("v**2 + 3.7*x**2")
    clean = score(tree, replace(dataset_of(columns), held_out=held_out))
    columns["v"][0] += 1
    spoilt = score(tree, replace(dataset_of(columns), held_out=held_out))
    assert spoilt.constant == clean.constant and len(clean.constant) == 5
    assert clean.held_out.error < 1e-9 and spoilt.held_out.error > 0.01


def test_neither_the_workers_nor_a_break_change_the_result():
    columns, limits = noisy(laws.elliptic_curve), Limits(max_time=None, generations=1, jobs=1)
    first = Run(dataset_of(columns), SearchSettings.checked())
    first.finish(limits)
    continued = Run(dataset_of(columns), SearchSettings.checked(), first.state()).finish(limits)
    assert continued.front == searched(columns, jobs=3).front != ()


def test_a_sum_that_overflows_is_only_a_bad_fit():
    table = TermTable(implicit_formulation(dataset_of(noisy(ring))).sample(), DEFAULT_FUNCTIONS)
    huge = [term._replace(values=term.values * 1e200) for term in table.listed[:3]]
    assert table.fit(huge, np.array([[0, 1, 2]])).contrasts[0] == -np.inf


def test_a_batch_gives_the_same_after_travelling_to_a_cluster():
    halt = np.zeros(1, bool)
    batch = ImplicitMethod(implicit_formulation(dataset_of(noisy(ring))), SearchSettings.checked()).batches(0, halt)[0]
    packed, data = pack_batches([batch], halt)
    assert unpack(pack(unpack_batches(packed, halt, unpack(pack(data)))[0]())) == batch()


def test_the_level_curve_passes_through_the_rows():
    dataset = dataset_of(noisy(ring))
    curve = level_curves_chart(Subject(dataset, score(parse_formula("x**2 + y**2"), dataset))).traces[-1]
    assert np.hypot(curve.x, curve.y) == pytest.approx(5, rel=1e-3) and np.ptp(curve.x) > 9.9


@pytest.mark.parametrize("settings", [{"method": "koza"}, {"constants": False}, {"constraints": {"max_size": 9}}])
def test_settings_that_it_could_only_ignore_are_refused(settings):
    with pytest.raises(InputError, match="A law with no target needs"):
        searched(noisy(ring), **settings)


TABLE = Table.from_arrays([np.arange(9.0), np.arange(9.0) % 4, np.arange(9.0) % 5], ["t", "x", "v"])


@pytest.mark.parametrize(
    ("line", "written"),
    [
        ("H(v, x) = constant", "f(v, x) = constant"),
        ("f(...) = constant", "f(x, v) = constant"),
        ("f(x, D(x, t)) = constant", "f(x, D(x, t)) = constant"),
    ],
)
def test_the_line_is_read_and_written_back(line, written):
    recipe = read_line(TABLE, default_recipe(TABLE), line).recipe
    assert line_of(recipe) == written and read_line(TABLE, recipe, written).recipe == recipe
    assert task_of(read_line(TABLE, recipe, "v = f(x)").recipe).is_free


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("f(x) = constant", "from 2 to 16 columns"),
        ("f(x, w) = constant", "no column named w"),
        ("f(x, log(v)) = constant", "plain columns"),
        ("f(x, v) = 0", r"write f\(x, y\) = constant"),
        ("x**2 + v**2 = constant", r"write f\(x, y\) = constant"),
        ("f(x, v) = constant; v = g(x)", "part of a system"),
        ("f(x, v) = constant, k > 0", "cannot have a bound"),
    ],
)
def test_a_line_that_cannot_be_asked_says_why(line, cause):
    with pytest.raises(InputError, match=cause):
        read_line(TABLE, default_recipe(TABLE), line)
