"""A family's formula as a tree, in the functions that a search allows."""

from collections.abc import Collection
from functools import cache

from gpstudio.expression.spelling import allows
from gpstudio.expression.target_line import read_side
from gpstudio.expression.tree import Call, Constant, Node, call

_MINUS_ONE = Constant(-1.0, fixed=True)


@cache
def tree_of(formula: str) -> Node:
    """Its constants and inputs are all variables."""
    return read_side(formula)


def respelled(tree: Node, functions: Collection[str]) -> Node | None:
    """The same arithmetic with these functions alone, if they can spell it."""

    if not isinstance(tree, Call):
        return tree
    arguments = [spelled for argument in tree.arguments if (spelled := respelled(argument, functions)) is not None]
    if len(arguments) < len(tree.arguments):
        return None
    node = Call(tree.function, tuple(arguments))
    if allows(functions, node.function):
        return node
    for other in _equivalents(node):
        if all(allows(functions, part.function) for part in (other, *other.arguments) if isinstance(part, Call)):
            return other
    return None


def _equivalents(node: Call) -> list[Call]:
    match node:
        case Call("neg", (operand,)):
            return [call("mul", _MINUS_ONE, operand)]
        case Call("sub", (left, right)):
            return [call("add", left, call("mul", _MINUS_ONE, right))]
        case Call("div", (left, right)):
            return [call("mul", left, call("pow", right, _MINUS_ONE))]
        case Call("square", (base,)):
            return [call("pow", base, Constant(2.0, fixed=True)), call("mul", base, base)]
        case Call("sqrt", (base,)):
            return [call("pow", base, Constant(0.5, fixed=True))]
        case Call("pow", (base, Constant(3.0, True))):
            return [call("mul", call("mul", base, base), base)]
    return []
