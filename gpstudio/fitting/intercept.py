"""Making sure that a formula can shift all of its values alike."""

import numpy as np

from gpstudio.expression.tree import Constant, Node, call
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import jacobian

_PROBED_ROWS = 512


def with_intercept(tree: Node, problem: Problem) -> Node:
    """With a further constant term, unless its own constants can do the same, as those of a*(x - b) can."""
    probed = problem.thinned(_PROBED_ROWS)
    slopes = np.nan_to_num(jacobian(tree, probed.columns, probed.row_count), posinf=0.0, neginf=0.0)
    slopes, ones = slopes / (np.abs(slopes).max(axis=0) + 1e-300), np.ones(probed.row_count)
    if np.allclose(slopes @ np.linalg.lstsq(slopes, ones)[0], ones, rtol=1e-7):
        return tree
    return Constant(tree.value) if isinstance(tree, Constant) else call("add", tree, Constant(0.0))
