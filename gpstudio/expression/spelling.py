"""Writing a sum of products as the tree that a person would, with only the functions that are allowed."""

import math
from collections.abc import Collection
from functools import reduce

from gpstudio.expression.algebra import Applied, Claimed, Exact, Factor, Sum, Term, negated
from gpstudio.expression.plain_numbers import (
    ANY_NUMBERS,
    NumberRules,
    as_fraction,
    as_named_multiple,
    as_plain_number,
    shortest_decimal,
)
from gpstudio.expression.tree import PI, Call, Constant, Node, Variable, call

_ONE = Constant(1.0, fixed=True)


def allows(functions: Collection[str], function: str) -> bool:
    return function in functions or (function == "neg" and "sub" in functions)


def spell(form: Sum, functions: Collection[str], claims: bool = False, numbers: NumberRules = ANY_NUMBERS) -> Node:
    """With `claims`, each snapped number and fixed exponent has an `estimate`, for now its own value."""
    return _Speller(functions, claims, numbers).sum(form)


def _product(parts: list[Node]) -> Node:
    return reduce(lambda left, right: call("mul", left, right), parts) if parts else _ONE


def _digits(value: float) -> int:
    return shortest_decimal(value, 1e-14 * value)[1]


class _Speller:
    def __init__(self, functions: Collection[str], claims: bool, numbers: NumberRules) -> None:
        self.functions = functions
        self.claims = claims
        self.numbers = numbers

    def sum(self, form: Sum, function: str = "") -> Node:
        if not form.terms:
            return Constant(0.0)
        # Lead with a positive term, and among those with the constant: 1 + x, but x - 1.
        terms = sorted(form.terms, key=lambda term: (term.coefficient < 0, bool(term.factors) ^ (term.coefficient < 0)))
        if function in ("sin", "cos", "tan"):  # a phase comes last
            terms.sort(key=lambda term: not term.factors)
        is_exponent = function == "exp"
        tree = self.term(terms[0], is_exponent)
        for term in terms[1:]:
            if term.coefficient < 0 and "sub" in self.functions:
                tree = call("sub", tree, self.term(Term(negated(term.coefficient), term.factors), is_exponent))
            else:
                tree = call("add", tree, self.term(term, is_exponent))
        return tree

    def term(self, term: Term, is_exponent: bool) -> Node:
        can_divide = "div" in self.functions
        term = self.with_named_constants(term) if self.numbers.named and isinstance(term.coefficient, Exact) else term
        above, below = self.coefficient(term, is_exponent) if can_divide else ([self.number(term.coefficient, 1)], [])
        above = [part for part in above if not (isinstance(part, Constant) and part.fixed and part.value == 1)]
        factors = sorted(term.factors, key=lambda factor: factor.base if isinstance(factor.base, str) else "\uffff")
        roots = [factor for factor in factors if abs(factor.exponent) == 0.5 and isinstance(factor.exponent, Exact)]
        if len(roots) > 1 and "sqrt" in self.functions:
            factors = [factor for factor in factors if factor not in roots]
            side = 1 if any(factor.exponent > 0 for factor in roots) else -1
            radicand = Term(Exact(1.0), tuple(Factor(base, Exact(2 * side * exponent)) for base, exponent in roots))
            factors.append(Factor(Sum((radicand,)), Exact(side / 2)))
        for base, exponent in factors:
            if exponent < 0 and can_divide:
                below.append(self.power(self.base(base), negated(exponent)))
            else:
                above.append(self.power(self.base(base), exponent))
        if term.coefficient < 0:
            above = self.with_minus_sign(above or [_ONE])
        return call("div", _product(above), _product(below)) if below else _product(above)

    def with_named_constants(self, term: Term) -> Term:
        """Those that the coefficient is a plain multiple of become factors. A blank keeps them apart from columns."""
        if not (plain := as_named_multiple(abs(term.coefficient), self.numbers)):
            return term
        rest = plain.numerator / plain.denominator * math.pi**plain.pi_power
        signs = math.prod(math.copysign(1, dict(self.numbers.named)[name]) ** power for name, power in plain.named)
        coefficient = math.copysign(math.sqrt(rest) if plain.is_root else rest, term.coefficient * signs)
        # A claim is marked on one number, which is the named one only if it stands alone.
        is_marked = self.claims and isinstance(term.coefficient, Claimed) and rest == 1
        named = [
            Factor(" " * (1 + (is_marked and not place)) + name, Exact(power))
            for place, (name, power) in enumerate(plain.named)
        ]
        return Term(type(term.coefficient)(coefficient), (*named, *term.factors))

    def with_minus_sign(self, parts: list[Node]) -> list[Node]:
        first = parts[0]
        if isinstance(first, Constant) and first.name is None:
            return [Constant(-first.value, first.fixed, first.estimate and -first.estimate), *parts[1:]]
        if allows(self.functions, "neg"):
            return [call("neg", first), *parts[1:]]
        return [Constant(-1.0, fixed=True), *parts]

    def coefficient(self, term: Term, is_exponent: bool) -> tuple[list[Node], list[Node]]:
        """The coefficient's size, as the numbers to put above and below the fraction line."""
        number, size = term.coefficient, abs(term.coefficient)
        if self.numbers.are_whole and isinstance(number, Exact) and (fraction := as_fraction(size)):
            return [Constant(float(fraction.numerator), True)], [Constant(float(fraction.denominator), True)] * (
                fraction.denominator > 1
            )
        plain = as_plain_number(size) if isinstance(number, Exact) else None
        is_recurring = plain and _digits(size) > 8 and (plain.rarity < 30 or _digits(1 / size) > 8)
        if plain and plain.is_root and "sqrt" in self.functions:
            root = call("sqrt", self.term(Term(type(number)(size ** (2 if plain.pi_power > 0 else -2))), False))
            return ([root], []) if plain.pi_power > 0 else ([], [root])
        if plain and not plain.is_root and (plain.pi_power or is_recurring):
            above = [self.number(type(number)(plain.numerator), 1)] if plain.numerator > 1 else []
            below = [self.number(type(number)(plain.denominator), 1)] if plain.denominator > 1 else []
            if plain.pi_power:
                pi = self.power(PI, Exact(abs(plain.pi_power)))
                if self.claims and pi is PI and not (above or below):
                    pi = Constant(PI.value, fixed=True, estimate=PI.value, name="pi")
                (above if plain.pi_power > 0 else below).append(pi)
            return above, below
        if any(factor.exponent > 0 for factor in term.factors) and size not in (0, 1):
            is_peak_width = is_exponent and size < 1 and [factor.exponent for factor in term.factors] == [2]
            is_unit_fraction = plain and plain.rarity == plain.denominator < 10
            if is_peak_width or is_unit_fraction or _digits(1 / size) < _digits(size) - 3:
                return [], [self.number(number, -1)]
        return [self.number(number, 1)], []

    def number(self, number: float, power: int) -> Node:
        """The number's size, or its reciprocal."""
        value = abs(number) if power == 1 else shortest_decimal(1 / abs(number), 4e-16 / abs(number))[0]
        is_claim = self.claims and isinstance(number, Claimed)
        return Constant(float(value), isinstance(number, Exact), float(value) if is_claim else None)

    def base(self, base: str | Applied | Sum) -> Node:
        if isinstance(base, str) and base.startswith(" "):
            value = dict(self.numbers.named)[base.strip()]
            return Constant(value, True, value if base.startswith("  ") else None, base.strip())
        if isinstance(base, str):
            return Variable(base)
        if isinstance(base, Sum):
            return self.sum(base)
        return Call(base.function, tuple(self.sum(argument, base.function) for argument in base.arguments))

    def power(self, base: Node, exponent: float) -> Node:
        if not isinstance(exponent, Exact):
            return call("pow", base, Constant(exponent))
        if exponent == 1:
            return base
        is_claim = self.claims and "pow" in self.functions and not (isinstance(base, Constant) and base.name)
        for function, its_exponent in (("sqrt", 0.5), ("cbrt", 1 / 3), ("square", 2)):
            if exponent == its_exponent and function in self.functions and not (is_claim and exponent == 2):
                return call(function, base)
        is_fraction = exponent % 1 if self.numbers.are_whole else not is_claim and _digits(abs(exponent)) > 8
        if "pow" in self.functions and "div" in self.functions and is_fraction:
            return call("pow", base, self.term(Term(exponent), is_exponent=False))  # a fraction such as 1/3
        if "pow" in self.functions or exponent < 0 or exponent % 0.5:
            return call("pow", base, Constant(float(exponent), True, float(exponent) if is_claim else None))
        if exponent % 1:
            return _product([*([self.power(base, Exact(exponent - 0.5))] if exponent > 1 else []), call("sqrt", base)])
        if exponent % 2 == 0 and "square" in self.functions:
            return call("square", self.power(base, Exact(exponent / 2)))
        return call("mul", self.power(base, Exact(exponent - 1)), base)
