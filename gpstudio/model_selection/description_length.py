"""How much a formula asks a reader to believe, in nats: the less its parts look like those of a law, the more."""

import math
from collections.abc import Mapping

from gpstudio.arrays import FloatArray
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, Variable, free_constants, variables
from gpstudio.kernels.evaluation import evaluate

_NODE = 1.0
_RELATION = 2.0  # that a formula of no known family has any input at all
_POWER = 1.0  # for a fixed exponent other than 2
_BRACKET = 1.0  # for such a power of more than a variable
_MODEST_EXPONENT = 4.0
# A longer formula is an approximation. Very many others would serve as well, and it stands for them all.
_LONGEST_LAW = 25.0
_DISCOUNT = 0.3
_CLAIM = 2.0  # for a coefficient that was snapped to a plain number
_FUNCTION = 1.5
_NESTING = 2.5  # for a curved function inside another
_ARC = 4.0  # for a wave that is fitted to less than a turn, as just some curve
_ALIASING, _MOST_FOR_A_ROW = 8.0, 3.0
_ODD_EXPONENT = 1.0
_FITTED_EXPONENT = 1.5  # most exponents in laws are plain ones
_USUAL_EXPONENTS = (2.0, 3.0, 4.0, 1.5)


def description_length(tree: Node, columns: Mapping[str, FloatArray]) -> float:
    """Of the form alone. What the values of its fitted constants cost depends on the data."""
    aliasing: list[float] = []  # of each wave. It is no part of a long approximation, so it earns no discount.

    def length(node: Node, depth_in_curves: int, is_exponent: bool = False) -> float:
        if isinstance(node, Variable):
            return _NODE + math.log(len(columns))
        if isinstance(node, Constant):
            return _NODE + _CLAIM * (node.estimate is not None and not is_exponent)
        own, is_curve = _NODE, False
        match node:
            case Call("pow", (base, Constant(exponent, fixed))):
                is_curve = not isinstance(base, Variable) and exponent % 1 != 0
                if fixed and abs(exponent) not in _USUAL_EXPONENTS:
                    own += math.log1p(abs(exponent)) + _ODD_EXPONENT * (exponent % 1 != 0)
                own += _POWER * (fixed and exponent != 2)
                own += exponent_cost(exponent) + _BRACKET * (exponent != 2 and not isinstance(base, Variable))
                own += _FITTED_EXPONENT * (not fixed)
                own -= _NODE * (exponent == 2)  # as a square
            case Call("exp"):  # as common in laws as a square
                is_curve = True
            case Call("sqrt" | "log" as function, (argument,)):
                own, is_curve = own + _FUNCTION / 2, function != "sqrt" or not isinstance(argument, Variable)
            case Call(function) if FUNCTIONS[function].group != "Arithmetic" and function != "square":
                own, is_curve = own + _FUNCTION, True
        if node.function in ("sin", "cos") and free_constants(node):
            angles = evaluate(node.arguments[0], columns, len(next(iter(columns.values()))))
            half_turns = (angles.max() - angles.min()) / math.pi
            own += _ARC * (not half_turns >= 2)
            if half_turns > len(angles):  # it reads each row's last digits, and so can pass through any noise
                aliasing.append(_ALIASING + len(angles) * min(math.log(half_turns / len(angles)), _MOST_FOR_A_ROW))
        own += _NESTING * depth_in_curves * is_curve
        return own + sum(
            length(argument, depth_in_curves + is_curve, node.function == "pow" and place == 1)
            for place, argument in enumerate(node.arguments)
        )

    total = length(tree, 0) + _RELATION * bool(variables(tree))
    return total - _DISCOUNT * max(total - _LONGEST_LAW, 0.0) + sum(aliasing)


def exponent_cost(exponent: float) -> float:
    """A high power is seldom a law, and mostly an exponential in disguise."""
    return 2 * math.log(max(abs(exponent) / _MODEST_EXPONENT, 1.0))
