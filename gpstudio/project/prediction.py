"""A run's model, applied to a new table."""

from dataclasses import dataclass, replace

import numpy as np

from gpstudio.analysis.ranges import outside_training_range
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.preparing import prediction_columns
from gpstudio.data.table import Column, Table
from gpstudio.expression.tree import variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.project.project import RunRecord
from gpstudio.search.results import Model
from gpstudio.wording import counted


@dataclass(frozen=True, eq=False)
class Prediction:
    values: FloatArray  # NaN where the model is undefined or an input is missing
    outside_range: BoolArray  # some input lies beyond what the model was fitted on
    table: Table  # the new table, then the flags, and the predictions last

    @property
    def cautions(self) -> list[str]:
        counts = {
            "Outside the training range": self.outside_range.sum(),
            "No prediction, since an input is missing or the model is undefined": np.isnan(self.values).sum(),
        }
        return [f"{what}: {count:,} of {counted(len(self.values), 'row')}." for what, count in counts.items() if count]


def predict(run: RunRecord, model: Model, new_table: Table) -> Prediction:
    """Columns are matched by name, and prepared as they were for the run. A missing one raises InputError."""
    columns = prediction_columns(new_table, run.recipe, run.table, variables(model.tree))
    values = evaluate(model.tree, columns, new_table.row_count)
    outside = outside_training_range(model, run.dataset, columns, new_table.row_count)
    added = (
        Column("outside training range", "", outside.astype(np.float64)),
        Column(f"predicted {run.dataset.labels[run.dataset.target]}", "", values),
    )
    table = Table.from_columns([*new_table.columns, *added], new_table.name)
    return Prediction(values, outside, replace(table, notes=new_table.notes))
