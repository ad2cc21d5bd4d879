"""The Data section of the sidebar."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QBoxLayout, QPushButton, QWidget

from gpstudio.data.table import Note, Table
from gpstudio.task.default_roles import notes_on_roles
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of
from gpstudio.ui import theme
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.data.gaps import GapChoice
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.data.groups import GroupChoice
from gpstudio.ui.data.importer import Importer
from gpstudio.ui.data.loss import LossChoice, WeightingChoice
from gpstudio.ui.data.notes import Notes
from gpstudio.ui.data.prepare_window import PrepareWindow
from gpstudio.ui.data.roles import HoldoutChoice, InputList, TargetChoice
from gpstudio.ui.widgets import (
    STRETCH,
    ElidedLabel,
    action,
    column,
    holding,
    label,
    link_button,
    row,
    tool_button,
    tooltip,
)
from gpstudio.wording import counted

_PREVIEW_ROWS = 3


class DataPanel(QWidget):
    def __init__(self, parent: QWidget | None = None) -> None:
        super().__init__(parent)
        self.editor = Editor(self)
        self.importer = Importer(self)
        self.prepare_window: PrepareWindow | None = None

        self.name, self.size_label = ElidedLabel("heading"), ElidedLabel("muted")
        self.options_action = action(
            self, "Import options", self._review, "tune-variant", tip="Sheet, header row, separator and decimal mark"
        )
        self.target = TargetChoice(self.editor)
        self.inputs = InputList(self.editor)
        self.groups = GroupChoice(self.editor)
        self.holdout = HoldoutChoice(self.editor)
        self.loss, self.weighting = LossChoice(self.editor), WeightingChoice(self.editor)
        self.gaps = GapChoice(self.editor)
        gaps = holding(self._titled("Gaps", self.gaps))
        gaps.hide()
        self.editor.settled.connect(lambda: gaps.setVisible(self.gaps.applies))
        self._model = TableModel(compact=True)
        self.preview = TableView("Preview of the table", self._model)
        self.preview.verticalHeader().hide()
        self.preview.setSelectionMode(TableView.SelectionMode.NoSelection)
        self.preview.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAsNeeded)
        self.preview.horizontalScrollBar().rangeChanged.connect(self._fit_preview)
        self.notes = Notes(most_lines=3)
        self.prepare_button = QPushButton(theme.icon("table-edit"), "View and prepare…")
        self.prepare_button.setAccessibleName("View and prepare the table")
        self.prepare_button.setToolTip(tooltip("Edit cells, add columns, filter rows, and see each column's summary."))

        self._links = [link_button(choice) for choice in self.inputs.actions()]
        self.set_by_line = label("as the target line names them", "muted")
        self.set_by_line.setMinimumHeight(self._links[0].sizeHint().height())
        self._inputs_title = label("Inputs")
        target, loss, weights = self._for_a_target = [
            holding(self._titled(*pair))
            for pair in (("Target", self.target), ("Loss", self.loss), ("Weights", self.weighting))
        ]
        self.setLayout(
            column(
                row(column(self.name, self.size_label, spacing=0), tool_button(self.options_action)),
                target,
                column(
                    row(self._inputs_title, STRETCH, self.set_by_line, *self._links, spacing=0), self.inputs, spacing=0
                ),
                gaps,
                self._titled("Groups", self.groups),
                self._titled("Hold out", self.holdout),
                loss,
                weights,
                self.notes,
                self.preview,
                self.prepare_button,
            )
        )
        self.setEnabled(False)
        self.editor.replaced.connect(self._show_source)
        self.editor.settled.connect(self._show_prepared)
        self.importer.imported.connect(self._take_new_reading)
        self.notes.codes_refused.connect(lambda: self.importer.keep_codes(self.editor.table))
        self.prepare_button.clicked.connect(self.open_prepare_window)
        self.preview.doubleClicked.connect(self.open_prepare_window)

    def set_data(self, table: Table, recipe: Recipe) -> None:
        """Show other data, and forget the history."""
        self.importer.cancel()
        self.setEnabled(True)
        self.editor.open(table, recipe)

    def open_prepare_window(self) -> None:
        self.prepare_window = self.prepare_window or PrepareWindow(self, self.editor)
        self.prepare_window.show()
        self.prepare_window.raise_()
        self.prepare_window.activateWindow()

    def _titled(self, text: str, control: QWidget) -> QBoxLayout:
        title = label(text)
        title.setBuddy(control)
        title.setFixedSize(self.fontMetrics().horizontalAdvance("Hold out") + 4, self.target.sizeHint().height())
        line = row(title, control)
        line.setAlignment(title, Qt.AlignmentFlag.AlignTop)
        return line

    def _fit_preview(self) -> None:
        """To whole rows, with or without a scroll bar under them."""
        grid, bar = self.preview, self.preview.horizontalScrollBar()
        rows = grid.horizontalHeader().sizeHint().height() + _PREVIEW_ROWS * grid.verticalHeader().defaultSectionSize()
        grid.setFixedHeight(rows + 2 * grid.frameWidth() + bar.sizeHint().height() * (bar.maximum() > 0))

    def _review(self) -> None:
        if self.editor.table.origin:
            self.importer.review(*self.editor.table.origin)

    def _take_new_reading(self, table: Table, recipe: Recipe) -> None:
        """The preparation is kept if the new reading has the same rows and columns."""

        def shape(of: Table) -> object:
            return of.row_count, [(column.identifier, column.kind) for column in of.columns]

        same = shape(table) == shape(self.editor.table)
        self.editor.change("change of import options", self.editor.recipe if same else recipe, table)

    def _show_source(self) -> None:
        table = self.editor.table
        self.name.setText(table.name or "Table")
        self.options_action.setEnabled(table.origin is not None)
        is_implicit = task_of(self.editor.recipe).is_implicit
        self._inputs_title.setText("Columns" if is_implicit else "Inputs")
        for control in self._for_a_target:
            control.setHidden(is_implicit)
        is_free = self.inputs.tick_all.isEnabled()
        self.set_by_line.setVisible(not is_free)
        for link in self._links:
            link.setVisible(link.defaultAction().isEnabled())
        if self.editor.prepared is None:
            self._show_prepared()

    def _show_prepared(self) -> None:
        table, prepared = self.editor.table, self.editor.prepared
        size = f"{counted(table.row_count, 'row')} × {counted(len(table.columns), 'column')}"
        held_out = int(prepared.held_out.sum()) if prepared else 0
        self.size_label.setText(size + f", {held_out:,} held out" * bool(held_out))
        self._model.show_table(prepared.table if prepared else table, prepared)
        self._fit_preview()
        problems = [Note(self.editor.problem, warning=True)] if self.editor.problem else []
        self.notes.show_notes(
            [
                *problems,
                *notes_on_roles(table, self.editor.recipe),
                *(prepared.notes if prepared else ()),
                *table.notes,
            ],
            table.origin is not None,
        )
