"""The textbooks' curves: as target lines, as rivals, and recognised in other spellings."""

import math
from pathlib import Path

import numpy as np
import pytest

from gpstudio.expression.functions import DEFAULT_FUNCTIONS, SELECTABLE_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.spelling import allows
from gpstudio.expression.target_line import read_equations, with_constant_names
from gpstudio.expression.tree import Variable, free_constants, functions_used, variables, walk
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.known_curves import fit_known_curves, known_curve_of
from gpstudio.search.known_curves.fitting import CurveTable
from gpstudio.search.known_curves.priors import code_length
from gpstudio.task.lines.curve_family import Usage, origin_of
from gpstudio.task.lines.known_curves import CURVES, linear_model
from tests.search.curve_draws import draw
from tests.search.searching import asked, search

RIVALS = [family for family in CURVES.values() if family.usage is not Usage.SYNONYM]
X = np.linspace(0.2, 10, 50)
DOSES = np.repeat([0, 0.5, 1, 2, 4, 8, 16, 32], 3).astype(float)


def noisy(values, share=0.02):
    return values + np.random.default_rng(0).normal(0, share * values.std(), len(values))


def fits(target, functions=DEFAULT_FUNCTIONS, weights=None, **columns):
    """By name, best first."""
    found = {}
    for fit in fit_known_curves(Problem(columns, target, weights=weights), functions, 0):
        found.setdefault(fit.name, fit)
    return found


def constants(fit):
    return {constant.name: constant.value for constant in free_constants(fit.tree)}


def test_every_family_reaches_the_optimum_that_a_start_from_the_truth_does():
    missed = []
    for family in RIVALS:
        for seed in range(4):
            problem, truth = draw(family, "random", seed, noise=1e-4)
            table = CurveTable(problem, SELECTABLE_FUNCTIONS, 0, len(problem.names))
            if not any(
                fit.loss <= 1.001 * problem.fit(truth, 200).error for fit in table.fits([family], family.inputs)
            ):
                missed.append((family.name, seed))
    assert not missed


@pytest.mark.parametrize("functions", [DEFAULT_FUNCTIONS, ("add", "mul"), ("add", "mul", "exp", "pow")])
def test_only_ticked_functions_are_used_and_the_loss_is_the_trees_own(functions):
    target = noisy(5 * X / (2 + X))
    found, problem = fits(target, functions, x=X), Problem({"x": X}, target)
    assert ("Saturation (Michaelis–Menten)" in found) == (len(functions) > 2) and "Cubic" in found
    for fit in found.values():
        assert all(allows(functions, function) for function in functions_used(fit.tree))
        assert np.mean(np.square(problem.residuals(fit.tree))) / target.var() == pytest.approx(fit.loss)
        assert all(low < constants(fit)[name] < high for name, (low, high) in fit.bounds.items())


def test_the_fits_are_repeatable_and_follow_the_weights():
    target = 3 * X**2.5 * np.random.default_rng(0).lognormal(0, 0.1, len(X))
    first, second = ([fit.tree for fit in fits(target, x=X).values()] for _ in range(2))
    assert first == second
    slope = constants(fits(target, weights=1 / target, x=X)["Proportion"])["a"]
    assert slope == pytest.approx(np.sum(X / target) / np.sum((X / target) ** 2))


@pytest.mark.parametrize("target", [3 * X, 3 * X + 0.05 * X**2])
def test_a_family_that_collapses_into_a_simpler_one_is_dropped(target):
    found = fits(target, x=X)
    assert "Proportion" in found and not {"Saturation (Michaelis–Menten)", "Rise to a level", "Cubic"} & set(found)


def test_a_family_needs_spare_rows_and_more_places_than_constants():
    assert max(map(len, map(constants, fits(noisy(X[:5] ** 1.5), x=X[:5]).values()))) == 3
    assert set(fits(noisy(1.0 + (X > 5)), x=1.0 + (X > 5))) == {"Straight line", "Proportion"}


def test_constants_keep_off_the_columns_names():
    assert constants(fits(3 * np.exp(0.4 * X), K=X)["Exponential"]) == pytest.approx({"a": 3, "k_fit": 0.4})


def test_calendar_years_are_counted_from_a_round_year():
    years = np.arange(1993.0, 2021)
    best = next(iter(fits(noisy(7 * np.exp(0.5 * (years - 1990)), 1e-4), year=years).values()))
    assert format_formula(with_constant_names(best.tree)) == "a*exp(k*(year - 1990))"
    assert constants(best) == pytest.approx({"a": 7, "k": 0.5}, rel=0.01)
    assert CURVES["Exponential"].right_side(["year"], ["year"], years) == "a*exp(k*(year - 1990))"
    assert [origin_of(values) for values in (X, -years, 0.5 + X / 1000)] == [0, -2020, 0.5]


def test_a_wave_of_many_turns_is_found_on_a_trend():
    times = np.random.default_rng(0).uniform(0, 100, 5000)
    best = next(iter(fits(noisy(0.3 * times - 2 * np.sin(9.7 * times)), t=times).values()))
    assert best.name == "Sine wave on a trend"
    assert [constants(best)[name] for name in ("a", "omega")] == pytest.approx([2, 9.7], rel=0.01)


