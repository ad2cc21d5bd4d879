"""A fit under any loss as the ordinary least squares that behaves like it, so that one theory of errors serves all."""

import math
from collections.abc import Mapping
from statistics import NormalDist

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.tree import Node, variables
from gpstudio.kernels.evaluation import evaluate, jacobian
from gpstudio.problem.losses import HUBER_THRESHOLD, huber_scale
from gpstudio.problem.objective import Objective


def as_least_squares(objective: Objective, tree: Node) -> tuple[FloatArray, FloatArray, FloatArray]:
    """The weighted slopes by each free constant, residuals, and values of the model."""
    problem = objective.problem
    formula = objective.scores(tree) if objective.loss == "log-loss" else objective.compared(tree)
    slopes = np.nan_to_num(jacobian(formula, problem.columns, problem.row_count), posinf=0.0, neginf=0.0)
    values, weights = problem.predicted(formula), problem.weighted(np.ones(problem.row_count))
    with np.errstate(all="ignore"):
        if objective.loss == "log-loss":
            chances = problem.predicted(tree)
            deviations = np.sqrt(np.maximum(chances * (1 - chances), 1e-12))
            return slopes * (weights * deviations)[:, None], weights * (problem.target - chances) / deviations, values
        residuals = -objective.residuals(tree)
    if objective.allows_outliers and np.isfinite(residuals).all():
        residuals = _pull_of_huber(residuals) if objective.loss == "huber" else _pull_of_absolute(residuals)
    return slopes * weights[:, None], residuals * (weights / objective.row_scales), weights * values


def target_per_residual(objective: Objective, columns: Mapping[str, FloatArray], fit: FloatArray) -> FloatArray:
    """How far the target scatters, at these values, for each unit of the residuals above. NaN if that is unknown."""
    if objective.loss == "relative":
        return np.abs(fit) / np.mean(np.abs(objective.problem.target) * objective.row_scales)
    left = objective.left
    if objective.loss == "log-loss" or (left and set(variables(left)) - {objective.name, *columns}):
        return np.full(len(fit), np.nan)
    if left is None:
        return np.ones(len(fit))
    return 1 / np.abs(evaluate(differentiate(left, objective.name), {**columns, objective.name: fit}, len(fit)))


def _pull_of_huber(residuals: FloatArray) -> FloatArray:
    reach = HUBER_THRESHOLD * huber_scale(residuals, None)
    return residuals.clip(-reach, reach) / max(float(np.mean(np.abs(residuals) <= reach)), 1 / len(residuals))


def _pull_of_absolute(residuals: FloatArray) -> FloatArray:
    """Each row pulls by its sign alone, against the residuals' density at zero (bandwidth of Hall and Sheather)."""
    width = min((1.5 * NormalDist().inv_cdf(0.975) ** 2 / (2 * math.pi * len(residuals))) ** (1 / 3), 0.4)
    low, high = np.quantile(residuals, [0.5 - width, 0.5 + width])
    # The fit passes through a few rows, whose pull is whatever balances the others'.
    return np.clip(residuals / ((high - low) / 50 or 1.0), -1, 1) * (high - low) / (4 * width)
