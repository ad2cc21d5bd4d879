"""Interval arithmetic must enclose, and a proof must never pass a false claim."""

import math
from fractions import Fraction

import numpy as np
import pytest

from gpstudio.analysis.proof import Prover
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.intervals import ENCLOSURES, Interval, exactly
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tape import Tape
from gpstudio.expression.tree import Call, Variable, variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.demands import Demand
from gpstudio.task.shapes import read_shape
from tests.random_trees import NAMES, plain_values, random_tree

AWKWARD = [0.0, -0.0, 1.0, -1.0, 2.0, -3.0, 0.5, math.pi / 2, -math.pi, 1.46163, 1e-200, -1e-200, 1e200, 720.0, -760.0]


def random_intervals(rng, count):
    """Wide, narrow and of one number, with many ends at awkward places."""
    start = np.where(rng.random(count) < 0.4, rng.choice(AWKWARD, count), rng.normal(0, 3, count))
    width = rng.choice([0.0, 1e-9, 0.1, 1.0, 10.0], count) * rng.normal(0, 1, count)
    return Interval(*np.sort([start, np.where(rng.random(count) < 0.15, rng.choice(AWKWARD, count), start + width)], 0))


def points_within(rng, interval):
    low, high = interval
    anywhere = low + (high - low) * rng.random(len(low))
    return np.choose(rng.integers(5, size=len(low)), [low, high, 0 * low, anywhere, anywhere]).clip(low, high)


def test_every_function_has_an_enclosure():
    assert set(FUNCTIONS) <= set(ENCLOSURES)


@pytest.mark.parametrize("name", FUNCTIONS)
def test_an_enclosure_holds_every_value_and_is_finite_only_where_the_function_is(name):
    rng, names = np.random.default_rng(0), NAMES[: FUNCTIONS[name].arity]
    box = {one: random_intervals(rng, 4000) for one in names}
    with np.errstate(all="ignore"):
        bounds = ENCLOSURES[name](*box.values())
    assert np.all(bounds.low <= bounds.high)
    assert bounds.is_finite.mean() > 0.15
    for _ in range(12):
        points = {one: points_within(rng, box[one]) for one in names}
        values = plain_values(Call(name, tuple(map(Variable, names))), points)
        assert not np.any((values < bounds.low) | (values > bounds.high))
        assert not np.any(np.isnan(values) & bounds.is_finite)


@pytest.mark.parametrize("name", ["add", "sub", "mul", "div"])
@pytest.mark.parametrize(("count", "least"), [(100, -170), (400, -170), (400, -20)])
def test_arithmetic_is_rounded_outwards(name, count, least):
    rng = np.random.default_rng(1)
    left, right = rng.normal(size=(2, count)) * 10.0 ** rng.choice([least, -9, 0, 0, 9], (2, count))
    with np.errstate(all="ignore"):
        bounds = ENCLOSURES[name](exactly(left), exactly(right))
    for a, b, low, high in zip(map(Fraction, left), map(Fraction, right), *bounds, strict=True):
        assert Fraction(low) <= {"add": a + b, "sub": a - b, "mul": a * b, "div": a / b}[name] <= Fraction(high)
        assert high - low <= 1e-14 * abs(high) + 1e-299


def enclosed(tape, step, box):
    return tape.enclosures(tape.steps_of(step), box)[step]


@pytest.mark.parametrize("name", FUNCTIONS)
def test_the_bounds_on_derivatives_hold_every_divided_difference(name):
    """The mean value theorem, which must hold across kinks and jumps too."""
    rng, names = np.random.default_rng(2), NAMES[: FUNCTIONS[name].arity]
    tree, tape = Call(name, tuple(map(Variable, names))), Tape()
    starts = {one: rng.normal(0.5, 1.5, 1500) for one in names}
    for along in names:
        steps = rng.choice([0.01, 0.3], 1500)
        box = {one: Interval(starts[one], starts[one] + 2 * steps * (one == along)) for one in names}
        first, middle, last = (plain_values(tree, starts | {along: starts[along] + n * steps}) for n in range(3))
        step = tape.written(tree)
        is_finite, rounding = enclosed(tape, step, box).is_finite, 1e-9 * (1 + np.abs(middle))
        for difference in ((last - first) / (2 * steps), (last - 2 * middle + first) / steps**2):
            low, high = enclosed(tape, step := tape.slope(step, along), box)
            assert np.all(((low - rounding <= difference) & (difference <= high + rounding))[is_finite])


