"""The unit of each fitted constant, in the columns' own units."""

from collections.abc import Mapping

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.units import format_unit, read_unit
from gpstudio.expression.dimensions import likeliest_dimensions
from gpstudio.expression.tree import Constant, Node, Variable, free_constants, walk
from gpstudio.task.dataset import Dataset


def constant_units(tree: Node, dataset: Dataset, named_units: Mapping[str, str]) -> list[str | None]:
    """For each of `free_constants`. None where it hangs on a unit that is not known, or on another constant's."""
    count = len(free_constants(tree))
    if not (dataset.units and count):
        return [None] * count
    texts = {**named_units, **dataset.units}
    leaves = (node for node in walk(tree) if isinstance(node, Variable) or (isinstance(node, Constant) and node.fixed))
    names = list(dict.fromkeys((dataset.target, *(leaf.name for leaf in leaves if leaf.name and leaf.name != "pi"))))
    axes = dict(zip(names, np.eye(len(names)), strict=True))

    def of_leaf(leaf: Constant | Variable) -> FloatArray:
        return axes.get(leaf.name or "", np.zeros(len(names)))

    def as_text(powers: FloatArray | None) -> str | None:
        if powers is None:
            return None
        used = [(name, power) for name, power in zip(names, powers.tolist(), strict=True) if abs(power) > 1e-7]
        if not all(texts.get(name) for name, _ in used):
            return None
        return format_unit(
            [(word, power * own) for name, power in used for word, own in read_unit(texts[name]).items()]
        )

    return [as_text(powers) for powers in likeliest_dimensions(tree, of_leaf, axes[dataset.target])]
