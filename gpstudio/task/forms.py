"""What a target line says about the formula, beyond its target and inputs."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

from pydantic import model_validator

from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.expression.calculus import substituted
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.target_line import ACROSS_ROWS, in_table_functions, read_side, unknown_calls
from gpstudio.expression.tree import Call, Constant, Node, Variable, replaced, variables, walk
from gpstudio.task.bounds import UNBOUNDED, Bounds

_read = lru_cache(maxsize=64)(read_side)


class NamedConstant(Value):
    """A constant of the line. If both bounds are one number, that is its value, and it is not fitted."""

    name: str
    low: float | None = None
    high: float | None = None
    above: tuple[str, ...] = ()  # the constants that it is at least as high as
    by_group: bool = False  # each of the recipe's groups has its own value

    @property
    def is_given(self) -> bool:
        return self.low is not None and self.low == self.high

    @property
    def bounds(self) -> tuple[float, float]:
        return -math.inf if self.low is None else self.low, math.inf if self.high is None else self.high


def bounds_of(constants: Sequence[NamedConstant]) -> Bounds:
    """Raises InputError if no values meet them."""
    ranges = {one.name: one.bounds for one in constants if one.bounds != UNBOUNDED}
    return Bounds(ranges, ((lower, one.name) for one in constants for lower in one.above))


class Form(Value):
    """Both sides of a line, over identifiers. `f(...)` is a function of whichever inputs are chosen."""

    left: str
    right: str
    constants: tuple[NamedConstant, ...] = ()

    @model_validator(mode="after")
    def _is_readable(self) -> Self:
        try:
            calls = {node.function for side in self.sides for node in walk(side) if isinstance(node, Call)}
            bounded = set(bounds_of(self.constants))
        except InputError as error:
            raise ValueError(str(error)) from None
        if calls.intersection(ACROSS_ROWS) or unknown_calls(self.sides[0]):
            raise ValueError("The target line calls a function where it cannot.")
        if not bounded <= {one.name for one in self.constants}:
            raise ValueError("The target line has a bound on a name that is not one of its constants.")
        return self

    @property
    def sides(self) -> tuple[Node, Node]:
        return _read(self.left), _read(self.right)

    @property
    def is_fixed(self) -> bool:
        """Whether there are only constants to fit, and no function to evolve."""
        return not unknown_calls(self.sides[1])

    @property
    def follows_inputs(self) -> bool:
        """Whether choosing other inputs changes it. If not, the line alone says which columns are used."""
        return any(not unknown.arguments for unknown in unknown_calls(self.sides[1]))

    @property
    def is_logistic(self) -> bool:
        left, right = self.sides
        return isinstance(left, Variable) and isinstance(right, Call) and right.function == "logistic"

    @property
    def is_logistic_of_inputs(self) -> bool:
        """Whether it is logistic(f(...)) and no more."""
        right = self.sides[1]
        return self.follows_inputs and any(right == Call("logistic", (one,)) for one in unknown_calls(right))

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it names itself, the target first."""
        names = dict.fromkeys(name for side in self.sides for name in variables(side))
        return tuple(name for name in names if all(name != constant.name for constant in self.constants))

    def right_with(self, inputs: Sequence[str]) -> Node:
        right = self.sides[1]
        filled = {one: Call(one.function, tuple(map(Variable, inputs))) for one in unknown_calls(right)}
        return replaced(right, {one: whole for one, whole in filled.items() if not one.arguments})

    def stated(self, target: str, inputs: Sequence[str], extra_arguments: Sequence[str] = ()) -> "Statement":
        constants = {
            one.name: Constant(one.bounds[0] if one.is_given else 1.0, one.is_given, name=one.name)
            for one in self.constants
        }
        left, right = (
            substituted(in_table_functions(side), constants) for side in (self.sides[0], self.right_with(inputs))
        )
        more = tuple(map(Variable, extra_arguments))
        right = replaced(right, {one: Call(one.function, one.arguments + more) for one in unknown_calls(right) if more})
        if solved_for(target, left, right) is None:
            raise InputError(f"The left side of the target line cannot be solved for {target}.")
        fitted = [one.name for one in self.constants if not one.is_given]
        return Statement(target, left, right, bounds_of(self.constants).among(fitted))


@dataclass(frozen=True, eq=False)
class Statement:
    """A form as trees. Its constants are named ones, and its right side may call functions that are to be evolved."""

    target: str
    left: Node
    right: Node
    bounds: Bounds

    @property
    def unknowns(self) -> list[Call]:
        return unknown_calls(self.right)

    @property
    def is_transformed(self) -> bool:
        return self.left != Variable(self.target)

    def solved(self, right: Node) -> Node:
        """The formula for the target itself, from one for the left side."""
        formula = solved_for(self.target, self.left, right)
        assert formula
        return formula


class Asked(Value):
    """One further equation of a system."""

    target: str
    inputs: tuple[str, ...]
    form: Form | None = None
