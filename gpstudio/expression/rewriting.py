"""The search for the shortest way to write a sum of products. Every step keeps its value."""

import heapq
import math
from collections.abc import Collection, Iterator
from itertools import combinations

from gpstudio.expression.algebra import (
    ONE,
    Exact,
    Factor,
    Sum,
    Term,
    add,
    apply,
    inner_sums,
    multiply,
    negated,
    product,
    raised,
    scaled,
    single,
    times,
    with_inner_sums,
)
from gpstudio.expression.conventions import conventional, is_logarithm, is_positive
from gpstudio.expression.readability import SAME_NUMBER, Rules, is_unit, weight
from gpstudio.expression.trigonometry import wave_rewritings

_MOST_TERMS = 24


def shortest_form(form: Sum, rules: Rules, budget: int) -> Sum:
    """Best-first search through at most `budget` rewritings."""
    penalty = rules.penalty or (lambda _: 0.0)
    best = conventional(form, rules)
    best = best if rules.permits(best) else form
    lightest = weight(best, rules) + penalty(best)
    frontier, seen = [(lightest, 0, best)], {best}
    while frontier and budget > 0:
        for rewritten in _rewritings(heapq.heappop(frontier)[2], rules):
            if (budget := budget - 1) < 0:
                break
            candidate = conventional(rewritten, rules)
            if candidate not in seen:
                seen.add(candidate)
                heapq.heappush(frontier, (its_weight := weight(candidate, rules), len(seen), candidate))
                if its_weight < lightest and (its_burden := its_weight + penalty(candidate)) < lightest:
                    best, lightest = candidate, its_burden
    return best


def _rewritings(form: Sum, rules: Rules) -> Iterator[Sum]:
    """Each form that one step, at any depth, leads to."""
    yield from _completed_squares(form)
    yield from _merged_logarithms(form)
    yield from _factorings(_with_brackets_alike(form))
    yield from wave_rewritings(form, rules)
    for position, term in enumerate(form.terms):
        before, after = form.terms[:position], form.terms[position + 1 :]
        for place, factor in enumerate(term.factors):
            others = term.factors[:place] + term.factors[place + 1 :]
            rest = Term(term.coefficient, others)
            for replacement in (*_bracket_rewritings(rest, factor, rules), *_unpowered_logarithms(rest, factor, rules)):
                if len(replacement.terms) <= _MOST_TERMS:
                    yield add(before + replacement.terms + after)
            sums = inner_sums(factor)
            for index, inner in enumerate(sums):
                for rewritten in _rewritings(inner, rules):
                    changed = with_inner_sums(factor, (*sums[:index], rewritten, *sums[index + 1 :]))
                    yield add((*before, multiply(term.coefficient, (*others, changed)), *after))


def _divided(terms: Collection[Term], divisor: Collection[Factor]) -> Sum:
    inverse = tuple(Factor(base, negated(exponent)) for base, exponent in divisor)
    return add(multiply(term.coefficient, term.factors + inverse) for term in terms)


def _with_brackets_alike(form: Sum) -> Sum:
    """b - a as -(a - b), where another term has a - b, so that it can be taken out of both."""
    first_spellings: dict[frozenset[Term], Sum] = {}
    terms = []
    for coefficient, factors in form.terms:
        respelt = []
        for base, exponent in factors:
            if isinstance(base, Sum) and exponent % 1 == 0:
                opposite = first_spellings.get(frozenset(scaled(base, Exact(-1.0)).terms))
                coefficient = negated(coefficient) if opposite and exponent % 2 else coefficient
                base = opposite or first_spellings.setdefault(frozenset(base.terms), base)
            respelt.append(Factor(base, exponent))
        terms.append(multiply(coefficient, respelt))
    return add(terms) if first_spellings else form


def _factorings(form: Sum) -> Iterator[Sum]:
    """Take out what the terms that hold some base have in common, or a shared number, or a common denominator."""
    if len(form.terms) < 2:
        return
    groups = {form.terms: None}
    for term in form.terms:
        for base, exponent in term.factors:
            groups[tuple(t for t in form.terms if dict(t.factors).get(base, 0) * exponent > 0)] = None
        groups[tuple(t for t in form.terms if is_unit(t.coefficient / term.coefficient) and t.factors)] = None
    for group in groups:
        if len(group) < 2:
            continue
        shared = []
        for base, _ in group[0].factors:
            exponents = [dict(term.factors).get(base, 0) for term in group]
            if all(exponent * exponents[0] > 0 and isinstance(exponent, Exact) for exponent in exponents):
                shared.append(Factor(base, min(exponents, key=abs)))
        rest = tuple(term for term in form.terms if term not in group)
        if shared:
            yield add((*rest, multiply(ONE, [*shared, Factor(_divided(group, shared), ONE)])))
    for term in form.terms:
        for factor in term.factors:
            if isinstance(factor.base, Sum) and factor.exponent == -1:
                yield add([multiply(ONE, [Factor(_over(form, factor.base), ONE), factor])])


def _over(form: Sum, denominator: Sum) -> Sum:
    """The numerator of the form over a denominator."""
    terms: list[Term] = []
    for term in form.terms:
        if dict(term.factors).get(denominator, 0) < 0:
            terms.append(multiply(term.coefficient, (*term.factors, Factor(denominator, ONE))))
        else:
            terms += product(Sum((term,)), denominator).terms
    return add(terms)


