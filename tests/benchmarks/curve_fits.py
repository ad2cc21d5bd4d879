"""Fixed forms against NIST's certified results, from each model's text alone.

Run as `python -m tests.benchmarks.curve_fits FOLDER`. The folder holds one CSV for each of NIST's non-linear regression
problems, and an index.json that gives each one's file, target, model, certified_values, certified_sd and certified_rss.
"""

import argparse
import itertools
import json
import math
import time
from pathlib import Path

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.data.reading import read_table
from gpstudio.search import warm_up
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset

ROUNDING_NOISE = 1e-20


def digits(value, certified):
    return 0.0 if value is None else min(-math.log10(abs(value / certified - 1) + 1e-300), 11.0)


def stderr_digits(constants, problem):
    """Terms of one kind can trade names, so each certified constant is matched with the nearest in size."""
    pairs = itertools.product(problem["certified_values"].items(), constants)
    nearest = {}
    for (name, _), found in sorted(pairs, key=lambda pair: -abs(abs(pair[1].value / pair[0][1]) - 1)):
        nearest[name] = found
    return min(digits(found.stderr, problem["certified_sd"][name]) for name, found in nearest.items())


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seeds", type=int, default=1)
    parser.add_argument("--jobs", type=int)
    options = parser.parse_args()
    warm_up.start().done.result()
    problems = json.loads((options.folder / "index.json").read_text())
    for seed in range(options.seeds):
        sums = errors = slowest = 0
        for name, problem in problems.items():
            table = read_table(options.folder / problem["file"])
            started = time.perf_counter()
            recipe = read_line(table, default_recipe(table), f"{problem['target']} = {problem['model']}").recipe
            dataset = build_dataset(table, recipe)
            run = Run(dataset, SearchSettings.checked(seed=seed))
            snapshot = run.finish(Limits.checked(max_time=5, jobs=options.jobs))
            assert snapshot.recommended, snapshot.failure
            constants = estimate_uncertainty(snapshot.recommended, dataset).constants
            seconds, residual_sum = time.perf_counter() - started, snapshot.recommended.loss * dataset.row_count
            marks = digits(residual_sum, problem["certified_rss"]), stderr_digits(constants, problem)
            is_noise = max(residual_sum, problem["certified_rss"]) < ROUNDING_NOISE
            sums, errors, slowest = sums + (marks[0] >= 6 or is_noise), errors + (marks[1] >= 3), max(slowest, seconds)
            if options.seeds == 1 or marks[0] < 6 or marks[1] < 3:
                print(
                    f"{name:10} sum {residual_sum:.4e}, {marks[0]:4.1f} digits; errors {marks[1]:4.1f}; {seconds:.2f} s"
                )
        print(f"Seed {seed}: {sums} sums and {errors} sets of errors of {len(problems)}; slowest {slowest:.2f} s")


if __name__ == "__main__":
    main()
