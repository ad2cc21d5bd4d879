"""Fitting a finished formula's constants under its own loss, within the checks that stand for shape constraints."""

import math
from dataclasses import replace

import numpy as np

from gpstudio.expression.calculus import differentiate
from gpstudio.expression.tree import Node, Variable, free_constants, with_free_constants
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import SAMPLE_ROWS, Problem
from gpstudio.fitting.shape_probes import ShapeProbes
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.constrained_fit import FIT_SPACE, fit_tree_within_checks
from gpstudio.kernels.evaluation import evaluate
from gpstudio.kernels.machine import MACHINE

_STEPS, _STEPS_ON_MANY_ROWS = 40, 5
_REWEIGHTINGS = 10
_SETTLED = 1e-3  # the relative change in the constants below which the weights are as good as final


def fit_within_shapes(tree: Node, objective: Objective, probes: ShapeProbes) -> Node | None:
    """From where its constants stand. None if no way was found to pass the checks."""
    noise, problem, fits = objective.noise, objective.problem, []
    is_plain = noise.is_least_squares and objective.left is None and (not noise.estimate or noise.estimate.is_plain)
    sharpnesses = noise.sharpnesses or (0.0,) * (1 if is_plain else _REWEIGHTINGS)
    checks = probes.checks([probes.points[name] for name in problem.names])
    steps = _STEPS if problem.row_count <= SAMPLE_ROWS else _STEPS_ON_MANY_ROWS
    for sharpness in sharpnesses[:: math.ceil(len(sharpnesses) / _REWEIGHTINGS)]:
        if (working := _on_the_targets_scale(tree, objective, sharpness)) is None:
            break
        tokens = tokenise(problem.clamped(tree), problem.names)
        if (
            fit_tree_within_checks(scratch(MACHINE), tokens, working.rows, checks, scratch(FIT_SPACE), steps)
            == math.inf
        ):
            break
        fitted = with_free_constants(problem.clamped(tree), tokens["number"][tokens["is_free"]].tolist())
        before, tree = tree, problem.unclamped(fitted, tree)
        fits.append(tree)
        if sharpness == sharpnesses[-1] and np.allclose(_values(before), _values(tree), _SETTLED, 0.0):
            break
    return min(fits[-1:] if noise.is_least_squares else fits, key=objective.error, default=None)


def _values(tree: Node) -> list[float]:
    return [constant.value for constant in free_constants(tree)]


def _on_the_targets_scale(tree: Node, objective: Objective, sharpness: float) -> Problem | None:
    """One round of reweighted least squares, with any link or left side taken as straight around the tree's values."""
    problem, name = objective.problem, objective.name
    values, linked = problem.predicted(tree), objective.fitted(tree)
    slope = differentiate(objective.linked(Variable(name)), name)
    slopes = evaluate(slope, problem.columns | {name: values}, problem.row_count)
    with np.errstate(all="ignore"):
        target, weights = objective.noise.working_fit(linked, sharpness)
        target, weights = values + (target - linked) / slopes, np.abs(slopes) * (1.0 if weights is None else weights)
    are_usable = np.isfinite(target) & np.isfinite(weights)
    if not weights[are_usable].any():
        return None
    return replace(problem, target=np.where(are_usable, target, 0.0), weights=np.where(are_usable, weights, 0.0))
