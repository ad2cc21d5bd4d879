"""The constraints as they are saved and typed."""

import math
import re
from collections.abc import Collection, Mapping
from functools import lru_cache
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, Field, field_validator, model_validator

from gpstudio.data.columns.names import is_identifier
from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.expression.definitions import (
    Definition,
    Definitions,
    GivenConstant,
    folded,
    read_constant,
    read_definition,
    tree_name,
)
from gpstudio.expression.functions import FUNCTIONS, SELECTABLE_FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, call, size, walk
from gpstudio.task.shapes import plainly_spelled, read_range, read_shape
from gpstudio.wording import quoted

HIGHEST_COST = 20
MOST_DEFINITIONS = MOST_NAMED_CONSTANTS = 8
MOST_REQUIRED = 24
MOST_SHAPES = 48
# Every formula is a sum of products, so arithmetic has to be free to stand anywhere.
NESTABLE_FUNCTIONS = tuple(name for name in SELECTABLE_FUNCTIONS if FUNCTIONS[name].group != "Arithmetic")

_NESTING = re.compile(r"(\w+) (?:in|inside) (\w+)")


def _as_texts(given: Any) -> Any:
    """One text stands for a list of one, and a mapping for its entries written as `name = value`."""
    if isinstance(given, Mapping):
        return [f"{name} = {value}" for name, value in given.items()]
    return [given] if isinstance(given, str) else given


_Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]


