"""exp, log, sin, cos and powers of whole blocks, to within a few units in the last place.

Numba has no vector maths library, so each is a range reduction followed by a polynomial.
"""

import math

import numpy as np
from numpy.polynomial import Chebyshev, Polynomial

from gpstudio.kernels.blocks import (
    Block,
    any_true,
    binary_exponent,
    magnitude,
    mantissa,
    multiply_add,
    nearest_whole,
    polynomial,
    power_of_two,
    where,
)
from gpstudio.kernels.compilation import inline_kernel

# Beyond this the reduction in `shifted_sine` runs out of digits.
LARGEST_REDUCIBLE_ANGLE = 1e12
MODERATE_EXPONENT = 700.0

# Each constant as a sum of doubles, since one double's 53 bits do not survive a range reduction.
_LN2 = (0.6931471805599453, 2.3190468138462996e-17)
_PI = (3.141592653589793, 1.2246467991473532e-16, -2.9947698097183397e-33)


def _economised(taylor: list[float], low: float, high: float, count: int) -> tuple[float, ...]:
    """Fewer coefficients that do as well on an interval: each top term is traded for a tiny Chebyshev polynomial."""
    series = np.array(taylor)
    while len(series) > count:
        chebyshev = Chebyshev.basis(len(series) - 1, [low, high]).convert(kind=Polynomial).coef
        series = (series - series[-1] / chebyshev[-1] * chebyshev)[:-1]
    return (taylor[0], *series[1:].tolist())  # the first stays exact, so that exp(0) is 1


_EXP_SERIES = _economised([1 / math.factorial(power) for power in range(15)], -0.347, 0.347, 12)
_ATANH_SERIES = _economised([2 / power for power in range(1, 24, 2)], 0.0, 0.0295, 8)
_SINE_SERIES = _economised([(-1) ** index / math.factorial(2 * index + 1) for index in range(12)], 0.0, 2.47, 9)
_SUBNORMAL_BOOST = 64


@inline_kernel
def strictly(result: Block, argument: Block) -> Block:
    """The result, made undefined where the argument is. Zero times infinity is NaN."""
    return multiply_add(argument, 0.0, result)


@inline_kernel
def _exp_of_remainder(argument: Block, doublings: Block) -> Block:
    return polynomial(multiply_add(doublings, -_LN2[1], multiply_add(doublings, -_LN2[0], argument)), _EXP_SERIES)


@inline_kernel
def moderate_exp(argument: Block) -> Block:
    """The very same as `exp`, sooner, for arguments within MODERATE_EXPONENT of zero."""
    doublings = nearest_whole(argument * (1 / _LN2[0]))
    return _exp_of_remainder(argument, doublings) * power_of_two(doublings)


@inline_kernel
def exp(argument: Block) -> Block:
    bounded = where(argument < -750.0, -750.0, where(argument > 750.0, 750.0, argument))
    doublings = nearest_whole(bounded * (1 / _LN2[0]))
    # Two half steps, so that the result can overflow or fade into the subnormals as it should.
    half = nearest_whole(doublings * 0.5)
    return strictly(
        _exp_of_remainder(bounded, doublings) * power_of_two(half) * power_of_two(doublings - half), argument
    )


@inline_kernel
def log(argument: Block) -> Block:
    is_tiny = argument < 1e-300
    normal = where(is_tiny, argument * 2.0**_SUBNORMAL_BOOST, argument)
    doublings = binary_exponent(normal) - where(is_tiny, _SUBNORMAL_BOOST, 0.0)
    fraction = mantissa(normal)
    is_high = fraction > math.sqrt(2.0)
    fraction = where(is_high, fraction * 0.5, fraction)
    doublings = where(is_high, doublings + 1.0, doublings)
    ratio = (fraction - 1.0) / (fraction + 1.0)
    result = multiply_add(doublings, _LN2[0], ratio * polynomial(ratio * ratio, _ATANH_SERIES))
    return strictly(where(argument > 0.0, result, math.nan), argument)


@inline_kernel
def sign_of_parity(whole: Block) -> Block:
    """1 for an even number and -1 for an odd one."""
    half = whole * 0.5
    return where(half == nearest_whole(half), 1.0, -1.0)


@inline_kernel
def shifted_sine(angle: Block, half_turns: float) -> Block:
    """sin(angle + half_turns*pi): the sine for 0 and the cosine for 0.5."""
    nearest_zero = nearest_whole(multiply_add(angle, 1 / _PI[0], half_turns))
    steps = half_turns - nearest_zero
    remainder = multiply_add(steps, _PI[2], multiply_add(steps, _PI[1], multiply_add(steps, _PI[0], angle)))
    return sign_of_parity(nearest_zero) * remainder * polynomial(remainder * remainder, _SINE_SERIES)


@inline_kernel
def log_magnitude(base: Block) -> Block:
    """log|base|, and 0 at 0. It is the half of a power that stays the same while the exponent is fitted."""
    return log(where(base == 0.0, 1.0, magnitude(base)))


@inline_kernel
def power(base: Block, exponent: Block, log_of_base: Block) -> Block:
    """As NumPy's: a negative base needs a whole exponent, and 0**0 is 1."""
    size = exp(exponent * log_of_base)
    if not any_true(where(base > 0.0, base - nearest_whole(base), 0.0) == 0.0):
        return size
    if_negative = where(exponent == nearest_whole(exponent), sign_of_parity(exponent), math.nan)
    if_zero = where(exponent > 0.0, 0.0, where(exponent == 0.0, 1.0, math.nan))
    # A whole power of a whole number must come out whole, since it may be an exponent or be compared.
    fractions = magnitude(base - nearest_whole(base)) + magnitude(magnitude(nearest_whole(exponent)) - exponent)
    return where(fractions == 0.0, nearest_whole(size), size) * where(
        base > 0.0, 1.0, where(base < 0.0, if_negative, if_zero)
    )
