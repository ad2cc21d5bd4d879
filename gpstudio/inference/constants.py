"""A model's fitted constants as one vector, in which one by group has a place for each group."""

from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.group_constant import GroupConstant
from gpstudio.expression.groups import fitted_groups, for_group, group_constants, with_every_constant_named
from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves, with_free_constants


class ConstantVector:
    """The order and the names are those of `Uncertainty.constants`."""

    def __init__(self, tree: Node) -> None:
        self.form = with_every_constant_named(for_group(tree, None))  # one group's formula
        self.groups = fitted_groups(tree)
        own, typical = {one.stem: one for one in group_constants(tree)}, named_values(self.form)
        self.stems, self.varies = list(typical), np.array([stem in own for stem in typical], bool)
        values: dict[str, float | None] = {}
        for stem, value in typical.items():
            if stem in own:
                values |= {f"{stem}[{label}]": own[stem].values[group] for label, group in self.groups.items()}
            else:
                values[stem] = value
        self.places = {name: place for place, name in enumerate(values)}
        self.values = np.array([*values.values()], float)
        # For each group, or once if there are none, where the constants of `form` stand in the vector.
        rows = [
            [self.places[f"{one}[{label}]" if one in own else one] for one in typical] for label in self.groups or [""]
        ]
        self.table = np.array(rows, np.intp)

    def filled(self, formula: Node, values: FloatArray) -> Node:
        """The model, or a formula around it, with these constants."""
        formula = with_free_constants(formula, values[self.table[0, ~self.varies]])

        def by_group(leaf: Constant | Variable) -> Node:
            if not isinstance(leaf, GroupConstant):
                return leaf
            own = values[self.table[:, self.stems.index(leaf.stem)]].tolist()
            fitted = dict(zip(self.groups.values(), own, strict=True))
            return replace(leaf, values=tuple(map(fitted.get, range(len(leaf.values)))))

        return map_leaves(formula, by_group) if self.groups else formula
