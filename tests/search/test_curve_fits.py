"""Curve fits far from zero, against least squares in 120-digit arithmetic."""

import mpmath
import numpy as np
import pytest
import sympy

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.expression.target_line import named_values
from gpstudio.model_selection.scoring import refit
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from tests.search.searching import asked, formulas, limits, search

U = np.linspace(-1, 1, 21)
NOISE = 0.02 * np.random.default_rng(1).standard_normal(len(U))
YEARS, SERIALS, JULIAN = 2010 + 10 * U, 45020 + 20 * U, 2460000 + 50 * U
UNIX, NANOMETRES, KELVINS = 1.7e9 + 1800 * U, 656 + 2 * U, 298 + 5 * U
PARABOLA, CUBIC = "a + b*x + c*x**2", "a + b*x + c*x**2 + d*x**3"
SIGMOID = 4 / (1 + np.exp(0.6 - 3 * U))
TIMES = np.array([0, 0.25, 0.5, 1, 2, 3.5, 5, 7, 9, 12, 24] * 2)[: len(U)]
ABSORPTION = "4*ka/(V*(ka - ke))*(exp(-ke*x) - exp(-ka*x))"
LEVELS = 8.5 * (np.exp(-0.08 * TIMES) - np.exp(-1.5 * TIMES)) + NOISE


def exact_fit(form, start, x, y):
    """The constants, their standard errors and the RMSE at the optimum that Gauss-Newton reaches from a start."""
    symbols = {name: sympy.Symbol(name) for name in ("x", *start)}
    formula = sympy.sympify(form, symbols)
    row = sympy.lambdify(list(symbols.values()), [formula, *(formula.diff(symbols[name]) for name in start)], "mpmath")
    with mpmath.workdps(120):
        sizes = mpmath.diag(list(start.values()))
        values = mpmath.matrix(list(start.values()))
        for _ in range(4):
            rows = mpmath.matrix([row(mpmath.mpf(point), *values) for point in x.tolist()])
            residuals, slopes = mpmath.matrix(y.tolist()) - rows[:, 0], rows[:, 1:] * sizes
            inverse = (slopes.T * slopes) ** -1
            values += sizes * inverse * (slopes.T * residuals)
        length = mpmath.norm(residuals)
        errors = [
            abs(sizes[i, i]) * length * mpmath.sqrt(inverse[i, i] / (len(x) - len(start))) for i in range(len(start))
        ]
        return [*map(float, values)], [*map(float, errors)], float(length) / len(x) ** 0.5


@pytest.mark.parametrize(
    ("form", "x", "curve"),
    [
        *((PARABOLA, x, 2 * U**2 + U) for x in (SERIALS, JULIAN, UNIX)),
        *((CUBIC, x, U**3 - U + 2) for x in (YEARS, SERIALS, KELVINS)),
        (CUBIC + " + g*x**4", NANOMETRES, U**4 - U),
        ("a + b/x + c/x**2 + d/x**3", SERIALS, U**3 - U),
        ("A*exp(k*x)", YEARS, 5 * np.exp(3 * U)),
        ("A*exp(-x/tau) + c", YEARS, np.exp(-2 * U) + 3),
        ("A*exp(-Ea/x)", YEARS, np.exp(500 - 500 * 2010 / YEARS)),
        ("a*x**b", KELVINS, (KELVINS / 298) ** 90),
        ("L/(1 + B*exp(-k*x))", YEARS, SIGMOID),
        ("L/(1 + exp(a - b*x))", UNIX, SIGMOID),
        ("exp(a + b*x + c*x**2)", SERIALS, np.exp(1 + U - 3 * U**2)),
        ("(a + b*x)/(1 + c*x)", JULIAN, (1 + 2 * U) / (1.6 + U)),
        ("a*sin(w*x) + b*cos(w*x) + c + d*x", YEARS, np.sin(7 * U + 1) + U),
        ("h*exp(-((x - m)/s)**2) + a + b*x + c*x**2", JULIAN, 2 * np.exp(-((U - 0.2) ** 2) / 0.05) + U**2),
    ],
)
def test_constants_and_standard_errors_far_from_zero(form, x, curve):
    dataset = asked(f"y = {form}", x=x, y=curve + NOISE)
    snapshot = search(dataset, generations=100)
    model = snapshot.recommended
    values, errors, rmse = exact_fit(form, named_values(model.tree), x, curve + NOISE)
    assert (snapshot.ending, snapshot.centred_line) == (Ending.CONVERGED, None)
    assert rmse < np.sqrt(np.mean(NOISE**2))
    assert model.training.rmse == pytest.approx(rmse, rel=5e-3)
    found = estimate_uncertainty(model, dataset).constants
    assert np.all(np.abs([one.value for one in found] - np.array(values)) < 1e-3 * np.array(errors))
    assert [one.stderr for one in found] == pytest.approx(errors, rel=2e-3, abs=0)
    printed = eval(model.short_formula, vars(np) | {"x": x})
    assert np.sqrt(np.mean((printed - curve - NOISE) ** 2)) == pytest.approx(rmse, rel=0.02)


