"""The whole table, with the steps that prepare it."""

from functools import partial

from PySide6.QtCore import QModelIndex, QSize, Qt
from PySide6.QtGui import QAction, QKeySequence, QShowEvent
from PySide6.QtWidgets import QDialog, QFrame, QLayout, QListWidget, QMenu, QPushButton, QSplitter, QToolButton, QWidget

from gpstudio.data import steps
from gpstudio.data.reshaping import Average, Stack
from gpstudio.data.table import Note
from gpstudio.errors import InputError
from gpstudio.task import changes
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.recipe import CellEdit
from gpstudio.ui import theme
from gpstudio.ui.data.column_view import ColumnView
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.data.grid import TableModel, TableView
from gpstudio.ui.data.notes import Notes
from gpstudio.ui.data.reshape_dialog import AverageDialog, StackDialog
from gpstudio.ui.data.step_dialog import StepDialog
from gpstudio.ui.widgets import STRETCH, action, column, explaining_errors, holding, label, row, tool_button
from gpstudio.wording import counted

_NEW_COLUMNS = (
    steps.Formula,
    steps.Lag,
    steps.Difference,
    steps.MovingAverage,
    steps.Smooth,
    steps.Derivative,
    steps.ElapsedTime,
    steps.Season,
)
_MOST_ROWS_TO_EXCLUDE = 100_000