def test_the_faster_rate_is_the_absorption():
    fit = fits(4 * (np.exp(-0.2 * X) - np.exp(-1.5 * X)), x=X)["Absorption and elimination (Bateman)"]
    assert constants(fit) == pytest.approx({"a": 4, "ke": 0.2, "ka": 1.5})


@pytest.mark.parametrize(
    ("formula", "name"),
    [
        ("2 + 3*x3 - x17 + x30", "Linear model"),
        ("2*x3**1.5*x30/x17", "Product of powers"),
        ("5*exp(-(x17 - 3)**2/0.5)", "Gaussian peak, with no baseline"),
        ("5*x30/(2*(1 + x3/0.7) + x30)", "Competitive inhibition"),
    ],
)
def test_the_inputs_that_matter_are_picked_from_many(formula, name):
    columns = {f"x{number}": row for number, row in enumerate(np.random.default_rng(0).uniform(0.5, 5, (40, 300)))}
    law = parse_formula(formula)
    best = next(iter(fits(noisy(evaluate(law, columns, 300)), **columns).values()))
    assert best.name == name and set(variables(best.tree)) == set(variables(law))


def test_the_priors_add_up_to_one_and_favour_the_everyday():
    curves = [family for family in RIVALS if len(family.inputs) == 1]
    assert sum(math.exp(-code_length(family, 1)) for family in curves) == pytest.approx(1)
    choices = [(family, 4 if family in curves else 6 if family.is_symmetric else 12) for family in RIVALS]
    choices += [(linear_model(used), 2 * math.comb(4, used)) for used in (2, 3, 4)]  # the products too
    assert sum(count * math.exp(-code_length(family, 4)) for family, count in choices) == pytest.approx(1)
    assert code_length(CURVES["Power law"], 1) < code_length(CURVES["Richards growth"], 1) - 3


@pytest.mark.parametrize(
    ("formula", "name", "values"),
    [
        ("(0.2 + 0.4/x)**-1", "Saturation (Michaelis–Menten)", {"Vmax": 5, "Km": 2}),
        ("exp(0.0 + 1.7*log(x))", "Power law", {"a": 1, "b": 1.7}),
        ("3.0*0.5**x", "Exponential", {"a": 3, "k": -math.log(2)}),
        ("2.0*cos(40.0*x - 1.0)", "Sine wave about zero", {"a": 2, "omega": 40, "phi": math.pi / 2 - 1}),
        ("(x + 2.0)*3.0", "Straight line", {"a": 6, "b": 3}),
        ("3.0*(z - 2.0*x) + 1.0", "Linear model", {"b0": 1, "b1": -6, "b2": 3}),
        ("z/(0.25*x)", "Ratio", {"a": 4}),
        ("2.0*x**1.5/z**0.3", "Product of powers", {"k": 2, "p1": 1.5, "p2": -0.3}),
        ("2.0*x**3 + 1.0", None, None),
        ("3.0*exp(-0.5*x) + 0.000001*x", None, None),
        ("x + z*2.0", None, None),
    ],
)
def test_a_curve_is_recognised_in_any_spelling(formula, name, values):
    tree = parse_formula(formula)
    columns = {"x": X, "z": np.random.default_rng(0).permutation(X)}
    found = known_curve_of(tree, Problem(columns, noisy(evaluate(tree, columns, len(X)))), DEFAULT_FUNCTIONS)
    assert (found and found.name) == name
    if found:
        assert constants(found) == pytest.approx(values, rel=1e-10)


def test_every_line_is_read_with_its_bounds_and_holds_at_zero_unless_it_is_infinite_there():
    for family in CURVES.values():
        (line,) = read_equations("y = " + family.right_side(family.inputs, family.inputs, DOSES))
        names = {node.name for node in walk(line.right) if isinstance(node, Variable)}
        assert names == {*family.constants, *family.inputs} >= set(family.roles)
        values = {name: np.array([0.0 if name == "x" else 0.7]) for name in names}
        at_zero, beside = (evaluate(line.right, values | {"x": np.array([x])}, 1)[0] for x in (0, 1e-12))
        assert np.isnan(at_zero) == family.is_infinite_at_zero, family.name
        assert np.isnan(beside - at_zero) or beside == pytest.approx(at_zero, abs=1e-3), family.name


def test_the_dose_response_line_takes_a_control_dose():
    response = 0.5 + 7.3 / (1 + (DOSES / 3) ** 2.5)
    line = "y = " + CURVES["Dose and response (Hill)"].right_side(["dose"], ["dose", "y"], DOSES)
    fitted = constants(search(asked(line, dose=DOSES, y=response)).front[0])
    assert fitted == pytest.approx({"E0": 7.8, "Einf": 0.5, "EC50": 3, "n": 2.5})


def test_the_manual_lists_every_family():
    page = (Path(__file__).parents[2] / "docs" / "known-curves.md").read_text(encoding="utf-8")
    assert not [
        one.name for one in CURVES.values() if f"{one.name} | `{one.usual_form}` | {one.usage.value} |" not in page
    ]
