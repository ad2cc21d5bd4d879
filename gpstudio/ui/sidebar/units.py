"""The Units section of the sidebar."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QAbstractItemView, QHeaderView, QLineEdit, QTableWidget, QTableWidgetItem, QWidget

from gpstudio.data.columns.units import full_name, read_unit
from gpstudio.data.table import Kind
from gpstudio.search.constraints.settings import NO_CONSTRAINTS, Constraints
from gpstudio.task.assigned_units import column_units, with_units
from gpstudio.ui.background import Background
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.sidebar.form import SettingsForm
from gpstudio.ui.widgets import column, explaining_errors, label, show_text
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import listed, quoted

_MOST_ROWS_SHOWN = 7
_HINT = "Type a unit such as m/s², or 1 for a plain number. Each fitted constant then shows its own."


class UnitsPanel(QWidget):
    edited = Signal(object)  # with the new constraints

    def __init__(self, workspace: Workspace, editor: Editor) -> None:
        super().__init__()
        self._workspace, self._editor, self._background = workspace, editor, Background(self)
        self._names: list[str] = []
        self.table = table = QTableWidget(0, 1)
        table.setAccessibleName("Unit of each column")
        table.horizontalHeader().hide()
        table.horizontalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        table.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 8)
        table.verticalHeader().setMaximumWidth(9 * self.fontMetrics().height())
        table.setTabKeyNavigation(False)
        table.setSelectionMode(QAbstractItemView.SelectionMode.SingleSelection)
        table.setEditTriggers(table.editTriggers() | QAbstractItemView.EditTrigger.SelectedClicked)
        self.note = label(role="muted", wrap=True)
        self.form = SettingsForm(NO_CONSTRAINTS, leave_out=set(Constraints.model_fields) - {"strict_units"})
        self.setLayout(column(label(_HINT, "muted", wrap=True), table, self.note, self.form))
        self.note.hide()
        table.itemChanged.connect(self._take)
        table.clicked.connect(table.edit)
        self.form.edited.connect(self.edited)
        editor.replaced.connect(self._show_units)
        workspace.settings_changed.connect(self._show_strictness)

    def commit_typing(self) -> None:
        for line in self.table.findChildren(QLineEdit):
            if line.isVisible():
                self.table.commitData(line)

    def showEvent(self, event: object) -> None:
        self._look_up()

    def _show_strictness(self) -> None:
        if self._workspace.project:
            self.form.show_settings(self._workspace.project.settings.constraints)

    def _show_units(self) -> None:
        editor, table = self._editor, self.table
        self._names = list(editor.columns(Kind.NUMBER))
        units = column_units(editor.table, editor.recipe)
        with QSignalBlocker(table):
            table.setRowCount(len(self._names))
            table.setVerticalHeaderLabels(self._names)
            for place, name in enumerate(self._names):
                if (item := table.item(place, 0)) is None:
                    table.setItem(place, 0, item := QTableWidgetItem())
                item.setText(units.get(name, ""))
                item.setData(Qt.ItemDataRole.AccessibleTextRole, f"Unit of {name}: {units.get(name, 'not set')}")
        rows = min(len(self._names), _MOST_ROWS_SHOWN)
        table.setFixedHeight(rows * table.verticalHeader().defaultSectionSize() + 2 * table.frameWidth())
        self._look_up()

    def _look_up(self) -> None:
        """Only while the section is open, since it takes Pint a while to load."""
        if self.isVisible() and self._names:
            units = column_units(self._editor.table, self._editor.recipe)
            self._background.request(partial(_note_on, units), partial(show_text, self.note))

    def _take(self, item: QTableWidgetItem) -> None:
        editor, name = self._editor, self._names[item.row()]
        with explaining_errors(self):
            editor.change(f"unit of {name}", with_units(editor.current_table(), editor.recipe, {name: item.text()}))
        self._show_units()


def _note_on(units: dict[str, str]) -> str:
    """The full name of each unit, so that a wrong reading shows."""
    words = {unit: read_unit(unit) for unit in units.values()}
    lines = [f"{unit}: {full_name(unit)}" for unit, own in words.items() if any(word.is_known for word in own)]
    if unknown := dict.fromkeys(quoted(word.text) for own in words.values() for word in own if not word.is_known):
        lines.append(f"Not known, and so taken as a base unit: {listed(list(unknown))}.")
    return "\n".join(lines)
