"""What `auto` runs when models cannot be sums of products: plain trees, bred from the best of every cost."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.algebra import to_sum
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Node, size
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.tidying import tidy
from gpstudio.kernels.assembler import Tokens
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.fitting import NO_EVOLUTION
from gpstudio.kernels.levenberg_marquardt import Effort
from gpstudio.kernels.machine import Op
from gpstudio.search.constraints.handler import ConstraintHandler
from gpstudio.search.method import Batch, Method, Report, evolution_of
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.trees.fitness import fit_forest
from gpstudio.search.trees.forest import (
    Forest,
    alphabet_of,
    forest_of,
    has_numbers,
    joined,
    restored_forest,
    restored_losses,
    spelled_in,
    to_tree,
)
from gpstudio.search.trees.hall_of_fame import Champion, HallOfFame, pareto_front
from gpstudio.search.trees.variation import BreedingPlan, Operation, TreeLimits, breed

_BATCH_SIZE = 128
_SCREENING_ROWS = 128
_KEPT_OF_EACH_COST = 200
# A tree's cost is its size with a surcharge on these, since nests of them can mimic anything and crowd out the law.
_DEAR_FUNCTIONS = [
    Op[name.upper()] for name, entry in FUNCTIONS.items() if entry.group in ("Growth", "Trigonometry", "Special")
]
_DEAR_FUNCTIONS += [Op.POW, Op.RLOG]
_SURCHARGE = 2
# The limit on cost starts low and rises slowly, so that short forms get their turn.
_FIRST_MAX_COST, _GENERATIONS_PER_COST = 10, 4
# The pool starts afresh after this many generations without such a fall in loss.
_PATIENCE, _PROGRESS = 60, 0.7
_GENERATIONS_TO_SHORTEN = 12
_MUTATIONS = {
    Operation.WRAP: 0.35,
    Operation.REGROW: 0.25,
    Operation.RELABEL: 0.2,
    Operation.HOIST: 0.1,
    Operation.GROW: 0.1,
}


class PlainTreeMethod(Method):
    def __init__(self, problem: Problem, settings: SearchSettings, handler: ConstraintHandler | None = None) -> None:
        self._settings, self._handler = settings, handler
        self._problem = problem.sample
        self._screening = self._problem.thinned(_SCREENING_ROWS)
        numbers = (-3.0, 3.0) if settings.constants else None
        self._alphabet = alphabet_of(settings.functions, len(problem.names), numbers)
        self._hall_of_fame = HallOfFame(self._problem)
        self._suggestions: list[Tokens] = []
        self._tidied: dict[Champion, list[Node]] = {}
        self._start_afresh(0)

    def _start_afresh(self, generation: int) -> None:
        self._pool, self._losses = forest_of([]), np.empty(0)  # by rising cost, and within a cost by rising loss
        self._born = self._improved = generation
        self._record = math.inf

    def _max_cost(self, generation: int) -> int:
        return _FIRST_MAX_COST + max(generation - self._born, 0) // _GENERATIONS_PER_COST

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        gp = self._settings.gp
        rng = np.random.default_rng([self._settings.seed, generation])
        max_size = min(gp.max_size, self._max_cost(generation))
        if self._hall_of_fame.best and self._hall_of_fame.is_exact:
            max_size = len(self._hall_of_fame.best.tokens)
        children = breed(self._pool, self._plan(rng), self._alphabet, TreeLimits(gp.max_size, max_size, 0.5), rng)
        children = joined([forest_of(self._suggestions), children])
        evolution = evolution_of(self._settings.de, halt)
        shares = np.array_split(np.arange(children.tree_count), math.ceil(children.tree_count / _BATCH_SIZE))
        fit = partial(_fit, self._screening, evolution)
        return [partial(fit, children.chosen(share), int(rng.integers(2**63))) for share in shares]

    def _plan(self, rng: np.random.Generator) -> BreedingPlan:
        count = self._settings.gp.population
        depths = rng.integers(0, 3, count)
        if not self._pool.tree_count:
            return BreedingPlan(np.full(count, Operation.GROW), np.zeros(count, np.int64), depths)
        operations = rng.choice(list(_MUTATIONS), count, p=list(_MUTATIONS.values()))
        operations[: 2 * int(self._settings.gp.crossover_rate * count / 2)] = Operation.CROSS
        costs = _costs(self._pool)
        # Favour the best of each cost, and the costs that fit better than all lower ones.
        weights = np.where(np.isin(costs, costs[pareto_front(costs, self._losses)]), 3.0, 1.0) / (3 + _ranks(costs))
        if (is_exact := self._losses <= self._screening.exact_loss).any():
            weights[np.argmax(is_exact)] += weights.sum()  # half the effort goes into shortening it
        return BreedingPlan(operations, rng.choice(len(costs), count, p=weights / weights.sum()), depths)

    def absorb(self, generation: int, results: Sequence[tuple[Forest, FloatArray]]) -> Report:
        children = joined([forest for forest, _ in results])
        losses = np.concatenate([losses for _, losses in results])
        if self._handler and self._handler.checks_offspring:
            for index in np.flatnonzero(losses < math.inf).tolist():
                if self._handler.checker.violation(to_tree(children.tree(index), self._problem.names)):
                    losses[index] = math.inf  # so it neither breeds nor enters the hall of fame
        everyone, all_losses = joined([self._pool, children]), np.append(self._losses, losses)
        costs = _costs(everyone)
        is_affordable = costs <= self._max_cost(generation)
        is_affordable[: self._pool.tree_count + len(self._suggestions)] = True
        self._suggestions.clear()
        kept = _best_distinct(costs, np.where(is_affordable, all_losses, math.inf))
        newcomers = kept >= self._pool.tree_count
        self._pool, self._losses = everyone.chosen(kept), all_losses[kept]
        contenders = self._pool.chosen(np.flatnonzero(newcomers & (_ranks(costs[kept]) == 0)))
        effort = Effort(20, 1e-6, 1e-4 * self._problem.exact_loss)
        before = self._hall_of_fame.best
        self._hall_of_fame.admit(contenders, fit_forest(contenders, self._problem, effort))
        best = float(self._losses.min(initial=math.inf))
        if self._hall_of_fame.is_exact:
            self._improved = self._improved if self._hall_of_fame.best is before else generation
        elif best < _PROGRESS * self._record:
            self._record, self._improved = best, generation
        elif generation - self._improved > _PATIENCE + self._born // 8:
            self._start_afresh(generation + 1)
        return Report.of(len(losses), self._hall_of_fame.best_loss, losses)

    def is_finished(self, generation: int) -> bool:
        return self._hall_of_fame.is_exact and generation > self._improved + _GENERATIONS_TO_SHORTEN

    def best_tree(self) -> Node | None:
        return self._shown(self._hall_of_fame.best.tree) if self._hall_of_fame.best else None

    def finalists(self) -> Sequence[Node]:
        self._tidied = {
            member: self._tidied.get(member) or self._forms(member) for member in self._hall_of_fame.members
        }
        # Tidying may break a constraint that the tree as bred keeps, so the front is offered both.
        bred = [member.tree for member in self._hall_of_fame.members if self._handler]
        return [self._shown(tree) for trees in (*self._tidied.values(), bred) for tree in trees]

    def _shown(self, tree: Node) -> Node:
        return self._handler.as_shown(tree) if self._handler else tree

    def _forms(self, champion: Champion) -> list[Node]:
        """Its tidy form if that keeps to what is ticked, and the tree as bred unless the tidy form is as short."""
        try:
            tidied = tidy(to_sum(champion.tree), champion.loss, self._problem, self._settings.functions)
        except (ArithmeticError, ValueError):
            tidied = None
        if tidied is None or (has_numbers(tidied) and not self._settings.constants):
            return [champion.tree]
        return [tidied] if size(tidied) <= len(champion.tokens) else [tidied, champion.tree]

    def suggest(self, tree: Node) -> None:
        tree = self._handler.as_bred(tree) if self._handler else tree
        if (tokens := spelled_in(self._alphabet, tree, self._problem.names, self._settings.gp.max_size)) is not None:
            self._suggestions.append(tokens)

    def state(self) -> RunState:
        values = {"born": self._born, "improved": self._improved, "record": min(self._record, 1e300)}
        arrays = {**self._pool.to_arrays("pool"), "pool_losses": self._losses.copy(), **self._hall_of_fame.to_arrays()}
        return RunState(values, arrays | forest_of(self._suggestions).to_arrays("suggested"))

    def restore(self, state: RunState) -> None:
        self._born, self._improved = int(state.values["born"]), int(state.values["improved"])
        self._record = float(state.values["record"])
        self._pool = restored_forest(state.arrays, "pool", len(self._problem.names), self._settings.gp.max_size)
        self._losses = restored_losses(state.arrays["pool_losses"], self._pool.tree_count)
        self._hall_of_fame.restore(state.arrays)
        if "suggested_sizes" in state.arrays:
            suggested = restored_forest(state.arrays, "suggested", len(self._problem.names), self._settings.gp.max_size)
            self._suggestions = list(map(suggested.tree, range(suggested.tree_count)))


def _fit(problem: Problem, evolution: Evolution, forest: Forest, seed: int) -> tuple[Forest, FloatArray]:
    effort = Effort(8, 1e-3, problem.exact_loss)
    return forest, fit_forest(forest, problem, effort, evolution if evolution.generations else NO_EVOLUTION, seed)


def _costs(forest: Forest) -> IntArray:
    dear_so_far = np.append(0, np.cumsum(np.isin(forest.tokens["op"], _DEAR_FUNCTIONS)))
    return forest.sizes + _SURCHARGE * np.diff(dear_so_far[forest.bounds])


def _ranks(costs: IntArray) -> IntArray:
    """Each one's place among its equals in a sorted array."""
    return np.arange(len(costs)) - np.searchsorted(costs, costs)


def _best_distinct(costs: IntArray, losses: FloatArray) -> IntArray:
    """The best few of each cost, by cost and then loss. Trees with one loss are taken for one function."""
    defined = np.flatnonzero(losses < math.inf)
    by_cost = defined[np.argsort(costs[defined], kind="stable")]
    _, shortest = np.unique(np.round(np.log(losses[by_cost] + 1e-300), 7), return_index=True)
    distinct = by_cost[shortest]
    distinct = distinct[np.argsort(costs[distinct], kind="stable")]
    return distinct[_ranks(costs[distinct]) < _KEPT_OF_EACH_COST]
