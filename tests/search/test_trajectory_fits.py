"""Systems of differential equations, found and fitted by their trajectories."""

import numpy as np
import pytest
from scipy.integrate import solve_ivp

from gpstudio.data.reading import read_text
from gpstudio.dynamics.shooting import integrated
from gpstudio.dynamics.system import System
from gpstudio.dynamics.trajectories import Pieces
from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.target_line import named_values
from gpstudio.inference.derived import derive
from gpstudio.kernels.runge_kutta import Course
from gpstudio.project.prediction import predict
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.settings import Limits
from gpstudio.search.systems.refit import refit_system
from gpstudio.task.groups import with_group
from gpstudio.task.lines.reading import read_line
from tests.trajectories import SYSTEMS, coefficient_error, project_asking, run_with
from tests.trajectories import System as Known

# Pelts that the Hudson's Bay Company bought from 1900 to 1920, in thousands.
PELTS = {
    "year": np.arange(1900.0, 1921),
    "H": [30, 47.2, 70.2, 77.4, 36.3, 20.6, 18.1, 21.4, 22, 25.4, 27.1, 40.3, 57, 76.6,
          52.3, 19.5, 11.2, 7.6, 14.6, 16.2, 24.7],
    "L": [4, 6.1, 9.8, 35.2, 59.4, 41.7, 19, 13, 8.3, 9.1, 7.4, 8, 12.3, 19.5, 45.7, 51.1, 29.7, 15.8, 9.7, 10.1, 8.6],
}  # fmt: skip
EPIDEMIC = "D(S, t) = -b*S*I; D(I, t) = b*S*I - g*I"
CYCLE = SYSTEMS["lotka-volterra"]


def solved(rates, start, t):
    return solve_ivp(rates, t[[0, -1]], start, "DOP853", t, rtol=1e-11, atol=1e-11).y


def outbreak(seed=0, noise=4.0):
    t = np.linspace(0, 14, 29)
    S, I = solved(lambda _, x: [-0.0022 * x[0] * x[1], 0.0022 * x[0] * x[1] - 0.45 * x[1]], [760, 3], t)  # noqa: E741
    errors = np.random.default_rng(seed).normal(0, noise, (2, len(t)))
    return {"t": t, "S": S + errors[0], "I": I + errors[1]}


def fitted(project, generations=2):
    project.settings = project.settings.changed(gp={"population": 128})
    project.runs.append(run := project.new_run())
    run.finish(Limits(max_time=None, generations=generations, jobs=1))
    return run


def constants(run, place):
    equation = run.equations[place]
    return {one.name: one for one in equation.result(equation.model()).fitted.uncertainty.constants}


def assert_recovered(run, laws, within):
    errors = [coefficient_error(model.formula, law) for model, law in zip(run.chosen(), laws, strict=True)]
    assert errors == pytest.approx([0] * len(errors), abs=within), [model.formula for model in run.chosen()]


def test_the_kernel_agrees_with_scipy_on_paths_and_their_derivatives():
    t = np.sort(np.random.default_rng(0).uniform(0, 9, 60))
    recipe = project_asking("D(x, t) = f(y); D(y, t) = g(x, y, t)", {"t": t, "x": t, "y": t}).recipe
    trees = parse_formula("1.5*y"), parse_formula("0.3*t - 2*sin(x)")
    course = Course(t, t[None].copy(), np.ones((1, 60)), np.ones(2), 1e-10)
    firsts, counts, starts = np.arange(0, 60, 4), np.full(15, 4), np.linspace([0.1, 1], [2, -1], 15)
    path, slopes = integrated(System(recipe, trees).field(trees), course, Pieces(firsts, counts), starts, 5)

    def slowly(values):
        def rates(time, x):
            return [values[2] * x[1], values[3] * time - values[4] * np.sin(x[0])]

        return np.hstack(
            [solved(rates, start + values[:2], t[row : row + 4]) for row, start in zip(firsts, starts, strict=True)]
        ).T

    values = np.array([0, 0, 1.5, 0.3, 2])
    np.testing.assert_allclose(path, slowly(values), atol=1e-8)
    for place, nudge in enumerate(1e-4 * np.eye(5)):
        np.testing.assert_allclose(
            slopes[..., place], (slowly(values + nudge) - slowly(values - nudge)) / 2e-4, atol=1e-4
        )


def test_a_system_is_found_under_noise_that_drowns_its_derivatives():
    run = fitted(project_asking(CYCLE.line, CYCLE.columns(150, noise=0.1)))
    assert_recovered(run, CYCLE.rates.values(), within=0.12)
    assert run.simulated().remarks[-1] == "It follows the data to the end."
    assert all(model.trajectory.held_out_r2 > 0.95 for model in run.chosen())


