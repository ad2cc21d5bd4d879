"""The two tests of ODEBench (d'Ascoli and others), on systems from a JSON file.

The file lists objects with a `name`, the `equations` as Python text over x0, x1, ..., and two `starts`. The search sees
one noisy trajectory. Its system must then follow the true trajectory from that start, and from the other.
"""

import argparse
import json
import time
import zlib
from pathlib import Path

import numpy as np
import pandas as pd
import sympy
from scipy.integrate import solve_ivp

from gpstudio import SymbolicSystem

TIMES = np.linspace(0, 10, 150)
MOST_EVALUATIONS = 20_000


def trajectory(equations, start):
    """A row for each time. NaN if the equations blow up, or are too stiff to follow."""
    states = sympy.symbols(f"x:{len(start)}")
    formulas = sympy.lambdify(states, sympy.sympify(list(equations), {"square": lambda value: value**2}))
    evaluations = iter(range(MOST_EVALUATIONS))

    def rates(_, values):
        found = formulas(*values)
        if next(evaluations, None) is None or not np.isfinite(found).all():
            raise FloatingPointError
        return found

    try:
        with np.errstate(all="ignore"):
            solved = solve_ivp(rates, TIMES[[0, -1]], np.array(start, float), "DOP853", TIMES, rtol=1e-8, atol=1e-10)
    except FloatingPointError:
        return np.nan
    return solved.y.T if solved.success else np.nan


def follows(found, equations, start):
    """With an R² over 0.9, in which each state counts by its variance."""
    truth = trajectory(equations, start)
    return bool(np.square(trajectory(found, start) - truth).mean(axis=0).sum() < 0.1 * truth.var(axis=0).sum())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("systems", type=Path)
    parser.add_argument("--scatter", type=float, default=0.02, help="noise, as a share of each value")
    parser.add_argument("--time", type=float, default=10, help="for each system, on one core")
    parser.add_argument("--generations", type=int, help="stop sooner")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--every", type=int, default=1, help="take only every so many systems")
    options = parser.parse_args()

    marks = []
    for system in json.loads(options.systems.read_text())[:: options.every]:
        states = trajectory(system["equations"], system["starts"][0])
        random = np.random.default_rng([options.seed, zlib.crc32(system["name"].encode())])
        names = [f"x{place}" for place in range(states.shape[1])]
        frame = pd.DataFrame(states * (1 + options.scatter * random.standard_normal(states.shape)), columns=names)
        line = "; ".join(f"D({name}, t) = f({', '.join(names)})" for name in names)
        began = time.perf_counter()
        search = SymbolicSystem(
            target=line, max_time=options.time, generations=options.generations, n_jobs=1, random_state=options.seed
        )
        models = search.fit(frame.assign(t=TIMES)).models_
        seconds, found = time.perf_counter() - began, [model.formula for model in models]
        marks.append([follows(found, system["equations"], start) for start in system["starts"]])
        shown = "; ".join(model.short_formula for model in models)
        print(f"{system['name']:8} {marks[-1][0]:d} {marks[-1][1]:d} {seconds:5.1f} s  {shown}", flush=True)
    same, other = np.sum(marks, axis=0)
    print(f"Of {len(marks)}, {same} reconstruct and {other} generalise.")


if __name__ == "__main__":
    main()
