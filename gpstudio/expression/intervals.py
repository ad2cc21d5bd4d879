"""Interval arithmetic on arrays: for each function, bounds on all that it can give for arguments within bounds.

Every end is rounded outwards, unless it is plainly exact. An infinite end says that the function may be unbounded or
undefined there, so finite ends prove that it is neither. Call these with NumPy's warnings off.
"""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import partial, reduce
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.functions import FUNCTIONS

_ROUNDING = 2.0**-52
_LIBRARY_ERROR = 2.0**-44  # relative; many times what the maths libraries promise
_UNDERFLOW = 1e-300
_BULK = 200  # intervals
_TURN_OF_GAMMA, _LEAST_GAMMA = (1.4616, 1.4617), 0.8856031944  # on the positive numbers


class Interval(NamedTuple):
    low: FloatArray
    high: FloatArray

    @property
    def is_finite(self) -> BoolArray:
        return np.isfinite(self.low) & np.isfinite(self.high)

    @property
    def holds_zero(self) -> BoolArray:
        return (self.low <= 0) & (self.high >= 0)


def exactly(value: float | FloatArray) -> Interval:
    return Interval(np.asarray(value, float), np.asarray(value, float))


_ZERO = exactly(0.0)
_ANYTHING = Interval(np.array(-math.inf), np.array(math.inf))


def _chosen(condition: BoolArray, then: Interval, otherwise: Interval) -> Interval:
    return Interval(np.where(condition, then.low, otherwise.low), np.where(condition, then.high, otherwise.high))


def _hull(*parts: Interval) -> Interval:
    return Interval(reduce(np.minimum, (one.low for one in parts)), reduce(np.maximum, (one.high for one in parts)))


def _around(value: FloatArray, is_exact: BoolArray, error: float) -> Interval:
    """Of a rounded result. Rounding keeps a sign, even that of a zero which it has underflowed to."""
    size = np.abs(value)
    below = np.maximum(np.minimum(size, 1 / _UNDERFLOW) * (1 - error) - _UNDERFLOW, 0.0)
    sizes = _chosen(
        is_exact & (size < math.inf), Interval(size, size), Interval(below, size * (1 + error) + _UNDERFLOW)
    )
    return _chosen(np.signbit(value), negative(sizes), sizes)


def _widened(low: FloatArray, high: FloatArray) -> Interval:
    return Interval(low - 2 * _ROUNDING * np.abs(low), high + 2 * _ROUNDING * np.abs(high))


def _is_trivial(value: FloatArray) -> BoolArray:
    return (value == 0) | (np.abs(value) == 1)


def _ends(interval: Interval, other: Interval) -> tuple[FloatArray, FloatArray]:
    """The four pairs of ends, along a new first axis."""
    a, b, c, d = np.broadcast_arrays(*interval, *other)
    return np.array([a, a, b, b]), np.array([c, d, c, d])


def _over_ends(bounds: Interval) -> Interval:
    return Interval(bounds.low.min(axis=0), bounds.high.max(axis=0))


def negative(a: Interval) -> Interval:
    return Interval(-a.high, -a.low)


def _sum_towards(a: FloatArray, b: FloatArray, direction: float) -> FloatArray:
    """Knuth's two-sum tells which way the sum was rounded."""
    total = a + b
    rest = total - a
    is_safe = ((a - (total - rest)) + (b - rest)) * direction <= 0
    return np.where(is_safe, total, np.nextafter(total, direction * math.inf))


def add(a: Interval, b: Interval) -> Interval:
    if max(a.low.size, b.low.size) >= _BULK:  # a sum that is zero, or underflows, is exact
        low, high = a.low + b.low, a.high + b.high
        if low.max() < math.inf and high.min() > -math.inf:
            return _widened(low, high)
    return Interval(_sum_towards(a.low, b.low, -1.0), _sum_towards(a.high, b.high, 1.0))


def subtract(a: Interval, b: Interval) -> Interval:
    return add(a, negative(b))


