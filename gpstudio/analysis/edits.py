"""Changes that a user makes to a model's tree. Each gives a new tree, for `search.scoring.refit`."""

import math

from gpstudio.analysis.influence import typical_value
from gpstudio.analysis.model import Model
from gpstudio.errors import InputError
from gpstudio.expression.group_constant import GroupConstant
from gpstudio.expression.parser import MAX_DEPTH, parse_formula
from gpstudio.expression.target_line import with_constant
from gpstudio.expression.tree import (
    PI,
    Call,
    Constant,
    Node,
    Path,
    call,
    subtree,
    variables,
    walk_with_paths,
    with_subtree,
)
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset

_NEAR_PI = 0.02


def prune(model: Model, path: Path, dataset: Dataset) -> Node:
    """Take a node out. A constant term or factor just goes; anything else leaves its median as a constant."""
    tree, node = model.tree, subtree(model.tree, path)
    parent = subtree(tree, path[:-1]) if path else None
    if isinstance(node, Constant):
        if not (isinstance(parent, Call) and (rest := _without(parent, path[-1]))):
            raise InputError("This constant cannot be taken out. Replace it, or prune the node above it.")
        return with_subtree(tree, path[:-1], rest)
    # A term or factor leaves no constant where one beside it can take up its size.
    if isinstance(parent, Call) and _has_spare_constant(tree, path) and (rest := _without(parent, path[-1])):
        return with_subtree(tree, path[:-1], rest)
    return _folded(with_subtree(tree, path, Constant(typical_value(model, path, dataset))), path)


def replace_node(tree: Node, path: Path, text: str, dataset: Dataset) -> Node:
    """Put a typed formula in a node's place. Raises FormulaError, with a position, if it cannot be read."""
    edited = with_subtree(tree, path, parse_formula(text, dataset.inputs))
    if max(len(place) for place, _ in walk_with_paths(edited)) >= MAX_DEPTH:
        raise InputError(f"The model would be nested deeper than the limit of {MAX_DEPTH}.")
    return edited


def roundings(value: float) -> list[Node]:
    """Rounder numbers that a constant might stand for, the roundest first. They are fixed, so a refit leaves them."""
    numbers = [float(f"{value:.{digits}g}") for digits in (1, 2, 3)]
    if 0.25 <= abs(value) < 1000:
        numbers = [float(round(value)), round(2 * value) / 2, *numbers]
    choices: list[Node] = [Constant(number, fixed=True) for number in dict.fromkeys(numbers) if math.isfinite(number)]
    multiple = round(2 * value / math.pi) / 2 if abs(value) < 100 else 0.0
    if multiple and abs(multiple * math.pi / value - 1) < _NEAR_PI:
        choices.append(PI if multiple == 1 else call("mul", Constant(multiple, fixed=True), PI))
    return choices


def round_node(tree: Node, path: Path, choice: Node | None = None) -> Node:
    """Fix a constant at one of its `roundings`, by default the first. It remembers its value, as a snapped one does."""
    node = subtree(tree, path)
    if not isinstance(node, Constant):
        raise InputError("Only a constant can be rounded.")
    choice = choice or roundings(node.value)[0]
    if isinstance(choice, Constant):
        estimate = node.value if node.estimate is None else node.estimate
        choice = Constant(choice.value, fixed=True, estimate=estimate, name=choice.name or _own_name(node))
    return with_constant(tree, path, choice)


def _own_name(constant: Constant) -> str | None:
    if isinstance(constant, GroupConstant):
        return constant.stem
    return None if constant.name == PI.name else constant.name


def _without(parent: Call, place: int) -> Node | None:
    """What is left of a sum, product or power without one operand."""
    other = parent.arguments[place - 1]
    match parent.function, place:
        case ("add" | "mul", _) | ("sub" | "div" | "pow", 1):
            return other
        case ("sub", 0):
            return Constant(-other.value) if isinstance(other, Constant) and not other.fixed else call("neg", other)
    return None


def _has_spare_constant(tree: Node, path: Path) -> bool:
    """Whether the sum or product in which a node stands has a free constant among its other operands."""
    parent = subtree(tree, path[:-1])
    assert isinstance(parent, Call)
    family = next((pair for pair in (("add", "sub"), ("mul", "div")) if parent.function in pair), None)
    if family is None:
        return False
    top = path[:-1]
    while top and isinstance(above := subtree(tree, top[:-1]), Call) and above.function in family:
        top = top[:-1]

    def holds_one(node: Node, place: Path) -> bool:
        if place != path and isinstance(node, Call) and node.function in family:
            return any(holds_one(part, (*place, index)) for index, part in enumerate(node.arguments))
        return isinstance(node, Constant) and not node.fixed

    return holds_one(subtree(tree, top), top)


def _folded(tree: Node, path: Path) -> Node:
    """Turn the largest part around `path` that no longer has a variable into one constant."""
    while path and not variables(subtree(tree, path[:-1])):
        path = path[:-1]
    value = float(evaluate(subtree(tree, path), {}, 1)[0])
    return with_subtree(tree, path, Constant(value if math.isfinite(value) else 1.0))
