"""The noise about a law with no target: which rows are outliers, which columns carry it, and whether it grows."""

import math
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.expression.tree import Node
from gpstudio.fitting.implicit import ImplicitProblem

_LEAST_SHARE = 1e-3  # of the mean variance, that every row has
_OUTLYING = 9.0  # times the median distance, which is six standard deviations
_MOST_OUTLIERS = 0.1
_TRIMMINGS, _STEPS = 6, 10
_CLAIM = 4.0  # nats, for any account but equal noise in all columns


class WeightedFit(NamedTuple):
    tree: Node
    problem: ImplicitProblem  # without the outliers, and with the weights of the likeliest account
    gain: float  # over equal noise, in nats a row


def inliers_of(tree: Node, rows: ImplicitProblem, steps: int = 0) -> tuple[Node, ImplicitProblem]:
    """The rows without those far outside the others' scatter, and the tree after so many steps of fitting to them."""
    kept, is_kept = rows, np.ones(rows.row_count, bool)
    for _ in range(_TRIMMINGS):
        tree = kept.fit(tree, steps).tree if steps else tree
        with np.errstate(all="ignore"):
            distances = np.abs(rows.project(tree, None if kept is rows else kept.project(tree).levels).distances)
        reach = max(_OUTLYING * np.median(distances), np.quantile(distances, 1 - _MOST_OUTLIERS, method="higher"))
        is_near = distances <= max(reach, _OUTLYING * math.sqrt(rows.tidy_exact_loss))
        if math.isnan(reach) or np.array_equal(is_near, is_kept):
            break
        kept, is_kept = rows.on_rows(np.flatnonzero(is_near)), is_near
    return tree, kept


def fit_under_learnt_noise(tree: Node, rows: ImplicitProblem) -> WeightedFit:
    """The noise is in all columns or in one, and is of one size or in proportion to the values."""
    tree, rows = inliers_of(tree, rows, _STEPS)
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
