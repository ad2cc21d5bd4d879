"""Reasons to distrust a formula however well it fits."""

from collections.abc import Iterator, Mapping

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.expression.tree import Call, Constant, Node, call, variables, walk
from gpstudio.kernels.evaluation import evaluate

POLE = "It has a pole among the data: between rows, it shoots far outside their range."
_PROBES = 512
_WILD = 10.0  # times the range of the model's values on the rows themselves
_ZOOMS = 3


def has_pole_among(tree: Node, columns: Mapping[str, FloatArray], values: FloatArray) -> bool:
    """Whether the model shoots off somewhere between rows of the data, on which it has these values."""
    names = variables(tree)
    if not names:
        return False
    rng = np.random.default_rng(0)
    starts, ends = rng.integers(len(values), size=(2, _PROBES))
    middle, reach = values.max() / 2 + values.min() / 2, _WILD * (values.max() - values.min())

    def between(start: IntArray | np.intp, end: IntArray | np.intp, shares: FloatArray) -> dict[str, FloatArray]:
        return {name: columns[name][start] + shares * (columns[name][end] - columns[name][start]) for name in names}

    def is_wild(points: dict[str, FloatArray]) -> bool:
        return bool((np.abs(evaluate(tree, points, _PROBES) - middle) > reach).any())

    if is_wild(between(starts, ends, rng.random(_PROBES))):
        return True
    for divisor in _divisors(tree):
        on_rows = evaluate(divisor, columns, len(values))
        lowest, highest = np.argmin(on_rows), np.argmax(on_rows)
        if not on_rows[lowest] < 0 < on_rows[highest]:
            continue
        # Close in on the zero. It may be harmless, as in sin(x)/x.
        shares = np.linspace(0.0, 1.0, _PROBES)
        for _ in range(_ZOOMS):
            crossing = max(int(np.argmax(evaluate(divisor, between(lowest, highest, shares), _PROBES) > 0)), 1)
            shares = np.linspace(shares[crossing - 1], shares[crossing], _PROBES)
        if is_wild(between(lowest, highest, shares)):
            return True
    return False


def _divisors(tree: Node) -> Iterator[Node]:
    """The parts whose zeros may be poles."""
    for node in walk(tree):
        match node:
            case Call("div" | "pdiv", (_, denominator)):
                yield from _factors(denominator)
            case Call("pow", (base, Constant(exponent))) if exponent < 0:
                yield from _factors(base)
            case Call("tan", (angle,)):
                yield call("cos", angle)
            case Call("gamma", (argument,)):  # its first pole
                yield argument


def _factors(tree: Node) -> Iterator[Node]:
    """A square never changes sign, so its zeros are looked for in its base."""
    match tree:
        case Call("mul", (left, right)):
            yield from _factors(left)
            yield from _factors(right)
        case Call("square" | "pow" | "abs" | "sqrt" | "div" | "pdiv", (base, *_)):
            yield from _factors(base)
        case Constant():
            pass
        case _:
            yield tree
