"""The best model of each size, and the one to recommend.

Models are compared by description length, on the training rows alone: a model is better supported than another if its
closer fit saves more than its formula costs.
"""

import math
import statistics
from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache, reduce
from itertools import groupby

import numpy as np

from gpstudio.analysis.description_length import description_length
from gpstudio.arrays import root_mean_square
from gpstudio.data.time_order import direction
from gpstudio.expression.tree import free_constants, size, variables
from gpstudio.kernels.evaluation import jacobian
from gpstudio.problem.outliers import Sifted, sift
from gpstudio.problem.question import Question
from gpstudio.problem.questions import EquationQuestion
from gpstudio.problem.regression import SAMPLE_ROWS, Problem
from gpstudio.search.constraints.settings import NO_CONSTRAINTS, Constraints
from gpstudio.search.results import Model
from gpstudio.wording import counted

# Beyond this many rows, gains too small to matter would count as proven.
_MOST_ROWS = 1000
_MOST_ROWS_NEAR_RESOLUTION = 100  # a target's own error is partly smooth, and a formula can follow that part
_FEWEST_ROWS = 3.0
_LEAST_PROOF_AGAINST_DRIFT = 4.0  # nats: any two drifting series look a little alike
_FEWEST_ROWS_FOR_ORDER = 12
_STILL_DRIFTING = 0.5  # a correlation of neighbouring residuals
_EARLIER_SHARE = 0.7


@dataclass(frozen=True)
class _Evidence:
    loss: float  # as expected on a new row
    length: float  # of the formula, in nats
    correlation: float  # of neighbouring residuals
    step_share: float  # of the loss, that remains when each residual is predicted from the one before
    spare_share: float  # of the rows, after those that the form and its constants could absorb
    telling_share: float = 1.0  # of the rows: less where a few rough spells make up most of the loss


