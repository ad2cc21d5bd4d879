"""Writing a law with no target as a person would. Any rising or falling function of it is the same law."""

import math
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress

from gpstudio.expression.algebra import (
    ONE,
    Applied,
    Exact,
    Factor,
    Sum,
    Term,
    add,
    constant,
    inner_sums,
    product,
    raised,
    single,
    times,
    to_sum,
)
from gpstudio.expression.conventions import conventional, is_logarithm
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.plain_numbers import as_fraction
from gpstudio.expression.readability import Rules, weight
from gpstudio.expression.spelling import allows, spell
from gpstudio.expression.tree import Node, free_constants, functions_used, size, variables
from gpstudio.fitting.implicit import ImplicitProblem, are_in_one_order
from gpstudio.fitting.snapping import allowance, snap
from gpstudio.kernels.evaluation import evaluate

_ALLOWANCE = 60  # the rise in chi-squared that tidying may cause
_MOST_PIVOTS = 4
_DECOYS = 256
_FITTED_NUMBER = 2.0  # how much a number to fit weighs, beside its node


def tidy_law(tree: Node, problem: ImplicitProblem, functions: Collection[str]) -> Node:
    """The lightest spelling that fits as well, with its numbers snapped to plain ones where the data allows."""
    with suppress(ArithmeticError, ValueError):
        tree = _innermost(tree, problem, functions)
    rules, loss = Rules(functions, problem.positive_names), problem.fit(tree, steps=0).error
    # Distances are taken to first order, so a spelling moves them by about their own square.
    worst = loss * (1 + math.sqrt(loss)) + _ALLOWANCE * allowance(problem, loss, 0)
    spellings: list[tuple[float, Node]] = []
    with suppress(ArithmeticError, ValueError):
        for form in _scalings(_in_order(_plainest(tree, rules), problem.names)):
            pruned = snap(form, problem, rules, round_coefficients=False).form
            for rewritten in dict.fromkeys([pruned, _with_completed_squares(pruned)]):
                snapped = _with_whole_exponents(snap(rewritten, problem, rules, round_coefficients=True).form)
                spelled = spell(snapped, functions)
                is_allowed = all(allows(functions, name) for name in functions_used(spelled))
                if is_allowed and problem.fit(spelled, steps=0).error <= worst:
                    burden = size(spelled) + _FITTED_NUMBER * len(free_constants(spelled)) + weight(snapped, rules) / 10
                    spellings.append((burden + _awkwardness(snapped, problem.names[0]) / 10, spelled))
    return min(spellings, key=lambda pair: pair[0])[1] if spellings else tree


def _innermost(tree: Node, problem: ImplicitProblem, functions: Collection[str]) -> Node:
    """Without a power or a function around the whole, if that leaves all points in the same order."""
    terms = [term for term in to_sum(tree).terms if term.factors]
    if len(terms) != 1:
        return tree
    factors, decoys = terms[0].factors, problem.shuffled(_DECOYS)
    least = min((factor.exponent for factor in factors), key=abs)
    inside = [Sum((Term(ONE, tuple(Factor(base, times(power, raised(least, -1))) for base, power in factors)),))]
    for form in [*(inner_sums(factors[0]) if len(factors) == 1 else ()), *inside]:
        inner = spell(add(term for term in form.terms if term.factors), functions)
        values = (evaluate(one, decoys.columns, decoys.row_count) for one in (tree, inner))
        is_allowed = all(allows(functions, name) for name in functions_used(inner))
        if size(inner) < size(tree) and is_allowed and are_in_one_order(*values):
            return _innermost(inner, problem, functions)
    return tree


def _plainest(tree: Node, rules: Rules) -> Sum:
    """With its brackets multiplied out, unless they save a number."""
    form = conventional(to_sum(tree), rules)
    opened = add(part for term in form.terms for part in _multiplied_out(term).terms if part.factors)
    numbers = (
        len(opened.terms)
        - 1
        + len(free_constants(spell(add(Term(ONE, one.factors) for one in opened.terms), FUNCTIONS)))
    )
    return opened if numbers <= len(free_constants(tree)) else form


