"""Subspace pursuit: the few products of atoms whose weighted sum meets a target.

There are too many products to list, so each is reached from one already chosen, a factor at a time. Taking the best
one alone would settle on a look-alike. So dozens are taken at once, and the least needed are then dropped one by one.
The fit is robust, since what the sum cannot explain is often huge on a few rows, near its poles.
"""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Variable
from gpstudio.search.decomposition.atoms import Atom, Powers
from gpstudio.search.decomposition.scales import Envelope, middle, power_law, robust_weights, typical_log_error

_ROWS_PER_TERM = 2
_CLIMBERS = 5
_BIAS = 0.4  # for each unit of its length, a term must gain this much more
_PROGRESS = 0.05  # nats on each row; two rounds without it end the search
_OUTLYING = 2.0  # times the median error, from which a row counts less
_LEAST_NOVELTY = 1e-13  # the share of a term's squared length that must lie outside the others' span


class Breadth(NamedTuple):
    rounds: int
    offers: tuple[int, ...]  # terms taken at each step of a climb
    polynomial_terms: int
    most_terms: int
    least_gain: float  # the share of the error that a plain term must remove, to be kept


# A narrow pursuit is quick, and takes few look-alikes. A wide one finds longer sums.
NARROW = Breadth(rounds=8, offers=(4, 2, 2, 1), polynomial_terms=0, most_terms=10, least_gain=0.04)
WIDE = Breadth(rounds=5, offers=(24, 10, 4, 3, 2), polynomial_terms=60, most_terms=18, least_gain=0.02)


class SparseFit(NamedTuple):
    terms: dict[Powers, float]  # with their coefficients
    corrections: FloatArray  # the coefficients of the nuisance columns
    residuals: FloatArray  # unweighted


