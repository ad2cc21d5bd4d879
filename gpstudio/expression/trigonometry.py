"""Rewritings by the double-angle formulas and by Pythagoras' theorem."""

from collections.abc import Iterator

from gpstudio.expression.algebra import ONE, Applied, Exact, Factor, Sum, Term, add, apply, multiply, product, scaled
from gpstudio.expression.readability import Rules, is_unit

_HALF, _TWO = Exact(0.5), Exact(2.0)


def wave_rewritings(form: Sum, rules: Rules) -> Iterator[Sum]:
    if not ("sin" in rules.functions and "cos" in rules.functions):
        return
    for position, term in enumerate(form.terms):
        others = form.terms[:position] + form.terms[position + 1 :]
        for base, exponent in term.factors:
            if isinstance(base, Applied) and base.function in ("sin", "cos") and isinstance(exponent, Exact):
                for taken, replacement in _identities(base, exponent, term, others):
                    rest = multiply(
                        term.coefficient, [*term.factors, *(Factor(one, Exact(-power)) for one, power in taken)]
                    )
                    if len(replacement.terms) == 1 or exponent > 0:
                        yield add(others + product(Sum((rest,)), replacement).terms)


def _identities(
    wave: Applied, exponent: float, term: Term, others: tuple[Term, ...]
) -> Iterator[tuple[list[Factor], Sum]]:
    """Factors of the term, each time with what their product equals."""
    (angle,), is_sine = wave.arguments, wave.function == "sin"
    partner, doubled = Applied("cos" if is_sine else "sin", (angle,)), scaled(angle, _TWO)
    if is_sine and exponent % 1 == 0 and dict(term.factors).get(partner) == exponent:
        both = multiply(ONE, [Factor(scaled(apply("sin", doubled), _HALF), exponent)])
        yield [Factor(wave, exponent), Factor(partner, exponent)], Sum((both,))
    if exponent >= 2 and exponent % 1 == 0:
        turned = scaled(apply("cos", doubled), Exact(-0.5 if is_sine else 0.5))
        yield [Factor(wave, _TWO)], add([Term(_HALF), *turned.terms])
        yield [Factor(wave, _TWO)], add([Term(ONE), Term(Exact(-1.0), (Factor(partner, _TWO),))])
    if exponent == 1 and not is_sine:
        for ratio in (other.coefficient / term.coefficient for other in others):
            if is_unit(ratio):  # 1 - cos(u) is 2*sin(u/2)**2, and 1 + cos(u) is 2*cos(u/2)**2
                half = Factor(apply("sin" if ratio < 0 else "cos", scaled(angle, _HALF)), _TWO)
                sign = round(ratio)
                yield [Factor(wave, ONE)], add([Term(Exact(-sign)), multiply(Exact(2.0 * sign), [half])])
