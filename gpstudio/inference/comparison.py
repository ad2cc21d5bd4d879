"""Two models of the same rows, side by side: AICc, the evidence and, if one nests in the other, an F-test."""

import math
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray
from gpstudio.errors import InputError
from gpstudio.expression.groups import group_constants
from gpstudio.expression.target_line import with_constant_names
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.group_fit import GroupFit
from gpstudio.fitting.objective import Objective
from gpstudio.inference.deviance import Deviance
from gpstudio.inference.fitted_model import FittedModel
from gpstudio.inference.significance import PICKED_BY_THE_SEARCH, SIGNIFICANT, Significance, chi_squared_test, f_test
from gpstudio.model_selection.evidence import Assessor
from gpstudio.model_selection.group_evidence import form_length, weighed
from gpstudio.noise.model import NoiseModel

_REPRODUCED = 1e-9  # of the smaller model's own deviance
_NUDGE = 0.3  # of the smaller model's residuals


@dataclass(frozen=True)
class Contender:
    formula: str
    constants: int  # that the rows determine
    aicc: float  # infinite with too few rows
    akaike_weight: float
    evidence: float  # its share, of the two


@dataclass(frozen=True)
class ModelComparison:
    models: tuple[Contender, Contender]
    rows: int
    nested: Significance | None
    description: str


def compare(first: FittedModel, second: FittedModel) -> ModelComparison:
    """Both are taken at their best constants, under the noise of the one that has more."""
    _check_comparable(first, second)
    is_swapped = first.deviance.rank >= second.deviance.rank
    simple, rich = (second, first) if is_swapped else (first, second)
    large = rich.deviance
    small = simple.deviance.under_noise_of(large)
    of_small, of_large = small(small.best), large(large.best)
    test, is_nested, verdict = None, False, "Neither is a special case of the other, so there is no F-test."
    if not large.is_smooth:
        verdict = "There is no F-test under this loss."
    elif small.is_exact or large.is_exact or large.rows <= large.rank or of_small == math.inf:
        verdict = "There is no F-test, since no noise is left to test against."
    elif small.rank < large.rank and _shares_more(small, large):
        is_nested = True
    elif not large.is_quick and (large.constants.groups or small.constants.groups):
        verdict = "There is no F-test: with so many groups, only models of one form are tested."
    elif small.rank < large.rank and (inside := _as_special_case(small, large)) is not None:
        is_nested = True
        if of_large > of_small:
            of_large = large(large.minimum(inside, 1e-7 * of_small / large.rows).constants)
    if is_nested:
        test = _nested_test(of_small, of_large, large.rank - small.rank, large.rows - large.rank, large.has_scale)
        better = "fits" if test.p < SIGNIFICANT else "does not fit"
        special, general = ("second", "first") if is_swapped else ("first", "second")
        verdict = f"The {special} is a special case of the {general}, which {better} significantly better: {test}."
        picked = [] if simple.dataset.task.is_curve_fit else [PICKED_BY_THE_SEARCH]
        verdict = " ".join([verdict, *dict.fromkeys((*picked, *rich.caveats))])
    pairs = [(small, of_small), (large, of_large)][:: -1 if is_swapped else 1]
    criteria = [_aicc(*pair) for pair in pairs]
    weight, evidence = _share((criteria[1] - criteria[0]) / 2), _share(_log_odds(first, second))
    contenders = (
        Contender(first.model.title, pairs[0][0].rank, criteria[0], weight, evidence),
        Contender(second.model.title, pairs[1][0].rank, criteria[1], 1 - weight, 1 - evidence),
    )
    return ModelComparison(contenders, large.rows, test, verdict)


def _nested_test(small: float, large: float, extra: int, freedom: int, has_scale: bool) -> Significance:
    """From two deviances. Two classes have no scale to estimate, and get the likelihood-ratio test."""
    return f_test(small - large, extra, large, freedom) if has_scale else chi_squared_test(small - large, extra)


def with_neighbours(fitted: FittedModel, models: Sequence[Model], rivals: Sequence[Model]) -> list[ModelComparison]:
    """Against the next smaller and the next larger of the `models`, and the best of its other close calls."""
    chosen = fitted.model
    alike = [one for one in models if one.fitted_on_all_rows == chosen.fitted_on_all_rows and not one.flaw]
    others = [
        *[one for one in alike if one.complexity < chosen.complexity][-1:],
        *[one for one in alike if one.complexity > chosen.complexity][:1],
        *[one for one in rivals if one != chosen and not (chosen.fitted_on_all_rows or one.flaw)][:1],
    ]
    return with_comparable(fitted, (replace(fitted, model=other) for other in dict.fromkeys(others)))


