"""The best model of each size, the one to recommend, and why."""

import math
from collections.abc import Iterable, Sequence
from functools import reduce
from itertools import groupby

from gpstudio.analysis.model import Model
from gpstudio.expression.tree import variables
from gpstudio.model_selection.evidence import Assessor
from gpstudio.wording import counted, listed

_BURDEN_OF_PROOF = math.log(2)  # in nats: odds of 2 to 1
_CLOSE_CALL = math.log(4)
_MOST_RIVALS = 3


def front_of(models: Iterable[Model], assessor: Assessor) -> tuple[Model, ...]:
    """By rising size, each model fitting better than the one before. Within a size, the best supported wins."""

    def better_supported(holder: Model, challenger: Model) -> Model:
        return challenger if assessor.margin(holder, challenger) > 0 else holder

    defined = [model for model in models if math.isfinite(model.training.error) and math.isfinite(assessor.loss(model))]
    defined.sort(key=lambda model: (model.complexity, assessor.evidence(model).length))
    front: list[Model] = []
    for _, group in groupby(defined, key=lambda model: model.complexity):
        better = [model for model in group if not front or assessor.fits_better(model, front[-1])]
        if better:
            front.append(reduce(better_supported, better))
    return tuple(front)


def recommend(front: tuple[Model, ...], assessor: Assessor) -> tuple[Model | None, str]:
    """The simplest model that the data supports, and a sentence on why."""
    sound = [model for model in front if model.flaw is None]
    if not sound:
        return (front[0], "Every model found so far has a flaw. This is the simplest.") if front else (None, "")
    held = 0
    for place, challenger in enumerate(sound[1:], 1):
        # With drifting errors, beating the holder is not yet beating those that lost to it.
        rivals = sound[held : place if assessor.order_matters else held + 1]
        if all(assessor.margin(rival, challenger) > _burden(rival, assessor) for rival in rivals):
            held = place
    choice = sound[held]
    close = [model for model in sound[:held] if assessor.margin(model, choice) < _CLOSE_CALL]
    close += [model for model in sound[held + 1 :] if assessor.margin(choice, model) > -_CLOSE_CALL]
    return choice, _reason(choice, front[front.index(choice) + 1 :], close, assessor)


def _burden(rival: Model, assessor: Assessor) -> float:
    """The best of many larger models was partly lucky. Against drifting errors, the margin is cautious already."""
    return 0.0 if assessor.evidence(rival).correlation else _BURDEN_OF_PROOF


def _reason(choice: Model, larger: tuple[Model, ...], close: list[Model], assessor: Assessor) -> str:
    if assessor.is_exact(choice):
        how = "as closely as the target is known" if assessor.is_blurred else "exactly"
        exceptions = f", but for {counted(wild, 'outlier')}" if (wild := assessor.outlier_count(choice)) else ""
        return f"It is the simplest model found that fits the training rows {how}{exceptions}."
    count, rows = assessor.problem.row_count, assessor.independent_rows(assessor.evidence(choice).correlation)
    caveat = f" Errors run on from row to row, so {count:,} rows count as about {rows:,.0f}." * (rows < count / 2)
    if not variables(choice.tree) and larger and all(model.flaw for model in larger):
        return "Every model that beats a constant has a pole or an undefined row, so none can be trusted."
    if not variables(choice.tree) and assessor.formulation.task.fits_target:
        return "No reliable relation was found: no model beats a constant by more than chance would." + caveat
    if close and not caveat:
        sizes = listed([str(model.complexity) for model in close[:_MOST_RIVALS]])
        others = f"those of sizes {sizes}" if close[1:] else f"that of size {sizes}"
        return f"It is the simplest model that the data supports, in a close call with {others}."
    if not larger:
        return "It fits best, and by enough to be worth its size." + caveat
    if all(model.flaw for model in larger):
        return "It fits best among the models that have no pole or undefined row." + caveat
    return "It is the simplest model that the data supports: larger ones gain too little for their size." + caveat


def best_of_run(front: Sequence[Model]) -> tuple[Model | None, str]:
    """The model to recommend, and why. Both papers take the best fit of a run for its result, whatever its size."""
    sound = [model for model in front if model.flaw is None]
    if not sound:
        return (front[-1], "Every program found so far has a flaw. This fits best.") if front else (None, "")
    among = "" if sound[-1] is front[-1] else " among those with no pole or undefined row"
    return sound[-1], f"It fits best{among}, which is how the paper picks its result. A smaller one may predict better."
