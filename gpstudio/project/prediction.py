"""A run's model, applied to a new table."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.analysis.ranges import outside_training_range
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.reading import Reader
from gpstudio.data.reshaping import stacked_like
from gpstudio.data.steps.kinds import AcrossRows
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import group_constants, has_unknown_group, needed_columns
from gpstudio.kernels.evaluation import evaluate
from gpstudio.project.project import RunRecord
from gpstudio.task.gaps import GapFill, before_fills
from gpstudio.task.matching import counterpart
from gpstudio.task.new_rows import matched_columns, prediction_columns
from gpstudio.wording import counted

# The predictions, those with their bands, or the input that gives each value of the target.
Wanted = Literal["values", "intervals", "inverse"]

_NO_PREDICTION = "No prediction, since an input is missing or the model is undefined"
_NO_INVERSE = "No answer, since the value is missing or the curve does not take it exactly once"


@dataclass(frozen=True, eq=False)
class Prediction:
    values: FloatArray  # of the first model; NaN where it is undefined or an input is missing
    outside_range: BoolArray  # some input lies beyond what its model was fitted on
    unknown: BoolArray  # some model has no value
    table: Table  # the new table, then the flags, and the predictions last
    added: int  # how many columns that is, beyond the new table's own
    unknown_group: BoolArray  # the row got the typical curve
    is_inverse: bool = False
    remarks: tuple[str, ...] = ()  # on the bands

    @property
    def notes(self) -> tuple[Note, ...]:
        """How the new table was understood."""
        return self.table.notes

    @property
    def cautions(self) -> list[str]:
        counts = {
            "Outside the training range": self.outside_range.sum(),
            "Given the typical curve, since the group is unknown": self.unknown_group.sum(),
            _NO_INVERSE if self.is_inverse else _NO_PREDICTION: self.unknown.sum(),
        }
        rows = counted(len(self.values), "row")
        return [*(f"{what}: {count:,} of {rows}." for what, count in counts.items() if count), *self.remarks]


def predict(run: RunRecord, models: Sequence[Model], new_table: Table, wanted: Wanted = "values") -> Prediction:
    """Takes a model for each equation. Columns are matched by name, and prepared as they were for the run."""
    return _predicted(run, models, new_table, new_table, np.ones(new_table.row_count, dtype=bool), wanted)


def predict_file(run: RunRecord, models: Sequence[Model], reader: Reader, wanted: Wanted = "values") -> Prediction:
    """The file is read as the training table was, and comes back with every row and cell as it is written."""
    written = reader.read_as_written([column.label for table in run.table.lineage for column in table.columns])
    written = stacked_like(run.table, written)
    notes = list(written.cells.notes)
    found = matched_columns(
        written.cells, run.recipe, run.table, before_fills(_needed(run, models, wanted), _fills(run))
    )
    read = [
        written.read_like(_with_date_order(known, run.table), new.identifier, notes) for known, new in found.items()
    ]
    # A company may be called Total. Whatever has all the inputs is predicted, even if a search would skip it.
    is_complete = np.all([~np.isnan(column.values) for column in read], axis=0) & bool(read)
    rows = written.is_data | (is_complete & ~written.is_misshapen)
    # The times put lags in order, though the model may not use them.
    for known in (*_times(run), *([run.table[run.recipe.group]] if run.recipe.group else ())):
        if known.identifier not in {one.identifier for one in found} and (
            new := counterpart(known, run.table, written.cells)
        ):
            read.append(written.read_like(_with_date_order(known, run.table), new.identifier, notes))
    columns = {column.identifier: column for column in (*written.cells.columns, *read)}
    inputs = Table(tuple(replace(column, values=column.values[rows]) for column in columns.values()), reader.name)
    return _predicted(run, models, replace(written.shown, notes=tuple(notes)), inputs, rows, wanted)


def _fills(run: RunRecord) -> tuple[GapFill, ...]:
    return run.equations[0].dataset.fills


def _times(run: RunRecord) -> list[Column]:
    if order := run.recipe.row_order:
        return [run.table[name] for name in order.time]
    looks_across = any(isinstance(step, AcrossRows) for step in run.recipe.steps)
    return [time] if looks_across and (time := time_column(run.table)) else []


def _needed(run: RunRecord, models: Sequence[Model], wanted: Wanted) -> set[str]:
    if wanted == "intervals" and run.task.is_implicit:
        raise InputError("A law with no target predicts no measurement, so it has no band.")
    if wanted == "inverse":
        if run.is_system or run.task.has_classes or not run.task.fits_target:
            raise InputError("The inverse needs one curve that is fitted to a measured target.")
        return {run.recipe.target, *[GROUP] * bool(group_constants(models[0].tree))}
    return {name for model in models for name in needed_columns(model.tree)}


def _with_date_order(known: Column, training: Table) -> Column:
    """A project of format 1 has the order only in its notes."""
    pattern = rf"{re.escape(known.label)}: dates such as .* were read (day|month)-first"
    said = next(filter(None, (re.match(pattern, note.text) for note in training.notes)), None)
    if known.kind is not Kind.DATE or known.date_order or not said:
        return known
    return replace(known, date_order="day-first" if said[1] == "day" else "month-first")


def _predicted(
    run: RunRecord, models: Sequence[Model], shown: Table, inputs: Table, rows: BoolArray, wanted: Wanted
) -> Prediction:
    """`inputs` holds those `rows` of the table that is `shown`."""
    notes, count = list(shown.notes), inputs.row_count
    columns = prediction_columns(inputs, run.recipe, run.table, _needed(run, models, wanted), notes, _fills(run))
    outside, predicted, edges, remarks = np.zeros(len(rows), dtype=bool), [], [], []

    def column(label: str, values: FloatArray) -> Column:
        spread = np.full(len(rows), np.nan)
        spread[rows] = values
        return Column(label, "", spread)

    for equation, model in zip(run.equations, models, strict=True):
        dataset, at, band = equation.dataset, columns, None
        if wanted == "inverse":
            from gpstudio.inference.calibration import calibrate

            name, values, band = calibrate(equation.result(model).fitted, columns, count)
            outcome, at = dataset.labels[name], {**columns, name: values}
        else:
            outcome, values = dataset.outcome, evaluate(model.tree, columns, count)
        if wanted == "intervals":
            band = equation.result(model).fitted.prediction_band(columns, count)
        outside[rows] |= outside_training_range(model, dataset, at, count)
        predicted.append(column(f"predicted {outcome}", values))
        if band:
            edges += [column(f"{outcome} {side} 95%", edge) for side, edge in band._asdict().items()]
            if np.isnan(band.lower).all() and not np.isnan(values).all():
                remarks.append(equation.result(model).fitted.linear.warning or "The band is unknown for these rows.")
    added: tuple[Column, ...] = (
        Column("outside training range", "", np.where(rows, outside, np.nan)),
        *edges,
        *predicted,
    )
    strangers = np.zeros(len(rows), dtype=bool)
    if GROUP in columns:
        strangers[rows] = has_unknown_group(models[0].tree, columns, count)
        added = (Column("unknown group", "", np.where(rows, strangers, np.nan)), *added)
    table = Table.from_columns([*shown.columns, *added], shown.name, notes)
    is_blank = ~rows & np.all([np.isnan(column.values) for column in shown.columns], axis=0)
    unknown = np.any([np.isnan(column.values) for column in predicted], axis=0) & ~is_blank
    return Prediction(
        predicted[0].values, outside, unknown, table, len(added), strangers, wanted == "inverse", tuple(remarks)
    )
