import math

import numpy as np
import pytest

from gpstudio.expression.equations import EquationError, read_equation
from gpstudio.expression.parser import MAX_CHARACTERS


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        ("y' = 2xy", "D(y, x) = 2*x*y"),
        ("dy/dx + ycos(x) = 0", "D(y, x) + y*cos(x) = 0"),
        ("d²y/dx² = −y", "D(D(y, x), x) = -y"),
        ("d^2y/dx^2 == y″", "y'' = y''"),
        ("x^2y'' + xy' = xe^x", "x**2*y'' + x*y' = x*exp(x)"),
        ("y' = y(1 - y)", "y' = y*(1 - y)"),
        ("(x + 1)^2(x - 1) = x(x + 2)", "(x + 1)**2*(x - 1) = x*(x + 2)"),
        ("Y' = SIN(X) + E^X + Ln[X]", "D(Y, X) = sin(X) + exp(X) + log(X)"),
        ("x' = -2x", "D(x, t) = -2*x"),
        ("x³ = 2pi x + 1e-3", "x**3 = 2*pi*x + 0.001"),
        ("f(xy) = f(f(x)) + sec(y)", "f(x*y) = f(f(x)) + 1/cos(y)"),
    ],
)
def test_an_equation_reads_as_a_textbook_prints_it(typed, plain):
    assert read_equation(typed) == read_equation(plain)


@pytest.mark.parametrize(
    ("text", "given", "domain", "rest", "cause"),
    [
        ("y' = 2 +* x", "", "", "* x", "cannot be read"),
        ("y' = (x + 1", "", "", "(x + 1", "never closed"),
        ("y' = x + 1)", "", "", ")", "never opened"),
        ("y' = k*y", "", "", "k*y", "k has no value"),
        ("θ′ = t² + k", "", "", "k", "k has no value"),
        ("y' = sin x", "", "", "sin x", "brackets"),
        ("y' = e^2x", "", "", "2x", "two ways"),
        ("y' = 1/2x", "", "", "2x", "two ways"),
        ("y' = y(1 + x)", "", "", "y(1 + x)", "For a product"),
        ("y' = x = 1", "", "", "= 1", "one equals sign"),
        ("y' = g(x)", "", "", "g(x)", "no function named g"),
        ("2 = lambda^2", "", "", "lambda^2", "reserved"),
        ("x^2 <= 1", "", "", "<= 1", "inequality"),
        ("y'''''''= y", "", "", "y'''''''= y", "order 6"),
        ("y'' = y", "y(0) = 1, y'(x) = 0", "", "y'(x) = 0", "one point"),
        ("y' = y", "y(0) = 1; z(0) = 1", "", "z(0) = 1", "no function named z"),
        ("y' = y", "", "x=2..1", "2..1", "lower"),
        ("y' = y", "", "x=0..1/0", "1/0", "must be a number"),
        ("x^2 = 2", "", "t=0..1", "t=0..1", "The unknown is x"),
        ("x^2 = 2", "x(0) = 1", "", "x(0) = 1", "no conditions"),
    ],
)
def test_a_fault_is_named_where_it_stands(text, given, domain, rest, cause):
    with pytest.raises(EquationError, match=cause) as caught:
        read_equation(text, [given], domain)
    assert caught.value.text[caught.value.position :] == rest


def test_conditions_can_be_listed_in_one_line():
    assert read_equation("y'' = y", ["y(0) = 1, D(y, x)(0) = 2;"]) == read_equation("y'' = y", ["y(0)=1", "y'(0)=2"])


@pytest.mark.parametrize(
    ("given", "span"), [("", (0, 1)), ("y(2) = 1", (2, 3)), ("y(pi) = 0, y(-1) + y'(-1) = 1", (-1, math.pi))]
)
def test_the_usual_domain_follows_the_conditions(given, span):
    assert read_equation("y'' = y", [given]).domain == {"x": span}


@pytest.mark.parametrize(
    "text", ["x+" * MAX_CHARACTERS + "1", "(" * 500 + "x" + ")" * 500, "y' = " + "x+" * 5000 + "1"]
)
def test_text_past_the_limits_is_refused(text):
    with pytest.raises(EquationError, match="limit"):
        read_equation(text)


def test_any_jumble_is_read_or_refused_with_a_position():
    pieces = [*"xyft2e()()+-*/^=,'. ²", "y'", "D(", "integral(", "sin(", "dy/dx", "pi", "..", "y(0)", "f(x)", "1e999"]
    random = np.random.default_rng(0)
    for _ in range(1500):
        text, other = ("".join(random.choice(pieces, random.integers(1, 8))) for _ in range(2))
        for arguments in ((text,), ("y' = y", [other]), ("y' = y", [], f"x={text}..{other}")):
            try:
                assert read_equation(*arguments).domain
            except EquationError as error:
                assert 0 <= error.position <= len(error.text)
