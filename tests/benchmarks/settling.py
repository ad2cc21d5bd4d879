"""How long a search with no limit takes on each table, and whether a longer one recommends anything else.

python -m tests.benchmarks.settling TABLE.csv ... [--jobs 2] [--against 30]

A table is numbers under one row of labels, with the target last.
"""

import argparse
import time
from pathlib import Path

import numpy as np

from gpstudio import SymbolicRegressor


def fitted(path, **limits):
    rows, began = np.loadtxt(path, delimiter=",", skiprows=1), time.perf_counter()
    search = SymbolicRegressor(random_state=1, **limits).fit(rows[:, :-1], rows[:, -1])
    return search, time.perf_counter() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tables", type=Path, nargs="+")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--against", type=float, help="seconds of a search to compare with")
    arguments = parser.parse_args()
    fitted(arguments.tables[0], generations=1)  # loads the kernels
    waits, changed = [], 0
    for path in arguments.tables:
        search, seconds = fitted(path, n_jobs=arguments.jobs)
        waits.append(seconds)
        print(f"{path.stem} | {search.generation_} | {seconds:.1f} s | {search.model_.formula}", flush=True)
        if arguments.against:
            longer = fitted(path, n_jobs=arguments.jobs, max_time=arguments.against)[0].model_
            if longer.short_formula != search.model_.short_formula:
                changed += 1
                print(f"  After {arguments.against:g} s: {longer.formula}", flush=True)
    print(f"Median wait: {np.median(waits):.1f} s." + f" Changed later: {changed}." * bool(arguments.against))


if __name__ == "__main__":
    main()
