"""Breeding, with attempts at a decomposition beside it while no law has been found."""

import math
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Annotated, Any

from pydantic import Field, TypeAdapter

from gpstudio.arrays import BoolArray
from gpstudio.expression.spelling import allows
from gpstudio.expression.tree import Node, functions_used, size
from gpstudio.fitting.problem import Problem
from gpstudio.search.decomposition.attempts import Attempt
from gpstudio.search.decomposition.sample import precision_of
from gpstudio.search.method import Batch, Method, Pipeline, Report, WrappingMethod
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState
from gpstudio.wording import listed

_FEWEST_ROWS, _MOST_INPUTS = 96, 12
_COARSEST = 1e-5  # the target's rounding, as a share of its values; measurements are seldom so precise
# When attempts are due, in thousands of candidates. Most laws are bred before the first.
_FIRST_DUE, _LATER_SPACING = (20, 32, 80, 128), 1.5
_HEAD_START = 0.6  # of the way to when it is due, an attempt is begun if a worker is free
_LONGEST_ADVICE = 30  # nodes; a longer formula may only mimic the law


def can_decompose(problem: Problem) -> bool:
    is_plain = not (problem.framing or problem.has_classes or problem.resolution or problem.is_constant)
    is_of_size = problem.row_count >= _FEWEST_ROWS and len(problem.names) <= _MOST_INPUTS
    has_inputs = any(column.min() < column.max() for column in problem.sample.columns.values())
    return is_plain and is_of_size and has_inputs and precision_of(problem.sample.target) < _COARSEST


@dataclass
class _Progress:
    attempts: Annotated[int, Field(ge=0, le=1000)] = 0
    is_solved: bool = False
    unticked: list[str] = field(default_factory=list)  # functions with which a formula fits exactly


class DecomposingMethod(WrappingMethod):
    def __init__(self, inner: Method, problem: Problem, settings: SearchSettings) -> None:
        self._inner, self._problem, self._settings = inner, problem.sample, settings
        self._exact_loss = max(problem.tidy_exact_loss, (10 * precision_of(self._problem.target)) ** 2)
        self._attempt = Attempt(self._problem, settings, 0)  # the next; workers know a job that they have begun
        self._progress = _Progress()

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        batches, wait = self._inner.batches(generation, halt), self._due_at(self._attempt.number)
        if self._progress.is_solved or generation < _HEAD_START * wait:
            return batches
        jobs = list((batches if isinstance(batches, Pipeline) else Pipeline.of(batches, halt)).jobs)
        jobs.insert(len(batches), self._attempt)
        return Pipeline(jobs, len(batches) + self._is_due(generation), halt)

    def absorb(self, generation: int, results: Sequence[Any]) -> Report:
        is_due = self._is_due(generation)
        report = self._inner.absorb(generation, results[:-1] if is_due else results)
        if is_due:
            for tree in results[-1]:
                self._take(tree)
            self._progress.attempts += 1
            self._attempt = Attempt(self._problem, self._settings, self._progress.attempts)
        self._progress.is_solved = report.best_loss <= self._exact_loss
        return report

    def _take(self, tree: Node) -> None:
        unticked = sorted(name for name in functions_used(tree) if not allows(self._settings.functions, name))
        is_exact = self._problem.loss(tree) <= self._exact_loss
        # A long approximation could not be listed, and would only fill the islands with its kin.
        if is_exact or size(tree) <= self._settings.gp.max_size:
            self._inner.suggest(tree)
        if is_exact and size(tree) <= _LONGEST_ADVICE:
            self._progress.unticked = self._progress.unticked or unticked

    def advice(self) -> str:
        if self._progress.is_solved or not self._progress.unticked:
            return ""
        names = listed(self._progress.unticked)
        return f"A formula with {names} fits exactly. Add {names} to the functions, and search again."

    def _is_due(self, generation: int) -> bool:
        return not self._progress.is_solved and generation >= self._due_at(self._attempt.number)

    def _due_at(self, number: int) -> int:
        last = len(_FIRST_DUE) - 1
        thousands = _FIRST_DUE[min(number, last)] * _LATER_SPACING ** max(number - last, 0)
        return math.ceil(1000 * thousands / self._settings.gp.population)

    def state(self) -> RunState:
        inner = self._inner.state()
        return RunState(inner.values | {"decomposition": asdict(self._progress)}, inner.arrays)

    def restore(self, state: RunState) -> None:
        self._inner.restore(state)
        self._progress = TypeAdapter(_Progress).validate_python(state.values.get("decomposition", {}))
        self._attempt = Attempt(self._problem, self._settings, self._progress.attempts)
