"""A population: the best few distinct forms at each level of cost, best first."""

import math

import numpy as np
from numpy.typing import NDArray

from gpstudio.kernels.compilation import Record, entry_kernel, kernel
from gpstudio.kernels.randomness import below, chance, uniform
from gpstudio.search.auto.genome import GENOME, copy_genome

Genomes = NDArray[np.void]
VisitCounts = NDArray[np.uint8]

COST_PER_LEVEL = 3
VISIT_SLOTS = 2**17
_ON_THE_FRONT = 0.7  # the share of parents from levels that improve on all below
_RANK_BIAS = 2.0  # a bias is a power of a uniform draw: the higher, the more it favours the first
_LARGEST_FAMILY = 3
_SAME_LOSS = 1e-5  # forms whose losses differ by less than this share are taken for spellings of one function


def empty_genomes(*shape: int) -> Genomes:
    genomes = np.zeros(shape, GENOME)
    genomes["loss"] = genomes["screening_loss"] = math.inf
    return genomes


@kernel
def level_of(genome: Record) -> int:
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
def rival_of(members: Genomes, newcomer: Record) -> int:
    """The rank of the member that a newcomer has to beat. No family may fill a level, however well it approximates."""
    relatives = 0
    for rank in range(len(members)):
        relatives += members[rank].length > 0 and members[rank].family == newcomer.family
        if relatives == _LARGEST_FAMILY:
            return rank
    return len(members) - 1


@kernel
def screening_bar(members: Genomes, newcomer: Record) -> float:
    """What a newcomer must beat on the screening rows to deserve a fit on more of them."""
    bar = 0.0
    for rank in range(rival_of(members, newcomer) + 1):
        bar = max(bar, members[rank].screening_loss)
    return bar


@kernel
def select(archive: Genomes, levels: int, cheap_bias: float, random: Record) -> Record:
    """A parent from the lowest `levels`, mostly from one that improves on all below it. It may be an empty place."""
    must_improve = chance(random, _ON_THE_FRONT)
    eligible, best = 0, math.inf
    for level in range(levels):
        eligible += archive[level, 0].loss < best
        best = min(best, archive[level, 0].loss) if must_improve else best
    remaining = int(eligible * uniform(random) ** cheap_bias)
    chosen, best = 0, math.inf
    for level in range(levels):
        if archive[level, 0].loss < best and remaining >= 0:
            chosen, remaining = level, remaining - 1
        best = min(best, archive[level, 0].loss) if must_improve else best
    rank = int(archive.shape[1] * uniform(random) ** _RANK_BIAS)
    while rank and archive[chosen, rank].loss == math.inf:
        rank = below(random, rank)
    return archive[chosen, rank]


@kernel
def _admit(members: Genomes, newcomer: Record) -> None:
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


@entry_kernel
def admit_all(archive: Genomes, newcomers: Genomes, cost_per_level: int) -> None:
    for index in range(len(newcomers)):
        if newcomers[index].loss < math.inf:
            _admit(archive[newcomers[index].cost // cost_per_level], newcomers[index])


@entry_kernel
def record_visits(visits: VisitCounts, shapes: NDArray[np.uint64]) -> None:
    for index in range(len(shapes)):
        slot = visit_slot(shapes[index])
        visits[slot] = min(visits[slot] + 1, 255)
