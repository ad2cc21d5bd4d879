from dataclasses import replace

import numpy as np
import pytest
from scipy.optimize import curve_fit
from scipy.stats import t as student

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import refit, score
from gpstudio.noise.covariance import Estimator
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import Task
from tests.benchmarks.coverage import LAWS, NOISES, coverage
from tests.tables import dataset_of

X = np.linspace(0.1, 8, 120)
NOISE = np.random.default_rng(0).normal(size=len(X))


def uncertainty(formula, y, x=X, fit=refit, held_out=0.0):
    dataset = replace(dataset_of(y, held_out, x=x), task=Task(Recipe(target="y", inputs=("x",), loss="squared")))
    return estimate_uncertainty(fit(parse_formula(formula), dataset), dataset)


def test_ordinary_errors_and_bands_are_the_textbook_ones():
    y = 40 * np.exp(-0.6 * X) + NOISE
    found = uncertainty("40*exp(-0.6*x)", y)
    values, covariance = curve_fit(lambda x, a, k: a * np.exp(k * x), X, y, [40, -0.6])
    assert found.method is Estimator.ORDINARY
    assert [c.stderr for c in found.constants] == pytest.approx(np.sqrt(np.diag(covariance)), rel=1e-4)
    reach = student.ppf(0.975, len(X) - 2)
    assert found.constants[0].interval == pytest.approx(values[0] + np.array([-1, 1]) * reach * covariance[0, 0] ** 0.5)
    variance = np.sum((y - values[0] * np.exp(values[1] * X)) ** 2) / (len(X) - 2)
    bands = found.bands({"x": np.zeros(1)}, 1)
    assert bands.confidence == pytest.approx(reach * covariance[0, 0] ** 0.5, rel=1e-4)
    assert bands.prediction == pytest.approx(reach * (covariance[0, 0] + variance) ** 0.5, rel=1e-4)


@pytest.mark.parametrize(
    ("noise", "method"), [("AR(1) 0.9", Estimator.CORRELATED), ("counting", Estimator.UNEQUAL_VARIANCE)]
)
def test_the_method_suits_the_noise_and_is_named(noise, method):
    found = uncertainty(LAWS["decay"], NOISES[noise](np.random.default_rng(1), 400 * np.exp(-0.6 * X) + 20))
    assert found.method is method
    assert method.value in found.explanation


@pytest.mark.parametrize("noise", NOISES)
def test_intervals_cover_about_as_often_as_they_claim(noise):
    shares = coverage(LAWS["line"], NOISES[noise], rows=200, trials=200)
    assert all(0.9 < shares[name] < 0.99 for name in ("constants", "confidence", "prediction")), shares


@pytest.mark.parametrize("scale", [1e-34, 1e200])
def test_the_scale_of_the_data_does_not_matter(scale):
    plain, scaled = uncertainty("3*x", 3 * X + NOISE), uncertainty(f"{3 * scale}*x", scale * (3 * X + NOISE))
    assert scaled.constants[0].stderr / scale == pytest.approx(plain.constants[0].stderr)
    assert scaled.bands({"x": X}, len(X)).prediction / scale == pytest.approx(plain.bands({"x": X}, len(X)).prediction)


def test_held_out_rows_play_no_part():
    y = 3 * X + NOISE
    spoiled = np.where(np.arange(len(X)) < 96, y, 0)
    assert uncertainty("3*x", y, held_out=0.2).constants == uncertainty("3*x", spoiled, held_out=0.2).constants


def test_constants_that_cannot_be_told_apart_are_named():
    level = NOISE - np.polyval(np.polyfit(X, NOISE, 2), X)  # so that the constants below are the best fit
    found = uncertainty("2*x*1.5 + 7", 3 * X + 7 + level, fit=score)
    assert [constant.stderr is None for constant in found.constants] == [True, True, False]
    assert "c1 = 2 and c2 = 1.5 cannot be told apart" in found.warning
    assert np.isfinite(found.bands({"x": X}, len(X)).confidence).all()
    assert "hardly be told apart" in uncertainty("3000*x/(1000 + x)", 3000 * X / (1000 + X) + level, fit=score).warning


def test_constants_that_were_never_fitted_get_no_error_bars():
    found = uncertainty("3.3*x", 3 * X + NOISE, fit=score)
    assert "refit" in found.warning and found.constants[0].stderr is None
    assert uncertainty("3.3*x", 3 * X + NOISE).warning is None


def test_models_with_nothing_to_estimate():
    assert "undefined" in uncertainty("2*log(x - 4)", X, fit=score).warning
    assert "no more rows" in uncertainty("2*x + 1", [1, 2], x=[1, 2], fit=score).warning
    assert uncertainty("3*x", 3 * X, fit=score).constants[0].stderr == 0
    for y in (X + NOISE, X + np.cumsum(NOISE), X + X * NOISE, X + 1):
        bands = uncertainty("x", y, fit=score).bands({"x": X}, len(X))
        assert not bands.confidence.any()
        assert (bands.prediction > 0).all()
