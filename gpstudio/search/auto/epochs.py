"""An epoch: one island breeding by itself for some generations. It is the piece of work that a worker is given."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.kernels.compilation import scratch
from gpstudio.search.auto.archive import COST_PER_LEVEL, Genomes, admit_all, empty_genomes, joined
from gpstudio.search.auto.breeding import BatchInput, BatchResult, FittingStage, breed_batch
from gpstudio.search.auto.genome import GENOME
from gpstudio.search.auto.islands import Island, Life, Population
from gpstudio.search.auto.records import SCRATCH, Grammar
from gpstudio.search.method import evolution_of, median_loss
from gpstudio.search.settings import SearchSettings

NO_GENOMES = np.zeros(0, GENOME)
_LARGEST_BATCH = 1024  # candidates under one limit on cost
_LARGEST_SCREENED_BATCH = 256  # since its members join the population only at its end


class Standard(NamedTuple):
    """How the whole search judges what its islands breed."""

    judging: FittingStage
    # For each cost, the loss that a champion must beat. It only saves sending losers, so a later one does as well.
    bars: FloatArray
    final_loss: float
    screen: Callable[[BatchResult, Grammar, BatchInput], None] | None  # corrects the losses of what a batch leaves


class Harvest(NamedTuple):
    """What one generation of an epoch adds to the search."""

    candidates: int
    median_loss: float
    champions: Genomes


class EpochResult(NamedTuple):
    harvests: list[Harvest]
    life: Life
    population: Population | None  # if it is to be bred from again


@dataclass(frozen=True, eq=False)
class Epoch:
    """It changes nothing that it holds. It ends early when the island stalls, or comes upon what may be the law."""

    island: Island
    settings: SearchSettings
    standard: Standard
    serial: int  # seeds it
    generations: int
    size: int  # candidates in each
    given: Genomes  # forms to fit before any is bred
    max_cost: int | None  # in place of the island's own limit
    keeps_population: bool

    def __call__(self, halt: BoolArray) -> EpochResult:
        island, life = self.island, replace(self.island.life)
        population, harvests = island.copy_of_population(), list[Harvest]()
        rng = np.random.default_rng([self.settings.seed, self.serial])
        was_final = population.best_loss <= self.standard.final_loss
        largest = _LARGEST_SCREENED_BATCH if self.standard.screen else _LARGEST_BATCH
        while len(harvests) < self.generations and not halt[0]:
            given = NO_GENOMES if harvests else self.given
            parts = [self._batch(population, given, len(given), island.highest_cost, rng, halt)] if len(given) else []
            for done in range(len(given), self.size, largest):
                count = min(largest, self.size - done)
                max_cost = self.max_cost or island.max_cost(life.age + done + count // 2)
                parts.append(self._batch(population, NO_GENOMES, count, max_cost, rng, halt))
            losses = np.concatenate([part.losses for part in parts])
            champions = joined(part.champions for part in parts)
            harvests.append(Harvest(int(np.count_nonzero(~np.isnan(losses))), median_loss(losses), champions))
            best_loss = population.best_loss
            life.grow_older(self.size, best_loss)
            if island.is_stalled(life) or (best_loss <= self.standard.final_loss and not was_final):
                break
        return EpochResult(
            harvests, life, population if self.keeps_population and not island.is_stalled(life) else None
        )

    def _batch(
        self,
        population: Population,
        given: Genomes,
        count: int,
        max_cost: int,
        rng: np.random.Generator,
        halt: BoolArray,
    ) -> BatchResult:
        island = self.island
        batch = BatchInput(
            island.screening,
            island.ranking,
            self.standard.judging,
            evolution_of(self.settings.de, halt),
            self.settings.gp.crossover_rate,
            island.plan.least_promise,
            island.plan.cheap_bias,
            max_cost,
            population.archive,
            population.visits,
            self.standard.bars,
            given,
        )
        screen, seed = self.standard.screen, np.uint64(rng.bit_generator.random_raw())
        members = empty_genomes(count) if screen else NO_GENOMES
        result = BatchResult(np.full(count, math.nan), members, np.empty(count, GENOME))
        found = breed_batch(scratch(SCRATCH), island.grammar, batch, seed, result)
        result = result._replace(champions=result.champions[:found])
        if screen:
            screen(result, island.grammar, batch)
            admit_all(population.archive, members, COST_PER_LEVEL)
        return result
