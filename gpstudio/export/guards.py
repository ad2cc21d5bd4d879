"""Rewrites that make ordinary floating point as strict as the engine, with as few additions as possible.

Most functions turn an infinite argument into an infinite or NaN result, so one check at the end catches it. A few
hide it: 1/inf is 0. Only their arguments are wrapped in `finite`, which turns infinity into NaN. The results use two
functions beyond the engine's table:

    finite(a)     a, or undefined if it is infinite
    raised(a, c)  a power with a literal exponent other than 0, which cannot hide a NaN as 1**NaN and NaN**0 do
"""

from gpstudio.export.gaps import GAP_FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, call, variables

# The arguments through which each function passes infinity on. Any other argument gets a guard.
_PASSES_INFINITY = {
    **dict.fromkeys(("add", "sub", "mul"), (0, 1)),
    **dict.fromkeys(("div", "neg", "square", "sqrt", "cbrt", "log", "abs", "sin", "cos", "tan", "asin", "acos"), (0,)),
    **dict.fromkeys(("sinh", "cosh"), (0,)),
    "if": (1, 2),
}
_NEVER_INFINITE = {
    *GAP_FUNCTIONS,
    "finite",
    "sin",
    "cos",
    "tanh",
    "logistic",
    "asin",
    "acos",
    "atan",
    "min",
    "max",
    "greater",
    "erf",
    "hinge",
}


def strict(tree: Node) -> Node:
    """The tree with its guards, for inputs that have been through `finite` themselves."""
    return _finite(_guarded(with_plain_powers(tree)))


def with_plain_powers(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    arguments = tuple(map(with_plain_powers, node.arguments))
    plain = node.function == "pow" and isinstance(arguments[1], Constant) and arguments[1].value != 0
    return Call("raised" if plain else node.function, arguments)


def without_literal_arithmetic(node: Node) -> Node:
    """Python's own floats raise on 1/0 and overflow, and turn complex. `finite` lifts them to the library's type."""
    if not isinstance(node, Call):
        return node
    first, *rest = map(without_literal_arithmetic, node.arguments)
    if node.function in ("div", "pow", "raised", "square") and not variables(node):
        first = call("finite", first)
    return call(node.function, first, *rest)


def _guarded(node: Node) -> Node:
    if not isinstance(node, Call):
        return node
    passing = _PASSES_INFINITY.get(node.function, ())
    if node.function == "raised" and isinstance(node.arguments[1], Constant) and node.arguments[1].value > 0:
        passing = (0,)
    arguments = map(_guarded, node.arguments)
    return Call(
        node.function, tuple(part if place in passing else _finite(part) for place, part in enumerate(arguments))
    )


def _finite(node: Node) -> Node:
    return call("finite", node) if _may_be_infinite(node) else node


def _may_be_infinite(node: Node) -> bool:
    if not isinstance(node, Call) or node.function in _NEVER_INFINITE:
        return False
    if node.function in ("neg", "abs", "sqrt", "cbrt", "if"):
        return any(map(_may_be_infinite, node.arguments))
    return True
