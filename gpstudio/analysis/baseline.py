"""A constant and a linear model, for a formula to beat on held-out rows. They are reported, and steer no search."""

import math
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from gpstudio.analysis.metrics import Metrics, Observations
from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import variables
from gpstudio.task.dataset import Dataset

_NEWTON_STEPS = 25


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


def linear_baseline(dataset: Dataset) -> FloatArray:
    """For every row, the prediction of a linear regression on the training rows, or for two classes a logistic one.

    That has the usual ridge, a standard normal prior on each standardised input's coefficient.
    """
    from scipy.special import expit

    training = ~dataset.held_out
    inputs = np.column_stack([dataset.columns[name] for name in dataset.inputs])
    inputs = inputs / (np.abs(inputs).max(axis=0) + 1e-300)
    inputs = inputs[:, np.ptp(inputs[training], axis=0) > 0]
    design = np.column_stack([np.ones(len(inputs)), (inputs - inputs[training].mean(0)) / inputs[training].std(0)])
    seen, target = design[training], dataset.columns[dataset.target][training]
    weights = np.ones(len(target)) if dataset.weights is None else dataset.weights[training]
    weights = weights / weights.mean() / (1.0 if dataset.errors is None else np.square(dataset.errors[training]))
    if not dataset.task.has_classes:
        return design @ np.linalg.lstsq(seen * np.sqrt(weights)[:, None], target * np.sqrt(weights), rcond=1e-10)[0]
    coefficients, ridge = np.zeros(design.shape[1]), np.diag([1e-6, *[1.0] * inputs.shape[1]])
    for _ in range(_NEWTON_STEPS):
        chances = expit(seen @ coefficients)
        curvature = (seen.T * (weights * chances * (1 - chances))) @ seen + ridge
        step = np.linalg.solve(curvature, seen.T @ (weights * (target - chances)) - ridge @ coefficients)
        coefficients += step
        if np.abs(step).max() < 1e-8:
            break
    return np.asarray(expit(design @ coefficients))


def baseline_warning(model: Model, dataset: Dataset) -> str | None:
    """A sentence, if the model does worse. One that is undefined on some row has a flaw to say so."""
    own = None if model.trajectory else model.held_out  # a derivative's noise can drown any model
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
