"""Telling a form's equally good solutions that differ in meaning from those that are one solution written two ways."""

from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import root_mean_square
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.target_line import named_values, with_constant_names, with_named_values
from gpstudio.expression.tree import Call, Constant, Node, Variable
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.refinement import inverse_condition
from gpstudio.fitting.templates import linear_constants
from gpstudio.kernels.evaluation import evaluate, jacobian

MOST_SOLUTIONS = 6
_SAME_VALUE = 1e-3
_NO_EFFECT = 1e-7


def distinct_solutions(trees: Sequence[Node], problem: Problem) -> list[int]:
    """The places of the first of these equal fits, and of those that say something else about its constants."""
    places, meanings = [0], [_meaning(trees[0])[1]]
    for place, tree in enumerate(trees[1:], 1):
        meaning = _meaning(tree)[1]
        if any(np.allclose(meaning, other, rtol=_SAME_VALUE, atol=0) for other in meanings):
            continue
        if len(places) == MOST_SOLUTIONS or not _is_isolated(trees[0], problem):
            break
        meanings.append(meaning)
        if _is_isolated(tree, problem) and all(_are_parted(tree, trees[other], problem) for other in places):
            places.append(place)
    return places


def _meaning(tree: Node) -> tuple[str, list[float]]:
    """Its shape and its constants' sizes, whatever the order of its terms and factors, and the turns of its waves."""
    if isinstance(tree, Variable):
        return tree.name, []
    if isinstance(tree, Constant):
        return (repr(tree.value), []) if tree.fixed else ("constant", [abs(tree.value)])
    if FUNCTIONS[tree.function].periodic:
        return tree.function, []
    parts = [_meaning(part) for part in _operands(tree)]
    parts = sorted(parts) if tree.function in ("add", "mul", "min", "max") else parts
    return f"{tree.function}({', '.join(shape for shape, _ in parts)})", [size for _, sizes in parts for size in sizes]


def _operands(tree: Call) -> list[Node]:
    """A chain of sums, or of products, counts as one."""
    if tree.function == "sub" and isinstance(first := tree.arguments[0], Call) and first.function in ("add", "sub"):
        return [Call("add", tuple(_operands(Call("add", (tree,)))))]
    operands, pending = list[Node](), list(tree.arguments)
    while pending:
        part = pending.pop(0)
        if isinstance(part, Call) and tree.function == part.function and part.function in ("add", "mul"):
            pending += part.arguments
        elif isinstance(part, Call) and (tree.function, part.function) == ("add", "sub"):
            pending += [part.arguments[0], Call("neg", part.arguments[1:])]
        else:
            operands.append(part)
    return operands


def _is_isolated(tree: Node, problem: Problem) -> bool:
    """Whether the data determine every constant. If not there are endless solutions, as the error bars will say."""
    slopes, values = jacobian(tree, problem.columns, problem.row_count), named_values(tree)
    linear = linear_constants(with_constant_names(tree, only_free=True), list(values))
    effects = (
        value * slope for (name, value), slope in zip(values.items(), slopes.T, strict=True) if name not in linear
    )
    has_effects = all(root_mean_square(effect) > _NO_EFFECT * problem.spread for effect in effects)
    return has_effects and bool(inverse_condition(slopes).min() > _NO_EFFECT)


def _are_parted(tree: Node, other: Node, problem: Problem) -> bool:
    """Whether halfway between them lies another curve. If not, they are two points of one flat valley."""
    values = named_values(other)
    halfway = with_named_values(tree, {name: (value + values[name]) / 2 for name, value in named_values(tree).items()})
    own, between = (evaluate(one, problem.columns, problem.row_count) for one in (tree, halfway))
    return not np.abs(between - own).max() <= _SAME_VALUE * problem.spread
