import re

import numpy as np
import pytest
from scipy import special

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.expression.functions import DEFAULT_FUNCTIONS, SELECTABLE_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.spelling import allows
from gpstudio.expression.tree import Constant, functions_used, variables, walk, walk_with_paths
from gpstudio.model_selection.scoring import refit, score, undo_snap
from gpstudio.search.results import Ending
from tests.search.searching import search
from tests.tables import dataset_of

RNG = np.random.default_rng(0)
A, B, C = RNG.uniform(1, 5, (3, 200))
NOISE = RNG.normal(size=200)


@pytest.mark.parametrize(
    ("law", "span"),
    [
        ("212.7*x/(0.0641 + x)", (0.01, 1.2)),
        ("14.2 + 830*exp(-(x - 532.1)**2/91)", (480, 590)),
        ("2.4*cos(5.1*x + 0.3)*exp(-0.37*x)", (0, 8)),
        ("0.31*x**0.73", (0, 400)),
        ("exp(-x**2/2)/sqrt(2*pi)", (-3, 3)),
    ],
)
def test_a_law_comes_back_as_it_was_written(law, span):
    x = np.linspace(*span, 200)
    snapshot = search(dataset_of(eval(law, vars(np) | {"x": x}), x=x), generations=80, known_curves=False)
    assert (snapshot.recommended.formula, snapshot.ending) == (law, Ending.EXACT)


def test_pi_appears_only_where_it_is():
    assert search(dataset_of(A * B / (2 * np.pi * C), a=A, b=B, c=C)).recommended.formula == "a*b/(2*pi*c)"
    assert search(dataset_of(0.17 * A * B / C, a=A, b=B, c=C)).recommended.formula == "0.17*a*b/c"


@pytest.mark.parametrize("scale", ["1e-200", "1e-34", "1e23", "1e200"])
@pytest.mark.parametrize("unit", [1.0, 1e40])
def test_the_scale_of_the_data_does_not_matter(scale, unit):
    dataset = dataset_of(float(scale) * A * B, a=A * unit, b=B / unit)
    assert search(dataset).recommended.formula == f"{scale}*a*b"


@pytest.mark.parametrize(
    ("law", "expected"),
    [
        (lambda x, b: 3.1 * x * b, "3.1*b*x"),
        (lambda x, b: 5 * np.exp(-0.03 * (x - 1.7e9)), "5*exp(-0.03*(x - 1.7e9))"),
        (lambda x, b: b * np.sin(0.3 * (x - 1.7e9)), "b*sin(0.3*(x - 1.7e9))"),
    ],
)
def test_a_timestamp_needs_no_shifting(law, expected):
    x = 1.7e9 + np.arange(100.0)
    assert search(dataset_of(law(x, B[:100]), x=x, b=B[:100]), 60, known_curves=False).recommended.formula == expected


def test_a_timestamp_is_shifted_with_what_is_ticked():
    x = 1.7e9 + np.arange(100.0)
    model = search(dataset_of((x - 1.7e9) ** 2, x=x), functions=("add", "mul", "square")).recommended
    assert model.formula == "(x + (-1.7e9))**2"


@pytest.mark.parametrize("seed", range(4))
def test_columns_at_the_ends_of_the_range_of_doubles_do_not_end_the_search(seed):
    rng = np.random.default_rng(seed)
    tiny, huge = 1e-160 * rng.random(50), -1e150 * rng.uniform(1, 2, 50)
    y = np.where(rng.random(50) < 0.5, tiny, rng.normal(size=50)) if seed % 2 else tiny
    assert search(dataset_of(y, a=tiny[::-1], b=huge), generations=4, seed=seed).recommended is not None


@pytest.mark.parametrize("value", [0.0, 5.0, 0.1])
def test_a_target_that_never_varies_is_its_value(value):
    model = search(dataset_of(np.full(200, value), a=A)).recommended
    assert (model.tree, model.training.r2) == (Constant(value), None)


def test_data_rounded_for_saving_ends_as_an_exact_fit():
    snapshot = search(dataset_of(np.round(2.5 * A / (1 + B), 6), a=A, b=B), generations=200)
    assert (snapshot.recommended.short_formula, snapshot.ending) == ("2.5*a/(1 + b)", Ending.EXACT)


