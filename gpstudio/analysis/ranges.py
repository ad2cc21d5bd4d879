"""The rows that a model was fitted on, and how far its inputs reach there."""

from collections.abc import Mapping

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.tree import variables
from gpstudio.task.dataset import Dataset


def training_rows(model: Model, dataset: Dataset, most: int | None = None) -> tuple[dict[str, FloatArray], FloatArray]:
    """The columns that the model uses and the observed target, in row order. `most` takes a repeatable sample."""
    rows = np.arange(dataset.row_count) if model.fitted_on_all_rows else np.flatnonzero(~dataset.held_out)
    if most is not None and len(rows) > most:
        rows = np.sort(np.random.default_rng(0).choice(rows, most, replace=False))
    columns = {name: dataset.columns[name][rows] for name in variables(model.tree)}
    return columns, dataset.columns[dataset.target][rows]


def training_ranges(model: Model, dataset: Dataset) -> dict[str, tuple[float, float]]:
    """The least and greatest value of each input that the model uses."""
    columns, _ = training_rows(model, dataset)
    return {name: (float(values.min()), float(values.max())) for name, values in columns.items()}


def outside_training_range(
    model: Model, dataset: Dataset, columns: Mapping[str, FloatArray], row_count: int
) -> BoolArray:
    """Flags the rows of `columns` on which the model extrapolates in some input."""
    outside = np.zeros(row_count, dtype=bool)
    for name, (low, high) in training_ranges(model, dataset).items():
        outside |= (columns[name] < low) | (columns[name] > high)
    return outside
