"""Populations that search apart, each in its own way, and start afresh when they stop improving.

One population soon fills with relatives of whichever form first approximated the data. Islands differ in their rows,
their weights and their functions, so that they are drawn to different forms.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np
from pydantic import NonNegativeInt

from gpstudio.kernels.blocks import ROWS
from gpstudio.search.auto.archive import COST_PER_LEVEL, VISIT_SLOTS, Genomes, VisitCounts, copied, empty_genomes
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
    """Times are counts of the island's own candidates."""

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
    cost_per_thousand=6.0,
    progress=0.7,
    patience=3_000,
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
    cost_per_thousand=4.0,
    progress=0.99,
    patience=15_000,
)


@dataclass
class Life:
    born: NonNegativeInt = 0  # tells it from the island's other lives
    expects_noise: bool = False
    age: NonNegativeInt = 0
    waited: int = 0  # since the last improvement
    record: float = 1e300
    # Once an equation has a close approximate solution, fitting its values is far easier than solving it again.
    imitated: list[float] = field(default_factory=list)

    @property
    def plan(self) -> Plan:
        return FOR_NOISE if self.expects_noise else FOR_LAWS

    def grow_older(self, candidates: int, best_loss: float) -> None:
        self.age, self.waited = self.age + candidates, self.waited + candidates
        if (best_loss := max(best_loss, _APPROXIMATION_LOSS)) < self.plan.progress * self.record:
            self.record, self.waited = best_loss, 0


class Population(NamedTuple):
    archive: Genomes
    visits: VisitCounts  # how often each form has been tried

    @property
    def best_loss(self) -> float:
        return float(self.archive["loss"][:, 0].min())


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
        self.plan = life.plan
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
        self.highest_cost = max_cost
        self._first_max_cost = _FIRST_MAX_COST + (constraints.extra_cost if constraints else 0)
        self.population: Population | None = None  # until it has bred. It is replaced, and never changed.

    def copy_of_population(self) -> Population:
        if self.population:
            return Population(copied(self.population.archive), self.population.visits.copy())
        archive = empty_genomes(self.highest_cost // COST_PER_LEVEL + 1, _FORMS_PER_LEVEL)
        return Population(archive, np.zeros(VISIT_SLOTS, np.uint8))

    def max_cost(self, age: int) -> int:
        """It starts low, so that short forms get their turn."""
        return min(self._first_max_cost + math.floor(self.plan.cost_per_thousand * age / 1000), self.highest_cost)

    def is_stalled(self, life: Life) -> bool:
        return life.waited > self.plan.patience * (1 + self.index)
