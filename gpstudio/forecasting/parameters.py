"""A formula's constants as a table, with a row for each group, so that every path of a forecast can have its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.groups import for_group, group_constants, with_every_constant_named
from gpstudio.expression.tree import Constant, Node, Variable, call, free_constants, map_leaves
from gpstudio.kernels.evaluation import jacobian


@dataclass(frozen=True, eq=False)
class Parameters:
    form: Node  # every free constant has a name
    names: list[str]
    table: FloatArray  # its last row is for no group, and holds the typical values
    spreads: FloatArray  # between the groups, or 0 for a constant that they share

    @classmethod
    def of(cls, tree: Node, groups: Sequence[str]) -> Self:
        form = with_every_constant_named(for_group(tree, None))
        free = free_constants(form)
        names, spreads = [str(one.name) for one in free], np.zeros(len(free))
        table = np.tile(np.array([one.value for one in free]), (len(groups) + 1, 1))
        for constant in group_constants(tree):
            place, known = names.index(constant.stem), dict(zip(constant.labels, constant.values, strict=True))
            table[:-1, place] = [constant.value if known.get(label) is None else known[label] for label in groups]
            spreads[place] = constant.spread
        return cls(form, names, table, spreads)

    def as_columns(self, prefix: str, values: FloatArray) -> tuple[Node, dict[str, FloatArray]]:
        """The formula with a column for each constant, and those columns from these rows of values."""
        columns = {f"{prefix} {name}": values[:, place] for place, name in enumerate(self.names)}
        return map_leaves(
            self.form, lambda leaf: Variable(f"{prefix} {leaf.name}") if _is_free(leaf) else leaf
        ), columns

    def slopes(self, columns: Mapping[str, FloatArray], values: FloatArray) -> FloatArray:
        """The formula's derivative by each constant, on rows that each have their own values."""

        def offset(leaf: Constant | Variable) -> Node:
            return call("add", Variable(f"at {leaf.name}"), Constant(0.0, name=leaf.name)) if _is_free(leaf) else leaf

        return jacobian(map_leaves(self.form, offset), {**columns, **self.as_columns("at", values)[1]}, len(values))


def _is_free(leaf: Constant | Variable) -> bool:
    return isinstance(leaf, Constant) and not leaf.fixed
