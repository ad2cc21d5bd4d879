"""The forms for stacking columns and for averaging replicates, with a live view of the new table."""

from collections.abc import Collection
from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QDialog, QFormLayout, QLineEdit, QListWidget, QListWidgetItem, QWidget

from gpstudio.data.reshaping import Average, Stack, usual_conditions
from gpstudio.data.table import Kind, Table
from gpstudio.task.recipe import Recipe
from gpstudio.task.reshaped import reshaped, table_to_reshape
from gpstudio.ui.background import Background
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.dialogs import Buttons, describe
from gpstudio.ui.widgets import column, label, narrow_choice, offer, row, show_text
from gpstudio.wording import counted

_IDENTIFIER = Qt.ItemDataRole.UserRole
_EARLIER_STEPS = " It starts from the table as prepared so far, and gives the columns their default roles."


class _ReshapeDialog(QDialog):
    def __init__(self, parent: QWidget, editor: Editor, kind: type[Stack | Average], list_title: str) -> None:
        self._table = table_to_reshape(editor.table, editor.recipe)
        super().__init__(parent)
        self.setWindowTitle(kind.title)
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self._editor, self._outcome = editor, (editor.table, editor.recipe)
        self.background = Background(self)
        self.columns = QListWidget()
        self.columns.setAccessibleName(list_title)
        self.columns.setSelectionMode(QListWidget.SelectionMode.ExtendedSelection)
        self._form, self._model = QFormLayout(), TableModel()
        self.result_label, self.problem = label(wrap=True), label(role="error", wrap=True)
        buttons = Buttons(self, kind.title.split()[0])
        self.accept_button = buttons.ok

        hint = label("Shift-click or drag to choose a range, and Ctrl-click for single ones.", "muted", wrap=True)
        sides = row(column(self._form, label(list_title), self.columns, hint), TableView("The new table", self._model))
        sides.setStretch(0, 1)
        sides.setStretch(1, 2)
        explanation = label((kind.__doc__ or "") + _EARLIER_STEPS, "muted", wrap=True)
        layout = column(explanation, sides, self.result_label, self.problem, buttons, spacing=10)
        layout.setStretch(1, 1)
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(760, 520)
        self.columns.itemSelectionChanged.connect(self._try)
        self.finished.connect(self.background.cancel)
        self.background.failed.connect(self._refuse)

    def accept(self) -> None:
        if self.accept_button.isEnabled():
            table, recipe = self._outcome
            self._editor.change(self.windowTitle().lower(), recipe, table)
            super().accept()

    def _step(self) -> Stack | Average:
        raise NotImplementedError

    def _offer(self, labels: dict[str, str], chosen: Collection[str]) -> None:
        with QSignalBlocker(self.columns):
            self.columns.clear()
            for name, text in labels.items():
                item = QListWidgetItem(text, self.columns)
                item.setData(_IDENTIFIER, name)
                item.setSelected(name in chosen)
        self._try()

    def _labels(self, *kinds: Kind) -> dict[str, str]:
        return {one.identifier: one.label for one in self._table.columns if one.kind in kinds}

    def _chosen(self) -> tuple[str, ...]:
        return tuple(item.data(_IDENTIFIER) for item in sorted(self.columns.selectedItems(), key=self.columns.row))

    def _try(self) -> None:
        self.accept_button.setEnabled(False)
        self.background.request(partial(reshaped, self._editor.table, self._editor.recipe, self._step()), self._show)

    def _show(self, outcome: tuple[Table, Recipe]) -> None:
        self._outcome, table = outcome, outcome[0]
        self._model.show_table(table, None)
        notes = [note.text for note in table.notes if note not in self._table.notes]
        show_text(self.result_label, " ".join(notes) or f"The table will have {counted(table.row_count, 'row')}.")
        show_text(self.problem, "")
        self.accept_button.setEnabled(True)

    def _refuse(self, error: Exception) -> None:
        self._model.show_table(self._table, None)
        show_text(self.result_label, "")
        show_text(self.problem, describe(error))


class StackDialog(_ReshapeDialog):
    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent, editor, Stack, "Columns to stack")
        self.group, self.value = QLineEdit(placeholderText="Automatic"), QLineEdit(placeholderText="value")
        for title, line in (("Name of the groups", self.group), ("Name of the values", self.value)):
            line.setAccessibleName(title)
            line.textChanged.connect(self._try)
            self._form.addRow(title, line)
        numbers = self._labels(Kind.NUMBER)
        # The first column usually says what a row is about, and labels that are numbers are plainly one series.
        series = [name for name, text in numbers.items() if text[0].isdigit()]
        self._offer(numbers, series if len(series) > 1 else self._table.identifiers[1:])

    def _step(self) -> Stack:
        return Stack(columns=self._chosen(), group=self.group.text().strip(), value=self.value.text().strip())


class AverageDialog(_ReshapeDialog):
    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent, editor, Average, "Replicates agree in")
        self.measured, numbers = narrow_choice("Column to average"), self._labels(Kind.NUMBER)
        offer(self.measured, numbers, editor.recipe.target if editor.recipe.target in numbers else [*numbers][-1])
        self.measured.currentIndexChanged.connect(self._offer_conditions)
        self._form.addRow("Average", self.measured)
        self._offer_conditions()

    def _offer_conditions(self) -> None:
        labels, measured = self._labels(*Kind), self.measured.currentData()
        del labels[measured]
        self._offer(labels, usual_conditions(self._table, measured))

    def _step(self) -> Average:
        return Average(column=self.measured.currentData(), by=self._chosen())