def test_an_exact_parabola_by_julian_day():
    days = np.arange(2460000.0, 2460041)
    snapshot = search(asked(f"y = {PARABOLA}", x=days, y=(days - 2460010) ** 2 / 10))
    assert snapshot.ending is Ending.CONVERGED
    assert named_values(snapshot.recommended.tree) == pytest.approx(
        {"a": 2460010**2 / 10, "b": -492002, "c": 0.1}, rel=1e-12
    )


def test_exact_growth_by_year():
    model = search(asked("y = A*exp(k*x)", x=YEARS, y=5 * np.exp(0.2 * (YEARS - 2000)))).recommended
    assert named_values(model.tree) == pytest.approx({"A": 5 * np.exp(-400), "k": 0.2}, rel=1e-9, abs=0)


@pytest.mark.parametrize("loss", ["absolute", "huber", "relative", "auto"])
@pytest.mark.parametrize(("form", "curve"), [(CUBIC, U**3 - U + 2), ("A*exp(k*x)", 5 * np.exp(2 * U))])
def test_other_losses_far_from_zero_fit_as_they_do_near_it(form, curve, loss):
    far, near = (search(asked(f"y = {form}", loss, x=x, y=curve + NOISE)) for x in (YEARS, YEARS - 2010))
    assert far.is_best_fit and near.is_best_fit
    assert far.recommended.training.error == pytest.approx(near.recommended.training.error, rel=5e-3)


def test_a_bound_on_a_constant_that_depends_on_the_origin():
    free, loose, tight = (
        search(asked(f"y = {PARABOLA}{bound}", x=SERIALS, y=2 * U**2 + NOISE), 100)
        for bound in ("", ", a > 0", ", a < 5e6")
    )
    assert named_values(loose.recommended.tree) == pytest.approx(named_values(free.recommended.tree), rel=1e-9)
    values = named_values(tight.recommended.tree)
    assert values.pop("a") == 5e6 and "hold back a" in tight.reason
    exact = exact_fit("5000000 + b*x + c*x**2", values, SERIALS, 2 * U**2 + NOISE)[0]
    assert list(values.values()) == pytest.approx(exact, rel=1e-9)


def test_a_refit_keeps_a_far_fit():
    dataset = asked(f"y = {CUBIC}", x=SERIALS, y=U**3 - U + NOISE)
    model = search(dataset).recommended
    assert named_values(refit(model.tree, dataset).tree) == pytest.approx(named_values(model.tree), rel=1e-9)


@pytest.mark.parametrize(
    ("form", "x", "curve", "centred"),
    [
        (CUBIC, JULIAN, U**3 - U, "a + b*(x - 2460000) + c*(x - 2460000)**2 + d*(x - 2460000)**3"),
        ("A*exp(k*x), k > 0", SERIALS, np.exp(2 * U), "A*exp(k*(x - 45020)), k > 0"),
        ("A*exp(k*x)", -SERIALS, np.exp(2 * U), "A*exp(k*(x + 45020))"),
        ("a*x**b", YEARS, (YEARS / 2010) ** 300, "a*(x/2010)**b"),
    ],
)
def test_the_centred_form_is_offered_where_doubles_cannot_hold_the_constants(form, x, curve, centred):
    snapshot = search(asked(f"y = {form}", x=x, y=curve + NOISE), 100)
    assert (snapshot.ending, snapshot.centred_line) == (Ending.UNCONFIRMED, f"y = {centred}")
    assert "cannot be held" in snapshot.reason and snapshot.reason.endswith(centred)
    assert "not the form's best fit" in snapshot.recommended.flaw
    again = search(asked(snapshot.centred_line, x=x, y=curve + NOISE), 100)
    assert again.ending is Ending.CONVERGED
    assert again.recommended.training.rmse < np.sqrt(np.mean(NOISE**2))


