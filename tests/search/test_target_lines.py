import numpy as np
import pytest
from scipy.optimize import curve_fit

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.errors import InputError
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import free_constants
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.scoring import refit
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from tests.search.searching import asked, formulas, limits, search

RNG = np.random.default_rng(3)
A, B, T = RNG.uniform(0.5, 4, (3, 150))
NOISE = RNG.standard_normal(150)


def constants(model):
    return {constant.name: constant.value for constant in free_constants(model.tree)}


def shown(snapshot):
    return format_formula(snapshot.recommended.tree, 4)


@pytest.mark.parametrize(
    ("form", "truth", "x"),
    [
        ("Vmax*x/(Km + x)", {"Vmax": 3e-7, "Km": 4e4}, A * 1e4),
        ("h/w*exp(-((x - m)/w)**2) + c", {"h": 50.0, "w": 4.0, "m": 1.7e9 + 60, "c": -2.0}, 1.7e9 + 30 * A),
        ("a*exp(-k*x)*sin(w*x) + b*exp(-k*x)*cos(w*x)", {"a": 2.0, "k": 3e-4, "w": 0.021, "b": -1.0}, A * 1e3),
        ("a*exp(-k*x) + b*exp(-m*x)", {"a": 1e20, "k": 0.3, "b": 5e20, "m": 2.5}, A),
    ],
)
def test_a_fixed_form_needs_no_starting_values(form, truth, x):
    snapshot = search(asked(f"y = {form}", x=x, y=eval(form, vars(np) | truth | {"x": x})), generations=200)
    assert snapshot.generation < 200
    assert len(snapshot.front) == 1
    assert constants(snapshot.recommended) == pytest.approx(truth, rel=1e-6)


def test_a_fixed_form_has_the_ordinary_standard_errors():
    y = 5 * np.exp(-0.8 * T) * (1 + 0.1 * NOISE)
    dataset = asked("y = a/tau*exp(-t/tau)", t=T, y=y)
    uncertainty = estimate_uncertainty(search(dataset).recommended, dataset)
    values, covariance = curve_fit(lambda t, a, tau: a / tau * np.exp(-t / tau), T, y, [6, 1])
    assert [one.name for one in uncertainty.constants] == ["a", "tau"]
    assert [one.value for one in uncertainty.constants] == pytest.approx(values, rel=1e-5)
    assert [one.stderr for one in uncertainty.constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)


@pytest.mark.parametrize("loss", ["squared", "absolute"])
def test_bounds_hold_in_the_search_and_in_a_refit(loss):
    dataset = asked("y = a*exp(-k*t) + c, 1 < k < 2, a > 0, c = 0.5", loss, t=T, y=5 * np.exp(-0.8 * T) + 0.5)
    snapshot = search(dataset)
    assert "hold back k" in snapshot.reason
    for model in (snapshot.recommended, refit(snapshot.recommended.tree, dataset)):
        assert constants(model)["k"] == 1
        assert set(constants(model)) == {"a", "k"}
    if loss == "squared":
        assert constants(model)["a"] == pytest.approx(5 * np.exp(-1.8 * T).sum() / np.exp(-2 * T).sum())


def test_a_form_that_is_never_defined_says_so():
    snapshot = search(asked("y = log(-t*k**2)", t=T, y=A), generations=100)
    assert snapshot.recommended is None
    assert "defined on every row" in snapshot.reason


