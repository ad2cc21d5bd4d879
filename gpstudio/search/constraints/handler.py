"""The method `auto` under constraints."""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import cached_property, partial, reduce

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import substituted
from gpstudio.expression.definitions import folded, written_out
from gpstudio.expression.tree import Constant, Node, Variable, call, map_leaves, walk
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import Record
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.breeding import BatchResult
from gpstudio.search.auto.convergence import final_loss
from gpstudio.search.auto.grammar import add_functions
from gpstudio.search.auto.islands import Island, Life
from gpstudio.search.auto.method import AutoMethod, constants_of
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.constraints.encoding import encode_rules
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.constraints.repair import Repairer
from gpstudio.search.method import Method, Report
from gpstudio.search.settings import SearchSettings, breeds_plain_trees
from gpstudio.search.trees.forest import Forest, to_tree
from gpstudio.search.trees.plain import PlainTreeMethod

# For each island, how many numbers its members may be past the limits. The way to a law often leads outside them.
_LEEWAYS = (100, 1, 3, 0)
_MOST_VETTED = 3  # in one generation
_COST_PER_NODE = 3  # the most that the breeder charges for one, but for functions inside functions
_CHEAP = 24
_COST_OF_UNITS = 8


def constrained(
    formulation: Formulation, problem: Problem, settings: SearchSettings
) -> tuple[Callable[..., Method], Problem]:
    """What makes the method from a problem, and the problem for it.

    Where a named constant cannot be found as a coefficient, it is bred as one more column.
    """
    constraints, is_plain = settings.constraints, breeds_plain_trees(settings)
    named = [one for one in constraints.named.values() if is_plain or (constraints.strict_units and one.unit)]
    if named:
        dataset = formulation.dataset
        columns = {one.name: np.full(dataset.row_count, one.value) for one in named}
        task, inputs = replace(dataset.task, extra_arguments=tuple(columns)), (*dataset.inputs, *columns)
        formulation = formulate(replace(dataset, inputs=inputs, columns={**dataset.columns, **columns}, task=task))
        problem = formulation.problem()
    kind = ConstrainedTrees if is_plain else ConstrainedAuto
    return partial(kind, settings=settings, checker=FeasibilityChecker(formulation, constraints)), problem


def _shown(tree: Node, checker: FeasibilityChecker) -> Node:
    """With named constants for their columns, and the user's functions written out."""
    constraints = checker.constraints
    taken = {*checker.formulation.dataset.columns, *constraints.named}
    taken |= {node.name for node in walk(tree) if isinstance(node, Constant) and node.name}
    leaves = {name: constant.leaf for name, constant in constraints.named.items()}
    return written_out(substituted(tree, leaves), constraints.defined, taken)


def _as_bred(tree: Node, checker: FeasibilityChecker) -> Node:
    inputs, typed = checker.formulation.dataset.inputs, set(walk(checker.line))

    def as_column(leaf: Constant | Variable) -> Node:
        return Variable(leaf.name) if leaf.name and leaf.name in inputs and leaf not in typed else leaf

    defined = checker.constraints.defined
    if checker.template and not checker.template.is_simple:
        split = checker.template.split(map_leaves(tree, as_column))
        return checker.template.filled([folded(part, defined) for part in split[0]], split[1]) if split else tree
    return map_leaves(folded(tree, defined), as_column)


