"""The user's own functions and named constants. A search calls such a function by name, and a model spells it out."""

import ast
import math
import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, replace
from itertools import count

from gpstudio.errors import InputError
from gpstudio.expression.calculus import substituted
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.parser import FormulaReader, parse_formula
from gpstudio.expression.target_line import (
    in_table_functions,
    read_number,
    read_side,
    unknown_calls,
    with_calls_renamed,
)
from gpstudio.expression.tree import Call, Constant, Node, Variable, map_leaves, size, variables, walk
from gpstudio.wording import counted, quoted

MOST_ARGUMENTS = 3
LARGEST_BODY = 40
_LARGEST_CALL = 300
_LONGEST_TEXT = 500
_NUMBER_AND_UNIT = re.compile(r"([-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)\s+([^\s*/^+×·-].*)")


@dataclass(frozen=True)
class GivenConstant:
    name: str
    value: float
    unit: str = ""

    @property
    def leaf(self) -> Constant:
        return Constant(self.value, fixed=True, name=self.name)


@dataclass(frozen=True)
class Definition:
    name: str
    parameters: tuple[str, ...]
    body: Node  # over the table's functions; its numbers are fixed

    @property
    def repeats(self) -> list[int]:
        """How often each argument is written."""
        uses = Counter(node.name for node in walk(self.body) if isinstance(node, Variable))
        return [uses[name] for name in self.parameters]


Definitions = Mapping[str, Definition]  # by `tree_name`


def tree_name(name: str) -> str:
    """What a tree calls a function of the user's, which takes the place of any built-in one of that name."""
    return f"_{name}" if name in FUNCTIONS else name


def read_constant(text: str) -> GivenConstant:
    """Such as `g = 9.81`, `g = 9.81 m/s^2` or `tau = 2*pi`."""
    name, right = _sides(text, "g = 9.81")
    with_unit = _NUMBER_AND_UNIT.fullmatch(right)
    value = float(with_unit[1]) if with_unit else read_number(right)
    if not (math.isfinite(value) and value):
        raise InputError(f"The constant {quoted(name)} needs a number other than zero, as in g = 9.81 m/s^2.")
    return GivenConstant(name, value, with_unit[2] if with_unit else "")


def read_definition(text: str, constants: Collection[GivenConstant], earlier: Definitions) -> Definition:
    """Such as `hill(u) = u**2/(1 + u**2)`. It may use the named constants and the earlier functions."""
    example = "hill(u) = u^2/(1 + u^2)"
    left, right = _sides(text, example)
    name, _, inside = (part.strip() for part in left.partition("("))
    parameters = tuple(part.strip() for part in inside.removesuffix(")").split(","))
    if not (inside.endswith(")") and all(map(str.isidentifier, parameters)) and len({*parameters}) == len(parameters)):
        raise InputError(f"A function begins with its name and its arguments, as in {example}.")
    if len(parameters) > MOST_ARGUMENTS:
        raise InputError(f"{name} has {len(parameters)} arguments, and the limit is {MOST_ARGUMENTS}.")
    body = read_side(with_calls_renamed(right, {one.name: key for key, one in earlier.items()}))
    for called in unknown_calls(body):
        if called.function not in earlier:
            raise InputError(f"{name} calls {called.function}, which is neither built in nor defined before it.")
        if len(called.arguments) != (wanted := len(earlier[called.function].parameters)):
            raise InputError(f"{earlier[called.function].name} takes {counted(wanted, 'argument')}.")
    body = body if _is_too_large(body) else expanded(body, earlier)
    body = body if _is_too_large(body) else in_table_functions(body)
    if _is_too_large(body):
        raise InputError(f"Written out, {name} has more than the limit of {LARGEST_BODY} nodes.")
    body = substituted(body, {one.name: one.leaf for one in constants if one.name not in parameters})
    if strangers := [used for used in variables(body) if used not in parameters]:
        raise InputError(f"{name} uses {strangers[0]}, which is neither one of its arguments nor a named constant.")
    if unused := [parameter for parameter in parameters if parameter not in variables(body)]:
        raise InputError(f"{name} does not use its argument {unused[0]}.")
    if not isinstance(body, Call):
        raise InputError(f"{name} only gives back its argument.")
    return Definition(name, parameters, body)


