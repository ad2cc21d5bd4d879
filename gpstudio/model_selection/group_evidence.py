"""The evidence for a form across groups, and for which of its constants differ between them."""

import math
from collections.abc import Collection
from copy import copy
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import for_group, with_every_constant_named
from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Node, free_constants
from gpstudio.fitting.block_arrow import RIDGE
from gpstudio.fitting.group_fit import GroupFit
from gpstudio.fitting.objective import Objective
from gpstudio.model_selection.description_length import description_length
from gpstudio.model_selection.evidence import KNOWN_CURVE, LEAST_COST, PRIOR_WIDTH, Evidence
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.task.dataset import Dataset
from gpstudio.task.task import Task

_MOST_RESTARTS = 24
_VARYING = 1.0  # that a constant differs between groups at all


class Care(NamedTuple):
    """See `GroupFit.descend_with_noise`."""

    steps: int
    tolerance: float
    turns: int


ROUGH, USUAL, FINAL = Care(12, 0.3, 1), Care(30, 0.03, 2), Care(300, 1e-12, 3)


class Weighed(NamedTuple):
    fit: GroupFit
    evidence: Evidence

    @property
    def noise(self) -> NoiseEstimate | None:
        """What the constants were fitted under, if that is learnt."""
        if not self.fit.objective.noise.is_learnt:
            return None
        used = self.fit.objective.noise.estimate or NoiseEstimate()
        return replace(self.evidence.noise, variance=used.variance, outliers=used.outliers)


def form_length(tree: Node, fit: GroupFit, curve_prior: float | None) -> float:
    inputs = {name: column for name, column in fit.objective.problem.sample.columns.items() if name != GROUP}
    length = description_length(tree, inputs)
    return length if curve_prior is None else min(length, KNOWN_CURVE + curve_prior)


@np.errstate(all="ignore")
def weighed(fit: GroupFit, form: float = 0.0, care: Care = USUAL) -> Weighed:
    """Fit it, and integrate every constant out by Laplace's approximation. `form` is the formula's code length."""
    try:
        likelihood = fit.descend_with_noise(*care)
        if likelihood is None:
            return Weighed(fit, Evidence())
        occam = _occam_cost(fit) if fit.borrows else 0.0
    except np.linalg.LinAlgError:  # the derivatives overflow
        return Weighed(fit, Evidence())
    if not math.isfinite(occam + likelihood.cost):
        return Weighed(fit, Evidence())
    problem = fit.objective.problem
    errors = fit.objective.noise.residuals(fit.fitted) / problem.spread
    is_exact = bool(np.mean(np.square(errors)) <= problem.tidy_exact_loss)
    return Weighed(fit, Evidence(likelihood.cost, occam, form, noise=likelihood.estimate, is_exact=is_exact))


def restarted(best: Weighed, patience: int = 2) -> Weighed:
    """With any group that was caught in a poor local minimum moved out of it. It stops after so many vain tries."""
    fruitless = 0
    for seed in range(_MOST_RESTARTS if math.isfinite(best.evidence.score) else 0):
        fit = copy(best.fit)
        trial = weighed(fit, best.evidence.form) if fit.restart_groups(seed) else best
        fruitless = 0 if trial.evidence.score < best.evidence.score - 1 else fruitless + 1
        best = min(best, trial, key=lambda one: one.evidence.score)
        if fruitless == patience or best.evidence.is_exact:
            break
    return best


def with_fewest_by_group(best: Weighed, kept: Collection[str] = ()) -> Weighed:
    """Share one constant after another, the most alike first, for as long as the evidence rises."""
    while math.isfinite(best.evidence.score):
        fit = best.fit
        with np.errstate(all="ignore"):
            differences = (np.square(fit.offsets) / fit.normal_equations().offset_variances).sum(axis=0)
        places = [
            place for place in np.flatnonzero(fit.varies)[np.argsort(differences)] if fit.names[place] not in kept
        ]
        for place in places[:2]:
            (fewer := copy(fit)).share(place)
            if (trial := weighed(fewer, best.evidence.form)).evidence.score < best.evidence.score:
                best = trial
                break
        else:
            break
    return best


def started(objective: Objective, tree: Node, task: Task) -> GroupFit:
    """From the tree's values, with every constant by group that the task does not share."""
    names = named_values(with_every_constant_named(for_group(tree, None)))
    return GroupFit(objective, tree, set(names) - task.shared_constants, borrows=not task.is_curve_fit)


def refined(best: Weighed, task: Task) -> Weighed:
    """A typed curve says itself which constants differ. In a search, the evidence does."""
    if task.is_curve_fit:
        return weighed(copy(best.fit), best.evidence.form, FINAL)
    return with_fewest_by_group(best, task.constants_by_group)


def refit_across_groups(tree: Node, dataset: Dataset, on_all_rows: bool) -> tuple[Node, NoiseEstimate | None]:
    """The fitted formula, and the noise that it was fitted under."""
    assert dataset.groups
    if not free_constants(for_group(tree, None)):
        return tree, None
    fit = started(Objective.of(dataset, on_all_rows), tree, dataset.task)
    best = refined(restarted(weighed(fit)), dataset.task)
    return best.fit.tree(dataset.groups), best.noise


def _occam_cost(fit: GroupFit) -> float:
    system, count = fit.normal_equations(), len(fit.groups)
    penalties = np.maximum(system.penalties, 1e-300)
    roots = np.sqrt(system.blocks.diagonal(axis1=1, axis2=2)).clip(1e-150)
    # The diagonal is set outright, or a constant that has no effect at all would earn what the others pay.
    correlations = np.where(np.eye(len(penalties)), 1 + RIDGE, system.blocks / roots[:, None] / roots[:, :, None])
    of_groups = np.linalg.slogdet(correlations)[1].sum() + (2 * np.log(roots) - np.log(penalties)).sum()
    of_groups += penalties @ np.square(fit.offsets).sum(axis=0) / fit.variance
    widths = PRIOR_WIDTH * np.sqrt(np.square(fit.table).mean(axis=0))
    information = np.linalg.eigvalsh(system.schur * np.outer(widths, widths) / fit.variance)
    of_centre = np.log1p(np.maximum(information, math.exp(2 * LEAST_COST))).sum()
    # The residuals understate the noise, as each constant that the data determines has used up one row.
    inflation = fit.row_count / max(fit.row_count - fit.constant_count(system), 0.5)
    of_noise = fit.row_count * (math.log(inflation) + 1 / inflation - 1)
    return float(of_groups + of_centre + of_noise) / 2 + len(penalties) * (_VARYING + math.log(count) / 2)
