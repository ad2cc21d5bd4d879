"""Snapping: fixing the numbers of a fitted form at plain values, wherever its data cannot tell the difference."""

import math
from collections.abc import Callable
from enum import Enum, auto
from functools import reduce
from typing import NamedTuple

import numpy as np

from gpstudio.expression.algebra import Applied, Claimed, Exact, Factor, Sum, Term, transformed
from gpstudio.expression.plain_numbers import NumberRules, shortest_decimal
from gpstudio.expression.readability import Rules
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, free_constants
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.least_squares import pin_parameter

# How many standard errors away a value may lie. Losing a term or an exponent is worth more than rounding a number.
_REACH_TO_SIMPLIFY = 2.8
_REACH_TO_ROUND = 2.0
# Round only where a plain number would seldom lie within reach by luck.
_LUCK = 0.03
_LUCK_OF_EXPONENTS = 0.25
_EXACT_DIGITS = 8
_RESOLVED_ROWS = 30  # an error in the target itself is smooth, so more rows than these do not average it out
_ROUNDING = 2e-15  # no constant is known better than this share of itself


class NumberRole(Enum):
    COEFFICIENT = auto()
    EXPONENT = auto()


class FittedForm(NamedTuple):
    form: Sum
    loss: float


def allowance(problem: Problem, loss: float, number_count: int) -> float:
    """The rise in loss that moving a number by one standard error causes."""
    return max(
        loss / max(problem.row_count - number_count, 1), 10 * problem.exact_loss, problem.resolved_loss / _RESOLVED_ROWS
    )


def snap(form: Sum, problem: Problem, rules: Rules, round_coefficients: bool) -> FittedForm:
    """Fit the form, drop needless terms, and snap exponents and perhaps coefficients, most certain first."""
    roles: list[NumberRole] = []
    fit = problem.fit(_literal_tree(form, roles))
    if not math.isfinite(fit.error):
        return FittedForm(form, math.inf)
    numbers: list[float] = [constant.value for constant in free_constants(fit.tree)]
    unsnapped = FittedForm(_with_numbers(form, numbers), fit.error)
    variance = allowance(problem, fit.error, len(numbers))
    is_exact = fit.error < problem.tidy_exact_loss
    relative, covariance = np.array(numbers) / fit.units, fit.covariance * variance
    # A term that has died away on every row has no slope, and nor has a threshold. Only trying tells them apart.
    for index in np.flatnonzero(np.diag(covariance) == 0).tolist():
        without = _simplified(form, [*numbers[:index], Exact(0.0), *numbers[index + 1 :]])
        is_shorter = roles[index] is NumberRole.COEFFICIENT and without.terms and rules.permits(without)
        if is_shorter and problem.fit(_literal_tree(without, []), steps=0).error <= fit.error + variance:
            return snap(without, problem, rules, round_coefficients)
    snapped: dict[int, float] = {}
    needed: set[int] = set()  # by a constraint, so they stay as they are
    while True:
        offers = []
        for index, role in enumerate(roles):
            if index not in snapped and index not in needed and covariance[index, index] > 0:
                unit = float(fit.units[index])
                value, error = float(relative[index]) * unit, math.sqrt(covariance[index, index]) * unit
                error = max(error, _ROUNDING * abs(value))
                if offer := _offer(value, error, role, rules.numbers, round_coefficients, is_exact):
                    offers.append((offer[0], index, offer[1]))
        if not offers:
            break
        _, index, snapped[index] = min(offers)
        if rules.penalty and not rules.permits(_simplified(form, [snapped.get(*pair) for pair in enumerate(numbers)])):
            del snapped[index]
            needed.add(index)
            continue
        pin_parameter(relative, covariance, len(roles), index, snapped[index] / fit.units[index])
    if not snapped:
        return unsnapped
    numbers = [snapped.get(index, value) for index, value in enumerate((relative * fit.units).tolist())]
    simpler = _simplified(form, numbers)
    refit = problem.fit(_literal_tree(simpler, []))
    # The covariance foresees the loss only to first order.
    if not refit.error <= fit.error + variance * _REACH_TO_SIMPLIFY**2 * (len(snapped) + 1):
        return unsnapped
    return FittedForm(_with_numbers(simpler, [constant.value for constant in free_constants(refit.tree)]), refit.error)


