"""The islands of the default method, and the champions that they share."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.expression.algebra import Sum
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Node
from gpstudio.kernels.compilation import Record, scratch
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.problem.regression import SAMPLE_ROWS, Problem
from gpstudio.search.auto.archive import (
    COST_PER_LEVEL,
    VISIT_SLOTS,
    Genomes,
    VisitCounts,
    admit_all,
    empty_genomes,
    record_visits,
)
from gpstudio.search.auto.breeding import Brief, Harvest, Stage, breed_batch
from gpstudio.search.auto.ending import Plateau
from gpstudio.search.auto.genome import GENOME
from gpstudio.search.auto.grammar import KNOBS, build_grammar
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.translation import decode
from gpstudio.search.auto.workshop import WORKSHOP
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.tidying import tidy

_BATCH_SIZE = 64
_CHAMPIONS_PER_LEVEL = 3


@dataclass
class Island:
    born: int
    improved: int
    record: float
    archive: Genomes
    visits: VisitCounts
    screening: Stage
    ranking: Stage
    grammar: Record
    is_noisy: bool


def _breed(grammar: Record, brief: Brief, seed: np.uint64, count: int) -> Harvest:
    harvest = Harvest(np.empty(count, np.uint64), np.empty(count, GENOME), np.empty(count, GENOME))
    breed_batch(scratch(WORKSHOP), grammar, brief, seed, harvest)
    return harvest


class AutoMethod(Method):
    def __init__(self, problem: Problem, settings: SearchSettings) -> None:
        self._settings = settings
        self._data = ScaledData(problem.sample)
        self._grammar = build_grammar(self._data, settings.functions)
        self._max_cost = settings.gp.max_size * 3 // 2
        self._levels = self._max_cost // COST_PER_LEVEL + 1
        self._champions = empty_genomes(self._levels, _CHAMPIONS_PER_LEVEL)
        self._judging = self._data.stage(np.arange(self._data.problem.row_count), SAMPLE_ROWS, is_relative=False)
        self._islands = [self._new_island(index, 0) for index in range(int(KNOBS["islands"]))]
        self._exact_cost = None
        self._plateau = Plateau()
        self._tidied: dict[bytes, Node | None] = {}

    def _new_island(self, index: int, generation: int) -> Island:
        rng = np.random.default_rng([self._settings.seed, index, generation])
        order = rng.permutation(self._data.problem.row_count)
        is_noisy = generation > 0 and self._champions["loss"].min() > KNOBS["noisy"]
        is_relative = index < (KNOBS["n_relative"] if is_noisy else KNOBS["relative"]) * KNOBS["islands"]
        dropped = set()
        if (rng.random() < KNOBS["drop"]) if generation else index % 2:
            dropped |= {"sin", "cos", "tan"}
        if generation and rng.random() < KNOBS["drop"] / 3:
            dropped |= {"exp", "log"}
        return Island(
            generation,
            generation,
            math.inf,
            empty_genomes(self._levels, int(KNOBS["ranks"])),
            np.zeros(VISIT_SLOTS, np.uint8),
            self._data.stage(order, int(KNOBS["n_screen" if is_noisy else "screen"]), is_relative),
            self._data.stage(order, 16 if is_noisy else int(KNOBS["rank_blocks"]), is_relative),
            build_grammar(self._data, [f for f in self._settings.functions if f not in dropped]),
            is_noisy,
        )

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        de, gp = self._settings.de, self._settings.gp
        evolution = Evolution(
            int(KNOBS.get("de_pop", de.population)),
            int(KNOBS.get("de_gen", de.generations)),
            de.f_start,
            de.f_end,
            de.crossover_rate,
            de.stall_limit,
            de.tolerance,
            halt,
        )
        count = math.ceil(gp.population / _BATCH_SIZE)
        seeds = np.random.SeedSequence([self._settings.seed, generation]).generate_state(count, np.uint64)
        batches = []
        for number, seed in enumerate(seeds):
            island = self._island_of(generation, number, count)
            cap = int(KNOBS["cap0"] + KNOBS["cap_rate"] * (1 + island.is_noisy) * (generation - island.born))
            max_cost = min(self._max_cost, self._exact_cost or cap)
            brief = Brief(
                island.screening,
                island.ranking,
                self._judging,
                evolution,
                KNOBS.get("de_cross", gp.crossover_rate),
                max_cost,
                island.archive,
                island.visits,
                self._champions,
            )
            size = min(_BATCH_SIZE, gp.population - number * _BATCH_SIZE)
            batches.append(partial(_breed, island.grammar, brief, seed, size))
        return batches

    def _island_of(self, generation: int, batch: int, batch_count: int) -> Island:
        return self._islands[(generation * batch_count + batch) % len(self._islands)]

    def absorb(self, generation: int, results: Sequence[Harvest]) -> Report:
        for number, harvest in enumerate(results):
            island = self._island_of(generation, number, len(results))
            record_visits(island.visits, harvest.shapes)
            admit_all(island.archive, harvest.members[harvest.members["loss"] < math.inf])
            admit_all(self._champions, harvest.champions[harvest.champions["loss"] < math.inf])
        leaders = self._champions[:, 0]
        exact = self._champions["cost"][self._champions["loss"] <= self._data.problem.exact_loss]
        self._exact_cost = int(exact.min()) if len(exact) else None
        self._plateau.update(self._champions, self._data.problem.exact_loss, self._settings.gp.population)
        for index, island in enumerate(self._islands):
            best = island.archive["loss"][:, 0].min()
            best = max(best, KNOBS["approx"])
            if generation == 15 and self._champions["loss"].min() > KNOBS["noisy"]:
                self._islands[index] = self._new_island(index, generation + 1)
            elif best < KNOBS["n_progress" if island.is_noisy else "progress"] * island.record:
                island.record, island.improved = best, generation
            elif generation - island.improved > KNOBS["patience"] * (1 + index):
                self._islands[index] = self._new_island(index, generation + 1)
        losses = np.concatenate([harvest.members["screening_loss"] for harvest in results])
        losses = losses[losses < math.inf]
        best_loss = float(leaders["loss"].min())
        candidates = sum(np.count_nonzero(harvest.shapes) for harvest in results)
        return Report(int(candidates), best_loss, max(float(np.median(losses)) if len(losses) else 1.0, best_loss))

    def is_finished(self, generation: int) -> bool:
        return self._plateau.is_final

    def _decoded(self, genome: Record) -> Sum | None:
        try:
            return decode(genome, self._data)
        except (ArithmeticError, ValueError):
            return None

    def best_tree(self) -> Node | None:
        form = self._decoded(self._champions[self._champions["loss"][:, 0].argmin(), 0])
        return None if form is None else self._data.in_users_columns(spell(form, self._settings.functions))

    def finalists(self) -> Sequence[Node]:
        problem = self._data.problem
        tidied, best = {}, math.inf
        for level in self._champions:
            for rank, genome in enumerate(level):
                is_exact = genome["loss"] <= problem.exact_loss
                if genome["loss"] < best or (is_exact and genome["cost"] <= self._exact_cost + 3):
                    key = genome["genes"][: genome["length"]].tobytes()
                    if key in self._tidied:
                        tidied[key] = self._tidied[key]
                    else:
                        form = self._decoded(genome)
                        tidied[key] = form and tidy(form, float(genome["loss"]), problem, self._settings.functions)
                    best = min(best, genome["loss"])
        self._tidied = tidied
        return [self._data.in_users_columns(tree) for tree in tidied.values() if tree]

    def suggest(self, tree: Node) -> None:
        pass

    def state(self) -> RunState:
        islands = self._islands
        values = {
            "exact_cost": self._exact_cost,
            "plateau": vars(self._plateau).copy(),
            "islands": [[island.born, island.improved, min(island.record, 1e300)] for island in islands],
        }
        arrays = {
            "champions": self._champions.copy(),
            "archives": np.stack([island.archive for island in islands]),
            "visits": np.stack([island.visits for island in islands]),
        }
        return RunState(values, arrays)

    def restore(self, state: RunState) -> None:
        self._exact_cost, self._plateau = state.values["exact_cost"], Plateau(**state.values["plateau"])
        self._champions[:] = state.arrays["champions"]
        for index, (born, improved, record) in enumerate(state.values["islands"]):
            island = self._islands[index] = self._new_island(index, born)
            island.improved, island.record = improved, record
            island.archive[:], island.visits[:] = state.arrays["archives"][index], state.arrays["visits"][index]