def _bracket_rewritings(rest: Term, factor: Factor, rules: Rules) -> Iterator[Sum]:
    """For the term rest*factor: multiply the brackets out, or move a product across them."""
    brackets, exponent = factor
    if not isinstance(brackets, Sum) or not isinstance(exponent, Exact):
        return
    if exponent in (1, 2, 3):
        expanded = Sum((rest,))
        for _ in range(int(exponent)):
            expanded = product(expanded, brackets)
        yield expanded
    for other in rest.factors:
        if isinstance(other.base, Sum) and other.exponent == exponent:
            remaining = [part for part in rest.factors if part != other]
            yield add([multiply(rest.coefficient, [*remaining, Factor(product(brackets, other.base), exponent)])])
    inward = [Factor(base, Exact(-power / exponent)) for base, power in rest.factors if isinstance(base, str)]
    inward = [part for part in inward if part.exponent % 1 == 0]
    # A fourth power comes out of a root as a square, whatever its sign.
    lone = brackets.terms[0].factors if len(brackets.terms) == 1 and exponent % 1 == 0.5 else ()
    fourths = tuple(
        Factor(base, Exact(4.0 * int(power / 4))) for base, power in lone if power % 2 == 0 and abs(power) > 2
    )
    for moved in dict.fromkeys([fourths, *(term.factors for term in brackets.terms), *((part,) for part in inward)]):
        if moved and (exponent % 1 == 0 or moved is fourths or is_positive(Term(ONE, moved), rules)):
            outside = [Factor(base, times(power, exponent)) for base, power in moved]
            inside = Factor(_divided(brackets.terms, moved), exponent)
            yield add([multiply(rest.coefficient, [*rest.factors, *outside, inside])])


def _completed_squares(form: Sum) -> Iterator[Sum]:
    """a*u**2 + b*u*v as a*(u + b*v/(2*a))**2 - b**2*v**2/(4*a), where u is a factor's power and the rest is shared."""
    for square in form.terms:
        for base, exponent in square.factors:
            if not isinstance(exponent, Exact) or exponent % 2 or exponent < 0:
                continue
            root = Factor(base, Exact(exponent / 2))
            rest = Term(square.coefficient, tuple(part for part in square.factors if part.base != base))
            linear = [term for term in form.terms if dict(term.factors).get(base) == root.exponent]
            for cross_terms in dict.fromkeys([tuple(linear), *((term,) for term in linear)]):
                if cross_terms:
                    shift = scaled(_divided(cross_terms, [*rest.factors, root]), 0.5 / square.coefficient)
                    brackets = Factor(add(single(*root).terms + shift.terms), Exact(2.0))
                    excess = product(Sum((Term(-square.coefficient, rest.factors),)), product(shift, shift))
                    others = [term for term in form.terms if term is not square and term not in cross_terms]
                    yield add([*others, multiply(square.coefficient, [*rest.factors, brackets]), *excess.terms])


def _unpowered_logarithms(rest: Term, factor: Factor, rules: Rules) -> Iterator[Sum]:
    """For the term rest*factor: log(c*u) as log(c) + log(u), and log(u**p) as p*log(u)."""
    if not is_logarithm(factor) or factor.exponent % 1:
        return
    argument = inner_sums(factor)[0]
    if len(argument.terms) > 1 or not is_positive(inside := argument.terms[0], rules):
        return
    if inside.coefficient != 1:
        parts = add([*apply("log", Sum((Term(ONE, inside.factors),))).terms, Term(math.log(inside.coefficient))])
        yield add([multiply(rest.coefficient, [*rest.factors, Factor(parts, factor.exponent)])])
    for power in dict.fromkeys(part.exponent for part in inside.factors if part.exponent != 1):
        roots = [Factor(base, _ratio(exponent, power)) for base, exponent in inside.factors]
        logarithm = apply("log", add([multiply(raised(inside.coefficient, 1 / power), roots)]))
        yield add([multiply(rest.coefficient * power**factor.exponent, [*rest.factors, Factor(logarithm, factor[1])])])


def _merged_logarithms(form: Sum) -> Iterator[Sum]:
    """c*log(u) - c*log(v) as c*log(u/v)."""
    logarithms = [
        (term, inner_sums(factor)[0], frozenset(term.factors) - {factor})
        for term in form.terms
        for factor in term.factors
        if is_logarithm(factor) and factor.exponent == 1
    ]
    for (first, above, beside), (second, below, also_beside) in combinations(logarithms, 2):
        ratio = second.coefficient / first.coefficient
        if beside == also_beside and is_unit(ratio):
            merged = add([multiply(ONE, [Factor(above, ONE), Factor(below, Exact(round(ratio)))])])
            kept = [part for part in first.factors if part in beside]
            term = multiply(first.coefficient, [*kept, Factor(apply("log", merged), ONE)])
            yield add([term, *(other for other in form.terms if other is not first and other is not second)])


def _ratio(exponent: float, divisor: float) -> float:
    ratio = exponent / divisor
    return Exact(round(ratio)) if abs(ratio - round(ratio)) < SAME_NUMBER else ratio
