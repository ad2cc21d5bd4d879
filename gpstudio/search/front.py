"""Keeping a run's front up to date: each finalist is scored once, however many snapshots it lasts."""

import math

from gpstudio.expression.tree import Constant, Node, size
from gpstudio.problem.questions import Question
from gpstudio.problem.regression import SAMPLE_ROWS, Problem
from gpstudio.search.method import Method
from gpstudio.search.recommending import Assessor
from gpstudio.search.results import Model
from gpstudio.search.scoring import score
from gpstudio.search.settings import SearchSettings
from gpstudio.search.verdicts import Verdict, judge

# Forms are found on a sample, and their constants are then fitted on up to this many rows.
_MOST_ROWS_TO_FIT = 2**17


class Front:
    def __init__(self, question: Question, problem: Problem, method: Method, settings: SearchSettings) -> None:
        self._question, self._method = question, method
        # The papers' methods show their programs as they evolved.
        self._is_auto = settings.method == "auto"
        self._max_size = settings.gp.max_size if self._is_auto else math.inf
        needs_refit = self._is_auto and problem.row_count > SAMPLE_ROWS
        self._final_rows = problem.thinned(_MOST_ROWS_TO_FIT) if needs_refit else None
        self._baseline = [Constant(problem.mean)] if settings.constants and not problem.framing else []
        self._assessor = Assessor(question, problem)
        self._models: dict[Node, Model | None] = {}
        self._verdict: Verdict | None = None

    def verdict(self) -> Verdict:
        """On the method's present finalists."""
        finalists = [tree for tree in (*self._baseline, *self._method.finalists()) if size(tree) <= self._max_size]
        models = {tree: self._models[tree] if tree in self._models else self._model_of(tree) for tree in finalists}
        if self._verdict is None or list(models) != list(self._models):
            self._models = models
            self._verdict = judge(list(filter(None, models.values())), self._question, self._assessor, self._is_auto)
        return self._verdict

    def _model_of(self, found: Node) -> Model | None:
        if self._final_rows and found not in self._baseline:
            found = self._final_rows.fit(found, steps=4).tree
        answer = self._question.answer(found)
        return self._method.annotated(score(answer, self._question.dataset)) if answer else None
