"""Keeping a run's front up to date: each finalist is scored once, however many snapshots it lasts."""

import math
from dataclasses import replace

from gpstudio.analysis.model import Model
from gpstudio.expression.tree import Constant, Node, size
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.problem import Problem
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.scoring import Scorer
from gpstudio.model_selection.verdicts import Verdict, judge
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.method import Method
from gpstudio.search.settings import SearchSettings


class Finalists:
    def __init__(self, formulation: Formulation, problem: Problem, method: Method, settings: SearchSettings) -> None:
        self._formulation, self._method = formulation, method
        # The papers' methods show their programs as they evolved.
        self._is_auto = settings.method == "auto"
        self._max_size = settings.gp.max_size if self._is_auto and not formulation.task.is_curve_fit else math.inf
        self._baseline = [Constant(problem.mean)] if settings.constants and not problem.framing else []
        if formulation.task.has_classes and settings.constants and not problem.framing.whole_template:
            self._baseline = [Constant(0.0)]  # even odds, from which the commoner class's share is fitted
        self._constraints = constraints = settings.constraints
        self._checker = FeasibilityChecker(formulation, constraints) if constraints else None
        if constraints.whole_numbers:
            self._baseline = [Constant(float(round(number.value)), fixed=True) for number in self._baseline]
        self._scorer, self._assessor = Scorer(formulation), Assessor(formulation, constraints.extra_length)
        self._models: dict[Node, Model | None] = {}
        self._verdict: Verdict | None = None

    def verdict(self) -> Verdict:
        """On the method's present finalists."""
        finalists = [tree for tree in (*self._baseline, *self._method.finalists()) if size(tree) <= self._max_size]
        models = {tree: self._models[tree] if tree in self._models else self._model_of(tree) for tree in finalists}
        if self._verdict is None or list(models) != list(self._models):
            self._models = models
            self._verdict = judge(list(filter(None, models.values())), self._formulation, self._assessor, self._is_auto)
        return self._verdict

    def _model_of(self, found: Node) -> Model | None:
        answer = self._formulation.fitted_answer(found) if self._is_auto else self._formulation.answer(found)
        if answer is None or (self._checker and self._checker.violation(found, answer)):
            return None
        # The method knows the tree only as it found it.
        noted = self._method.annotated(replace(self._scorer.score(answer), tree=found))
        noted = replace(noted, cost=self._constraints.cost(answer))
        return replace(noted, tree=answer, simplified=noted.simplified and self._formulation.answer(noted.simplified))
