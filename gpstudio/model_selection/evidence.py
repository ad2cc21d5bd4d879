"""How well the training rows support one model against another.

Models are compared by description length: a model is better supported than another if its closer fit saves more than
its formula costs.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import root_mean_square
from gpstudio.data.columns.time_order import direction
from gpstudio.expression.tree import Node, free_constants, size, variables
from gpstudio.fitting.formulations.goals import EquationFormulation
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.problem import SAMPLE_ROWS
from gpstudio.model_selection.description_length import description_length
from gpstudio.model_selection.drift import calm_share, is_swept, order_matters, serial_dependence
from gpstudio.noise.outliers import Sifted, sift

# Beyond this many rows, gains too small to matter would count as proven.
_MOST_ROWS = 1000
_MOST_ROWS_NEAR_RESOLUTION = 100  # a target's own error is partly smooth, and a formula can follow that part
_FEWEST_ROWS = 3.0
_GAIN = 0.9999
_LEAST_PROOF_AGAINST_DRIFT = 4.0  # nats: any two drifting series look a little alike
_STILL_DRIFTING = 0.5  # a correlation of neighbouring residuals
_EARLIER_SHARE = 0.7


@dataclass(frozen=True)
class Evidence:
    loss: float  # as expected on a new row
    length: float  # of the formula, in nats
    correlation: float  # of neighbouring residuals
    step_share: float  # of the loss, that remains when each residual is predicted from the one before
    spare_share: float  # of the rows, after those that the form and its constants could absorb
    telling_share: float = 1.0  # of the rows: less where a few rough spells make up most of the loss


class Assessor:
    def __init__(self, formulation: Formulation, extra_length: Callable[[Node], float] = lambda tree: 0.0) -> None:
        self._extra_length = extra_length
        self.formulation, self._objective = formulation, formulation.objective
        self.problem = problem = self._objective.problem
        self._floor = max(problem.tidy_exact_loss, problem.resolved_loss)
        self.is_blurred = problem.resolved_loss > problem.tidy_exact_loss  # the target has errors of known size
        self.loss = lru_cache(maxsize=512)(self._relative_loss)
        self._later_error = lru_cache(maxsize=512)(self._error_after_refit)
        self._sifted = lru_cache(maxsize=512)(self._sift)
        self._swept = {name for name, column in problem.sample.columns.items() if is_swept(column)}
        self.order_matters = order_matters(problem)
        self.evidence = lru_cache(maxsize=512)(self._weigh)

    def _relative_loss(self, model: Model) -> float:
        objective = self._objective
        error = model.training.rmse / self.problem.spread if objective.is_plain else objective.error(model.tree)
        return max(min(error * error, 1e300), self._floor) if math.isfinite(error) else math.inf

    def _sift(self, model: Model) -> Sifted:
        return sift(self._objective.residuals(model.tree) / self.problem.spread, self._floor)

    def is_exact(self, model: Model) -> bool:
        """Or as close as the target itself is known."""
        return (
            self._sifted(model).kept_loss if self._objective.noise.allows_outliers else self.loss(model)
        ) <= self._floor

    def fits_better(self, model: Model, other: Model) -> bool:
        """By enough to list it. Beside the errors of outliers, even the step to an exact fit can look like nothing."""
        if self._objective.noise.allows_outliers and self.loss(model) < self.loss(other):
            return min(self._sifted(model).loss / self._sifted(other).loss, self.loss(model) / self.loss(other)) < _GAIN
        return self.loss(model) < _GAIN * self.loss(other)

    def outlier_count(self, model: Model) -> int:
        return self.problem.row_count - len(self._sifted(model).kept) if self._objective.noise.allows_outliers else 0

    def margin(self, holder: Model, challenger: Model) -> float:
        """By how many nats the challenger is better supported. Negative if it is not."""
        old, new, dataset = self.evidence(holder), self.evidence(challenger), self.formulation.dataset
        if dataset.task.own_lags.intersection(variables(challenger.tree)).difference(variables(holder.tree)):
            # Errors that run on are no excuse for ignoring a lag: they are just what it is there to foresee.
            old = replace(old, correlation=new.correlation, step_share=new.step_share)
        # A model that removes little of the error has probably just bent to it, and so understates its correlation.
        doubt = min(new.loss / old.loss, 1.0) ** (0.3 if new.correlation else 1 / 2)
        rows = self.independent_rows(new.correlation + doubt * max(old.correlation - new.correlation, 0.0))
        gain = math.log(old.loss / new.loss)
        # The holder may also plead that its errors just drift: then only what each row adds to the last counts.
        gain_in_steps = gain + math.log(old.step_share / new.step_share)
        plea = max(self.problem.row_count * gain_in_steps, self.independent_rows(old.correlation) * gain)
        most_rows = _MOST_ROWS_NEAR_RESOLUTION if old.loss <= self.problem.nearly_resolved_loss else _MOST_ROWS
        saved = min(min(rows, most_rows) * gain, plea) * new.spare_share * old.telling_share / 2
        spent = new.length - old.length
        if old.correlation and not variables(holder.tree) and not self._swept.intersection(variables(challenger.tree)):
            spent = max(spent, _LEAST_PROOF_AGAINST_DRIFT)
        if (
            saved > spent
            and new.correlation > _STILL_DRIFTING
            and dataset.time is not None
            and dataset.task.fits_target
        ):
            # Errors that drift can be bent to, and what was only bent to fails as time goes on.
            return saved - spent if self._later_error(challenger) < self._later_error(holder) else -math.inf
        return saved - spent

    def _error_after_refit(self, model: Model) -> float:
        """On the last training rows, once its constants have been fitted to the earlier ones alone."""
        problem = self.problem.sample
        assert self.formulation.dataset.time
        rows = np.arange(problem.row_count)[:: direction(self.formulation.dataset.time) or 1]
        earlier, later = np.split(rows, [round(_EARLIER_SHARE * len(rows))])
        fit = problem.on_rows(earlier).fit(self._objective.compared(model.tree), steps=15)
        error = root_mean_square(problem.on_rows(later).residuals(fit.tree))
        return error if math.isfinite(error) else math.inf

    def independent_rows(self, correlation: float) -> float:
        """How many rows with independent errors would say as much as these do."""
        count = self.problem.row_count
        return max(count * (1 - correlation) / (1 + correlation), min(_FEWEST_ROWS, count))

    def _weigh(self, model: Model) -> Evidence:
        problem, constants = self.problem, len(free_constants(model.tree))
        count = problem.row_count
        length = description_length(model.tree, problem.sample.columns, min(count, _MOST_ROWS))
        length += self._extra_length(model.tree)
        spare_share = max(count - constants - size(model.tree) / 3, 0.0) / count
        loss = self._sifted(model).loss if self._objective.noise.allows_outliers else self.loss(model)
        is_rounding = self.is_exact(model) and not self.is_blurred
        if is_rounding or isinstance(self.formulation, EquationFormulation):
            return Evidence(loss, length, 0.0, 1.0, spare_share)
        correlation, step_share, telling_share = 0.0, 1.0, 1.0
        if self.order_matters:
            residuals = self.formulation.training_residuals(model.tree, 5 * SAMPLE_ROWS)
            if self._objective.noise.allows_outliers:
                residuals = residuals[self._sifted(model).kept]
            residuals = residuals / (root_mean_square(residuals) or 1.0)
            correlation, step_share = serial_dependence(residuals - residuals.mean(), constants)
            if self.formulation.task.can_forecast:
                telling_share = calm_share(residuals)
        return Evidence(loss * self._optimism(model), length, correlation, step_share, spare_share, telling_share)

    def _optimism(self, model: Model) -> float:
        """How much larger the loss is when each row is predicted without itself, beyond what any fit would show.

        It is large where a constant serves only to pass through a few odd rows.
        """
        sample, tree = self.problem.sample, self._objective.compared(model.tree)
        if not self.formulation.task.fits_target or self.problem.has_classes or not free_constants(tree):
            return 1.0
        if self._objective.noise.allows_outliers:
            sample = self.problem.on_rows(self._sifted(model).kept).sample
        leverages, residuals = sample.leverages(tree), sample.residuals(tree)
        squares = np.square(residuals / (root_mean_square(residuals) or 1.0))
        inflation = np.square((1 - min(leverages.mean(), 0.99)) / np.maximum(1 - leverages, 1e-6))
        return max(float(squares @ inflation / squares.sum()), 1.0) if squares.any() else 1.0