@pytest.mark.parametrize("seed", range(12))
def test_results_use_only_what_is_ticked(seed):
    rng = np.random.default_rng(seed)
    functions = ("add", "mul", *rng.choice(SELECTABLE_FUNCTIONS, seed % 5, replace=False).tolist())
    y = A**2 / np.sqrt(B) - np.pi**2 * np.cos(A) + np.exp(-B) + 0.01 * NOISE * (seed % 2)
    snapshot = search(dataset_of(y, a=A, b=B), generations=6, functions=functions, seed=seed)
    assert len(snapshot.front) > 3
    assert all(allows(functions, name) for model in snapshot.front for name in functions_used(model.tree))


@pytest.mark.parametrize(
    ("function", "y"),
    [
        ("tanh", 2.5 * np.tanh(A / B)),
        ("abs", np.abs(A - B)),
        ("max", np.maximum(A, B)),
        ("asin", np.arcsin(A / 6)),
        ("sinh", B * np.sinh(A / 2)),
        ("cosh", np.cosh(A - B)),
        ("erf", 3 * special.erf(A / B)),
        ("gamma", special.gamma(A) / B),
        ("hinge", B * np.maximum(A - 2.7, 0)),
        ("greater", B + 2.5 * (A > 3.2)),
    ],
)
def test_the_further_functions_are_found(function, y):
    snapshot = search(dataset_of(y, a=A, b=B), generations=80, functions=("add", "sub", "mul", "div", function))
    assert snapshot.ending is Ending.EXACT
    assert function in functions_used(snapshot.recommended.tree)


def test_a_break_is_found_with_its_error_bar():
    dataset = dataset_of(1.7 * B * np.maximum(40 * A - 113.4, 0) + 3 * NOISE, a=40 * A, b=B)
    model = search(dataset, generations=40, functions=(*DEFAULT_FUNCTIONS, "hinge")).recommended
    assert re.fullmatch(r"[\d.]+\*b\*hinge\(a - [\d.]+\)", model.short_formula)
    slope, place = estimate_uncertainty(model, dataset).constants
    assert abs(slope.value - 1.7) < 3 * slope.stderr and abs(place.value - 113.4) < 3 * place.stderr < 1


def test_decoy_columns_stay_out():
    decoys = {f"d{number}": column for number, column in enumerate(np.random.default_rng(1).uniform(1, 5, (12, 200)))}
    model = search(dataset_of(3 * A / B + 0.05 * NOISE, a=A, b=B, **decoys)).recommended
    assert (set(variables(model.tree)), model.complexity) == ({"a", "b"}, 5)


def test_a_snapped_value_on_noisy_data_is_marked_and_can_be_undone():
    dataset = dataset_of(1.37 * A**1.5 + 0.05 * NOISE, a=A)
    model = search(dataset).recommended
    ((path, snapped),) = [(path, node) for path, node in walk_with_paths(model.tree) if getattr(node, "estimate", None)]
    assert snapped.value == 1.5 != snapped.estimate
    freed = undo_snap(model, path, dataset)
    assert freed.tree.arguments[1].arguments[1].value == pytest.approx(snapped.estimate, rel=1e-6)
    assert freed.training.rmse < model.training.rmse


def test_exact_data_needs_no_marks():
    model = search(dataset_of(2 * A**1.5, a=A)).recommended
    assert model.formula == "2*a**1.5"
    assert not any(getattr(node, "estimate", None) for node in walk(model.tree))


def test_constants_are_fitted_on_more_than_the_sample():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, 30_000)
    y = 1.37 * x + rng.normal(size=len(x))
    model = search(dataset_of(y, x=x), generations=3).recommended
    assert model.tree.arguments[0].value == pytest.approx(x @ y / (x @ x), rel=1e-9)


def test_every_listed_error_belongs_to_the_formula_shown():
    dataset = dataset_of(np.sin(A) * B + 0.1 * NOISE, a=A, b=B)
    for model in search(dataset).front:
        assert score(parse_formula(model.formula), dataset).loss == pytest.approx(model.loss, rel=1e-9)
        assert score(parse_formula(model.short_formula), dataset).loss == pytest.approx(model.loss, rel=0.05)
        assert refit(model.tree, dataset).loss <= model.loss * (1 + 1e-9)


def test_the_display_keeps_the_digits_that_matter():
    a, b = 1e5 + A, 1e5 + B
    model = score(parse_formula("1.00004*a - b"), dataset_of(1.00004 * a - b, a=a, b=b))
    assert model.short_formula == "1.00004*a - b"


def test_a_number_that_its_estimate_matches_to_nine_digits_is_not_marked():
    x = np.linspace(1, 5, 100)
    model = search(dataset_of(np.round(10 / x, 10), x=x), generations=2).recommended
    assert model.formula == "10/x"
    assert model.tree.arguments[0].estimate is None
