"""The text of a derived quantity, such as `t_half = log(2)/k`, as a tree. Nothing is ever executed."""

import ast
import math
import re
from collections.abc import Iterable
from typing import NamedTuple

from gpstudio.errors import InputError
from gpstudio.expression.notation import DEFINED
from gpstudio.expression.parser import FormulaReader
from gpstudio.expression.target_line import BUILT_INS
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, variables, walk
from gpstudio.wording import listed, quoted

MOST_QUANTITIES, LONGEST_QUANTITY = 20, 500
_MOST_CURVE_CALLS = 6
# What can be asked of a curve of one input, with the numbers of arguments that each takes.
CURVE_FUNCTIONS = {
    "curve": (1,),
    "slope": (1,),
    "area": (0, 2),
    "peak": (0, 2),
    "trough": (0, 2),
    "inverse": (1, 3),
}
# A constant of one group, and the one name that Python would not read.
_SPECIAL_NAME = re.compile(r"[^\W\d]\w*\[[^\]]*\]|\blambda\b")


class Derivation(NamedTuple):
    name: str
    text: str
    tree: Node  # its variables are constants of the model, and earlier quantities

    @property
    def uses_curve(self) -> bool:
        return _curve_calls(self.tree) > 0


def read_derivations(lines: Iterable[str]) -> list[Derivation]:
    """Raises InputError if one cannot be read. What its names mean is left open."""
    derivations: dict[str, Derivation] = {}
    costs: dict[str, int] = {}
    for line in lines:
        if len(derivations) == MOST_QUANTITIES:
            raise InputError(f"There are more derived quantities than the limit of {MOST_QUANTITIES}.")
        if len(line) > LONGEST_QUANTITY:
            raise InputError(f"A derived quantity is longer than the limit of {LONGEST_QUANTITY} characters.")
        name, _, text = (part.strip() for part in line.partition("="))
        if not (name.isidentifier() and text):
            raise InputError(f"{quoted(line)} needs a name, an equals sign and a formula, as in t_half = log(2)/k.")
        if name in derivations:
            raise InputError(f"Two derived quantities are named {name}.")
        try:
            tree = _QuantityReader(text).read()
        except InputError as error:
            raise InputError(f"{name}: {error}") from None
        costs[name] = _curve_calls(tree) + sum(costs.get(one, 0) for one in variables(tree))
        if costs[name] > _MOST_CURVE_CALLS:
            raise InputError(f"{name} asks more than the limit of {_MOST_CURVE_CALLS} things of the curve.")
        derivations[name] = Derivation(name, text, tree)
    return list(derivations.values())


def _curve_calls(tree: Node) -> int:
    return sum(isinstance(node, Call) and node.function in CURVE_FUNCTIONS for node in walk(tree))


class _QuantityReader(FormulaReader):
    def __init__(self, text: str) -> None:
        self._special = {f"_name{place}_": name for place, name in enumerate(_SPECIAL_NAME.findall(text))}
        disguises = iter(self._special)
        super().__init__(_SPECIAL_NAME.sub(lambda _: next(disguises), text), None)

    def convert(self, syntax: ast.expr, depth: int) -> Node:
        self.check_depth(syntax, depth)
        match syntax:
            case ast.Name("inf"):
                return Constant(math.inf)
            case ast.Name(name) if name in self._special:
                return Variable(self._special[name])
            case ast.Call(ast.Name(name), arguments, []) if name in CURVE_FUNCTIONS:
                if len(arguments) not in (counts := CURVE_FUNCTIONS[name]):
                    allowed = " or ".join(map(str, counts))
                    raise self.error(f"{name} takes {allowed} arguments, not {len(arguments)}.", syntax)
                return call(name, *(self.convert(one, depth + 1) for one in arguments))
            case ast.Call(ast.Name(name), [argument], []) if name in DEFINED:
                return call(name, self.convert(argument, depth + 1))
            case ast.Call(ast.Name(name)) if name not in BUILT_INS:
                known = listed(list(CURVE_FUNCTIONS), most=len(CURVE_FUNCTIONS))
                raise self.error(f"There is no function named {name}. Those of the curve are {known}.", syntax)
        return super().convert(syntax, depth)
