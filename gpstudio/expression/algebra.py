"""Formulas as sums of products, in which like terms and factors have already met.

This is algebra on real numbers: x/x becomes 1, so a result may be defined where its source was not.
"""

import math
from collections.abc import Callable, Iterable, Iterator
from typing import NamedTuple

import numpy as np

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, Variable

# Coefficients that cancel to within this share of their size are taken to cancel exactly.
_CANCELLATION = 1e-10


class Exact(float):
    """A number that belongs to the form. Any other number is fitted."""


class Claimed(Exact):
    """A fitted number that was snapped to a plain value."""


ONE = Exact(1.0)


class Applied(NamedTuple):
    function: str
    arguments: tuple["Sum", ...]


class Factor(NamedTuple):
    base: "str | Applied | Sum"  # a variable's name, a call, or brackets
    exponent: float


class Term(NamedTuple):
    coefficient: float
    factors: tuple[Factor, ...] = ()


class Sum(NamedTuple):
    terms: tuple[Term, ...]


def times(left: float, right: float) -> float:
    if isinstance(left, Exact) and isinstance(right, Exact):
        return (Claimed if Claimed in (type(left), type(right)) else Exact)(left * right)
    return left * right


def plus(left: float, right: float) -> float:
    result = left + right
    if abs(result) <= _CANCELLATION * abs(left):
        return Exact(0.0)
    return Exact(result) if isinstance(left, Exact) and isinstance(right, Exact) else result


def raised(number: float, exponent: float) -> float:
    """Raises ArithmeticError or ValueError where the power is undefined."""
    result = math.pow(number, exponent)
    return type(number)(result) if isinstance(number, Exact) and (number == 1 or exponent % 1 == 0) else result


def negated(number: float) -> float:
    return times(number, Exact(-1.0))


def constant(value: float) -> Sum:
    return add([Term(value)])


def single(base: str | Applied | Sum, exponent: float = ONE) -> Sum:
    return add([multiply(ONE, [Factor(base, exponent)])])


def scaled(form: Sum, factor: float) -> Sum:
    return Sum(tuple(Term(times(term.coefficient, factor), term.factors) for term in form.terms))


def add(terms: Iterable[Term]) -> Sum:
    """Collect like terms, and open brackets that are a whole term."""
    collected: dict[frozenset[Factor], Term] = {}
    for outer in terms:
        base, exponent = outer.factors[0] if len(outer.factors) == 1 else (None, 0)
        for term in scaled(base, outer.coefficient).terms if isinstance(base, Sum) and exponent == 1 else (outer,):
            key = frozenset(term.factors)
            like = collected.get(key)
            collected[key] = Term(plus(like.coefficient, term.coefficient), like.factors) if like else term
    return Sum(tuple(term for term in collected.values() if term.coefficient != 0))


def multiply(coefficient: float, factors: Iterable[Factor]) -> Term:
    """Collect like factors and exponentials, and open brackets around a single term."""
    exponents: dict[str | Applied | Sum, float] = {}
    exponentiated: list[Term] = []
    pending = list(factors)[::-1]
    while pending:
        base, exponent = pending.pop()
        if isinstance(base, Sum) and len(base.terms) < 2:
            inner = base.terms[0] if base.terms else Term(Exact(0.0))
            if _power_distributes(inner, exponent):
                coefficient = times(coefficient, raised(inner.coefficient, exponent))
                pending += [Factor(part.base, times(part.exponent, exponent)) for part in reversed(inner.factors)]
                continue
        if isinstance(base, Applied) and base.function == "exp":
            exponentiated += scaled(base.arguments[0], exponent).terms
        else:
            exponents[base] = plus(exponents[base], exponent) if base in exponents else exponent
    if argument := add(exponentiated) if exponentiated else None:
        exponents[Applied("exp", (argument,))] = ONE if argument.terms else 0
    return Term(coefficient, tuple(Factor(base, exponent) for base, exponent in exponents.items() if exponent != 0))


def _power_distributes(term: Term, exponent: float) -> bool:
    """sqrt(x*y) is not sqrt(x)*sqrt(y) when both are negative, and sqrt(x**2) is not x."""
    if exponent % 1 == 0 or not term.factors:
        return True
    return term.coefficient > 0 and len(term.factors) == 1 and term.factors[0].exponent % 2 != 0


def product(left: Sum, right: Sum) -> Sum:
    """The product with its brackets multiplied out."""
    return add(
        multiply(times(first.coefficient, second.coefficient), first.factors + second.factors)
        for first in left.terms
        for second in right.terms
    )


def apply(function: str, *arguments: Sum) -> Sum:
    """A call, worked out where its arguments allow. Raises ArithmeticError or ValueError if it is undefined."""
    if all(not term.factors for argument in arguments for term in argument.terms):
        numbers = [argument.terms[0].coefficient if argument.terms else Exact(0.0) for argument in arguments]
        if function == "pow":
            return constant(raised(*numbers))
        if function not in FUNCTIONS:  # one of the user's, or one across rows such as lag
            raise ValueError(f"{function} of a constant cannot be worked out.")
        with np.errstate(all="raise", under="ignore"):
            return constant(float(FUNCTIONS[function].definition(*map(np.float64, numbers))))
    match function, arguments:
        case "pow", (base, Sum(())):
            return constant(ONE)
        case "pow", (base, Sum((Term(exponent, ()),))):
            return single(base, exponent)
        case "log", (Sum((Term(1.0, (Factor(Applied("exp", (inner,)), _),)),)),):
            return inner
    return single(Applied(function, arguments))


def to_sum(tree: Node) -> Sum:
    """Raises ArithmeticError or ValueError if a part of the tree is undefined everywhere."""
    if isinstance(tree, Variable):
        return single(tree.name)
    if isinstance(tree, Constant):
        return constant(Exact(tree.value) if tree.fixed else tree.value)
    assert isinstance(tree, Call)
    first, *others = map(to_sum, tree.arguments)
    match tree.function:
        case "add":
            return add(first.terms + others[0].terms)
        case "sub":
            return add(first.terms + scaled(others[0], Exact(-1.0)).terms)
        case "neg":
            return scaled(first, Exact(-1.0))
        case "mul" | "div":
            exponent = ONE if tree.function == "mul" else Exact(-1.0)
            return add([multiply(ONE, [Factor(first, ONE), Factor(others[0], exponent)])])
        case "square" | "sqrt":
            return single(first, Exact(2.0 if tree.function == "square" else 0.5))
    return apply(tree.function, first, *others)


def inner_sums(factor: Factor) -> tuple[Sum, ...]:
    base = factor.base
    return (base,) if isinstance(base, Sum) else base.arguments if isinstance(base, Applied) else ()


def with_inner_sums(factor: Factor, sums: Iterable[Sum]) -> Factor:
    base = factor.base
    if isinstance(base, str):
        return factor
    return Factor(next(iter(sums)) if isinstance(base, Sum) else apply(base.function, *sums), factor.exponent)


def transformed(form: Sum, change: Callable[[Sum], Sum]) -> Sum:
    """Apply a change to every sum, innermost first."""

    def rebuilt(factor: Factor) -> Factor:
        return with_inner_sums(factor, [transformed(inner, change) for inner in inner_sums(factor)])

    return change(add(multiply(term.coefficient, map(rebuilt, term.factors)) for term in form.terms))


def all_sums(form: Sum) -> Iterator[Sum]:
    yield form
    for term in form.terms:
        for factor in term.factors:
            for inner in inner_sums(factor):
                yield from all_sums(inner)
