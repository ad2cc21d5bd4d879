"""Fitting each form across the groups, and ranking the results by one score."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from gpstudio.expression.groups import group_constants
from gpstudio.expression.tree import Node, free_constants
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.candidates import Candidate, ranked
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.group_evidence import Weighed, form_length, refined, restarted, started, weighed
from gpstudio.model_selection.pareto_front import pareto_front
from gpstudio.model_selection.recommendation import close_calls, reason_for
from gpstudio.model_selection.scoring import Scorer
from gpstudio.model_selection.verdict import Verdict
from gpstudio.task.bounds import Bounds
from gpstudio.wording import listed

_COMPARED_ROWS = 256
_RESTARTED, _REFINED = 4, 10  # of the leading forms
_UNDEFINED = "No constants were found with which the formula is defined on every row."


class Entry(NamedTuple):
    """A form, with the values that its fit starts from."""

    tree: Node
    name: str | None = None  # of a known curve
    prior: float | None = None  # its code length among the others
    bounds: tuple[tuple[str, float, float], ...] = ()  # of its constants
    is_leader: bool = False  # it was the best where it was found, so a poor fit may only need other starts


class GroupFinalists:
    """Every result depends on its entry alone, so a search that is continued ranks as one that never stopped."""

    def __init__(self, formulation: Formulation) -> None:
        self._formulation, self._task, self._scorer = formulation, formulation.task, Scorer(formulation)
        self._first, self._restarted = lru_cache(512)(self._fit), lru_cache(128)(self._restart)
        self._refined, self._candidate = (
            lru_cache(128)(partial(refined, task=self._task)),
            lru_cache(256)(self._new_candidate),
        )

    def ranking(self, entries: Iterable[Entry]) -> list[tuple[Entry, Weighed]]:
        """Best first. Only the leaders are worth the time that restarts, and sharing constants, take."""
        fits = {entry: self._first(entry) for entry in entries if free_constants(entry.tree)}

        def in_order() -> list[Entry]:
            scores = {entry: fit.evidence.score for entry, fit in fits.items()}
            return sorted((entry for entry in fits if scores[entry] < math.inf), key=scores.__getitem__)

        hopeful = dict.fromkeys((*in_order()[:_RESTARTED], *(entry for entry in fits if entry.is_leader)))
        fits |= {entry: self._restarted(entry) for entry in hopeful}
        # A form with spare constants by group pays for each, so it may stand well behind until they are shared.
        fits |= {entry: self._refined(fits[entry]) for entry in in_order()[:_REFINED]}
        return [(entry, fits[entry]) for entry in in_order()]

    def tree_of(self, fit: Weighed) -> Node:
        assert self._formulation.dataset.groups
        return fit.fit.tree(self._formulation.dataset.groups)

    def verdict(self, entries: Sequence[Entry]) -> Verdict:
        fits = self.ranking(entries)
        if self._task.is_curve_fit:
            return self._on_curve_fit(*fits[0]) if fits else Verdict(reason=_UNDEFINED * bool(entries))
        if not (ranking := ranked(self._candidate(entry, fit) for entry, fit in fits)):
            return Verdict()
        names = [one.stem for one in group_constants(ranking[0].model.tree)]
        differing = (
            f"The groups differ in {listed(names)}." if names else "The groups do not differ by more than chance."
        )
        reason = f"{reason_for(ranking, Assessor(self._formulation))} {differing}"
        return Verdict(pareto_front(ranking, anchor=ranking[0]), ranking[0].model, reason, close_calls(ranking))

    def _on_curve_fit(self, entry: Entry, fit: Weighed) -> Verdict:
        model = self._candidate(entry, fit).model
        if not fit.fit.is_converged:
            model = replace(model, flaw="Its constants are not confirmed as the best.")
            reason = "The error still falls as the constants move on. Try bounds, or share more of the constants."
            return Verdict((model,), model, reason, is_best_fit=False)
        reason = "It is the form that you gave, with the constants that fit it best."
        return Verdict((model,), model, f"{reason} {model.noise.description}" if model.noise else reason)

    def _fit(self, entry: Entry) -> Weighed:
        objective = self._formulation.objective
        if entry.bounds:
            bounds = Bounds({name: (low, high) for name, low, high in entry.bounds})
            objective = replace(objective, problem=replace(objective.problem, bounds=bounds))
        fit = started(objective, entry.tree, self._task)
        return weighed(fit, form_length(entry.tree, fit, entry.prior))

    def _restart(self, entry: Entry) -> Weighed:
        return restarted(self._first(entry))

    def _new_candidate(self, entry: Entry, fit: Weighed) -> Candidate:
        dataset, tree = self._formulation.dataset, self.tree_of(fit)
        model = replace(self._scorer.score(tree), noise=fit.noise, name=entry.name)
        values = evaluate(tree, dataset.columns, min(dataset.row_count, _COMPARED_ROWS))
        return Candidate(model, fit.evidence, values, entry.prior)
