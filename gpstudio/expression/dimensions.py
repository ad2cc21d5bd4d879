"""The dimensions that a formula's constants must have for its sums and functions to make sense.

A dimension is a vector that adds up under multiplication: the powers of base units, or the logarithm of a typical size.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.tree import Call, Constant, Node, Variable, free_constants

_POWERS = {"square": 2.0, "sqrt": 0.5, "cbrt": 1 / 3, "neg": 1.0, "abs": 1.0}
_TOLERANCE = 1e-9


class Dimensions(NamedTuple):
    of_constants: FloatArray  # a row for each of `free_constants`; the nearest compromise, if there is no solution
    are_determined: BoolArray
    is_consistent: bool


def infer_dimensions(
    tree: Node, of_leaf: Callable[[Constant | Variable], FloatArray], result: FloatArray
) -> Dimensions:
    """`of_leaf` gives the dimension of a variable or a fixed constant, and `result` is that of the whole."""
    count, width = len(free_constants(tree)), len(result)
    places: dict[str | int, int] = {}
    # A part's dimension is held as a mix of the free constants' dimensions, followed by a known vector.
    zeros: list[FloatArray] = []

    def dimension(node: Node) -> FloatArray:
        if isinstance(node, Constant) and not node.fixed:
            return np.eye(1, count + width, places.setdefault(node.name or len(places), len(places)))[0]
        if not isinstance(node, Call):
            return np.append(np.zeros(count), of_leaf(node))
        first, *others = parts = [dimension(argument) for argument in node.arguments]
        match node.function:
            case "mul":
                return first + others[0]
            case "div" | "pdiv":
                return first - others[0]
            case "add" | "sub" | "min" | "max" | "greater":
                zeros.append(first - others[0])
                return first * (node.function != "greater")
            case "if":
                zeros.append(others[0] - others[1])
                return others[0]
            case "pow" if (exponent := _number(node.arguments[1])) is not None:
                zeros.append(others[0] * (np.arange(count + width) < count))
                return first * exponent
            case function if function in _POWERS:
                return first * _POWERS[function]
        zeros.extend(parts)
        return 0 * first

    zeros.append(dimension(tree) - np.append(np.zeros(count), result))
    mixes, known = np.hsplit(np.array(zeros), [count])
    inverse = np.linalg.pinv(mixes, _TOLERANCE)
    solution = inverse @ -known
    is_consistent = bool(np.abs(mixes @ solution + known).max(initial=0.0) < _TOLERANCE)
    return Dimensions(solution, np.diag(inverse @ mixes) > 1 - 1e-6, is_consistent)


def _number(tree: Node) -> float | None:
    """The value of an exponent such as 2, -n or 1/3."""
    match tree:
        case Constant(value):
            return value
        case Call("neg", (operand,)) if (inner := _number(operand)) is not None:
            return -inner
        case Call("add" | "sub" | "mul" | "div" as function, operands):
            left, right = map(_number, operands)
            if left is not None and right:
                return {"add": left + right, "sub": left - right, "mul": left * right, "div": left / right}[function]
    return None