class ConstrainedAuto(AutoMethod):
    def __init__(self, problem: Problem, settings: SearchSettings, checker: FeasibilityChecker) -> None:
        self._checker, constraints = checker, settings.constraints
        # A shifted column brings a number of its own, and one that never varies may still bring its unit.
        data = ScaledData(
            problem.sample,
            can_subtract="sub" in settings.functions,
            shifts=not (constraints.limits_numbers or constraints.strict_units or checker.required),
            kept=problem.names if constraints.strict_units else checker.required,
        )
        self._repairer = Repairer(checker, settings.functions, data.problem)
        self._rules = encode_rules(checker, data, self._repairer.numbers)
        # Costs, required inputs and units make even the simplest form dearer.
        self._head_start = int(self._rules["surcharges"].max()) + 2 * len(checker.required)
        self._head_start += _COST_OF_UNITS * constraints.strict_units
        super().__init__(problem, settings, data)

    def _highest_cost(self) -> int:
        limit, usual = self._settings.constraints.max_size, super()._highest_cost() + self._head_start
        return min(usual, _CHEAP + _COST_PER_NODE * limit) if limit else usual

    def _island(self, index: int, life: Life) -> Island:
        island = super()._island(index, life)
        island.grammar["rules"] = self._rules
        rules = island.grammar["rules"]
        rules["leeway"], rules["keeps_required"] = _LEEWAYS[index], bool(rules["required"]) and _LEEWAYS[index] <= 1
        add_functions(island.grammar, self._definitions)
        island.head_start = self._head_start
        return island

    def absorb(self, generation: int, results: Sequence[BatchResult]) -> Report:
        self._vet([harvest.champions for harvest in results])
        return super().absorb(generation, results)

    def _vet(self, newcomers: Sequence[Genomes]) -> None:
        """A fit that would end the search counts only if it is as close once it is within the constraints."""
        problem = self._data.problem
        close = [one for batch in newcomers for one in batch[:] if one["loss"] <= final_loss(problem)]
        trusted, turns = self._champions["loss"][:, 0].copy(), _MOST_VETTED
        for genome in sorted(close, key=lambda one: int(one["cost"])):
            if trusted[: genome["cost"] + 1].min() <= 2 * genome["loss"]:
                continue  # one that is as cheap and as close has passed, so this one decides nothing
            tree, turns = self._remembered(genome) if turns > 0 else None, turns - 1
            loss = problem.fit(tree, steps=0).error if tree else math.inf
            if loss <= max(2 * genome["loss"], problem.tidy_exact_loss, problem.resolved_loss):
                trusted[genome["cost"]] = genome["loss"]
            else:
                genome["loss"] = loss if loss > final_loss(problem) else math.inf

    def finalists(self) -> Sequence[Node]:
        return [*self._simplest, *super().finalists()]

    @cached_property
    def _simplest(self) -> list[Node]:
        """The sum and the product of the required inputs. Under a tight size limit, nothing else may be possible."""
        supplies = self._rules["supplies"]
        names = [name for name, supplied in zip(self._data.problem.names, supplies, strict=False) if supplied]
        if self._template or not (names and self._settings.constraints.max_size):
            return []
        leaves: list[Node] = [Variable(name) for name in names]
        return [reduce(partial(call, join), leaves) for join in ("add", "mul")]

    def _contenders(self) -> Genomes:
        """Giving up numbers changes the order of the fits, so the best of every low cost is tried."""
        usual, leaders = super()._contenders(), self._champions[:_CHEAP, 0]
        if not self._settings.constraints.limits_numbers:
            return usual
        others = leaders[(leaders["loss"] < math.inf) & ~np.isin(leaders["shape"], usual["shape"])]
        return np.concatenate([usual, others], dtype=usual.dtype)

    def _spelled(self, genome: Record) -> Node | None:
        tree = super()._spelled(genome)
        return tree and _shown(tree, self._checker)

    def _tidy(self, genome: Record) -> Node | None:
        if not (forms := self._decoded(genome)):
            return None
        loss = float(genome["loss"] % self._rules["worst_loss"])  # without any handicap
        tree = self._repairer.tidied(forms, constants_of(genome).tolist(), loss)
        return tree and _shown(self._data.in_users_columns(tree), self._checker)

    def suggest(self, tree: Node) -> None:
        super().suggest(_as_bred(tree, self._checker))


class ConstrainedTrees(PlainTreeMethod):
    """A tree that breaks a constraint counts as undefined, so it neither breeds nor becomes a champion."""

    def __init__(self, problem: Problem, settings: SearchSettings, checker: FeasibilityChecker) -> None:
        super().__init__(problem, settings)
        self._checker, self._names = checker, problem.names

    def absorb(self, generation: int, results: Sequence[tuple[Forest, FloatArray]]) -> Report:
        constraints = self._checker.constraints
        for forest, losses in results if constraints.nestings or constraints.limits_numbers else ():
            for index in np.flatnonzero(losses < math.inf).tolist():
                if self._checker.violation(to_tree(forest.tree(index), self._names)):
                    losses[index] = math.inf
        return super().absorb(generation, results)

    def best_tree(self) -> Node | None:
        tree = super().best_tree()
        return tree and _shown(tree, self._checker)

    def finalists(self) -> Sequence[Node]:
        """Tidying may break a constraint that the tree as bred keeps, so the front is offered both."""
        bred = (champion.tree for champion in self._hall_of_fame.members)
        return [_shown(tree, self._checker) for tree in (*super().finalists(), *bred)]

    def suggest(self, tree: Node) -> None:
        super().suggest(_as_bred(tree, self._checker))
