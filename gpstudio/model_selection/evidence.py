"""One score for every formula: the negative logarithm of its posterior probability, in nats.

It is the sum of how unlikely the data is under the formula's best constants, how finely those have to be tuned (the
Occam factor of Laplace's approximation), and how unlikely its form was beforehand.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.tree import Node, free_constants, variables
from gpstudio.fitting.formulations.goals import IndirectFormulation
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.noise_learning import likelihood_at
from gpstudio.fitting.objective import Objective
from gpstudio.kernels.evaluation import jacobian
from gpstudio.model_selection.description_length import description_length
from gpstudio.model_selection.extrapolation import Surroundings
from gpstudio.model_selection.pooling import pooled_occam_cost
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.noise.likelihood import Likelihood

PRIOR_WIDTH = 3.0  # of a constant, as a multiple of its size
LEAST_COST = 2.5  # of a constant, so that one that the data puts near zero is not free
KNOWN_CURVE = 1.0  # that the answer is one of them at all
_COST_OF_A_TERM = 8.0  # roughly; it turns the tolerance into a number of rows
_FEWEST_STRIDES = 10
_MOST_ROWS_OF_AN_ESTIMATE = 300  # a derivative's errors are partly smooth, and a formula can follow that part


@dataclass(frozen=True)
class Evidence:
    misfit: float = math.inf
    occam: float = 0.0
    form: float = 0.0
    blow_up: float = 0.0
    noise: NoiseEstimate = field(default_factory=NoiseEstimate)
    is_exact: bool = False  # on every row but the outliers, to the last digits of a double
    memory: float = 1.0  # see `Likelihood`

    @property
    def score(self) -> float:
        return self.misfit + self.occam + self.form + self.blow_up


class Assessor:
    """It sees the training rows alone."""

    def __init__(
        self,
        formulation: Formulation,
        tolerance: float = 0.0,
        extra_length: Callable[[Node], float] = lambda _: 0.0,
        on_sample: bool = False,
        stride: int = 1,
        has_outliers: bool = True,
    ) -> None:
        """With a stride, the likelihood is the mean of those of every so many rows (a composite likelihood).

        Among so few rows, a whole stretch that a formula misses would pass for outliers, unless there are none.
        """
        self.formulation, self._extra_length = formulation, extra_length
        self._sample = self._objective = _strided(formulation.sample_objective, stride, has_outliers)
        if not on_sample and formulation.objective is not formulation.sample_objective:
            self._objective = _strided(formulation.objective, stride, has_outliers)
        self.problem = problem = self._objective.problem
        # Past so many rows, the likelihood is tempered, so that a term under the tolerance never pays for itself.
        most_rows = 2 * _COST_OF_A_TERM / max(tolerance, 1e-9) ** 2
        self.applies_tolerance = most_rows < problem.row_count / stride and not problem.resolution
        most_rows = min(most_rows, _MOST_ROWS_OF_AN_ESTIMATE) if problem.resolution else most_rows
        self._counted_rows = min(problem.row_count / stride, most_rows)
        self._surroundings = Surroundings(self._sample.problem.sample) if formulation.task.fits_target else None
        self.evidence = lru_cache(maxsize=1024)(self._weigh)

    def stride_for(self, best: Evidence) -> int:
        """How far apart rows must be to count, if the best formula's errors wander smoothly.

        From one row to the next, such errors reward whichever formula is smoothest, however far off it lies.
        """
        if best.noise.is_rounding:
            return 1
        count = self.problem.row_count
        return max(math.floor(min(best.memory, math.sqrt(count), count / _FEWEST_STRIDES) + 1e-9), 1)

    def _weigh(self, tree: Node, curve_prior: float | None = None, is_additive: bool = False) -> Evidence:
        """`curve_prior` is the code length of a known curve among the others, if the tree is one."""
        objective, count = self._objective, self.problem.row_count
        form = description_length(tree, self.problem.sample.columns)
        form = (form if curve_prior is None else min(form, KNOWN_CURVE + curve_prior)) + self._extra_length(tree)
        if isinstance(self.formulation, IndirectFormulation):
            return self._weigh_indirectly(tree, self.formulation.training_values(tree), form)
        if (on_sample := likelihood_at(self._sample, tree)) is None:
            return Evidence()
        is_exact = self._is_exact(tree, on_sample)
        on_all: Likelihood | None = on_sample
        if is_exact:
            on_sample, on_all = _as_exact(self._sample, tree, on_sample), None
        elif self._sample is not objective and not (on_all := likelihood_at(objective.under(on_sample.estimate), tree)):
            return Evidence()
        sample_rows = self._sample.problem.row_count
        misfit = on_all.cost / count if on_all else on_sample.cost / sample_rows
        slopes = jacobian(self._sample.linked(tree), self._sample.problem.columns, sample_rows)
        # A known curve's constants have a meaning. However large they are, as in years, the data is of its own size.
        reach = None if curve_prior is None else self._sample.noise.target / self._sample.noise.spread
        occam = _occam_cost(tree, slopes, self._sample.noise.spread, on_sample, self._counted_rows / sample_rows, reach)
        if is_additive and not is_exact:
            occam = pooled_occam_cost(tree, slopes / self._sample.noise.spread, on_sample, self._counted_rows)
        blow_up = (
            self._surroundings.penalty(self._sample.compared(tree), self._counted_rows)
            if self._surroundings and not is_exact
            else 0.0
        )
        likelihood = on_all or on_sample
        return Evidence(
            misfit * self._counted_rows, occam, form, blow_up, likelihood.estimate, is_exact, likelihood.memory
        )

    def _is_exact(self, tree: Node, likelihood: Likelihood) -> bool:
        problem = self._sample.problem
        error = root_mean_square(self._sample.residuals(tree)[likelihood.kept]) / self._sample.noise.spread
        return not problem.has_classes and error <= math.sqrt(problem.tidy_exact_loss)

    def _weigh_indirectly(self, tree: Node, values: FloatArray, form: float) -> Evidence:
        """With no derivatives to hand, a constant costs what it does in the Bayesian information criterion."""
        if not np.isfinite(values).all():
            return Evidence()
        noise = self._objective.noise
        if self.formulation.task.equation:  # its rows are those of the residual
            noise = replace(noise, target=np.zeros(len(values)))
        is_exact = root_mean_square(values - noise.target) <= noise.spread * math.sqrt(self.problem.tidy_exact_loss)
        likelihood = noise.likelihood(noise.target if is_exact else values)
        occam = len(free_constants(tree)) * (1 + math.log(self._counted_rows) / 2)
        misfit = likelihood.cost * self._counted_rows / self.problem.row_count
        return Evidence(misfit, occam, form, 0.0, likelihood.estimate, is_exact, likelihood.memory)


def _strided(objective: Objective, stride: int, has_outliers: bool) -> Objective:
    orders = tuple(order.strided(stride) for order in objective.noise.orders)
    noise = replace(objective.noise, orders=orders, is_clean=not has_outliers)
    return objective if stride == 1 else replace(objective, noise=noise)


def _as_exact(objective: Objective, tree: Node, likelihood: Likelihood) -> Likelihood:
    """An exact fit shows that the values were not rounded. Its last digits are luck, so all such fits tie."""
    noise = replace(objective.noise, rounding=None)
    fitted = np.where(likelihood.kept, noise.target, objective.fitted(tree))
    return noise.likelihood(fitted, is_constant=not variables(tree))


@np.errstate(over="ignore")
def _occam_cost(
    tree: Node, slopes: FloatArray, spread: float, likelihood: Likelihood, rows_per_row: float, reach: FloatArray | None
) -> float:
    """How much narrower the data makes the constants than they were beforehand, when only their sizes were known.

    Constants that nearly cancel, or that place a spike or a fast wave, must be tuned finely and so cost the most.
    `reach` is the most by which any constant was expected to move the model.
    """
    widths = PRIOR_WIDTH * np.abs([constant.value for constant in free_constants(tree)])
    if not len(widths):
        return 0.0
    with np.errstate(all="ignore"):
        whitened = np.nan_to_num(likelihood.whiten(slopes * widths / spread), posinf=1e100, neginf=-1e100).clip(
            -1e100, 1e100
        )
    information = rows_per_row * np.square(np.linalg.svd(whitened, compute_uv=False))
    if reach is not None:
        sizes = (reach / likelihood.deviations)[likelihood.kept]
        information = np.minimum(information, rows_per_row * PRIOR_WIDTH**2 * (sizes @ sizes) / likelihood.variance)
    # The residuals understate the noise, as each constant that the data determines has used up one row.
    rows = rows_per_row * int(likelihood.kept.sum())
    inflation = rows / max(rows - float(np.sum(information / (1 + information))), 0.5) if likelihood.has_scale else 1.0
    narrowing = float(np.log1p(np.maximum(information / inflation, math.exp(2 * LEAST_COST))).sum())
    return (narrowing + rows * (math.log(inflation) + 1 / inflation - 1)) / 2
