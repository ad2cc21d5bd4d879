"""The best few subsets of a regression's terms, of each size, by beam search."""

from collections.abc import Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.dynamics.integral_form import Regression

_BEAM = 100
_PLAINEST = 20  # terms, among which the first search is nearly exhaustive
_FAR_BEHIND = 24.0  # nats
_INDEPENDENT = 1e-11  # the least share of a term's square that those before it must leave
_LEAST_RESIDUAL = 1e-14  # of the target's square, which is all that sums of products can resolve


class Subset(NamedTuple):
    score: float  # in nats, like a negative log-likelihood with the terms' costs
    terms: IntArray
    coefficients: FloatArray


class _Products(NamedTuple):
    """Of terms that are scaled to length one."""

    gram: FloatArray
    pulls: FloatArray  # with the target
    total: float  # the target's own
    floor: float
    freedom: int
    most_terms: int


def best_subsets(
    regression: Regression,
    costs: FloatArray,
    most_terms: int,
    count: int,
    present: Iterable[int] = (),
    floor: float = 0.0,
    of_each_size: int = 3,
) -> list[Subset]:
    """Up to `count`, best first, and the best two of plain terms. `floor` is a sum of squares too small to matter.

    Terms often help only together, and a beam would drop them one by one. So it always keeps the parts of the subset
    that is `present`, and of the best among the plainest terms.
    """
    lengths = np.linalg.norm(regression.terms, axis=0)
    is_usable = np.isfinite(lengths) & (lengths > 0)
    terms = np.where(is_usable, regression.terms / np.where(is_usable, lengths, 1.0), 0.0)
    total = float(regression.target @ regression.target)
    floor = max(floor, _LEAST_RESIDUAL * total, 1e-300)
    products = _Products(
        terms.T @ terms,
        regression.target @ terms,
        total,
        floor,
        regression.freedom,
        min(most_terms, regression.freedom // 3),
    )
    plain = np.argsort(np.where(is_usable, costs, np.inf), kind="stable")[:_PLAINEST]
    among_plain = products._replace(gram=products.gram[np.ix_(plain, plain)], pulls=products.pulls[plain])
    plainest = _best_first(_beam_search(among_plain, costs[plain], 1, np.zeros((1, len(plain)), bool)))[:2]
    kept = np.array([np.isin(np.arange(len(costs)), one) for one in (list(present), plain[plainest[0][1]])])
    found = _best_first(_beam_search(products, costs, of_each_size, kept))
    found = [one for one in found[:count] if one[0] < found[0][0] + _FAR_BEHIND]
    found += [(score, plain[own]) for score, own in plainest]
    return [
        Subset(score, own, np.linalg.lstsq(terms[:, own], regression.target)[0] / lengths[own]) for score, own in found
    ]


def _best_first(found: Iterable[tuple[float, IntArray]]) -> list[tuple[float, IntArray]]:
    return sorted(found, key=lambda one: one[0])


def _beam_search(
    products: _Products, costs: FloatArray, of_each_size: int, kept: BoolArray
) -> Iterator[tuple[float, IntArray]]:
    """Each row of `kept` marks the terms of a subset whose parts stay in the beam."""
    gram, freedom, count = products.gram, products.freedom, len(costs)
    marks = np.random.default_rng(0).integers(0, 2**59, count)  # whose sums tell subsets apart
    # For each subset in the beam: its terms, and the Cholesky factor's rows for them. The rest is what those leave.
    chosen, factors = np.empty((1, 0), np.int64), np.empty((1, 0, count))
    squares, pulls, residuals = gram.diagonal()[None], products.pulls[None], np.array([products.total])
    yield freedom / 2 * np.log(products.total + products.floor), chosen[0]
    for size in range(1, products.most_terms + 1):
        after = np.maximum(residuals[:, None] - np.square(pulls) / np.maximum(squares, _INDEPENDENT), 0.0)
        scores = freedom / 2 * np.log(after + products.floor) + costs[chosen].sum(axis=1)[:, None] + costs
        scores = np.where(squares > _INDEPENDENT, scores, np.inf).ravel()
        is_kept = (np.transpose(kept[:, chosen].all(axis=2)) @ kept).ravel()
        best = np.argpartition(scores, min(size * _BEAM, len(scores) - 1))[: size * _BEAM]
        best = np.append(best[np.argsort(scores[best], kind="stable")], np.flatnonzero(is_kept))
        parents, added = np.divmod(best := best[np.isfinite(scores[best])], count)
        distinct = np.sort(np.unique(marks[chosen[parents]].sum(axis=1) + marks[added], return_index=True)[1])
        if not len(distinct := distinct[(np.arange(len(distinct)) < _BEAM) | is_kept[best[distinct]]]):
            return
        best, parents, added = best[distinct], parents[distinct], added[distinct]
        pivots, factors = np.sqrt(squares[parents, added])[:, None], factors[parents]
        rows = (gram[added] - (factors[np.arange(len(best)), :, added][:, None] @ factors)[:, 0]) / pivots
        chosen, factors = np.column_stack([chosen[parents], added]), np.concatenate([factors, rows[:, None]], axis=1)
        pulls = pulls[parents] - rows * (pulls[parents, added][:, None] / pivots)
        squares, residuals = squares[parents] - np.square(rows), after[parents, added]
        yield from zip(scores[best[:of_each_size]].tolist(), chosen, strict=False)
