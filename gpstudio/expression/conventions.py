"""The customary choice among spellings of one size: which coefficient is 1, signs, phases and logarithms."""

import math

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
    raised,
    scaled,
    single,
    times,
    transformed,
)
from gpstudio.expression.readability import Rules, number_weight


def conventional(form: Sum, rules: Rules) -> Sum:
    """Settle the choices that leave no trace in the value: the scale of brackets, signs and phases, and logarithms."""

    def settle(inner: Sum) -> Sum:
        terms = [_with_conventional_factors(term, rules) for term in inner.terms]
        return _with_logarithms_unscaled(add(terms))

    return transformed(form, settle)


def _with_conventional_factors(term: Term, rules: Rules) -> Term:
    coefficient, factors = term.coefficient, []
    for base, exponent in term.factors:
        if isinstance(base, Sum) and _can_open(base, exponent, rules):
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
        elif isinstance(base, Applied) and base.function == "greater":
            base = _comparison(*base.arguments)
        elif isinstance(base, Applied) and base.function == "hinge":
            scale, base = _hinge(base.arguments[0])
            coefficient = times(coefficient, raised(scale, exponent))
        factors.append(Factor(base, exponent))
    return multiply(coefficient, factors)


def _can_open(brackets: Sum, exponent: float, rules: Rules) -> bool:
    """Whether their power can go to each factor inside."""
    if not (len(brackets.terms) == 1 and is_positive(inside := brackets.terms[0], rules)):
        return False
    return isinstance(exponent, Exact) or not any(factor.base in rules.measured for factor in inside.factors)


def is_positive(term: Term, rules: Rules) -> bool:
    return term.coefficient > 0 and all(factor.base in rules.positive for factor in term.factors)


def _anchored(brackets: Sum, exponent: float, outside: float) -> tuple[float, Sum]:
    """A scale, and the brackets divided by it so that one coefficient is exactly one, up to its sign."""

    def untidiness(anchor: Term) -> float:
        scale = abs(anchor.coefficient)
        numbers = [term.coefficient / scale for term in brackets.terms]
        try:
            total = sum(map(number_weight, [*numbers, outside * scale**exponent]))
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


def _comparison(left: Sum, right: Sum) -> Sum:
    """The same test with no negative term, and with a coefficient of one on its first variable."""
    terms = add(left.terms + scaled(right, Exact(-1.0)).terms).terms
    lead = next((term for term in terms if term.factors), Term(ONE))
    sizes = [ONE if term is lead else abs(term.coefficient / lead.coefficient) for term in terms]
    sides = (
        Sum(tuple(Term(size, term.factors) for size, term in zip(sizes, terms, strict=True) if term[0] * sign > 0))
        for sign in (1, -1)
    )
    return apply("greater", *sides)


def _hinge(argument: Sum) -> tuple[float, Sum]:
    """A scale, and the hinge with a coefficient of one on its first variable, so that its constant is the break."""
    lead = next(term for term in argument.terms if term.factors)
    scale = ONE if abs(lead.coefficient) == 1 else abs(lead.coefficient)
    terms = (
        Term(Exact(math.copysign(1, term[0])) if term is lead else times(term[0], raised(scale, -1)), term.factors)
        for term in argument.terms
    )
    return scale, apply("hinge", Sum(tuple(terms)))


def _exponential(argument: Sum, rules: Rules) -> Sum:
    """exp(c + p*log(u) + rest) as e**c * u**p * exp(rest)."""
    coefficient: float = ONE
    factors, rest = [], []
    for term in argument.terms:
        logarithms = list(filter(is_logarithm, term.factors))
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
            oddness = number_weight(rest) + abs(rest) / 20 + 0.2 * (sign * amplitude < 0) if abs(rest) > 0.02 else 0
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


def is_logarithm(factor: Factor) -> bool:
    return isinstance(factor.base, Applied) and factor.base.function == "log"
