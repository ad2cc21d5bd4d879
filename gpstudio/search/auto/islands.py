"""Populations that search apart, each in its own way, and start afresh when they stop improving.

One population soon fills with relatives of whichever form first approximated the data. Islands differ in their rows,
their weights and their functions, so that they are drawn to different forms.
"""

import math
from collections.abc import Collection
from dataclasses import dataclass, field

import numpy as np

from gpstudio.kernels.blocks import ROWS
from gpstudio.search.auto.archive import COST_PER_LEVEL, VISIT_SLOTS, empty_genomes
from gpstudio.search.auto.grammar import build_grammar
from gpstudio.search.auto.scaling import ScaledData

ISLAND_COUNT = 4
_FORMS_PER_LEVEL = 12
_FIRST_MAX_COST = 24
_PATIENCE = 12_000  # candidates of the whole search, for the first island; the others wait multiples of this
# Past this loss, falling further by approximation is no sign of nearing the law.
_APPROXIMATION_LOSS = 1e-8
# Families that can mimic any curve, with the chance that an island goes without them.
_WAVES, _GROWTH = ("sin", "cos", "tan"), ("exp", "log")
_WITHOUT_WAVES, _WITHOUT_GROWTH = 0.5, 0.17


@dataclass(frozen=True)
class Plan:
    screening_rows: int
    ranking_rows: int
    relative_islands: int  # how many weigh errors relative to the target
    progress: float  # the fall in loss that counts as an improvement
    least_promise: float
    cost_per_thousand: float  # how fast the limit on cost rises with the search's candidates


# A law shows on few rows, and all at once. In noisy data, small gains on many rows are all that there is.
FOR_LAWS = Plan(ROWS, 4 * ROWS, 2, 0.7, 0.1, 1.5)
FOR_NOISE = Plan(3 * ROWS, 16 * ROWS, 1, 0.97, 0.05, 3.0)


@dataclass
class Life:
    """Times are counts of candidates since the search began."""

    born: int = 0
    expects_noise: bool = False
    improved: int = 0
    record: float = 1e300
    # Once an equation has a close approximate solution, fitting its values is far easier than solving it again.
    imitated: list[float] = field(default_factory=list)


class Island:
    def __init__(
        self, index: int, life: Life, data: ScaledData, functions: Collection[str], max_cost: int, seed: int
    ) -> None:
        self.index, self.life = index, life
        self.plan = FOR_NOISE if life.expects_noise else FOR_LAWS
        rng = np.random.default_rng([seed, index, life.born])
        order, is_relative = rng.permutation(data.problem.row_count), index < self.plan.relative_islands
        self.screening, self.ranking = (
            data.imitating(np.array(life.imitated), order[:rows])
            if life.imitated
            else data.stage(order[:rows], is_relative)
            for rows in (self.plan.screening_rows, self.plan.ranking_rows)
        )
        dropped: tuple[str, ...] = _WAVES if (rng.random() < _WITHOUT_WAVES if life.born else index % 2) else ()
        dropped += _GROWTH if life.born and rng.random() < _WITHOUT_GROWTH else ()
        self.grammar = build_grammar(data, [name for name in functions if name not in dropped])
        self.archive = empty_genomes(max_cost // COST_PER_LEVEL + 1, _FORMS_PER_LEVEL)
        self.visits = np.zeros(VISIT_SLOTS, np.uint8)

    def max_cost(self, now: int) -> int:
        """It starts low, so that short forms get their turn."""
        return _FIRST_MAX_COST + math.floor(self.plan.cost_per_thousand * (now - self.life.born) / 1000)

    def has_stalled(self, now: int) -> bool:
        """Take note of any improvement, and say whether the last one is too long ago."""
        best = max(float(self.archive["loss"][:, 0].min()), _APPROXIMATION_LOSS)
        if best < self.plan.progress * self.life.record:
            self.life.record, self.life.improved = best, now
        return now - self.life.improved > _PATIENCE * (1 + self.index)
