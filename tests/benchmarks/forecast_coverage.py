"""How often the 95% bands of a forecast hold the future, at one to eight steps, with the default settings.

Each simulated series is searched as `y = f(past(y))`, and its bands are set against 400 of its true continuations.
"""

import argparse

import numpy as np

from gpstudio.search.settings import Limits
from tests.series import RULES, futures, quarterly, simulated
from tests.trajectories import project_asking

STEPS = 8


def coverage(kind, rows, seed, limits):
    values = simulated(kind, rows, seed)
    run = project_asking("y = f(past(y))", quarterly(values)).new_run()
    run.finish(limits)
    lower, upper = run.forecast(run.chosen(), STEPS, with_bands=True).edges[:, 0, 0, 0]
    later = futures(kind, values, STEPS, 400, seed)
    return ((lower <= later) & (later <= upper)).mean(axis=0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", nargs="+", type=int, default=[60, 200])
    parser.add_argument("--seeds", type=int, default=8, help="for each kind and number of rows")
    parser.add_argument("--first-seed", type=int, default=100)
    parser.add_argument("--generations", type=int, default=40)
    options = parser.parse_args()
    limits = Limits(max_time=None, generations=options.generations, jobs=1)
    seeds = range(options.first_seed, options.first_seed + options.seeds)

    def show(title, shares):
        print(f"{title:20}" + "".join(f"{share:7.1%}" for share in np.mean(shares, axis=0)), flush=True)

    print(f"{'Steps':20}" + "".join(f"{step:7}" for step in range(1, STEPS + 1)))
    for family, kinds in RULES.items():
        everything = []
        for kind in kinds:
            shares = [coverage(kind, rows, seed, limits) for rows in options.rows for seed in seeds]
            show(f"  {kind}", shares)
            everything += shares
        show(family.capitalize(), everything)


if __name__ == "__main__":
    main()
