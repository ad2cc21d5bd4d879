"""Exact derivatives of trees, from the slopes in the table of functions, and their integrals as weighted sums."""

from collections.abc import Mapping
from functools import cache

import numpy as np

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, map_leaves, walk

# A call of the function that an equation is to be solved for. Its arguments are the point and the derivative's order.
UNKNOWN = "unknown"
SLOPE_NAMES = ("a", "b", "c", "result")

ZERO = Constant(0.0, fixed=True)
ONE = Constant(1.0, fixed=True)


def unknown(argument: Node, order: int = 0) -> Call:
    return call(UNKNOWN, argument, Constant(float(order), fixed=True))


def substituted(tree: Node, replacements: Mapping[str, Node]) -> Node:
    return map_leaves(tree, lambda leaf: replacements.get(leaf.name, leaf) if isinstance(leaf, Variable) else leaf)


@cache
def slopes_of(function: str) -> tuple[Node, ...]:
    """The function's derivative by each argument, over SLOPE_NAMES."""

    def fixed(leaf: Constant | Variable) -> Node:
        return Constant(leaf.value, fixed=True) if isinstance(leaf, Constant) else leaf

    return tuple(map_leaves(parse_formula(text, SLOPE_NAMES), fixed) for text in FUNCTIONS[function].slopes.split(";"))


def differentiate(tree: Node, name: str) -> Node:
    match tree:
        case Call("unknown", (argument, Constant(order))):
            return _product(unknown(argument, int(order) + 1), differentiate(argument, name))
        case Call("pow", (base, Constant(exponent, fixed) as power)):
            lowered = call("pow", base, Constant(exponent - 1, fixed)) if exponent != 1 else ONE
            return _product(_product(power, lowered), differentiate(base, name))
        case Call(function, arguments):
            named = dict(zip(SLOPE_NAMES, arguments, strict=False)) | {"result": tree}
            total: Node = ZERO
            for argument, slope in zip(arguments, slopes_of(function), strict=True):
                if (inner := differentiate(argument, name)) != ZERO and slope != ZERO:
                    part = _product(substituted(slope, named), inner)
                    total = part if total == ZERO else call("add", total, part)
            return total
    return ONE if tree == Variable(name) else ZERO


def _product(left: Node, right: Node) -> Node:
    if ZERO in (left, right):
        return ZERO
    return right if left == ONE else left if right == ONE else call("mul", left, right)


def quadrature(integrand: Node, name: str, low: Node, high: Node, points: int) -> Node:
    width = call("sub", high, low)
    total: Node = ZERO
    for place, weight in zip(*(values.tolist() for values in np.polynomial.legendre.leggauss(points)), strict=True):
        point = call("add", low, call("mul", width, Constant((place + 1) / 2, fixed=True)))
        part = call("mul", Constant(weight / 2, fixed=True), substituted(integrand, {name: point}))
        total = part if total is ZERO else call("add", total, part)
    return call("mul", width, total)


def highest_order(tree: Node) -> int:
    """Of the unknown's derivatives in the tree, and -1 if the unknown is not in it."""
    orders = (node.arguments[1] for node in walk(tree) if isinstance(node, Call) and node.function == UNKNOWN)
    return max((int(order.value) for order in orders if isinstance(order, Constant)), default=-1)


def arguments_of_unknown(tree: Node) -> list[Node]:
    return [node.arguments[0] for node in walk(tree) if isinstance(node, Call) and node.function == UNKNOWN]
