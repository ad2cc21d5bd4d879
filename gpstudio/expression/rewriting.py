"""The search for the shortest way to write a sum of products. Every step keeps its value."""

import heapq
import math
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from itertools import combinations

from gpstudio.expression.algebra import (
    ONE,
    Applied,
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
    transformed,
    with_inner_sums,
)
from gpstudio.expression.plain_numbers import as_plain_number

_SAME_NUMBER = 1e-8
_FITTED_NUMBER_WEIGHT = 2.5  # nodes that a reader would accept to be rid of one arbitrary number
_MOST_TERMS = 24


@dataclass(frozen=True)
class Rules:
    functions: Collection[str]
    positive: Collection[str]  # variables that are known to be above zero


def shortest_form(form: Sum, rules: Rules, budget: int) -> Sum:
    """Best-first search through at most `budget` rewritings."""
    best = _conventional(form, rules)
    lightest = weight(best, rules)
    frontier, seen = [(lightest, 0, best)], {best}
    while frontier and budget > 0:
        for rewritten in _rewritings(heapq.heappop(frontier)[2], rules):
            if (budget := budget - 1) < 0:
                break
            candidate = _conventional(rewritten, rules)
            if candidate not in seen:
                seen.add(candidate)
                heapq.heappush(frontier, (its_weight := weight(candidate, rules), len(seen), candidate))
                if its_weight < lightest:
                    best, lightest = candidate, its_weight
    return best


def weight(form: Sum, rules: Rules, is_denominator: bool = False) -> float:
    """About the number of nodes as written, with surcharges for arbitrary numbers and for fractions in fractions."""
    total = len(form.terms) - 1.0
    for coefficient, factors in form.terms:
        total += _number_weight(coefficient) + len(factors) - 1
        if all(factor.exponent < 0 for factor in factors):
            total += 2 * _is_unit(coefficient)  # the 1 has to be written
        if is_denominator and factors and all(factor.exponent < 0 for factor in factors):
            total += 2 + sum(_exponent_weight(factor.exponent, rules) + 0.5 for factor in factors)
        for factor in factors:
            is_brackets = isinstance(factor.base, Sum)
            total += sum(weight(inner, rules, is_brackets and factor.exponent < 0) for inner in inner_sums(factor))
            total += _exponent_weight(factor.exponent, rules) + (0.0 if is_brackets else 1.1)
    return total


def _is_unit(number: float) -> bool:
    return abs(abs(number) - 1) < _SAME_NUMBER


def _number_weight(number: float) -> float:
    if _is_unit(number) or number == 0:
        return 0.0
    if plain := as_plain_number(abs(number), _SAME_NUMBER):
        return 2.0 + _FITTED_NUMBER_WEIGHT * min(plain.rarity / 100, 0.8)
    # Of two spellings of exact data, the one with short decimals is the one that it was made from.
    is_short = any(abs(float(f"{value:.5g}") - value) <= 1e-11 * abs(value) for value in (number, 1 / number))
    return 2.0 + _FITTED_NUMBER_WEIGHT - 0.3 * is_short


def _exponent_weight(exponent: float, rules: Rules) -> float:
    if "pow" not in rules.functions and exponent < 0 and "div" not in rules.functions:
        return math.inf
    if not isinstance(exponent, Exact):
        return 2.0 + _FITTED_NUMBER_WEIGHT
    if "pow" not in rules.functions and abs(exponent) > 2:
        return 2.0 * (abs(exponent) - 1)
    return {1.0: 0.0, 0.5: 1.0, 2.0: 1.5}.get(abs(exponent), 2.0)


def _conventional(form: Sum, rules: Rules) -> Sum:
    """Settle the choices that leave no trace in the value: the scale of brackets, signs and phases, and logarithms."""

    def settle(inner: Sum) -> Sum:
        terms = [_with_conventional_factors(term, rules) for term in inner.terms]
        return _with_logarithms_unscaled(add(terms))

    return transformed(form, settle)


