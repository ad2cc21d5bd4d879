"""Numbers in one unit, restated in another."""

import math
import re
from typing import NamedTuple

from gpstudio.data.columns.units import Unit, dimension_of, read_unit

# How many of its own degrees each scale's zero lies above absolute zero.
_ZEROS = {"degree_Celsius": 273.15, "degree_Fahrenheit": 459.67, "degree_Reaumur": 218.52}
_ANGLE = re.compile(r"(?:radian|degree|grade|arcminute|arcsecond|turn)$|^revolutions_")


class Conversion(NamedTuple):
    factor: float = 1.0
    offset: float = 0.0  # added after the factor


def conversion(source: str, wanted: str) -> Conversion | None:
    """None if they measure different things. A unit of temperature on its own is a scale, not a difference."""
    old, new = read_unit(source), read_unit(wanted)
    if old == new:
        return Conversion()
    # An angle has no dimension, yet Hz would pass for rad/s, and be wrong by 2π.
    if dimension_of(old) != dimension_of(new) or _angles(old) != _angles(new):
        return None
    try:
        factor = _size(old) / _size(new)
    except ArithmeticError:
        return None
    factor = float(f"{factor:.15g}")  # so that a litre is exactly a thousand millilitres
    return Conversion(factor, _zero(old) * factor - _zero(new))


def _size(unit: Unit) -> float:
    return math.prod(math.pow(symbol.factor, power) for symbol, power in unit.items())


def _angles(unit: Unit) -> float:
    return sum(power for symbol, power in unit.items() if _ANGLE.search(symbol.name))


def _zero(unit: Unit) -> float:
    return _ZEROS.get(next(iter(unit)).name, 0.0) if list(unit.values()) == [1] else 0.0