def _in_bulk(operation: np.ufunc, a: Interval, b: Interval) -> Interval | None:
    """Several times faster, since it looks for no exact ends but zero. None for few, or if any is a special case."""
    if max(a.low.size, b.low.size) < _BULK:
        return None
    with suppress(FloatingPointError), np.errstate(all="raise"):
        ends = [operation(left, right) for left in a for right in b]
        return _widened(reduce(np.minimum, ends), reduce(np.maximum, ends))
    return None


def multiply(a: Interval, b: Interval) -> Interval:
    if product := _in_bulk(np.multiply, a, b):
        return product
    left, right = _ends(a, b)
    products = np.where((left == 0) | (right == 0), 0.0, left * right)  # an infinite end is never reached
    return _over_ends(_around(products, _is_trivial(left) | _is_trivial(right), 2 * _ROUNDING))


def _divide(a: Interval, b: Interval) -> Interval:
    if not b.holds_zero.any() and (quotient := _in_bulk(np.divide, a, b)):
        return quotient
    # A divisor that ends at zero leaves the quotient its sign.
    left, right = _ends(a, Interval(np.where(b.low == 0, 0.0, b.low), np.where(b.high == 0, -0.0, b.high)))
    is_zero = (left == 0) | np.isinf(right)
    is_exact = is_zero | _is_trivial(right) | (left == right)
    quotients = _over_ends(_around(np.where(is_zero, 0.0, left / right), is_exact, 2 * _ROUNDING))
    is_zero_over_zero = (a.low == 0) & (a.high == 0)
    return _chosen(b.holds_zero & (((b.low == 0) == (b.high == 0)) | is_zero_over_zero), _ANYTHING, quotients)


def _absolute(a: Interval) -> Interval:
    return Interval(np.maximum(np.maximum(a.low, -a.high), 0.0), np.maximum(-a.low, a.high))


def _square(a: Interval) -> Interval:
    sizes = np.array(np.broadcast_arrays(*_absolute(a)))
    return _over_ends(_around(sizes * sizes, _is_trivial(sizes), 2 * _ROUNDING))


def _between_ends(name: str, a: Interval, reach: tuple[float, float] = (-math.inf, math.inf)) -> Interval:
    """Of a function that does not turn within the interval, and never leaves `reach`."""
    ends = np.array(np.broadcast_arrays(*a))
    values = FUNCTIONS[name].definition(ends)
    bounds = _over_ends(_around(values, _is_trivial(ends) & _is_trivial(values), _LIBRARY_ERROR))
    is_outside_domain = np.isnan(values).any(axis=0)
    return _chosen(
        np.asarray(is_outside_domain), _ANYTHING, Interval(bounds.low.clip(*reach), bounds.high.clip(*reach))
    )


def _power(base: Interval, exponent: Interval) -> Interval:
    is_whole = (exponent.low == exponent.high) & (exponent.low % 1 == 0)

    def of_sizes(sizes: Interval) -> Interval:
        left, right = _ends(sizes, exponent)
        left = np.abs(left)
        return _over_ends(_around(left**right, _is_trivial(left) | (right == 0) | (right == 1), _LIBRARY_ERROR))

    if not (base.low < 0).any():
        return of_sizes(base)
    above = of_sizes(Interval(np.maximum(base.low, 0.0), np.maximum(base.high, 0.0)))
    below = of_sizes(Interval(np.maximum(-base.high, 0.0), np.maximum(-base.low, 0.0)))
    below = _chosen(np.asarray(exponent.low % 2 == 1), negative(below), below)
    signed = _chosen(base.high > 0, _hull(below, above), below)
    return _chosen(base.low >= 0, above, _chosen(is_whole, signed, _ANYTHING))


def _passes(a: Interval, place: float, period: float) -> BoolArray:
    """Whether it may hold `place` plus some whole number of periods."""
    low, high = (a.low - place) / period, (a.high - place) / period
    doubt = 8 * _ROUNDING * (1 + np.abs(low) + np.abs(high))
    return ~(np.ceil(low - doubt) > high + doubt)


def _wave(name: str, crest: float, a: Interval) -> Interval:
    ends = _between_ends(name, a, (-1.0, 1.0))
    return Interval(
        np.where(_passes(a, crest + math.pi, math.tau), -1.0, ends.low),
        np.where(_passes(a, crest, math.tau), 1.0, ends.high),
    )


