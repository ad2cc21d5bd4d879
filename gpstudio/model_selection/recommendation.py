"""The close calls beside the recommended model, and the sentence on why it is recommended."""

from collections.abc import Sequence

from gpstudio.analysis.model import Model
from gpstudio.expression.tree import variables
from gpstudio.model_selection.candidates import Candidate
from gpstudio.model_selection.evidence import Assessor
from gpstudio.wording import counted

_MOST_ALTERNATIVES = 5
_DECISIVE = 100  # odds past which a form is no longer in the running, on Jeffreys's scale
_CLOSE_CALL = 4


def close_calls(ranking: Sequence[Candidate]) -> tuple[Model, ...]:
    """The runners-up whose evidence is not decisively below that of the first."""
    best, *others = (one.model for one in ranking[: _MOST_ALTERNATIVES + 1])
    return tuple(model for model in others if _DECISIVE * (model.support or 0.0) > (best.support or 0.0))


def reason_for(ranking: Sequence[Candidate], assessor: Assessor) -> str:
    """Why the first is recommended."""
    choice, evidence = ranking[0].model, ranking[0].evidence
    if choice.flaw:
        return "Every model found so far has a flaw. This is the best supported."
    if evidence.is_exact or evidence.noise.is_rounding:
        how = "exactly" if evidence.is_exact else "as closely as the target is known"
        exceptions = f", but for {counted(wild, 'outlier')}" if (wild := evidence.noise.outliers) else ""
        return f"It is the simplest model found that fits the training rows {how}{exceptions}."
    noise = f" {choice.noise.description}" if choice.noise else ""
    if not choice.noise and evidence.noise.autocorrelation and not evidence.noise.is_lack_of_fit:
        noise = " The errors are correlated from row to row, which is allowed for."
    if not variables(choice.tree) and assessor.formulation.task.fits_target:
        if any(one.model.flaw and one.evidence.score < evidence.score for one in ranking):
            return "Every model that beats a constant has a pole or an undefined row, so none can be trusted."
        return "No reliable relation was found: no model beats a constant by more than chance would." + noise
    is_close = any(_CLOSE_CALL * (model.support or 0.0) > (choice.support or 0.0) for model in close_calls(ranking))
    doubt = ", but it is a close call" * is_close
    tolerance = " Terms under the tolerance are left out." * assessor.applies_tolerance
    return f"The data supports it best, for its size{doubt}.{noise}{tolerance}"


def best_of_run(front: Sequence[Model]) -> tuple[Model | None, str]:
    """The model to recommend, and why. Both papers take the best fit of a run for its result, whatever its size."""
    sound = [model for model in front if model.flaw is None]
    if not sound:
        return (front[-1], "Every program found so far has a flaw. This fits best.") if front else (None, "")
    among = "" if sound[-1] is front[-1] else " among those with no pole or undefined row"
    return sound[-1], f"It fits best{among}, which is how the paper picks its result. A smaller one may predict better."
