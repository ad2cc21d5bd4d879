"""Reaching the verdict that suits each kind of task."""

import math
from collections.abc import Collection

from gpstudio.analysis.model import Model
from gpstudio.expression.printer import format_number
from gpstudio.fitting.equations import PosedEquation
from gpstudio.fitting.formulations.goals import EquationFormulation
from gpstudio.fitting.roots import MOST_ROOTS
from gpstudio.model_selection.candidates import Candidate, ranked
from gpstudio.model_selection.curve_fits import judge_curve_fit
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.pareto_front import pareto_front
from gpstudio.model_selection.recommendation import best_of_run, close_calls, reason_for
from gpstudio.model_selection.verdict import Verdict
from gpstudio.wording import counted

_DECEPTIVE_RESIDUAL = 1e-12  # so small that calling the formula inexact needs explaining


def judge(candidates: Collection[Candidate], assessor: Assessor, is_auto: bool) -> Verdict:
    """The papers' methods answer with their best fit, as published. `auto` goes by the evidence."""
    formulation, models = assessor.formulation, [one.model for one in candidates]
    if formulation.task.is_curve_fit and (statement := formulation.task.statement):
        return judge_curve_fit(candidates, statement, formulation)
    defined = [one for one in candidates if math.isfinite(one.evidence.score + one.model.training.error)]
    if isinstance(formulation, EquationFormulation):
        if is_auto and formulation.task.seeks_roots:
            return _on_roots(tuple(models), formulation.equation)
        return _on_solutions(pareto_front(defined), formulation.equation)
    if not (is_auto and defined):
        front = pareto_front(defined)
        return Verdict(front, *best_of_run(front))
    ranking = ranked(defined)
    front, reason = pareto_front(ranking, anchor=ranking[0]), reason_for(ranking, assessor)
    return Verdict(front, ranking[0].model, reason, close_calls(ranking))


def _on_roots(roots: tuple[Model, ...], equation: PosedEquation) -> Verdict:
    low, high = map(format_number, equation.read.domain[equation.read.unknown])
    if not roots:
        return Verdict(reason=f"No real root was found from {low} to {high}.", is_exact=False)
    reason = f"Found {counted(len(roots), 'distinct root')} from {low} to {high}."
    if len(roots) == MOST_ROOTS:
        reason = f"Of the roots found, these are the {MOST_ROOTS} nearest zero. Give a domain to look elsewhere."
    return Verdict(roots, roots[0], reason, is_exact=True)


def _on_solutions(front: tuple[Model, ...], equation: PosedEquation) -> Verdict:
    if not front:
        return Verdict(reason="No exact formula was found, nor an approximate one.", is_exact=False)
    added = (
        f" The condition {equation.assumption} was added to rule out a trivial solution." if equation.assumption else ""
    )
    for position, model in enumerate(front):
        if equation.is_solved_by(model.tree):
            residual = model.largest_residual
            amount = f"at most {residual:.1e}" if residual else "zero"
            reason = f"It solves the equation exactly: on fresh points the residual is {amount}."
            if equation.read.seeks_roots:
                reason = "It is a root. The method auto lists every root."
            return Verdict(front[: position + 1], model, reason + added, is_exact=True)
    best = min(front, key=lambda model: (model.flaw is not None, model.largest_residual))
    residual = best.largest_residual
    kind = "root" if equation.read.seeks_roots else "formula"
    where = "" if equation.read.seeks_roots else " on fresh points"
    reason = f"No exact {kind} was found. This is the best, with a residual of up to {residual:.1e}{where}."
    if residual < _DECEPTIVE_RESIDUAL and not equation.read.seeks_roots:
        reason += " It fails beside a condition, beyond the domain, or where it is undefined."
    return Verdict(front, best, reason + added, is_exact=False)