class Pursuit:
    def __init__(
        self,
        atoms: Sequence[Atom],
        values: FloatArray,
        target: FloatArray,
        doubt: FloatArray,
        nuisance: FloatArray,
        precision: float,
    ) -> None:
        """`values` has a row for each atom, and `nuisance` one for each column that is always part of the fit.

        `doubt` is how far the target may be off while the nuisance is unknown, and `precision` its rounding.
        """
        self._values, self._target, self._doubt, self._nuisance = values, target, doubt, nuisance
        self._precision = precision
        self._has_roots = (values.min(axis=1) > 0) & np.array([isinstance(atom.tree, Variable) for atom in atoms])
        self._input_count = sum(isinstance(atom.tree, Variable) for atom in atoms)
        self._moves = np.array(
            [step * row for row, atom in zip(np.eye(len(atoms)), atoms, strict=True) for step in atom.steps]
        )
        self._factors = np.array([row**step for row, atom in zip(values, atoms, strict=True) for step in atom.steps])
        self._squares = np.square(self._factors)
        self._envelope = Envelope(values[: self._input_count])
        self._sizes = self._envelope.of(target)
        self._residuals = target
        self._reweigh()
        self._common = np.zeros(len(atoms))  # the factor that the terms mostly share
        self._columns: dict[Powers, FloatArray] = {}

    def grow(self, start: Iterable[Powers], breadth: Breadth) -> None:
        self._take(start)
        self._settle(3 if self._columns else 1)
        record, failures = typical_log_error(self._residuals), 0
        for _ in range(breadth.rounds):
            if self.is_exact or failures == 2:
                break
            self._find_common_factor()
            self._take([*self._offers(breadth.offers), *self._polynomial(breadth.polynomial_terms)])
            self._settle(2)
            self._eliminate(breadth.most_terms, breadth.least_gain)
            self._settle(2)
            error = typical_log_error(self._residuals)
            failures, record = failures + (error > record - _PROGRESS), min(record, error)
        self._eliminate(breadth.most_terms, breadth.least_gain)
        self._settle(2)

    def _find_common_factor(self) -> None:
        if self._columns:
            ordered, edge = np.sort(np.array(list(self._columns)), axis=0), len(self._columns) // 5
            self._common = np.clip(0.0, ordered[edge], ordered[-1 - edge])
            self._common[self._input_count :] *= len(self._columns) > 2

    def shortenings(self) -> Iterator[SparseFit]:
        """The present fit, and then each that is left as the least needed term goes."""
        yield self.fit
        while self._columns:
            self._eliminate(len(self._columns) - 1, 0.0)
            self._settle(2)
            yield self.fit

    @property
    def fit(self) -> SparseFit:
        count = len(self._nuisance)
        terms = dict(zip(self._columns, self._coefficients[count:].tolist(), strict=True))
        return SparseFit(terms, self._coefficients[:count], self._residuals)

    @property
    def scale(self) -> float:
        return middle(np.abs(self._residuals / self._sizes))

    @property
    def is_exact(self) -> bool:
        return self.scale <= self._precision

    def _reweigh(self) -> None:
        scales = self._envelope.of(self._residuals) + self._precision * self._sizes
        scales += self._doubt * min(1.0, middle(scales / self._sizes))
        self._weights = robust_weights(self._residuals / scales, _OUTLYING) / scales

    def _take(self, terms: Iterable[Powers]) -> None:
        for powers in terms:
            if powers not in self._columns and len(self._columns) < len(self._target) // _ROWS_PER_TERM:
                column = self._column(powers)
                if 0 < np.abs(column / self._sizes).max() < 1e150:
                    self._columns[powers] = column

    def _column(self, powers: Powers) -> FloatArray:
        column = np.ones(len(self._target))
        for place, power in enumerate(powers):
            if power:
                column = column * self._values[place] ** power
        return column

    def _settle(self, rounds: int) -> None:
        """Iteratively reweighted least squares."""
        design = np.array([*self._nuisance, *self._columns.values()]).reshape(-1, len(self._target))
        for turn in range(rounds):
            if turn:
                self._reweigh()
            weighted = design * self._weights
            lengths = np.sqrt(np.einsum("ij,ij->i", weighted, weighted)) + 1e-300
            # The ridge keeps a column that repeats others from making the triangle singular.
            basis, triangle = np.linalg.qr(np.vstack([weighted.T / lengths, 1e-14 * np.eye(len(design))]))
            self._basis = basis[: len(self._target)].T
            self._inverse = np.linalg.inv(triangle) / lengths[:, None]
            self._projection = self._basis @ (self._target * self._weights)
            self._coefficients = self._inverse @ self._projection
            self._residuals = self._target - self._coefficients @ design

    def _eliminate(self, most: int, least_gain: float) -> None:
        """Drop terms, least needed for its length first, until `most` are left and each is worth keeping."""
        names, count = list(self._columns), len(self._nuisance)
        burdens = np.concatenate(
            [np.ones(count), np.exp(_BIAS * self._lengths(np.array(names).reshape(len(names), len(self._values))))]
        )
        is_held = np.arange(len(burdens)) < count
        inverse, projection = self._inverse.copy(), self._projection.copy()
        first = np.einsum("ij,ij->i", inverse, inverse)
        error = max(
            float(np.sum(np.square(self._residuals * self._weights))),
            float(np.sum(np.square(self._precision * self._sizes * self._weights))),
        )
        while self._columns:
            squares = np.einsum("ij,ij->i", inverse, inverse)
            losses = np.square(inverse @ projection) / squares
            place = int(np.where(is_held, math.inf, losses / burdens).argmin())
            if len(self._columns) <= most and losses[place] > least_gain * burdens[place] * error:
                return
            direction = inverse[place] / math.sqrt(squares[place])
            inverse -= np.outer(inverse @ direction, direction)
            error, is_held[place] = error + losses[place], True
            del self._columns[names[place - count]]
            if np.any(~is_held & (np.einsum("ij,ij->i", inverse, inverse) < 1e-14 * first)):  # half the digits are gone
                self._settle(1)
                return self._eliminate(most, least_gain)

    def _lengths(self, powers: FloatArray) -> FloatArray:
        """About how long each term is to write."""
        count, powers = self._input_count, powers - self._common
        sizes = np.abs(powers)
        inputs = np.sqrt(sizes[..., :count]) * 0.5 + (sizes[..., :count] % 1 > 0)
        others = 1.5 * sizes[..., count:] + (powers[..., count:] < 0)
        return inputs.sum(axis=-1) + others.sum(axis=-1)

    def _offers(self, counts: Iterable[int]) -> Iterator[Powers]:
        """The terms that promise most, near the present ones, 1, and the power law that the residuals follow."""
        guesses = [(0.0,) * len(self._values)]
        for count in (self._input_count, len(self._values)):
            guesses.append(power_law(self._residuals, self._values, self._has_roots, count))
        # A term that only looks like the right one is mostly that with a needless factor.
        count = self._input_count
        plain = np.trunc(np.array([*self._columns, self._common]) - self._common) * (
            np.arange(len(self._common)) < count
        )
        guesses += map(tuple, (plain + self._common).tolist())
        yield from guesses
        parents = {powers: self._column(powers) for powers in guesses if powers not in self._columns} | self._columns
        seen = set(parents)
        for wanted in counts:
            if not parents:
                return
            columns, children = np.array(list(parents.values())), np.array(list(parents))[:, None] + self._moves
            merits = self._gains(columns) * np.exp(-_BIAS * self._lengths(children))
            parents = {}
            for index in np.argsort(-merits, axis=None)[: 3 * wanted].tolist():
                parent, move = divmod(index, len(self._moves))
                if (powers := tuple(children[parent, move].tolist())) not in seen and wanted and merits[parent, move]:
                    seen.add(powers)
                    wanted -= 1
                    yield powers
                    if len(parents) < _CLIMBERS:
                        parents[powers] = columns[parent] * self._factors[move]

    def _polynomial(self, most: int) -> Iterator[Powers]:
        """Every term of low degree in the inputs, times the common factor. No look-alike can hide one of these."""
        count = self._input_count
        if most:
            yield from map(tuple, (self._common + np.eye(len(self._common))).tolist())
        for degree in range(6):
            if math.comb(count + degree, degree) > most:
                return
            for places in combinations_with_replacement(range(count), degree):
                yield tuple(
                    (
                        self._common + np.bincount(places, minlength=len(self._common)) if places else self._common
                    ).tolist()
                )

    def _gains(self, parents: FloatArray) -> FloatArray:
        """The fall in squared error from each parent times each factor."""
        weighted = parents * self._weights
        against = np.vstack([self._residuals * self._weights, self._basis])
        overlaps = (against[:, None] * weighted).reshape(-1, len(self._target)) @ self._factors.T
        overlaps = overlaps.reshape(len(against), len(parents), -1)
        lengths = np.square(weighted) @ self._squares.T
        novelty = lengths - np.einsum("kij,kij->ij", overlaps[1:], overlaps[1:])
        is_novel = (novelty > _LEAST_NOVELTY * lengths) & (lengths < math.inf)
        return np.where(is_novel, np.square(overlaps[0]) / novelty, 0.0)
