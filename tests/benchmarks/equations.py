"""How often, and how fast, the default method solves equations exactly.

Usage: python -m tests.benchmarks.equations [--seeds N] [--seconds S] [--jobs N] [--only TEXT]
"""

import argparse
import statistics
import time

import numpy as np

from gpstudio.kernels.evaluation import evaluate
from gpstudio.search import warm_up
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.goals import Equation
from gpstudio.task.preparing import build_dataset
from gpstudio.task.solving import equation_task

# Each is the equation, its conditions, its domain and its known solution.
KOZA = [
    ("D(y, x) + y*cos(x) = 0", ["y(0) = 1"], "x=0..1", lambda x: np.exp(-np.sin(x))),
    ("D(y, x) - 2*y + 4*x = 0", ["y(1) = 4"], "x=0..1", lambda x: np.exp(2 * x - 2) + 2 * x + 1),
    ("D(y, x) = (2 + sin(x))/(3*(y - 1)**2)", ["y(0) = 2"], "x=0..1", lambda x: 1 + np.cbrt(2 + 2 * x - np.cos(x))),
    ("y(t) - 1 + 2*integral(cos(t - r)*y(r), r, 0, t) = 0", [], "t=0..1", lambda t: 1 - 2 * t * np.exp(-t)),
    ("f(2*x) - 1 + 2*sin(x)**2 = 0", [], "x=-3.14..3.14", np.cos),
    ("x**2 - 2*sqrt(2)*x + 2 = 0", [], "x=-2..2", lambda x: np.full_like(x, np.sqrt(2))),
]
# Chosen before any of them was tried.
TEXTBOOK = [
    ("y'' + 2*y' + 5*y = 0", ["y(0) = 1", "y'(0) = -1"], "x=0..3", lambda x: np.exp(-x) * np.cos(2 * x)),
    ("y' = y*(1 - y)", ["y(0) = 0.1"], "x=0..6", lambda x: 1 / (1 + 9 * np.exp(-x))),
    ("x**2*y'' - 3*x*y' + 4*y = 0", ["y(1) = 1", "y'(1) = 3"], "x=1..3", lambda x: x**2 * (1 + np.log(x))),
    ("y'' + y = sin(x)", ["y(0) = 0", "y'(0) = 0"], "x=0..6", lambda x: (np.sin(x) - x * np.cos(x)) / 2),
    ("y' + y/x = x*y**2", ["y(1) = 0.5"], "x=1..2.5", lambda x: 1 / (x * (3 - x))),
    ("y'' = y + x", ["y(0) = 0", "y(1) = 0"], "x=0..1", lambda x: np.sinh(x) / np.sinh(1) - x),
    ("y''' - y' = 0", ["y(0) = 3", "y'(0) = 1", "y''(0) = 1"], "x=0..2", lambda x: 2 + np.exp(x)),
    ("y(x) = exp(x) + integral(x*s*y(s), s, 0, 1)", [], "x=0..1", lambda x: np.exp(x) + 1.5 * x),
    ("y(x) = x - integral((x - s)*y(s), s, 0, x)", [], "x=0..3", np.sin),
    ("f(x) + 2*f(1/x) = 3*x", [], "x=0.5..4", lambda x: 2 / x - x),
]


def solve(text, given, domain, solution, seed, limits):
    """The seconds that it took, or None unless the answer is called exact and is the known solution."""
    dataset = build_dataset(*equation_task(Equation(text=text, given=tuple(given), domain=domain)))
    started = time.perf_counter()
    snapshot = Run(dataset, SearchSettings(seed=seed)).finish(limits)
    seconds = time.perf_counter() - started
    if snapshot.failure:
        raise RuntimeError(snapshot.failure)
    values = evaluate(snapshot.recommended.tree, dataset.columns, dataset.row_count)
    is_right = np.allclose(values, solution(dataset.columns[dataset.inputs[0]]), rtol=0, atol=1e-10)
    return (
        seconds if is_right and (snapshot.ending is Ending.EXACT or "exactly" in snapshot.reason) else None
    ), snapshot


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--only", default="")
    options = parser.parse_args()
    warm_up.start().done.result()
    limits = Limits(max_time=options.seconds, jobs=options.jobs)
    for entry in (entry for entry in KOZA + TEXTBOOK if options.only in entry[0]):
        runs = [solve(*entry, seed, limits) for seed in range(options.seeds)]
        times = [seconds for seconds, _ in runs if seconds is not None]
        median = f"{statistics.median(times):5.2f} s" if times else "       "
        print(
            f"{entry[0]:54} {len(times):2}/{len(runs)} {median}  {runs[0][1].recommended.short_formula[:70]}",
            flush=True,
        )


if __name__ == "__main__":
    main()
