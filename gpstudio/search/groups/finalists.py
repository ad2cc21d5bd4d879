"""Fitting each form across the groups, and ranking the results by one score."""

import math
from collections.abc import Iterable, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from typing import NamedTuple

from gpstudio.expression.groups import group_constants
from gpstudio.expression.tree import Node, free_constants, size
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.group_fit import GroupFit
from gpstudio.fitting.objective import Objective
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.candidates import Candidate, ranked
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.group_evidence import ROUGH, Weighed, form_length, refined, restarted, started, weighed
from gpstudio.model_selection.pareto_front import pareto_front
from gpstudio.model_selection.recommendation import close_calls, reason_for
from gpstudio.model_selection.scoring import Scorer
from gpstudio.model_selection.verdict import Verdict
from gpstudio.task.bounds import Bounds
from gpstudio.task.dataset import Dataset
from gpstudio.wording import listed

_COMPARED_ROWS = 256
_SETTLED, _RESTARTED, _REFINED = 14, 2, 8  # of the leading forms
_LEADERS_PATIENCE = 5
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

    def __init__(self, formulation: Formulation, sample: Dataset) -> None:
        """Forms are ranked on the sample, and those to be shown are then fitted to every row."""
        self._formulation, self._task, self._scorer = formulation, formulation.task, Scorer(formulation)
        self._sample = formulation if sample is formulation.dataset else Formulation(sample)
        self._rough, self._settled = lru_cache(512)(self._start), lru_cache(256)(self._settle)
        self._restarted, self._refined = lru_cache(128)(restarted), lru_cache(128)(partial(refined, task=self._task))
        self._candidate = lru_cache(64)(self._new_candidate)

    def ranking(self, entries: Iterable[Entry]) -> list[tuple[Entry, Weighed]]:
        """Best first. Each further effort is spent on fewer of the leaders."""
        fits = {entry: self._rough(entry) for entry in entries if free_constants(entry.tree)}

        def in_order() -> list[Entry]:
            scores = {entry: fit.evidence.score for entry, fit in fits.items()}
            return sorted((entry for entry in fits if scores[entry] < math.inf), key=scores.__getitem__)

        leaders = [entry for entry in in_order() if entry.is_leader]
        fits |= {entry: self._settled(entry) for entry in (*in_order()[:_SETTLED], *leaders)}
        for entry in dict.fromkeys((*in_order()[:_RESTARTED], *leaders)):
            patience = _LEADERS_PATIENCE if entry.is_leader or self._task.is_curve_fit else 1
            fits[entry] = self._restarted(self._settled(entry), patience)
        # A form pays for each constant by group that it can spare, so it may stand well behind until they are shared.
        fits |= {
            entry: self._refined(fits[entry])
            for entry in in_order()[:_REFINED]
            if fits[entry] is not self._rough(entry)
        }
        return [(entry, fits[entry]) for entry in in_order()]

    def tree_of(self, fit: Weighed) -> Node:
        assert self._formulation.dataset.groups
        return fit.fit.tree(self._formulation.dataset.groups)

    def verdict(self, entries: Sequence[Entry]) -> Verdict:
        fits = self.ranking(entries)
        if self._task.is_curve_fit:
            return self._on_curve_fit(*fits[0]) if fits else Verdict(reason=_UNDEFINED * bool(entries))
        shown = fits[:_REFINED]
        for entry, fit in fits[_REFINED:]:  # for the front, any that is smaller than all the better ones
            if size(entry.tree) < min(size(other.tree) for other, _ in shown):
                shown.append((entry, self._settled(entry) if fit is self._rough(entry) else fit))
        if not (ranking := ranked(self._candidate(entry, fit)[0] for entry, fit in shown)):
            return Verdict()
        names = [one.stem for one in group_constants(ranking[0].model.tree)]
        differing = (
            f"The groups differ in {listed(names)}." if names else "The groups do not differ by more than chance."
        )
        reason = f"{reason_for(ranking, Assessor(self._sample))} {differing}"
        return Verdict(pareto_front(ranking, anchor=ranking[0]), ranking[0].model, reason, close_calls(ranking))

    def _on_curve_fit(self, entry: Entry, fit: Weighed) -> Verdict:
        (model, *_), is_converged = self._candidate(entry, fit)
        if not is_converged:
            model = replace(model, flaw="Its constants are not confirmed as the best.")
            reason = "The error still falls as the constants move on. Try bounds, or share more of the constants."
            return Verdict((model,), model, reason, is_best_fit=False)
        reason = "It is the form that you gave, with the constants that fit it best."
        return Verdict((model,), model, f"{reason} {model.noise.description}" if model.noise else reason)

    def _start(self, entry: Entry) -> Weighed:
        fit = started(_bounded(self._sample.objective, entry), entry.tree, self._task)
        return weighed(fit, form_length(entry.tree, fit, entry.prior), ROUGH)

    def _settle(self, entry: Entry) -> Weighed:
        fit = copy((rough := self._rough(entry)).fit)
        fit.weigh(rough.evidence.noise if fit.objective.noise.is_learnt else None)
        return weighed(fit, rough.evidence.form)

    def _on_every_row(self, entry: Entry, fit: Weighed) -> Weighed:
        """The sample's choice of constants by group stands."""
        objective = _bounded(self._formulation.objective, entry)
        whole = weighed(GroupFit(objective, self.tree_of(fit), borrows=fit.fit.borrows), fit.evidence.form)
        if self._task.is_curve_fit:
            return refined(restarted(whole), self._task)
        return restarted(whole, 1) if entry.is_leader else whole

    def _new_candidate(self, entry: Entry, fit: Weighed) -> tuple[Candidate, bool]:
        """And whether its fit converged."""
        fit = fit if self._sample is self._formulation else self._on_every_row(entry, fit)
        dataset, tree = self._formulation.dataset, self.tree_of(fit)
        model = replace(self._scorer.score(tree), noise=fit.noise, name=entry.name)
        values = evaluate(tree, dataset.columns, min(dataset.row_count, _COMPARED_ROWS))
        return Candidate(model, fit.evidence, values, entry.prior), fit.fit.is_converged


def _bounded(objective: Objective, entry: Entry) -> Objective:
    if not entry.bounds:
        return objective
    bounds = Bounds({name: (low, high) for name, low, high in entry.bounds})
    return replace(objective, problem=replace(objective.problem, bounds=bounds))