def read_with_own_names(
    text: str, columns: Collection[str], constants: Mapping[str, GivenConstant], definitions: Definitions
) -> Node:
    """As `parse_formula`, for text that may use the named constants and the user's functions."""
    if not (text.strip() and (constants or definitions)):
        return parse_formula(text, columns)

    class Reader(FormulaReader):
        def convert(self, syntax: ast.expr, depth: int) -> Node:
            self.check_depth(syntax, depth)
            match syntax:
                case ast.Name(name) if name in constants and name not in columns:
                    return constants[name].leaf
                case ast.Call(ast.Name(name), arguments, []) if (own := tree_name(name)) in definitions:
                    if len(arguments) != (wanted := len(definitions[own].parameters)):
                        raise self.error(f"{name} takes {counted(wanted, 'argument')}.", syntax)
                    called = Call(own, tuple(self.convert(argument, depth + 1) for argument in arguments))
                    if _is_too_large(expanded(called, definitions), _LARGEST_CALL):
                        raise self.error(f"Written out, this has more than the limit of {_LARGEST_CALL} nodes.", syntax)
                    return called
            return super().convert(syntax, depth)

    return written_out(Reader(text, columns).read(), definitions, {*columns, *constants})


def _is_too_large(tree: Node, limit: int = LARGEST_BODY) -> bool:
    """It stops counting at the limit, since calls inside calls double in size at every level."""
    return any(number == limit for number, _ in enumerate(walk(tree)))


def _sides(text: str, example: str) -> tuple[str, str]:
    left, equals, right = text.partition("=")
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"{quoted(text)} is longer than the limit of {_LONGEST_TEXT} characters.")
    if not (equals and left.strip() and right.strip()):
        raise InputError(f"{quoted(text)} needs a name, an equals sign and a value, as in {example}.")
    return left.strip(), right.strip()


def expanded(tree: Node, definitions: Definitions) -> Node:
    if not (isinstance(tree, Call) and definitions):
        return tree
    arguments = tuple(expanded(argument, definitions) for argument in tree.arguments)
    if definition := definitions.get(tree.function):
        return substituted(definition.body, dict(zip(definition.parameters, arguments, strict=True)))
    return Call(tree.function, arguments)


def written_out(tree: Node, definitions: Definitions, taken: Collection[str]) -> Node:
    """Expanded, with a name on each fitted constant that is then written twice, which keeps it one constant."""
    names: Iterator[str] = (name for number in count(1) if (name := f"k{number}") not in taken)

    def named(leaf: Constant | Variable) -> Node:
        if isinstance(leaf, Variable):
            return leaf
        return replace(leaf, estimate=None) if leaf.fixed else replace(leaf, name=leaf.name or next(names))

    def with_names(node: Node) -> Node:
        if not isinstance(node, Call):
            return node
        repeats = definitions[node.function].repeats if node.function in definitions else [1] * len(node.arguments)
        pairs = zip(node.arguments, repeats, strict=True)
        return Call(
            node.function, tuple(map_leaves(one, named) if many > 1 else with_names(one) for one, many in pairs)
        )

    return expanded(with_names(tree), definitions) if definitions else tree


def folded(tree: Node, definitions: Definitions) -> Node:
    """With a call in place of each part that spells out one of the functions, the largest first."""
    if not (isinstance(tree, Call) and definitions):
        return tree
    for own, definition in sorted(definitions.items(), key=lambda pair: -size(pair[1].body)):
        arguments: dict[str, Node] = {}
        if _spells(definition.body, tree, arguments):
            return Call(own, tuple(folded(arguments[name], definitions) for name in definition.parameters))
    return Call(tree.function, tuple(folded(argument, definitions) for argument in tree.arguments))


def _spells(body: Node, tree: Node, arguments: dict[str, Node]) -> bool:
    if isinstance(body, Variable):
        return arguments.setdefault(body.name, tree) == tree
    if isinstance(body, Call) and isinstance(tree, Call) and body.function == tree.function:
        return all(_spells(*pair, arguments) for pair in zip(body.arguments, tree.arguments, strict=True))
    return body == tree
