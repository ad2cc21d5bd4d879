"""The selected model applied to new values: typed ones, or a file of them."""

import math
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QFormLayout, QLineEdit

from gpstudio.analysis.model import Model
from gpstudio.analysis.ranges import training_ranges
from gpstudio.charts.subject import Subject
from gpstudio.data.reading import Reader, ReadOptions
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.data.writing import save_csv
from gpstudio.errors import InputError
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import fitted_groups, group_constants
from gpstudio.expression.tree import variables
from gpstudio.project.project import EquationRecord, RunRecord
from gpstudio.task.gaps import before_fills, source_of, with_fills
from gpstudio.task.new_rows import row_inputs, row_sources
from gpstudio.ui import numbers
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.data.importer import Importer
from gpstudio.ui.dialogs import ask_where_to_save, describe
from gpstudio.ui.panels.panel import NO_MODEL, Chooser, Panel
from gpstudio.ui.widgets import STRETCH, action, column, label, row, scrolling, show_text, tool_button, tooltip
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import counted, listed, quoted

if TYPE_CHECKING:
    from gpstudio.project.prediction import Prediction, Wanted


class TypedValuesPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "From typed values")
        self.fields: dict[str, QLineEdit] = {}
        self._sources: list[Column] = []
        self._form = QFormLayout()
        self.caption, self.result = label(role="muted", wrap=True), label(role="title", wrap=True)
        self.result.setTextInteractionFlags(
            Qt.TextInteractionFlag.TextSelectableByMouse | Qt.TextInteractionFlag.TextSelectableByKeyboard
        )
        self.result.setAccessibleName("Prediction")
        self.warning = label(role="warning", wrap=True)
        self.band = label(role="muted", wrap=True)
        self.backwards = QCheckBox("Inverse")
        self.backwards.setToolTip(tooltip("Read the curve backwards: which input gives a measured value?"))
        self.backwards.toggled.connect(self.outdate)
        lines = column(self._form, self.caption, self.result, self.band, self.warning, STRETCH, spacing=8)
        self.arrange(scrolling(lines), controls=[self.backwards])
        self.observe(workspace.selection_changed)

    def refresh(self) -> None:
        run, model = self.workspace.equation, self.workspace.selected
        self.background.cancel()
        needed, task = variables(model.tree) if model else (), self.workspace.task
        has_inverse = len(needed) == 1 and task.fits_target and not task.has_classes
        self.backwards.setVisible(has_inverse)
        is_inverse = has_inverse and self.backwards.isChecked()
        fills = run.dataset.fills if run and model else ()
        asked = [run.recipe.target] if run and is_inverse else before_fills(needed, fills)
        sources = row_sources(run.table, run.recipe, asked) if run else []
        may_lack = {source_of(run.recipe, fill.column) for fill in fills} if run else set()
        if run and model and group_constants(model.tree) and (groups := run.dataset.groups):
            sources.append(Column(groups.column, GROUP, np.empty(0), Kind.TEXT, categories=groups.labels))
        self._offer(sources, dict(run.recipe.units) if run else {})
        typed = {source: self.fields[source.identifier].text().strip() for source in self._sources}
        if not (run and model):
            self._show_result((NO_MODEL, "", "", ""))
        elif missing := [source.label for source, text in typed.items() if not (text or source.identifier in may_lack)]:
            self._show_result((f"Type a value for {listed(missing)}.", "", "", ""))
        else:
            self.analyse(partial(_predict_one, run, model, typed, is_inverse), self._show_result)

    def show_failure(self, error: Exception) -> None:
        self._show_result(("", "", "", describe(error)))

    def _offer(self, sources: list[Column], typed_units: dict[str, str]) -> None:
        hints = {one.identifier: typed_units.get(one.identifier) or _hint(one) for one in sources}
        self._sources = sources
        if hints == {name: field.placeholderText() for name, field in self.fields.items()}:
            return
        typed = {name: field.text() for name, field in self.fields.items()}
        while self._form.rowCount():
            self._form.removeRow(0)
        self.fields = {}
        titles = {one.identifier: one.label if one.identifier == GROUP else one.identifier for one in sources}
        for name, example in hints.items():
            field = self.fields[name] = QLineEdit(typed.get(name, ""), placeholderText=example)
            field.setAccessibleName(f"Value of {titles[name]}")
            field.textChanged.connect(self.outdate)
            self._form.addRow(label(titles[name]), field)

    def _show_result(self, texts: tuple[str, str, str, str]) -> None:
        for line, text in zip((self.caption, self.result, self.band, self.warning), texts, strict=True):
            show_text(line, text)


