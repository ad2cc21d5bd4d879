"""A view of the target is what is left of it once some terms are taken off and a function is undone."""

import math
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import count
from typing import TypeGuard

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import ONE, ZERO
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.target_line import named_values, with_named_values
from gpstudio.expression.tree import Constant, Node, Variable, call, map_leaves, replaced, size
from gpstudio.search.decomposition.atoms import Atom, product_of
from gpstudio.search.decomposition.sample import TARGET, Sample
from gpstudio.search.decomposition.scales import middle, power_law, sign_pattern

_WHOLE = Variable(TARGET)
_ONE_SIGN = 0.8  # the least agreement in sign for a root or an exponential, with the peeled terms a little off
_PEELING_ERROR = 0.1  # as a share of what is left
_SMALLEST_LOGARITHM, _LARGEST_LOGARITHM = 0.3, 60.0
# The function that undoes each, and its largest value.
ARCS = {"asin": ("sin", math.pi / 2), "acos": ("cos", math.pi), "atan": ("tan", math.pi / 2)}


@dataclass(frozen=True)
class View:
    """Its constants have names, since they are refitted along with whatever is found inside."""

    tree: Node = _WHOLE
    rest: Node = _WHOLE  # the part of the tree whose function was undone
    undone: tuple[str, ...] = ()  # outermost first; div is a reciprocal, and sin a wave that was divided out

    def model(self, inside: Node) -> Node:
        """The target's formula, if this view of it equals `inside`."""
        solved = solved_for(TARGET, self.tree, inside)
        assert solved is not None
        return map_leaves(solved, lambda leaf: Constant(leaf.value) if _is_named(leaf) else leaf)

    def gain(self, sample: Sample) -> FloatArray:
        """How far the view moves on each row, for a unit change in the target."""
        nudged = call("add", Variable(TARGET), Constant(0.0))
        held = map_leaves(self.tree, lambda leaf: Constant(leaf.value, fixed=True) if _is_named(leaf) else leaf)
        return np.abs(sample.slopes(replaced(held, {Variable(TARGET): nudged}))[0])

    def doubt(self, sample: Sample) -> FloatArray:
        """How far the view may be off on each row, because the peeled terms are."""
        if not named_values(self.tree):
            return np.zeros(sample.row_count)
        rest = View(with_named_values(self.rest, named_values(self.tree)))
        return (
            _PEELING_ERROR
            * middle(np.abs(np.nan_to_num(sample.values(rest.tree))))
            * self.gain(sample)
            / rest.gain(sample)
        )

    def less(self, peeled: Node) -> Node:
        """The view without those terms, whose constants get names of their own."""
        return self.tree if peeled == ZERO else call("sub", self.tree, with_names(peeled, f"term {size(self.tree)} "))

    def over(self, rest: Node, wave: Node, power: int) -> "View":
        """The rest, with a wave that is a factor of it divided out."""
        factor = wave if abs(power) == 1 else call("pow", wave, Constant(abs(power), fixed=True))
        return View(call("div" if power > 0 else "mul", rest, factor), rest, (*self.undone, "sin"))


def with_names(tree: Node, stem: str) -> Node:
    """Each free constant that has no name gets one."""
    numbers = count()

    def named(leaf: Constant | Variable) -> Node:
        if isinstance(leaf, Variable) or leaf.fixed or leaf.name:
            return leaf
        return Constant(leaf.value, name=f"{stem}{next(numbers)}")

    return map_leaves(tree, named)


def _is_named(leaf: Constant | Variable) -> TypeGuard[Constant]:
    return isinstance(leaf, Constant) and leaf.name is not None and not leaf.fixed


def inner_views(
    view: View, peeled: Node, sample: Sample, functions: Collection[str], factor: Node = ONE
) -> Iterator[View]:
    """One for each function that the rest could be, given its signs and its size. `factor` may multiply it."""
    rest = view.less(peeled)
    values, last = np.nan_to_num(sample.values(rest)), view.undone[-1] if view.undone and peeled == ZERO else None
    last = None if last == "sin" else last
    atoms: Sequence[Atom] = [Atom(Variable(name)) for name in sample.inputs]
    inputs = np.array(list(sample.inputs.values()))

    def undoing(function: str, tree: Node) -> View:
        return View(tree, rest, (*view.undone, function))

    if "div" in functions and last is None:
        yield undoing("div", call("div", ONE, rest))
    is_odd, agreement = sign_pattern(values, inputs)
    if abs(agreement) > _ONE_SIGN and last not in ("exp", "log"):
        sign = call("mul", Constant(math.copysign(1.0, agreement), fixed=True), product_of(atoms, is_odd * 1.0))
        positive = rest if agreement > 0 and not is_odd.any() else call("div", rest, sign)
        if "sqrt" in functions:
            yield undoing("sqrt", call("square", positive))
        if "sqrt" in functions and "div" in functions and last is None:  # neither step would show anything by itself
            yield undoing("sqrt", call("div", ONE, call("square", positive)))
        if "exp" in functions and last is None:
            yield undoing("exp", call("log", positive))
    if "log" in functions and last is None:
        # The multiplier of a logarithm is hidden in the rest's size, since the logarithm itself varies little.
        powers = power_law(values, inputs, inputs.min(axis=1) > 0, len(inputs))
        for multiplier in dict.fromkeys([ONE, factor if peeled == ZERO else product_of(atoms, powers)]):
            logarithm = rest if multiplier == ONE else call("div", rest, multiplier)
            sizes = np.abs(np.nan_to_num(sample.values(logarithm)))
            if middle(sizes) > _SMALLEST_LOGARITHM and np.quantile(sizes, 0.95) < _LARGEST_LOGARITHM:
                yield undoing("log", call("exp", logarithm))
    for arc, (function, largest) in ARCS.items():
        lowest = 0.0 if arc == "acos" else -largest
        if arc in functions and last is None and lowest <= values.min() and values.max() <= largest:
            yield undoing(arc, call(function, rest))