class Assessor:
    def __init__(self, question: Question, constraints: Constraints = NO_CONSTRAINTS) -> None:
        self._constraints = constraints
        self._question, self._objective = question, question.objective
        self._problem = problem = self._objective.problem
        self._floor = max(problem.tidy_exact_loss, problem.resolved_loss)
        self._loss = lru_cache(maxsize=512)(self._relative_loss)
        self._later_error = lru_cache(maxsize=512)(self._error_after_refit)
        self._sifted = lru_cache(maxsize=512)(self._sift)
        self._swept = {name for name, column in problem.sample.columns.items() if _is_swept(column)}
        self._order_matters = _order_matters(problem)
        self._evidence = lru_cache(maxsize=512)(self._weigh)

    def front(self, models: Iterable[Model]) -> tuple[Model, ...]:
        """By rising size, each model fitting better than the one before. Within a size, the best supported wins."""
        defined = [
            model for model in models if math.isfinite(model.training.error) and math.isfinite(self._loss(model))
        ]
        defined.sort(key=lambda model: (model.complexity, self._evidence(model).length))
        front: list[Model] = []
        for _, group in groupby(defined, key=lambda model: model.complexity):
            better = [model for model in group if not front or self._loss(model) < 0.9999 * self._loss(front[-1])]
            if better:
                front.append(reduce(self._better_supported, better))
        return tuple(front)

    def recommend(self, front: tuple[Model, ...]) -> tuple[Model | None, str]:
        """The simplest model that the data supports, and a sentence on why."""
        sound = [model for model in front if model.flaw is None]
        if not sound:
            return (front[0], "Every model found so far has a flaw. This is the simplest.") if front else (None, "")
        held = 0
        for place, challenger in enumerate(sound[1:], 1):
            # With drifting errors, beating the holder is not yet beating those that lost to it.
            rivals = sound[held : place if self._order_matters else held + 1]
            if all(self._better_supported(rival, challenger) is challenger for rival in rivals):
                held = place
        choice = sound[held]
        return choice, self._reason(choice, front[front.index(choice) + 1 :])

    def _relative_loss(self, model: Model) -> float:
        objective = self._objective
        error = model.training.rmse / self._problem.spread if objective.is_plain else objective.error(model.tree)
        return max(min(error * error, 1e300), self._floor) if math.isfinite(error) else math.inf

    def _sift(self, model: Model) -> Sifted:
        return sift(self._objective.residuals(model.tree) / self._problem.spread, self._floor)

    def _is_exact(self, model: Model) -> bool:
        """Or as close as the target itself is known."""
        return (self._sifted(model).kept_loss if self._objective.allows_outliers else self._loss(model)) <= self._floor

    def _better_supported(self, holder: Model, challenger: Model) -> Model:
        old, new, dataset = self._evidence(holder), self._evidence(challenger), self._question.dataset
        # A model that removes little of the error has probably just bent to it, and so understates its correlation.
        doubt = min(new.loss / old.loss, 1.0) ** (0.3 if new.correlation else 1 / 2)
        rows = self._independent_rows(new.correlation + doubt * max(old.correlation - new.correlation, 0.0))
        gain = math.log(old.loss / new.loss)
        # The holder may also plead that its errors just drift: then only what each row adds to the last counts.
        gain_in_steps = gain + math.log(old.step_share / new.step_share)
        plea = max(self._problem.row_count * gain_in_steps, self._independent_rows(old.correlation) * gain)
        most_rows = _MOST_ROWS_NEAR_RESOLUTION if old.loss <= self._problem.nearly_resolved_loss else _MOST_ROWS
        saved = min(min(rows, most_rows) * gain, plea) * new.spare_share * old.telling_share / 2
        spent = new.length - old.length
        if old.correlation and not variables(holder.tree) and not self._swept.intersection(variables(challenger.tree)):
            spent = max(spent, _LEAST_PROOF_AGAINST_DRIFT)
        if saved > spent and new.correlation > _STILL_DRIFTING and dataset.time is not None and not dataset.goal:
            # Errors that drift can be bent to, and what was only bent to fails as time goes on.
            return challenger if self._later_error(challenger) < self._later_error(holder) else holder
        return challenger if saved > spent else holder

    def _error_after_refit(self, model: Model) -> float:
        """On the last training rows, once its constants have been fitted to the earlier ones alone."""
        problem = self._problem.sample
        assert self._question.dataset.time
        rows = np.arange(problem.row_count)[:: direction(self._question.dataset.time) or 1]
        earlier, later = np.split(rows, [round(_EARLIER_SHARE * len(rows))])
        fit = problem.on_rows(earlier).fit(self._objective.compared(model.tree), steps=15)
        error = root_mean_square(problem.on_rows(later).residuals(fit.tree))
        return error if math.isfinite(error) else math.inf

    def _independent_rows(self, correlation: float) -> float:
        """How many rows with independent errors would say as much as these do."""
        count = self._problem.row_count
        return max(count * (1 - correlation) / (1 + correlation), min(_FEWEST_ROWS, count))

    def _weigh(self, model: Model) -> _Evidence:
        problem, constants = self._problem, len(free_constants(model.tree))
        count = problem.row_count
        length = description_length(model.tree, problem.sample.columns, min(count, _MOST_ROWS))
        length += self._constraints.extra_length(model.tree)
        spare_share = max(count - constants - size(model.tree) / 3, 0.0) / count
        loss = self._sifted(model).loss if self._objective.allows_outliers else self._loss(model)
        is_rounding = self._is_exact(model) and self._floor == problem.tidy_exact_loss
        if is_rounding or isinstance(self._question, EquationQuestion):
            return _Evidence(loss, length, 0.0, 1.0, spare_share)
        correlation, step_share, telling_share = 0.0, 1.0, 1.0
        if self._order_matters:
            residuals = self._question.training_residuals(model.tree, 5 * SAMPLE_ROWS)
            if self._objective.allows_outliers:
                residuals = residuals[self._sifted(model).kept]
            residuals = residuals / (root_mean_square(residuals) or 1.0)
            correlation, step_share = _serial_dependence(residuals - residuals.mean(), constants)
            if self._question.dataset.is_forecast:
                telling_share = _calm_share(residuals)
        return _Evidence(loss * self._optimism(model), length, correlation, step_share, spare_share, telling_share)

    def _optimism(self, model: Model) -> float:
        """How much larger the loss is when each row is predicted without itself, beyond what any fit would show.

        It is large where a constant serves only to pass through a few odd rows.
        """
        sample, tree = self._problem.sample, self._objective.compared(model.tree)
        if self._question.dataset.goal or self._objective.loss == "log-loss" or not free_constants(tree):
            return 1.0
        if self._objective.allows_outliers:
            sample = self._problem.on_rows(self._sifted(model).kept).sample
        slopes = sample.weighted(jacobian(tree, sample.columns, sample.row_count).T).T
        largest = np.abs(slopes).max(axis=0)
        leverages = np.square(np.linalg.qr(slopes / np.where(largest > 0, largest, 1.0))[0]).sum(axis=1)
        residuals = sample.residuals(tree)
        squares = np.square(residuals / (root_mean_square(residuals) or 1.0))
        inflation = np.square((1 - min(leverages.mean(), 0.99)) / np.maximum(1 - leverages, 1e-6))
        return max(float(squares @ inflation / squares.sum()), 1.0) if squares.any() else 1.0

    def _reason(self, choice: Model, larger: tuple[Model, ...]) -> str:
        wild = self._problem.row_count - len(self._sifted(choice).kept) if self._objective.allows_outliers else 0
        if self._is_exact(choice):
            how = "exactly" if self._floor == self._problem.tidy_exact_loss else "as closely as the target is known"
            exceptions = f", but for {counted(wild, 'outlier')}" if wild else ""
            return f"It is the simplest model found that fits the training rows {how}{exceptions}."
        count, rows = self._problem.row_count, self._independent_rows(self._evidence(choice).correlation)
        caveat = f" Errors run on from row to row, so {count:,} rows count as about {rows:,.0f}." * (rows < count / 2)
        if not variables(choice.tree) and larger and all(model.flaw for model in larger):
            return "Every model that beats a constant has a pole or an undefined row, so none can be trusted."
        if not variables(choice.tree) and self._question.dataset.goal is None:
            return "No reliable relation was found: no model beats a constant by more than chance would." + caveat
        if not larger:
            return "It fits best, and by enough to be worth its size." + caveat
        if all(model.flaw for model in larger):
            return "It fits best among the models that have no pole or undefined row." + caveat
        return "It is the simplest model that the data supports: larger ones gain too little for their size." + caveat


