"""What differential evolution adds to the default search, on laws whose constants a gradient alone would miss.

Usage: python -m tests.benchmarks.evolution [--seeds N] [--seconds S]
"""

import argparse
import statistics

import numpy as np

from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from gpstudio.search.results import Ending
from gpstudio.search.run import Run
from gpstudio.search.settings import DESettings, Limits, SearchSettings
from tests.tables import dataset_of

STEPS = ("add", "sub", "mul", "div", "greater")
LAWS = {
    "a fast wave": (lambda x: 1.7 * np.sin(23.3 * x + 0.9) + 0.3 * x, DEFAULT_FUNCTIONS),
    "two waves": (lambda x: np.sin(8.3 * x + 2) + 0.6 * np.sin(17.9 * x + 0.4), DEFAULT_FUNCTIONS),
    "a chirp": (lambda x: 2.2 * np.sin(0.4 + 1.3 * x + 0.55 * x**2), DEFAULT_FUNCTIONS),
    "a narrow peak": (lambda x: 1 + 0.2 * x + 3 * np.exp(-((x - 6.3) ** 2) / 0.05), DEFAULT_FUNCTIONS),
    "two peaks": (lambda x: 2 * np.exp(-((x - 2.7) ** 2) / 0.3) + np.exp(-((x - 7.1) ** 2) / 0.8), DEFAULT_FUNCTIONS),
    "a step": (lambda x: 0.4 * x + 2.5 * (x > 6.2), STEPS),
    "two steps": (lambda x: 1 + 2 * (x > 2.9) - 1.3 * x * (x > 7.4), STEPS),
}
VARIANTS = {
    "least (4 sets, no rounds)": DESettings(population=4, generations=0),
    "first draws only": DESettings(generations=0),
    "default": DESettings(),
}


def attempt(law, functions, de, seed, seconds):
    x = np.random.default_rng(seed).uniform(0, 10, 300)
    run = Run(dataset_of(law(x), x=x), SearchSettings(functions=functions, de=de, seed=seed))
    snapshot = run.finish(Limits(max_time=seconds, jobs=1))
    return snapshot.ending is Ending.EXACT, snapshot.elapsed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=6)
    parser.add_argument("--seconds", type=float, default=3)
    options = parser.parse_args()
    for title, de in VARIANTS.items():
        runs = {
            name: [attempt(*law, de, seed, options.seconds) for seed in range(options.seeds)]
            for name, law in LAWS.items()
        }
        exact, times = zip(*(run for own in runs.values() for run in own), strict=True)
        print(f"{title}: {sum(exact)} of {len(exact)} exact, geometric mean {statistics.geometric_mean(times):.2f} s")
        for name, own in runs.items():
            print(f"  {name:14} {statistics.geometric_mean(seconds for _, seconds in own):.2f} s", flush=True)


if __name__ == "__main__":
    main()
