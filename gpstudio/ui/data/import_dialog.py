"""The preview of a file, with the choices that decide how it is read."""

from collections.abc import Mapping

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QProgressBar,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from gpstudio.data.reading import ReadOptions
from gpstudio.data.reading.options import SEPARATORS
from gpstudio.ui.data.grid import RawModel, TableModel, TableView
from gpstudio.ui.data.notes import Notes
from gpstudio.ui.data.reading_task import Outcome, ReadingTask
from gpstudio.ui.dialogs import Buttons
from gpstudio.ui.widgets import STRETCH, ElidedLabel, column, holding, label, row, show_text, tooltip
from gpstudio.wording import counted

_CHOICES: Mapping[str, Mapping[str, str]] = {
    "separator": {name.capitalize(): separator for name, separator in SEPARATORS.items()} | {"Colon": ":"},
    "decimal_mark": {"Point: 1.5": ".", "Comma: 1,5": ","},
    "date_order": {"Day first": "day-first", "Month first": "month-first"},
    "encoding": {
        "UTF-8": "utf_8",
        "Western European": "cp1252",
        "Central European": "cp1250",
        "Cyrillic": "cp1251",
        "Greek": "cp1253",
        "Turkish": "cp1254",
        "Mac Roman": "mac_roman",
        "Japanese": "cp932",
        "Simplified Chinese": "gb18030",
        "Traditional Chinese": "cp950",
        "Korean": "cp949",
    },
}


class _HeaderRow(QSpinBox):
    """-1 stands for automatic."""

    def __init__(self) -> None:
        super().__init__()
        self.setRange(-1, 10_000)
        self.setSpecialValueText("Automatic")
        self.setKeyboardTracking(False)

    def textFromValue(self, value: int) -> str:
        return str(value) if value else "0 (none)"


class ImportDialog(QDialog):
    def __init__(self, parent: QWidget, outcome: Outcome) -> None:
        super().__init__(parent)
        self.setWindowTitle("Import options")
        self.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        self.outcome = outcome
        self.task = ReadingTask(self)
        reader = outcome.reader
        self.header_row = _HeaderRow()
        self.header_row.setValue(-1 if reader.options.header_row is None else reader.options.header_row)
        self.header_row.valueChanged.connect(self._read_again)
        choices = {"table": {name: name for name in reader.tables}, **_CHOICES}
        self.boxes = {name: self._choice(options, getattr(reader.options, name)) for name, options in choices.items()}
        unused = ({"separator", "encoding"} if reader.separator is None else set()) | (
            {"table"} if len(reader.tables) < 2 else set()
        )
        controls: dict[str, QWidget] = {**self.boxes, "header_row": self.header_row}
        fields = [_titled(name, controls[name]) for name in ReadOptions.model_fields if name not in unused]

        self.heading = ElidedLabel("heading")
        self._understood, self._raw = TableModel(), RawModel()
        self._tabs = QTabWidget()
        self._tabs.setAccessibleName("Preview")
        self._tabs.addTab(TableView("The table as understood", self._understood), "As &understood")
        self._tabs.addTab(TableView("The first rows of the file", self._raw), "As in the &file")
        self.notes = Notes(most_lines=6)
        self.problem = label(role="error", wrap=True)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Reading")
        buttons = Buttons(self, "&Import")
        self.import_button = buttons.ok

        layout = column(
            self.heading,
            row(*fields, STRETCH, spacing=10),
            self._tabs,
            self.problem,
            self.notes,
            row(self._progress, buttons),
            spacing=10,
        )
        layout.setContentsMargins(14, 14, 14, 14)
        self.setLayout(layout)
        self.resize(840, 580)
        self.finished.connect(self.task.cancel)
        self.task.progressed.connect(self._progress.setValue)
        self.task.finished.connect(self._show)
        self._show(outcome)
        doubts = [note.option for note in outcome.table.notes if note.warning and note.option] if outcome.table else []
        (controls[doubts[0]] if doubts else self.import_button).setFocus()

    def _choice(self, options: Mapping[str, str], chosen: str | None) -> QComboBox:
        box = QComboBox()
        box.setMaximumWidth(200)
        box.setSizeAdjustPolicy(QComboBox.SizeAdjustPolicy.AdjustToContents)
        box.addItem("Automatic", None)
        for title, value in options.items():
            box.addItem(title, value)
        box.setCurrentIndex(max(0, box.findData(chosen)) if chosen else 0)
        box.currentIndexChanged.connect(self._read_again)
        return box

    def _read_again(self) -> None:
        header_row = self.header_row.value()
        chosen = {name: box.currentData() for name, box in self.boxes.items()}
        self.import_button.setEnabled(False)
        self._progress.setValue(0)
        self._progress.show()
        options = ReadOptions.checked(header_row=None if header_row < 0 else header_row, **chosen)
        self.task.start(self.outcome.reader.source, options)

    def _show(self, outcome: Outcome) -> None:
        self.outcome = outcome
        table, reader = outcome.table, outcome.reader
        size = f": {counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}" if table else ""
        self.heading.setText(reader.name + size)
        self._understood.show_table(table)
        self._raw.show_rows(reader.first_rows)
        taken = reader.tables[reader.position] if reader.tables else None
        for box, found in ((self.boxes["table"], taken), (self.boxes["separator"], reader.separator)):
            if box.currentIndex() == 0 and found and box.findData(found) > 0:
                box.setItemText(0, f"Automatic ({box.itemText(box.findData(found))})")
        if self._tabs.isTabEnabled(0) != (table is not None):
            self._tabs.setTabEnabled(0, table is not None)
            self._tabs.setCurrentIndex(0 if table else 1)
        self.notes.show_notes(table.notes if table else ())
        show_text(self.problem, outcome.problem)
        self._progress.hide()
        self.import_button.setEnabled(outcome.recipe is not None)


def _titled(name: str, control: QWidget) -> QWidget:
    field = ReadOptions.model_fields[name]
    control.setAccessibleName(field.title or name)
    control.setToolTip(tooltip(field.description or ""))
    title = label(field.title or name, "muted")
    title.setBuddy(control)
    return holding(column(title, control, spacing=2))
