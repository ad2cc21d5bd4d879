"""The default method's generations: islands breed, and their best forms become champions."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import asdict

import numpy as np
from pydantic import TypeAdapter

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.algebra import Sum, to_sum
from gpstudio.expression.definitions import expanded
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Node
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.tidying import tidy_forms
from gpstudio.kernels.compilation import Record
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.auto.archipelago import Archipelago, Role
from gpstudio.search.auto.archive import COST_PER_LEVEL, Genomes, admit_all, empty_genomes, joined
from gpstudio.search.auto.convergence import Plateau, final_loss
from gpstudio.search.auto.epochs import Epoch, EpochResult, Standard
from gpstudio.search.auto.genome import BRACKETS, GENOME, MAX_GENES, SPARE_GENES
from gpstudio.search.auto.islands import FOR_NOISE, Island, Life
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.serialisation import Bounds, packed, unpack_into
from gpstudio.search.auto.translation import decode, encode, function_numbers
from gpstudio.search.constraints.genomes import GenomeConstraints
from gpstudio.search.constraints.handler import ConstraintHandler
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState

_CHAMPIONS_PER_COST = 2
# Data that still has this loss after so many candidates is treated as noisy.
_NOISY_LOSS, _NOISE_REVIEW = 0.01, 16_000
# Forms within this many standard errors squared of the best may be the law, if they tidy to fewer constants.
_CONTENDING = 50
_WORST_KEPT_LOSS = 1.5
_MEDIANS_SPAN = 0.2  # the share of the search so far, over which the islands' medians are averaged
_MIGRANTS_LOSS = 0.999  # as a share of the best that is no dearer
_DEAR = 30  # the cost from which a form is slow to tidy
_CLOSE_IN_CLASSES = 1.1  # ratio of losses
# In solving an equation: below these losses most islands, and then all, regress on the best solution's values.
_WORTH_IMITATING, _ALL_IMITATE = 1e-7, 1e-11


def constants_of(genome: Record) -> FloatArray:
    return genome["constants"][: genome["constant_count"]]


def _key(genome: Record) -> bytes:
    return genome["genes"][: genome["length"]].tobytes() + constants_of(genome).tobytes()


class AutoMethod(Method):
    def __init__(self, problem: Problem, settings: SearchSettings, handler: ConstraintHandler | None = None) -> None:
        self._settings, self._definitions = settings, settings.constraints.defined
        self._functions = (*settings.functions, *self._definitions)
        self._function_numbers = [BRACKETS, *map(function_numbers(self._definitions).__getitem__, self._functions)]
        self._handler = handler
        self._constraints = constraints = GenomeConstraints(handler.checker, problem, settings) if handler else None
        self._data = constraints.data if constraints else ScaledData(problem.sample, "sub" in settings.functions)
        self._shapes = constraints.shapes if constraints else None
        self._template = problem.framing.whole_template
        max_cost = max(settings.gp.max_size * 3 // 2, 12)
        self._max_cost = constraints.max_cost(max_cost) if constraints else max_cost
        self._champions = empty_genomes(self._max_cost + 1, _CHAMPIONS_PER_COST)
        self._judging = self._data.stage(np.arange(self._data.problem.row_count), is_relative=False)
        self._archipelago = Archipelago(settings, self._island)
        self._plateau = Plateau()
        self._tidied: dict[bytes, Node | None] = {}

    def _island(self, index: int, life: Life) -> Island:
        return Island(index, life, self._data, self._settings, self._max_cost, self._constraints)

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        # After an exact fit, only cheaper forms are of interest, and the search is likely to end soon.
        exact_costs = self._champions["cost"][self._champions["loss"] <= self._data.problem.exact_loss]
        max_cost = int(exact_costs.min()) if len(exact_costs) else None
        age = self._plateau.age if self._plateau.cost else generation * self._settings.gp.population
        return self._archipelago.pipeline(age, max_cost, self._standard(), halt)

    def _standard(self) -> Standard:
        bars, screen = self._champions["loss"][:, -1].copy(), self._shapes.screen if self._shapes else None
        return Standard(self._judging, bars, final_loss(self._data.problem), screen)

    def absorb(self, generation: int, results: Sequence[EpochResult]) -> Report:
        harvests, home, role = self._archipelago.reap(results)
        newcomers = joined(harvest.champions for harvest in harvests)
        if self._shapes:
            self._shapes.verify([newcomers], self._champions, self._spelled)
        if self._constraints:
            self._constraints.verify([newcomers], self._champions, self._remembered)
        front = np.minimum.accumulate(self._champions["loss"][:, 0])
        admit_all(self._champions, newcomers, 1)
        population, best_loss = self._settings.gp.population, self.best_loss
        self._plateau.update(self._champions, self._data.problem, population)
        may_be_the_law = self._plateau.cost and not self._plateau.age
        if may_be_the_law:
            self._archipelago.call_off()
        if len(newcomers) and (role is not Role.OWN or may_be_the_law):
            self._archipelago.migrate(newcomers[newcomers["loss"] < _MIGRANTS_LOSS * front[newcomers["cost"]]], home)
        self._renew_islands((generation + 1) * population, best_loss)
        median = statistics.median(harvest.median_loss for harvest in harvests)
        share = 1.0 if len(harvests) > 1 else min(1 / (_MEDIANS_SPAN * (generation + 1)), 1.0)
        candidates = sum(harvest.candidates for harvest in harvests)
        return Report(candidates, best_loss, max(median, best_loss), median_share=share)

    def _renew_islands(self, now: int, best_loss: float) -> None:
        problem, islands = self._data.problem, self._archipelago.islands
        is_noisy = best_loss > _NOISY_LOSS and problem.row_count > 128 and not problem.framing.has_sites
        turns_to_noise = is_noisy and now - self._settings.gp.population < _NOISE_REVIEW <= now
        # Islands that do not breed never stall, so they are woken once the others have left noise behind.
        wakes = not (is_noisy or any(island.life.expects_noise for island in islands[-FOR_NOISE.islands :]))
        for island in islands:
            life = island.life
            imitates = problem.framing.has_sites and best_loss < (_WORTH_IMITATING if island.index else _ALL_IMITATE)
            is_due = turns_to_noise or (wakes and life.expects_noise) or (imitates and not life.imitated)
            if is_due or island.is_stalled(life):
                self._archipelago.renew(island, Life(now, is_noisy, imitated=self._best_values() if imitates else []))

    @property
    def best_loss(self) -> float:
        return float(self._champions["loss"].min())

    def reweigh(self, weights: FloatArray | None, generation: int) -> None:
        """From now on, judge forms with these weights on the sample's rows. With None, as the problem was given."""
        self._data.reweigh(weights)
        problem, now = self._data.problem, generation * self._settings.gp.population
        self._judging = self._data.stage(np.arange(problem.row_count), is_relative=False)
        self._plateau, self._tidied = Plateau(), {}
        penalty = self._constraints.reweigh() if self._constraints else math.inf
        for rivals in self._champions:
            for genome in rivals[:]:
                if genome["loss"] < math.inf:
                    tree = self._as_bred(genome)
                    loss = problem.fit(expanded(tree, self._definitions), steps=0).error if tree else math.inf
                    handicap = penalty if genome["loss"] >= penalty else 0.0
                    genome["loss"] = min(max(loss, problem.exact_loss), _WORST_KEPT_LOSS) + handicap
            rivals[:] = rivals[np.argsort(rivals["loss"], kind="stable")]
        self._archipelago.call_off()
        for island in self._archipelago.islands:
            if not island.is_as_given:
                self._archipelago.renew(island, Life(now, island.life.expects_noise))

    def _best_values(self) -> list[float]:
        tree, problem = self.best_tree(), self._data.problem
        values = evaluate(tree, problem.columns, problem.row_count) if tree else np.array([math.nan])
        return values.tolist() if np.isfinite(values).all() else []

    def is_finished(self, generation: int) -> bool:
        return self._plateau.is_final

    def best_tree(self) -> Node | None:
        return self._spelled(self._champions[self._champions["loss"][:, 0].argmin(), 0])

    def rough_trees(self) -> Sequence[Node]:
        return list(filter(None, map(self._spelled, self._contenders())))

    def finalists(self) -> Sequence[Node]:
        self._tidied = {_key(genome): self._remembered(genome) for genome in self._contenders()}
        simplest = self._constraints.simplest_models() if self._constraints else []
        return [*simplest, *filter(None, self._tidied.values())]

    def _remembered(self, genome: Record) -> Node | None:
        if (key := _key(genome)) not in self._tidied:
            self._tidied[key] = self._tidy(genome)
        return self._tidied[key]

    def _contenders(self) -> Genomes:
        """The champions that beat all cheaper ones, and those that fit about as well as one not much cheaper."""
        problem, champions = self._data.problem, self._champions[self._champions["loss"] < math.inf]
        losses, costs = champions["loss"], champions["cost"]
        unbeaten = losses < np.minimum.accumulate(np.append(math.inf, losses[:-1]))
        # Among dear forms, which take longest to tidy, the best of each few costs will do.
        levels = np.where(unbeaten, costs // COST_PER_LEVEL, -1)
        unbeaten &= (costs < _DEAR) | ~((levels[:, None] == levels) & (losses < losses[:, None])).any(axis=1)
        if problem.has_classes:  # log loss may order close fits differently
            unbeaten |= (costs < _DEAR) & (losses < _CLOSE_IN_CLASSES * np.minimum.accumulate(losses))
        at_floor = losses <= (1 + _CONTENDING / problem.row_count) * losses.min(initial=math.inf)
        reach = costs[at_floor].min(initial=self._max_cost) + (
            3 if losses.min(initial=1.0) <= problem.exact_loss else 10
        )
        chosen = champions[unbeaten | (at_floor & (costs <= reach))]
        cheap = self._champions[: self._constraints.always_tidied if self._constraints else 0, 0]
        others = cheap[(cheap["loss"] < math.inf) & ~np.isin(cheap["shape"], chosen["shape"])]
        return np.concatenate([chosen, others], dtype=chosen.dtype)

    def _decoded(self, genome: Record) -> list[Sum]:
        try:
            return decode(genome, self._data, self._definitions) if genome["length"] else []
        except (ArithmeticError, ValueError):
            return []

    def _spelled(self, genome: Record) -> Node | None:
        tree = self._as_bred(genome)
        return tree and self._shown(tree)

    def _as_bred(self, genome: Record) -> Node | None:
        parts = [spell(form, self._functions) for form in self._decoded(genome)]
        if not parts:
            return None
        return self._template.filled(parts, constants_of(genome).tolist()) if self._template else parts[0]

    def _tidy(self, genome: Record) -> Node | None:
        forms, values, loss = self._decoded(genome), constants_of(genome).tolist(), float(genome["loss"])
        if not forms:
            return None
        if self._constraints:
            tree = self._constraints.repairer.tidied(forms, values, loss % self._constraints.penalty)
        else:
            tree = tidy_forms(forms, values, loss, self._data.problem, self._settings.functions)
        tree = tree and self._shown(tree)
        # Tidying may drop a number that the data can spare and a shape cannot.
        return self._spelled(genome) if self._shapes and tree and self._shapes.is_spoilt(tree) else tree

    def _shown(self, tree: Node) -> Node:
        tree = self._data.in_users_columns(tree)
        return self._handler.as_shown(tree) if self._handler else tree

    def suggest(self, tree: Node) -> None:
        if (genome := self._encoded(tree)) is not None:
            self._archipelago.suggest(genome)

    def _encoded(self, tree: Node) -> Genomes | None:
        tree = self._handler.as_bred(tree) if self._handler else tree
        parts, values = (self._template.split(tree) or ([], [])) if self._template else ([tree], [])
        try:
            genes = encode([to_sum(part) for part in parts], self._data, self._definitions)
        except (ArithmeticError, ValueError):
            return None  # it is undefined everywhere, does not fit the frame, or uses a column that never varies
        if 1 < len(genes) <= MAX_GENES - SPARE_GENES and np.isin(genes["function"], self._function_numbers).all():
            genome = np.zeros(1, GENOME)
            genome["length"], genome["genes"][0, : len(genes)] = len(genes), genes
            genome["constant_count"], genome["constants"][0, : len(values)] = len(values), values
            return genome
        return None

    def would_take(self, tree: Node) -> bool:
        """Whether a suggestion enters a population, as tried on a method that has not begun."""
        if (given := self._encoded(tree)) is None:
            return False
        trial = Epoch(self._archipelago.islands[-1], self._settings, self._standard(), 0, 1, 1, given, None, True)
        population = trial(np.zeros(1, np.bool_)).population
        return population is not None and population.best_loss < math.inf

    def state(self) -> RunState:
        islands = self._archipelago.state()
        values = islands.values | {"plateau": asdict(self._plateau)}
        return RunState(values, islands.arrays | packed(self._champions, "champions"))

    def restore(self, state: RunState) -> None:
        self._plateau = TypeAdapter(Plateau).validate_python(state.values["plateau"])
        bounds = Bounds(len(self._data.scales), len(self._data.output_scales), self._function_numbers)
        unpack_into(self._champions, state.arrays, "champions", 1, bounds)
        self._archipelago.restore(state, bounds)
