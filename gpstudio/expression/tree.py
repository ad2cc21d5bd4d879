"""The plain, immutable tree: the only kind of formula that leaves the search."""

import math
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any


@dataclass(frozen=True, slots=True)
class Constant:
    value: float
    fixed: bool = False  # part of the form, like the 2 of a square: fitting leaves it alone
    estimate: float | None = None  # if it was snapped on noisy data, what a free fit gives
    name: str | None = None  # "pi", or the name that the user gave it


@dataclass(frozen=True, slots=True)
class Variable:
    name: str  # a column's identifier


@dataclass(frozen=True, slots=True)
class Call:
    function: str  # a key of FUNCTIONS
    arguments: tuple["Node", ...]


Node = Constant | Variable | Call
Path = tuple[int, ...]  # the argument to enter at each step down from the root

PI = Constant(math.pi, fixed=True, name="pi")


def call(function: str, *arguments: Node) -> Call:
    return Call(function, arguments)


def walk(tree: Node) -> Iterator[Node]:
    """Every node, parents first and left to right."""
    pending = [tree]
    while pending:
        node = pending.pop()
        yield node
        if isinstance(node, Call):
            pending.extend(reversed(node.arguments))


def walk_with_paths(tree: Node, path: Path = ()) -> Iterator[tuple[Path, Node]]:
    yield path, tree
    if isinstance(tree, Call):
        for position, argument in enumerate(tree.arguments):
            yield from walk_with_paths(argument, (*path, position))


def size(tree: Node) -> int:
    return sum(1 for _ in walk(tree))


def variables(tree: Node) -> tuple[str, ...]:
    """The distinct variable names, in order of first use."""
    return tuple(dict.fromkeys(node.name for node in walk(tree) if isinstance(node, Variable)))


def functions_used(tree: Node) -> set[str]:
    return {node.function for node in walk(tree) if isinstance(node, Call)}


def free_constants(tree: Node) -> list[Constant]:
    """The constants that fitting may change, left to right. Those of one name are one constant, listed once."""
    free = [node for node in walk(tree) if isinstance(node, Constant) and not node.fixed]
    return list({constant.name or place: constant for place, constant in enumerate(free)}.values())


def map_leaves(tree: Node, change: Callable[[Constant | Variable], Node]) -> Node:
    """Rebuild the tree with every leaf changed, left to right."""
    if isinstance(tree, Call):
        return Call(tree.function, tuple([map_leaves(argument, change) for argument in tree.arguments]))
    return change(tree)


def with_free_constants(tree: Node, values: Iterable[float]) -> Node:
    """The same form with new values for `free_constants(tree)`."""
    remaining = iter(values)
    named: dict[str, Constant] = {}

    def refill(leaf: Constant | Variable) -> Node:
        if not isinstance(leaf, Constant) or leaf.fixed:
            return leaf
        if leaf.name is None:
            return Constant(float(next(remaining)))
        if leaf.name not in named:
            named[leaf.name] = Constant(float(next(remaining)), name=leaf.name)
        return named[leaf.name]

    return map_leaves(tree, refill)


def with_constants_of(source: Node, tree: Node) -> Node:
    """The tree with the values of another's free constants, which must come in the same order."""
    return with_free_constants(tree, [constant.value for constant in free_constants(source)])


def replaced(tree: Node, replacements: Mapping[Any, Node]) -> Node:
    """With every part that is a key, outermost first, exchanged for its value."""
    if tree in replacements or not isinstance(tree, Call):
        return replacements.get(tree, tree)
    return Call(tree.function, tuple([replaced(argument, replacements) for argument in tree.arguments]))


def subtree(tree: Node, path: Path) -> Node:
    for position in path:
        assert isinstance(tree, Call)
        tree = tree.arguments[position]
    return tree


def with_subtree(tree: Node, path: Path, replacement: Node) -> Node:
    if not path:
        return replacement
    assert isinstance(tree, Call)
    arguments = list(tree.arguments)
    arguments[path[0]] = with_subtree(arguments[path[0]], path[1:], replacement)
    return replace(tree, arguments=tuple(arguments))
