"""Reading an equation, with its conditions and domain, into residual trees that are zero at a solution."""

import ast
import math
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import reduce
from itertools import islice

from gpstudio.expression.algebra import to_sum
from gpstudio.expression.calculus import (
    arguments_of_unknown,
    differentiate,
    highest_order,
    quadrature,
    substituted,
    unknown,
)
from gpstudio.expression.functions import RESERVED_NAMES
from gpstudio.expression.notation import (
    BUILT_IN,
    DEFINED,
    LETTER_NAME,
    PRIME,
    SHARED_NAMES,
    single_letters,
    spelled_out,
)
from gpstudio.expression.parser import MAX_CHARACTERS, FormulaError, FormulaReader, parse_formula
from gpstudio.expression.tree import Constant, Node, Variable, call, variables, walk

MAX_ORDER = 6
_MAX_EXPANDED_NODES = 20_000
_MAX_NODES_ON_A_SIDE = 300_000  # over all its expansions, inner and outer
_RANGE = re.compile(r"\s*(?P<name>[^\W\d]\w*)\s*=(?P<low>[^=]+?)\.\.(?P<high>[^=,;]+)(?:[,;]|$)")
_LONG_NAME = re.compile(r"(\S{120})\S+")
_OPERATORS = ("D", "integral")
_NOT_UNKNOWN = {*RESERVED_NAMES, *_OPERATORS, *BUILT_IN, "π"}
# Any other name is taken for the variable only if the equation or the domain says so: in y' = k*y, k is not.
_USUAL_VARIABLES = ("x", "t", "r", "s", "u", "z", "X", "T", "θ", "theta")
_MOST_CONDITIONS = 12
_DOMAIN_OF_ROOTS = (-1e30, 1e30)


class EquationError(FormulaError):
    """`position` is in `text`, which is the equation, one of its conditions or its domain."""

    def __init__(self, message: str, position: int, text: str) -> None:
        super().__init__(_LONG_NAME.sub(r"\1…", message), position)
        self.text = text

    @property
    def marked(self) -> str:
        """The message, over the text with a caret at the fault. A long text is cut down to the part around it."""
        start = max(self.position - 60, 0)
        return f"{self}\n  {self.text[start : start + 76]}\n  {' ' * (self.position - start)}^"


@dataclass(frozen=True)
class ReadEquation:
    unknown: str
    domain: dict[str, tuple[float, float]]  # the unknown function's variable first; for roots, the unknown number
    residual: Node
    conditions: tuple[Node, ...]

    @property
    def variable(self) -> str:
        return next(iter(self.domain))

    @property
    def seeks_roots(self) -> bool:
        return self.unknown in self.domain