def _with_conventional_factors(term: Term, rules: Rules) -> Term:
    coefficient, factors = term.coefficient, []
    for base, exponent in term.factors:
        if isinstance(base, Sum) and len(base.terms) == 1 and _is_positive(base.terms[0], rules):
            coefficient = times(coefficient, raised(base.terms[0].coefficient, exponent))
            factors += [Factor(part.base, times(part.exponent, exponent)) for part in base.terms[0].factors]
            continue
        if isinstance(base, Sum):
            scale, base = _anchored(base, exponent, coefficient)
            coefficient = times(coefficient, raised(scale, exponent))
        elif isinstance(base, Applied) and base.function == "exp":
            base = _exponential(base.arguments[0], rules)
        elif isinstance(base, Applied) and base.function in ("sin", "cos") and exponent % 1 == 0:
            base = _wave(base, rules, coefficient if exponent % 2 else 0.0)
        factors.append(Factor(base, exponent))
    return multiply(coefficient, factors)


def _is_positive(term: Term, rules: Rules) -> bool:
    return term.coefficient > 0 and all(factor.base in rules.positive for factor in term.factors)


def _anchored(brackets: Sum, exponent: float, outside: float) -> tuple[float, Sum]:
    """A scale, and the brackets divided by it so that one coefficient is exactly one, up to its sign."""

    def untidiness(anchor: Term) -> float:
        scale = abs(anchor.coefficient)
        numbers = [term.coefficient / scale for term in brackets.terms]
        try:
            total = sum(map(_number_weight, [*numbers, outside * scale**exponent]))
        except OverflowError:
            return math.inf
        # People write x + c for a shift, and 1 + c*f(x) for a correction.
        is_bare = (
            len(anchor.factors) == 1 and isinstance(anchor.factors[0].base, str) and anchor.factors[0].exponent > 0
        )
        return total - (0.1 / anchor.factors[0].exponent if is_bare else 0.0) - (0.0 if anchor.factors else 0.01)

    anchor = min(brackets.terms, key=untidiness)
    scale: float = Exact(1.0) if abs(anchor.coefficient) == 1 else abs(anchor.coefficient)
    signs = {term.coefficient > 0 for term in brackets.terms}
    if exponent % 1 == 0 and (signs == {False} or (outside < 0 and len(signs) == 2 if exponent % 2 else anchor[0] < 0)):
        scale = negated(scale)
    inverse = raised(scale, -1)
    return scale, Sum(
        tuple(
            Term(Exact(round(term.coefficient * inverse)) if term is anchor else times(term[0], inverse), term.factors)
            for term in brackets.terms
        )
    )


def _exponential(argument: Sum, rules: Rules) -> Sum:
    """exp(c + p*log(u) + rest) as e**c * u**p * exp(rest)."""
    coefficient: float = ONE
    factors, rest = [], []
    for term in argument.terms:
        logarithms = list(filter(_is_logarithm, term.factors))
        if not term.factors and abs(term.coefficient) < 200:
            coefficient = math.exp(term.coefficient)
        elif len(logarithms) == 1 and logarithms[0].exponent == 1 and "pow" in rules.functions:
            exponent = add([Term(term.coefficient, tuple(part for part in term.factors if part not in logarithms))])
            factors.append(Factor(apply("pow", inner_sums(logarithms[0])[0], exponent), ONE))
        else:
            rest.append(term)
    return Sum((multiply(coefficient, [*factors, Factor(Applied("exp", (Sum(tuple(rest)),)), ONE)]),))


def _wave(wave: Applied, rules: Rules, amplitude: float) -> Sum:
    """The same sine or cosine with a rising argument, a small phase and, if it needs a phase, a positive amplitude."""
    argument = wave.arguments[0]
    moving = Sum(tuple(term for term in argument.terms if term.factors))
    phase = sum(term.coefficient for term in argument.terms if not term.factors)
    quarter_turns = phase / (math.pi / 2) + (wave.function == "cos")  # as a sine
    if all(term.coefficient < 0 for term in moving.terms):
        moving, quarter_turns = scaled(moving, Exact(-1.0)), 2 - quarter_turns
    options = []
    for turns, (function, sign) in enumerate((("sin", 1.0), ("cos", 1.0), ("sin", -1.0), ("cos", -1.0))):
        if function == wave.function or function in rules.functions:
            rest = math.remainder(quarter_turns - turns, 4) * math.pi / 2
            rest = rest if abs(rest) > 1e-13 else 0.0
            oddness = _number_weight(rest) + abs(rest) / 20 + 0.2 * (sign * amplitude < 0) if abs(rest) > 0.02 else 0
            options.append((oddness, function, sign, rest))
    _, function, sign, rest = min(options)
    return Sum((Term(Exact(sign), (Factor(Applied(function, (add([*moving.terms, Term(rest)]),)), ONE),)),))


