"""A constant with a value for each group of rows. In a calculation it is one more column."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves

# The key, among columns, of each row's group: its place among the labels, or NaN. No identifier looks like this.
GROUP = "<group>"


@dataclass(frozen=True, slots=True, kw_only=True)
class GroupConstant(Constant):
    """Its `value` is the typical one, which serves wherever the group is unknown. Its `name` is like `Vmax[state]`.

    It counts as fixed, since only a fit across the groups can change it.
    """

    labels: tuple[str, ...]
    values: tuple[float | None, ...]  # None for a group that had no rows to fit
    spread: float  # the standard deviation between groups
    borrows: bool = False  # each value was drawn towards the typical one, as a random effect is

    @property
    def stem(self) -> str:
        return str(self.name).partition("[")[0]

    def on_rows(self, groups: FloatArray) -> FloatArray:
        values = np.array([self.value if one is None else one for one in (*self.values, None)])
        return values[np.where(groups < len(self.values), groups, -1).astype(np.intp)]


def with_group_columns(tree: Node, columns: Mapping[str, FloatArray]) -> tuple[Node, Mapping[str, FloatArray]]:
    """The same formula, with a column in the place of each constant by group."""
    if GROUP not in columns:
        return tree, columns
    extended = dict(columns)

    def as_column(leaf: Constant | Variable) -> Node:
        if not isinstance(leaf, GroupConstant):
            return leaf
        extended[str(leaf.name)] = leaf.on_rows(columns[GROUP])
        return Variable(str(leaf.name))

    return map_leaves(tree, as_column), extended
