"""Whether a model predicts the held-out rows better than a constant. It is only reported, and never steers a search."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gpstudio.analysis.metrics import Metrics, Observations
from gpstudio.analysis.model import Model
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import variables
from gpstudio.task.dataset import Dataset


@dataclass(frozen=True)
class Baseline:
    constant: float  # with the least error on the training rows
    held_out: Metrics


@lru_cache(maxsize=1)
def baseline_of(dataset: Dataset) -> Baseline | None:
    """None if no rows are held out, or if a formula's values are not the target's."""
    if not (dataset.task.fits_target and dataset.held_out.any()):
        return None
    from scipy.optimize import minimize_scalar  # SciPy is slow to import

    training, held_out = np.flatnonzero(~dataset.held_out), np.flatnonzero(dataset.held_out)
    observations, target = Observations.of(dataset, training), dataset.columns[dataset.target][training]
    low, span = float(target.min()), float(np.ptp(target))

    def relative_error(share: float) -> float:
        return observations.measure(np.full(len(training), low + share * span)).error / (span or 1.0)

    share = minimize_scalar(relative_error, bounds=(0, 1), method="bounded", options={"xatol": 1e-12}).x
    constant = low + float(share) * span
    return Baseline(constant, Observations.of(dataset, held_out).measure(np.full(len(held_out), constant)))


def baseline_warning(model: Model, dataset: Dataset) -> str | None:
    """A sentence, if the model does worse. One that is undefined on some row has a flaw to say so."""
    own = model.held_out
    if not (own and math.isfinite(own.error) and variables(model.tree) and (baseline := baseline_of(dataset))):
        return None
    # Where there are wild rows, one of them among the held-out decides the squared error by chance.
    is_down_to_outliers = model.outliers and own.mae <= baseline.held_out.mae
    if own.error <= baseline.held_out.error or is_down_to_outliers:
        return None
    figures = (own.error, baseline.held_out.error, baseline.constant)
    error, constant_error, constant = (format_number(figure, 4) for figure in figures)
    return (
        f"This model does worse on the held-out rows than a constant: {dataset.task.error_name} {error}, against "
        f"{constant_error} for always predicting {constant}. Do not rely on it."
    )
