"""Laws with no target, and tables of independent columns that have none.

A law counts if the recommended formula, refitted to the same rows without noise, holds exactly, and has at most four
nodes more than the usual way to write it. One with more is marked LONG, and does not count.

Noise is added to every column, as a share of its standard deviation, or
with --relative of each value. Each search runs on one core.

Usage: python -m tests.benchmarks.implicit [--seconds S] [--seeds N] [--noise SHARE] [--relative] [--only NAME ...]
       python -m tests.benchmarks.implicit --independent [--seconds S] [--seeds N]
"""

import argparse
import zlib

import numpy as np
from scipy.integrate import solve_ivp
from threadpoolctl import threadpool_limits

from gpstudio.data.table import Table
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import size
from gpstudio.model_selection.scoring import refit
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.implicit import law_of
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe

ROWS, ROWS_A_TRAJECTORY = 300, 60


def circle(rng):
    angle = rng.uniform(0, 2 * np.pi, ROWS)
    return {"x": 1 + 3 * np.cos(angle), "y": -2 + 3 * np.sin(angle)}


def tilted_ellipse(rng):
    angle, tilt = rng.uniform(0, 2 * np.pi, ROWS), 0.6
    along, across = 3 * np.cos(angle), 1.2 * np.sin(angle)
    return {
        "x": 0.7 + along * np.cos(tilt) - across * np.sin(tilt),
        "y": -0.4 + along * np.sin(tilt) + across * np.cos(tilt),
    }


def elliptic_curve(rng):
    x = rng.uniform(-1.6, 2.5, ROWS)
    return {"x": x, "y": rng.choice([-1, 1], ROWS) * np.sqrt(x**3 - 2 * x + 1.5)}


def sphere(rng):
    points = rng.normal(size=(3, ROWS))
    return dict(zip("xyz", 2 * points / np.linalg.norm(points, axis=0), strict=True))


def ideal_gas(rng):
    volume, amount, temperature = rng.uniform(0.01, 0.05, ROWS), rng.uniform(0.5, 3, ROWS), rng.uniform(250, 450, ROWS)
    return {"P": 8.314 * amount * temperature / volume, "V": volume, "n": amount, "T": temperature}


def trajectories(names, rates, starts, duration):
    times = np.linspace(0, duration, ROWS_A_TRAJECTORY)
    paths = [
        solve_ivp(lambda _, state: rates(*state), (0, duration), start, "DOP853", times, rtol=1e-12, atol=1e-12).y
        for start in starts
    ]
    return dict(zip(names, np.hstack(paths), strict=True)) | {"run": np.repeat(np.arange(len(paths)), len(times))}


def spring(rng):
    return trajectories("xv", lambda x, v: (v, -3.7 * x), rng.uniform(0.3, 2, (5, 2)), 6)


def pendulum(rng):
    starts = [(angle, 0) for angle in rng.uniform(0.4, 2.6, 5)]
    return trajectories(("theta", "omega"), lambda theta, omega: (omega, -9.81 / 1.3 * np.sin(theta)), starts, 6)


def lotka_volterra(rng):
    starts = rng.uniform((4, 1), (10, 2), (5, 2))
    return trajectories("xy", lambda x, y: (1.1 * x - 0.4 * x * y, 0.1 * x * y - 0.4 * y), starts, 20)


def van_der_waals(rng):
    volume, temperature = rng.uniform(0.12, 1, ROWS), rng.uniform(310, 450, ROWS)
    return {"P": 0.08314 * temperature / (volume - 0.0427) - 3.64 / volume**2, "V": volume, "T": temperature}


def morse_oscillator(rng):
    starts = [(0, speed) for speed in rng.uniform(0.5, 1.8, 5)]
    return trajectories("xv", lambda x, v: (v, -5.2 * (1 - np.exp(-1.3 * x)) * np.exp(-1.3 * x)), starts, 10)


def lemniscate(rng):
    angle = rng.uniform(0, 2 * np.pi, ROWS)
    x = 1.7 * np.cos(angle) / (1 + np.sin(angle) ** 2)
    return {"x": x, "y": x * np.sin(angle)}


def torus(rng):
    around, through = rng.uniform(0, 2 * np.pi, (2, ROWS))
    radius = 2.5 + 0.8 * np.cos(through)
    return {"x": radius * np.cos(around), "y": radius * np.sin(around), "z": 0.8 * np.sin(through)}


