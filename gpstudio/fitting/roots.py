"""Every root of an equation in one unknown number."""

import math
from collections.abc import Callable
from fractions import Fraction

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.errors import InputError
from gpstudio.expression.algebra import Exact, constant
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.plain_numbers import as_plain_number, shortest_decimal
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Call, Constant, Node, call, functions_used, size, variables, walk
from gpstudio.kernels.assembler import MAX_NODES
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.goals import Equation

MOST_ROOTS = 50
_GRID_POINTS = 40_001
_HALVINGS = 120
_ROUNDING = 8 * math.ulp(1.0)
_DERIVATIVES = 3
_PIECEWISE = {"abs", "min", "max", "greater", "if", "hinge", "sqrt"}
_SATURATING = {"exp", "tanh", "logistic", "erf"}  # these vanish or level off in rounding alone
_EVERYDAY = 1e9
_MOST_HUGE_CROSSINGS = 100


def roots_of(equation: Equation) -> list[Node]:
    """Those of its domain. One that moves with the fineness of an integral's sum is an error of that sum."""
    read, coarser = equation.read(), equation.read(fineness=0.875)
    if size(read.residual) > MAX_NODES:
        raise InputError(
            "The equation is too long to look for roots. An integral counts as 32 copies of its integrand."
        )
    roots = find_roots(read.residual, read.unknown, *read.domain[read.unknown])
    check = _Function(coarser.residual, read.unknown)
    return [root for root in roots if coarser == read or check.vanishes(evaluate(root, {}, 1), slack=1e4)[0]]


def find_roots(residual: Node, name: str, low: float, high: float) -> list[Node]:
    """In rising order, each in closed form if it has a simple one. Of too many, the MOST_ROOTS nearest zero.

    A root that only touches zero shows no change of sign, but its derivative does, and fixes it far more exactly. So
    zeros are found from the highest derivative down, each level's being added to the grid of the next.
    """
    function = _Function(residual, name)
    levels = [function]
    while len(levels) <= _DERIVATIVES and size(slope := differentiate(levels[-1].tree, name)) <= MAX_NODES:
        levels.append(_Function(slope, name))
    grid = _grid(low, high)
    grid = np.union1d(grid, np.clip(_beside_poles(function, grid), low, high))
    values = function(grid)
    if function.vanishes(grid)[~np.isnan(values)].all() and not np.isnan(values).all():
        raise InputError(f"The equation holds for every {name}.")
    # Zero comes first, so that it is kept in place of any speck beside it.
    found = [grid[grid == 0], grid[_lone(values == 0)], function.edges(grid), np.array([low, high])]
    for level in reversed(levels):
        found.append(level.crossings(grid))
        grid = np.union1d(grid, found[-1])
    roots: list[float] = []
    for candidates in found:
        candidates = candidates[function.is_root(candidates)]
        for candidate in sorted(candidates.tolist(), key=abs)[: 2 * MOST_ROOTS]:
            nearest = min(roots, key=lambda root: abs(root - candidate), default=None)
            if nearest is None or not function.vanishes(np.linspace(nearest, candidate, 8)[1:-1], 4).all():
                roots.append(candidate)
    used = functions_used(residual)
    if used & _PIECEWISE and not used & _SATURATING:
        _refuse_interval(function, grid)
    return [_written(root) for root in sorted(sorted(roots, key=abs)[:MOST_ROOTS])]


