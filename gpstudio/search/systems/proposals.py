"""New formulas for one equation of a system, by sparse regression on the integral form."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.dynamics.integral_form import Reference, around, from_the_data
from gpstudio.dynamics.shooting import Shot
from gpstudio.dynamics.system import System, Trees
from gpstudio.dynamics.trajectories import Trajectories
from gpstudio.expression.algebra import Sum, Term, add, product, to_sum
from gpstudio.expression.tree import Constant, Node, call, free_constants, variables
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import evaluate_trees
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import MACHINE, padded
from gpstudio.model_selection.system_evidence import SystemLength, is_product, term_tree
from gpstudio.search.systems.library import Factors, forcings, library
from gpstudio.search.systems.sparse_regression import best_subsets

_COST_OF_A_CONSTANT = 4.0  # roughly, until it has been fitted
_PROPOSED, _MOST_TERMS = 6, 7
_JOINT_TERMS, _MOST_JOINT_TERMS = 20, 12  # for each equation to choose from, and in all of them

Proposal = tuple[Trees, FloatArray]  # with the starting values of each piece


class _Term(NamedTuple):
    factors: Factors
    tree: Node
    shape: object
    length: float
    constants: int


class Proposer:
    """For the equations that may be any function of the same inputs."""

    def __init__(
        self,
        system: System,
        data: Trajectories,
        inputs: Sequence[str],
        length: SystemLength,
        functions: Collection[str],
    ) -> None:
        self._system, self._data, self._length = system, data, length
        smoothed = self._columns(Reference.smoothed(data, data.whole))
        self._inputs = [name for name in inputs if np.isfinite(smoothed[name]).all()]
        self._terms: dict[frozenset[object], _Term] = {}
        self._tokens: list[np.ndarray] = []
        self._add(library({name: smoothed[name] for name in self._inputs}, functions))
        for name in self._inputs:
            if _is_time(values := smoothed[name][::2], data.times):
                self._add(forcings(name, values, data.smoothed.T, functions))

    def learn_from(self, trees: Iterable[Node]) -> None:
        """Their terms join the library."""
        self._add(term.factors for tree in trees for term in to_sum(tree).terms)

    def first_guesses(self, reference: Reference, equation: int, count: int) -> list[Node]:
        """From the data alone, best first."""
        terms = list(self._terms.values())
        regression = from_the_data(reference, self._data, self._system.moved[equation], self._values(reference, []))
        subsets = best_subsets(regression, self._costs(terms, []), _MOST_TERMS, count, of_each_size=1)
        return [_formula(terms, one.terms, one.coefficients) for one in subsets]

    def improvements(self, reference: Reference, shot: Shot, equation: int) -> list[Proposal]:
        """The shot's system with that equation changed, best first."""
        trees = shot.equations.trees
        # Terms whose inner constants have been fitted, here or in another equation, are at their best.
        fitted = [self._term(term.factors) for one in trees for term in to_sum(one).terms]
        fitted = [one for one in fitted if frozenset(one.factors) not in self._terms and self._may_use(one.tree)]
        terms = [*self._terms.values(), *fitted]
        values = self._values(reference, [*(one.tree for one in fitted), trees[equation]])
        return self._proposed(reference, shot, terms, {equation: values})

    def joint_improvements(self, reference: Reference, shot: Shot, equations: Sequence[int]) -> list[Proposal]:
        """With all those equations changed at once, among products of inputs. A flow may help only at both its ends."""
        every = list(self._terms.values())
        products = [place for place, one in enumerate(every) if is_product(one.factors)]
        plain = sorted(products, key=lambda place: every[place].length)[:_JOINT_TERMS]
        values = self._values(reference, [shot.equations.trees[equation] for equation in equations])
        own = {equation: values[:, [*plain, place]] for place, equation in enumerate(equations, len(every))}
        return self._proposed(reference, shot, [every[place] for place in plain], own)

    def _proposed(
        self, reference: Reference, shot: Shot, terms: Sequence[_Term], values: Mapping[int, FloatArray]
    ) -> list[Proposal]:
        """For each equation that may change, `values` has those of the terms and then those of its present rate."""
        equations = shot.equations
        changing = [place for equation in values for place in equations.places[equation]]
        others = np.setdiff1d(np.arange(len(equations.constants)), changing).astype(np.int64)
        regression = around(reference, shot, others, {self._system.moved[key]: one for key, one in values.items()})
        if not np.isfinite(regression.target).all():
            return []
        rest = [tree for equation, tree in enumerate(equations.trees) if equation not in values]
        costs = np.tile(self._costs(terms, rest), len(values))
        floor = float(shot.shooting.counts @ (shot.shooting.floors / shot.variances))
        held = [{frozenset(term.factors) for term in to_sum(equations.trees[equation]).terms} for equation in values]
        present = np.flatnonzero([frozenset(one.factors) in own for own in held for one in terms]).tolist()
        most = _MOST_TERMS if len(values) == 1 else _MOST_JOINT_TERMS
        proposals = []
        # Every part of the present subset stays in the beam, so a long one is left out.
        for subset in best_subsets(regression, costs, most, _PROPOSED, present * (len(present) <= _MOST_TERMS), floor):
            of_starts, of_others = regression.moves(subset.terms, subset.coefficients)
            constants = equations.constants.copy()
            constants[others] += of_others
            trees, (owners, places) = (
                list(equations.with_constants(constants).trees),
                np.divmod(subset.terms, len(terms)),
            )
            for number, equation in enumerate(values):
                trees[equation] = _formula(terms, places[owners == number], subset.coefficients[owners == number])
            proposals.append((tuple(trees), shot.starts + of_starts))
        return proposals

    def _may_use(self, tree: Node) -> bool:
        return set(variables(tree)) <= set(self._inputs)

    def _add(self, terms: Iterable[Factors]) -> None:
        for factors in terms:
            if frozenset(factors) not in self._terms and self._may_use((term := self._term(factors)).tree):
                self._terms[frozenset(factors)] = term
                self._tokens.append(tokenise(term.tree, self._inputs))

    def _term(self, factors: Factors) -> _Term:
        tree = term_tree(factors)
        return _Term(factors, tree, *self._length.term(factors), 1 + len(free_constants(tree)))

    def _costs(self, terms: Sequence[_Term], others: Sequence[Node]) -> FloatArray:
        shapes = {shape for tree in others for shape, _ in self._length.terms(tree)}
        repeat = self._length.of_a_repeat(len(shapes))
        lengths = [min(one.length, repeat) if one.shape in shapes else one.length for one in terms]
        return lengths + _COST_OF_A_CONSTANT * np.array([one.constants for one in terms])

    def _columns(self, reference: Reference) -> dict[str, FloatArray]:
        return self._system.columns(reference.states.T, reference.course.drivers)

    def _values(self, reference: Reference, more: Sequence[Node]) -> FloatArray:
        """Of the library and further formulas, with a column for each."""
        columns, count = self._columns(reference), len(reference.states)
        names = [*self._inputs, *(name for name in columns if name not in self._inputs)]
        tokens = [*self._tokens, *(tokenise(tree, names) for tree in more)]
        table = padded([columns[name] for name in names], count)
        values, bounds = np.empty((len(tokens), table.shape[1])), np.cumsum([0, *map(len, tokens)])
        joined = np.frombuffer(bytearray().join(one.tobytes() for one in tokens), tokens[0].dtype)
        evaluate_trees(scratch(MACHINE), joined, bounds, table, NO_FRAME, values)
        return np.ascontiguousarray(values[:, :count].T)


