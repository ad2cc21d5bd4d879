"""Searching while the noise is learnt: now and then, the best supported formula so far sets the rows' weights."""

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.expression.tree import Constant, Node
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.noise_learning import fit_with_noise
from gpstudio.model_selection.evidence import Assessor
from gpstudio.noise.kinds import BernoulliNoise
from gpstudio.noise.learnt import LearntNoise
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.method import Batch, Report, WrappingMethod
from gpstudio.search.state import RunState

_FIRST_REVIEW = 8  # generations; most exact laws are found by then, and need none
_MOST_SCORED, _MOST_TRIED = 12, 2  # in one review: formulas of all sizes, and those whose noise is then learnt
_LEAST_EFFICIENCY = 0.85  # weights are kept while they waste less of the data than this


class ReweightingMethod(WrappingMethod):
    _inner: AutoMethod

    def __init__(self, inner: AutoMethod, formulation: Formulation) -> None:
        self._inner, self._formulation = inner, formulation
        self._objective, self._assessor = formulation.sample_objective, Assessor(formulation, on_sample=True)
        self._weights: FloatArray | None = None

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        return self._inner.batches(generation, halt)

    def absorb(self, generation: int, results: Sequence[Any]) -> Report:
        report, done = self._inner.absorb(generation, results), generation + 1
        # New weights cost two islands their populations, so reviews become rarer.
        is_due = (done >= _FIRST_REVIEW and done & generation == 0) or self.is_finished(done)
        is_exact = report.best_loss <= self._objective.problem.exact_loss
        if is_due and not is_exact and self._review(done):
            report = replace(report, best_loss=self._inner.best_loss, has_new_weights=True)
        return replace(report, is_reweighted=self._weights is not None)

    def _review(self, generation: int) -> bool:
        """Returns whether the weights changed."""
        objective, formulation = self._objective, self._formulation

        def score(tree: Node) -> float:
            return self._assessor.evidence(tree).score

        rough = self._inner.rough_trees()
        rough = rough[:: -math.ceil(len(rough) / _MOST_SCORED) or 1]
        trees = sorted(filter(None, map(formulation.answer, rough)), key=score)[:_MOST_TRIED]
        if isinstance(objective.noise, BernoulliNoise):
            chances = (objective.noise.breeding_weights(objective.fitted(objective.fit(tree))) for tree in trees[:1])
            return self._take(next(chances, self._weights), generation)
        trees += [] if objective.left else [Constant(objective.problem.mean)]
        fits = [fit for tree in trees if (fit := fit_with_noise(objective, tree, from_afar=True))]
        if not fits:
            return False
        tree, estimate = min(fits, key=lambda fit: score(fit[0]))
        weights = None
        if not estimate.is_plain:
            with np.errstate(all="ignore"):
                noise = objective.under(estimate).noise
                assert isinstance(noise, LearntNoise)
                weights = noise.breeding_weights(objective.fitted(tree))
        return self._take(weights, generation)

    def _take(self, weights: FloatArray | None, generation: int) -> bool:
        """Unless the present ones are nearly as good. Returns whether they changed."""
        problem = self._objective.problem
        present, wanted = (problem.weights if one is None else one for one in (self._weights, weights))
        if not _efficiency(present, wanted, problem.row_count) < _LEAST_EFFICIENCY:
            return False
        self._weights = weights
        self._inner.reweigh(weights, generation)
        return True

    def state(self) -> RunState:
        state = self._inner.state()
        return state if self._weights is None else RunState(state.values, state.arrays | {"weights": self._weights})

    def restore(self, state: RunState) -> None:
        if "weights" in state.arrays:
            self._weights = np.array(state.arrays["weights"], float).reshape(self._objective.problem.row_count)
            if not (np.all(self._weights >= 0) and 0 < self._weights.max() < math.inf):
                raise ValueError("its weights are impossible")
            self._inner.reweigh(self._weights, generation=0)
        self._inner.restore(state)


def _efficiency(present: FloatArray | None, wanted: FloatArray | None, count: int) -> float:
    """The share of the rows' worth that the present weights keep, if the wanted ones are right (Kish's formula)."""
    present, wanted = (np.ones(count) if one is None else one / root_mean_square(one) for one in (present, wanted))
    if not np.isfinite(wanted).all():
        return 1.0
    if not np.array_equal(present == 0, wanted == 0):
        return 0.0
    shares = np.square(present[wanted > 0] / wanted[wanted > 0])
    shares /= shares.max()
    return float(shares.mean() ** 2 / np.square(shares).mean())
