"""The factors that terms are made of: the inputs, and plain functions of them."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from functools import reduce
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import ONE, ZERO
from gpstudio.expression.tree import Constant, Node, Variable, call

Powers = tuple[float, ...]  # a term without its coefficient: the exponent of each atom

# An input is taken for an angle or an exponent only if it is of that size in the user's units.
_ANGLES, _EXPONENTS = (0.3, 100.0), (0.3, 40.0)
_SLIGHTEST_CHANGE = 0.02  # in a logarithm; below this, it is no different from its argument


class Atom(NamedTuple):
    tree: Node
    steps: tuple[float, ...] = (1.0, -1.0)  # the powers of it by which a term may be multiplied


def plain_atoms(columns: Mapping[str, FloatArray], functions: Collection[str]) -> list[Atom]:
    """The inputs come first, in their order."""
    inputs, others = [], []
    for name, column in columns.items():
        is_positive, width, largest = column.min() > 0, float(np.ptp(column)), float(np.abs(column).max())
        has_root = is_positive and "sqrt" in functions
        inputs.append(Atom(Variable(name), (1.0, -1.0, 0.5, -0.5) if has_root else (1.0, -1.0)))
        suits = dict.fromkeys(("sin", "cos"), _ANGLES[0] < width and largest < _ANGLES[1])
        suits["exp"] = _EXPONENTS[0] < width and largest < _EXPONENTS[1]
        suits["log"] = is_positive and width > _SLIGHTEST_CHANGE * largest
        others += [
            Atom(call(one, Variable(name))) for one, is_suited in suits.items() if is_suited and one in functions
        ]
    return inputs + others


def product_of(atoms: Sequence[Atom], powers: Iterable[float]) -> Node:
    factors = [
        atom.tree if power == 1 else call("pow", atom.tree, Constant(power, fixed=True))
        for atom, power in zip(atoms, powers, strict=False)
        if power
    ]
    return reduce(lambda left, right: call("mul", left, right), factors) if factors else ONE


def sum_of(atoms: Sequence[Atom], terms: Mapping[Powers, float]) -> Node:
    parts: list[Node] = [call("mul", Constant(number), product_of(atoms, powers)) for powers, number in terms.items()]
    return reduce(lambda left, right: call("add", left, right), parts) if parts else ZERO
