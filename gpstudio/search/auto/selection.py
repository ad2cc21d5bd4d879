"""Parent selection: biased towards the Pareto front of cost and loss, and by rank within a level of cost."""

import math

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.randomness import Random, below, chance, uniform
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.genome import Genome
from gpstudio.search.auto.tuning import CHANCE, RANK_BIAS


@kernel
def select_parent(archive: Genomes, levels: int, cheap_bias: float, random: Random) -> Genome:
    """A parent from the lowest `levels`, mostly from one that improves on all below it. It may be an empty place."""
    must_improve = chance(random, CHANCE.parent_from_pareto_front)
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
    rank = int(archive.shape[1] * uniform(random) ** RANK_BIAS)
    while rank and archive[chosen, rank].loss == math.inf:
        rank = below(random, rank)
    return archive[chosen, rank]
