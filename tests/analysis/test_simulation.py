import numpy as np
import pytest

from gpstudio.data.reading import read_text
from gpstudio.dynamics.simulation import simulate
from gpstudio.errors import InputError
from tests.trajectories import SYSTEMS, project_asking, run_with

T = np.linspace(0, 6, 200)


def simulated(line, columns, *formulas):
    run = run_with(project_asking(line, columns), *formulas)
    return simulate(run.table, run.recipe, run.chosen())


@pytest.mark.parametrize("order", [1, -1], ids=["oldest first", "newest first"])
def test_the_true_system_retraces_its_data(order):
    system = SYSTEMS["lotka-volterra"]
    columns = {name: values[::order] for name, values in system.columns(300).items()}
    result = simulated(system.line, columns, *system.rates.values())
    assert [track.name for track in result.tracks] == ["x", "y"]
    assert max(track.errors.max_error for track in result.tracks) < 1e-6
    assert result.remarks == ["Simulated from t = 0.", "It follows the data to the end."]
    assert [column.label for column in result.table.columns] == ["t", "x", "y", "simulated x", "simulated y"]


def test_a_wrong_model_is_seen_to_stray():
    result = simulated("D(x, t) = f(x)", {"t": T, "x": np.exp(-T)}, "-0.3*x")
    np.testing.assert_allclose(result.tracks[0].simulated, np.exp(-0.3 * T), rtol=1e-8)
    assert result.strays_at.startswith("t = 0.2")


def test_a_second_order_equation_has_its_rate_as_a_state():
    result = simulated("D(D(x, t), t) = f(x, D(x, t))", {"t": T, "x": np.exp(-T) * np.cos(2 * T)}, "-5*x - 2*dx_dt")
    assert [track.name for track in result.tracks] == ["x", "D(x, t)"]
    assert max(track.errors.max_error for track in result.tracks) < 1e-8


def test_other_inputs_come_from_the_data_even_across_missing_values():
    force = np.where(np.arange(200) % 17 == 5, np.nan, np.cos(T) + np.sin(T))
    result = simulated("D(x, t) = f(x, u, t)", {"t": T, "u": force, "x": np.sin(T) + T}, "u - x + t + 1")
    assert result.drivers == ("u",)
    assert result.tracks[0].errors.max_error < 1e-4


def test_a_short_pulse_is_not_stepped_over():
    pulse = np.where(abs(T - 4) < 0.05, 1.0, 0.0)
    result = simulated("D(x, t) = f(u)", {"t": T, "u": pulse, "x": np.cumsum(pulse) * T[1]}, "u")
    assert result.tracks[0].simulated[-1] == pytest.approx(pulse.sum() * T[1], rel=1e-3)


def test_one_equation_may_use_the_result_of_another():
    columns = {"t": T, "x": np.exp(-T), "z": np.zeros(200)}
    result = simulated("D(x, t) = f(z); z = g(x)", columns, "-z/2", "2*x")
    assert (result.drivers, result.tracks[0].errors.max_error < 1e-8) == ((), True)


def test_each_trajectory_of_a_table_starts_afresh():
    columns = {"t": np.tile(T, 3), "x": np.concatenate([start * np.exp(-T) for start in (1, 5, -2)])}
    result = simulated("D(x, t) = f(x)", columns, "-x")
    assert result.starts == (0, 200, 400)
    assert result.tracks[0].errors.max_error < 1e-8


@pytest.mark.parametrize("size", [1e-30, 1e200])
def test_the_sizes_of_states_and_times_do_not_matter(size):
    t = 1.7e9 + np.arange(100.0)
    result = simulated("D(x, t) = f(x)", {"t": t, "x": size * np.exp(-0.05 * (t - t[0]))}, "-0.05*x")
    assert result.tracks[0].errors.max_error < 1e-8 * size


def test_dates_count_in_days():
    table = read_text("day,x\n" + "".join(f"2020-01-{day + 1:02},{3 * day}\n" for day in range(20)))
    result = simulated("D(x, day) = f(x)", table, "3")
    assert result.tracks[0].errors.max_error < 1e-8
    assert result.remarks[0] == "Simulated from day = 2020-01-01."


def test_a_stiff_equation_reaches_the_end():
    result = simulated("D(x, t) = f(x, t)", {"t": T, "x": np.cos(T)}, "-1e7*(x - cos(t))")
    assert (result.failure, result.tracks[0].errors.max_error < 1e-4) == ("", True)


@pytest.mark.parametrize(
    ("formula", "reason", "last"),
    [("x**2", "blows up", 1), ("-sqrt(x) - 1e-3", "undefined", 2), ("log(-x)", "undefined", 0), ("-1/x", "steep", 0.5)],
)
def test_a_solution_that_cannot_go_on_keeps_its_path_so_far(formula, reason, last):
    result = simulated("D(x, t) = f(x)", {"t": T, "x": np.exp(-T)}, formula)
    assert reason in result.failure
    assert T[~np.isnan(result.tracks[0].simulated)].max() == pytest.approx(last, abs=0.06)


def test_the_work_is_bounded(monkeypatch):
    monkeypatch.setattr("gpstudio.dynamics.integration._MOST_EVALUATIONS", 3000)
    result = simulated("D(x, t) = f(y); D(y, t) = g(x)", {"t": T, "x": np.cos(T), "y": np.sin(T)}, "-1e6*y", "1e6*x")
    assert "allowance" in result.failure


@pytest.mark.parametrize(
    ("line", "formulas", "message"),
    [
        ("x = f(y)", ["y"], "Only differential equations"),
        ("D(x, t) = f(y); D(y, x) = g(x)", ["y", "x"], "the same time"),
        ("D(x, t) = f(D(y, t)); D(y, t) = g(D(x, t))", ["dy_dt", "dx_dt"], "the same moment"),
    ],
)
def test_what_cannot_be_run_is_explained(line, formulas, message):
    with pytest.raises(InputError, match=message):
        simulated(line, {"t": T, "x": T**2, "y": np.sin(T)}, *formulas)
