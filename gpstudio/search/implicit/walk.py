"""One batch of the search: a few walks that add the best term to a sum and take the least needed away."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from threading import Lock
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.algebra import ONE, Exact, Factor, Sum, Term, to_sum
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Node, free_constants, size
from gpstudio.fitting.implicit import ImplicitProblem
from gpstudio.model_selection.contrast import Contrast
from gpstudio.search.implicit.term_table import Tabulated, TermTable
from gpstudio.search.implicit.terms import Product, inverse_of, pick, product_of

MOST_TERMS = 10
_LISTED, _DRAWN, _MUTATED = 90, 24, 24  # terms that a walk may add
_LENGTH_SCALE = 4.0  # nats over which a listed term's chance of being offered falls
_ROWS_WORTH = (3.0, 8.0, 30.0)  # that a step's contrast counts for, against its length. Few favour plain terms.
_NEAR_MISS = 0.15  # nats a row
_TUNED = 2  # of the terms with constants, so many are fitted before a step is chosen
_FIT_STEPS = 5


class Law(NamedTuple):
    tree: Node
    length: float
    contrast: float
    scatter: float


class _Sum(NamedTuple):
    terms: tuple[Tabulated, ...]
    coefficients: FloatArray
    contrast: float
    steepness: FloatArray | None

    @property
    def length(self) -> float:
        return sum(term.length for term in self.terms)


_EMPTY = _Sum((), np.empty(0), -math.inf, None)
_one_batch_at_a_time = Lock()  # more threads would only fight the window, and each other, for the interpreter
_table_of = lru_cache(maxsize=2)(TermTable)


@dataclass(frozen=True)
class WalkBatch:
    rows: ImplicitProblem
    functions: tuple[str, ...]
    max_size: int
    front: tuple[Law, ...]  # by rising length and contrast
    parents: tuple[Node | None, ...]  # one for each walk; None starts afresh
    suggested: tuple[Node, ...]  # by the user, to be tried as they are
    seed: tuple[int, ...]
    halt: BoolArray

    def __call__(self) -> tuple[list[Law], int]:
        """The laws that come near the front, and how many sums were tried."""
        with _one_batch_at_a_time:
            return self._walked(_table_of(self.rows, self.functions))

    def _walked(self, table: TermTable) -> tuple[list[Law], int]:
        walker = _Walker(self, table, np.random.default_rng(self.seed))
        for tree in self.suggested:
            walker.walk(terms_of(tree))
        for parent in self.parents:
            if table.listed and not self.halt[0]:
                terms = walker.first_terms() if parent is None else walker.varied(parent)
                walker.walk(terms)
        return walker.found, walker.tried


class _Walker:
    def __init__(self, batch: WalkBatch, table: TermTable, random: np.random.Generator) -> None:
        self._batch, self._table, self._random = batch, table, random
        self._most_terms = min(MOST_TERMS, (table.rows.row_count - table.rows.group_count + 1) // 2)
        self._worth = 1.0
        self._finished: set[frozenset[Product]] = set()
        self.found: list[Law] = []
        self.tried = 0

    def walk(self, terms: Sequence[Product]) -> None:
        random = self._random
        self._worth = pick(random, _ROWS_WORTH)
        present = self._fitted(self._table.usable(terms))
        path = [present]
        # A sum of many terms is a start for pruning, unless one more shows what it lacked.
        if len(present.terms) <= MOST_TERMS:
            offered = self._offered([term.factors for term in present.terms])
            for _ in range(int(random.integers(1, 4)) + 2 * (not present.terms)):
                if len(present.terms) < self._most_terms + 2:
                    path.append(present := self._grown(present, offered))
        best = present.contrast
        while len(present.terms) > 1 and present.contrast > best / 2 - 1:
            path.append(present := self._pruned(present))
            best = max(best, present.contrast)
        bar = -math.inf
        for one in sorted(path, key=lambda one: (one.length, -one.contrast)):
            rivals = [law.contrast for law in (*self._batch.front, *self.found) if law.length <= one.length]
            if one.contrast > max(bar, max(rivals, default=-math.inf) - _NEAR_MISS) and (law := self._finish(one)):
                self.found.append(law)
                bar = min(one.contrast, law.contrast)

    def first_terms(self) -> list[Product]:
        """None, to grow from, or many, to prune."""
        match int(self._random.integers(4)):
            case 0:
                return self._table.source.polynomial(self._random)
            case 1:
                return [term.factors for term in self._some_listed(12)]
        return []

    def varied(self, parent: Node) -> list[Product]:
        random = self._random
        terms = terms_of(parent)
        if not terms:
            return []
        chosen = pick(random, terms)
        others = [term for term in terms if term != chosen]
        match int(random.integers(8)):
            case 0 | 1:
                return others
            case 2:
                return [term for term in others if random.random() < 0.6]
            case 5:
                return [*terms, *self._table.source.polynomial(random)]
            case 3:
                return [*others, self._table.source.mutated(chosen, random)]
            case 4 if self._table.rows.group_count == 1:
                # With one constant, the law times anything is the law again, and may be shorter.
                column = Factor(pick(random, self._table.rows.names), pick(random, (ONE, Exact(-1.0))))
                multiplier = pick(random, (inverse_of(chosen), inverse_of((pick(random, chosen),)), (column,)))
                return [product_of(*term, *multiplier) for term in (*terms, ())]
        return terms

    def _some_listed(self, count: int) -> list[Tabulated]:
        listed = self._table.listed
        lots = np.array([term.length for term in listed]) - _LENGTH_SCALE * self._random.gumbel(size=len(listed))
        return [listed[place] for place in np.argsort(lots)[:count]]

    def _offered(self, terms: Sequence[Product]) -> list[Tabulated]:
        source, random = self._table.source, self._random
        fresh = [source.drawn(random) for _ in range(_DRAWN)]
        fresh += [source.mutated(pick(random, terms), random) for _ in range(_MUTATED if terms else 0)]
        return [*self._some_listed(_LISTED), *self._table.usable(fresh)]

    def _fitted(self, terms: Sequence[Tabulated]) -> _Sum:
        if not terms:
            return _EMPTY
        everything = np.arange(len(terms))[None]
        return self._ranked(terms, everything, self._ranked(terms, everything, None)[0].steepness)[0]

    def _grown(self, present: _Sum, offered: Sequence[Tabulated]) -> _Sum:
        own, count = {term.factors for term in present.terms}, len(present.terms)
        terms = [*present.terms, *(term for term in offered if term.factors not in own)]
        if len(terms) == count:
            return present
        sums = np.array([[*range(count), place] for place in range(count, len(terms))])
        ranked = self._ranked(terms, sums, present.steepness)
        # A drawn constant is only a guess, so a term that holds one shows its worth after a fit.
        guesses = sorted((one for one in ranked if one.terms[-1].constants), key=lambda one: -one.contrast)
        chosen = [ranked[0], *guesses[: int(self._random.integers(_TUNED + 1))]]
        return max(map(self._tuned, chosen), key=self._merit)

    def _pruned(self, present: _Sum) -> _Sum:
        count = len(present.terms)
        sums = np.array([[place for place in range(count) if place != dropped] for dropped in range(count)])
        return self._tuned(self._ranked(present.terms, sums, present.steepness)[0])

    def _ranked(self, terms: Sequence[Tabulated], sums: IntArray, steepness: FloatArray | None) -> list[_Sum]:
        self.tried += len(sums)
        fits = self._table.fit(terms, sums, steepness)
        merits = self._worth * fits.contrasts - np.array([term.length for term in terms])[sums].sum(axis=1)
        order = np.argsort(-merits, kind="stable")
        return [
            _Sum(tuple(terms[one] for one in places), fits.coefficients[at], fits.contrasts[at], fits.steepness[at])
            for at, places in zip(order, sums[order].tolist(), strict=True)
        ]

    def _merit(self, one: _Sum) -> float:
        return self._worth * one.contrast - one.length

    def _tuned(self, rough: _Sum) -> _Sum:
        """Under its own weights, and with the constants inside its terms fitted."""
        terms = list(rough.terms)
        if math.isfinite(rough.contrast) and any(term.constants for term in terms):
            terms = self._table.usable(terms_of(self._table.rows.fit(self._tree(rough), _FIT_STEPS).tree))
        if len(terms) != len(rough.terms):
            return rough
        return max(rough, self._ranked(terms, np.arange(len(terms))[None], rough.steepness)[0], key=self._merit)

    def _tree(self, one: _Sum) -> Node:
        """Its largest term has the coefficient 1, since the scale of a law means nothing."""
        pivot = int(np.abs(one.coefficients).argmax())
        numbers = one.coefficients / [term.unit for term in one.terms]
        terms = (
            Term(ONE if place == pivot else float(numbers[place] / numbers[pivot]), term.factors)
            for place, term in enumerate(one.terms)
        )
        return spell(Sum(tuple(terms)), self._table.functions)

    def _finish(self, one: _Sum) -> Law | None:
        key = frozenset(term.factors for term in one.terms)
        if key in self._finished or len(key) > self._most_terms or size(tree := self._tree(one)) > self._batch.max_size:
            return None
        self._finished.add(key)
        return fitted_law(tree, one.length, self._table.contrast)


def fitted_law(tree: Node, length: float, contrast: Contrast) -> Law | None:
    tree = contrast.rows.fit(tree, _FIT_STEPS).tree
    closeness = contrast.closeness(tree, contrast.rows.project(tree), len(free_constants(tree)))
    return closeness and Law(tree, length, closeness.contrast, closeness.scatter)


def terms_of(tree: Node) -> list[Product]:
    try:
        return [product_of(*term.factors) for term in to_sum(tree).terms if term.factors]
    except (ArithmeticError, ValueError):
        return []
