import numpy as np
import pytest

from gpstudio.expression.algebra import to_sum
from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.tidying import tidy
from gpstudio.kernels.evaluation import evaluate

COLUMNS = dict(zip("xz", np.random.default_rng(0).uniform(1, 3, (2, 100)), strict=True))


@pytest.mark.parametrize(
    ("found", "expected"),
    [
        ("2.5*exp(-0.3*x - 1e8*exp(-1e7*x))", "2.5*exp(-0.3*x)"),
        ("2.5*x + 7.0*exp(-1e7*x)*z", "2.5*x"),
        ("1.0/(1.0 + 0.7*z) - 1.0*x**2/(1.00000000000001 + 0.7*z)", "(1 - x**2)/(1 + 0.7*z)"),
        ("2.5*x*(z > 1.7)", "2.5*x*where(z > 1.7, 1.0, 0.0)"),
    ],
)
def test_what_has_no_effect_goes_and_what_is_alike_is_gathered(found, expected):
    tree = parse_formula(found)
    problem = Problem(COLUMNS, evaluate(tree, COLUMNS, 100))
    assert format_formula(tidy(to_sum(tree), 0.0, problem, (*DEFAULT_FUNCTIONS, "greater")), 4) == expected