def _grid(low: float, high: float) -> FloatArray:
    """Even over the domain, dense among everyday numbers, and with some points at every order of magnitude."""
    ends = np.arcsinh(1e6 * np.clip([low, high], -_EVERYDAY, _EVERYDAY))
    everyday = 1e-6 * np.sinh(np.linspace(ends[0], ends[1], _GRID_POINTS))
    sizes = np.geomspace(1e-60, max(abs(low), abs(high), 1.0), _GRID_POINTS // 4)
    parts = [np.linspace(low, high, _GRID_POINTS), everyday, sizes, -sizes, np.zeros(1)]
    return np.unique(np.clip(np.concatenate(parts), low, high))


def _beside_poles(function: "_Function", grid: FloatArray) -> FloatArray:
    """A root right beside a pole undoes its change of sign, unless a point of the grid lies between the two."""
    calls = [node for node in walk(function.tree) if isinstance(node, Call)]
    divisors = [node.arguments[1] for node in calls if node.function == "div"]
    divisors += [call("cos", *node.arguments) for node in calls if node.function == "tan"]
    poles = [_Function(tree, function.name).crossings(grid) for tree in dict.fromkeys(divisors) if variables(tree)]
    return np.outer(np.concatenate([np.zeros(0), *poles]), [1 - 1e-12, 1 + 1e-12]).ravel()


def _lone(is_zero: BoolArray) -> BoolArray:
    """Where a value has merely underflowed, it is zero at the neighbouring points too."""
    padded = np.pad(is_zero, 1)
    return is_zero & ~padded[:-2] & ~padded[2:]


def _refuse_interval(function: "_Function", grid: FloatArray) -> None:
    """As abs(x) = x has. Very small and very large numbers are left out, since rounding alone makes terms cancel."""
    points = grid[(np.abs(grid) > 1e-3) & (np.abs(grid) < 100)]
    inner = points[function.vanishes(points)]
    inner = inner[function.vanishes(inner * 1.01) & function.vanishes(inner * 0.99)]
    if len(inner):
        example = f"{function.name} = {inner[len(inner) // 2]:.3g}"
        raise InputError(f"The equation holds on a whole interval, around {example}, so its roots cannot be listed.")


class _Function:
    def __init__(self, tree: Node, name: str) -> None:
        self.tree, self.name = tree, name

    def __call__(self, points: FloatArray) -> FloatArray:
        return evaluate(self.tree, {self.name: points}, len(points))

    def vanishes(self, points: FloatArray, slack: float = 1.0) -> BoolArray:
        """Whether the value is within the rounding error of its own terms, and of the point."""
        sums = [node for node in walk(self.tree) if isinstance(node, Call) and node.function in ("add", "sub")]
        terms = [np.abs(_Function(term, self.name)(points)) for node in sums for term in node.arguments]
        values = self(points)
        with np.errstate(all="ignore"):
            drift = np.fmax(*(np.abs(self(points * (1 + side * _ROUNDING)) - values) for side in (-1, 1)))
            noise = _ROUNDING * np.fmax.reduce([np.zeros(len(points)), *terms]) + np.nan_to_num(drift)
            return np.abs(values) <= slack * noise

    def is_root(self, points: FloatArray) -> BoolArray:
        """It vanishes, and is far larger some way off, which rules out poles, jumps and underflow."""
        beside = [points + share * (np.abs(points) + 1e-3) for share in (-0.05, -1e-3, 1e-3, 0.05)]
        beside += [points - 0.05, points + 0.05]
        # Where large terms cancel, what is left is noise, which is zero now and then.
        sizes = [np.where(self.vanishes(near, slack=100), 0.0, np.abs(self(near))) for near in beside]
        underflows = (points != 0) & (self(0.95 * points) == 0) & (self(1.05 * points) == 0)
        return ~underflows & self.vanishes(points) & (np.abs(self(points)) < 1e-6 * np.fmax.reduce(sizes))

    def crossings(self, grid: FloatArray) -> FloatArray:
        signs = np.sign(self(grid))
        signed = np.flatnonzero(signs != 0)
        changes = np.flatnonzero(signs[signed[:-1]] * signs[signed[1:]] < 0)
        is_huge = np.abs(grid[signed[changes]]) > _EVERYDAY
        if is_huge.sum() > _MOST_HUGE_CROSSINGS:  # a wave, which out there is far finer than the grid
            changes = changes[~is_huge]
        left, right = signed[changes], signed[changes + 1]
        return _bisect(grid[left], grid[right], lambda middle: np.sign(self(middle)) != signs[right])

    def edges(self, grid: FloatArray) -> FloatArray:
        """The last points at which it is defined, as 1 is for sqrt(1 - x)."""
        defined = ~np.isnan(self(grid))
        changes = np.flatnonzero(defined[:-1] != defined[1:])
        inner, outer = changes + ~defined[changes], changes + defined[changes]
        return _bisect(grid[inner], grid[outer], lambda middle: ~np.isnan(self(middle)))


def _bisect(kept: FloatArray, other: FloatArray, belongs: Callable[[FloatArray], BoolArray]) -> FloatArray:
    """The farthest points from `kept` towards `other` that still belong."""
    for _ in range(_HALVINGS if len(kept) else 0):
        middle = kept / 2 + other / 2
        stays = belongs(middle)
        kept, other = np.where(stays, middle, kept), np.where(stays, other, middle)
    return kept


def _written(root: float) -> Node:
    decimal, digits = shortest_decimal(root, _ROUNDING * abs(root))
    if digits <= 10:
        return Constant(decimal, fixed=True)
    if plain := as_plain_number(abs(root), _ROUNDING):
        return spell(constant(Exact(math.copysign(plain.value, root))), FUNCTIONS)
    square = Fraction(root * root).limit_denominator(12)
    if 0 < square < 1000 and math.isclose(square, root * root, rel_tol=2 * _ROUNDING):
        radical = call("sqrt", spell(constant(Exact(square)), FUNCTIONS))
        return radical if root > 0 else call("neg", radical)
    return Constant(root)


def root_value(tree: Node) -> float:
    return float(evaluate(tree, {}, 1)[0])