def test_held_out_rows_do_not_reach_the_fit():
    columns = {
        "t": (t := np.linspace(0, 8, 60)),
        "x": 5 / (1 + 9 * np.exp(-t)) + np.random.default_rng(0).normal(0, 0.05, 60),
    }
    spoilt = columns | {"x": np.where(t > t[-6], 2 * columns["x"], columns["x"])}
    first, second = (fitted(project_asking("D(x, t) = f(x)", one)).chosen()[0] for one in (columns, spoilt))
    assert (first.formula, first.trajectory.starts) == (second.formula, second.trajectory.starts)
    assert coefficient_error(first.formula, "x - 0.2*x**2") < 0.05


def test_lotka_and_volterra_account_for_the_lynx_and_the_hare():
    typed = fitted(project_asking("D(H, year) = a*H - b*H*L; D(L, year) = c*H*L - d*L", PELTS))
    assert min(track.errors.r2 for track in typed.simulated().tracks) >= 0.95
    free = fitted(project_asking("D(H, year) = f(H, L); D(L, year) = g(H, L)", PELTS))
    systems = zip(*(equation.snapshot.rivals for equation in free.equations), strict=True)
    laws = [model.formula for model in typed.chosen()]
    assert any(
        all(coefficient_error(one.formula, law) is not None for one, law in zip(system, laws, strict=True))
        for system in systems
    )
    assert free.chosen(alternatives=[1]) == free.chosen(alternatives=[1, 1])


def test_a_constant_of_two_equations_is_one_constant():
    run = fitted(project_asking(EPIDEMIC, outbreak()))
    first, second = constants(run, 0), constants(run, 1)
    assert (first["b"].value, first["b"].stderr) == (second["b"].value, second["b"].stderr)
    assert second["b"].interval[0] < 0.0022 < second["b"].interval[1] < 0.0023
    (ratio,) = derive(run.equations[1].result(run.chosen()[1]).fitted, ["threshold = g/b"])
    assert abs(ratio.value - 0.45 / 0.0022) < 3 * ratio.stderr < 10


def test_a_bound_holds_in_every_equation():
    run = fitted(project_asking("D(S, t) = -b*S*I, b < 0.002; D(I, t) = b*S*I - g*I", outbreak()))
    assert [named_values(model.tree)["b"] for model in run.chosen()] == [0.002, 0.002]
    assert constants(run, 1)["b"].stderr is None and constants(run, 1)["g"].stderr > 0


def test_an_unmeasured_state_is_fitted_and_saved(tmp_path):
    columns = outbreak()
    truth = columns.pop("S")
    run = fitted(project := project_asking(EPIDEMIC, columns))
    assert [constants(run, 1)[name].value for name in "bg"] == pytest.approx([0.0022, 0.45], rel=0.1)
    save_project(project, tmp_path / "outbreak.gpstudio")
    loaded = load_project(tmp_path / "outbreak.gpstudio").run()
    assert loaded.chosen() == run.chosen()
    susceptible, infected = loaded.simulated().tracks
    assert not susceptible.is_measured and infected.errors.r2 > 0.99
    assert np.all(np.abs(susceptible.simulated - truth) < susceptible.confidence + 15)
    with pytest.raises(InputError, match="only a simulation"):
        predict(loaded, loaded.chosen(), project.table)
    assert read_line(project.table, project.recipe, "I = S*t").constants == ("S",)


@pytest.mark.parametrize("line", ["D(S, t) = f(I); D(I, t) = g(I)", "D(S, t) = -b*S*I", "D(T, t) = I; D(I, t) = -g*I"])
def test_a_missing_column_is_otherwise_an_error(line):
    with pytest.raises(InputError, match="no column named"):
        project_asking(line, {"t": [1, 2, 3], "I": [3, 2, 1]})


def test_states_need_not_be_measured_together_or_evenly():
    random = np.random.default_rng(1)
    t = np.sort(random.uniform(0, 30, 160))
    x, y = solved(CYCLE.true_rates, CYCLE.start, t) * random.normal(1, 0.02, (2, 160))
    x[::2] = y[1::2] = y[60:80] = np.nan
    assert_recovered(fitted(project_asking(CYCLE.line, {"t": t, "x": x, "y": y})), CYCLE.rates.values(), within=0.03)


def test_short_trajectories_in_groups_share_one_system():
    random, t = np.random.default_rng(0), np.linspace(0, 4, 12)
    rows = [
        f"flask {name},{time},{10 / (1 + (10 / start - 1) * np.exp(-0.8 * time)) * random.normal(1, 0.02)}"
        for time in t
        for name, start in zip("abcd", (0.5, 2, 6, 18), strict=True)
    ]
    project = project_asking("D(x, t) = f(x)", read_text("\n".join(["culture,t,x", *rows])))
    project.recipe = with_group(project.recipe, "culture")
    run = fitted(project)
    assert_recovered(run, ["0.8*x - 0.08*x**2"], within=0.05)
    simulation = run.simulated()
    assert len(simulation.starts) == 4 and simulation.tracks[0].errors.r2 > 0.99
    assert simulation.table.columns[-1].text(0) == "flask a"


