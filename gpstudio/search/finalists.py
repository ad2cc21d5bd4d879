"""Keeping a run's front up to date: each finalist is scored once, however many snapshots it lasts."""

import math
from dataclasses import replace
from functools import lru_cache, partial

from gpstudio.expression.tree import Constant, Node, size, variables
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.noise_learning import fit_with_noise, likelihood_at
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.candidates import Candidate
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.scoring import Scorer
from gpstudio.model_selection.verdicts import Verdict, judge
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.method import Method
from gpstudio.search.settings import SearchSettings

_COMPARED_ROWS = 256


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
        self._scorer = Scorer(formulation)
        # One for each stride.
        self._assessor_at = lru_cache(4)(
            partial(Assessor, formulation, settings.tolerance, constraints.extra_length, False)
        )
        self._learns_noise = self._is_auto and formulation.objective.noise.is_learnt
        self._candidates: dict[Node, Candidate | None] = {}
        self._verdict: Verdict | None = None

    def verdict(self) -> Verdict:
        """On the method's present finalists."""
        finalists = [tree for tree in (*self._baseline, *self._method.finalists()) if size(tree) <= self._max_size]
        known = self._candidates
        candidates = {tree: known[tree] if tree in known else self._candidate(tree) for tree in finalists}
        if self._verdict is None or list(candidates) != list(known):
            self._candidates = candidates
            self._verdict = judge(*self._assessed(list(filter(None, candidates.values()))), self._is_auto)
        return self._verdict

    def _assessed(self, candidates: list[Candidate]) -> tuple[list[Candidate], Assessor]:
        best = min(candidates, key=lambda one: (one.model.flaw is not None, one.evidence.score), default=None)
        stride = self._assessor_at(1).stride_for(best.evidence) if best and variables(best.model.tree) else 1
        assessor = self._assessor_at(stride)
        return [one._replace(evidence=assessor.evidence(one.model.tree)) for one in candidates], assessor

    def _candidate(self, found: Node) -> Candidate | None:
        formulation = self._formulation
        answer, noise = self._fitted(found)
        if answer is None or (self._checker and self._checker.violation(found, answer)):
            return None
        # The method knows the tree only as it found it.
        noted = self._method.annotated(replace(self._scorer.score(answer), tree=found))
        simplified = noted.simplified and formulation.answer(noted.simplified)
        model = replace(noted, tree=answer, simplified=simplified, cost=self._constraints.cost(answer), noise=noise)
        values = evaluate(answer, formulation.dataset.columns, min(formulation.dataset.row_count, _COMPARED_ROWS))
        return Candidate(model, self._assessor_at(1).evidence(answer), values)

    def _fitted(self, found: Node) -> tuple[Node | None, NoiseEstimate | None]:
        """The answer, and the noise that its constants were fitted under if that is learnt."""
        formulation = self._formulation
        if not self._learns_noise:
            return formulation.fitted_answer(found) if self._is_auto else formulation.answer(found), None
        if (answer := formulation.answer(found)) is None:
            return None, None
        sample, objective = formulation.sample_objective, formulation.objective
        if sample.error(answer) <= math.sqrt(sample.problem.tidy_exact_loss):  # a refit would blur its plain decimals
            return formulation.fitted_answer(found), NoiseEstimate(is_rounding=True)
        from_afar = formulation.task.is_curve_fit or not variables(answer)
        if (fit := fit_with_noise(sample, answer, from_afar)) is None or sample is objective:
            return fit or (None, None)
        tree, estimate = fit
        if estimate.outliers and (likelihood := likelihood_at(objective.under(estimate), tree)):
            estimate = replace(estimate, outliers=likelihood.estimate.outliers)
        return objective.under(estimate).fit(tree, steps=3), estimate
