"""Formulas with constants by group: finding those, and the plain formulas that they stand for."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import count

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.group_constant import GROUP, GroupConstant
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves, variables, walk


def group_constants(tree: Node) -> list[GroupConstant]:
    """Left to right, each listed once."""
    return list({node.name: node for node in walk(tree) if isinstance(node, GroupConstant)}.values())


def for_group(tree: Node, group: int | None) -> Node:
    """The plain formula of the group at this place among the labels, or else the typical one, ready to be fitted."""

    def plain(leaf: Constant | Variable) -> Node:
        if not isinstance(leaf, GroupConstant):
            return leaf
        own = None if group is None else leaf.values[group]
        return Constant(leaf.value if own is None else own, name=leaf.stem)

    return map_leaves(tree, plain)


def fitted_groups(tree: Node) -> dict[str, int]:
    """The label and place of each group that has constants of its own."""
    first = next(iter(group_constants(tree)), None)
    return (
        {label: place for place, label in enumerate(first.labels) if first.values[place] is not None} if first else {}
    )


def needed_columns(tree: Node) -> tuple[str, ...]:
    """Its variables, and GROUP if any constant is by group."""
    return (*variables(tree), *[GROUP] * bool(group_constants(tree)))


def has_unknown_group(tree: Node, columns: Mapping[str, FloatArray], row_count: int) -> BoolArray:
    """Flags the rows that get the typical curve, since their group has no constants of its own."""
    if not (fitted := fitted_groups(tree)):
        return np.zeros(row_count, bool)
    return ~np.isin(columns.get(GROUP, np.full(row_count, np.nan)), list(fitted.values()))


def with_every_constant_named(tree: Node) -> Node:
    """Free constants that have no name become c1, c2, ... from left to right."""
    used = {node.name for node in walk(tree) if isinstance(node, Constant | Variable)}
    names = (name for number in count(1) if (name := f"c{number}") not in used)

    def named(leaf: Constant | Variable) -> Node:
        is_nameless = isinstance(leaf, Constant) and not (leaf.fixed or leaf.name)
        return replace(leaf, name=next(names)) if is_nameless else leaf

    return map_leaves(tree, named)
