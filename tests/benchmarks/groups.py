"""Laws whose constants differ between groups, searched for with the group column and with the rows pooled.

Every number of a law, but for ones and for whole or half exponents, is multiplied in each group by its own factor
from 0.6 to 1.4. Noise is a share of each group's standard deviation. The time limit is CPU time on one core.

With groups, a law counts if the recommended model's formulas for most groups pass `Law.is_recovered_by`. One pooled
formula cannot be close to every group, so it needs only the right form.

Usage: python -m tests.benchmarks.groups SUITE.json [--seconds S] [--seed N] [--noise SHARE] [--only NAME] [--pooled]
"""

import argparse
import ast
import json
import math
import threading
import time
import zlib
from dataclasses import replace
from pathlib import Path

import numpy as np
from threadpoolctl import threadpool_limits

from gpstudio.data.table import Table
from gpstudio.search import warm_up
from gpstudio.search.control import Control
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe
from tests.benchmarks.marking import Law

GROUPS, ROWS, VARIATION = 8, 20, 0.4


def varied(law, rng):
    """A number that the law holds twice is one constant."""
    factors = {}

    class Varier(ast.NodeTransformer):
        def visit_BinOp(self, node):
            is_plain = isinstance(node.op, ast.Pow) and getattr(node.right, "value", 0.1) % 0.5 == 0
            node.left, node.right = self.visit(node.left), node.right if is_plain else self.visit(node.right)
            return node

        def visit_Constant(self, node):
            factor = factors.setdefault(node.value, rng.uniform(1 - VARIATION, 1 + VARIATION))
            return node if node.value == 1 and isinstance(node.value, int) else ast.Constant(node.value * factor)

    return replace(law, formula=ast.unparse(Varier().visit(ast.parse(law.formula, mode="eval"))))


def study(law, seed, noise):
    rng = np.random.default_rng([zlib.crc32(law.name.encode()), seed])
    laws = [varied(law, rng) for _ in range(GROUPS)]
    samples = [replace(one, rows=ROWS).sample(GROUPS * seed + group, noise) for group, one in enumerate(laws)]
    inputs, target = (np.concatenate(parts) for parts in zip(*samples, strict=True))
    names = [f"x{place}" for place in range(inputs.shape[1])]
    table = Table.from_arrays([*inputs.T, np.repeat(np.arange(GROUPS), ROWS), target], [*names, "group", "y"])
    return laws, table, Recipe(target="y", inputs=tuple(names))


def searched(table, recipe, seconds, seed):
    control, started, is_over = Control(), time.process_time(), threading.Event()

    def watch():
        while not is_over.wait(0.1):
            if time.process_time() - started >= seconds:
                control.stop()

    threading.Thread(target=watch, daemon=True).start()
    run = Run(build_dataset(table, recipe), SearchSettings.checked(seed=seed))
    snapshot = run.finish(Limits.asked_for(None, 10**6, None, 1, None), control)
    is_over.set()
    assert snapshot.recommended, snapshot.failure
    return snapshot, time.process_time() - started


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("suite", type=Path)
    parser.add_argument("--seconds", type=float, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--only", nargs="*", help="the names of the laws to run")
    parser.add_argument("--pooled", action="store_true", help="leave the group column out")
    options = parser.parse_args()

    suite = [Law(**entry) for entry in json.loads(options.suite.read_text())]
    suite = [law for law in suite if not options.only or law.name in options.only]
    warm_up.start(False).done.result()
    count = 0
    for law in suite:
        laws, table, recipe = study(law, options.seed, options.noise)
        recipe = recipe if options.pooled else recipe.changed(group="group")
        snapshot, seconds = searched(table, recipe, options.seconds, options.seed)
        model = snapshot.recommended
        if options.pooled:
            found = law.is_recovered_by(model.formula, math.inf)
        else:
            formulas = [model.by_group.get(str(group), model.formula) for group in range(GROUPS)]
            found = 2 * sum(map(Law.is_recovered_by, laws, formulas, [options.noise] * GROUPS)) > GROUPS
        count += found
        outcome = f"{'found' if found else 'missed':6} {seconds:5.1f} s {snapshot.generation:4} generations"
        print(f"{law.name:24} {outcome}  {model.short_formula.replace('[group]', '[]')}", flush=True)
    print(f"{count} of {len(suite)}")


if __name__ == "__main__":
    with threadpool_limits(1, "blas"):
        main()