@pytest.mark.parametrize(
    ("line", "y", "expected"),
    [
        ("y = f(a) + g(b)*exp(-k*t)", 3 * A**2 + 2.5 / B * np.exp(-0.7 * T), "3*a**2 + 2.5/b*exp(-0.7*t)"),
        ("y = f(a) + g(b)*exp(-k*t)", 3 * np.log(A), "3*log(a)"),
        ("y = f(a)*g(b)", (2 + A) * np.exp(-B) * 7e12, None),
        ("y = f(a, t)/(1 + g(a, b))", 4.2 * A * T / (1 + A * B), "4.2*a*t/(1 + a*b)"),
        ("y = c*t + f(a/b)", 1.5 * T + np.sin(A / B), "1.5*t + sin(a/b)"),
        ("y = c*f(a)*cos(w*t + p), 3 < w < 9", 2.5 * A**2 * np.cos(5 * T + 0.3), None),
        ("y = c*f(a) + d", 2.5 * A**2 + 4.5, "2.5*a**2 + 4.5"),
        ("log(y) = f(a, b)", np.exp(1.3 * A / B), "exp(1.3*a/b)"),
        ("y/t = f(a)", T * (1.3 + A), "t*(1.3 + a)"),
        ("y = f(a) - f(b)", 2.5 * (A**3 - B**3), "2.5*a**3 - 2.5*b**3"),
    ],
)
def test_discovery_inside_a_frame(line, y, expected):
    snapshot = search(asked(line, a=A, b=B, t=T, y=y), generations=40)
    assert snapshot.recommended.training.rmse < 1e-10 * y.std()
    assert shown(snapshot) == expected if expected else snapshot.recommended.complexity <= 13


def test_a_transformed_left_side_is_fitted_on_its_own_scale_and_measured_on_the_targets():
    y = np.exp(2 + 1.5 * A + 0.3 * NOISE)
    model = search(asked("log(y) = p + q*a", a=A, y=y)).recommended
    slope, offset = np.polyfit(A, np.log(y), 1)
    assert constants(model) == pytest.approx({"p": offset, "q": slope})
    assert model.loss == pytest.approx(np.mean((np.exp(offset + slope * A) - y) ** 2))


@pytest.mark.parametrize(("line", "words"), [("log(y) = f(a)", "undefined on"), ("y**2 = f(a)", "worked back")])
def test_a_left_side_that_loses_rows_is_refused(line, words):
    with pytest.raises(InputError, match=words):
        Run(asked(line, a=A, y=NOISE), SearchSettings.checked()).state()


def test_the_papers_methods_take_one_unknown_function_only():
    y = T * (A + B)
    assert search(asked("y = t*f(a, b)", a=A, b=B, t=T, y=y), method="koza").recommended.loss < 1e-20
    with pytest.raises(InputError, match="needs the method auto"):
        Run(asked("y = f(a) + g(b)", a=A, b=B, y=y), SearchSettings.checked(method="koza")).state()


def test_two_classes():
    scores = 3 * (A * B - 4)
    classes = 1.0 * (RNG.random(150) < 1 / (1 + np.exp(-scores)))
    dataset = asked("y = logistic(f(a, b, t))", a=A, b=B, t=T, y=classes)
    model = search(dataset, generations=12).recommended
    chances = evaluate(model.tree, dataset.columns, 150)
    assert model.loss == pytest.approx(-np.mean(np.log(np.where(classes, chances, 1 - chances))))
    assert np.mean((chances > 0.5) == (scores > 0)) > 0.95
    assert model.complexity < 12


def test_classes_that_can_be_parted_get_the_simple_boundary():
    model = search(asked("y = logistic(f(a, b, t))", a=A, b=B, t=T, y=1.0 * (A * B > 4)), generations=12).recommended
    assert model.complexity <= 8
    assert model.training.max_error < 0.5


def test_a_phase_is_given_within_half_a_turn():
    model = search(asked("y = c*sin(w*t - p)", t=T + 100, y=np.sin(3 * T))).recommended
    assert constants(model) == pytest.approx({"c": 1, "w": 3, "p": 300 - 96 * np.pi})


@pytest.mark.parametrize(
    ("line", "loss"), [("y = f(a) + g(b)*exp(-k*t)", None), ("y = p*sin(q*a)", None), ("y = f(a, b)", "huber")]
)
def test_a_continued_search_equals_an_unbroken_one(line, loss):
    dataset, settings = (
        asked(line, loss, a=A, b=B, t=T, y=A * B + NOISE**3),
        SearchSettings.checked(gp={"population": 256}),
    )
    first = Run(dataset, settings)
    first.finish(limits(2, jobs=1))
    continued = Run(dataset, settings, first.state()).finish(limits(2, jobs=2))
    assert formulas(continued) == formulas(Run(dataset, settings).finish(limits(4))) != []
