"""The Occam factor of an additive model whose effects come from one normal distribution, as in ridge regression.

Where many inputs each matter a little, that distribution is narrow, and one more term costs far less than a constant
of unknown size does. Its width is summed over, so nothing is tuned.
"""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node, free_constants
from gpstudio.noise.likelihood import Likelihood

_STEPS = np.arange(1, 31)
_VARIANCES = 4.0**_STEPS  # of an effect, in standard errors squared
_LOG_PRIORS = -np.log(_STEPS * np.sum(1 / _STEPS))


def pooled_occam_cost(tree: Node, slopes: FloatArray, likelihood: Likelihood, counted_rows: float) -> float:
    """In nats, under a quadratic log likelihood. The first of the constants must be the intercept."""
    with np.errstate(all="ignore"):
        intercept, *others = likelihood.whiten(slopes).T * math.sqrt(counted_rows / len(slopes))
    if not (others and np.ptp(slopes[:, 0]) == 0 and np.isfinite([intercept, *others]).all()):
        return math.inf
    centred = others - np.outer(others @ intercept, intercept) / (intercept @ intercept)
    lengths = np.linalg.norm(centred, axis=1) + 1e-300
    effects = lengths * [constant.value for constant in free_constants(tree)[1:]]
    information, axes = np.linalg.eigh(centred @ centred.T / np.outer(lengths, lengths))
    narrowing = 1 + np.outer(_VARIANCES, information.clip(0))
    costs = (np.log(narrowing) + information * np.square(effects @ axes) / narrowing).sum(axis=1) / 2
    return math.log(counted_rows) / 2 - float(np.logaddexp.reduce(_LOG_PRIORS - costs))
