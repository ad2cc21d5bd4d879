"""Mukherjee and Eppstein's method (2012): standard GP, with differential evolution of every tree's constants."""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.tree import Constant
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.accumulator import ACCUMULATOR
from gpstudio.kernels.assembler import MAX_NODES, tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.machine import MACHINE, MAX_PARAMETERS, MAX_VECTORS, Op
from gpstudio.kernels.nested_evolution import evolve_tree
from gpstudio.search.method import Report
from gpstudio.search.paper_settings import NestedDESettings
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.trees.fitness import unfitted_losses
from gpstudio.search.trees.forest import Forest, alphabet_of, forest_of, function_token
from gpstudio.search.trees.generational import Evaluated, GenerationalMethod, Guards
from gpstudio.search.trees.variation import BreedingPlan, Operation, TreeLimits


def evolve_constants(
    tree: Forest, problem: Problem, de: NestedDESettings, seed: int, halt: BoolArray
) -> tuple[float, FloatArray]:
    """Fill in one tree's placeholders. Returns its loss, and the best loss of each generation on the way."""
    count = int(tree.tokens["is_free"].sum())
    if count == 0 or count > MAX_PARAMETERS:
        return math.inf if count else float(unfitted_losses(tree, problem)[0]), np.empty(0)
    plan = Evolution(
        min(de.vectors_per_constant * count, MAX_VECTORS),
        de.generations,
        de.f_start,
        de.f_end,
        de.crossover_rate,
        de.stall_limit,
        _as_loss(de.error_limit, problem),
        halt,
        de.elite_share,
        de.elite_ramp,
    )
    machine, rows = scratch(MACHINE), problem.sample.rows
    loss = evolve_tree(machine, scratch(ACCUMULATOR), tree.tokens, rows, plan, de.start_range, np.uint64(seed))
    return loss, machine["history"][: machine["history_length"]].copy()


def compile_kernels() -> None:
    x = np.linspace(1.0, 2.0, 4)
    tree = forest_of([tokenise(Constant(1.0), ["x"])])
    evolve_constants(tree, Problem({"x": x}, x), NestedDESettings(), 0, np.zeros(1, np.bool_))


def _as_loss(mean_squared_error: float, problem: Problem) -> float:
    return min(max(mean_squared_error / problem.spread / problem.spread, problem.exact_loss), 1e300)


def _evaluate(problem: Problem, de: NestedDESettings | None, programs: Forest, seed: int, halt: BoolArray) -> Evaluated:
    """Without `de`, constants keep the values that they were drawn with."""
    if de is None:
        losses = unfitted_losses(programs, problem)
        return Evaluated(programs, losses, losses)
    losses, convergences = np.empty(programs.tree_count), []
    for index, own_seed in enumerate(np.random.default_rng(seed).integers(2**63, size=len(losses))):
        tree = Forest(programs.tree(index), programs.bounds[index : index + 2] - programs.bounds[index])
        losses[index], convergence = evolve_constants(tree, problem, de, own_seed, halt)
        convergences.append(convergence)
    return Evaluated(programs, losses, losses, convergences)


class GPDEMethod(GenerationalMethod):
    def __init__(self, problem: Problem, settings: SearchSettings) -> None:
        gp, de = settings.gp_de, settings.nested_de
        self._gp = gp
        self._count = gp.population or 100 + 50 * min(len(problem.names), 3)
        self._first_loss = 0.0  # the best of the first generation
        if gp.constants == "evolved":
            self.batch_size = 10  # a fit takes milliseconds, and they should be spread over all workers
        numbers = (-de.start_range, de.start_range) if settings.constants else None
        guards: Guards = {Op.POW: [function_token("abs")]} if gp.negative_base == "absolute value" else {}
        alphabet = alphabet_of(settings.functions, len(problem.names), numbers)
        super().__init__(
            problem, settings.seed, alphabet, TreeLimits(gp.max_depth, MAX_NODES, gp.function_points), guards
        )
        self.evaluate = partial(_evaluate, self.problem, de if gp.constants == "evolved" else None)

    def first_plan(self, rng: np.random.Generator) -> BreedingPlan:
        """Ramped half-and-half: every depth alike, and for each, half full trees and half grown ones."""
        places = np.arange(self._count)
        depths = 1 + places // 2 % min(self._gp.initial_depth, self._gp.max_depth)
        return BreedingPlan(np.where(places % 2, Operation.FULL, Operation.GROW), places, depths)

    def next_plan(self, rng: np.random.Generator) -> BreedingPlan:
        gp, count = self._gp, self._count
        fitness = self.fitness
        if self.hall_of_fame.best_loss <= (1 - gp.parsimony_delay) * self._first_loss:
            fitness = fitness * (1 + gp.parsimony * self.population.sizes)
        entrants = rng.integers(len(fitness), size=(count, gp.tournament_size))
        parents = entrants[np.arange(count), fitness[entrants].argmin(axis=1)]
        elite = np.argsort(fitness, kind="stable")[: min(gp.elite, count - 2)]
        bred = count - len(elite)
        parents[bred:] = elite
        crossed = 2 * (round(gp.crossover_rate * bred) // 2)
        operations = np.full(count, Operation.COPY)
        operations[:crossed] = Operation.CROSS
        operations[crossed : min(crossed + round(gp.mutation_rate * bred), bred)] = Operation.REGROW
        return BreedingPlan(operations, parents, np.full(count, gp.initial_depth))

    def absorb(self, generation: int, results: Sequence[Any]) -> Report:
        report = super().absorb(generation, results)
        if generation == 0:
            self._first_loss = min(report.best_loss, 1e300)
        return report

    def is_finished(self, generation: int) -> bool:
        return self.hall_of_fame.best_loss <= _as_loss(self._gp.error_limit, self.problem)

    def state(self) -> RunState:
        return RunState({"first_loss": self._first_loss}, super().state().arrays)

    def restore(self, state: RunState) -> None:
        super().restore(state)
        self._first_loss = float(state.values["first_loss"])
