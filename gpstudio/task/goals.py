"""What a search can be asked for, other than a formula for the target itself."""

from functools import lru_cache
from typing import Literal

from gpstudio.data.value import Value
from gpstudio.expression.equations import ReadEquation, read_equation

_read = lru_cache(maxsize=8)(read_equation)


class Equation(Value):
    """An equation to solve. Its table holds only the points at which it has to hold."""

    text: str
    given: tuple[str, ...] = ()
    domain: str = ""

    def read(self, fineness: float = 1.0) -> ReadEquation:
        return _read(self.text, self.given, self.domain, fineness)

    def __str__(self) -> str:
        return ",   ".join(filter(None, (" ".join(part.split()) for part in (self.text, *self.given, self.domain))))


# The target's derivative or integral, by the one input.
Calculus = Literal["derivative", "integral"]
# A law with no target is asked for by the right side of its line, f(x, y) = constant.
Goal = Equation | Calculus | Literal["constant"] | None