class PrepareWindow(QDialog):
    """Every change takes effect at once, and can be undone."""

    def __init__(self, parent: QWidget, editor: Editor) -> None:
        super().__init__(parent)
        self.setWindowTitle("View and prepare the table")
        self._editor = editor
        self._column = editor.recipe.target
        self._model = TableModel()
        self.grid = TableView("The table", self._model)
        self.grid.setFrameShape(QFrame.Shape.NoFrame)
        self.column_view = ColumnView(editor)
        self.step_list = QListWidget()
        self.step_list.setAccessibleName("Preparation steps")
        self.step_list.setFrameShape(QFrame.Shape.NoFrame)
        self.step_list.setFixedHeight(4 * (self.fontMetrics().height() + 3))
        self._no_steps = label("None yet. Steps are saved with the project, and applied again to new data.", "muted")
        self.notes = Notes(most_lines=3)

        self.add_actions = {kind: action(self, f"{kind.title}…", partial(self._add, kind)) for kind in _NEW_COLUMNS}
        new_column = self._menu_button("New column", "table-column-plus-after", *self.add_actions.values())
        self.stack_action = action(self, f"{Stack.title}…", lambda: StackDialog(self, editor).open())
        self.average_action = action(self, f"{Average.title}…", lambda: AverageDialog(self, editor).open())
        reshape = self._menu_button("Reshape", "table-pivot", self.stack_action, self.average_action)
        self.filter_action = action(self, "Filter rows", partial(self._add, steps.Filter), "filter-outline")
        self.fill_action = action(self, "Fill missing", partial(self._add, steps.Fill), "format-color-fill")
        self.exclude_action = action(
            self, "Exclude", self._toggle_rows, "close", "Ctrl+E", "Exclude the selected rows, or bring them back"
        )
        self.hold_out_action = action(
            self, "Hold out", self._hold_out, "arrow-split-horizontal", tip="Hold out the selected range of rows"
        )
        self.change_action = action(self, "Change", self._change_step, "pencil-outline", tip="Change the chosen step")
        self.remove_action = action(
            self, "Remove", self._remove_step, "trash-can-outline", tip="Remove the chosen step and those that need it"
        )
        tools = (self.filter_action, self.fill_action, self.exclude_action, self.hold_out_action)
        self.grid.addActions([self.exclude_action, self.hold_out_action])
        self.grid.setContextMenuPolicy(Qt.ContextMenuPolicy.ActionsContextMenu)
        done = QPushButton("Done", autoDefault=False)
        done.setProperty("role", "primary")

        bar = row(
            new_column, reshape, *(tool_button(tool, with_text=True) for tool in tools), STRETCH, *self._history(), done
        )
        step_bar = row(label("Steps", "heading"), STRETCH, *map(tool_button, (self.change_action, self.remove_action)))
        left = column(
            _card(column(self.grid)), _card(column(step_bar, self._no_steps, self.step_list, self.notes, spacing=2))
        )
        left.setStretch(0, 1)
        splitter = QSplitter(childrenCollapsible=False, handleWidth=6)
        splitter.addWidget(holding(left))
        splitter.addWidget(_card(column(self.column_view)))
        splitter.setSizes([700, 420])
        layout = column(bar, splitter)
        layout.setStretch(1, 1)
        layout.setContentsMargins(8, 8, 8, 8)
        self.setLayout(layout)
        self.resize(self.screen().availableSize().boundedTo(QSize(1220, 760)) * 0.92)

        done.clicked.connect(self.accept)
        editor.replaced.connect(self._show_steps)
        editor.settled.connect(self._show_table)
        self._model.typed.connect(self._edit_cell)
        self.grid.selectionModel().currentChanged.connect(self._follow_cell)
        self.grid.selectionModel().selectionChanged.connect(self._enable_actions)
        self.grid.horizontalHeader().setSectionsClickable(True)
        self.grid.horizontalHeader().sectionPressed.disconnect()
        self.grid.horizontalHeader().sectionPressed.connect(self._go_to_column)
        self.step_list.currentRowChanged.connect(self._enable_actions)
        self.step_list.itemActivated.connect(self._change_step)
        self._show_steps()
        self.grid.setFocus()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self._show_table()

    def _menu_button(self, title: str, icon: str, *actions: QAction) -> QToolButton:
        menu = QMenu(self)
        menu.addActions(actions)
        button = tool_button(action(self, title, lambda: None, icon), with_text=True)
        button.setMenu(menu)
        button.setPopupMode(QToolButton.ToolButtonPopupMode.InstantPopup)
        return button

    def _history(self) -> list[QToolButton]:
        stack, keys = self._editor.undo_stack, QKeySequence.StandardKey
        undo, redo = stack.createUndoAction(self), stack.createRedoAction(self)
        return [_history_button(undo, "undo", keys.Undo), _history_button(redo, "redo", keys.Redo)]

    def _show_table(self) -> None:
        editor, prepared = self._editor, self._editor.prepared
        if not self.isVisible():
            return
        table = prepared.table if prepared else editor.table
        if [column.identifier for column in self._model.columns] == list(table.identifiers[:-1]):
            self._column = table.identifiers[-1]  # it was just added
        elif self._column not in table.identifiers:
            self._column = editor.recipe.target
        self._model.editable = set(editor.table.identifiers)
        self._model.show_table(table, prepared)
        if not self.grid.currentIndex().isValid() and self._column in table.identifiers:
            self._go_to_column(table.identifiers.index(self._column))
        self.column_view.show_column(self._column)
        notes = [Note(editor.problem, warning=True)] if editor.problem else []
        if prepared and prepared.held_out.any():
            notes.append(Note(f"The {counted(int(prepared.held_out.sum()), 'tinted row')} will be held out."))
        if editor.recipe.edits:
            notes.append(Note(f"You edited {counted(len(editor.recipe.edits), 'cell')}."))
        self.notes.show_notes([*(prepared.notes if prepared else ()), *notes])
        self._show_steps()

    def _show_steps(self) -> None:
        editor, chosen = self._editor, self.step_list.currentRow()
        self.step_list.clear()
        self.step_list.addItems([one.reshaped.description for one in reversed(editor.table.lineage) if one.reshaped])
        self.step_list.addItems([step.describe(editor.table) for step in editor.recipe.steps])
        self.step_list.setCurrentRow(min(max(chosen, 0), self.step_list.count() - 1))
        self.step_list.setVisible(self.step_list.count() > 0)
        self._no_steps.setVisible(self.step_list.count() == 0)
        self._enable_actions()

    def _enable_actions(self) -> None:
        for on_rows in (self.exclude_action, self.hold_out_action):
            on_rows.setEnabled(self.grid.selectionModel().hasSelection())
        self.remove_action.setEnabled(self.step_list.currentRow() >= 0)
        self.change_action.setEnabled(self._chosen_step() >= 0)
        for kind, adding in self.add_actions.items():
            adding.setEnabled(bool(self._editor.columns(*kind.column_kinds)))

    def _go_to_column(self, position: int) -> None:
        self.grid.setCurrentIndex(self._model.index(max(0, self.grid.rowAt(0)), position))

    def _follow_cell(self, cell: QModelIndex) -> None:
        if cell.isValid() and (name := self._model.columns[cell.column()].identifier) != self._column:
            self._column = name
            self.column_view.show_column(name)

    def _edit_cell(self, identifier: str, table_row: int, text: str) -> None:
        from gpstudio.data.reading.columns import read_cell

        with explaining_errors(self):
            value = read_cell(text, self._editor.table[identifier].kind)
            edit = CellEdit(column=identifier, row=table_row, value=value)
            self._editor.change(f"edit of row {table_row + 1}", changes.with_edit(self._editor.recipe, edit))

    def _selected_rows(self) -> list[range]:
        selection = self.grid.selectionModel().selection()
        return [range(block.top(), block.bottom() + 1) for block in map(selection.at, range(selection.count()))]

    def _toggle_rows(self) -> None:
        if sum(map(len, self._selected_rows())) > _MOST_ROWS_TO_EXCLUDE:
            raise InputError(f"Up to {_MOST_ROWS_TO_EXCLUDE:,} rows can be excluded at once. Use a filter for more.")
        rows, recipe = set().union(*self._selected_rows()), self._editor.recipe
        exclude = not rows <= set(recipe.excluded_rows)
        what = f"{'exclusion' if exclude else 'return'} of {counted(len(rows), 'row')}"
        self._editor.change(what, changes.with_rows_excluded(recipe, rows, exclude))

    def _hold_out(self) -> None:
        blocks, recipe = self._selected_rows(), self._editor.recipe
        first, last = min(block[0] for block in blocks), max(block[-1] for block in blocks)
        holdout = recipe.holdout.changed(rule="range", first_row=first + 1, last_row=last + 1)
        self._editor.change("change of held-out rows", recipe.changed(holdout=holdout))

    def _add(self, kind: type[steps.AnyStep]) -> None:
        StepDialog(self, self._editor, kind, self._column).open()

    def _chosen_step(self) -> int:
        """Its place in the recipe. The reshapings are listed first, and count back from -1."""
        return self.step_list.currentRow() - len(self._editor.table.lineage) + 1

    def _change_step(self) -> None:
        if (position := self._chosen_step()) >= 0:
            step = self._editor.recipe.steps[position]
            if not isinstance(step, steps.Unmeasured):  # only the target line says which states there are
                StepDialog(self, self._editor, type(step), position=position).open()

    def _remove_step(self) -> None:
        editor, position = self._editor, self._chosen_step()
        if position < 0:  # all that came after it was made for other rows
            source = editor.table.lineage[-position]
            editor.change("removal of a reshaping", default_recipe(source), source)
            return
        fallback = default_recipe(editor.table).target
        editor.change("removal of a step", changes.without_step(editor.recipe, position, fallback))


def _card(layout: QLayout) -> QFrame:
    card = QFrame()
    card.setProperty("role", "card")
    layout.setContentsMargins(8, 6, 8, 6)
    card.setLayout(layout)
    return card


def _history_button(history: QAction, name: str, keys: QKeySequence.StandardKey) -> QToolButton:
    history.setIcon(theme.icon(name))
    history.setShortcuts(keys)
    return tool_button(history)
