import numpy as np
import pytest
from scipy import special

from gpstudio.expression.parser import FormulaError, parse_formula
from gpstudio.expression.printer import format_formula, format_number
from tests.random_trees import is_steady, plain_values, random_columns, random_tree


def test_printed_text_reads_back_and_runs_in_numpy_with_the_trees_values():
    rng = np.random.default_rng(0)
    for _ in range(400):
        tree, columns = random_tree(rng), random_columns(rng)
        text, expected = format_formula(tree), plain_values(tree, columns)
        rows = np.isfinite(expected) & is_steady(tree, columns)
        np.testing.assert_allclose(
            plain_values(parse_formula(text), columns)[rows], expected[rows], 1e-12, 1e-300, err_msg=text
        )
        try:
            with np.errstate(all="ignore"):
                run = eval(text, vars(np) | {"erf": special.erf, "gamma": special.gamma} | columns)
        except (ArithmeticError, TypeError, ValueError):  # Python's own arithmetic, on a part that is undefined
            continue
        if not np.iscomplexobj(run):
            np.testing.assert_allclose(
                np.broadcast_to(run, 70)[rows].astype(float), expected[rows], 1e-9, 1e-12, err_msg=text
            )


@pytest.mark.parametrize(
    "text", ["a - (b - c)", "a/(b*c)", "-x**2", "(-2)**x", "a**(b**c)", "(a**b)**c", "x**(-1.5)", "a*(-b)", "x/(4*pi)"]
)
def test_brackets_are_kept_where_they_matter_and_nowhere_else(text):
    assert format_formula(parse_formula(text)) == text


def test_numbers_keep_every_digit():
    rng = np.random.default_rng(0)
    for value in (rng.normal(size=2000) * 10.0 ** rng.integers(-300, 300, 2000)).tolist():
        assert float(format_number(value)) == value
    assert [format_number(value) for value in (3.0, 4.1e7, 1e-7, 1234567.0)] == ["3", "4.1e7", "1e-7", "1234567"]


def test_signs_as_people_type_them():
    assert parse_formula(" 2×x^2 − ln(x)÷π") == parse_formula("2*x**2 - log(x)/pi")


@pytest.mark.parametrize(
    ("text", "message", "position"),
    [
        ("x^2 + z", "no column named z", 6),
        ("θ + sinn(x)", "no function named sinn", 4),
        ("sin(x, x)", "takes 1 argument", 0),
        ("x + (2", "never closed", 4),
        ("2x", "needs \\* before a name", 0),
        ("__import__('os')", "no function", 0),
        ("x.real", "holds only", 0),
        ("1e999", "too large", 0),
        ("-" * 5000 + "x", "nested deeper", None),
        ("x+" * 20_000 + "x", "longer than", None),
    ],
    ids=range(10),
)
def test_a_fault_is_named_where_it_stands(text, message, position):
    with pytest.raises(FormulaError, match=message) as caught:
        parse_formula(text, ["x", "θ"])
    assert position in (None, caught.value.position)
