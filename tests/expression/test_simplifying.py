import numpy as np
import pytest

from gpstudio.expression.algebra import to_sum
from gpstudio.expression.functions import DEFAULT_FUNCTIONS, FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.readability import Rules
from gpstudio.expression.rewriting import shortest_form
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import functions_used, size
from tests.random_trees import NAMES, is_steady, plain_values, random_columns, random_tree


def shortest(tree, functions=DEFAULT_FUNCTIONS, positive=(), budget=100):
    return spell(shortest_form(to_sum(tree), Rules(functions, positive), budget), functions)


@pytest.mark.parametrize("positive", [(), NAMES], ids=["any sign", "positive"])
@pytest.mark.parametrize(
    "functions", [("add", "sub", "mul", "div", "square"), DEFAULT_FUNCTIONS, tuple(FUNCTIONS)], ids=len
)
def test_rewriting_keeps_the_value_wherever_there_was_one(functions, positive):
    rng, compared = np.random.default_rng(len(functions)), 0
    for _ in range(200):
        tree, columns = random_tree(rng, functions), random_columns(rng, 20, low=0.1 if positive else -3.0)
        expected = plain_values(tree, columns)
        rows = np.isfinite(expected) & is_steady(tree, columns)
        try:
            short = shortest(tree, tuple(FUNCTIONS), positive, budget=15)
        except (ArithmeticError, ValueError):
            continue  # a part is undefined everywhere, and callers keep the tree as it was
        message = f"{format_formula(tree)} became {format_formula(short)}"
        np.testing.assert_allclose(plain_values(short, columns)[rows], expected[rows], 1e-6, 1e-7, err_msg=message)
        compared += rows.sum()
    assert compared > 1500


@pytest.mark.parametrize(
    ("clumsy", "plain"),
    [
        ("212.7 - 13.63407/(x + 0.0641)", "212.7*x/(0.0641 + x)"),
        ("exp(0.5*log(x))", "x**0.5"),
        ("exp(n*log(1 + x))", "(1 + x)**n"),
        ("x*x - 2*x*n + n*n", "(x - n)**2"),
        ("x*(n**4 - x**4) + 3*(x**4 - n**4)", "(3 - x)*(x**4 - n**4)"),
        ("x**4 + 2*x**2*n + n**2", "(x**2 + n)**2"),
        ("2*sin(x/n)*cos(x/n)", "sin(2*x/n)"),
        ("2*n*sin(x/2)**2", "n*(1 - cos(x))"),
        ("n + x*cos(n)**2 + x*sin(n)**2", "n + x"),
        ("2.5*log(x) - 2.5*log(n)", "2.5*log(x/n)"),
        ("-3.7*sin(-7.3*x - 6.883185307179586)", "3.7*sin(7.3*x + 0.6)"),
    ],
)
def test_forms_as_a_person_writes_them(clumsy, plain):
    written = format_formula(shortest(parse_formula(clumsy), positive=["x", "n"]), digits=10)
    assert written.replace("1*", "") == plain


def test_powers_are_spelt_with_what_is_allowed():
    tree = shortest(parse_formula("x**3 - 2.5*x"), functions=("add", "mul"))
    assert functions_used(tree) == {"add", "mul"}
    assert plain_values(tree, {"x": np.array([2.0])}) == pytest.approx(3.0)


@pytest.mark.parametrize("pattern", ["logistic(1.5*{} + x)", "max(min({}, x), 0.5*x)", "(1 + {})**2"])
def test_deep_nests_come_back_no_larger(pattern):
    text = "x"
    for _ in range(10):
        text = pattern.format(text)
    tree = parse_formula(text)
    assert size(shortest(tree, tuple(FUNCTIONS))) <= size(tree)


def test_a_fourth_power_leaves_a_root_whatever_its_sign():
    written = format_formula(shortest(parse_formula("x/sqrt(x**4*(n + 3))")))
    assert written == "1/(x*sqrt(3 + n))"