def _gamma(a: Interval) -> Interval:
    """Only of positive numbers. Below them it has one pole after another."""
    ends, turns = _between_ends("gamma", a), (a.low <= _TURN_OF_GAMMA[1]) & (a.high >= _TURN_OF_GAMMA[0])
    return _chosen(a.low > 0, Interval(np.where(turns, _LEAST_GAMMA, ends.low), ends.high), _ANYTHING)


def _polygamma(order: Interval, a: Interval) -> Interval:
    """The derivatives of log(gamma). None of them turns on the positive numbers."""
    from scipy.special import polygamma

    values = polygamma(int(order.low), np.array(np.broadcast_arrays(*a)))
    bounds = _over_ends(_around(values, np.array(False), _LIBRARY_ERROR))
    near_its_zero = Interval(np.array(-_LIBRARY_ERROR), np.array(_LIBRARY_ERROR))
    return _chosen(a.low > 0, add(bounds, near_its_zero), _ANYTHING)


def _step(a: Interval, b: Interval) -> Interval:
    return Interval(np.where(a.low > b.high, 1.0, 0.0), np.where(a.high > b.low, 1.0, 0.0))


def _spike(a: Interval, b: Interval) -> Interval:
    """The slope of the step `a > b`, which is without bound where it may jump."""
    step = _step(a, b)
    return Interval(np.zeros_like(step.low), np.where(step.low < step.high, math.inf, 0.0))


def _if_positive(condition: Interval, then: Interval, otherwise: Interval) -> Interval:
    return _chosen(condition.low > 0, then, _chosen(condition.high > 0, _hull(then, otherwise), otherwise))


def _protected(divisor: Interval, plain: Interval) -> Interval:
    is_zero = (divisor.low == 0) & (divisor.high == 0)
    return _chosen(is_zero, _ZERO, _chosen(divisor.holds_zero, _ANYTHING, plain))


def _monotonic(name: str, least: float = -math.inf, most: float = math.inf) -> Callable[[Interval], Interval]:
    return partial(_between_ends, name, reach=(least, most))


SPIKE, POLYGAMMA = "spike", "polygamma"  # no formula holds these, but a derivative may

ENCLOSURES: dict[str, Callable[..., Interval]] = {
    "add": add,
    "sub": subtract,
    "mul": multiply,
    "div": _divide,
    "neg": negative,
    "pow": _power,
    "square": _square,
    "sqrt": _monotonic("sqrt", 0.0),
    "cbrt": _monotonic("cbrt"),
    "exp": _monotonic("exp", 0.0),
    "log": _monotonic("log"),
    "tanh": _monotonic("tanh", -1.0, 1.0),
    "logistic": _monotonic("logistic", 0.0, 1.0),
    "sin": partial(_wave, "sin", math.pi / 2),
    "cos": partial(_wave, "cos", 0.0),
    "tan": lambda a: _chosen(_passes(a, math.pi / 2, math.pi), _ANYTHING, _between_ends("tan", a)),
    "asin": _monotonic("asin"),
    "acos": _monotonic("acos", 0.0),
    "atan": _monotonic("atan"),
    "sinh": _monotonic("sinh"),
    "cosh": lambda a: _between_ends("cosh", _absolute(a), (1.0, math.inf)),
    "erf": _monotonic("erf", -1.0, 1.0),
    "gamma": _gamma,
    "abs": _absolute,
    "min": lambda a, b: Interval(np.minimum(a.low, b.low), np.minimum(a.high, b.high)),
    "max": lambda a, b: Interval(np.maximum(a.low, b.low), np.maximum(a.high, b.high)),
    "greater": _step,
    "if": _if_positive,
    "hinge": lambda a: Interval(np.maximum(a.low, 0.0), np.maximum(a.high, 0.0)),
    "pdiv": lambda a, b: _protected(b, _divide(a, b)),
    "rlog": lambda a: _protected(a, _between_ends("log", _absolute(a))),
    SPIKE: _spike,
    POLYGAMMA: _polygamma,
}