def _simplified(form: Sum, numbers: list[float]) -> Sum:
    return transformed(_with_numbers(form, numbers), lambda unchanged: unchanged)


def _offer(
    value: float, error: float, role: NumberRole, numbers: NumberRules, round_coefficients: bool, is_exact: bool
) -> tuple | None:
    """The plain value to give a number, if any, after a rank: lower ranks are taken first."""
    if not (math.isfinite(value) and 0 < error < math.inf):
        return None
    whole = round(value) if role is NumberRole.EXPONENT else 0
    if abs(value - whole) < _REACH_TO_SIMPLIFY * error:
        return (0, abs(value - whole) / error), Claimed(whole)
    if role is NumberRole.COEFFICIENT and not round_coefficients:
        return None
    luck = _LUCK_OF_EXPONENTS if role is NumberRole.EXPONENT else _LUCK
    width = 2 * _REACH_TO_ROUND * error / abs(value)
    plausible = [
        number
        for number in numbers.near(abs(value), _REACH_TO_ROUND * error)
        if number.rarity * width < luck * (3 if number.rarity == 1 or number.named else 1)
        and (role is NumberRole.COEFFICIENT or (number.pi_power == 0 and number.denominator <= 4 and not number.named))
        and (is_exact or number.rarity <= 12)
    ]
    if plausible:
        plainest = min(plausible, key=lambda number: number.rarity)
        return (1, plainest.rarity), Claimed(math.copysign(plainest.value, value))
    if is_exact:
        # Exact data was made with short decimals, which rounding error has blurred. They stay fitted constants.
        decimal, digits = shortest_decimal(value, _REACH_TO_ROUND * error)
        divisor, divisor_digits = shortest_decimal(1 / value, _REACH_TO_ROUND * error / abs(value) / abs(value))
        if min(digits, divisor_digits) <= _EXACT_DIGITS and width * 10 ** min(digits, divisor_digits) < luck:
            return (2, min(digits, divisor_digits)), Exact(decimal if digits <= divisor_digits + 3 else 1 / divisor)
    return None


def _literal_tree(form: Sum, roles: list[NumberRole]) -> Node:
    """A tree with one free constant for each fitted number, in the order of `_with_numbers`. Their roles are listed."""

    def number(value: float, role: NumberRole) -> Constant:
        if not isinstance(value, Exact):
            roles.append(role)
        return Constant(float(value), fixed=isinstance(value, Exact))

    def of_factor(factor: Factor) -> Node:
        base = factor.base
        if isinstance(base, Applied):
            tree: Node = Call(base.function, tuple([of_sum(argument) for argument in base.arguments]))
        else:
            tree = Variable(base) if isinstance(base, str) else of_sum(base)
        is_plain = factor.exponent == 1 and isinstance(factor.exponent, Exact)
        return tree if is_plain else call("pow", tree, number(factor.exponent, NumberRole.EXPONENT))

    def of_term(term: Term) -> Node:
        parts = [number(term.coefficient, NumberRole.COEFFICIENT), *map(of_factor, term.factors)]
        return reduce(lambda left, right: call("mul", left, right), parts)

    def of_sum(inner: Sum) -> Node:
        terms = [of_term(term) for term in inner.terms] or [Constant(0.0, fixed=True)]
        return reduce(lambda left, right: call("add", left, right), terms)

    return of_sum(form)


def _with_numbers(form: Sum, numbers: list[float]) -> Sum:
    remaining = iter(numbers)
    return map_numbers(form, lambda number, role: number if isinstance(number, Exact) else next(remaining))


def map_numbers(form: Sum, change: Callable[[float, NumberRole], float]) -> Sum:
    def of_factor(factor: Factor) -> Factor:
        base = factor.base
        if isinstance(base, Applied):
            base = Applied(base.function, tuple([map_numbers(argument, change) for argument in base.arguments]))
        elif isinstance(base, Sum):
            base = map_numbers(base, change)
        return Factor(base, change(factor.exponent, NumberRole.EXPONENT))

    return Sum(
        tuple(
            [Term(change(term[0], NumberRole.COEFFICIENT), tuple(map(of_factor, term.factors))) for term in form.terms]
        )
    )