def _multiplied_out(term: Term) -> Sum:
    result = constant(term.coefficient)
    for base, exponent in term.factors:
        opens = isinstance(base, Sum) and isinstance(exponent, Exact) and exponent in (1, 2, 3)
        for part in [single(base)] * int(exponent) if opens else [single(base, exponent)]:
            result = product(result, part)
    return result


def _in_order(form: Sum, names: Sequence[str]) -> Sum:
    """The highest powers first, and then as the columns stand."""

    def place(term: Term) -> tuple[float, list[int]]:
        degree = sum(exponent for base, exponent in term.factors if isinstance(base, str))
        return -degree, sorted(map(names.index, variables(spell(Sum((term,)), FUNCTIONS))))

    return Sum(tuple(sorted(form.terms, key=place)))


def _scalings(form: Sum) -> Iterator[Sum]:
    """With a coefficient or an exponent of 1 in each likely place, and without an added constant."""
    terms = [term for term in form.terms if term.factors]
    if len(terms) == 1:
        yield from _products(terms[0].factors)
    if terms and all(len(term.factors) == 1 and is_logarithm(term.factors[0]) for term in terms):
        calls = [(term.factors[0].base, term.coefficient) for term in terms]
        yield from _products(
            tuple(Factor(call.arguments[0], power) for call, power in calls if isinstance(call, Applied))
        )
    for pivot in sorted(terms, key=lambda term: -_degree(term))[:_MOST_PIVOTS]:
        yield add(Term(ONE if term is pivot else float(term[0]) / pivot[0], term.factors) for term in terms)


def _products(factors: tuple[Factor, ...]) -> Iterator[Sum]:
    for pivot in factors[:_MOST_PIVOTS]:
        powers = (Factor(one.base, ONE if one is pivot else float(one.exponent) / pivot.exponent) for one in factors)
        yield to_sum(spell(Sum((Term(ONE, tuple(powers)),)), ["pow"]))


def _with_whole_exponents(form: Sum) -> Sum:
    """a**1.5/T as a**3/T**2."""
    if len(form.terms) != 1 or not all(isinstance(one.exponent, Exact) for one in form.terms[0].factors):
        return form
    factors = form.terms[0].factors
    multiple = math.lcm(*(fraction.denominator for one in factors if (fraction := as_fraction(one.exponent))))
    return Sum((Term(ONE, tuple(Factor(base, Exact(round(power * multiple, 12))) for base, power in factors)),))


def _with_completed_squares(form: Sum) -> Sum:
    """a*x**2 + b*x as a*(x + b/(2*a))**2, where no other term is a product with x. The rest goes to the constant."""
    terms = list(form.terms)
    for square in form.terms:
        match square.factors:
            case (Factor(str(name), 2),):
                others = [term for term in form.terms if term is not square and name in dict(term.factors)]
                if len(others) == 1 and others[0].factors == (Factor(name, 1),):
                    bracket = add([*single(name).terms, Term(others[0].coefficient / square.coefficient / 2)])
                    terms[terms.index(square)] = Term(square.coefficient, (Factor(bracket, Exact(2.0)),))
                    terms.remove(others[0])
    return Sum(tuple(terms))


def _degree(term: Term) -> float:
    """Of a power of one column, which is what a textbook gives the coefficient 1."""
    return term.factors[0].exponent if len(term.factors) == 1 and isinstance(term.factors[0].base, str) else 0.0


def _awkwardness(form: Sum, first_column: str) -> float:
    """Settles a tie: for P*V/T over T/(P*V), and for a coefficient of 20 over one of 0.05."""
    below = sum(1 + (base == first_column) / 2 for term in form.terms for base, power in term.factors if power < 0)
    return below + sum(abs(term.coefficient) < 1 for term in form.terms) / 2
