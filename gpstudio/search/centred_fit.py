"""A curve fit over columns that lie far from zero, such as years: it is searched with them moved, and carried back."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from gpstudio.arrays import BoolArray
from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Node
from gpstudio.fitting.centring import Centring, centring_of
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.refinement import is_negligible
from gpstudio.fitting.templates import Template
from gpstudio.search.curve_fit import CurveFitMethod
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState

_CENTRED = "centred_"  # before the names of its state


def curve_fit_method(problem: Problem, settings: SearchSettings) -> Method:
    assert problem.framing.template
    centring = centring_of(problem.framing.template.form, problem.unframed.columns)
    return CentredFitMethod(problem, settings, centring) if centring else CurveFitMethod(problem, settings)


class CentredFitMethod(Method):
    """The form as it was typed is searched too, for when a bound or the range of doubles rules the other's fit out."""

    def __init__(self, problem: Problem, settings: SearchSettings, centring: Centring) -> None:
        template = problem.framing.template
        assert template
        self._template, self._sample, self._centring = template, problem.sample.unframed, centring
        bounds = template.bounds.among(centring.unchanged)
        self._has_other_bounds = bounds != template.bounds
        moved = replace(problem.unframed, columns=centring.moved(problem.unframed.columns), bounds=bounds)
        self._typed = CurveFitMethod(problem, settings)
        self._centred = CurveFitMethod(moved.in_template(Template.of(template.form, bounds)), settings)
        self._carried: dict[Node, Node | None] = {}

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        return [*self._typed.batches(generation, halt), *self._centred.batches(generation, halt)]

    def absorb(self, generation: int, results: Sequence[Any]) -> Report:
        typed = self._typed.absorb(generation, results[: self._typed.batch_count])
        centred = self._centred.absorb(generation, results[self._typed.batch_count :])
        better = typed if self._has_other_bounds or typed.best_loss < centred.best_loss else centred
        return replace(better, candidates=typed.candidates + centred.candidates)

    def is_finished(self, generation: int) -> bool:
        return self._centred.is_finished(generation) and (self._typed.is_finished(generation) or not self._is_barred())

    def _is_barred(self) -> bool:
        """Whether the centred form's best fit may be ruled out by a bound that only the typed form can have."""
        if not self._has_other_bounds:
            return False
        best = next(iter(self._carried_finalists().values()), None)
        return best is None or bool(self._sample.bounds.holding(named_values(best)))

    def _carried_finalists(self) -> dict[Node, Node | None]:
        known = self._carried
        self._carried = {
            tree: known[tree] if tree in known else self._carry(tree) for tree in self._centred.finalists()
        }
        return self._carried

    def best_tree(self) -> Node | None:
        centred = None if self._has_other_bounds else self._centred.best_tree()
        return self._centring.written(centred) if centred else self._typed.best_tree()

    def rough_trees(self) -> Sequence[Node]:
        centred = map(self._centring.written, self._centred.rough_trees())
        return [*centred, *self._typed.rough_trees()[: None if self._has_other_bounds else 1]]

    def finalists(self) -> Sequence[Node]:
        """If doubles cannot hold the best fit in the form as typed, the centred form is among them."""
        centred = list(self._carried_finalists())
        carried = list(filter(None, self._carried.values()))
        if centred and self._carried[centred[0]] is None:
            return [*carried, *self._typed.finalists(runners_up=0), self._centring.written(centred[0])]
        is_contested = self._is_barred() or self._typed.is_better_than(self._centred)
        return [*carried, *(self._typed.finalists() if is_contested else ())]

    def _carry(self, centred: Node) -> Node | None:
        sample = self._sample
        carried, wanted = self._centring.carried_back(centred, sample.columns), self._centring.written(centred)
        residuals = sample.residuals(wanted)
        if not is_negligible(sample.residuals(carried) - residuals, residuals, sample.spread):
            return None
        split = self._template.split(sample.fit(carried).tree)
        return self._template.filled(*split) if split else None  # with its phases within half a turn

    def suggest(self, tree: Node) -> None:
        moved = self._centring.unwritten(tree)
        (self._typed if moved == tree else self._centred).suggest(moved)

    def state(self) -> RunState:
        typed, centred = self._typed.state(), self._centred.state()
        arrays = {_CENTRED + name: array for name, array in centred.arrays.items()}
        return RunState({**typed.values, "centred": centred.values}, {**typed.arrays, **arrays})

    def restore(self, state: RunState) -> None:
        self._typed.restore(state)
        if "centred" in state.values:  # release 0.1.0 searched only the form as typed
            arrays = {name: state.arrays[_CENTRED + name] for name in self._centred.state().arrays}
            self._centred.restore(RunState(state.values["centred"], arrays))
