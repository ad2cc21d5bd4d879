"""Fitting a formula's constants and the noise around it in turn, since each depends on the other."""

import math
from dataclasses import replace

import numpy as np

from gpstudio.expression.tree import Node, free_constants, variables, with_constants_of
from gpstudio.fitting.objective import Objective
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.noise.learnt import LearntNoise
from gpstudio.noise.likelihood import Likelihood
from gpstudio.noise.outliers import MOST_OUTLIERS

_TURNS = 3
_STEPS = 12


def likelihood_at(objective: Objective, tree: Node) -> Likelihood | None:
    """None if the formula is undefined on some row."""
    fitted = objective.fitted(tree)
    with np.errstate(all="ignore"):
        return (
            objective.noise.likelihood(fitted, is_constant=not variables(tree)) if np.isfinite(fitted).all() else None
        )


def fit_with_noise(objective: Objective, tree: Node, from_afar: bool = False) -> tuple[Node, NoiseEstimate] | None:
    """The formula, and the estimate under which its constants are the best. None if it is undefined on some row.

    A fit under the wrong weights hides the right ones. `from_afar` therefore starts from the other extremes too.
    """
    starts = [tree, *(_other_starts(objective, tree) if from_afar and free_constants(tree) else ())]
    judged = [(start, likelihood) for start in starts if (likelihood := likelihood_at(objective, start))]
    if not judged:
        return None
    tree, likelihood = min(judged, key=lambda pair: pair[1].cost)
    used = likelihood.estimate
    for _ in range(_TURNS if free_constants(tree) else 0):
        refitted = objective.under(likelihood.estimate).fit(tree, _STEPS)
        if (after := likelihood_at(objective, refitted)) is None:
            break
        tree, used, likelihood = refitted, likelihood.estimate, after
        if (used.variance, used.outliers) == (after.function, after.estimate.outliers):
            break
    return tree, replace(likelihood.estimate, variance=used.variance, outliers=used.outliers)


def _other_starts(objective: Objective, tree: Node) -> list[Node]:
    """Fits with weights from the measurements themselves, and one that leaves out the rows that it meets worst."""
    noise = objective.noise
    assert isinstance(noise, LearntNoise)
    functions = list(noise.variance_functions)
    with np.errstate(all="ignore"):
        starts = [
            objective.under(NoiseEstimate(function)).reweighted(tree, steps=2 * _STEPS, around=noise.target)
            for function in dict.fromkeys((*functions[:2], functions[-1]))
        ]
    starts = [with_constants_of(start, tree) for start in starts]
    most = math.floor(MOST_OUTLIERS * len(noise.target))
    return [*starts, objective.under(NoiseEstimate(functions[0], most)).fit(tree, _STEPS)]
