"""The right side of a target line as a frame for the kernels, with a hole, or part, for each unknown function."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import ONE, ZERO, differentiate, substituted
from gpstudio.expression.target_line import unknown_calls
from gpstudio.expression.tree import (
    Call,
    Constant,
    Node,
    Variable,
    call,
    free_constants,
    map_leaves,
    replaced,
    variables,
    walk,
)
from gpstudio.fitting.starting_values import guesses, likely_sizes
from gpstudio.kernels.compilation import Record
from gpstudio.kernels.evaluation import evaluate
from gpstudio.kernels.forms import build_form
from gpstudio.kernels.frames import GUESSES, MAX_SOLVED_BESIDE_PARTS
from gpstudio.task.bounds import Bounds


@dataclass(frozen=True, eq=False)
class Template:
    """In `right`, parts and constants are variables with names that no column can have."""

    right: Node
    parts: tuple[Mapping[str, Node], ...]  # each part's variables, and what they stand for
    searched: tuple[str, ...]  # the constants that have to be searched for
    solved: tuple[str, ...]  # those that least squares solves
    is_linear: bool  # in the parts
    held_parts: tuple[int, ...]  # whose size only repeats another's, as in f(a)*g(b) or c*f(a)
    bounds: Bounds
    phases: tuple[str, ...] = ()  # constants to which a whole turn makes no difference

    @classmethod
    def of(cls, right: Node, bounds: Bounds) -> "Template":
        """`right` holds named constants, and calls each unknown function with one list of arguments."""
        unknowns, constants = unknown_calls(right), free_constants(right)
        names = [str(constant.name) for constant in constants]
        slots = [_part_slot(number) for number in range(len(unknowns))]
        tree = replaced(right, {unknown: Variable(slot) for unknown, slot in zip(unknowns, slots, strict=True)})
        tree = map_leaves(tree, lambda leaf: Variable(_slot(leaf.name)) if leaf in constants else leaf)
        held = _repeated_scales(tree, [_slot(name) for name in names], slots)
        is_linear = not held and _is_linear(tree, slots)
        linear, solved = slots * is_linear, list[str]()
        for name in names:
            has_room = not slots or len(solved) < MAX_SOLVED_BESIDE_PARTS
            if has_room and name not in bounds and _is_linear(tree, [*linear, *map(_slot, (*solved, name))]):
                solved.append(name)
        searched = tuple(name for name in names if name not in solved)
        phases = tuple(name for name in names if name not in bounds and _is_phase(tree, _slot(name)))
        return cls(tree, _variables_of(unknowns), searched, tuple(solved), is_linear, held, bounds, phases)

    @property
    def is_simple(self) -> bool:
        """With one part and no constants, a search deals in that part alone. Otherwise it deals in whole sides."""
        return len(self.parts) == 1 and not (self.searched or self.solved)

    @property
    def form(self) -> Node:
        """The right side of a curve fit, with arbitrary values for its constants."""
        return self.filled([], [1.0] * len(self._constants))

    def filled(self, parts: Sequence[Node], values: Sequence[float] = ()) -> Node:
        """The right side over the table's columns. `values` are those of the searched and solved constants."""
        fillings = {_part_slot(number): substituted(part, self.parts[number]) for number, part in enumerate(parts)}
        for name, value in self.bounds.clipped(dict(zip(self._constants, values, strict=False))).items():
            value = math.remainder(value, math.tau) if name in self.phases and math.isfinite(value) else value
            fillings[_slot(name)] = Constant(float(value), name=name)
        return substituted(self.right, fillings)

    def split(self, tree: Node) -> tuple[list[Node], list[float]] | None:
        """What `filled` was given, or None if the tree is not of this form."""
        found = matched(self.right, tree, [*self._part_slots, *map(_slot, self._constants)])
        if found is None:
            return None
        constants = [found[_slot(name)] for name in self._constants]
        parts = [
            replaced(found[slot], {meaning: Variable(name) for name, meaning in own.items()})
            for slot, own in zip(self._part_slots, self.parts, strict=True)
        ]
        values = [constant.value for constant in constants if isinstance(constant, Constant)]
        fits = all(set(variables(part)) <= set(own) for part, own in zip(parts, self.parts, strict=True))
        return (parts, values) if fits and len(values) == len(constants) else None

    def alone(self, number: int, parts: Sequence[Node], values: Sequence[float]) -> "Template":
        """The simple template for one part, with everything else held as given."""
        hole = Variable(_part_slot(0))
        others = [hole if place == number else part for place, part in enumerate(parts)]
        right = map_leaves(
            self.filled(others, values), lambda leaf: replace(leaf, fixed=True) if isinstance(leaf, Constant) else leaf
        )
        return Template(right, (self.parts[number],), (), (), False, (), Bounds())

    def frame(self, columns: Mapping[str, FloatArray], target: FloatArray, seed: int = 0) -> Record:
        """For rows that hold the parts' variables and then these columns. The seed varies the guesses."""
        parts = self._part_slots
        linear = [*parts * self.is_linear, *map(_slot, self.solved)]
        multipliers = [
            differentiate(self.right, slot) if slot in linear else ZERO for slot in (*parts, *map(_slot, self.solved))
        ]
        trees = [
            self.right if self.is_simple else ZERO,
            substituted(self.right, dict.fromkeys(linear, ZERO)),
            *multipliers,
        ]
        clamped = self.bounds.clamped({name: Variable(_slot(name)) for name in self.bounds})
        limits = {_slot(name): tree for name, tree in clamped.items()}
        # For judging sizes, a part is just one more constant.
        sized = substituted(
            self.right,
            {slot: Constant(1.0, name=slot) for slot in (*parts, *map(_slot, self._constants))},
        )
        sizes = dict(
            zip((one.name for one in free_constants(sized)), likely_sizes(sized, columns, target), strict=True)
        )
        bounds = {_slot(name): ends for name, ends in self.bounds.items()}
        drawn = guesses(sized, columns, target, bounds, GUESSES, np.random.default_rng(seed)) if self.searched else {}
        for lower, higher in self.bounds.order * len(self.bounds.order):
            pair = np.sort([drawn[_slot(lower)], drawn[_slot(higher)]], axis=0)
            drawn[_slot(lower)], drawn[_slot(higher)] = pair
        return build_form(
            [substituted(tree, limits) for tree in trees],
            [*parts, *map(_slot, self.searched)],
            [*["own"] * sum(map(len, self.parts)), *columns],
            is_form=True,
            is_linear=self.is_linear,
            part_count=len(parts),
            searched_count=len(self.searched),
            solved_count=len(self.solved),
            part_sizes=[1.0 if self.is_linear else sizes[slot] for slot in parts],
            held_parts=sum(1 << number for number in self.held_parts),
            guesses=[drawn[_slot(name)] for name in self.searched],
        )

    @property
    def _constants(self) -> tuple[str, ...]:
        """In the order of the kernels' values."""
        return (*self.searched, *self.solved)

    @property
    def _part_slots(self) -> list[str]:
        return [_part_slot(number) for number in range(len(self.parts))]


