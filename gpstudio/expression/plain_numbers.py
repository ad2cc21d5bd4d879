"""The numbers that people write: whole ones, simple fractions, and those times a power of pi."""

import math
from bisect import bisect_left, bisect_right
from dataclasses import dataclass
from fractions import Fraction
from functools import cache, lru_cache
from itertools import combinations, product
from typing import NamedTuple

_LARGEST_PART = 32
_RARITY_OF_PI = {0.0: 1, 1.0: 3, -1.0: 3, 2.0: 12, -2.0: 12, 3.0: 60, -3.0: 60}
_RARITY_OF_ROOT = 20
_RARITY_OF_PAIR = 3  # of named constants
_LARGEST_DENOMINATOR = 10_000


class PlainNumber(NamedTuple):
    """numerator/denominator * pi**pi_power, or the square root of that."""

    value: float
    rarity: int  # roughly how many numbers of about its size are at least as plain
    numerator: int
    denominator: int
    pi_power: float
    is_root: bool = False
    named: tuple[tuple[str, float], ...] = ()  # powers of the user's constants, which `value` includes


@dataclass(frozen=True)
class NumberRules:
    """What the constraints say about the numbers in a formula."""

    named: tuple[tuple[str, float], ...] = ()  # constants and their values, which are as plain as 1
    powers: tuple[float, ...] = (1.0,)  # that they may be raised to
    are_whole: bool = False  # a fraction is then written with whole numbers, and pi is not used

    @property
    def named_sizes(self) -> list[float]:
        """Of each power of one named constant."""
        return [size for size, _, named in _products(self) if len(named) == 1]

    def near(self, magnitude: float, distance: float) -> list[PlainNumber]:
        near = plain_numbers_near(magnitude, distance) + [
            plain._replace(value=plain.value * size, rarity=plain.rarity * rarity, named=named)
            for size, rarity, named in _products(self)
            for plain in plain_numbers_near(magnitude / size, distance / size)
        ]
        return [number for number in near if not (self.are_whole and number.pi_power)]


ANY_NUMBERS = NumberRules()


@lru_cache(maxsize=4)
def _products(numbers: NumberRules) -> list[tuple[float, int, tuple[tuple[str, float], ...]]]:
    """The size and rarity of each power of a named constant, and of each product of two."""
    products = []
    for chosen in (*combinations(numbers.named, 1), *combinations(numbers.named, 2)):
        for powers in product(numbers.powers, repeat=len(chosen)):
            pairs = list(zip(chosen, powers, strict=True))
            digits = sum(math.log10(abs(value)) * power for (_, value), power in pairs)
            is_real = all(value > 0 or power % 1 == 0 for (_, value), power in pairs)
            if is_real and all(abs(math.log10(abs(value)) * power) < 150 for (_, value), power in pairs) and digits:
                rarity = math.prod(1 if abs(power) == 1 else 2 for power in powers) * _RARITY_OF_PAIR ** len(pairs[1:])
                size = math.prod(abs(value) ** power for (_, value), power in pairs)
                products.append((size, rarity, tuple((name, power) for (name, _), power in pairs)))
    return products


@lru_cache(maxsize=4096)
def as_named_multiple(magnitude: float, numbers: NumberRules) -> PlainNumber | None:
    """Unless it is at least as plain without a named constant."""
    plainest = min(numbers.near(magnitude, 1e-14 * magnitude), key=lambda number: number.rarity, default=None)
    return plainest if plainest and plainest.named else None


def as_fraction(value: float) -> Fraction | None:
    """If it is one over a whole number, or has a small denominator."""
    fractions = [Fraction(value).limit_denominator(_LARGEST_DENOMINATOR)]
    fractions += [Fraction(1, round(1 / value))] if 1e-15 < abs(value) < 1 else []
    return next((one for one in fractions if abs(one - value) <= 1e-14 * abs(value)), None)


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
