"""Strict units as linear algebra: each quantity's dimension is a vector of powers of base dimensions."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.columns.units import dimension_of, read_unit
from gpstudio.expression.dimensions import infer_dimensions
from gpstudio.expression.tree import Constant, Node, Variable, call

_TOLERANCE = 1e-7
_DRAWS = 200


class DimensionVectors:
    def __init__(self, units: Mapping[str, str]) -> None:
        """Of the columns and the named constants."""
        powers = {name: dimension_of(read_unit(text)) for name, text in units.items()}
        axes = list(dict.fromkeys(base for dimension in powers.values() for base in dimension)) or [""]
        self.of = {name: np.array([dimension.get(axis, 0.0) for axis in axes]) for name, dimension in powers.items()}
        self.none = np.zeros(len(axes))

    def of_leaf(self, leaf: Constant | Variable) -> FloatArray:
        return self.of.get(leaf.name or "", self.none)

    def of_tree(self, tree: Node) -> FloatArray | None:
        """Of a tree with no free constant. None if its units do not agree."""
        inferred = infer_dimensions(call("div", tree, Constant(1.0)), self.of_leaf, self.none)
        return inferred.of_constants[-1] if inferred.is_consistent else None


def can_make(dimensions: Sequence[FloatArray], wanted: FloatArray) -> bool:
    """Whether some product of powers of these has the wanted dimension."""
    return _rank([*dimensions, wanted]) == _rank(dimensions)


def bases_among(dimensions: Sequence[FloatArray], most: int) -> list[tuple[list[int], FloatArray]]:
    """Choices of variables from which the dimensions of all can be made, each with the matrix that gives the powers."""
    rng, rank = np.random.default_rng(0), _rank(dimensions)
    found: dict[tuple[int, ...], None] = {}
    for _ in range(min(_DRAWS, 4 * math.comb(len(dimensions), rank))):
        chosen: list[int] = []
        rest = np.array(dimensions)  # what those chosen so far cannot make
        for index in rng.permutation(len(dimensions)).tolist():
            if len(chosen) < rank and (size := rest[index] @ rest[index]) > _TOLERANCE:
                chosen.append(index)
                rest = rest - np.outer(rest @ rest[index], rest[index] / size)
        found[tuple(sorted(chosen))] = None
        if len(found) == most:
            break
    width = len(dimensions[0])
    return [(list(one), np.linalg.pinv(np.reshape([dimensions[i] for i in one], (-1, width)).T)) for one in found]


def _rank(dimensions: Sequence[FloatArray]) -> int:
    return int(np.linalg.matrix_rank(np.array(dimensions), _TOLERANCE)) if len(dimensions) else 0