def matched(pattern: Node, tree: Node, holes: Sequence[str]) -> dict[str, Node] | None:
    """What stands in the tree where the pattern has each of these variables. None if they differ elsewhere."""
    found: dict[str, Node] = {}

    def matches(wanted: Node, given: Node) -> bool:
        if isinstance(wanted, Variable) and wanted.name in holes:
            return found.setdefault(wanted.name, given) == given
        if isinstance(wanted, Call) and isinstance(given, Call) and wanted.function == given.function:
            return all(map(matches, wanted.arguments, given.arguments))
        return wanted == given

    return found if matches(pattern, tree) else None


def _slot(constant: str | None) -> str:
    return f"constant {constant}"


def _part_slot(number: int) -> str:
    return f"part {number}"


def _variables_of(unknowns: Sequence[Call]) -> tuple[dict[str, Node], ...]:
    """No two parts share a variable, though two variables may stand for one column."""
    parts, taken = [], set[str]()
    for unknown in unknowns:
        own = {}
        for argument in unknown.arguments:
            name = variables(argument)[0]
            name = name if isinstance(argument, Variable) and name not in taken else f"{name} {len(taken)}"
            own[name] = argument
            taken.add(name)
        parts.append(own)
    return tuple(parts)


def linear_constants(form: Node, names: Sequence[str]) -> list[str]:
    """As many of these variables as the form is linear in all at once, the earlier ones first."""
    linear: list[str] = []
    for name in names:
        linear += [name] * _is_linear(form, [*linear, name])
    return linear


def _is_linear(tree: Node, names: Sequence[str]) -> bool:
    """Whether the tree is a sum of multiples of these variables, and a rest without them."""

    def degree(node: Node) -> int:
        if not isinstance(node, Call):
            return int(isinstance(node, Variable) and node.name in names)
        first, *others = map(degree, node.arguments)
        if node.function in ("add", "sub", "neg"):
            return max((first, *others))
        if node.function == "mul" or (node.function == "div" and not others[0]):
            return first + others[0]
        return 2 * any((first, *others))

    return degree(tree) <= 1


def _is_phase(tree: Node, name: str) -> bool:
    angles = [node.arguments[0] for node in walk(tree) if isinstance(node, Call) and node.function in ("sin", "cos")]
    shifted = [angle for angle in angles if differentiate(angle, name) in (ONE, Constant(-1.0, fixed=True))]
    return name not in variables(replaced(tree, dict.fromkeys(shifted, ZERO)))


def _repeated_scales(tree: Node, constants: Sequence[str], parts: Sequence[str]) -> tuple[int, ...]:
    """The parts whose scaling the constants' or earlier parts' could undo, as tried at random points."""
    rng, tries = np.random.default_rng(0), 2 * len((*parts, *constants)) + 8
    points = {name: rng.uniform(0.3, 0.9, tries) for name in variables(tree)}
    effects, ranks = [np.zeros(tries)], [0]
    for name in (*constants, *parts) if parts else ():
        effect = np.nan_to_num(evaluate(call("mul", Variable(name), differentiate(tree, name)), points, tries))
        effects.append(effect / (np.abs(effect).max() or 1.0))
        ranks.append(int(np.linalg.matrix_rank(effects, 1e-9)))
    places = enumerate(range(len(constants) + 1, len(ranks)))
    return tuple(part for part, place in places if effects[place].any() and ranks[place] == ranks[place - 1])