@pytest.mark.parametrize(
    ("form", "x", "curve", "words"),
    [
        ("a + b/x + c/x**2 + d/x**3", UNIX, U**3 - U, "cannot be held"),
        ("A*exp(-Ea/x)", SERIALS, np.exp(1.5 * U), "beyond the range"),
        ("Vmax*x/(Km + x), Km > 0", U + 1, (U + 1) ** 2, "may have no best fit"),
    ],
)
def test_a_fit_that_is_no_optimum_is_not_called_the_best(form, x, curve, words):
    snapshot = search(asked(f"y = {form}", x=x, y=curve + NOISE), 200)
    assert (snapshot.ending, snapshot.centred_line) == (Ending.UNCONFIRMED, None)
    assert words in snapshot.reason


@pytest.mark.parametrize(
    ("form", "curve"),
    [
        ("a*b*x + c", 2 * U),
        ("A*exp(k*x + b)", np.exp(U)),
        ("a*abs(x - m) + c", np.abs(U - 0.2)),
        ("h*exp(-(x/s)**2)", np.exp(-4 * U**2)),
        ("a*exp(k*x) + b*exp(m*x)", np.exp(2 * U) + np.exp(-U)),
        ("A*sin(w*(x - t0))", np.sin(5 * U + 1)),
    ],
)
def test_kinks_spare_constants_signs_and_like_terms_leave_one_best_fit(form, curve):
    snapshot = search(asked(f"y = {form}", x=U, y=curve + NOISE), 200)
    assert (snapshot.ending, snapshot.alternatives) == (Ending.CONVERGED, ())


@pytest.mark.parametrize("form", [ABSORPTION, ABSORPTION.replace("4*", "4*ke*")])
def test_swapped_rates_are_shown_as_an_equal_fit(form):
    snapshot = search(asked(f"y = {form}", x=TIMES, y=LEVELS))
    first, second = (named_values(model.tree) for model in snapshot.rivals)
    assert (first["ka"], first["ke"]) == pytest.approx((1.5, 0.08), rel=0.02)
    assert (second["ke"], second["ka"]) == pytest.approx((first["ka"], first["ke"]), rel=1e-5)
    assert [model.support for model in snapshot.rivals] == [0.5, 0.5]
    assert "such as ka > ke" in snapshot.reason


@pytest.mark.parametrize(("bound", "volume"), [("ka > ke", 0.497), ("0 < ka < ke", 0.0265)])
def test_a_bound_between_constants_picks_one_solution(bound, volume):
    snapshot = search(asked(f"y = {ABSORPTION}, {bound}", x=TIMES, y=LEVELS))
    assert named_values(snapshot.recommended.tree)["V"] == pytest.approx(volume, rel=0.02)
    assert (snapshot.ending, snapshot.alternatives) == (Ending.CONVERGED, ())


@pytest.mark.parametrize("loss", ["squared", "huber"])
def test_constants_that_would_cross_stay_level(loss):
    dataset = asked("y = a*x + b*z + c, a > b", loss, x=U, z=U**2, y=U + 3 * U**2 + NOISE)
    level = search(asked("y = a*(x + z) + c", loss, x=U, z=U**2, y=U + 3 * U**2 + NOISE)).recommended
    snapshot = search(dataset)
    assert snapshot.is_best_fit and "hold back a and b" in snapshot.reason
    for model in (snapshot.recommended, refit(snapshot.recommended.tree, dataset)):
        values = named_values(model.tree)
        assert values["a"] == values["b"] == pytest.approx(named_values(level.tree)["a"], rel=1e-3)


def test_a_continued_far_fit_equals_an_unbroken_one():
    dataset, settings = asked("y = L/(1 + B*exp(-k*x))", x=YEARS, y=SIGMOID + NOISE), SearchSettings()
    first = Run(dataset, settings)
    first.finish(limits(1))
    assert formulas(Run(dataset, settings, first.state()).finish(limits(2))) == formulas(search(dataset, 3))