def with_comparable(fitted: FittedModel, others: Iterable[FittedModel]) -> list[ModelComparison]:
    """Against those that are other models of the same rows, if that is quick."""
    found = []
    for other in others:
        with suppress(InputError):
            _check_comparable(fitted, other)
            if other.model.tree != fitted.model.tree and fitted.deviance.is_quick and other.deviance.is_quick:
                found.append(compare(fitted, other))
    return found


def _check_comparable(first: FittedModel, second: FittedModel) -> None:
    if first.model.trajectory or second.model.trajectory:
        raise InputError(
            "A system is fitted to its trajectory as a whole. Its close calls have their shares of evidence."
        )
    if not (first.can_be_tested and second.can_be_tested):
        raise InputError("Only formulas that are fitted to the target, and defined on every row, can be compared.")
    one, other = first.deviance.objective, second.deviance.objective
    kinds = {NoiseModel if each.noise.is_learnt else type(each.noise) for each in (one, other)}
    if len(kinds) > 1 or one.left != other.left:
        raise InputError("The two models were fitted under different losses, so they cannot be compared.")
    if not np.array_equal(one.problem.target, other.problem.target):
        raise InputError("The two models were fitted to different rows or targets, so they cannot be compared.")
    if not np.allclose(one.noise.row_scales, other.noise.row_scales):
        raise InputError("The two models were fitted with different weights, so they cannot be compared.")


def _shares_more(small: Deviance, large: Deviance) -> bool:
    """Whether they are one form, and the large one only has more of its constants by group."""
    forms = [with_constant_names(one.constants.form, only_free=True) for one in (small, large)]
    return forms[0] == forms[1] and bool(np.all(small.constants.varies <= large.constants.varies))


def _as_special_case(small: Deviance, large: Deviance) -> FloatArray | None:
    """The constants with which the large model is the small one, if it can also follow that one's to other values.

    This goes by values and not by spelling, so `a + b*x` is found within `c*x^n + d`.
    """
    slopes, residuals = small.linearised(small.best)
    sizes, scale = np.maximum(np.abs(slopes).max(axis=0, initial=0.0), 1e-300), float(residuals @ residuals)
    direction = np.linalg.qr(slopes / sizes)[0].sum(axis=1) * _NUDGE * math.sqrt(scale / small.rows)
    nudged = small.best + np.linalg.lstsq(slopes / sizes, direction)[0] / sizes * ~small.are_held(small.best)
    constants, spread = large.best, large.noise.spread if large.has_scale else 1.0
    weights = large.noise.whitened(small.fitted(small.best)).weights
    for values in (small.fitted(nudged), small.fitted(small.best)):
        if not np.isfinite(values).all():
            return None
        problem = replace(large.objective.problem, has_classes=False)
        imitation = replace(
            large, noise=NoiseModel(values, weights, spread=spread), objective=replace(large.objective, problem=problem)
        )
        constants = imitation.minimum(constants, _REPRODUCED * scale / 100).constants
        if imitation(constants) > _REPRODUCED * scale:
            return None
    return constants


def _aicc(deviance: Deviance, value: float) -> float:
    """With the constant terms of a normal likelihood, as R's AIC has them."""
    rows, count, noise = deviance.rows, deviance.rank + deviance.has_scale, deviance.noise
    if rows <= count + 1:
        return math.inf
    if deviance.has_scale:
        variance = max(value / rows, deviance.objective.problem.tidy_exact_loss)
        value = rows * (math.log(2 * math.pi * variance) + 2 * math.log(noise.spread) + 1)
        value -= 0.0 if noise.weights is None else 2 * float(np.log(noise.weights).sum())
    return value + 2 * count * rows / (rows - count - 1)


def _log_odds(first: FittedModel, second: FittedModel) -> float:
    """Two models of one search keep the odds that it gave them."""
    if first.dataset is second.dataset and first.model.support and second.model.support:
        return math.log(first.model.support) - math.log(second.model.support)
    # A typed curve and a search differ in what they assume of the noise, and the evidence must assume the same.
    task = max((first.dataset.task, second.dataset.task), key=lambda one: one.noise.is_learnt)

    def score(fitted: FittedModel) -> float:
        dataset, own = fitted.dataset, fitted.dataset.task
        held_out = dataset.held_out & (not fitted.model.fitted_on_all_rows)
        alike = replace(own, recipe=own.recipe.changed(loss=task.loss))
        dataset, tree = replace(dataset, task=alike, held_out=held_out), fitted.model.tree
        if not group_constants(tree):
            return Assessor(formulate(dataset)).evidence(tree).score
        fit = GroupFit(Objective.of(dataset), tree, borrows=True)
        return weighed(fit, form_length(fit.form, fit, None)).evidence.score

    return score(second) - score(first)


def _share(log_odds: float) -> float:
    return 0.5 if math.isnan(log_odds) else float(np.exp(-np.logaddexp(0.0, -log_odds)))
