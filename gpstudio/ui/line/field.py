"""The editable target line. It follows the recipe, and is read after every key."""

import re

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtGui import QFocusEvent, QKeyEvent

from gpstudio.data.table import Kind
from gpstudio.errors import InputError
from gpstudio.expression.parser import FormulaError
from gpstudio.expression.target_line import typed_names
from gpstudio.task.lines.doubts import Doubt, Slip
from gpstudio.task.lines.reading import Reading, read_line
from gpstudio.task.lines.writing import line_of
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.line.completion import Completions
from gpstudio.ui.line.marks import Highlight, MarkedLineEdit
from gpstudio.ui.widgets import tooltip

CONSTANT_COLOUR, FUNCTION_COLOUR = "band", "accent"
_MOST_INPUTS_WRITTEN = 12
_WORD_OR_SIGN = re.compile(r"""\w+|"[^"]*"|.?""", re.DOTALL)
_HELP = (
    "What to search for, such as y = f(a, b) or y = a*exp(-k*t), k > 0.\n"
    "For a law with no target, write f(x, y) = constant.\n"
    "A name that is no column is a constant to fit, and one that is called is a function to evolve.\n"
    "Tab completes a name, Ctrl+Space lists them, Enter takes the line and Escape puts it back."
)


def question_line(recipe: Recipe) -> str:
    task = task_of(recipe)
    if task.equation:
        return str(task.equation)
    line = line_of(recipe, _MOST_INPUTS_WRITTEN)
    return f"The {task.calculus} of {line}" if task.calculus else line


class TargetLine(MarkedLineEdit):
    understood = Signal()  # `reading`, `error` and `doubts` are new

    def __init__(self, editor: Editor) -> None:
        super().__init__("Target line")
        self.setAcceptDrops(False)
        self.setPlaceholderText("y = f(x)")
        self.setMinimumWidth(8 * self.fontMetrics().height())
        self.editor = editor
        self.reading: Reading | None = None
        self.error: FormulaError | None = None
        self.completions = Completions(self, lambda: editor.columns(*Kind))
        self._taken = ""  # the recipe's own line
        self._meant: set[str] = set()  # doubted names that the user has confirmed
        editor.opened.connect(self._start_afresh)
        editor.replaced.connect(self._follow_recipe)
        self.textEdited.connect(self._read)
        self.returnPressed.connect(self._enter)

    @property
    def doubts(self) -> list[Doubt]:
        if isinstance(self.error, Slip):
            return [self.error.doubt]
        return [doubt for doubt in self.reading.doubts if doubt.name not in self._meant] if self.reading else []

    def take(self) -> None:
        """Put what has been typed into the recipe, if it can be read."""
        self.completions.hide()
        if self.reading and self.text() != self._taken:
            self.editor.change("change of the target line", self.reading.recipe)
            self._put_back()

    def check(self) -> None:
        """Take in what is being typed. Raises InputError if it cannot be used."""
        self.take()
        if self.error:
            self._point_at_error()
            raise InputError(f"The target line cannot be used. {self.error}")

    def write(self, line: str) -> None:
        """As if it had been typed and entered."""
        self.setText(line)
        self._read()
        self.take()

    def adopt(self, recipe: Recipe) -> None:
        """In place of whatever is typed. Its names were not typed, so none of them can be a slip."""
        self.editor.change("change of what to find", recipe)
        self._put_back()
        self._meant.update(doubt.name for doubt in self.doubts)
        self._read()

    def start_typing(self) -> None:
        self.setFocus()
        self.selectAll()

    def confirm(self, doubt: Doubt) -> None:
        self._meant.add(doubt.name)
        self._read()

    def _start_afresh(self) -> None:
        self._taken = ""
        self._meant.clear()

    def _follow_recipe(self) -> None:
        """A half-typed line outlives a change that the line says nothing about, such as to the held-out rows."""
        task = task_of(self.editor.recipe)
        self.setReadOnly(not (task.fits_target or task.is_implicit))
        self.setStyleSheet("QLineEdit { border-color: transparent; }" if self.isReadOnly() else "")
        self.setToolTip(tooltip(question_line(self.editor.recipe) if self.isReadOnly() else _HELP))
        if question_line(self.editor.recipe) != self._taken:
            self._put_back()
        else:
            self._read()

    def _put_back(self) -> None:
        self._taken = question_line(self.editor.recipe)
        self.completions.hide()
        self.setText(self._taken)
        if not self.hasFocus():
            self.setCursorPosition(0)
        self._read()

    def _enter(self) -> None:
        self.take()
        self._point_at_error()

    def _read(self) -> None:
        self.reading = self.error = None
        try:
            if not self.isReadOnly():
                self.reading = read_line(self.editor.table, self.editor.recipe, self.text())
        except InputError as error:
            # The recipe's own line fails only if it has no input, which Run explains better.
            if self.text() != self._taken:
                self.error = error if isinstance(error, FormulaError) else FormulaError(str(error))
        self.show_marks(self._marks())
        self.understood.emit()

    def _marks(self) -> list[Highlight]:
        if self.error:
            return [Highlight(self._place_of_error(), "error", is_wavy=True)]
        if self.reading is None or self.reading.is_plain:
            return []
        colours = {(name, False): CONSTANT_COLOUR for name in self.reading.constants}
        colours |= {(name, True): FUNCTION_COLOUR for name in self.reading.functions}
        colours |= {(doubt.name, doubt.is_called): "warning" for doubt in self.doubts}
        named = ((one.place, colours.get((one.name, one.is_called))) for one in typed_names(self.text()))
        return [Highlight(place, colour, is_wavy=colour == "warning") for place, colour in named if colour]

    def _place_of_error(self) -> slice:
        assert self.error
        found = _WORD_OR_SIGN.match(self.text(), self.error.position)
        assert found
        return slice(*found.span())

    def _point_at_error(self) -> None:
        if self.error:
            self.setFocus()
            self.select(self._place_of_error())

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QKeyEvent) and event.type() == QEvent.Type.KeyPress and self.completions.takes(event):
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        asks_for_names = event.key() == Qt.Key.Key_Down or (
            event.key() == Qt.Key.Key_Space and event.modifiers() & Qt.KeyboardModifier.ControlModifier
        )
        if event.key() == Qt.Key.Key_Escape:
            self._put_back()
        elif asks_for_names and not self.isReadOnly():
            self.completions.offer(everything=True)
        else:
            before = self.text()
            super().keyPressEvent(event)
            if self.text() != before and self.isModified():
                self.completions.offer()

    def focusOutEvent(self, event: QFocusEvent) -> None:
        super().focusOutEvent(event)
        self.completions.hide()
        if event.reason() not in (Qt.FocusReason.PopupFocusReason, Qt.FocusReason.ActiveWindowFocusReason):
            self.take()
