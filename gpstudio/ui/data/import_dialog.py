"""The preview of a file, with the choices that decide how it is read."""

from collections.abc import Mapping

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import (
    QComboBox,
    QDialog,
    QProgressBar,
    QSpinBox,
    QTabWidget,
    QWidget,
)

from gpstudio.data.reading import ReadOptions
from gpstudio.data.reading.options import NO_CODES, SEPARATORS
from gpstudio.errors import InputError
from gpstudio.ui.data.grid import RawModel, TableModel, TableView
from gpstudio.ui.data.notes import Notes
from gpstudio.ui.data.reading_task import Outcome, ReadingTask
from gpstudio.ui.dialogs import Buttons
from gpstudio.ui.widgets import (
    STRETCH,
    ElidedLabel,
    column,
    holding,
    label,
    narrow_choice,
    offer,
    row,
    show_text,
    tooltip,
)
from gpstudio.wording import counted

_CHOICES: Mapping[str, Mapping[str, str]] = {
    "separator": {name.capitalize(): separator for name, separator in SEPARATORS.items()} | {"Colon": ":"},
    "decimal_mark": {"Point: 1.5": ".", "Comma: 1,5": ","},
    "date_order": {"Day first": "day-first", "Month first": "month-first"},
    "missing_codes": {"None": NO_CODES},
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
        self.boxes = {name: self._choice(options, getattr(reader.options, name)) for name, options in _CHOICES.items()}
        self.tables = narrow_choice("Table")
        self.tables.currentIndexChanged.connect(self._take_table)
        self._table = reader.options.table
        self._table_field = _titled("table", self.tables)
        codes = self.boxes["missing_codes"]
        codes.setEditable(True)
        unused = {"table", "separator", "encoding"} if reader.separator is None else {"table"}
        controls: dict[str, QWidget] = {**self.boxes, "header_row": self.header_row, "table": self.tables}
        fields = [_titled(name, controls[name]) for name in ReadOptions.model_fields if name not in unused]

        self.heading = ElidedLabel("heading")
        self._understood, self._raw = TableModel(), RawModel()
        self._tabs = QTabWidget()
        self._tabs.setAccessibleName("Preview")
        self._tabs.addTab(TableView("The table as understood", self._understood), "As &understood")
        self._tabs.addTab(TableView("The first rows of the file", self._raw), "As in the &file")
        self.notes = Notes(most_lines=6)
        self.notes.codes_refused.connect(lambda: codes.setCurrentIndex(codes.findData(NO_CODES)))
        self.problem = label(role="error", wrap=True)
        self._progress = QProgressBar(textVisible=False)
        self._progress.setAccessibleName("Reading")
        buttons = Buttons(self, "&Import")
        self.import_button = buttons.ok

        layout = column(
            self.heading,
            self._table_field,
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
        if chosen and box.findData(chosen) < 0:
            box.addItem(chosen, chosen)
        box.setCurrentIndex(box.findData(chosen) if chosen else 0)
        box.currentIndexChanged.connect(self._read_again)
        return box

    def _take_table(self) -> None:
        """A header row that was chosen belongs to the table before."""
        self._table = str(self.tables.currentIndex() + 1)
        with QSignalBlocker(self.header_row):
            self.header_row.setValue(-1)
        self._read_again()

    def _read_again(self) -> None:
        header_row = self.header_row.value()
        chosen = {
            name: (box.currentData() or box.currentText()) if box.currentIndex() else None  # codes can be typed
            for name, box in self.boxes.items()
        }
        self.import_button.setEnabled(False)
        try:
            options = ReadOptions.checked(
                table=self._table, header_row=None if header_row < 0 else header_row, **chosen
            )
        except InputError as error:
            self.task.cancel()
            show_text(self.problem, str(error))
            return
        self._progress.setValue(0)
        self._progress.show()
        self.task.start(self.outcome.reader.source, options)

    def _show(self, outcome: Outcome) -> None:
        self.outcome = outcome
        table, reader = outcome.table, outcome.reader
        size = f": {counted(table.row_count, 'row')}, {counted(len(table.columns), 'column')}" if table else ""
        self.heading.setText(reader.name + size)
        self._understood.show_table(table)
        self._raw.show_rows(reader.first_rows)
        if reader.tables:
            offer(self.tables, {at: f"{at + 1}. {name}" for at, name in enumerate(reader.tables)}, reader.position)
        self._table_field.setVisible(self.tables.count() > 1)
        box = self.boxes["separator"]
        if box.currentIndex() == 0:
            found = box.findData(reader.separator) if reader.separator else 0
            box.setItemText(0, f"Automatic ({box.itemText(found)})" if found > 0 else "Automatic")
        if self._tabs.isTabEnabled(0) != (table is not None):
            self._tabs.setTabEnabled(0, table is not None)
            self._tabs.setCurrentIndex(0 if table else 1)
        self.notes.show_notes(table.notes if table else (), can_read_again=True)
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
