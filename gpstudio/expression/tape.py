"""A formula and its derivatives as one list of steps, for interval arithmetic.

Equal parts share a step, and derivatives are taken backwards. So the slope of u/(1 + u) is one factor times the slope
of u, and keeps its sign where a difference of two slopes would lose it.
"""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.expression.calculus import ONE, SLOPE_NAMES, ZERO, slopes_of
from gpstudio.expression.intervals import ENCLOSURES, POLYGAMMA, SPIKE, Interval, exactly
from gpstudio.expression.tree import Constant, Node, Variable, call

_A, _B, _C, _RESULT = map(Variable, SLOPE_NAMES)
_EITHER_WAY = call("sub", _RESULT, _RESULT)  # for a spike: nothing is known where it may stand

# A fit may ignore a jump, as the table of functions does. A proof may not.
_OWN_SLOPES: dict[str, tuple[Node, ...]] = {
    "greater": (call(SPIKE, _A, _B), call("neg", call(SPIKE, _A, _B))),
    "if": (call("mul", call(SPIKE, _A, ZERO), call("sub", _B, _C)), *slopes_of("if")[1:]),
    SPIKE: (_EITHER_WAY, _EITHER_WAY),
    # The table's own are undefined at zero, and a truncated series.
    "cbrt": (call("div", ONE, call("mul", Constant(3.0), call("square", _RESULT))),),
    "gamma": (call("mul", _RESULT, call(POLYGAMMA, ZERO, _A)),),
    POLYGAMMA: (ZERO, call(POLYGAMMA, call("add", _A, ONE), _B)),
}


class TapeStep(NamedTuple):
    function: str  # empty for a leaf
    operands: tuple[int, ...] = ()  # earlier steps
    leaf: str | float = 0.0  # an input's name, or a number


class Tape:
    """A formula on it goes by the place of its last step."""

    def __init__(self) -> None:
        self._steps: list[TapeStep] = []
        self._places: dict[TapeStep, int] = {}
        self._inputs: list[frozenset[str]] = []  # on which each step depends
        self._numbers: dict[int, Interval] = {}  # the steps that depend on none
        self._gradients: dict[int, dict[str, int]] = {}
        self._zero, self._one = self.written(ZERO), self.written(ONE)

    def written(self, tree: Node, given: Mapping[str, int] | None = None) -> int:
        """`given` holds the steps that the tree's variables stand for, if they are not inputs."""
        if isinstance(tree, Constant):
            return self._place_of(TapeStep("", leaf=float(tree.value)))
        if isinstance(tree, Variable):
            return given[tree.name] if given else self._place_of(TapeStep("", leaf=tree.name))
        operands = tuple(self.written(argument, given) for argument in tree.arguments)
        if tree.function == "mul" and operands[0] == operands[1]:
            return self._place_of(TapeStep("square", operands[:1]))
        return self._place_of(TapeStep(tree.function, operands))

    def _place_of(self, step: TapeStep) -> int:
        if step not in self._places:
            place = self._places[step] = len(self._steps)
            self._steps.append(step)
            own = frozenset([step.leaf] if isinstance(step.leaf, str) else ())
            self._inputs.append(own.union(*(self._inputs[operand] for operand in step.operands)))
            if not step.function and not isinstance(step.leaf, str):
                self._numbers[place] = exactly(step.leaf)
            elif not self._inputs[place]:
                with np.errstate(all="ignore"):
                    self._numbers[place] = ENCLOSURES[step.function](*map(self._numbers.__getitem__, step.operands))
        return self._places[step]

    def suspects(self, place: int) -> frozenset[str]:
        """The inputs that decide whether a step is defined, given that its operands are."""
        function, operands, _ = self._steps[place]
        return self._inputs[operands[1] if function in ("div", "pdiv") else place]

    def steps_of(self, *formulas: int) -> list[int]:
        """All that these need, in order."""
        needed = set(formulas)
        for place in range(max(formulas), -1, -1):
            if place in needed:
                needed.update(self._steps[place].operands)
        return sorted(needed)

    def slope(self, formula: int, name: str) -> int:
        if formula not in self._gradients:
            self._gradients[formula] = self._gradient(formula)
        return self._gradients[formula].get(name, self._zero)

    def _gradient(self, formula: int) -> dict[str, int]:
        adjoints, gradient = {formula: self._one}, {}
        for place in filter(adjoints.__contains__, reversed(self.steps_of(formula))):
            function, operands, leaf = self._steps[place]
            if isinstance(leaf, str):
                gradient[leaf] = adjoints[place]
            if not function:
                continue
            given = dict(zip(SLOPE_NAMES, operands, strict=False)) | {"result": place}
            for operand, slope in zip(operands, _OWN_SLOPES.get(function) or slopes_of(function), strict=True):
                if self._inputs[operand] and slope != ZERO:
                    part = self._product(adjoints[place], self.written(slope, given))
                    is_first = operand not in adjoints
                    adjoints[operand] = part if is_first else self._place_of(TapeStep("add", (adjoints[operand], part)))
        return gradient

    def _product(self, left: int, right: int) -> int:
        if self._one in (left, right):
            return right if left == self._one else left
        return self._place_of(TapeStep("mul", (left, right)))

    def enclosures(self, steps: Sequence[int], box: Mapping[str, Interval]) -> dict[int, Interval]:
        """Of each of `steps_of` some formulas, for inputs within these bounds."""
        found: dict[int, Interval] = {}
        with np.errstate(all="ignore"):
            for place in steps:
                function, operands, leaf = self._steps[place]
                if place in self._numbers:
                    found[place] = self._numbers[place]
                elif isinstance(leaf, str):
                    found[place] = box[leaf]
                else:
                    found[place] = ENCLOSURES[function](*map(found.__getitem__, operands))
        return found
