"""Readability of a sum of products: the cost function that rewriting minimises."""

import math
from collections.abc import Callable, Collection
from dataclasses import dataclass
from functools import lru_cache

from gpstudio.expression.algebra import Exact, Sum, inner_sums
from gpstudio.expression.plain_numbers import ANY_NUMBERS, NumberRules, as_plain_number

SAME_NUMBER = 1e-8
FORBIDDEN = 1e6  # the penalty on a form that breaks a constraint
_FITTED_NUMBER_WEIGHT = 2.5  # nodes that a reader would accept to be rid of one arbitrary number


@dataclass(frozen=True)
class Rules:
    functions: Collection[str]
    positive: Collection[str]  # variables that are known to be above zero
    numbers: NumberRules = ANY_NUMBERS
    measured: Collection[str] = ()  # variables with a unit, which under strict units can have no fitted exponent
    penalty: Callable[[Sum], float] | None = None  # what the user's constraints add to a whole form's weight

    def permits(self, form: Sum) -> bool:
        return self.penalty is None or self.penalty(form) < FORBIDDEN


def weight(form: Sum, rules: Rules, is_denominator: bool = False) -> float:
    """About the number of nodes as written, with surcharges for arbitrary numbers and for fractions in fractions."""
    total = len(form.terms) - 1.0
    for coefficient, factors in form.terms:
        total += number_weight(coefficient) + len(factors) - 1
        if all(factor.exponent < 0 for factor in factors):
            total += 2 * is_unit(coefficient)  # the 1 has to be written
        if is_denominator and factors and all(factor.exponent < 0 for factor in factors):
            total += 2 + sum(_exponent_weight(factor.exponent, rules) + 0.5 for factor in factors)
        for factor in factors:
            is_brackets = isinstance(factor.base, Sum)
            total += sum(weight(inner, rules, is_brackets and factor.exponent < 0) for inner in inner_sums(factor))
            total += _exponent_weight(factor.exponent, rules) + (0.0 if is_brackets else 1.1)
    return total


def is_unit(number: float) -> bool:
    return abs(abs(number) - 1) < SAME_NUMBER


@lru_cache(4096)
def number_weight(number: float) -> float:
    if is_unit(number) or number == 0:
        return 0.0
    if plain := as_plain_number(abs(number), SAME_NUMBER):
        return 2.0 + _FITTED_NUMBER_WEIGHT * min(plain.rarity / 100, 0.8)
    # Of two spellings of exact data, the one with short decimals is the one that it was made from.
    is_short = any(abs(float(f"{value:.5g}") - value) <= 1e-11 * abs(value) for value in (number, 1 / number))
    return 2.0 + _FITTED_NUMBER_WEIGHT - 1.8 * is_short


def _exponent_weight(exponent: float, rules: Rules) -> float:
    if "pow" not in rules.functions and exponent < 0 and "div" not in rules.functions:
        return math.inf
    if not isinstance(exponent, Exact):
        return 2.0 + _FITTED_NUMBER_WEIGHT
    if "pow" not in rules.functions and abs(exponent) > 2:
        return 2.0 * (abs(exponent) - 1)
    return {1.0: 0.0, 0.5: 1.0, 2.0: 1.5}.get(abs(exponent), 2.0)
