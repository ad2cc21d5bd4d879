import numpy as np
import pytest
from scipy.optimize import curve_fit

from gpstudio.expression.calculus import differentiate, substituted, unknown
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Variable, call, free_constants
from gpstudio.fitting.framing import frame_residual
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.fitting import fit_tree
from gpstudio.kernels.levenberg_marquardt import Effort
from tests.random_trees import plain_values, random_tree

X = np.random.default_rng(0).uniform(0, 8, 150)


def constants_of(fit):
    return [constant.value for constant in free_constants(fit.tree)]


def test_the_polish_and_its_covariance_agree_with_scipy():
    y = 21.5 + 68 * np.exp(-X / 3) + np.random.default_rng(1).normal(0, 0.5, len(X))
    fit = Problem({"x": X}, y).fit(parse_formula("10.0 + 50.0*exp(-0.2*x)"))
    values, covariance = curve_fit(lambda x, a, b, c: a + b * np.exp(c * x), X, y, [10, 50, -0.2])
    np.testing.assert_allclose(constants_of(fit), values, rtol=1e-6)
    ours = fit.covariance * np.outer(fit.units, fit.units) * fit.error / (len(X) - 3)
    np.testing.assert_allclose(ours, covariance, rtol=1e-3)


@pytest.mark.parametrize("scale", [1e-200, 1e-34, 1e23, 1e200])
def test_constants_of_any_size_are_fitted(scale):
    fit = Problem({"x": X}, 3 * scale * X**1.5).fit(parse_formula(f"{scale}*x**1.2"))
    np.testing.assert_allclose(constants_of(fit), [3 * scale, 1.5], rtol=1e-12)


@pytest.mark.parametrize(
    ("start", "target"),
    [("1.0*sin(1.0*x + 1.0)", 3.7 * np.sin(7.3 * X + 0.6)), ("1.0*(x + -1.0 > 0*x)", 2.0 * (X > 5.2))],
    ids=["frequency", "step"],
)
def test_evolution_finds_what_the_gradient_cannot(start, target):
    problem, tree = Problem({"x": X}, target), parse_formula(start)
    evolution = Evolution(60, 100, 0.9, 0.5, 0.9, 30, 1e-6, np.zeros(1, np.bool_))
    assert problem.fit(tree).error > 0.1
    assert fit_tree(tree, ["x"], problem.rows, Effort(40, 1e-7, 0.0), evolution).error < 1e-20


def test_a_frame_gives_exact_derivatives_at_any_argument():
    rng, x, compared = np.random.default_rng(2), np.linspace(0.2, 0.9, 20), 0
    residual = call(
        "mul", unknown(call("square", Variable("a")), order=2), call("add", unknown(Variable("a"), 1), Variable("a"))
    )
    framing, target = frame_residual(residual, {"a": x}, own_columns=1)
    problem = Problem({"a": x}, target, framing)
    for _ in range(150):
        tree = substituted(random_tree(rng, depth=3), dict.fromkeys("bc", Variable("a")))
        first = differentiate(tree, "a")
        expected = plain_values(differentiate(first, "a"), {"a": x * x}) * (plain_values(first, {"a": x}) + x)
        actual = problem.residuals(tree)
        both = np.isfinite(expected + actual)
        np.testing.assert_allclose(actual[both], expected[both], rtol=1e-7, atol=1e-9, err_msg=str(tree))
        compared += np.count_nonzero(expected[both])
    assert compared > 700
