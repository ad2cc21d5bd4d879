"""Populations that search apart, each in its own way, and start afresh when they stop improving.

One population soon fills with relatives of whichever form first approximated the data. Islands differ in their rows,
their weights and their functions, so that they are drawn to different forms.
"""

import math
from dataclasses import dataclass, field

import numpy as np

from gpstudio.kernels.blocks import ROWS
from gpstudio.search.auto.archive import COST_PER_LEVEL, VISIT_SLOTS, empty_genomes
from gpstudio.search.auto.grammar import build_grammar
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.constraints.genomes import GenomeConstraints
from gpstudio.search.settings import SearchSettings

ISLAND_COUNT = 4
_FORMS_PER_LEVEL = 12
_FIRST_MAX_COST = 24
# Below this loss, a closer approximation does not count as progress.
_APPROXIMATION_LOSS = 1e-8
# Families that can mimic any curve, with the chance that an island goes without them.
_WAVES, _GROWTH = ("sin", "cos", "tan"), ("exp", "log")
_WITHOUT_WAVES, _WITHOUT_GROWTH = 0.5, 0.17


@dataclass(frozen=True)
class Plan:
    """Times are counts of the whole search's candidates."""

    islands: int  # how many islands breed, counted from the last
    relative_islands: int  # how many use relative errors, counted from the first
    as_given: tuple[int, ...]  # those that ignore learnt weights, in case a poor formula's misfit was taken for noise
    screening_rows: int
    ranking_rows: int
    least_promise: float  # see `BatchInput`
    cheap_bias: float  # above 1, parents are more often cheap forms
    cost_per_thousand: float  # how fast the limit on cost rises
    progress: float  # the fall in loss that counts as an improvement
    patience: int  # of the first island; the others wait multiples of this


# A law shows on few rows and all at once, so many short attempts pay.
FOR_LAWS = Plan(
    islands=ISLAND_COUNT,
    relative_islands=2,
    as_given=(0, 3),
    screening_rows=ROWS,
    ranking_rows=4 * ROWS,
    least_promise=0.1,
    cheap_bias=1.3,
    cost_per_thousand=1.5,
    progress=0.7,
    patience=12_000,
)
# In noisy data there are only small gains, which take many rows to see and a long life to add up.
FOR_NOISE = Plan(
    islands=2,
    relative_islands=0,
    as_given=(),
    screening_rows=4 * ROWS,
    ranking_rows=16 * ROWS,
    least_promise=0.03,
    cheap_bias=0.8,
    cost_per_thousand=2.0,
    progress=0.99,
    patience=30_000,
)


@dataclass
class Life:
    born: int = 0
    expects_noise: bool = False
    improved: int = 0
    record: float = 1e300
    # Once an equation has a close approximate solution, fitting its values is far easier than solving it again.
    imitated: list[float] = field(default_factory=list)


class Island:
    def __init__(
        self,
        index: int,
        life: Life,
        data: ScaledData,
        settings: SearchSettings,
        max_cost: int,
        constraints: GenomeConstraints | None,
    ) -> None:
        self.index, self.life = index, life
        self.plan = FOR_NOISE if life.expects_noise else FOR_LAWS
        rng = np.random.default_rng([settings.seed, index, life.born])
        order, is_relative = rng.permutation(data.problem.row_count), index < self.plan.relative_islands
        self.is_as_given = index in self.plan.as_given
        self.screening, self.ranking = (
            data.imitating(np.array(life.imitated), order[:rows])
            if life.imitated
            else data.stage(order[:rows], is_relative, self.is_as_given)
            for rows in (self.plan.screening_rows, self.plan.ranking_rows)
        )
        dropped: tuple[str, ...] = _WAVES if (rng.random() < _WITHOUT_WAVES if life.born else index % 2) else ()
        dropped += _GROWTH if life.born and rng.random() < _WITHOUT_GROWTH else ()
        dropped = () if life.expects_noise and index == ISLAND_COUNT - 1 else dropped  # one keeps every function
        self.grammar = build_grammar(data, [name for name in settings.functions if name not in dropped])
        if constraints:
            constraints.write_into(self.grammar, index)
        self.archive = empty_genomes(max_cost // COST_PER_LEVEL + 1, _FORMS_PER_LEVEL)
        self._first_max_cost = _FIRST_MAX_COST + (constraints.extra_cost if constraints else 0)
        self.visits = np.zeros(VISIT_SLOTS, np.uint8)

    def max_cost(self, now: int) -> int:
        """It starts low, so that short forms get their turn."""
        return self._first_max_cost + math.floor(self.plan.cost_per_thousand * (now - self.life.born) / 1000)

    def has_stalled(self, now: int) -> bool:
        """Take note of any improvement, and say whether the last one is too long ago."""
        best = max(float(self.archive["loss"][:, 0].min()), _APPROXIMATION_LOSS)
        if best < self.plan.progress * self.life.record:
            self.life.record, self.life.improved = best, now
        return now - self.life.improved > self.plan.patience * (1 + self.index)
