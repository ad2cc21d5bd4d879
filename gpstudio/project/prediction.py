"""A run's model, applied to a new table."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.analysis.ranges import outside_training_range
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.table import Column, Table
from gpstudio.expression.tree import variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.project.project import RunRecord
from gpstudio.task.new_rows import prediction_columns
from gpstudio.wording import counted


@dataclass(frozen=True, eq=False)
class Prediction:
    values: FloatArray  # of the first model; NaN where it is undefined or an input is missing
    outside_range: BoolArray  # some input lies beyond what its model was fitted on
    unknown: BoolArray  # some model has no value
    table: Table  # the new table, then the flags, and the predictions last
    added: int  # how many columns that is, beyond the new table's own

    @property
    def cautions(self) -> list[str]:
        counts = {
            "Outside the training range": self.outside_range.sum(),
            "No prediction, since an input is missing or the model is undefined": self.unknown.sum(),
        }
        return [f"{what}: {count:,} of {counted(len(self.values), 'row')}." for what, count in counts.items() if count]


def predict(run: RunRecord, models: Sequence[Model], new_table: Table) -> Prediction:
    """Takes a model for each equation. Columns are matched by name, and prepared as they were for the run."""
    rows, needed = new_table.row_count, {name for model in models for name in variables(model.tree)}
    columns = prediction_columns(new_table, run.recipe, run.table, needed)
    outside, predicted = np.zeros(rows, dtype=bool), []
    for equation, model in zip(run.equations, models, strict=True):
        dataset = equation.dataset
        outside |= outside_training_range(model, dataset, columns, rows)
        predicted.append(Column(f"predicted {dataset.labels[dataset.target]}", "", evaluate(model.tree, columns, rows)))
    added = (Column("outside training range", "", outside.astype(np.float64)), *predicted)
    table = replace(Table.from_columns([*new_table.columns, *added], new_table.name), notes=new_table.notes)
    unknown = np.any([np.isnan(column.values) for column in predicted], axis=0)
    return Prediction(predicted[0].values, outside, unknown, table, len(added))
