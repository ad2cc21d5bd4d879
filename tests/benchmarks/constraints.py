"""How soon laws are found with and without constraints that they keep to. Run: python -m tests.benchmarks.constraints

A law counts as found in the first generation whose best fit is exact, if the search then recommends an exact model.
"""

import argparse
import math
import statistics
import time

from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from tests.search.constrained_laws import LAWS
from tests.search.searching import limits


def attempt(law, constraints, seed, generations):
    """The generation in which the law was found, and the seconds that the whole search took."""
    dataset, began = law.dataset(seed), time.process_time()
    snapshot = Run(dataset, SearchSettings.checked(seed=seed, constraints=constraints)).finish(limits(generations, 1))
    exact = 1e-10 * dataset.columns["y"].std()
    if not (snapshot.recommended and snapshot.recommended.training.rmse < exact):
        return math.inf, time.process_time() - began
    return next(point.generation for point in snapshot.curves if point.best_error < exact), time.process_time() - began


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--generations", type=int, default=100)
    parser.add_argument("--only", default="", help="part of a constraint's name")
    options = parser.parse_args()
    attempt(LAWS["costs"][0], {}, 0, 1)
    print(f"{'':<62}found, median generation, mean seconds: without | with")
    for kind, laws in LAWS.items():
        for law in laws if options.only in kind else ():
            cells = []
            for constraints in ({}, law.constraints):
                runs = [attempt(law, constraints, seed, options.generations) for seed in range(options.seeds)]
                generations, seconds = zip(*runs, strict=True)
                found = sum(map(math.isfinite, generations))
                cells.append(
                    f"{found}/{options.seeds} {statistics.median(generations):>5} {statistics.mean(seconds):5.2f}"
                )
            print(f"{kind:<20}{law.formula:<42}{' | '.join(cells)}", flush=True)


if __name__ == "__main__":
    main()
