"""A family of curves, and how it is written over a table's own columns."""

import math
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.names import new_identifier

ELAPSED = "t"  # in a formula, x counted from `origin_of` its column. Only a family that a shift leaves alone uses it.
_FAR_FROM_ZERO = 5.0  # in ranges of the column
_NAME = re.compile(r"[A-Za-z]\w*(?![\w(])")


class Usage(Enum):
    """How commonly a family is used, as its prior weight."""

    EVERYDAY = 32
    COMMON = 12
    SPECIAL = 4
    RARE = 1
    SYNONYM = 0  # another family, with other constants


class Role(Enum):
    """What a constant does, which gives its bounds and where to look for it. One with no role is a plain multiplier."""

    AMOUNT = auto()  # a positive multiplier
    RATE = auto()  # multiplies the input
    DECAY = auto()  # a positive rate
    ENERGY = auto()  # is divided by the input
    BARRIER = auto()  # a positive energy
    FREQUENCY = auto()
    PHASE = auto()
    PLACE = auto()  # of a peak or a step
    OFFSET = auto()  # is added to the input, and puts a pole outside the data
    WIDTH = auto()  # a distance along the input
    SCALE = auto()  # a positive value of the input
    POWER = auto()
    SHAPE = auto()  # a positive pure number
    SHARE = auto()  # between 0 and 1

    @property
    def is_positive(self) -> bool:
        return self not in (Role.RATE, Role.ENERGY, Role.PHASE, Role.PLACE, Role.OFFSET, Role.POWER)


@dataclass(frozen=True, eq=False)
class CurveFamily:
    name: str
    formula: str  # any name in it that is neither an input nor called is a constant
    usage: Usage
    roles: Mapping[str, Role]
    inputs: tuple[str, ...] = ("x",)
    partners: Mapping[str, str] = field(default_factory=dict)  # a constant's input, if that is not the first
    descending: tuple[str, ...] = ()  # constants that could swap places, largest first
    limit_at_zero: str | None = None  # where the formula itself is undefined at x = 0
    is_infinite_at_zero: bool = False
    is_symmetric: bool = False  # the order of its inputs makes no difference

    @cached_property
    def constants(self) -> tuple[str, ...]:
        return tuple(name for name in dict.fromkeys(_NAME.findall(self.formula)) if name not in (*self.inputs, ELAPSED))

    @property
    def usual_form(self) -> str:
        return _NAME.sub(lambda found: "x" if found[0] == ELAPSED else found[0], self.formula)

    def formula_on(self, first_input: FloatArray) -> str:
        """With its limit filled in, if the rows need that."""
        needs_limit = self.limit_at_zero and first_input.min(initial=math.inf) == 0
        return f"where(x > 0, {self.formula}, {self.limit_at_zero})" if needs_limit else self.formula

    def names_beside(self, columns: Collection[str]) -> dict[str, str]:
        """For each constant, a name that no column has, in either letter case."""
        taken = {name.casefold() for name in columns}
        return {
            name: new_identifier(f"{name}_fit", columns) if name.casefold() in taken else name
            for name in self.constants
        }

    def right_side(self, sources: Sequence[str], columns: Collection[str], first_input: FloatArray) -> str:
        """Of a target line, with its bounds. `sources` are the inputs as the line spells them."""
        origin = origin_of(first_input)
        elapsed = f"({sources[0]} {'-' if origin > 0 else '+'} {abs(origin):.15g})" if origin else sources[0]
        names = self.names_beside(columns) | dict(zip(self.inputs, sources, strict=True)) | {ELAPSED: elapsed}
        bounds = [
            f"0 < {name} < 1" if role is Role.SHARE else f"{name} > 0"
            for name, role in self.roles.items()
            if role.is_positive
        ]
        bounds += [" > ".join(self.descending)] if self.descending else []
        return _NAME.sub(lambda found: names[found[0]], ", ".join([self.formula_on(first_input), *bounds]))


def origin_of(values: FloatArray) -> float:
    """Zero, or a round number just before values that lie far from it, as calendar years do."""
    reach = float(np.ptp(values)) if len(values) else 0.0
    if not 0 < _FAR_FROM_ZERO * reach < np.abs(values).min(initial=math.inf):
        return 0.0
    decimals = -math.floor(math.log10(reach))
    return round(math.floor(values.min() * 10.0**decimals) / 10.0**decimals, decimals)
