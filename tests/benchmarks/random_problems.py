"""Thirty random problems after Mukherjee and Eppstein (2012), and their test of a solution.

Their own problems are unpublished. These follow their recipe: ten each of 1, 2 and 3 variables, up to six constants
from -500 to 500, and up to 11 operators of + - * / ^. Exponents are whole, from 2 to 4. A problem is left out if a
pole dominates it, or if a quadratic already passes the test.

    python -m tests.benchmarks.random_problems [SEED]    prints them
"""

import itertools
import sys
from dataclasses import dataclass

import numpy as np

from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import Constant, Node, Variable, call, free_constants, variables
from gpstudio.kernels.evaluation import evaluate
from tests.tables import dataset_of

FUNCTIONS = ("add", "sub", "mul", "div", "pow")
# Just over the paper's 6.4e4, 1.3e6 and 1.2e7 points, by the number of variables.
_GRID_STEPS = {1: 64_002, 2: 1_142, 3: 230}
_POINTS_AT_ONCE = 500_000


@dataclass(frozen=True)
class RandomProblem:
    number: int
    tree: Node

    @property
    def names(self):
        return sorted(variables(self.tree))

    def dataset(self):
        """100 rows for each variable, from -2 to 2."""
        rows, rng = 100 * len(self.names), np.random.default_rng(self.number)
        columns = {name: rng.uniform(-2, 2, rows) for name in self.names}
        return dataset_of(evaluate(self.tree, columns, rows), **columns)

    def is_solved_by(self, tree):
        """Whether the tree stays within 1% of the largest true value, on a dense grid from -4 to 4."""
        steps = _GRID_STEPS[len(self.names)]
        # The coarse grid only saves time on trees that are far off.
        return self._worst_error(tree, 20) < 0.5 and self._worst_error(tree, steps) < 0.01

    def _worst_error(self, tree, steps):
        axis, shape = np.linspace(-4, 4, steps), [steps] * len(self.names)
        worst = largest = 0.0
        for start in range(0, np.prod(shape), _POINTS_AT_ONCE):
            points = np.arange(start, min(start + _POINTS_AT_ONCE, np.prod(shape)))
            columns = dict(zip(self.names, axis[np.array(np.unravel_index(points, shape))], strict=True))
            true = evaluate(self.tree, columns, len(points))
            errors = np.abs(evaluate(tree, columns, len(points)) - true)[np.isfinite(true)]
            worst, largest = np.maximum(worst, errors.max()), max(largest, np.nanmax(np.abs(true)))
        return worst / largest


def random_problems(seed=0):
    rng, problems = np.random.default_rng(seed), []
    for index in range(30):
        names = [f"x{number}" for number in range(index // 10 + 1)]
        while not _is_fair(tree := _random_tree(rng, 5 + index % 10 * 2 // 3, names), names, rng):
            pass
        problems.append(RandomProblem(index + 1, tree))
    return problems


def _random_tree(rng, operators, names):
    if operators == 0:
        return Constant(round(rng.uniform(-500, 500), 3)) if rng.random() < 0.4 else Variable(str(rng.choice(names)))
    function = str(rng.choice(FUNCTIONS))
    if function == "pow":
        return call("pow", _random_tree(rng, operators - 1, names), Constant(float(rng.integers(2, 5)), fixed=True))
    on_left = rng.integers(operators)
    return call(function, _random_tree(rng, on_left, names), _random_tree(rng, operators - 1 - on_left, names))


def _is_fair(tree, names, rng):
    if len(variables(tree)) < len(names) or not 2 <= len(free_constants(tree)) <= 6:
        return False
    wide = rng.uniform(-4, 4, (len(names), 100_000))
    values = evaluate(tree, dict(zip(names, wide, strict=True)), wide.shape[1])
    largest = np.abs(values).max()
    if not 1e-3 < largest < 1e12 or largest > 20 * np.quantile(np.abs(values), 0.99):
        return False
    pairs = itertools.combinations_with_replacement([np.ones(len(values)), *wide], 2)
    terms = np.column_stack([first * second for first, second in pairs])
    inside = np.abs(wide).max(axis=0) < 2
    quadratic = terms @ np.linalg.lstsq(terms[inside], values[inside])[0]
    return np.abs(quadratic - values).max() > 0.02 * largest


if __name__ == "__main__":
    for problem in random_problems(*map(int, sys.argv[1:])):
        print(problem.number, format_formula(problem.tree))
