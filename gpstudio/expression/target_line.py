"""The text of a target line, such as `y = f(a)*exp(-k*t), k > 0`, as trees. What its names mean is left open.

Every name becomes a variable and every number a fixed constant. A call keeps its name, even if it is no built-in.
"""

import ast
import math
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from types import EllipsisType
from typing import NamedTuple

from gpstudio.expression.calculus import substituted
from gpstudio.expression.functions import FUNCTIONS, NUMPY_NAMES
from gpstudio.expression.notation import DEFINED, SHARED_NAMES
from gpstudio.expression.parser import MAX_DEPTH, FormulaError, FormulaReader, parse_formula
from gpstudio.expression.tree import (
    Call,
    Constant,
    Node,
    Path,
    Variable,
    call,
    free_constants,
    map_leaves,
    subtree,
    variables,
    walk,
    walk_with_paths,
    with_free_constants,
    with_subtree,
)

MOST_OPERATIONS = 1_000  # on one side, written out
# Solving for the target puts the left side around the right, and the model must not be too deep to be saved.
_DEEPEST_LEFT = 20
ACROSS_ROWS = ("D", "lag")
BUILT_INS = frozenset({*FUNCTIONS, *NUMPY_NAMES.values(), *DEFINED, "ln"})
# The usual name of a decay constant is one of Python's own words, so it is read under another of its length.
_LAMBDA, _LAMBDA_IN_DISGUISE = "lambda", "_ambda"
_PIECE = re.compile(r""""[^"]*"|'[^']*'|<=|>=|.""", re.DOTALL)
_NAME = re.compile(
    r"""(?:"(?P<double>[^"]*)"|'(?P<single>[^']*)'|(?<![\w.])(?P<bare>[^\W\d]\w*))(?=(?P<call>\s*\()?)"""
)
_RELATIONS = {"<": 1, "<=": 1, "≤": 1, ">": -1, ">=": -1, "≥": -1, "=": 0}
_BOUNDS_HINT = "After a comma comes a bound, such as k > 0, 0 < k < 5 or ka > ke, or a value, such as g = 9.81."


@dataclass
class TypedEquation:
    left: Node
    right: Node
    ranges: dict[str, tuple[float, float]] = field(default_factory=dict)  # by name; the two ends may be one number
    order: list[tuple[str, str]] = field(default_factory=list)  # pairs of a lower and a higher name
    positions: dict[Node, int] = field(default_factory=dict)  # where each part first stands in the line


class TypedName(NamedTuple):
    name: str
    place: slice
    is_called: bool


def typed_names(line: str) -> Iterator[TypedName]:
    """Every name and quoted label, even in a line that cannot be read."""
    for found in _NAME.finditer(line):
        name = found["bare"] or found["double"] or found["single"] or ""
        yield TypedName(name, slice(*found.span()), bool(found["call"]))


def as_unknown(name: str) -> str:
    """What a function to evolve is called in a tree, where no built-in one may share its name."""
    return f"{name}_" if name in SHARED_NAMES else name


def with_calls_renamed(text: str, names: Mapping[str, str]) -> str:
    return _NAME.sub(lambda found: names.get(found[0], found[0]) if found["call"] else found[0], text)


def read_equations(line: str) -> list[TypedEquation]:
    """Semicolons separate the equations of a system, and commas lead to the bounds of an equation's constants."""
    FormulaReader(line, None)  # for its limit on length
    equations = [part for part in _split(line, 0, len(line), {";", "\n"}) if line[part].strip()]
    if not equations:
        raise FormulaError("The line is empty. Write the target, an equals sign and f(inputs).")
    return [_equation(line, part) for part in equations]


def read_side(text: str) -> Node:
    return _LineReader(text, slice(0, len(text)), {}).limited(MAX_DEPTH)


def read_number(text: str) -> float:
    """As a bound may be written, such as 2*pi. Anything else gives NaN."""
    try:
        return _number(read_side(text))
    except FormulaError:
        return math.nan


