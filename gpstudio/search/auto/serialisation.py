"""Genomes as plain arrays for a saved project, checked on the way back since kernels trust what they are given."""

import math
from collections.abc import Collection, Mapping
from typing import NamedTuple

import numpy as np

from gpstudio.kernels.frames import MAX_CONSTANTS
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.genome import GENOME, MAX_GENES, SPARE_GENES, GeneKind

_GENOME_FIELDS = ("length", "cost", "shape", "family", "screening_loss", "loss", "constant_count")
_GENE_FIELDS = ("kind", "depth", "function", "argument", "variable", "is_free", "is_plain", "value")


class Bounds(NamedTuple):
    """What the genes of one search may refer to."""

    variable_count: int
    part_count: int
    functions: Collection[int]


def packed(genomes: Genomes, name: str) -> dict[str, np.ndarray]:
    genes = genomes["genes"][_in_use(genomes)]
    arrays = {f"{name}_{field}": genomes[field].copy() for field in _GENOME_FIELDS}
    arrays[f"{name}_constants"] = genomes["constants"][_constants_in_use(genomes)]
    return arrays | {f"{name}_gene_{field}": genes[field].copy() for field in _GENE_FIELDS}


def unpack_into(
    genomes: Genomes, arrays: Mapping[str, np.ndarray], name: str, cost_per_level: int, bounds: Bounds
) -> None:
    """Fill an empty archive. Raises ValueError unless the arrays hold well-formed genomes for it."""
    _read(genomes, arrays, name, bounds)
    levels, is_filled = np.arange(genomes.shape[-2])[:, None], genomes["loss"] < math.inf
    if not np.all(~is_filled | (genomes["cost"] // cost_per_level == levels)):
        raise ValueError(f"its {name} are not well formed")


def unpacked_list(arrays: Mapping[str, np.ndarray], name: str, bounds: Bounds) -> Genomes:
    """Forms that are yet to be fitted, which also works out their costs."""
    genomes = np.zeros(arrays[f"{name}_length"].size, GENOME)
    _read(genomes, arrays, name, bounds)
    if not genomes["length"].all():
        raise ValueError(f"its {name} forms are empty")
    return genomes


def _read(genomes: Genomes, arrays: Mapping[str, np.ndarray], name: str, bounds: Bounds) -> None:
    for field in _GENOME_FIELDS:
        genomes[field] = arrays[f"{name}_{field}"]
    genomes["constants"][_constants_in_use(genomes)] = arrays[f"{name}_constants"]
    in_use, genes = _in_use(genomes), genomes["genes"]
    for field in _GENE_FIELDS:
        genes[field][in_use] = arrays[f"{name}_gene_{field}"]
    depths, kinds = genes["depth"].astype(int), genes["kind"]
    # A gene may be one deeper than the one before, unless that is a variable, and terms alternate with factors.
    has_parent = (depths[..., 1:] >= 1) & (depths[..., 1:] <= depths[..., :-1] + (kinds[..., :-1] != GeneKind.VARIABLE))
    is_filled = genomes["loss"] < math.inf
    checks = (
        np.where(
            is_filled, (genomes["length"] > 1) & (genomes["length"] <= MAX_GENES - SPARE_GENES), genomes["length"] == 0
        ),
        ~is_filled | (genomes["loss"] >= 0),
        ~is_filled | ((depths[..., 0] == 0) & (kinds[..., 0] == GeneKind.GROUP)),
        ~np.isnan(genomes["loss"] + genomes["screening_loss"]),
        has_parent[in_use[..., 1:]],
        np.where(depths % 2, kinds == GeneKind.TERM, np.isin(kinds, (GeneKind.VARIABLE, GeneKind.GROUP)))[in_use],
        genes["variable"] < bounds.variable_count,
        (genes["argument"] < np.where(depths == 1, bounds.part_count, 3))[in_use],
        (genomes["constant_count"] >= 0) & (genomes["constant_count"] <= MAX_CONSTANTS),
        np.isin(genes["function"], list(bounds.functions)),
    )
    if not all(check.all() for check in checks):
        raise ValueError(f"its {name} are not well formed")


def _constants_in_use(genomes: Genomes) -> np.ndarray:
    return np.arange(MAX_CONSTANTS) < genomes["constant_count"][..., None]


def _in_use(genomes: Genomes) -> np.ndarray:
    return np.arange(MAX_GENES) < genomes["length"][..., None]
