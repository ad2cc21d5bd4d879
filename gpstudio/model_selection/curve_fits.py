"""The verdict on a curve fit: which constants to give, whether they are the best, and which others are as good."""

import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.printer import format_as_typed, format_number
from gpstudio.expression.target_line import named_values
from gpstudio.expression.tree import Node, size, with_free_constants
from gpstudio.fitting.centring import Centring, centring_of, far_middles
from gpstudio.fitting.equal_fits import distinct_solutions
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.refinement import RANK_TOLERANCE, LeastSquares, has_kinks, inverse_condition, is_negligible
from gpstudio.kernels.evaluation import jacobian
from gpstudio.model_selection.candidates import Candidate
from gpstudio.model_selection.verdict import Verdict
from gpstudio.task.forms import Form, NamedConstant, Statement
from gpstudio.task.lines.writing import line_of
from gpstudio.wording import listed

_SAME_LOSS = 1 + 1e-7
_SAME_CURVE = 1e-3  # of the error
_PLAINLY_DISTINCT = 1e-9  # a singular value that rounding cannot account for
_UNHELD = "With {columns} so far from zero, the best constants of this form cannot be held in double precision."
_OVERFLOWS = "The best constants of this form lie beyond the range of double precision."
_DRIFTS = (
    "The error still falls as the constants move on. "
    "The form may have no best fit to these rows: try bounds, or fewer constants."
)


def judge_curve_fit(fits: Collection[Candidate], statement: Statement, formulation: Formulation) -> Verdict:
    """The method puts the plainest of equal fits first. It may add the centred form, which is the longer tree."""
    own_size = size(formulation.answer(statement.right) or statement.right)
    typed = _best([fit for fit in fits if size(fit.model.tree) <= own_size], formulation.objective)
    centred = _best([fit for fit in fits if size(fit.model.tree) > own_size], formulation.objective)
    if not typed:
        reason = "No constants were found with which the formula is defined on every row."
        return _short_of_the_best(None, reason, centred, statement, formulation) if centred else Verdict(reason=reason)
    model, objective = typed[0], formulation.objective.under(typed[0].noise)
    if centred and _falls_short(model, centred[0], objective):
        return _short_of_the_best(model, _unheld(objective.problem), centred, statement, formulation)
    is_held_back = any(fit.is_held_back for fit in fits if fit.model is model)
    if not is_held_back and (doubt := _doubt(model.tree, objective)):
        return _short_of_the_best(model, doubt, centred, statement, formulation)
    places = distinct_solutions([objective.compared(one.tree) for one in typed], objective.problem.sample)
    if places[1:]:
        typed = [replace(one, support=1 / len(places)) for one in typed]
    model, alternatives = typed[0], tuple(typed[place] for place in places[1:])
    held = statement.bounds.holding(named_values(model.tree))
    sentences = (
        "It is the form that you gave, with the constants that fit it best.",
        is_held_back and "The shape constraints hold them back.",
        held and f"The bounds hold back {listed(held)}.",
        alternatives and _on_equals(model, alternatives),
        model.noise and model.noise.description,
    )
    return Verdict((model,), model, " ".join(map(str, filter(None, sentences))), alternatives)


def _best(fits: Sequence[Candidate], objective: Objective) -> list[Model]:
    """Those that are as good as any, in their order."""

    def loss(fit: Candidate) -> float:
        if objective.noise.is_learnt:
            return math.exp(min(2 * fit.evidence.misfit / objective.problem.row_count, 700))
        return max(min(objective.error(fit.model.tree), 1e150) ** 2, objective.problem.tidy_exact_loss)

    defined = [(fit, loss(fit)) for fit in fits if math.isfinite(fit.model.training.error)]
    if not defined:
        return []
    best, least = min(defined, key=lambda pair: pair[1])
    reach = _SAME_CURVE * best.model.training.rmse
    return [
        fit.model
        for fit, own in defined
        if own <= _SAME_LOSS * least or (root_mean_square(fit.values - best.values) <= reach and own <= 1.001 * least)
    ]


def _falls_short(model: Model, centred: Model, objective: Objective) -> bool:
    residuals = objective.residuals(centred.tree)
    spread = objective.problem.spread * float(np.mean(objective.noise.row_scales))
    is_the_same = is_negligible(objective.residuals(model.tree) - residuals, residuals, spread)
    return not is_the_same and objective.error(centred.tree) < objective.error(model.tree)