def read_equation(text: str, given: Sequence[str] = (), domain: str = "", fineness: float = 1.0) -> ReadEquation:
    """Integrals become Gauss-Legendre sums, with `fineness` times the usual number of points."""
    for typed in (text, *given, domain):
        if len(typed) > MAX_CHARACTERS:
            raise EquationError(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters.", 0, typed)
    with _blamed(domain):
        ranges = _read_domain(domain)
    letters = {"x", "y", "e", *single_letters(" ".join([text, *given, domain]))}
    with _blamed(text):
        sides = _sides(text, letters)
        name, free_names = _cast(sides, ranges)
    parts = [(typed, part) for typed in given for part in _listed(typed)]
    if len(parts) > _MOST_CONDITIONS:
        raise EquationError(f"There can be up to {_MOST_CONDITIONS} conditions.", 0, parts[-1][0])
    if name is None:
        if parts:
            raise EquationError(
                "An equation for a number takes no conditions. Give a domain to look in.", 0, parts[0][0]
            )
        return _number_equation(text, sides, free_names, ranges, domain, round(32 * fineness))
    if name in ranges:
        raise EquationError(f"{name} is the unknown function. The domain names its variable.", 0, domain)
    names = tuple(dict.fromkeys([*free_names, *ranges]))

    def conditions(points: int) -> Iterator[Node]:
        for typed, part in parts:
            with _blamed(typed):
                if variables(condition := _Reading(name, names, points).residual(_sides(part, letters))):
                    message = f"A condition holds at one point, as in {name}(0) = 1 or {name}'(0) = 0."
                    raise FormulaError(message, len(part) - len(part.lstrip()))
            yield condition

    usual = next(iter(ranges.values()), None) or _span(list(conditions(points=2)))
    ranges = {variable: ranges.get(variable, usual) for variable in names}
    width = max(high - low for low, high in ranges.values())
    points = round(fineness * (12 if width <= 1 else 20 if width <= 4 else 32))
    with _blamed(text):
        _check_calls(sides, name, names[0])
        residual = _Reading(name, names, points).residual(sides)
    return ReadEquation(name, ranges, residual, tuple(conditions(points)))


def _listed(text: str) -> Iterator[str]:
    """The conditions between commas or semicolons, each after blanks that keep its place in the text."""
    start = depth = 0
    for place, sign in enumerate(text):
        depth += (sign in "([{") - (sign in ")]}")
        if sign in ",;" and depth == 0:
            yield from [" " * start + text[start:place]] if text[start:place].strip() else []
            start = place + 1
    if text[start:].strip():
        yield " " * start + text[start:]


def condition_points(conditions: Sequence[Node]) -> list[float]:
    """Where the conditions ask for a value or a derivative."""
    points = (_value(argument) for condition in conditions for argument in arguments_of_unknown(condition))
    return list(dict.fromkeys(point for point in points if point is not None))


def _span(conditions: list[Node]) -> tuple[float, float]:
    """The domain if none is given: between the points that the conditions name, or one unit from the only one."""
    points = condition_points(conditions)
    low, high = min(points, default=0.0), max(points, default=0.0)
    return low, high if high > low else low + max(1.0, abs(low) / 100)


def _number_equation(
    text: str, sides: list["_Side"], names: list[str], ranges: dict[str, tuple[float, float]], domain: str, points: int
) -> ReadEquation:
    if not names:
        raise EquationError("The equation has no unknown.", 0, text)
    name = next((name for name in (*ranges, *_USUAL_VARIABLES) if name in names), names[0])
    with _blamed(text):
        residual = _Reading("", (name,), points).residual(sides)
    if other := next((other for other in ranges if other != name), None):
        raise EquationError(f"The unknown is {name}, and not {other}.", domain.find(other), domain)
    return ReadEquation(name, {name: ranges.get(name, _DOMAIN_OF_ROOTS)}, residual, ())


@contextmanager
def _blamed(text: str) -> Iterator[None]:
    try:
        yield
    except FormulaError as error:
        raise EquationError(str(error), error.position, text) from None


class _Side(FormulaReader):
    """One side of an equals sign. The rest of the line is blanked out, so positions are those of the whole line."""

    reading: "_Reading"
    names: tuple[str, ...]  # the variables, and those of the integrals being read
    expanded_nodes = 0

    def __init__(self, text: str, letters: set[str]) -> None:
        super().__init__("", None)
        self.source, self.origins = spelled_out(text, letters)

    def convert(self, syntax: ast.expr, depth: int) -> Node:
        def child(part: ast.expr) -> Node:
            return self.convert(part, depth + 1)

        self.check_depth(syntax, depth)
        variable = self.reading.variables[0]
        match syntax:
            case ast.Name(name) if self.reading.unknown and name.rstrip(PRIME) == self.reading.unknown:
                return self.limited(unknown(Variable(variable), name.count(PRIME)), syntax)
            case ast.Name("e") if "e" not in self.names:
                return Constant(math.e)
            case ast.Name(name) if name not in (*self.names, "pi", "π"):
                hint = ", or name it in the domain if it is the variable" if self.reading.unknown else ""
                raise self.error(
                    f"{name.replace(PRIME, chr(39))} has no value. Put a number in its place{hint}.", syntax
                )
            case ast.BinOp(ast.Name("e" | "E" as name), ast.Pow(), exponent) if name not in (
                *self.names,
                self.reading.unknown,
            ):
                return call("exp", child(exponent))
            case ast.Call(ast.Name(name), [inner], []) if name in DEFINED and name != self.reading.unknown:
                return self.limited(substituted(parse_formula(DEFINED[name]), {"u": child(inner)}), syntax)
            case ast.Call(ast.Name("D"), [inner, ast.Name(name)], []) if name in self.names:
                return self.limited(differentiate(child(inner), name), syntax)
            case ast.Call(ast.Name("D")):
                raise self.error(f"Write a derivative as D(expression, {variable}).", syntax)
            case ast.Call(ast.Name("integral"), [inner, ast.Name(name), low, high], []):
                limits, outer_names = (child(low), child(high)), self.names
                self.names = (*outer_names, name)
                integrand, self.names = child(inner), outer_names
                return self.limited(quadrature(integrand, name, *limits, self.reading.points), syntax)
            case ast.Call(ast.Name("integral")):
                raise self.error("Write an integral as integral(expression, variable, from, to).", syntax)
            case ast.Call(function, [point], []) if isinstance(function, ast.Call) or (
                isinstance(function, ast.Name) and function.id.rstrip(PRIME) == self.reading.unknown
            ):
                return self.limited(substituted(child(function), {variable: child(point)}), syntax)
            case ast.Call(ast.Name(name)) if name.rstrip(PRIME) == self.reading.unknown:
                raise self.error(f"The unknown function takes one argument, as in {name.rstrip(PRIME)}(x).", syntax)
        return super().convert(syntax, depth)

    def limited(self, tree: Node, syntax: ast.expr) -> Node:
        nodes = list(islice(walk(tree), _MAX_EXPANDED_NODES))
        self.expanded_nodes += len(nodes)
        if self.expanded_nodes > _MAX_NODES_ON_A_SIDE:
            raise self.error("Written out, the equation is too large.", syntax)
        if len(nodes) == _MAX_EXPANDED_NODES:
            raise self.error("Derivatives and integrals are nested too deeply here.", syntax)
        if highest_order(tree) > MAX_ORDER:
            raise self.error(f"Derivatives go up to order {MAX_ORDER}.", syntax)
        return tree


@dataclass(frozen=True)
class _Reading:
    unknown: str
    variables: tuple[str, ...]
    points: int

    def residual(self, sides: list[_Side]) -> Node:
        trees = []
        for side in sides:
            side.reading, side.names, side.expanded_nodes = self, self.variables, 0
            trees.append(side.read())
        residual = reduce(lambda left, right: call("sub", left, right), trees)
        if self.unknown and highest_order(residual) < 0:
            raise FormulaError(f"This does not involve {self.unknown}.")
        return residual


def _sides(line: str, letters: set[str]) -> list[_Side]:
    if inequality := re.search("[<>!]=|[≤≥≠]" if "=" in line else "[<>≤≥≠]", line):
        raise FormulaError("This is an inequality. Only equations can be solved.", inequality.start())
    signs = list(re.finditer("==?", line))
    if len(signs) > 1:
        raise FormulaError("An equation has one equals sign.", signs[1].start())
    spans = [(0, signs[0].start()), (signs[0].end(), len(line))] if signs else [(0, len(line))]
    for start, stop in spans:
        if not line[start:stop].strip():
            raise FormulaError("A side of the equation is empty." if signs else "The equation is empty.", start)
    return [_Side(" " * start + line[start:stop], letters) for start, stop in spans]


def _check_calls(sides: list[_Side], name: str, variable: str) -> None:
    """Beside a bare y or y', y(1 + x) is as likely to mean a product as a value of y."""
    nodes = [(side, node) for side in sides for node in ast.walk(side.syntax())]
    calls = [(side, node) for side, node in nodes if isinstance(node, ast.Call)]
    called = {node.func for _, node in calls}
    if any(isinstance(node, ast.Name) and node.id.rstrip(PRIME) == name and node not in called for _, node in nodes):
        for side, node in calls:
            passed = {
                getattr(part, "id", "") for one in node.args if not isinstance(one, ast.Name) for part in ast.walk(one)
            }
            if ast.unparse(node.func).rstrip(PRIME) == name and variable in passed:
                message = f"For a product, write {name}*(…). For a value of {name}, give every {name} its argument."
                raise side.error(message, node)


def _cast(sides: list[_Side], ranges: dict[str, tuple[float, float]]) -> tuple[str | None, list[str]]:
    """The unknown function, if there is one, and the variables. With no function, those are all the free names."""
    nodes = [(side, node) for side in sides for node in ast.walk(side.syntax())]
    calls = [node for _, node in nodes if isinstance(node, ast.Call) and isinstance(node.func, ast.Name)]
    operators = [node for node in calls if getattr(node.func, "id", "") in _OPERATORS and len(node.args) > 1]
    dummies = {ast.unparse(node.args[1]) for node in operators if ast.unparse(node.func) == "integral"}
    differentiated = [node for node in operators if ast.unparse(node.func) == "D"]
    users = {node.func for node in calls} | {node.args[0] for node in differentiated}
    names = [(side, node) for side, node in nodes if isinstance(node, ast.Name) and node.id not in _NOT_UNKNOWN]
    names.sort(key=lambda pair: (sides.index(pair[0]), pair[1].col_offset))
    built_in = _built_in_calls([node for _, node in names], users, {node.func for node in calls})
    names = [(side, node) for side, node in names if node not in built_in]
    functions = [(side, node) for side, node in names if node in users or PRIME in node.id]
    by = [ast.unparse(node.args[1]) for node in differentiated]
    free = [node.id for _, node in names if node.id not in {*dummies, "e"} and PRIME not in node.id]
    if not functions:
        # In D(x*y, x) the unknown is neither called nor differentiated alone.
        others = [name for name in free if name not in (*by, *ranges)]
        return (others[0], by) if by and others else (None, list(dict.fromkeys(free)))
    name = next((node.id for _, node in functions if PRIME in node.id), functions[0][1].id).rstrip(PRIME)
    for side, node in functions:
        if node.id.rstrip(PRIME) != name:
            raise side.error(f"There is no function named {node.id.rstrip(PRIME)}, and {name} is the unknown.", node)
    arguments = [argument for node in calls if ast.unparse(node.func).rstrip(PRIME) == name for argument in node.args]
    passed = [part.id for argument in arguments for part in ast.walk(argument) if isinstance(part, ast.Name)]
    found = [candidate for candidate in (*by, *passed) if candidate in free and candidate != name]
    likely = [candidate for candidate in _USUAL_VARIABLES if candidate in free]
    usual = [candidate for candidate in (*likely, "x", "t") if candidate != name][:1]
    # A variable that the domain names comes first.
    found.sort(key=lambda candidate: candidate not in ranges)
    if by:
        found = found[:1]
    return name, list(dict.fromkeys(found or ([] if ranges else usual)))


def _built_in_calls(names: list[ast.Name], users: set[ast.expr], called: set[ast.expr]) -> set[ast.Name]:
    """The calls of erf and its like, except where that is the name of the unknown function."""
    shared = {node for node in names if node in called and node.id in SHARED_NAMES}
    functions = {node.id.rstrip(PRIME) for node in names if node not in shared and (node in users or PRIME in node.id)}
    return {node for node in shared if node.id not in (functions or {LETTER_NAME})}


def _read_domain(text: str) -> dict[str, tuple[float, float]]:
    ranges, position = {}, 0
    while text[position:].strip():
        if not (match := _RANGE.match(text, position)):
            raise FormulaError("Write the domain as x=0..1.", position)
        low, high = (_number(text, *match.span(end)) for end in ("low", "high"))
        if not low < high or high - low == math.inf:
            raise FormulaError("The domain must run from a lower number to a higher one.", match.start("low"))
        if match["name"] in _NOT_UNKNOWN:
            raise FormulaError(f"{match['name']} cannot be the name of a variable.", match.start("name"))
        ranges[match["name"]], position = (low, high), match.end()
    return ranges


def _number(text: str, start: int, stop: int) -> float:
    side = _Side(" " * start + text[start:stop], set())
    side.reading, side.names = _Reading("", ("",), 2), ()
    if (value := _value(side.read())) is None:
        raise FormulaError("An end of the domain must be a number, such as 0.5 or 2*pi.", start)
    return value


def _value(tree: Node) -> float | None:
    """Of a tree that is a plain number."""
    if variables(tree) or highest_order(tree) >= 0:
        return None
    try:
        terms = to_sum(tree).terms
    except (ArithmeticError, ValueError):
        return None
    return float(terms[0].coefficient) if terms else 0.0
