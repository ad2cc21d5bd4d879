"""Stepwise regression: a sum of inputs, simple transforms of them and products of those, built a term at a time.

Breeding gains little from any one of a wide table's many weak inputs. Forward selection tries them all at once.
"""

import math
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, Self

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.plain_numbers import shortest_decimal
from gpstudio.expression.signs import with_plain_signs
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, functions_used, size
from gpstudio.kernels.evaluation import evaluate
from gpstudio.noise.model import NoiseModel

_MOST_TERMS = 44
_MOST_FACTORS = 3  # in one term
_MOST_CELLS = 1_500_000  # rows times factors. Past this, the factors that say least by themselves are dropped.
_ROWS_FOR_A_TERM = 10
_BEND = 2.0  # nats, that an input enters through a transform
_PRODUCT = 2.0  # nats, that a term has one more factor
_EVERY_ONE = 14  # terms, past which only every third model is offered
_MOST_LEVERAGE = 0.25  # the share of a transform's variance that one row may hold
_LEAST_GAIN = 1.0  # nats for a term, which is Akaike's criterion
_PATIENCE = 3  # terms past the best model
_NEWTON_STEPS = 3
_EXACT = 1e-8  # of the target's spread
_COLLINEAR, _RANK = 1e-8, 1e-12  # squared lengths, below which a new term, or a direction among the terms, adds nothing

Term = tuple[int, ...]  # places among the factors


class AdditiveModel(NamedTuple):
    tree: Node  # for the fitted values, so for two classes the log odds
    code_length: float  # of the choice of its terms, in nats


@dataclass(frozen=True, eq=False)
class _Fit:
    """Weighted least squares."""

    terms: tuple[Term, ...]
    target: FloatArray
    weights: FloatArray
    coefficients: FloatArray  # the intercept first
    values: FloatArray
    residuals: FloatArray  # weighted
    basis: FloatArray  # orthonormal rows that span the weighted terms

    @classmethod
    def of(cls, terms: tuple[Term, ...], design: FloatArray, target: FloatArray, weights: FloatArray | None) -> Self:
        weights = np.ones(len(target)) if weights is None else weights
        weighted = design * weights
        lengths = np.linalg.norm(weighted, axis=1) + 1e-300
        sizes, axes = np.linalg.eigh(weighted @ weighted.T / np.outer(lengths, lengths))
        whitening = (axes / lengths[:, None])[:, sizes > _RANK] / np.sqrt(sizes[sizes > _RANK])
        basis = whitening.T @ weighted
        coefficients = whitening @ (basis @ (weights * target))
        values = coefficients @ design
        return cls(terms, target, weights, coefficients, values, weights * (target - values), basis)


