"""Fitness evaluation: fitting bred trees to the data, and their losses and errors."""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.evaluation import evaluate_trees
from gpstudio.kernels.fitting import NO_EVOLUTION, fit_trees
from gpstudio.kernels.levenberg_marquardt import Effort
from gpstudio.kernels.machine import MACHINE
from gpstudio.search.trees.forest import Forest

NO_POLISH = Effort(0, 0.0, 0.0)


def fit_forest(
    forest: Forest, problem: Problem, effort: Effort, evolution: Evolution = NO_EVOLUTION, seed: int = 0
) -> FloatArray:
    """Fit each tree's free constants in place, and return its loss, which is infinite if it is undefined on a row."""
    losses = np.empty(forest.tree_count)
    if len(losses):
        fit_trees(scratch(MACHINE), *forest, problem.rows, evolution, effort, np.uint64(seed), losses)
    return np.where(losses < math.inf, losses, math.inf)


def unfitted_losses(forest: Forest, problem: Problem) -> FloatArray:
    frozen = forest.tokens.copy()
    frozen["is_free"] = False
    return fit_forest(Forest(frozen, forest.bounds), problem, NO_POLISH)


def absolute_errors(forest: Forest, problem: Problem) -> FloatArray:
    """For each tree and row, in the target's units. They are infinite where the tree is undefined."""
    table = problem.rows.columns
    values = np.empty((forest.tree_count, table.shape[1]))
    evaluate_trees(scratch(MACHINE), *forest, table, problem.rows.frame, values)
    with np.errstate(over="ignore"):
        errors = np.abs(values[:, : problem.row_count] - problem.target)
    return np.where(np.isnan(errors), math.inf, errors)
