"""Time whole `gp-de` searches on a quarter of the random problems, in processor seconds on one core.

Each line ends with a digest of the search's state. Two versions that print the same digests gave the same results.
"""

import hashlib
import time

from gpstudio.search import warm_up
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from tests.benchmarks.random_problems import random_problems

GENERATIONS = 12


def digest(state):
    """Of every tree and loss of the last generation, and of the hall of fame with its constants."""
    values = [array.tolist() for name, array in sorted(state.arrays.items()) if name != "curves"]  # timed
    return hashlib.sha256(repr(values).encode()).hexdigest()[:12]


def searched(problem, generations):
    run, started = Run(problem.dataset(), SearchSettings.checked(method="gp-de")), time.process_time()
    run.finish(Limits(max_time=None, generations=generations, jobs=1))
    return time.process_time() - started, digest(run.state())


if __name__ == "__main__":
    warm_up.start(with_plain_trees=True).done.result()
    problems, total = random_problems()[3::4], 0.0
    searched(problems[0], 1)
    for problem in problems:
        seconds, result = searched(problem, GENERATIONS)
        total += seconds
        print(f"problem {problem.number}: {seconds:.2f} s, {result}", flush=True)
    print(f"{total:.1f} s in all")
