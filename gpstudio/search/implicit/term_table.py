"""Terms on a sample of the rows, and the quick fit of many sums of them at once.

The coefficients that make the residuals least for the size of the gradient are the first eigenvector of a generalised
eigenproblem, as in Taubin's fit of algebraic curves.
"""

import math
from collections.abc import Collection, Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.expression.algebra import ONE, Sum, Term
from gpstudio.expression.spelling import allows, spell
from gpstudio.expression.tree import Node, free_constants, functions_used, size
from gpstudio.fitting.implicit import ImplicitProblem
from gpstudio.model_selection.contrast import Contrast, room_among
from gpstudio.model_selection.description_length import description_length
from gpstudio.search.implicit.terms import Product, TermSource

DECOYS = 192
_KEPT_TERMS = 1500
_COEFFICIENT, _INNER_CONSTANT = 4.0, 3.0  # nats; the first with its sign and its product
_RIDGE, _LARGEST_RATIO = 1e-11, 1e100
_FLATTEST = 0.1  # of the median slope: where a sum is flatter, its rows get no more weight
_LARGEST_TERM = 40


class Tabulated(NamedTuple):
    factors: Product
    values: FloatArray  # on the rows and then the decoys, over `unit`
    slopes: FloatArray
    unit: float  # its typical slope
    length: float  # of its description, in nats
    constants: int  # within it


class QuickFits(NamedTuple):
    """With a line for each sum."""

    coefficients: FloatArray
    contrasts: FloatArray
    steepness: FloatArray


class TermTable:
    def __init__(self, rows: ImplicitProblem, functions: Collection[str]) -> None:
        self.rows, self.functions = rows, functions
        self.contrast = Contrast(rows, rows.shuffled(DECOYS))
        self.source = TermSource(rows, functions)
        both = rows, self.contrast.decoys
        groups = np.concatenate([one.groups for one in both])
        columns = {name: np.concatenate([one.columns[name] for one in both]) for name in rows.names}
        self._points = ImplicitProblem(columns, np.zeros(len(groups)), groups=groups, scales=rows.scales)
        self._groups = np.unique(groups, return_inverse=True)[1]
        self._members = np.eye(rows.group_count)[self._groups[: rows.row_count]]
        self._term = lru_cache(_KEPT_TERMS)(self._tabulated)
        self.listed = self.usable(self.source.listed())

    def usable(self, terms: Iterable[Product]) -> list[Tabulated]:
        # The tree is part of the key, since only it tells a fixed 1 from one to fit.
        distinct = dict.fromkeys(terms)
        return list(filter(None, (self._term(one, spell(Sum((Term(ONE, one),)), self.functions)) for one in distinct)))

    def _tabulated(self, factors: Product, tree: Node) -> Tabulated | None:
        count = self.rows.row_count
        if size(tree) > _LARGEST_TERM or not all(allows(self.functions, name) for name in functions_used(tree)):
            return None
        with np.errstate(all="ignore"):
            values, slopes = self._points.values_and_slopes(tree)
            unit = root_mean_square(slopes[:, :count])
            if not (0 < unit < math.inf and np.isfinite(values[:count]).all()):
                return None
            constants = len(free_constants(tree))
            length = description_length(tree, self.rows.columns) + _COEFFICIENT + _INNER_CONSTANT * constants
            return Tabulated(factors, (values - values[0]) / unit, slopes / unit, unit, length, constants)

    def fit(self, terms: Sequence[Tabulated], sums: IntArray, steepness: FloatArray | None = None) -> QuickFits:
        """Each line of `sums` holds places among the terms. Rows count as in a like sum, of the given steepness."""
        count = self.rows.row_count
        values, slopes = np.array([one.values for one in terms]), np.array([one.slopes for one in terms])
        with np.errstate(all="ignore"):
            weights = np.ones(count) if steepness is None else 1 / np.fmax(steepness / np.median(steepness), _FLATTEST)
            pulls = self._members * np.square(weights)[:, None]
            values -= (values[:, :count] @ (pulls / pulls.sum(axis=0)))[:, self._groups]
            residuals = values[:, :count] * weights
            gradients = (slopes[:, :, :count] * weights).reshape(len(terms), -1)
            pairs = sums[:, :, None], sums[:, None, :]
            coefficients = _least_ratios((residuals @ residuals.T)[pairs], (gradients @ gradients.T)[pairs])
            fitted = np.einsum("sk,skn->sn", coefficients, values[sums])
            steepness = np.sqrt(
                sum(np.square(np.einsum("sk,skn->sn", coefficients, line[sums])) for line in slopes.swapaxes(0, 1))
            )
            distances = fitted / steepness
            spare = max(count - self.rows.group_count - sums.shape[1], 1e-9)
            scatter = np.sqrt(np.square(distances[:, :count]).sum(axis=1) / spare + self.rows.tidy_exact_loss)
            contrasts = np.log(room_among(distances[:, count:], scatter) / scatter)
        return QuickFits(coefficients, np.where(np.isfinite(contrasts), contrasts, -np.inf), steepness[:, :count])


def _least_ratios(above: FloatArray, below: FloatArray) -> FloatArray:
    """For each pair of matrices, the vector with the least ratio of their quadratic forms. NaN if they overflowed."""
    identity, units = np.eye(below.shape[-1]), np.sqrt(np.diagonal(below, axis1=1, axis2=2))
    above, below = (one / units[:, :, None] / units[:, None, :] for one in (above, below))
    is_sound = ((np.abs(above) < _LARGEST_RATIO) & np.isfinite(below)).all(axis=(1, 2)) & (units > 1e-100).all(axis=1)
    above[~is_sound] = below[~is_sound] = identity
    whitening = np.linalg.inv(np.linalg.cholesky(below * (1 + _RIDGE * identity)))
    # The same ridge above keeps terms that cancel each other from passing for a perfect fit.
    vectors = np.linalg.eigh(whitening @ (above * (1 + _RIDGE * identity)) @ whitening.swapaxes(1, 2))[1]
    result: FloatArray = np.einsum("sjk,sj->sk", whitening, vectors[:, :, 0]) / units
    result[~is_sound] = np.nan
    return result
