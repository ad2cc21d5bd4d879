import numpy as np
import pytest

from gpstudio.expression.algebra import to_sum
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import free_constants
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.spectrum import strongest_waves
from gpstudio.fitting.tidying import tidy
from tests.search.searching import asked, search
from tests.tables import dataset_of

RNG = np.random.default_rng(2)
T = np.sort(RNG.uniform(0, 400, 1500))
BEATS = 2 * np.exp(-0.004 * T) * np.sin(3.2 * T + 1) + 0.7 * np.sin(3.45 * T)


def test_only_a_real_wave_makes_a_clear_peak():
    first, second = strongest_waves(T, BEATS, 2, fewest_turns=8)
    assert (first.frequency, second.frequency) == pytest.approx((3.2, 3.45), abs=0.004)
    assert first.is_clear
    for _ in range(20):
        noise = RNG.standard_normal(len(T))
        for values in (noise, noise.cumsum(), T**2):
            assert not any(wave.is_clear for wave in strongest_waves(T, values, 1, fewest_turns=8))


def test_a_search_finds_waves_of_hundreds_of_turns():
    model = search(dataset_of(BEATS, t=T), generations=6).recommended
    assert model.training.rmse < 1e-9
    assert model.complexity <= 20


def test_a_curve_fit_finds_a_period_and_a_frequency():
    line = "y = a*exp(-k*t)*sin(2*pi*t/period + p) + b*sin(w*t)"
    values = {one.name: one.value for one in free_constants(search(asked(line, t=T, y=BEATS), 3).recommended.tree)}
    assert (abs(values["period"]), abs(values["w"])) == pytest.approx((2 * np.pi / 3.2, 3.45))


def test_a_swelling_wave_comes_as_a_product():
    model = search(dataset_of(3 * np.sin(1.9 * T) * (1 + 0.4 * np.cos(0.07 * T)), t=T), generations=10).recommended
    assert model.short_formula == "3*sin(1.9*t)*(1 + 0.4*cos(0.07*t))"


@pytest.mark.parametrize("turns", [-2, 1])
def test_an_alias_of_a_wave_on_even_rows_is_tidied_to_the_wave(turns):
    x = np.delete(np.arange(0.25, 20, 0.1), [3, 50])
    alias = parse_formula(f"2*sin({1.7 + turns * 20 * np.pi}*x + {0.4 - turns * 5 * np.pi})")
    tidied = tidy(to_sum(alias), 0.0, Problem({"x": x}, 2 * np.sin(1.7 * x + 0.4)), ("add", "mul", "sin"))
    assert format_formula(tidied) == "2*sin(1.7*x + 0.4)"
