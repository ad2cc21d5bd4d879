"""A population: the best few distinct forms at each level of cost, best first."""

import math
from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from gpstudio.kernels.compilation import entry_kernel, kernel
from gpstudio.search.auto.genome import GENOME, Genome, copy_genome

Genomes = NDArray[np.void]
VisitCounts = NDArray[np.uint8]

COST_PER_LEVEL = 3
VISIT_SLOTS = 2**17
_LARGEST_FAMILY = 3
_SAME_LOSS = 1e-5  # forms whose losses differ by less than this share are taken for spellings of one function


def empty_genomes(*shape: int) -> Genomes:
    genomes = np.zeros(shape, GENOME)
    genomes["loss"] = genomes["screening_loss"] = math.inf
    return genomes


def copied(genomes: Genomes) -> Genomes:
    """As bytes, since NumPy copies nested records field by field, which is far slower."""
    return genomes.view(np.uint8).copy().view(GENOME)


def joined(lists: Iterable[Genomes]) -> Genomes:
    return np.concatenate([genomes.view(np.uint8) for genomes in lists]).view(GENOME)


@kernel
def level_of(genome: Genome) -> int:
    return genome.cost // COST_PER_LEVEL


@kernel
def visit_slot(shape: np.uint64) -> np.uint64:
    return shape % np.uint64(VISIT_SLOTS)


@kernel
def best_loss_within(archive: Genomes, cost: int) -> float:
    best = math.inf
    for level in range(cost // COST_PER_LEVEL + 1):
        for rank in range(archive.shape[1]):
            if archive[level, rank].cost <= cost:
                best = min(best, archive[level, rank].loss)
                break
    return best


@kernel
def rival_of(members: Genomes, newcomer: Genome) -> int:
    """The rank of the member that a newcomer has to beat. No family may fill a level, however well it approximates."""
    relatives = 0
    for rank in range(len(members)):
        relatives += members[rank].length > 0 and members[rank].family == newcomer.family
        if relatives == _LARGEST_FAMILY:
            return rank
    return len(members) - 1


@kernel
def screening_bar(members: Genomes, newcomer: Genome) -> float:
    """What a newcomer must beat on the screening rows to deserve a fit on more of them."""
    bar = 0.0
    for rank in range(rival_of(members, newcomer) + 1):
        bar = max(bar, members[rank].screening_loss)
    return bar


@kernel
def _admit(members: Genomes, newcomer: Genome) -> None:
    leaving = rival_of(members, newcomer)
    for rank in range(len(members)):
        member = members[rank]
        is_same_loss = abs(member.loss - newcomer.loss) <= _SAME_LOSS * newcomer.loss
        if member.length and (member.shape == newcomer.shape or is_same_loss):
            if newcomer.cost >= member.cost if is_same_loss else newcomer.loss > member.loss:
                return
            leaving = rank
            break
    else:
        if newcomer.loss >= members[leaving].loss:
            return
    while leaving and members[leaving - 1].loss > newcomer.loss:
        copy_genome(members[leaving - 1], members[leaving])
        leaving -= 1
    copy_genome(newcomer, members[leaving])


@kernel
def admit(archive: Genomes, newcomer: Genome) -> None:
    _admit(archive[level_of(newcomer)], newcomer)


@entry_kernel
def admit_all(archive: Genomes, newcomers: Genomes, cost_per_level: int) -> None:
    for index in range(len(newcomers)):
        if newcomers[index].loss < math.inf:
            _admit(archive[newcomers[index].cost // cost_per_level], newcomers[index])


@kernel
def record_visit(visits: VisitCounts, shape: np.uint64) -> None:
    slot = visit_slot(shape)
    visits[slot] = min(visits[slot] + 1, 255)