def _hint(source: Column) -> str:
    """At what to type in a field."""
    hints = {Kind.NUMBER: source.unit, Kind.DATE: "2024-01-31", Kind.TEXT: ", ".join(source.categories[:5])}
    return hints[source.kind]


def _predict_one(
    run: EquationRecord, model: Model, typed: dict[Column, str], is_inverse: bool
) -> tuple[str, str, str, str]:
    """A caption, the prediction, its band, and any warning about it."""
    from gpstudio.data.reading.as_written import read_typed
    from gpstudio.inference.calibration import calibrate
    from gpstudio.kernels.evaluation import evaluate

    group = next((text for source, text in typed.items() if source.identifier == GROUP), "")
    typed = {source: text for source, text in typed.items() if source.identifier != GROUP}
    dataset, row = (
        run.dataset,
        {
            source: read_typed(text, source) if text else replace(source, values=np.full(1, np.nan))
            for source, text in typed.items()
        },
    )
    for source, text in typed.items():
        if source.kind is Kind.TEXT and text and text not in source.categories:
            raise InputError(f"{source.label} has no category {quoted(text)}. It has {listed(source.categories)}.")
        if row[source].unit and not (source.unit or source.identifier in dict(run.recipe.units) or ":" in text):
            raise InputError(f"{quoted(text)} is not a number, and {source.label} has no unit to convert it to.")
    notes: list[Note] = []
    needed = [dataset.target] if is_inverse else before_fills(variables(model.tree), dataset.fills)
    values = with_fills(row_inputs(row, run.recipe, needed, notes) if typed else {}, dataset.fills)
    if empty := [source.label for source, text in typed.items() if not text]:
        notes.append(Note(f"The empty field of {listed(empty)} counts as a gap."))
    if group:
        values[GROUP] = np.array([fitted_groups(model.tree).get(group, np.nan)], float)
        if np.isnan(values[GROUP]):
            notes.append(Note(f"The fit had no group {quoted(group)}, so this is the typical curve."))
    fitted = Subject(dataset, model, constraints=run.settings.constraints).fitted()
    if is_inverse:
        name, found, band = calibrate(fitted, values, 1)
        values[name] = found
        outcome, predicted, kind = dataset.labels[name], float(values[name][0]), "95% interval"
        if math.isnan(predicted):
            raise InputError("The curve does not take this value exactly once.")
    else:
        outcome, predicted = dataset.outcome, float(evaluate(model.tree, values, 1)[0])
        band = fitted.prediction_band(values, 1)
        kind = "95% interval" if dataset.task.has_classes else "95% of new measurements"
    lower, upper = (float(edge[0]) for edge in band)
    reach = min(predicted - lower, upper - predicted)
    warnings = [
        f"{name} is outside the training range, {numbers.short(low, 5)} to {numbers.short(high, 5)}."
        for name, (low, high) in training_ranges(model, dataset).items()
        if values[name] < low or values[name] > high
    ]
    return (
        f"Predicted {outcome}",
        numbers.short(predicted, max(model.digits, 6)),
        "" if math.isnan(reach) else f"{kind}: {numbers.interval((lower, upper), min(reach, abs(predicted)) / 2)}",
        "\n".join([*map(str, notes), *warnings]),
    )


class NewRowsImporter(Importer):
    """Training settles how the rows are read, so it asks nothing and hands on only where they are."""

    chosen = Signal(object)  # the file or text, and its options

    def _start(self, source: Path | str, options: ReadOptions, review: bool) -> None:
        if review:
            super()._start(source, options, review)
        else:
            self.chosen.emit((source, options))


class PredictFilePanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "From a file")
        self.prediction: Prediction | None = None
        self._origin: tuple[Path | str, ReadOptions] | None = None
        self.importer = NewRowsImporter(self)
        self.importer.chosen.connect(self._take_origin)
        self.importer.imported.connect(lambda table, _: self._take_origin(table.origin))
        self.options = action(self, "Import options…", self._review, "tune", tip="Choose how the table is read")
        self._cells = TableModel(compact=False)
        self.summary = label(role="muted", wrap=True)
        self.save = action(self, "Save predictions…", self._save, "content-save-outline", tip="Save them as CSV")
        commands = [
            action(
                self, "Open a file…", self.importer.choose_file, "folder-open-outline", tip="Open a table to predict"
            ),
            action(self, "Paste cells", self.importer.paste, "content-paste", tip="Paste a table to predict"),
            self.options,
            self.save,
        ]
        self.wanted = Chooser("What to work out for each row")
        self.wanted.offer({"values": "Predictions", "intervals": "With intervals", "inverse": "Inverse"})
        self.wanted.currentIndexChanged.connect(self.outdate)
        heading = row(self.summary, self.wanted)
        heading.setStretch(0, 1)
        grid = TableView("Predictions", self._cells)
        grid.setFrameShape(TableView.Shape.NoFrame)
        self.arrange(heading, grid, controls=[tool_button(command, with_text=True) for command in commands])
        self.observe(workspace.all_selected_changed)
        workspace.opened.connect(self._take_origin)

    def refresh(self) -> None:
        run, models = self.workspace.run, self.workspace.all_selected
        self.save.setEnabled(False)
        self.options.setEnabled(self._origin is not None)
        if run and models and self._origin:
            self.analyse(
                partial(_predict_table, run, models, Reader(*self._origin), self.wanted.currentData()),
                self._show_prediction,
            )
        else:
            self.background.cancel()
            hint = "Open a table of new values. Its columns are matched by name, and prepared as the data was."
            self._show_nothing(hint if models else NO_MODEL)

    def show_failure(self, error: Exception) -> None:
        self._show_nothing(describe(error))

    def _take_origin(self, origin: tuple[Path | str, ReadOptions] | None = None) -> None:
        self._origin = origin
        self.outdate()

    def _review(self) -> None:
        if self._origin:
            self.importer.review(*self._origin)

    def _show_nothing(self, reason: str) -> None:
        self.prediction = None
        self._cells.show_table(None)
        self.summary.setText(reason)

    def _show_prediction(self, prediction: "Prediction") -> None:
        self.prediction, table = prediction, prediction.table
        self.save.setEnabled(True)
        # On screen the new columns come first, where they need no scrolling.
        added = sorted(table.columns[-prediction.added :], key=lambda one: not one.label.startswith("predicted"))
        self._cells.show_table(Table((*added, *table.columns[: -prediction.added])))
        facts = [f"{table.name or 'The table'}: {counted(table.row_count, 'row')}"]
        if outside := int(prediction.outside_range.sum()):
            facts.append(f"{outside:,} outside the training range (marked 1)")
        if strangers := int(prediction.unknown_group.sum()):
            facts.append(f"{strangers:,} of an unknown group, which get the typical curve")
        if unknown := int(prediction.unknown.sum()):
            cause = (
                "the value is missing or the curve does not take it exactly once"
                if prediction.is_inverse
                else "an input is missing or the model is undefined"
            )
            facts.append(f"{unknown:,} with no prediction, where {cause}")
        self.summary.setText(" ".join([", ".join(facts) + ".", *prediction.remarks, *map(str, prediction.notes)]))

    def _save(self) -> None:
        if (prediction := self.prediction) and (
            path := ask_where_to_save(self, "Save the predictions", "predictions", {".csv": "CSV"})
        ):
            sources = (part for part in self._origin or () if isinstance(part, Path))
            self.workspace.writer.write(path, partial(save_csv, prediction.table), *sources)


def _predict_table(run: RunRecord, models: tuple[Model, ...], reader: Reader, wanted: "Wanted") -> "Prediction":
    from gpstudio.project.prediction import predict_file

    return predict_file(run, models, reader, wanted)
