import numpy as np
import pytest
from scipy.optimize import minimize, minimize_scalar

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import free_constants, with_free_constants
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.scoring import refit
from gpstudio.noise.kinds import NOISE_MODELS
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from gpstudio.task.recipe import Weighting
from tests.search.searching import asked, search

RNG = np.random.default_rng(5)
A, B = RNG.uniform(1, 5, (2, 120))
LAW = 7.5 * A**1.3 / B**0.8
NOISY = LAW * (1 + 0.05 * RNG.standard_normal(120))


def huber(residuals):
    def cost(scale):
        z = np.abs(residuals / scale)
        return scale * np.mean(1 + np.where(z < 1.345, z * z, 2 * 1.345 * z - 1.345**2)) / 2

    return minimize_scalar(cost, bounds=(1e-6, 100), options={"xatol": 1e-9}).fun


PLAINLY = {
    "squared": lambda p, y: np.sqrt(np.mean((p - y) ** 2)),
    "absolute": lambda p, y: np.mean(np.abs(p - y)),
    "huber": lambda p, y: huber(p - y),
    "relative": lambda p, y: np.sqrt(np.mean((p / y - 1) ** 2)),
    "logarithmic": lambda p, y: np.sqrt(np.mean(np.log(p / y) ** 2)),
    "worst-case": lambda p, y: np.max(np.abs(p - y)),
}


@pytest.mark.parametrize("loss", PLAINLY)
def test_scipy_improves_no_model_of_the_front(loss):
    dataset = asked("y = f(a, b)", loss, a=A, b=B, y=NOISY)
    snapshot = search(dataset, generations=4)
    assert np.std(evaluate(snapshot.recommended.tree, dataset.columns, 120) - LAW) < np.std(NOISY - LAW)
    for model in snapshot.front[:6]:
        values = np.array([constant.value for constant in free_constants(model.tree)])

        def error(shares, model=model, values=values):
            predicted = evaluate(with_free_constants(model.tree, values * shares), dataset.columns, 120)
            return NOISE_MODELS[loss].listed_error(predicted, NOISY, None, None)

        predicted = evaluate(model.tree, dataset.columns, 120)
        assert model.training.error == pytest.approx(PLAINLY[loss](predicted, NOISY))
        if len(values):
            best = minimize(error, np.ones(len(values)), method="Nelder-Mead", options={"maxfev": 300}).fun
            assert best > 0.999 * model.training.error, model.formula


@pytest.mark.parametrize("loss", ["absolute", "huber"])
def test_a_robust_loss_sees_through_outliers(loss):
    y = 3.5 * A / (2 + B)
    y[::20] += np.array([30, -20, 15, 40, -25, 12])
    snapshot = search(asked("y = f(a, b)", loss, a=A, b=B, y=y), generations=40)
    assert snapshot.recommended.short_formula == "3.5*a/(2 + b)"
    assert "but for 6 outliers" in snapshot.reason


def test_outliers_do_not_hide_the_step_from_an_approximation_to_the_law():
    y = 40 * A + 1e-4 * B
    y[::20] += 500
    assert search(asked("y = f(a, b)", "absolute", a=A, b=B, y=y)).recommended.short_formula == "40*a + 0.0001*b"


def test_a_curve_is_not_bent_to_meet_an_outlier_on_its_last_row():
    x = np.linspace(0, 10, 100)
    y = 4 / (1 + np.exp(-2 * (x - 3))) + 6 / (1 + np.exp(-(x - 7))) + np.random.default_rng(0).normal(0, 0.05, 100)
    y[-1] -= 30
    dataset = asked("y = a*logistic(r*(x - m)) + b*logistic(s*(x - n))", "huber", x=x, y=y)
    values = [constant.value for constant in free_constants(search(dataset, generations=100).recommended.tree)]
    assert sorted(values[2::3]) == pytest.approx([3, 7], abs=0.1)


@pytest.mark.parametrize("loss", PLAINLY)
def test_a_weight_counts_as_repeated_rows(loss):
    counts = RNG.integers(0, 4, 120)
    weighted = asked("y = f(a, b)", loss, Weighting(column="w"), a=A, b=B, w=counts, y=NOISY)
    repeated = asked("y = f(a, b)", loss, a=A.repeat(counts), b=B.repeat(counts), y=NOISY.repeat(counts))
    one, other = (refit(parse_formula("7.0*a**1.2/b"), dataset) for dataset in (weighted, repeated))
    assert one.training.error == pytest.approx(other.training.error, rel=1e-3)


def test_measurement_errors_weigh_the_fit_and_its_error_bars():
    errors = 0.02 * B**3
    y = 2 + 3 * A + errors * RNG.standard_normal(120)
    dataset = asked("y = p*a + q", None, Weighting(column="s", kind="errors"), a=A, s=errors, y=y)
    constants = estimate_uncertainty(search(dataset).recommended, dataset).constants
    values, covariance = np.polyfit(A, y, 1, w=1 / errors, cov=True)
    assert [one.value for one in constants] == pytest.approx(values)
    assert [one.stderr for one in constants] == pytest.approx(np.sqrt(np.diag(covariance)))


@pytest.mark.parametrize("loss", ["absolute", "huber", "logarithmic", "log-loss"])
def test_standard_errors_match_the_scatter_of_repeated_fits(loss):
    rng, values, errors = np.random.default_rng(1), [], []
    for _ in range(40):
        noise = rng.standard_t(3, 120)
        y = {"logarithmic": 2 * A * np.exp(0.1 * noise), "log-loss": 1.0 * (rng.logistic(size=120) < 0.4 * A)}
        line = "logistic(0.4*a)" if loss == "log-loss" else "2.0*a"
        dataset = asked(
            "y = logistic(f(a))" if loss == "log-loss" else "y = f(a)", loss, a=A, y=y.get(loss, 2 * A + noise)
        )
        (constant,) = estimate_uncertainty(refit(parse_formula(line), dataset), dataset).constants
        values.append(constant.value)
        errors.append(constant.stderr)
    assert np.mean(errors) == pytest.approx(np.std(values), rel=0.3)


def test_what_a_loss_cannot_do_is_refused():
    with pytest.raises(InputError, match="positive target"):
        asked("y = f(a)", "logarithmic", a=A, y=A - 2)
    with pytest.raises(InputError, match="choose the method auto"):
        Run(asked("y = f(a)", "huber", a=A, y=B), SearchSettings.checked(method="koza")).state()