# Each with the usual way to write it.
LAWS = {
    circle: "(x - 1)**2 + (y + 2)**2",
    tilted_ellipse: "x**2 - 2*x*y + 2*y**2 - 2*x + 2*y",
    elliptic_curve: "y**2 - x**3 + 2*x",
    sphere: "x**2 + y**2 + z**2",
    ideal_gas: "P*V/(n*T)",
    spring: "v**2 + 3.7*x**2",
    pendulum: "omega**2 - 15*cos(theta)",
    lotka_volterra: "x - 4*log(x) + 4*y - 11*log(y)",
    # These were chosen after the search had been written for the others.
    van_der_waals: "(P + 3.64/V**2)*(V - 0.0427)/T",
    morse_oscillator: "v**2 + 4*(1 - exp(-1.3*x))**2",
    lemniscate: "(x**2 + y**2)**2 - 2.89*(x**2 - y**2)",
    torus: "(sqrt(x**2 + y**2) - 2.5)**2 + z**2",
}

INDEPENDENT = {
    "normal": lambda rng, shape: rng.normal(size=shape),
    "uniform": lambda rng, shape: rng.uniform(1, 5, shape),
    "lognormal": lambda rng, shape: rng.lognormal(0, 1.5, shape),
    "Cauchy": lambda rng, shape: rng.standard_cauchy(shape),
    "counts": lambda rng, shape: rng.poisson(2, shape).astype(float),
    "two clusters": lambda rng, shape: rng.choice([-1, 1], shape) + rng.normal(0, 0.02, shape),
    "random walks": lambda rng, shape: rng.normal(size=shape).cumsum(axis=1),
}


def dataset_of(columns):
    table = Table.from_arrays([np.asarray(one, float) for one in columns.values()], list(columns))
    names = [name for name in columns if name != "run"]
    recipe = Recipe(target=names[0], inputs=(), group="run" if "run" in columns else None)
    return build_dataset(table, law_of(recipe, names))


def with_noise(columns, share, rng, is_relative=False):
    return {
        name: one if name == "run" else one + share * (one if is_relative else one.std()) * rng.normal(size=len(one))
        for name, one in columns.items()
    }


def mark(model, law, clean):
    if model is None or not refit(model.tree, dataset_of(clean)).training.rmse < 1e-8:
        return "MISSED"
    return "found" if model.complexity <= size(parse_formula(LAWS[law])) + 4 else "LONG"


def searched(columns, seconds, seed):
    """The last snapshot, and when its recommended form first led."""
    run, leader, since = Run(dataset_of(columns), SearchSettings.checked(seed=seed)), None, 0.0
    for snapshot in run.advance(Limits.checked(max_time=seconds, jobs=1)):
        if (present := snapshot.recommended and snapshot.recommended.complexity) != leader:
            leader, since = present, snapshot.elapsed
    assert not snapshot.failure, snapshot.failure
    return snapshot, since


def find_laws(options):
    found = tried = 0
    for law in LAWS:
        for seed in range(options.seeds) if not options.only or law.__name__ in options.only else ():
            rng = np.random.default_rng([zlib.crc32(law.__name__.encode()), seed])
            clean = law(rng)
            snapshot, since = searched(with_noise(clean, options.noise, rng, options.relative), options.seconds, seed)
            model = snapshot.recommended
            found, tried = found + ((result := mark(model, law, clean)) == "found"), tried + 1
            answer = model.equation("", model.digits) if model else "no law"
            print(f"{result:6}  {law.__name__:16}  {since:4.1f} s  {answer}", flush=True)
    print(f"{found} of {tried} found.")


def find_none(options):
    """The number of rows and of columns, and whether there are groups, change with the seed."""
    for kind, draw in INDEPENDENT.items():
        alarms = 0
        for seed in range(options.seeds):
            rng = np.random.default_rng([zlib.crc32(kind.encode()), seed])
            rows, count = (12, 30, 100, 300, 2000)[seed % 5], (2, 3, 5)[seed % 3]
            columns = dict(zip("abcde", draw(rng, (count, rows)), strict=False))
            groups = {"run": np.arange(rows) * 4 // rows} if seed % 4 == 3 else {}
            if model := searched(columns | groups, options.seconds, seed)[0].recommended:
                alarms += 1
                print(f"  seed {seed}, {rows} rows: {model.equation('', 4)}")
        print(f"{kind}: {alarms} of {options.seeds} tables got a law.", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--seconds", type=float, default=20.0)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--noise", type=float, default=0.001)
    parser.add_argument("--relative", action="store_true")
    parser.add_argument("--independent", action="store_true")
    parser.add_argument("--only", nargs="*")
    chosen = parser.parse_args()
    with threadpool_limits(1):
        (find_none if chosen.independent else find_laws)(chosen)
