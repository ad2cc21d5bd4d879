"""A search's formulas with their evidence, and each one's share of it."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.tree import free_constants, variables
from gpstudio.model_selection.evidence import Evidence
from gpstudio.model_selection.flaws import POLE

_PROOF_OF_A_POLE, _PROOF_OF_A_POLE_BY_ROW = 20.0, 0.7  # nats; the second halves the noise
_SAME_FUNCTION = 0.01  # of the error: two fits this close are spellings of one form


class Candidate(NamedTuple):
    model: Model
    evidence: Evidence
    values: FloatArray  # on some of the rows
    prior: float | None = None  # the code length of a known curve, among the others
    is_held_back: bool = False  # by the shape constraints, from the best fit of its form

    @property
    def is_additive(self) -> bool:
        """Whether it came from stepwise regression, and not from a named family."""
        return self.prior is not None and self.model.name is None


def with_proven_poles(candidates: Sequence[Candidate], rows: int) -> list[Candidate]:
    """A pole is the data's own, and no flaw, if nothing without one comes near on most rows."""
    bar = min((one.evidence.score for one in candidates if not one.model.flaw), default=math.inf)
    bar -= max(_PROOF_OF_A_POLE, _PROOF_OF_A_POLE_BY_ROW * rows)
    return [
        one._replace(model=replace(one.model, flaw=None))
        if one.model.flaw == POLE and one.evidence.score < bar
        else one
        for one in candidates
    ]


def ranked(candidates: Iterable[Candidate]) -> list[Candidate]:
    """The best spelling of each form, best first, with its support. A flawed model comes last, and has none."""
    defined = [one for one in candidates if math.isfinite(one.evidence.score + one.model.training.error)]
    flawed = [one for one in defined if one.model.flaw]
    defined = [one for one in defined if not any(_dominates(other, one) for other in flawed)]
    defined.sort(key=lambda one: (one.model.flaw is not None, one.evidence.score, one.model.complexity))
    distinct: list[Candidate] = []
    for candidate in defined:
        if not any(_are_one_form(candidate, other) for other in distinct):
            distinct.append(candidate)
    odds = [0.0 if one.model.flaw else math.exp(distinct[0].evidence.score - one.evidence.score) for one in distinct]
    total = sum(odds) or 1.0
    return [
        one._replace(model=replace(one.model, support=own / total)) for one, own in zip(distinct, odds, strict=True)
    ]


def _dominates(one: Candidate, other: Candidate) -> bool:
    """A longer imitation of a flawed formula would only hide the flaw."""
    is_closer = one.model.training.error < other.model.training.error and one.evidence.score < other.evidence.score
    return is_closer and one.model.complexity <= other.model.complexity


def _are_one_form(one: Candidate, other: Candidate) -> bool:
    if one.evidence.is_exact and other.evidence.is_exact:
        return one.model.complexity >= other.model.complexity
    if one.model.name and (one.model.name, variables(one.model.tree)) == (
        other.model.name,
        variables(other.model.tree),
    ):
        return True
    if abs(one.evidence.misfit - other.evidence.misfit) > 0.1:
        return False
    with np.errstate(all="ignore"):
        distance = root_mean_square(one.values - other.values)
    has_as_many_constants = len(free_constants(one.model.tree)) >= len(free_constants(other.model.tree))
    return has_as_many_constants and distance <= _SAME_FUNCTION * one.model.training.rmse