class Stepwise:
    def __init__(
        self, columns: Mapping[str, FloatArray], noise: NoiseModel, functions: Collection[str], is_linear: bool = False
    ) -> None:
        """The noise is fitted by least squares, or by Fisher scoring if it has a link function."""
        self._noise, self._functions, self._input_count = noise, functions, len(columns)
        self._has_link, self._rows = noise.link(Variable("")) is not None, len(noise.target)
        self._cost_of_a_factor = _PRODUCT + math.log(len(columns))
        self._is_linear, self._most_factors = is_linear, 1 if is_linear else _MOST_FACTORS
        offered = [
            (tree, values)
            for name, column in columns.items()
            for tree, values in _factors(name, column, () if is_linear else functions)
        ]
        if len(offered) * self._rows > _MOST_CELLS:
            offered.sort(key=lambda one: -abs(np.corrcoef(one[1], noise.target)[0, 1]))
            del offered[_MOST_CELLS // self._rows :]
        self._trees = [tree for tree, _ in offered]
        self._scales = np.array([np.abs(values).max() for _, values in offered])
        self._values = np.array([values for _, values in offered]).reshape(-1, self._rows) / self._scales[:, None]
        self._squares = np.square(self._values)
        self._bends = np.array([_BEND * (not isinstance(tree, Variable)) for tree in self._trees])

    def path(self, most_nodes: float) -> list[AdditiveModel]:
        """A model for each number of terms, until a little past the best by the Bayesian information criterion.

        A linear path goes on to the best by Akaike's, since effects too weak to prove singly may together be real.
        """
        fit = self._intercept()
        models, criteria = list[AdditiveModel](), list[float]()
        while len(fit.terms) < min(_MOST_TERMS, self._rows // _ROWS_FOR_A_TERM):
            term = self._best_term(fit, fit.terms)
            if term is None or self._gain(longer := self._refitted(fit, (*fit.terms, term)), fit) < _LEAST_GAIN:
                models[-1:] = map(self._as_full_model, models[-1:], [fit])
                break
            fit = self._settled(self._exchanged(longer))
            if size((model := self._spelled(fit)).tree) > most_nodes:
                break
            misfit = self._rows * math.log(max(self._noise.error(fit.values), _EXACT))
            models.append(model)
            criteria.append(misfit + model.code_length + len(fit.terms) * math.log(self._rows) / 2)
            if not self._is_linear and np.argmin(criteria[::-1]) >= _PATIENCE:
                break
        return [*models[:_EVERY_ONE], *models[_EVERY_ONE:][::-3]]

    def lone_product(self) -> list[AdditiveModel]:
        """The best product of two factors. A path passes it by, since either factor alone is a cheaper first step."""
        fit = self._intercept()
        term = self._best_term(fit, [(place,) for place in np.flatnonzero(self._bends == 0).tolist()])
        return [self._spelled(self._settled(self._refitted(fit, (term,))))] if term and len(term) > 1 else []

    def _intercept(self) -> _Fit:
        target, weights = self._noise.for_breeding()
        return self._settled(_Fit.of((), self._design(()), np.zeros(self._rows) if self._has_link else target, weights))

    def _as_full_model(self, model: AdditiveModel, fit: _Fit) -> AdditiveModel:
        """A linear model that no other input improves predicts as the regression on them all does, and stands for it.

        So nothing had to be chosen, but it owes the Occam factor of each dropped effect, which could have been as large
        as the others.
        """
        if not self._is_linear:
            return model
        every = self._refitted(fit, tuple((place,) for place in range(len(self._trees))))
        chi_squared = -2 * self._gain(self._refitted(fit, ()), every)
        owed = (len(every.basis) - len(fit.basis)) * math.log1p(chi_squared / (len(every.basis) - 1)) / 2
        return model._replace(code_length=min(model.code_length, owed))

    def _design(self, terms: Sequence[Term]) -> FloatArray:
        """A row for the intercept, and one for each term."""
        return np.array([self._values[list(term)].prod(axis=0) for term in ((), *terms)])

    def _refitted(self, fit: _Fit, terms: tuple[Term, ...]) -> _Fit:
        return _Fit.of(terms, self._design(terms), fit.target, fit.weights)

    def _settled(self, fit: _Fit) -> _Fit:
        """With a link, terms are compared on a working target, which is then brought up to date."""
        for _ in range(_NEWTON_STEPS if self._has_link else 0):
            scored = _Fit.of(fit.terms, self._design(fit.terms), *self._noise.working_fit(fit.values, 0.0))
            if self._noise.error(scored.values) > 1.001 * self._noise.error(fit.values):
                break  # the classes are parted, and the steps run away
            fit = scored
        return fit

    def _variance(self, fit: _Fit) -> float:
        least = (_EXACT * self._noise.spread) ** 2
        return 1.0 if self._has_link else max(float(fit.residuals @ fit.residuals) / self._rows, least)

    def _gain(self, fit: _Fit, other: _Fit) -> float:
        """In nats."""
        return float(other.residuals @ other.residuals - fit.residuals @ fit.residuals) / (2 * self._variance(other))

    def _best_term(self, fit: _Fit, kin: Sequence[Term]) -> Term | None:
        """By the score test, among the factors alone, and times one of the `kin` or all but one factor of it."""
        parts = (term[:place] + term[place + 1 :] for term in kin for place in range(len(term) + 1))
        best, record, known = None, -math.inf, np.vstack([fit.residuals, fit.basis])
        for stem in dict.fromkeys(part for part in ((), *parts) if len(part) < self._most_factors):
            weights = fit.weights * self._values[list(stem)].prod(axis=0)
            lengths, overlaps = self._squares @ np.square(weights), (known * weights) @ self._values.T
            spare = lengths - np.square(overlaps[1:]).sum(axis=0)
            spare[spare <= _COLLINEAR * lengths] = math.inf
            gains = np.square(overlaps[0]) / (2 * self._variance(fit) * spare)
            gains -= self._bends + self._oddness(stem) + self._cost_of_a_factor * bool(stem)
            gains[np.isinf(spare)] = -math.inf
            if gains.max(initial=-math.inf) > record:
                best, record = tuple(sorted((*stem, int(gains.argmax())))), float(gains.max())
        return best

    def _exchanged(self, fit: _Fit) -> _Fit:
        """An early term was chosen to do the later ones' work too, so another may now be better in its place."""
        for term in fit.terms[:-1]:
            rest = self._refitted(fit, tuple(one for one in fit.terms if one != term))
            if (other := self._best_term(rest, [term])) and other != term:
                trial = self._refitted(fit, (*rest.terms, other))
                fit = trial if self._gain(trial, fit) > self._oddness(other) - self._oddness(term) + 0.01 else fit
        return fit

    def _oddness(self, term: Term) -> float:
        """Its code length beyond that of a plain input."""
        return float(self._bends[list(term)].sum()) + max(len(term) - 1, 0) * self._cost_of_a_factor

    def _spelled(self, fit: _Fit) -> AdditiveModel:
        count, inputs = len(fit.terms), self._input_count
        coefficients = {
            term: float(value / self._scales[list(term)].prod())
            for term, value in zip(((), *fit.terms), fit.coefficients, strict=True)
        }
        tree = _nested(coefficients, self._trees)
        # Every number of terms is as likely as another, and so is every choice of that many inputs.
        choices = math.comb(inputs, min(count, inputs)) * inputs ** (1 + max(count - inputs, 0))
        length = math.log(choices) + sum(map(self._oddness, fit.terms))
        return AdditiveModel(with_plain_signs(tree) if "sub" in self._functions else tree, length)


def _factors(name: str, column: FloatArray, functions: Collection[str]) -> Iterator[tuple[Node, FloatArray]]:
    """The input, and those of its transforms that the functions allow and that no single row rules."""
    levels, own = np.unique(column), Variable(name)
    if len(levels) > 1:
        yield own, column
    if len(levels) < 3:
        return
    trees = [call("square", own)]
    if levels[0] > 0:
        trees += [call("sqrt", own), call("log", own), call("div", Constant(1.0, fixed=True), own)]
    elif levels[0] == 0:
        usual = float(np.median(column[column > 0]))
        offset = Constant(shortest_decimal(usual / 4, usual / 8)[0], fixed=True)
        trees += [call("sqrt", own), call("log", call("add", own, offset))]
    for tree in trees:
        if functions_used(tree) <= set(functions):
            values = evaluate(tree, {name: column}, len(column))
            squares = np.square((values - values.mean()) / (np.abs(values).max() or 1.0))
            if squares.max() < _MOST_LEVERAGE * squares.sum():  # false too where it is undefined
                yield tree, values


def _nested(coefficients: Mapping[Term, float], factors: Sequence[Node]) -> Node:
    """The sum, with the commonest factors taken out of brackets, as in Horner's rule."""
    rest, parts = dict(coefficients), list[Node]()
    if () in rest:
        parts.append(Constant(rest.pop(())))
    while rest:
        common = max(sorted({place for term in rest for place in term}), key=lambda at: sum(at in one for one in rest))
        inside = {term: rest.pop(term) for term in list(rest) if common in term}
        inner = {term[: term.index(common)] + term[term.index(common) + 1 :]: one for term, one in inside.items()}
        match factors[common]:
            case Call("div", (_, divisor)):
                parts.append(call("div", _nested(inner, factors), divisor))
            case factor:
                parts.append(call("mul", _nested(inner, factors), factor))
    return reduce(lambda total, part: call("add", total, part), parts)