class Constraints(Value):
    """No model of a search breaks these. They govern what is evolved, and not what a target line states."""

    max_size: int | None = Field(
        None, ge=1, le=1000, title="Size limit", description="The largest size of a whole model, with any costs."
    )
    max_constants: int | None = Field(
        None,
        ge=0,
        le=64,
        title="Most constants",
        description="Numbers in a formula, not counting 1, plain exponents and named constants.",
    )
    whole_numbers: bool = Field(False, title="Whole numbers only", description="Every number is whole, as in 3*x/2.")
    strict_units: bool = Field(
        False, title="Strict units", description="Search only formulas whose units agree, with none on any constant."
    )
    shapes: _Texts = Field((), title="Shapes", description="Every model is proven to keep these, and to be finite.")
    ranges: _Texts = Field((), title="Ranges", description="Where the shapes hold, if not over an input's own rows.")
    required_inputs: _Texts = Field((), title="Required inputs", description="Every model uses these.")
    costs: _Texts = Field((), title="Costs", description="What a function adds to a model's size, if not 1.")
    forbidden_nestings: _Texts = Field(
        (), title="Forbidden nestings", description="One function may not stand inside another, at any depth."
    )
    named_constants: _Texts = Field(
        (), title="Named constants", description="Numbers that you know, which formulas may use by name."
    )
    definitions: _Texts = Field((), title="Your functions", description="More building blocks for the search.")

    def __bool__(self) -> bool:
        return self != NO_CONSTRAINTS

    @property
    def named(self) -> dict[str, GivenConstant]:
        return _named(self.named_constants)

    @property
    def defined(self) -> Definitions:
        return _defined(self.definitions, self.named_constants)

    @property
    def cost_of(self) -> dict[str, int]:
        return {self._meant(name): int(cost) for name, cost in (text.split(" = ") for text in self.costs)}

    @property
    def nestings(self) -> frozenset[tuple[str, str]]:
        """Each inner function with its outer one."""
        pairs = (text.split(" in ") for text in self.forbidden_nestings)
        return frozenset((self._meant(inner), self._meant(outer)) for inner, outer in pairs)

    def _meant(self, function: str) -> str:
        return tree_name(function) if tree_name(function) in self.defined else function

    @property
    def has_shapes(self) -> bool:
        """A range alone asks for a model that is finite there."""
        return bool(self.shapes or self.ranges)

    @property
    def limits_numbers(self) -> bool:
        return self.whole_numbers or self.max_constants is not None or self.max_size is not None

    def complexity(self, tree: Node) -> int:
        """The nodes shown, with each function at its cost. A user's function that has one counts as a single call."""
        costs = self.cost_of

        def cost(node: Node) -> int:
            if not isinstance(node, Call):
                return 1
            if "square" in costs or "pow" in costs:
                node = as_square(node)
            return costs.get(node.function, 1) + sum(map(cost, node.arguments))

        priced = {name: definition for name, definition in self.defined.items() if name in costs}
        return cost(folded(tree, priced)) if costs else size(tree)

    def cost(self, tree: Node) -> int | None:
        """As `Model` holds it."""
        return self.complexity(tree) if self.costs else None

    def extra_length(self, tree: Node) -> float:
        """What the costs add to a description, in nats. A whole number is fixed, but its digits were still fitted."""
        numbers = (node for node in walk(tree) if self.whole_numbers and isinstance(node, Constant) and not node.name)
        return self.complexity(tree) - size(tree) + sum(math.log(max(abs(number.value), 1)) for number in numbers)

    @property
    def named_units(self) -> dict[str, str]:
        return {name: constant.unit for name, constant in self.named.items() if constant.unit}

    def described(self) -> list[tuple[str, str]]:
        """Those that are set, by name."""
        chosen = self.model_dump(exclude_defaults=True).items()
        return [(name, "; ".join(value) if isinstance(value, tuple) else str(value)) for name, value in chosen]

    @field_validator("required_inputs")
    @classmethod
    def _distinct_and_few(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(names)) > MOST_REQUIRED:
            raise ValueError(f"At most {MOST_REQUIRED} inputs can be required.")
        return tuple(dict.fromkeys(names))

    @field_validator("shapes")
    @classmethod
    def _readable_and_few(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        if len(set(texts)) > MOST_SHAPES:
            raise ValueError(f"There can be at most {MOST_SHAPES} shapes.")
        return tuple(dict.fromkeys(read_shape(text).text for text in texts))

    @field_validator("ranges")
    @classmethod
    def _one_range_each(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        return tuple({read_range(text)[0]: plainly_spelled(text) for text in texts}.values())

    @field_validator("costs")
    @classmethod
    def _one_cost_each(cls, texts: tuple[str, ...]) -> tuple[str, ...]:
        costs = {}
        for text in ",".join(texts).split(",") if texts else ():
            name, _, cost = (part.strip() for part in text.partition("="))
            if not (re.fullmatch(r"[0-9]{1,2}", cost) and 1 <= int(cost) <= HIGHEST_COST):
                raise ValueError(f"A cost is a whole number from 1 to {HIGHEST_COST}, as in exp=3, not {quoted(text)}.")
            costs[name] = int(cost)
        return tuple(f"{name} = {cost}" for name, cost in costs.items())

    @field_validator("forbidden_nestings", mode="before")
    @classmethod
    def _pairs(cls, texts: Any) -> Any:
        pairs = []
        for text in listed if isinstance(listed := _as_texts(texts), list | tuple | set) else [texts]:
            if not (pair := _NESTING.fullmatch(" ".join(str(text).split()))):
                raise ValueError(f"Write a nesting as “exp in exp”, not as {quoted(str(text))}.")
            pairs.append(f"{pair[1]} in {pair[2]}")
        return tuple(dict.fromkeys(pairs))

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        try:
            _, defined = self.named, self.defined
        except InputError as error:
            raise ValueError(str(error)) from None
        nested = [name for pair in sorted(self.nestings) for name in pair]
        for names, known, what in (
            (self.cost_of, SELECTABLE_FUNCTIONS, "cost"),
            (nested, NESTABLE_FUNCTIONS, "nesting"),
        ):
            for name in names:
                if name not in (*known, *defined):
                    choices = ", ".join(dict.fromkeys((*known, *(one.name for one in defined.values()))))
                    raise ValueError(f"A {what} cannot name {quoted(name)}. Choose from: {choices}.")
        return self


def as_square(node: Call) -> Call:
    """A snapped exponent of 2 keeps a node of its own for its mark, but it reads as a square, and counts as one."""
    match node:
        case Call("pow", (base, Constant(2.0, True))):
            return call("square", base)
    return node


@lru_cache(maxsize=16)
def _named(texts: tuple[str, ...]) -> dict[str, GivenConstant]:
    if len(texts) > MOST_NAMED_CONSTANTS:
        raise InputError(f"There can be at most {MOST_NAMED_CONSTANTS} named constants.")
    named: dict[str, GivenConstant] = {}
    for constant in map(read_constant, texts):
        named[_checked_name(constant.name, named)] = constant
    return named


@lru_cache(maxsize=16)
def _defined(texts: tuple[str, ...], constants: tuple[str, ...]) -> Definitions:
    if len(texts) > MOST_DEFINITIONS:
        raise InputError(f"There can be at most {MOST_DEFINITIONS} functions of your own.")
    named, defined = _named(constants), dict[str, Definition]()
    for text in texts:
        definition = read_definition(text, named.values(), defined)
        taken = {*named, *(earlier.name for earlier in defined.values())}
        defined[tree_name(_checked_name(definition.name, taken))] = definition
    return defined


def _checked_name(name: str, taken: Collection[str]) -> str:
    if name in taken:
        raise InputError(f"The name {name} is given twice.")
    if not is_identifier(name):
        raise InputError(f"{quoted(name)} cannot be used as a name. It is built in, or is not one word.")
    return name


NO_CONSTRAINTS = Constraints.checked()