def _doubt(tree: Node, objective: Objective) -> str | None:
    """Why these may not be the best constants. They are checked by a further, careful solve."""
    linked = objective.linked(tree)
    with np.errstate(all="ignore"):
        target, weights = objective.noise.working_fit(objective.fitted(tree), (0.0, *objective.noise.sharpnesses)[-1])
    if not (named_values(linked) and np.isfinite(target).all() and (weights is None or np.isfinite(weights).all())):
        return None
    problem = replace(objective.problem, target=target, weights=weights)
    if problem.is_settled(linked):
        return None
    optimum = LeastSquares(linked, problem.columns, target, problem.weights, problem.bounds).refined()
    if optimum.overflows:
        return _OVERFLOWS
    rank = _rank(linked, problem.columns, problem.row_count)
    if not problem.holds(optimum) or rank < _rank_near_zero(linked, problem):
        return _unheld(problem)
    is_there = is_negligible(problem.residuals(linked) - optimum.residuals, optimum.residuals, problem.spread)
    return None if optimum.is_optimum and is_there and not _has_run_off(linked, rank, problem) else _DRIFTS


def _rank(tree: Node, columns: Mapping[str, FloatArray], row_count: int, least: float = RANK_TOLERANCE) -> int:
    return int(np.sum(inverse_condition(jacobian(tree, columns, row_count)) > least))


def _rank_near_zero(tree: Node, problem: Problem) -> int:
    """Terms that are distinct there may differ by less than their rounding where the rows lie."""
    far = {name: problem.columns[name] for name in far_middles(problem.columns)}
    nearer = {name: 0.2 + (column - column.min()) / np.ptp(column) for name, column in far.items()}
    return _rank(tree, problem.columns | nearer, problem.row_count)


def _has_run_off(tree: Node, rank: int, problem: Problem) -> bool:
    """Whether constants have grown so far that the form is a simpler one, as Vmax*x/(Km + x) ends as a line.

    A constant can also lose its effect at a true optimum: in an exact fit, at a bound, or past a kink.
    """
    values = named_values(tree)
    if problem.loss(tree) <= problem.tidy_exact_loss or problem.bounds.holding(values) or has_kinks(tree):
        return False
    ordinary = with_free_constants(tree, np.random.default_rng(0).uniform(0.3, 0.9, len(values)))
    scaled = {name: column / (np.abs(column).max() or 1.0) for name, column in problem.columns.items()}
    return rank < _rank(ordinary, scaled, problem.row_count, _PLAINLY_DISTINCT)


def _unheld(problem: Problem) -> str:
    if far := list(far_middles(problem.columns)):
        return _UNHELD.format(columns=listed(far))
    return "The terms of this form cancel so closely that its best constants cannot be held in double precision."


def _short_of_the_best(
    model: Model | None, cause: str, centred: Sequence[Model], statement: Statement, formulation: Formulation
) -> Verdict:
    sentences, recipe, line = [cause], formulation.task.recipe, None
    if model:  # a flaw goes with it into every export
        flaw = "Its constants are not confirmed as the best." if cause == _DRIFTS else "It is not the form's best fit."
        model = replace(model, flaw=" ".join(filter(None, (flaw, model.flaw))))
    centring = None if cause == _DRIFTS else centring_of(statement.right, formulation.objective.problem.columns)
    if recipe.form and centring:
        line = line_of(recipe.changed(form=_centred_form(recipe.form, centring)))
        if moved := [name for name in statement.bounds if name not in centring.unchanged]:
            sentences.append(f"Bounds on {listed(moved)} do not carry over to another origin.")
        error = f", and its {formulation.task.error_name} is {centred[0].training.error:.4g}" if centred else ""
        sentences.append(f"The centred form follows the same curves{error}. Fit this line instead: {line}")
    return Verdict((model,) if model else (), model, " ".join(sentences), is_best_fit=False, centred_line=line)


def _centred_form(form: Form, centring: Centring) -> Form:
    kept = centring.unchanged | {one.name for one in form.constants if one.is_given}
    constants = tuple(
        one.changed(above=tuple(filter(kept.__contains__, one.above)))
        if one.name in kept
        else NamedConstant(name=one.name)
        for one in form.constants
    )
    return form.changed(right=format_as_typed(centring.written(form.sides[1])), constants=constants)


def _on_equals(model: Model, alternatives: Sequence[Model]) -> str:
    own, other = named_values(model.tree), named_values(alternatives[0].tree)
    changed = [name for name in own if not math.isclose(own[name], other[name], rel_tol=1e-3)]
    values = listed([f"{name} = {format_number(other[name], 4)}" for name in changed])
    swaps = (
        f"{high} > {low}"
        for high in changed
        for low in changed
        if own[high] > own[low] and math.isclose(own[high], other[low], rel_tol=1e-3)
    )
    signs = (f"{name} {'>' if own[name] > 0 else '<'} 0" for name in changed if own[name] * other[name] < 0)
    example = next((f", such as {bound}," for group in (signs, swaps) for bound in group), "")
    more = f", and so do {len(alternatives) - 1} other sets of values" if alternatives[2:] else ""
    more = more or ", and so does one other set of values" * bool(alternatives[1:])
    return f"The data cannot choose: it fits just as well with {values}{more}. A bound{example} says which you mean."
