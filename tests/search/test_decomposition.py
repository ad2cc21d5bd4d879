import numpy as np
import pytest

from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import size
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.decomposition.attempts import Attempt
from gpstudio.search.decomposition.method import can_decompose
from gpstudio.search.decomposition.scales import sign_pattern
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from tests.search.searching import formulas, limits, search
from tests.tables import dataset_of

GOING = np.zeros(1, np.bool_)
PEELING, LINEAR_ALGEBRA = 0, 1


def sampled(law, low, high, rows=400, seed=0):
    """Rows on which the law is defined."""
    tree = parse_formula(law)
    columns = dict(zip("abcd", np.random.default_rng(seed).uniform(low, high, (4, 20 * rows)), strict=True))
    values = evaluate(tree, columns, 20 * rows)
    kept = np.flatnonzero(np.isfinite(values))[:rows]
    return {name: column[kept] for name, column in columns.items()}, values[kept]


def is_the_law(tree, law, low, high, tolerance=1e-7):
    columns, values = sampled(law, low, high, seed=1)
    errors = np.abs(evaluate(tree, columns, len(values)) / values - 1)
    return np.quantile(errors, 0.95) < tolerance and size(tree) <= 1.5 * size(parse_formula(law))


@pytest.mark.parametrize(
    ("law", "low", "high", "number"),
    [
        pytest.param("a*b + sqrt(c*d*sin(a) + 2.7*b - d)", -6, 6, PEELING, id="a sum in a root"),
        pytest.param("2*a*b + c/sqrt(a**2 + 3.1*b*c + d)", -6, 6, PEELING, id="over a root"),
        pytest.param("3*a + c/(a*b - 4.4*d**2 + 2*c)", -6, 6, PEELING, id="poles among the rows"),
        pytest.param("d*exp(-37.5*a*b/c)", 0.5, 2, PEELING, id="a hundred decades"),
        pytest.param("c + 1.7*d*sin(9.1*a - 6.3*b + 0.4)", 0, 9, PEELING, id="a travelling wave"),
        pytest.param("c**2*d*cos(17.3*a*b)", 0.2, 4, PEELING, id="a wave that is a factor"),
        pytest.param("d*(a - b)/(a**2 + b**2 - 2*a*b*cos(c))", 1, 5, LINEAR_ALGEBRA, id="a ratio"),
        pytest.param("c*d/(a**2 - b**2)", 1, 5, LINEAR_ALGEBRA, id="a difference of squares"),
        pytest.param("(3 + a**0.37)*(1 + 0.2*log(b))*(1 + 2*exp(-0.8*c))", 1, 5, LINEAR_ALGEBRA, id="factors apart"),
    ],
)
def test_one_attempt_works_out_a_nested_law(law, low, high, number):
    found = Attempt(Problem(*sampled(law, low, high)), SearchSettings.checked(), number)(GOING)
    assert any(is_the_law(tree, law, low, high) for tree in found)


def test_numbers_saved_with_eight_digits_will_do():
    law = "3*a + c/(a*b - 4.4*d**2 + 2*c)"
    columns, values = sampled(law, -6, 6)
    problem = Problem(columns, np.array([float(f"{value:.8g}") for value in values]))
    assert can_decompose(problem)
    found = Attempt(problem, SearchSettings.checked(), PEELING)(GOING)
    assert any(is_the_law(tree, law, -6, 6, tolerance=1e-5) for tree in found)


def test_measurements_and_small_tables_are_not_kept_waiting():
    columns, values = sampled("a*b + c", 1, 5)
    assert can_decompose(Problem(columns, values))
    assert not can_decompose(Problem(columns, values.round(2)))
    assert not can_decompose(Problem(columns, values).thinned(40))


@pytest.mark.parametrize("number", range(4))
def test_awkward_columns_do_no_harm(number, capfd):
    rng = np.random.default_rng(number)
    columns = {
        "flag": rng.integers(2, size=120).astype(float),
        "huge": 10.0 ** rng.uniform(-200, 200, 120),
        "rare": (np.arange(120) == 7).astype(float),
    }
    target = rng.standard_normal(120) * columns["flag"] ** (number % 2) * 1e-150 ** (number // 2)
    found = Attempt(Problem(columns | {"copy": columns["flag"]}, target), SearchSettings.checked(), number)(GOING)
    assert all(evaluate(tree, columns | {"copy": columns["flag"]}, 120).shape == (120,) for tree in found)
    assert capfd.readouterr() == ("", "")


def test_the_factors_that_set_the_sign_are_found():
    factors = np.random.default_rng(0).uniform(-1, 1, (6, 200))
    chosen, agreement = sign_pattern(-factors[1] * factors[4] * (2 + factors[0]), factors)
    assert (np.flatnonzero(chosen).tolist(), agreement) == ([1, 4], -1)


def test_a_search_takes_up_the_law_on_any_number_of_cores_and_after_a_save():
    law = "a*b + sqrt(c*d*sin(a) + 2.7*b - d)"
    columns, values = sampled(law, -6, 6)
    dataset, settings = dataset_of(values, **columns), SearchSettings.checked()
    whole = Run(dataset, settings).finish(limits(60, jobs=3))
    assert whole.ending is Ending.EXACT
    assert is_the_law(whole.recommended.tree, law, -6, 6)
    first = Run(dataset, settings)
    first.finish(limits(15, jobs=1))
    assert formulas(Run(dataset, settings, first.state()).finish(limits(45, jobs=1))) == formulas(whole)


def test_it_says_when_an_unticked_function_would_fit_exactly():
    columns, values = sampled("asin(a*sin(b)/c)", 1, 3)
    dataset = dataset_of(values, **columns)
    without = search(dataset, generations=34)
    assert "A formula with asin fits exactly." in without.reason
    assert not any("asin" in formula for formula in formulas(without))
    ticked = search(dataset, generations=60, functions=(*DEFAULT_FUNCTIONS, "asin"))
    assert is_the_law(ticked.recommended.tree, "asin(a*sin(b)/c)", 1, 3)
    assert "A formula with" not in ticked.reason
