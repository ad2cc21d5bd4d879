"""A ratio of polynomials, by linear algebra: if t = N/D, then t*D - N = 0 is linear in every coefficient.

Poles do no harm to that equation, but it has room for low degrees only. So inputs that are a mere factor are first
divided out, and the others are tried as squares, waves, sums, differences and ratios, keeping whatever fits better.
"""

import math
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from itertools import combinations, combinations_with_replacement
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.spelling import allows
from gpstudio.expression.tree import Call, Node, Variable, call, functions_used
from gpstudio.search.decomposition.atoms import Atom, plain_atoms, product_of, sum_of
from gpstudio.search.decomposition.sample import Sample
from gpstudio.search.decomposition.scales import typical_log_error
from gpstudio.search.decomposition.separation import power_factors

_TRIAL_TERMS, _FINAL_TERMS = 56, 130  # in each polynomial
_ROWS_PER_TERM = 3
_HIGHEST_DEGREE = 8
_MOST_INPUTS, _MOST_TRIALS = 7, 160
_MOST_TERMS = 16  # in all; a ratio with more only mimics the law
_LOST_AT_HIGH_DEGREE = 9.0  # nats
_WORTH_A_CHANGE = 0.1  # nats on each row

Basis = tuple[Node, ...]  # what the polynomials are in


class _Ratio(NamedTuple):
    log_error: float
    above: FloatArray  # the coefficients
    below: FloatArray


def exact_ratio(sample: Sample, values: FloatArray, functions: Collection[str], halt: BoolArray) -> Node | None:
    factors = power_factors(sample, values)
    factor = product_of([Atom(Variable(name)) for name in factors], factors.values())
    solver = _Solver(sample, values / sample.values(factor))
    basis: Basis = tuple(Variable(name) for name in sample.inputs if name not in factors)
    if len(basis) > _MOST_INPUTS or not np.isfinite(solver.target).all():
        return None
    calls = {atom.tree for atom in plain_atoms(sample.inputs, functions)}
    error, tree = solver.tried(basis, _TRIAL_TERMS)
    seen = {basis}
    while not tree:
        for other in _changes(basis, calls):
            is_allowed = all(allows(functions, one) for part in other for one in functions_used(part))
            if other not in seen and is_allowed and len(seen) < _MOST_TRIALS and not halt[0]:
                seen.add(other)
                its_error, tree = solver.tried(other, _TRIAL_TERMS)
                if tree or its_error < error - _WORTH_A_CHANGE:
                    basis, error = other, its_error
                    break
        else:
            tree = solver.tried(basis, _FINAL_TERMS)[1]
            break
    return tree and call("mul", factor, tree)


def _changes(basis: Basis, calls: Collection[Node]) -> Iterator[Basis]:
    """`calls` are the functions that suit each input."""

    def with_parts(old: Collection[Node], *new: Node) -> Basis:
        return tuple(sorted((*(part for part in basis if part not in old), *new), key=repr))

    inputs: list[Node] = [part for part in basis if isinstance(part, Variable)]
    for first, second in combinations(inputs, 2):
        if call("cos", first) in calls and call("cos", second) in calls:
            yield with_parts((first, second), call("cos", call("sub", first, second)))
    for part in inputs:
        waves = [wave for wave in (call("cos", part), call("sin", part)) if wave in calls]
        yield from (with_parts((part,), wave) for wave in waves)
        if waves:
            yield with_parts((part,), *waves)
    yield from (with_parts((part,), call("square", part)) for part in basis)
    for first, second in combinations(basis, 2):
        yield with_parts((first, second), call("square", first), call("square", second))
        for function in ("sub", "add", "div", "mul"):
            yield with_parts((first, second), call(function, first, second))


@cache
def _exponents(count: int, degree: int) -> IntArray:
    chosen = (places for one in range(degree + 1) for places in combinations_with_replacement(range(count), one))
    return np.array([np.bincount(np.array(places, np.int64), minlength=count) for places in chosen])