def _with_logarithms_unscaled(form: Sum) -> Sum:
    """a*log(b*u) + c as a*log(u) + d."""
    if all(term.factors for term in form.terms):
        return form
    terms = []
    for term in form.terms:
        match term.factors:
            case (Factor(Applied("log", (Sum((Term(scale, inside),)),)), 1.0),) if scale > 0 and scale != 1:
                logarithm = single(Applied("log", (Sum((Term(ONE, inside),)),)))
                terms += [*scaled(logarithm, term.coefficient).terms, Term(term.coefficient * math.log(scale))]
            case _:
                terms.append(term)
    return add(terms)


def _rewritings(form: Sum, rules: Rules) -> Iterator[Sum]:
    """Each form that one step, at any depth, leads to."""
    yield from _completed_squares(form)
    yield from _merged_logarithms(form)
    yield from _factorings(form)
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


def _factorings(form: Sum) -> Iterator[Sum]:
    """Take out what the terms that hold some base have in common, or a shared number, or a common denominator."""
    if len(form.terms) < 2:
        return
    groups = {form.terms: None}
    for term in form.terms:
        for base, exponent in term.factors:
            groups[tuple(t for t in form.terms if dict(t.factors).get(base, 0) * exponent > 0)] = None
        groups[tuple(t for t in form.terms if _is_unit(t.coefficient / term.coefficient) and t.factors)] = None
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
    for moved in dict.fromkeys([*(term.factors for term in brackets.terms), *((part,) for part in inward)]):
        if moved and (exponent % 1 == 0 or _is_positive(Term(ONE, moved), rules)):
            outside = [Factor(base, times(power, exponent)) for base, power in moved]
            inside = Factor(_divided(brackets.terms, moved), exponent)
            yield add([multiply(rest.coefficient, [*rest.factors, *outside, inside])])


def _completed_squares(form: Sum) -> Iterator[Sum]:
    """a*u**2 + b*u*v as a*(u + b*v/(2*a))**2 - b**2*v**2/(4*a), where u is one factor and the rest is shared."""
    for square in form.terms:
        for base, exponent in square.factors:
            if exponent != 2:
                continue
            rest = Term(square.coefficient, tuple(part for part in square.factors if part.base != base))
            linear = [term for term in form.terms if dict(term.factors).get(base) == 1]
            for cross_terms in dict.fromkeys([tuple(linear), *((term,) for term in linear)]):
                if cross_terms:
                    shift = scaled(_divided(cross_terms, [*rest.factors, Factor(base, ONE)]), 0.5 / square.coefficient)
                    brackets = Factor(add(single(base).terms + shift.terms), Exact(2.0))
                    excess = product(Sum((Term(-square.coefficient, rest.factors),)), product(shift, shift))
                    others = [term for term in form.terms if term is not square and term not in cross_terms]
                    yield add([*others, multiply(square.coefficient, [*rest.factors, brackets]), *excess.terms])


def _is_logarithm(factor: Factor) -> bool:
    return isinstance(factor.base, Applied) and factor.base.function == "log"


def _unpowered_logarithms(rest: Term, factor: Factor, rules: Rules) -> Iterator[Sum]:
    """For the term rest*factor: log(c*u) as log(c) + log(u), and log(u**p) as p*log(u)."""
    if not _is_logarithm(factor) or factor.exponent % 1:
        return
    argument = inner_sums(factor)[0]
    if len(argument.terms) > 1 or not _is_positive(inside := argument.terms[0], rules):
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
        if _is_logarithm(factor) and factor.exponent == 1
    ]
    for (first, above, beside), (second, below, also_beside) in combinations(logarithms, 2):
        ratio = second.coefficient / first.coefficient
        if beside == also_beside and _is_unit(ratio):
            merged = add([multiply(ONE, [Factor(above, ONE), Factor(below, Exact(round(ratio)))])])
            kept = [part for part in first.factors if part in beside]
            term = multiply(first.coefficient, [*kept, Factor(apply("log", merged), ONE)])
            yield add([term, *(other for other in form.terms if other is not first and other is not second)])


def _ratio(exponent: float, divisor: float) -> float:
    ratio = exponent / divisor
    return Exact(round(ratio)) if abs(ratio - round(ratio)) < _SAME_NUMBER else ratio
