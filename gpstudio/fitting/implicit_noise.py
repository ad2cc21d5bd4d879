"""Which columns of a law with no target carry the noise, and whether it grows with their size."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.expression.tree import Node
from gpstudio.fitting.implicit import ImplicitProblem

_LEAST_SHARE = 1e-3  # of the mean variance, that every row has
_CLAIM = 4.0  # nats, for any account but equal noise in all columns


class WeightedFit(NamedTuple):
    tree: Node
    problem: ImplicitProblem  # with the weights of the likeliest account
    gain: float  # over equal noise, in nats a row


def fit_under_learnt_noise(tree: Node, rows: ImplicitProblem) -> WeightedFit:
    """The noise is in all columns or in one, and is of one size or in proportion to the values."""
    fit = rows.fit(tree)
    if not rows.tidy_exact_loss < fit.error < np.inf:
        return WeightedFit(fit.tree, rows, 0.0)
    projection = rows.project(fit.tree)
    with np.errstate(all="ignore"):
        sizes = np.nan_to_num(np.array([*rows.columns.values()]) / rows.scales[:, None], posinf=0.0, neginf=0.0)
        equal, relative = np.square(projection.normals), np.square(projection.normals * sizes)
        variances = np.array([relative.sum(axis=0), *equal, *relative])
        variances = variances / variances.mean(axis=1, keepdims=True) + _LEAST_SHARE
        losses = (np.square(projection.distances) / variances).mean(axis=1)
        gains = np.nan_to_num(
            (np.log(fit.error / losses) - np.log(variances).mean(axis=1)) / 2 - _CLAIM / rows.row_count
        )
    if gains.max() <= 0:
        return WeightedFit(fit.tree, rows, 0.0)
    weighted = replace(rows, weights=variances[gains.argmax()] ** -0.5)
    return WeightedFit(weighted.fit(fit.tree).tree, weighted, float(gains.max()))
