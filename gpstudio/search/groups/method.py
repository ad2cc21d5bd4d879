"""A search across groups, as a series of ordinary ones on views that have no groups. Their finalists form one pool."""

import math
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.data.tree_entries import flattened, unflattened
from gpstudio.expression.groups import for_group
from gpstudio.expression.tree import Call, Constant, Node, free_constants, size, variables, with_free_constants
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import Problem
from gpstudio.model_selection.verdict import Verdict
from gpstudio.search.groups import views
from gpstudio.search.groups.finalists import Entry, GroupFinalists
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.rivals import Rivals
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.search.wave_hints import are_hints_due, wave_hints
from gpstudio.task.dataset import Dataset

_FEWEST_ROWS = 12  # for a form to be bred on one group alone
_FIRST_CANDIDATES, _GROWTH = 12_000, 1.3  # bred in the first stage, and the factor for each next one
_POOL, _SEEDS = 40, 6
_CURVE_FIT_GROUPS = 2  # that a typed curve's starting values are sought on, beside the pooled rows

MethodMaker = Callable[[Formulation, Problem, SearchSettings], Method]


class GroupMethod(Method):
    """Stages take turns: one group alone, and then all rows with the best model's differences between groups undone."""

    def __init__(self, formulation: Formulation, settings: SearchSettings, create: MethodMaker) -> None:
        self._dataset, self._task, self._settings, self._create = (
            formulation.dataset,
            formulation.task,
            settings,
            create,
        )
        self._sample = views.sampled(self._dataset)
        self._finalists = GroupFinalists(formulation, self._sample)
        self._objective = Objective.of(self._sample)
        statement = self._task.statement
        fewest = len(free_constants(statement.right)) + 1 if statement and self._task.is_curve_fit else _FEWEST_ROWS
        self._large_groups = views.groups_by_size(self._dataset, fewest)
        self._pool = (
            [Entry(Constant(self._objective.problem.mean))] if self._task.is_free and settings.constants else []
        )
        self._stage = self._first_generation = 0
        self._best: Node | None = None
        self._best_loss, self._is_over = 1.0, False
        self._target = self._dataset.columns[self._dataset.target]
        self._begin()

    def _view(self) -> Dataset:
        turn, groups = self._stage, self._large_groups
        if self._task.is_curve_fit:
            return views.one_group(self._dataset, groups[turn - 1]) if turn else views.pooled(self._dataset)
        if groups and turn % 2 == 0:
            return views.one_group(self._dataset, groups[turn // 2 % len(groups)])
        return views.with_target(self._sample, self._target)

    def _begin(self) -> None:
        self._formulation = formulate(self._view())
        self._inner_problem = self._formulation.problem()
        self._inner = self._create(self._formulation, self._inner_problem, self._settings)

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        return self._inner.batches(self._age(generation), halt)

    def _age(self, generation: int) -> int:
        return generation - self._first_generation

    def absorb(self, generation: int, results: Sequence[Any]) -> Report:
        report, age = self._inner.absorb(self._age(generation), results), self._age(generation) + 1
        length = _FIRST_CANDIDATES * _GROWTH ** min(self._stage, 20) / self._settings.gp.population
        if self._inner.is_finished(age) or (age >= length and not self._task.is_curve_fit):
            self._end_stage(generation + 1)
        elif are_hints_due(age) and report.best_loss > self._inner_problem.exact_loss:
            for hint in wave_hints(self._inner_problem.sample, self._inner.best_tree(), self._settings.functions):
                self._inner.suggest(hint)
        return Report(report.candidates, self._best_loss, self._best_loss)

    def _end_stage(self, generation: int) -> None:
        entries = [*self._pool, *self._found()]
        ranking = self._finalists.ranking(entries)
        if self._task.is_free and not (ranking and ranking[0][1].evidence.is_exact):
            ranking = self._finalists.ranking([*entries, *self._curves])
        # The best keeps its restarts from now on, or a later form could overtake it by pushing it out of them.
        ordered = [entry._replace(is_leader=entry.is_leader or not place) for place, (entry, _) in enumerate(ranking)]
        self._pool = _thinned([entry for entry in ordered if not entry.name])
        if ranking:
            self._best, self._is_over = self._finalists.tree_of(ranking[0][1]), ranking[0][1].evidence.is_exact
            self._best_loss = max(
                min(self._best_loss, self._objective.problem.loss(self._objective.compared(self._best))), 1e-300
            )
        if self._task.is_curve_fit:
            self._is_over |= self._stage >= min(len(self._large_groups), _CURVE_FIT_GROUPS)
        elif self._best:
            self._target = views.as_typical(self._dataset, self._best)
        if self._is_over:
            return
        self._stage, self._first_generation = self._stage + 1, generation
        self._begin()
        for _, fit in ranking[: 0 if self._task.is_curve_fit else _SEEDS]:
            if found := self._formulation.as_found(for_group(self._finalists.tree_of(fit), None)):
                self._inner.suggest(found)

    def _found(self) -> list[Entry]:
        """The present stage's finalists."""
        answers = list(filter(None, map(self._formulation.answer, self._inner.finalists())))
        answers = [one for one in answers if self._task.is_curve_fit or size(one) <= self._settings.gp.max_size]
        objective = self._formulation.sample_objective
        exact = [one for one in answers if objective.error(one) <= math.sqrt(objective.problem.tidy_exact_loss)]
        leader = min(exact, key=size, default=None)
        return [Entry(_freed(one) if self._task.is_free else one, is_leader=one is leader) for one in answers]

    @cached_property
    def _curves(self) -> list[Entry]:
        """The known curves, each started from the largest group if it suits that, and else from the pooled rows."""
        tables = [views.pooled(self._dataset), *(views.one_group(self._dataset, one) for one in self._large_groups[:1])]
        curves = (curve for table in tables for curve in Rivals(formulate(table), self._settings).curves)
        distinct = {(one.name, _shape(one.tree)): one for one in curves}
        return [
            Entry(one.tree, one.name, one.code_length, tuple((name, *ends) for name, ends in one.bounds.items()))
            for one in distinct.values()
        ]

    def verdict(self, with_rivals: bool) -> Verdict:
        entries = [*self._pool, *([] if self._is_over else self._found())]
        ranking = self._finalists.ranking(entries)
        if self._task.is_free and with_rivals and not (ranking and ranking[0][1].evidence.is_exact):
            entries += self._curves
        return self._finalists.verdict(entries)

    def seeds(self) -> list[Node]:
        return []

    def is_finished(self, generation: int) -> bool:
        return self._is_over

    def best_tree(self) -> Node | None:
        return self._best

    def finalists(self) -> Sequence[Node]:
        return [entry.tree for entry in self._pool]

    def suggest(self, tree: Node) -> None:
        plain = for_group(tree, None)
        if found := self._formulation.as_found(plain):
            self._pool.append(Entry(plain))
            self._inner.suggest(found)

    def state(self) -> RunState:
        inner = self._inner.state()
        values = {
            "stage": self._stage,
            "first_generation": self._first_generation,
            "pool": [(flattened(entry.tree), entry.is_leader) for entry in self._pool],
            "best_loss": self._best_loss,
            "is_over": self._is_over,
            "inner": inner.values,
        }
        return RunState(values, {"typical_target": self._target, **inner.arrays})

    def restore(self, state: RunState) -> None:
        values = state.values
        self._stage, self._first_generation = int(values["stage"]), int(values["first_generation"])
        self._best_loss, self._is_over = float(values["best_loss"]), bool(values["is_over"])
        self._pool = [Entry(unflattened(tree), is_leader=bool(leads)) for tree, leads in values["pool"]]
        self._target = np.array(state.arrays["typical_target"], float).reshape(self._dataset.row_count)
        most_stages = min(len(self._large_groups), _CURVE_FIT_GROUPS) if self._task.is_curve_fit else math.inf
        has_own_inputs = all(set(variables(entry.tree)) <= set(self._dataset.inputs) for entry in self._pool)
        if not (0 <= self._stage <= most_stages and has_own_inputs and np.isfinite(self._target).all()):
            raise ValueError("its stage is impossible")
        self._begin()
        self._inner.restore(RunState(values["inner"], state.arrays))


def _freed(tree: Node) -> Node:
    """A number that is plain in one group may be another in the next. Exponents, ones and pi belong to the form."""
    match tree:
        case Call("pow", (base, Constant() as exponent)):
            return Call("pow", (_freed(base), exponent))
        case Call(function, arguments):
            return Call(function, tuple(map(_freed, arguments)))
        case Constant(value, name=None) if abs(value) != 1 or tree.estimate is not None:
            return Constant(value)
    return tree


def _shape(tree: Node) -> Node:
    return with_free_constants(tree, [1.0] * len(free_constants(tree)))


def _thinned(entries: Sequence[Entry]) -> list[Entry]:
    """The best start of each form: the leading forms, and for the front any that is smaller than all before it."""
    distinct: dict[Node, Entry] = {}
    for entry in entries:
        distinct.setdefault(_shape(entry.tree), entry)
    kept: list[Entry] = []
    for entry in distinct.values():
        if len(kept) < _POOL or size(entry.tree) < min(size(one.tree) for one in kept):
            kept.append(entry)
    return kept
