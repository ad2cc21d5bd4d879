"""A formula and its derivatives in double-double arithmetic (Dekker, 1971), which carries about 32 digits.

Sums, products, quotients and whole powers are where terms cancel, so those are carried. Other functions are only as
good as a double, which disturbs a fit no more than the rounding of its data does.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import SLOPE_NAMES, slopes_of
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, Variable

_LEADING_BITS = np.int64(-(2**27))  # masking splits a double where multiplying might overflow
_HIGHEST_WHOLE_POWER = 64


@dataclass(frozen=True, eq=False)
class DoubleDouble:
    """Each number is the unrounded sum of two doubles, of which `high` is the nearest to it."""

    high: FloatArray
    low: FloatArray

    @classmethod
    def of(cls, values: FloatArray | float) -> "DoubleDouble":
        return cls(np.asarray(values, float), np.zeros(np.shape(values)))

    def __getitem__(self, index: Any) -> "DoubleDouble":
        return DoubleDouble(self.high[index], self.low[index])

    def __neg__(self) -> "DoubleDouble":
        return DoubleDouble(-self.high, -self.low)

    def __add__(self, other: "DoubleDouble") -> "DoubleDouble":
        rough = _exact_sum(self.high, other.high)
        return _exact_sum(rough.high, rough.low + (self.low + other.low))

    def __sub__(self, other: "DoubleDouble") -> "DoubleDouble":
        return self + -other

    def __mul__(self, other: "DoubleDouble") -> "DoubleDouble":
        product = self.high * other.high
        (head, tail), (other_head, other_tail) = _halves(self.high), _halves(other.high)
        lost = head * other_head - product + head * other_tail + tail * other_head + tail * other_tail
        return _exact_sum(product, lost + (self.high * other.low + self.low * other.high))

    def __truediv__(self, other: "DoubleDouble") -> "DoubleDouble":
        quotient = self.high / other.high
        return _exact_sum(quotient, (self - other * DoubleDouble.of(quotient)).high / other.high)

    def __pow__(self, exponent: "DoubleDouble") -> "DoubleDouble":
        if np.ndim(exponent.high) or exponent.high % 1 or abs(exponent.high) > _HIGHEST_WHOLE_POWER:
            return DoubleDouble.of(np.power(self.high, exponent.high))
        power = ONE
        for bit in f"{abs(int(exponent.high)):b}":
            power = power * power * self if bit == "1" else power * power
        return power if exponent.high >= 0 else ONE / power

    def __matmul__(self, matrix: FloatArray) -> "DoubleDouble":
        products = (self[:, [place]] * DoubleDouble.of(row) for place, row in enumerate(matrix))
        return sum(products, DoubleDouble.of(np.zeros((len(self.high), matrix.shape[1]))))

    def doubled(self, times: Any) -> "DoubleDouble":
        return DoubleDouble(np.ldexp(self.high, times), np.ldexp(self.low, times))

    def where(self, kept: Any) -> "DoubleDouble":
        """Zero elsewhere."""
        return DoubleDouble(np.where(kept, self.high, 0.0), np.where(kept, self.low, 0.0))


ZERO, ONE = DoubleDouble.of(0.0), DoubleDouble.of(1.0)
_CARRIED: dict[str, Any] = {
    "add": DoubleDouble.__add__,
    "sub": DoubleDouble.__sub__,
    "mul": DoubleDouble.__mul__,
    "div": DoubleDouble.__truediv__,
    "neg": DoubleDouble.__neg__,
    "pow": DoubleDouble.__pow__,
    "square": lambda base: base * base,
}


class Evaluation:
    """A tree's value, with those of its parts kept for its derivatives. Undefined values are not finite."""

    def __init__(self, tree: Node, named: Mapping[str, DoubleDouble]) -> None:
        self._tree = tree
        self._parts = [Evaluation(part, named) for part in tree.arguments] if isinstance(tree, Call) else []
        self._names: set[str] = {tree.name} if isinstance(tree, Variable) else set()
        self._names.update(*(part._names for part in self._parts))
        self.value: DoubleDouble
        if isinstance(tree, Variable):
            self.value = named[tree.name]
        elif isinstance(tree, Constant):
            self.value = DoubleDouble.of(tree.value)
        elif tree.function in _CARRIED:
            self.value = _CARRIED[tree.function](*(part.value for part in self._parts))
        else:
            self.value = DoubleDouble.of(FUNCTIONS[tree.function].definition(*(one.value.high for one in self._parts)))

    def jacobian(self, names: Sequence[str], row_count: int) -> DoubleDouble:
        """The derivative on each row by each of these variables. It is zero where it is undefined."""
        slopes = dict.fromkeys(names, DoubleDouble.of(np.zeros(row_count)))
        self._propagate(ONE, slopes)
        highs, lows = zip(*((slope.high, slope.low) for slope in slopes.values()), strict=True)
        return DoubleDouble(np.column_stack(highs), np.column_stack(lows))

    def _propagate(self, outer: DoubleDouble, slopes: dict[str, DoubleDouble]) -> None:
        if isinstance(self._tree, Variable):
            slopes[self._tree.name] += outer.where(np.isfinite(outer.high))
        elif isinstance(self._tree, Call):
            named = dict(zip(SLOPE_NAMES, (part.value for part in self._parts), strict=False)) | {"result": self.value}
            for part, slope in zip(self._parts, slopes_of(self._tree.function), strict=True):
                if not part._names.isdisjoint(slopes):
                    part._propagate(outer * Evaluation(slope, named).value, slopes)


def _exact_sum(left: FloatArray, right: FloatArray) -> DoubleDouble:
    total = left + right
    taken = total - left
    return DoubleDouble(total, (left - (total - taken)) + (right - taken))


def _halves(values: FloatArray) -> tuple[FloatArray, FloatArray]:
    head = (np.asarray(values).view(np.int64) & _LEADING_BITS).view(np.float64)
    return head, values - head