def _is_sorted(column: np.ndarray) -> bool:
    steps = np.sign(np.diff(column))
    return bool(abs(steps.sum()) > 0.8 * np.count_nonzero(steps) > 10)


def _is_swept(column: np.ndarray) -> bool:
    """Whether it mostly runs one way, as time or a swept setting does, and so is no random drift."""
    ranks = np.unique(column, return_inverse=True)[1].tolist()
    return max(ranks) > 10 and abs(statistics.correlation(ranks, range(len(ranks)))) > 0.93


def _order_matters(problem: Problem) -> bool:
    """Drifting errors can pass for a relation only if some input drifts too, and not just by a sort on the target."""

    inputs = [column[: 5 * SAMPLE_ROWS] for column in problem.columns.values() if column.min() < column.max()]
    if problem.row_count < _FEWEST_ROWS_FOR_ORDER:
        return False
    steps = np.diff(problem.target)
    if (steps.min() >= 0 or steps.max() <= 0) and not any(map(_is_sorted, inputs)):
        return False
    return any(root_mean_square(np.diff(column)) < root_mean_square(column - column.mean()) for column in inputs)


def _calm_share(residuals: np.ndarray) -> float:
    """One if the size of an error says nothing about its neighbours'. Shocks that come in bursts make it less."""
    squares = np.square(residuals)  # their mean is one
    return 1 / max(float(np.mean([(squares[gap:] * squares[:-gap]).mean() for gap in (1, 2, 3)])), 1.0)


def _serial_dependence(residuals: np.ndarray, constants: int) -> tuple[float, float]:
    """The correlation of neighbours, taken for zero unless it is clearly positive, and the share of the steps."""
    count = len(residuals)
    correlation = float(residuals[1:] @ residuals[:-1]) / max(float(residuals @ residuals), 1e-300)
    if correlation < 2 / math.sqrt(count):
        return 0.0, 1.0
    steps = residuals[1:] - correlation * residuals[:-1]
    step_share = max(float(steps @ steps) / float(residuals @ residuals), 1e-300)
    # Fitting soaks up slow errors, so the residuals look less correlated than the errors are.
    return min(correlation + (1 + 3 * correlation) * (1 + constants) / (2 * count), 1.0), step_share