def unknown_calls(tree: Node) -> list[Call]:
    """The distinct calls of functions that are to be evolved."""
    calls = (node for node in walk(tree) if isinstance(node, Call))
    return list(dict.fromkeys(node for node in calls if node.function not in (*BUILT_INS, *ACROSS_ROWS)))


def constant_names(tree: Node) -> set[str]:
    """The line's constants that a model holds."""
    return {node.name for node in walk(tree) if isinstance(node, Constant) and node.name and node.name != "pi"}


def named_values(tree: Node) -> dict[str, float]:
    """Of the free constants that have names, left to right."""
    return {one.name: one.value for one in free_constants(tree) if one.name}


def with_named_values(tree: Node, values: Mapping[str, float]) -> Node:
    return with_free_constants(tree, [values.get(one.name or "", one.value) for one in free_constants(tree)])


def with_constant_names(tree: Node, only_free: bool = False) -> Node:
    """The line's constants stand as their names."""
    names = set(named_values(tree)) if only_free else constant_names(tree)
    return map_leaves(tree, lambda leaf: Variable(leaf.name) if leaf.name and leaf.name in names else leaf)


def with_constant(tree: Node, path: Path, new: Node) -> Node:
    """Replace the constant at a path. One of the line's constants is replaced wherever it occurs."""
    old = subtree(tree, path)
    if isinstance(old, Constant) and old.name in constant_names(tree):
        return map_leaves(tree, lambda leaf: new if isinstance(leaf, Constant) and leaf.name == old.name else leaf)
    return with_subtree(tree, path, new)


def in_table_functions(tree: Node) -> Node:
    """With sec and its like written out."""
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(map(in_table_functions, tree.arguments))
    if tree.function in DEFINED:
        return substituted(map_leaves(parse_formula(DEFINED[tree.function]), _fixed), {"u": arguments[0]})
    return Call(tree.function, arguments)


def _equation(line: str, whole: slice) -> TypedEquation:
    positions: dict[Node, int] = {}

    def read(part: slice, missing: str, deepest: int = MAX_DEPTH) -> Node:
        if not line[part].strip():
            raise FormulaError(missing, part.start)
        return _LineReader(line, part, positions).limited(deepest)

    main, *conditions = _split(line, whole.start, whole.stop, {","})
    sides = list(_split(line, main.start, main.stop, {"="}))
    if len(sides) != 2:
        place = sides[1].stop if sides[1:] else main.stop
        raise FormulaError("The line needs one equals sign, as in y = f(x).", place)
    equation = TypedEquation(
        read(sides[0], "The target is missing before the equals sign.", _DEEPEST_LEFT),
        read(sides[1], "A formula or f(inputs) is missing after the equals sign."),
        positions=positions,
    )
    for condition in conditions:
        parts = list(_split(line, condition.start, condition.stop, set(_RELATIONS)))
        operands = [read(part, _BOUNDS_HINT) for part in parts]
        if len(operands) == 1:
            raise FormulaError(_BOUNDS_HINT, condition.start)
        for (before, left), (after, right) in pairwise(zip(parts, operands, strict=True)):
            _add_bound(equation, left, _RELATIONS[line[before.stop : after.start]], right, condition.start)
    return equation


def _add_bound(equation: TypedEquation, left: Node, relation: int, right: Node, position: int) -> None:
    # A bound holds in every group, with or without the brackets.
    left, right = (Variable(one.name.partition("[")[0]) if isinstance(one, Variable) else one for one in (left, right))
    if not isinstance(left, Variable):
        left, relation, right = right, -relation, left
    if isinstance(left, Variable) and isinstance(right, Variable) and relation and left != right:
        equation.order.append((left.name, right.name) if relation > 0 else (right.name, left.name))
        return
    if not (isinstance(left, Variable) and math.isfinite(number := _number(right))):
        raise FormulaError(_BOUNDS_HINT, position)
    low, high = equation.ranges.get(left.name, (-math.inf, math.inf))
    low, high = max(low, number) if relation <= 0 else low, min(high, number) if relation >= 0 else high
    if low > high:
        raise FormulaError(f"No value of {left.name} meets its bounds.", position)
    equation.ranges[left.name] = low, high