def demand(text, box):
    shape = read_shape(text)
    slack = 1e-10 if shape.order else 0.0
    return Demand(shape, box, shape.low - slack, shape.high + slack, shape.input)


def is_proven(tree, text, box):
    prover = Prover(tree)
    return not (prover.doubt_of_finiteness(box) or prover.doubt_of(demand(text, box)))


def test_whatever_is_proven_of_a_random_formula_holds_on_a_fine_grid():
    rng, proven = np.random.default_rng(3), 0
    while proven < 250:
        if "a" not in variables(tree := random_tree(rng, depth=3)):
            continue
        box = {name: (low := float(rng.integers(-2, 3)), low + float(rng.choice([0.5, 1, 3]))) for name in NAMES}
        if (prover := Prover(tree)).doubt_of_finiteness(box):
            continue
        points = {name: np.repeat(points_within(rng, Interval(*np.tile(box[name], (12, 1)).T)), 201) for name in NAMES}
        values = evaluate(tree, points | {"a": np.tile(np.linspace(*box["a"], 201), 12)}, 12 * 201).reshape(12, -1)
        assert np.isfinite(values).all(), tree
        level = float(np.quantile(values, 0.02) - rng.choice([0, 0.3]))
        for text in ("increasing in a", "decreasing in a", "convex in a", "concave in a", f"y >= {level!r}"):
            if not prover.doubt_of(claim := demand(text, box)):
                proven += 1
                changes, rounding = np.diff(values, claim.order), 1e-11 * (1 + np.abs(values).max())
                assert claim.low - rounding <= changes.min() and changes.max() <= claim.high + rounding, (tree, text)


@pytest.mark.parametrize(
    ("formula", "text", "ends"),
    [
        ("x**2.3/(4 + x**2.3)", "increasing in x", (0, 50)),
        ("x**0.4/(4 + x**0.4)", "increasing in x", (0, 50)),
        ("3 - 3*exp(-2*x)", "y >= 0", (0, 400)),
        ("x - x**2/10", "y >= 0", (0, 9)),
        ("x**2 - 2*x + 1.000001", "y > 0", (-5, 5)),
        ("x**3", "increasing in x", (-1, 2)),
        ("sqrt(x)", "concave in x", (0, 1)),
        ("sqrt(1 - x**2)", "decreasing in x", (0, 1)),
        ("abs(x - 0.3) + hinge(x)", "convex in x", (-1, 1)),
        ("x + (x > 0.3)", "increasing in x", (-1, 1)),
        ("1/(x**2 - x + 0.26)", "y <= 101", (-100, 100)),
        ("gamma(x)", "convex in x", (0.5, 6)),
        ("x*z/(x + z + 0.01)", "increasing in x", (0, 10)),
        ("2*x + 1", "concave in x", (0, 1)),
    ],
)
def test_true_claims_are_proven_even_where_they_only_just_hold(formula, text, ends):
    assert is_proven(parse_formula(formula), text, {"x": ends, "z": (0.5, 10)})


@pytest.mark.parametrize(
    ("formula", "text"),
    [
        ("x + 1e-12/(x - 0.123456)", "increasing in x"),
        ("x + 1e-4*exp(-1e12*(x - 0.123456)**2)", "increasing in x"),
        ("x - 1e-6*(x > 0.5)", "increasing in x"),
        ("where(x > 0, x - 0.001, x)", "increasing in x"),
        ("x**2 + (x > 0.5)", "convex in x"),
        ("x**2 - 1e-6*abs(x)", "convex in x"),
        ("-sqrt(abs(x))", "convex in x"),
        ("-cbrt(x)**2", "convex in x"),
        ("-sqrt(x**2)", "convex in x"),
        ("(x - 0.123456)**2 - 1e-15", "y >= 0"),
        ("x**2", "y > 0"),
        ("exp(-1/x**2)", "y >= 0"),
        ("tan(2*x)", "increasing in x"),
        ("pdiv(-1, x)", "increasing in x"),
    ],
)
def test_a_fault_that_no_grid_would_show_is_not_overlooked(formula, text):
    assert not is_proven(parse_formula(formula), text, {"x": (-1.0, 1.0)})
