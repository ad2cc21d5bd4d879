"""Koza's method, from "A Genetic Approach to Econometric Modeling" (1990). Section numbers are the paper's."""

from functools import partial

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.assembler import MAX_NODES
from gpstudio.kernels.machine import Op
from gpstudio.search.settings import SearchSettings
from gpstudio.search.trees.fitness import absolute_errors, unfitted_losses
from gpstudio.search.trees.forest import Forest, alphabet_of, forest_of, function_token
from gpstudio.search.trees.generational import Evaluated, GenerationalMethod, Guards
from gpstudio.search.trees.variation import BreedingPlan, Operation, TreeLimits


def normalised_fitness(raw: FloatArray) -> FloatArray:
    """Each program's chance of being selected (3.5). If none is defined, all have the same."""
    adjusted = 1 / (1 + raw)
    return adjusted / adjusted.sum() if adjusted.any() else np.full(len(raw), 1 / len(raw))


def _evaluate(problem: Problem, raw_fitness: str, programs: Forest, seed: int, halt: BoolArray) -> Evaluated:
    losses = unfitted_losses(programs, problem)
    with np.errstate(over="ignore"):
        if raw_fitness == "absolute error":
            return Evaluated(programs, losses, absolute_errors(programs, problem).sum(axis=1))
        return Evaluated(programs, losses, losses * problem.spread * problem.spread * problem.row_count)


class KozaMethod(GenerationalMethod):
    def __init__(self, problem: Problem, settings: SearchSettings) -> None:
        self._koza = koza = settings.koza
        numbers = (koza.lowest_constant, koza.highest_constant) if settings.constants else None
        guards: Guards = {}
        if koza.exp_limit is not None:
            guards = {Op.EXP: [function_token("min"), (Op.NUMBER, 0, False, 0, koza.exp_limit)]}
        alphabet = alphabet_of(settings.functions, len(problem.names), numbers)
        limits = TreeLimits(koza.max_depth, MAX_NODES, koza.function_points)
        super().__init__(problem, settings.seed, alphabet, limits, guards)
        self.evaluate = partial(_evaluate, self.problem, koza.raw_fitness)

    def first_plan(self, rng: np.random.Generator) -> BreedingPlan:
        """A function at the root, and below it any function or terminal (3.3)."""
        count, depth = self._koza.population, min(self._koza.initial_depth, self._koza.max_depth)
        return BreedingPlan(np.full(count, Operation.GROW), np.zeros(count, np.int64), np.full(count, depth))

    def next_plan(self, rng: np.random.Generator) -> BreedingPlan:
        """Crossover and reproduction, of parents drawn in proportion to their fitness (3.7)."""
        count = self._koza.population
        crossed = 2 * (round(self._koza.crossover_rate * count) // 2)
        parents = rng.choice(len(self.fitness), count, p=normalised_fitness(self.fitness))
        if self._koza.second_parent == "at random":  # as in 3.6.2
            parents[1:crossed:2] = rng.integers(len(self.fitness), size=crossed // 2)
        operations = np.where(np.arange(count) < crossed, Operation.CROSS, Operation.COPY)
        return BreedingPlan(operations, parents, np.zeros(count, np.int64))

    def hits(self) -> int | None:
        """Rows that the best program so far comes close to (4.1). They are only watched, and steer nothing."""
        if not self.hall_of_fame.best:
            return 0
        errors = absolute_errors(forest_of([self.hall_of_fame.best.tokens]), self.problem)[0]
        return int((errors <= self._koza.hit_tolerance * np.abs(self.problem.target)).sum())
