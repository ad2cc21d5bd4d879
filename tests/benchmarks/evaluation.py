"""Evaluation speed on random 31-node trees, beside pyoperon's, and how the search scales with cores.

Usage: python -m tests.benchmarks.evaluation
"""

import time

import numpy as np
import pyoperon

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Variable
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import evaluate_trees
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import MACHINE, padded
from gpstudio.search.run import Run, available_cores
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.dataset import Dataset

NODES = 31
TREES = 500
NAMES = [f"X{number}" for number in range(1, 6)]
ARITHMETIC = ["add", "sub", "mul", "div"]
TRANSCENDENTAL = [*ARITHMETIC, "exp", "log", "sin", "cos"]


def random_tree(nodes, functions, rng):
    if nodes == 1:
        return Constant(round(rng.uniform(0.5, 3), 3)) if rng.random() < 0.3 else Variable(rng.choice(NAMES))
    has_unary = len(functions) > len(ARITHMETIC)
    function = rng.choice([name for name in functions if FUNCTIONS[name].arity < nodes])
    if FUNCTIONS[function].arity == 1:
        return Call(function, (random_tree(nodes - 1, functions, rng),))
    left = int(rng.choice(range(1, nodes - 1, 1 if has_unary else 2)))
    return Call(function, (random_tree(left, functions, rng), random_tree(nodes - 1 - left, functions, rng)))


def operon_text(tree):
    if not isinstance(tree, Call):
        return str(tree.name if isinstance(tree, Variable) else tree.value)
    parts = [operon_text(argument) for argument in tree.arguments]
    if len(parts) == 1:
        return f"{tree.function}({parts[0]})"
    return f"({parts[0]} {'+-*/'[ARITHMETIC.index(tree.function)]} {parts[1]})"


def best_times(contenders, rounds):
    """Taking turns, so that both meet the same noise."""
    times = np.empty((rounds, len(contenders)))
    for turn, place in np.ndindex(times.shape):
        started = time.perf_counter()
        contenders[place]()
        times[turn, place] = time.perf_counter() - started
    return times.min(axis=0)


def compare_evaluation(functions, row_count):
    rng = np.random.default_rng(0)
    trees = [random_tree(NODES, functions, rng) for _ in range(TREES)]
    columns = rng.uniform(0.5, 2, (len(NAMES), row_count))

    tokens, bounds = np.concatenate([tokenise(tree, NAMES) for tree in trees]), np.arange(TREES + 1) * NODES
    table = padded(list(columns), row_count)
    ours = np.empty((TREES, table.shape[1]))

    singles = np.asfortranarray(columns.T, np.float32)  # the dataset only borrows it
    dataset = pyoperon.Dataset(singles)
    hashes = {variable.Name: variable.Hash for variable in dataset.Variables}
    their_trees = [pyoperon.InfixParser.Parse(operon_text(tree), hashes) for tree in trees]
    theirs, rows = np.empty(TREES * row_count, np.float32), pyoperon.Range(0, row_count)

    our_time, their_time = best_times(
        [
            lambda: evaluate_trees(scratch(MACHINE), tokens, bounds, table, NO_FRAME, ours),
            lambda: pyoperon.EvaluateTrees(their_trees, dataset, rows, theirs, 1),
        ],
        rounds=30,
    )
    defined = ~np.isnan(ours[:, :row_count])
    agreement = np.isclose(ours[:, :row_count], theirs.reshape(TREES, -1), rtol=1e-2, atol=1e-3)[defined].mean()
    assert agreement > 0.95, "the two did not evaluate the same trees"
    rate = TREES * NODES * row_count / our_time / 1e9
    kind = "arithmetic" if functions is ARITHMETIC else "with exp, log, sin, cos"
    print(f"{kind:24} {row_count:6,} rows: {their_time / our_time:4.1f} times Operon ({rate:.1f} billion node-rows/s)")


def compare_cores():
    rng = np.random.default_rng(0)
    a, b, c = rng.uniform(1, 3, (3, 500))
    columns = {"a": a, "b": b, "c": c, "y": a * np.sin(b * c) / (1 + c) + rng.normal(0, 0.02, 500)}
    dataset = Dataset("y", ("a", "b", "c"), columns, {}, np.zeros(500, bool))

    def search(jobs):
        return lambda: list(Run(dataset, SearchSettings()).advance(Limits(max_time=None, generations=400, jobs=jobs)))

    one, every = best_times([search(1), search(available_cores())], rounds=3)
    print(
        f"400 generations with live snapshots: {one / every:.2f} times as fast on {available_cores()} cores as on one"
    )


if __name__ == "__main__":
    for functions in (ARITHMETIC, TRANSCENDENTAL):
        for row_count in (200, 10_000):
            compare_evaluation(functions, row_count)
    compare_cores()
