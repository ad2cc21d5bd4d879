"""The table and recipe that the data views share, with their history."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError
from gpstudio.task.changes import with_rows_excluded, with_suitable_rows
from gpstudio.task.preparing import Prepared, build_dataset, prepare
from gpstudio.task.recipe import Recipe
from gpstudio.ui.background import Background
from gpstudio.ui.dialogs import describe


class Editor(QObject):
    """A change takes effect at once. The prepared table follows from a background thread."""

    edited = Signal(object, object)  # the user changed the table or the recipe, or undid a change
    opened = Signal()  # other data; `replaced` follows
    replaced = Signal()  # for any reason
    settled = Signal()  # `prepared` or `problem` has caught up

    table: Table
    recipe: Recipe

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.undo_stack = QUndoStack(self)
        self.prepared: Prepared | None = None
        self.problem = ""
        self.background = Background(self)
        self.background.failed.connect(self._fail)

    def open(self, table: Table, recipe: Recipe) -> None:
        self.undo_stack.clear()
        self.prepared = None
        self.opened.emit()
        self._replace(table, recipe)

    def change(self, what: str, recipe: Recipe, table: Table | None = None) -> None:
        if table is None:
            recipe = with_suitable_rows(self.table, self.recipe, recipe)
        if table is not None or recipe != self.recipe:
            self.undo_stack.push(_Change(self, what, (self.table, self.recipe), (table or self.table, recipe)))

    def toggle_row(self, row: int, copies: Sequence[int] = ()) -> None:
        exclude = row not in self.recipe.excluded_rows
        what = f"{'exclusion' if exclude else 'return'} of row {row + 1}"
        self.change(what, with_rows_excluded(self.recipe, [row, *copies], exclude))

    def restore(self, table: Table, recipe: Recipe) -> None:
        if table is not self.table:
            self.prepared = None
        self._replace(table, recipe)
        self.edited.emit(table, recipe)

    def current_table(self) -> Table:
        """With the columns that the steps make, once they have been worked out."""
        self.background.wait()
        return self.prepared.table if self.prepared else self.table

    def columns(self, *kinds: Kind, steps: int | None = None) -> dict[str, str]:
        """The label of each column of these kinds, by identifier, after that many steps or else all."""
        labels = {column.identifier: column.label for column in self.table.columns if column.kind in kinds}
        made = [step.name for step in self.recipe.steps[:steps] if isinstance(step, NewColumn)]
        return labels | {name: name for name in made if Kind.NUMBER in kinds}

    def _replace(self, table: Table, recipe: Recipe) -> None:
        self.table, self.recipe = table, recipe
        self.background.request(partial(_checked, table, recipe), self._settle)
        self.replaced.emit()

    def _settle(self, checked: tuple[Prepared, str]) -> None:
        self.prepared, self.problem = checked
        self.settled.emit()

    def _fail(self, error: Exception) -> None:
        self.problem = describe(error)
        self.settled.emit()


def _checked(table: Table, recipe: Recipe) -> tuple[Prepared, str]:
    """The prepared table, and why the chosen loss does not suit it, if it does not."""
    prepared = prepare(table, recipe)
    try:
        if recipe.loss:
            build_dataset(table, recipe)
    except InputError as error:
        return prepared, str(error)
    return prepared, ""


class _Change(QUndoCommand):
    def __init__(self, editor: Editor, what: str, before: tuple[Table, Recipe], after: tuple[Table, Recipe]) -> None:
        super().__init__(what)
        self._editor, self._before, self._after = editor, before, after

    def redo(self) -> None:
        self._editor.restore(*self._after)

    def undo(self) -> None:
        self._editor.restore(*self._before)
