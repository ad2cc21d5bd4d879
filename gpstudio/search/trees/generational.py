"""What the two papers' methods share: each generation replaces the last, and models are shown as they evolved."""

import math
from abc import abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.tree import Node
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.assembler import MAX_NODES, TOKEN, Tokens
from gpstudio.kernels.machine import Op
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.state import RunState
from gpstudio.search.trees.breeding import Operation, Orders, Shape, breed
from gpstudio.search.trees.champions import Champions
from gpstudio.search.trees.forest import (
    Alphabet,
    Forest,
    forest_of,
    joined,
    restored_forest,
    restored_losses,
    spelled_in,
)
from gpstudio.search.trees.simplifying import simplified

# For each function that has one, the tokens that go between it and its first argument.
Guards = Mapping[Op, Sequence[tuple[int, int, bool, int, float]]]


class Judged(NamedTuple):
    """Some new trees, as they were run."""

    programs: Forest  # with their guards and any fitted constants
    losses: FloatArray
    fitness: FloatArray  # what selection goes by; lower is better
    convergences: Sequence[FloatArray] = ()


# Takes the programs, a seed and the halt flag. It travels with each batch, so it is no bound method.
Judge = Callable[[Forest, int, BoolArray], Judged]


class _Litter(NamedTuple):
    trees: Forest
    fitness: FloatArray
    losses: FloatArray
    judged: Judged


class GenerationalMethod(Method):
    batch_size = 250
    judge: Judge

    def __init__(self, problem: Problem, seed: int, alphabet: Alphabet, shape: Shape, guards: Guards) -> None:
        self.problem = problem.sample
        self.champions = Champions(self.problem)
        self.population = forest_of([])
        self.fitness = self.losses = np.empty(0)
        self._seed, self._alphabet, self._guards = seed, alphabet, guards
        self._shape = shape._replace(max_size=MAX_NODES // (1 + max(map(len, guards.values()), default=0)))
        self._suggestions: list[Tokens] = []

    @abstractmethod
    def first_orders(self, rng: np.random.Generator) -> Orders: ...

    @abstractmethod
    def next_orders(self, rng: np.random.Generator) -> Orders: ...

    def hits(self) -> int | None:
        return None

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        rng = np.random.default_rng([self._seed, generation])
        orders = self.next_orders(rng) if self.population.tree_count else self.first_orders(rng)
        children = breed(self.population, orders, self._alphabet, self._shape, rng)
        copied_from = np.where(orders.operations == Operation.COPY, orders.parents, -1)
        if self._suggestions:  # they join for one generation, beyond the population's size
            children = joined([children, forest_of(self._suggestions)])
            copied_from = np.append(copied_from, [-1] * len(self._suggestions))
        # A copy keeps its parent's scores. Index -1 finds the filler for those that have yet to be judged.
        scores = np.array([np.append(known, math.nan)[copied_from] for known in (self.fitness, self.losses)])
        shares = np.array_split(np.arange(children.tree_count), math.ceil(children.tree_count / self.batch_size))
        raise_litter = partial(_raise, self.judge, self._guards, halt)
        return [
            partial(raise_litter, children.chosen(share), scores[:, share], int(rng.integers(2**63)))
            for share in shares
        ]

    def absorb(self, generation: int, results: Sequence[_Litter]) -> Report:
        self._suggestions.clear()
        self.population = joined([litter.trees for litter in results])
        self.fitness = np.concatenate([litter.fitness for litter in results])
        self.losses = np.concatenate([litter.losses for litter in results])
        self.champions.admit(
            joined([litter.judged.programs for litter in results]),
            np.concatenate([litter.judged.losses for litter in results]),
            [convergence for litter in results for convergence in litter.judged.convergences],
        )
        return self.champions.report(self.losses, self.hits())

    def is_finished(self, generation: int) -> bool:
        return self.champions.is_exact

    def best_tree(self) -> Node | None:
        return self.champions.best.tree if self.champions.best else None

    def finalists(self) -> Sequence[Node]:
        return [member.tree for member in self.champions.members]

    def annotated(self, model: Model) -> Model:
        losses = next((member.convergence for member in self.champions.members if member.tree == model.tree), ())
        errors = tuple(self.problem.spread * math.sqrt(loss) for loss in losses)
        return replace(model, simplified=simplified(model.tree, self.problem), convergence=errors)

    def suggest(self, tree: Node) -> None:
        if (tokens := spelled_in(self._alphabet, tree, self.problem.names, self._shape.max_size)) is not None:
            self._suggestions.append(tokens)

    def state(self) -> RunState:
        scores = {"population_fitness": self.fitness.copy(), "population_losses": self.losses.copy()}
        return RunState({}, self.population.to_arrays("population") | scores | self.champions.to_arrays())

    def restore(self, state: RunState) -> None:
        self.population = restored_forest(state.arrays, "population", len(self.problem.names), self._shape.max_size)
        self.fitness = restored_losses(state.arrays["population_fitness"], self.population.tree_count)
        self.losses = restored_losses(state.arrays["population_losses"], self.population.tree_count)
        self.champions.restore(state.arrays)


def _raise(judge: Judge, guards: Guards, halt: BoolArray, trees: Forest, scores: FloatArray, seed: int) -> _Litter:
    """Judge the new trees, whose fitness and loss in `scores` are NaN."""
    fitness, losses = scores.copy()
    new = np.flatnonzero(np.isnan(losses))
    judged = judge(_guarded(trees.chosen(new), guards), seed, halt)
    fitness[new], losses[new] = judged.fitness, judged.losses
    return _Litter(trees, fitness, losses, judged)


def _guarded(forest: Forest, guards: Guards) -> Forest:
    """Guards are written into the program, so that the formula shown is the one that was run."""
    for op, guard in guards.items():
        places = np.repeat(np.flatnonzero(forest.tokens["op"] == op) + 1, len(guard))
        tokens = np.insert(forest.tokens, places, np.tile(np.array(list(guard), TOKEN), len(places) // len(guard)))
        forest = Forest(tokens, forest.bounds + np.searchsorted(places, forest.bounds, side="right"))
    return forest
