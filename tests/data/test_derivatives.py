import numpy as np
import pytest

from gpstudio.arrays import root_mean_square
from gpstudio.data.steps.smoothing import reliable_derivative
from tests.trajectories import SYSTEMS


@pytest.mark.parametrize(("noise", "most"), [(0, 1e-4), (1e-3, 0.02), (1e-2, 0.07)])
@pytest.mark.parametrize("name", ["lotka-volterra", "van-der-pol", "lorenz"])
def test_a_derivative_is_close_and_knows_its_error(name, noise, most):
    system = SYSTEMS[name]
    t, *states = system.columns(1000).values()
    true = system.true_rates(t, states)[1]
    values, errors = reliable_derivative(t, system.columns(1000, noise)["y"], 1)
    known = ~np.isnan(values)
    error = root_mean_square((values - true)[known])
    assert (known[0], known[-1], known[50:-50].all()) == (False, False, True)
    assert error < most * true.std()
    assert root_mean_square(errors[known]) == pytest.approx(error, rel=0.35)


@pytest.mark.parametrize("seed", range(5))
def test_uneven_spacing_does_little_harm(seed):
    x = np.sort(np.random.default_rng(seed).uniform(0, 10, 400))
    assert np.nanmax(np.abs(reliable_derivative(x, np.sin(x), 2).values + np.sin(x))) < 1e-6


@pytest.mark.parametrize("restart", [0, 100], ids=["time starts again", "a gap"])
def test_trajectories_are_not_mixed(restart):
    t = np.linspace(0, 3, 60)
    values = reliable_derivative(np.append(t, restart + t), np.append(np.sin(3 * t), 5 + np.cos(3 * t)), 1).values
    assert np.isnan(values).sum() <= 12
    assert np.nanmax(np.abs(values - np.append(3 * np.cos(3 * t), -3 * np.sin(3 * t)))) < 1e-7


@pytest.mark.parametrize("count", range(12))
def test_a_few_rows_keep_all_their_values(count):
    x = np.arange(float(count))
    np.testing.assert_allclose(reliable_derivative(x, 2 * x, 1).values, np.full(count, 2 if count > 1 else np.nan))


@pytest.mark.parametrize(("noise", "most"), [(1e-6, 1e-5), (1e-2, 0.01)])
def test_a_long_table_gets_windows_as_wide_as_its_noise_calls_for(noise, most):
    x = np.linspace(0, 50, 30_000)
    y = np.exp(2 * np.sin(x))
    measured = y + np.random.default_rng(0).normal(0, noise, len(x))
    first = reliable_derivative(x, measured, 1).values
    assert np.sqrt(np.nanmean((first - 2 * np.cos(x) * y) ** 2)) < most
    first[:] = 0  # what is remembered is not the caller's to spoil
    np.testing.assert_allclose(
        reliable_derivative(x, measured, 1).values, -reliable_derivative(x, -measured, 1).values, atol=1e-9
    )