def test_a_second_order_equation_is_found_from_noisy_positions():
    columns = SYSTEMS["pendulum"].columns(200, noise=0.03)
    run = fitted(project_asking("D(D(x, t), t) = f(x, D(x, t))", {"t": columns["t"], "x": columns["x"]}))
    assert_recovered(run, ["-4.3*sin(x) - 0.25*dx_dt"], within=0.03)


def test_intervals_and_bands_cover_the_truth():
    t, hits = np.linspace(0, 6, 25), []
    truth = 4 * np.exp(-0.5 * t)
    for seed in range(12):
        random = np.random.default_rng(seed)
        run = fitted(project_asking("D(x, t) = -k*x", {"t": t, "x": truth + random.normal(0, 0.1, 25)}))
        rate, (track,) = constants(run, 0)["k"], run.simulated().tracks
        # The linear theory of an exponential, whose height is fitted too.
        slopes = np.column_stack([truth, t * truth])
        assert rate.stderr == pytest.approx(0.1 * np.sqrt(np.linalg.inv(slopes.T @ slopes)[1, 1]), rel=0.5)
        misses = np.abs(track.simulated - [truth, truth + random.normal(0, 0.1, 25)])
        hits.append(
            [rate.interval[0] < 0.5 < rate.interval[1], *(misses < [track.confidence, track.prediction]).mean(axis=1)]
        )
    assert np.mean(hits, axis=0) == pytest.approx([0.95] * 3, abs=0.12)


def test_a_refit_takes_in_the_held_out_rows():
    run = fitted(project_asking(CYCLE.line, CYCLE.columns(100, noise=0.02)))
    refits = refit_system(run.table, run.recipe, [one.dataset for one in run.equations], run.settings, run.chosen())
    assert all(model.fitted_on_all_rows for model in refits.values())
    before, after = (run.simulated(models).tracks[0].errors.rmse for models in (run.chosen(), tuple(refits.values())))
    assert after < before


def test_a_system_that_cannot_follow_the_data_says_so():
    t = np.linspace(0, 12, 80)
    run = fitted(
        project_asking("D(x, t) = f(x)", {"t": t, "x": np.sin(t) + np.random.default_rng(0).normal(0, 0.02, 80)})
    )
    assert "No system was found that follows the data" in run.last_word.reason
    assert "chao" not in run.last_word.reason + " ".join(run.simulated().remarks)


@pytest.mark.parametrize(("name", "exponent"), [("lorenz", 0.9), ("van-der-pol", None), ("lotka-volterra", None)])
def test_chaos_is_blamed_only_when_it_is_measured(name, exponent):
    system = SYSTEMS[name]
    formulas = [f"1.1*({law})" for law in system.rates.values()]
    simulation = run_with(project_asking(system.line, system.columns(300)), *formulas).simulated()
    assert simulation.strays_at
    assert simulation.lyapunov_exponent == (exponent and pytest.approx(1.1 * exponent, rel=0.1))
    assert ("chaotic" in simulation.remarks[-1]) == bool(exponent)


def test_constraints_hold_for_the_recommended_system():
    project = project_asking(CYCLE.line, CYCLE.columns(150, noise=0.01))
    project.settings = project.settings.changed(constraints={"max_size": 5})
    assert all(model.complexity <= 5 for model in fitted(project).chosen())


def test_a_forcing_wave_is_found():
    t = np.linspace(0, 40, 200)
    (x,) = solved(lambda t, x: 2 * np.sin(1.3 * t + 1) - 0.5 * x, [3], t) + np.random.default_rng(0).normal(0, 0.1, 200)
    (model,) = fitted(project_asking("D(x, t) = f(x, t)", {"t": t, "x": x})).chosen()
    assert model.complexity <= 12 and model.trajectory.held_out_r2 > 0.98


def test_constants_that_cannot_be_shared_are_pointed_out():
    project = project_asking(EPIDEMIC, outbreak())
    assert not project.new_run().equations[0].dataset.notes
    project.recipe = project.recipe.changed(loss="huber")
    assert any("Each equation has its own b." in str(note) for note in project.new_run().equations[0].dataset.notes)


def test_a_small_flow_is_found_at_both_its_ends():
    laws, t = ["2.4*y - x + x**2*y", "0.07 - 2.4*x - x**2*y"], np.linspace(0, 10, 150)
    x, y = solved(Known(dict(zip("xy", laws, strict=True)), (), 0).true_rates, [0.4, 0.31], t)
    x, y = [x, y] * np.random.default_rng(3).normal(1, 0.02, (2, 150))
    assert_recovered(fitted(project_asking(CYCLE.line, {"t": t, "x": x, "y": y}), 1), laws, within=0.15)