class _Solver:
    def __init__(self, sample: Sample, target: FloatArray) -> None:
        self._sample, self.target = sample, target
        self._exact = math.log(10 * sample.precision)
        self._sizes = sample.envelope.of(np.nan_to_num(target))

    def tried(self, basis: Basis, most_terms: int) -> tuple[float, Node | None]:
        """The error at the highest degree that there is room for, and the ratio if it is exact and short."""
        most_terms = min(most_terms, self._sample.row_count // _ROWS_PER_TERM)
        degrees = [one for one in range(1, _HIGHEST_DEGREE + 1) if math.comb(len(basis) + one, one) <= most_terms]
        values = np.array([self._sample.values(part) for part in basis]).reshape(-1, self._sample.row_count)
        if not (degrees and np.isfinite(values).all()):
            return math.inf, None
        exponents = _exponents(len(basis), degrees[-1])
        for place, part in enumerate(basis):  # a sine's square would repeat its cosine's
            if isinstance(part, Call) and part.function == "sin" and call("cos", *part.arguments) in basis:
                exponents = exponents[exponents[:, place] < 2]
        powers = np.cumprod(np.stack([np.ones_like(values), *[values] * degrees[-1]]), axis=0)
        terms = powers[exponents, np.arange(len(basis))].prod(axis=1)
        error = self._ratio(terms, terms).log_error
        # At any degree above the least, a ratio has arbitrary factors that cancel.
        for degree in degrees if error < self._exact + _LOST_AT_HIGH_DEGREE else ():
            kept = exponents.sum(axis=1) <= degree
            if tree := self._short_ratio(basis, exponents[kept], terms[kept]):
                return error, tree
        return error, None

    def _ratio(self, above: FloatArray, below: FloatArray) -> _Ratio:
        """The smallest angle between the numerators and the target times the denominators."""
        weights = 1 / np.hypot(self._sizes, self.target)
        try:
            numerators, above_triangle = np.linalg.qr((above * weights).T)
            products, below_triangle = np.linalg.qr((below * (weights * self.target)).T)
            overlaps = numerators.T @ products
            nearest = np.linalg.svd(np.linalg.qr(products - numerators @ overlaps, mode="r"))[2][-1]
            top, bottom = np.linalg.solve(above_triangle, overlaps @ nearest), np.linalg.solve(below_triangle, nearest)
        except np.linalg.LinAlgError:
            return _Ratio(math.inf, np.zeros(len(above)), np.zeros(len(below)))
        return _Ratio(typical_log_error((top @ above / (bottom @ below) - self.target) * weights), top, bottom)

    def _short_ratio(self, basis: Basis, exponents: IntArray, terms: FloatArray) -> Node | None:
        ratio = self._ratio(terms, terms)
        if not ratio.log_error < self._exact:
            return None
        above, below = (self._needed(coefficients, terms) for coefficients in (ratio.above, ratio.below))
        if not 0 < above.sum() < above.sum() + below.sum() <= _MOST_TERMS:
            return None
        ratio, atoms = self._ratio(terms[above], terms[below]), [Atom(part) for part in basis]
        if not ratio.log_error < self._exact:
            return None
        unit = ratio.below[0]
        return call(
            "div",
            _polynomial(atoms, exponents[above], ratio.above / unit),
            _polynomial(atoms, exponents[below], ratio.below / unit),
        )

    def _needed(self, coefficients: FloatArray, terms: FloatArray) -> BoolArray:
        shares = np.abs(coefficients[:, None] * terms)
        return np.asarray(
            np.quantile(shares / shares.sum(axis=0), 0.9, axis=1) > math.sqrt(10 * self._sample.precision)
        )


def _polynomial(atoms: Sequence[Atom], exponents: IntArray, coefficients: FloatArray) -> Node:
    return sum_of(atoms, dict(zip(map(tuple, exponents.astype(float).tolist()), coefficients.tolist(), strict=True)))
