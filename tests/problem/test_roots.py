import math

import numpy as np
import pytest

from gpstudio.errors import InputError
from gpstudio.expression.printer import format_formula
from gpstudio.fitting.roots import MOST_ROOTS, root_value, roots_of
from gpstudio.task.goals import Equation


def trees(text, domain=""):
    return roots_of(Equation(text=text, domain=domain))


def roots(text, domain=""):
    return [root_value(tree) for tree in trees(text, domain)]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x^2 - 2*sqrt(2)*x + 2 = 0", [math.sqrt(2)]),
        ("x^3 - 3x^2 + 3x - 1 = 0", [1]),
        ("x^8 = 0", [0]),
        ("1 - cos(x) = x^2/2", [0]),
        ("(x - 1)(x - 1.000001) = 0", [1, 1.000001]),
        ("1/(x - 1) = 1e6", [1.000001]),
        ("sqrt(1 - x^2) = 0", [-1, 1]),
        ("abs(x - 1) = 2", [-1, 3]),
        ("x*log(x) = 0", [1]),
        ("x^2 = 1e-40", [-1e-20, 1e-20]),
        ("x = 1e-35", [1e-35]),
        ("log(x) = 50", [math.exp(50)]),
        ("1e-30x = 1e-30", [1]),
        ("integral(exp(-t), t, 0, x) = 0.5", [math.log(2)]),
        ("cos(x) = x", [0.7390851332151607]),
    ],
)
def test_every_distinct_root_is_found(text, expected):
    assert roots(text) == pytest.approx(expected, rel=1e-13, abs=0)


@pytest.mark.parametrize(
    "text",
    [
        "x^2 + 1e-20 = 0",
        "1/x = 0",
        "(x > 0) = 0.5",
        "exp(x) = 0",
        "exp(-1/x^2) = 0",
        "tanh(x) = 1",
        "sqrt(x^2 + 1) = x",
    ],
)
def test_poles_jumps_underflow_and_cancellation_are_no_roots(text):
    assert roots(text) == []


def test_simple_roots_are_written_in_closed_form():
    assert [format_formula(tree) for tree in trees("(x^2 - 2)*tan(x) = 0", "x=-1..4")] == ["0", "sqrt(2)", "pi"]


def test_of_very_many_roots_those_nearest_zero_are_kept_even_beside_poles():
    found = np.array(roots("tan(x) = x"))
    assert len(found) == MOST_ROOTS and 0 in found
    assert np.diff(found).max() < 1.5 * math.pi


@pytest.mark.parametrize("text", ["x = x", "abs(x) = x", "sqrt(x^2) = x"])
def test_a_whole_interval_of_roots_is_said_to_be_one(text):
    with pytest.raises(InputError, match="holds"):
        roots(text)


def test_random_polynomials_give_back_their_roots():
    random = np.random.default_rng(0)
    for _ in range(8):
        chosen = random.integers(-30, 30, 4) / 4
        text = " + ".join(f"({factor})*x^{power}" for power, factor in enumerate(np.poly(chosen)[::-1].tolist()))
        assert roots(text) == pytest.approx(np.unique(chosen), abs=1e-9)
