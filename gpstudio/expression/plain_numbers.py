"""The numbers that people write: whole ones, simple fractions, and those times a power of pi."""

import math
from bisect import bisect_left, bisect_right
from functools import cache
from typing import NamedTuple

_LARGEST_PART = 32
_RARITY_OF_PI = {0.0: 1, 1.0: 3, -1.0: 3, 2.0: 12, -2.0: 12, 3.0: 60, -3.0: 60}
_RARITY_OF_ROOT = 20


class PlainNumber(NamedTuple):
    """numerator/denominator * pi**pi_power, or the square root of that."""

    value: float
    rarity: int  # roughly how many numbers of about its size are at least as plain
    numerator: int
    denominator: int
    pi_power: float
    is_root: bool = False


@cache
def _table() -> tuple[list[float], list[PlainNumber]]:
    numbers = []
    for numerator in range(1, _LARGEST_PART + 1):
        for denominator in range(1, _LARGEST_PART + 1):
            if math.gcd(numerator, denominator) > 1 or min(numerator, denominator) > 9:
                continue
            for pi_power, pi_rarity in _RARITY_OF_PI.items():
                value = numerator / denominator * math.pi**pi_power
                rarity = numerator * denominator * pi_rarity
                numbers.append(PlainNumber(value, rarity, numerator, denominator, pi_power))
                if abs(pi_power) == 1 and numerator * denominator <= 8:
                    root = math.sqrt(value)
                    numbers.append(PlainNumber(root, rarity * _RARITY_OF_ROOT, numerator, denominator, pi_power, True))
    numbers.sort()
    return [number.value for number in numbers], numbers


def plain_numbers_near(magnitude: float, distance: float) -> list[PlainNumber]:
    values, numbers = _table()
    return numbers[bisect_left(values, magnitude - distance) : bisect_right(values, magnitude + distance)]


def as_plain_number(magnitude: float, tolerance: float = 1e-14) -> PlainNumber | None:
    return min(plain_numbers_near(magnitude, tolerance * magnitude), key=lambda number: number.rarity, default=None)


def shortest_decimal(value: float, distance: float) -> tuple[float, int]:
    """The number with the fewest significant digits within a distance of the value, and how many those are."""
    for digits in range(1, 17):
        rounded = float(f"{value:.{digits}g}")
        if abs(rounded - value) <= distance:
            return rounded, digits
    return value, 17