def _number(tree: Node) -> float:
    from gpstudio.expression.algebra import to_sum

    try:
        terms = () if unknown_calls(tree) else to_sum(in_table_functions(tree)).terms
    except (ArithmeticError, ValueError):
        return math.nan
    return math.nan if unknown_calls(tree) or any(term.factors for term in terms) else float(sum(t[0] for t in terms))


def _split(line: str, start: int, stop: int, marks: set[str]) -> Iterator[slice]:
    """At the marks that stand outside brackets and quotes."""
    depth = 0
    for piece in _PIECE.finditer(line, start, stop):
        depth += (piece[0] == "(") - (piece[0] == ")")
        if depth <= 0 and piece[0] in marks:
            yield slice(start, piece.start())
            start = piece.end()
    yield slice(start, stop)


def _fixed(leaf: Constant | Variable) -> Node:
    return Constant(leaf.value, True, name=leaf.name) if isinstance(leaf, Constant) else leaf


class _LineReader(FormulaReader):
    """Reads a part of a line. Positions are those of the whole line."""

    def __init__(self, line: str, part: slice, positions: dict[Node, int]) -> None:
        super().__init__(re.sub(rf"\b{_LAMBDA}\b", _LAMBDA_IN_DISGUISE, line[part]), None)
        self.origins = [part.start + origin for origin in self.origins]
        self._text, self._positions = line, positions

    def limited(self, deepest: int) -> Node:
        """The limits hold with cot and its like written out, which may double what is inside them."""
        tree, operations = self.read(), 0
        for path, node in walk_with_paths(in_table_functions(tree)):
            operations += isinstance(node, Call)
            if len(path) >= deepest:
                raise FormulaError(f"Written out, this is nested deeper than the limit of {deepest}.", self.origins[0])
            if operations > MOST_OPERATIONS:
                message = f"Written out, this has more than the limit of {MOST_OPERATIONS:,} operations."
                raise FormulaError(message, self.origins[0])
        return tree

    def convert(self, syntax: ast.expr, depth: int) -> Node:
        self.check_depth(syntax, depth)
        node = self._own(syntax, depth) or super().convert(syntax, depth)
        node = _fixed(node) if isinstance(node, Constant) else node
        if isinstance(syntax, ast.Name | ast.Call | ast.Constant | ast.Subscript) and node not in self._positions:
            self._positions[node] = self.error("", syntax).position
        return node

    def _own(self, syntax: ast.expr, depth: int) -> Node | None:
        match syntax:
            case ast.Name(name) if name == _LAMBDA_IN_DISGUISE:
                return Variable(_LAMBDA)
            case ast.Subscript(ast.Name() as name, ast.Name() | ast.Constant(str()) as column):  # a constant by group
                stem, group = (self._own(part, depth) or Variable(ast.unparse(part)) for part in (name, column))
                return Variable(f"{variables(stem)[0]}[{variables(group)[0]}]")
            case ast.Constant(str()):  # a column's label, as it was typed
                start = self.error("", syntax).position
                return Variable(self._text[start + 1 :].partition(self._text[start])[0])
            case ast.Call(ast.Name(name), ([] | [ast.Constant(EllipsisType())] | [_, _, *_]) as arguments, []) if (
                name in SHARED_NAMES
            ):
                return self._own(ast.copy_location(ast.Call(ast.Name(as_unknown(name)), arguments, []), syntax), depth)
            case ast.Call(ast.Name(name), arguments, []) if name not in BUILT_INS or name in DEFINED:
                if len(name) > 1 and name.lower() in BUILT_INS - SHARED_NAMES and name not in DEFINED:
                    return self.convert(
                        ast.copy_location(ast.Call(ast.Name(name.lower()), arguments, []), syntax), depth
                    )
                if name in DEFINED and len(arguments) != 1:
                    raise self.error(f"{name} takes 1 argument, not {len(arguments)}.", syntax)
                match arguments:
                    case [ast.Constant(value)] if value is ... and name not in DEFINED:
                        return call(name)
                return Call(name, tuple(self.convert(argument, depth + 1) for argument in arguments))
        return None
