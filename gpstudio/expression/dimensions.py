"""The dimensions that a formula's constants must have for its sums and functions to make sense.

A dimension is a vector that adds up under multiplication: the powers of base units, or the logarithm of a typical size.
"""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, free_constants

_POWERS = {"square": 2.0, "sqrt": 0.5, "cbrt": 1 / 3, "neg": 1.0, "abs": 1.0, "hinge": 1.0}
_TOLERANCE = 1e-9


class Dimensions(NamedTuple):
    of_constants: FloatArray  # a row for each of `free_constants`; the nearest compromise, if there is no solution
    are_determined: BoolArray
    is_consistent: bool


def infer_dimensions(
    tree: Node, of_leaf: Callable[[Constant | Variable], FloatArray], result: FloatArray
) -> Dimensions:
    """`of_leaf` gives the dimension of a variable or a fixed constant, and `result` is that of the whole."""
    return _solved(_conditions(tree, of_leaf, result), len(free_constants(tree)))


def likeliest_dimensions(
    tree: Node, of_leaf: Callable[[Constant | Variable], FloatArray], result: FloatArray
) -> list[FloatArray | None]:
    """For each of `free_constants`, or None if it is open.

    A coefficient that was snapped to 2, or to a 1 that is not even written, may still have a dimension. Each such
    number is taken to have none unless the others leave it no choice.
    """
    depths: dict[str, tuple[int, int]] = {}  # the order in which numbers get the benefit of the doubt

    def unknown(rank: tuple[int, int]) -> Constant:
        depths[name := f"number {len(depths)}"] = rank
        return Constant(1.0, name=name)

    def opened(node: Node, depth: int, is_term: bool) -> Node:
        if isinstance(node, Constant) and node.name in (None, "pi") and node.fixed:
            return unknown((2, -depth))
        inner = node
        if isinstance(node, Call) and node.function == "pow" and _number(node.arguments[1]) is not None:
            inner = replace(node, arguments=(opened(node.arguments[0], depth + 1, False), node.arguments[1]))
        elif isinstance(node, Call):
            are_terms = node.function not in ("mul", "div", "pdiv", *_POWERS)
            inner = replace(node, arguments=tuple(opened(one, depth + 1, are_terms) for one in node.arguments))
        if not is_term or (isinstance(node, Call) and node.function in ("add", "sub")):
            return inner
        return call("mul", unknown((0 if _has_coefficient(node) else 1, -depth)), inner)

    wider = opened(tree, 0, True)
    names = [constant.name for constant in free_constants(wider)]
    count, kept = len(names), list[FloatArray]()
    doubts = [np.eye(1, count + len(result), names.index(name))[0] for name in sorted(depths, key=depths.__getitem__)]
    conditions, basis = _conditions(wider, of_leaf, result), np.empty((0, count))
    for condition in (conditions[-1], *conditions[:-1], *doubts):
        novel = condition[:count] - basis.T @ (basis @ condition[:count])
        if (length := np.linalg.norm(novel)) > 1e-7:  # any other is either met already, or cannot be
            kept.append(condition)
            basis = np.vstack([basis, novel / length])
    solved = _solved(kept or conditions, count)
    own = (place for place, name in enumerate(names) if name not in depths)
    return [solved.of_constants[place] if solved.are_determined[place] else None for place in own]


def _has_coefficient(term: Node) -> bool:
    if isinstance(term, Call) and term.function in ("mul", "div", "neg"):
        return any(map(_has_coefficient, term.arguments))
    return isinstance(term, Constant)


def _conditions(
    tree: Node, of_leaf: Callable[[Constant | Variable], FloatArray], result: FloatArray
) -> list[FloatArray]:
    """The dimensions that have to be zero, of which the last is the whole less the result."""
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
    return zeros


def _solved(zeros: list[FloatArray], count: int) -> Dimensions:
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
