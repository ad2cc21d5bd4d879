"""The Pareto front of size against error."""

from collections.abc import Sequence
from itertools import groupby

from gpstudio.analysis.model import Model
from gpstudio.model_selection.candidates import Candidate

_GAIN = 0.99995


def pareto_front(candidates: Sequence[Candidate], anchor: Candidate | None = None) -> tuple[Model, ...]:
    """By rising size, each with a lower error than the one before. Within a size, the best supported is listed.

    The anchor is on it whatever its error. Where the noise is not of one size, a smaller model may have a lower plain
    error than the anchor by following the largest values alone, and is left out.
    So is a larger one that only chases outliers.
    """

    def size_of(candidate: Candidate) -> int:
        return candidate.model.complexity

    def may_be_listed(one: Candidate) -> bool:
        if anchor is None or one is anchor:
            return True
        if size_of(one) > size_of(anchor):
            return not anchor.evidence.noise.outliers or one.evidence.misfit < anchor.evidence.misfit
        return size_of(one) < size_of(anchor) and one.model.training.error > anchor.model.training.error

    front: list[Candidate] = []
    for _, group in groupby(sorted(filter(may_be_listed, candidates), key=size_of), key=size_of):
        if better := [one for one in group if one is anchor or not front or _improves_on(one, front[-1])]:
            front.append(min(better, key=lambda one: one.evidence.score))
    return tuple(one.model for one in front)


def _improves_on(one: Candidate, smaller: Candidate) -> bool:
    """Once only rounding is left, a lower error is no better fit."""
    is_finished = (smaller.evidence.is_exact or smaller.evidence.noise.is_rounding) and not smaller.model.flaw
    if is_finished and one.evidence.misfit > smaller.evidence.misfit - 1:
        return False
    return one.model.training.error < _GAIN * smaller.model.training.error