def _is_time(values: FloatArray, times: FloatArray) -> bool:
    """In any unit, and from any origin."""
    return bool(np.ptp(values) and np.corrcoef(values, times)[0, 1] > 1 - 1e-9)


def as_sum_of_terms(tree: Node) -> Node:
    """With its brackets multiplied out, and a fitted coefficient for each term, as sparse regression would give it."""
    try:
        return _written(_multiplied_out(to_sum(tree)).terms)
    except (ArithmeticError, ValueError):
        return tree


def _multiplied_out(form: Sum) -> Sum:
    terms: list[Term] = []
    for coefficient, factors in form.terms:
        brackets = [one for one in factors if isinstance(one.base, Sum) and one.exponent in (1, 2, 3)]
        expanded = Sum((Term(coefficient, tuple(one for one in factors if one not in brackets)),))
        for base, exponent in brackets:
            assert isinstance(base, Sum)
            expanded = reduce(product, [_multiplied_out(base)] * int(exponent), expanded)
        terms += expanded.terms
    return add(terms)


def _formula(terms: Sequence[_Term], places: IntArray, coefficients: FloatArray) -> Node:
    chosen = sorted(zip(places.tolist(), coefficients.tolist(), strict=True))
    return _written(Term(coefficient, terms[place].factors) for place, coefficient in chosen)


def _written(terms: Iterable[Term]) -> Node:
    parts = [
        call("mul", Constant(float(coefficient)), term_tree(factors)) if factors else Constant(float(coefficient))
        for coefficient, factors in terms
    ]
    return reduce(lambda left, right: call("add", left, right), parts) if parts else Constant(0.0, fixed=True)
