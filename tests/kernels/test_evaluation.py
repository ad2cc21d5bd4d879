import itertools

import numpy as np
import pytest
from scipy import special

from gpstudio.errors import InputError
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Call, Constant, Variable, call, free_constants, with_free_constants
from gpstudio.kernels.evaluation import evaluate, jacobian
from tests.random_trees import NAMES, is_steady, plain_values, random_columns, random_tree

EDGES = [-np.inf, -1e300, -710.0, -4.0, -1.0, -1e-4, 0.0, 5e-324, 1e-4, 0.5, 1.0, 3.0, 709.7, 1e15, 1e300, np.nan]


def values_of(text, **columns):
    arrays = {name: np.asarray(column, float) for name, column in columns.items()}
    return evaluate(parse_formula(text), arrays, len(next(iter(arrays.values()))))


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=list(FUNCTIONS))
def test_every_function_follows_its_definition_at_the_edges(function):
    columns = dict(zip(NAMES, np.array(list(itertools.product(EDGES, repeat=function.arity))).T, strict=False))
    tree = Call(function.name, tuple(map(Variable, columns)))
    actual = evaluate(tree, columns, len(EDGES) ** function.arity)
    np.testing.assert_allclose(actual, plain_values(tree, columns), rtol=3e-13, atol=1e-308)


@pytest.mark.parametrize(
    ("name", "points"),
    [
        ("exp", np.linspace(-700, 700, 100_001)),
        ("log", np.geomspace(1e-320, 1e308, 100_001)),
        ("log", np.linspace(0.5, 2, 100_001)),
        ("sin", np.linspace(-50, 50, 100_001)),
        ("cos", np.linspace(-50, 50, 100_001)),
        ("sin", np.geomspace(1e-300, 1e20, 100_001)),
    ],
)
def test_vectorised_functions_are_good_to_double_precision(name, points):
    np.testing.assert_allclose(values_of(f"{name}(x)", x=points), getattr(np, name)(points), rtol=7e-16, atol=0)


def test_random_trees_agree_with_plain_numpy():
    rng, compared = np.random.default_rng(0), 0
    for _ in range(400):
        tree, columns = random_tree(rng), random_columns(rng)
        steady = is_steady(tree, columns)
        actual, expected = evaluate(tree, columns, 70)[steady], plain_values(tree, columns)[steady]
        np.testing.assert_allclose(actual, expected, rtol=1e-9, atol=1e-12, err_msg=str(tree))
        compared += np.isfinite(expected).sum()
    assert compared > 10_000


@pytest.mark.parametrize("text", ["1/(1/x)", "exp(-1/x**2)", "exp(log(x))", "tanh(1/x)", "(1/x)**0", "min(1/x, 1)"])
def test_an_undefined_part_is_never_hidden(text):
    assert np.isnan(values_of(text, x=[0.0])).all()


def test_the_branch_not_taken_may_be_undefined():
    assert values_of("where(x > 0, log(x), 7)", x=[-1.0, 1.0]).tolist() == [7.0, 0.0]


@pytest.mark.parametrize("count", [0, 1, 63, 64, 65, 40_000])
def test_any_number_of_rows(count):
    x = np.arange(count, dtype=float)
    assert np.array_equal(values_of("2*x + 1", x=x), 2 * x + 1)


def test_a_tree_past_the_limit_is_refused():
    tree = Variable("x")
    for _ in range(10):
        tree = call("add", tree, tree)
    with pytest.raises(InputError, match="limit"):
        evaluate(tree, {"x": np.ones(1)}, 1)


@pytest.mark.parametrize("function", FUNCTIONS.values(), ids=list(FUNCTIONS))
def test_both_kinds_of_derivative_agree_with_differences(function):
    """The kernels differentiate by constants, and the table of functions by variables."""
    columns = random_columns(np.random.default_rng(1), low=0.1, high=0.8)
    shifts = [0.11, -0.05, 0.07][: function.arity]
    tree = Call(
        function.name, tuple(call("add", Variable(n), Constant(s)) for n, s in zip(NAMES, shifts, strict=False))
    )
    slopes = jacobian(tree, columns, 70)
    for place, step in enumerate(1e-7 * np.eye(function.arity)):
        above, below = (plain_values(with_free_constants(tree, shifts + side * step), columns) for side in (1, -1))
        np.testing.assert_allclose(slopes[:, place], (above - below) / 2e-7, rtol=1e-6, atol=1e-8)
        by_variable = plain_values(differentiate(tree, NAMES[place]), columns)
        np.testing.assert_allclose(by_variable, slopes[:, place], rtol=1e-11, atol=1e-13)


def test_slopes_come_in_the_order_of_the_constants():
    tree, x = parse_formula("2.5*x**1.5 + 0.3/(x - 7.1)"), np.array([1.0, 2.0])
    assert [constant.value for constant in free_constants(tree)] == [2.5, 1.5, 0.3, 7.1]
    expected = [x**1.5, 2.5 * x**1.5 * np.log(x), 1 / (x - 7.1), 0.3 / (x - 7.1) ** 2]
    np.testing.assert_allclose(jacobian(tree, {"x": x}, 2).T, expected, rtol=1e-13)


def test_the_slope_of_the_gamma_function_is_right_on_both_sides_of_zero():
    x = np.linspace(-20.03, 60, 801)
    expected = special.gamma(x) * special.digamma(x)
    np.testing.assert_allclose(jacobian(parse_formula("gamma(x + 0.0)"), {"x": x}, len(x))[:, 0], expected, rtol=1e-10)
    np.testing.assert_allclose(
        evaluate(differentiate(parse_formula("gamma(x)"), "x"), {"x": x}, len(x)), expected, 1e-10
    )
