"""Residuals against the noise that was learnt for each row, and which rows a fit set aside."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from gpstudio.analysis.metrics import Metrics, Observations
from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.errors import InputError
from gpstudio.fitting.objective import Objective
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset


@dataclass(frozen=True, eq=False)
class StandardisedResiduals:
    """One value for every row, held out or not."""

    scores: FloatArray  # in standard deviations of the row's noise
    set_aside: BoolArray

    @property
    def outliers(self) -> BoolArray:
        """The rows that were set aside, and the held-out ones that lie as far off."""
        return np.abs(self.scores) >= np.abs(self.scores[self.set_aside]).min(initial=np.inf)


def standardised_residuals(model: Model, dataset: Dataset) -> StandardisedResiduals | None:
    """None if the fit took every row, and each with the weight that the user gave it."""
    if not model.noise or model.noise.is_plain or not (objective := _on_every_row(dataset)):
        return None
    objective = objective.under(replace(model.noise, outliers=0))
    with np.errstate(all="ignore"):
        scores = objective.noise.whitened(objective.fitted(model.tree)).residuals
    fitted = np.flatnonzero(~dataset.held_out | model.fitted_on_all_rows)
    wildest_first = fitted[np.argsort(-np.abs(scores[fitted]))]
    outliers, kept = np.split(wildest_first, [model.noise.outliers])
    scale = root_mean_square(scores[kept]) if len(kept) else 0.0
    return StandardisedResiduals(scores / (scale or 1.0), np.isin(np.arange(dataset.row_count), outliers))


def scored_without_outliers(models: Sequence[Model], judge: Model, dataset: Dataset) -> list[Model] | None:
    """The models, all measured on the rows that `judge` takes for ordinary. None if it set none aside."""
    if not (judge.outliers and (standardised := standardised_residuals(judge, dataset))):
        return None

    def measured(model: Model, among: BoolArray) -> Metrics | None:
        rows = np.flatnonzero(among & ~standardised.outliers)
        predicted = evaluate(model.tree, dataset.columns, dataset.row_count)[rows]
        return Observations.of(dataset, rows).measure(predicted) if len(rows) else None

    return [
        replace(
            model,
            training=measured(model, ~dataset.held_out | model.fitted_on_all_rows) or model.training,
            held_out=model.held_out and measured(model, dataset.held_out),
        )
        for model in models
    ]


@lru_cache(maxsize=1)
def _on_every_row(dataset: Dataset) -> Objective | None:
    if not (dataset.task.fits_target and dataset.task.noise.is_learnt):
        return None
    try:
        return Objective.of(dataset, with_held_out=True, most_rows=dataset.row_count)
    except InputError:  # the left side of the target line is undefined on a held-out row
        return None
