"""A table's cells on screen. Only those in sight are ever turned into text."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QItemSelectionModel, QModelIndex, QPersistentModelIndex, Qt, Signal
from PySide6.QtGui import QColor, QFont
from PySide6.QtWidgets import QHeaderView, QTableView

from gpstudio.data.table import Column, Kind, Table
from gpstudio.task.preparing import Prepared
from gpstudio.ui import theme
from gpstudio.ui.widgets import tooltip

Index = QModelIndex | QPersistentModelIndex
Role = Qt.ItemDataRole
_NO_PARENT = QModelIndex()
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_MEASURED_ROWS = 20
_MEASURED_COLUMNS = 60
_WIDEST_COLUMN = 260
_LONGEST_TITLE = 28


def kind_and_unit(column: Column) -> str:
    return column.unit or column.kind.value


class TableModel(QAbstractTableModel):
    typed = Signal(str, int, str)  # a column's identifier, a row, and the text that the user entered

    def __init__(self, compact: bool = False) -> None:
        super().__init__()
        self.columns: tuple[Column, ...] = ()
        self.editable: set[str] = set()
        self._prepared: Prepared | None = None
        self._compact = compact
        self._row_count = 0

    def show_table(self, table: Table | None, prepared: Prepared | None = None) -> None:
        columns, row_count = (table.columns, table.row_count) if table else ((), 0)
        same_shape = row_count == self._row_count and [c.label for c in columns] == [c.label for c in self.columns]
        if not same_shape:
            self.beginResetModel()
        self.columns, self._row_count, self._prepared = columns, row_count, prepared
        if not same_shape:
            self.endResetModel()
        elif columns:
            # One cell stands for all: the view repaints everything, and Qt need not visit a million rows.
            self.headerDataChanged.emit(Qt.Orientation.Horizontal, 0, len(columns) - 1)
            self.dataChanged.emit(self.index(0, 0), self.index(0, 0))

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._row_count

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        column, row, prepared = self.columns[index.column()], index.row(), self._prepared
        if role == Role.DisplayRole:
            value = column.values[row]
            if np.isnan(value):
                return "–"
            digits = 5 if self._compact else 10
            return f"{value:.{digits}g}" if column.kind is Kind.NUMBER and value % 1 else column.text(row)
        if role == Role.EditRole:
            return column.text(row)
        if role == Role.TextAlignmentRole:
            return _RIGHT if column.kind is Kind.NUMBER else _LEFT
        if prepared is None:
            return None
        if role == Role.BackgroundRole and prepared.held_out[row]:
            return theme.translucent(theme.colours().held_out, 0.16)
        if role == Role.ForegroundRole and not prepared.counted[row]:
            return QColor(theme.colours().disabled)
        if role == Role.FontRole and not prepared.counted[row]:
            font = QFont()
            font.setStrikeOut(True)
            return font
        if role in (Role.ToolTipRole, Role.AccessibleDescriptionRole):
            return "Held out" if prepared.held_out[row] else None if prepared.counted[row] else "Left out"
        return None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = Role.DisplayRole) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return section + 1 if role == Role.DisplayRole else _RIGHT if role == Role.TextAlignmentRole else None
        if section >= len(self.columns):
            return None
        column = self.columns[section]
        if role == Role.DisplayRole:
            title = column.label[:_LONGEST_TITLE] + "…" * (len(column.label) > _LONGEST_TITLE)
            return title if self._compact else f"{title}\n{kind_and_unit(column)}"
        if role == Role.TextAlignmentRole:
            return _RIGHT if column.kind is Kind.NUMBER else _LEFT
        return tooltip(f"{column.label}\nIn formulas: {column.identifier}") if role == Role.ToolTipRole else None

    def flags(self, index: Index) -> Qt.ItemFlag:
        flags = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
        editable = index.isValid() and self.columns[index.column()].identifier in self.editable
        return flags | Qt.ItemFlag.ItemIsEditable if editable else flags

    def setData(self, index: Index, value: Any, role: int = Role.EditRole) -> bool:
        if value != self.data(index, Role.EditRole):
            self.typed.emit(self.columns[index.column()].identifier, index.row(), value)
        return True


class RawModel(QAbstractTableModel):
    """The first rows of a file, as they stand."""

    def __init__(self) -> None:
        super().__init__()
        self._rows: Sequence[Sequence[str]] = ()
        self._width = 0

    def show_rows(self, rows: Sequence[Sequence[str]]) -> None:
        self.beginResetModel()
        self._rows, self._width = rows, max(map(len, rows), default=0)
        self.endResetModel()

    def rowCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else len(self._rows)

    def columnCount(self, parent: Index = _NO_PARENT) -> int:
        return 0 if parent.isValid() else self._width

    def data(self, index: Index, role: int = Role.DisplayRole) -> Any:
        row = self._rows[index.row()]
        return row[index.column()][:500] if role == Role.DisplayRole and index.column() < len(row) else None


class TableView(QTableView):
    def __init__(self, name: str, model: QAbstractTableModel) -> None:
        super().__init__()
        self.setAccessibleName(name)
        model.setParent(self)
        self.setModel(model)
        self.setWordWrap(False)
        self.setShowGrid(False)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setStyleSheet(
            "QHeaderView, QTableCornerButton::section, QAbstractScrollArea::corner"
            " { background: palette(base); border: none; }"
        )
        self.verticalHeader().setStyleSheet("QHeaderView::section { border: none; }")
        self.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        self.verticalHeader().setMinimumSectionSize(0)
        self.verticalHeader().setDefaultSectionSize(self.fontMetrics().height() + 6)
        self.horizontalHeader().setTextElideMode(Qt.TextElideMode.ElideNone)
        self.horizontalHeader().setSectionsClickable(False)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            # A header that knows of the selection asks about every row of it, each time it paints.
            header.setSelectionModel(QItemSelectionModel(model, self))
            header.setResizeContentsPrecision(_MEASURED_ROWS)
        model.modelReset.connect(self._fit_columns)
        model.dataChanged.connect(self._repaint)
        theme.current().changed.connect(self._repaint)

    def _repaint(self) -> None:
        self.viewport().update()

    def _fit_columns(self) -> None:
        model, metrics = self.model(), self.fontMetrics()
        rows = range(0, model.rowCount(), 1 + model.rowCount() // _MEASURED_ROWS)
        for column in range(min(model.columnCount(), _MEASURED_COLUMNS)):
            texts = [model.index(row, column).data() or "" for row in rows]
            texts += str(model.headerData(column, Qt.Orientation.Horizontal)).split("\n")
            self.setColumnWidth(column, min(_WIDEST_COLUMN, max(map(metrics.horizontalAdvance, texts)) + 22))
