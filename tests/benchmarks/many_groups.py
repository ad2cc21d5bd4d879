"""CPU time and memory for a typed curve or a search across many groups of 100 rows.

Usage: python -m tests.benchmarks.many_groups GROUPS [--search GENERATIONS]
"""

import argparse
import resource
import time

from threadpoolctl import threadpool_limits

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.data.table import Table
from gpstudio.search import warm_up
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe
from tests.groups.studies import decays


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("groups", type=int)
    parser.add_argument("--search", type=int, help="search for so many generations, and type no curve")
    options = parser.parse_args()

    columns = decays(options.groups, 100, noise=0.02)
    table, recipe = (
        Table.from_arrays(columns.values(), list(columns)),
        Recipe(target="y", inputs=("t",), group="subject"),
    )
    recipe = recipe if options.search else read_line(table, recipe, "y = a[subject]*exp(-k[subject]*t) + c").recipe
    warm_up.start(False).done.result()
    started, dataset = time.process_time(), build_dataset(table, recipe)
    snapshot = Run(dataset, SearchSettings.checked()).finish(
        Limits.asked_for(None, options.search or 999, None, 1, None)
    )
    count = len(estimate_uncertainty(snapshot.recommended, dataset).constants)
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{snapshot.ending.value}: {snapshot.recommended.title}")
    print(f"{count:,} constants with error bars in {time.process_time() - started:.1f} CPU s, peak {megabytes:.0f} MB")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
