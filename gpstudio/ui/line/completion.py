"""The names that could finish the word being typed."""

import re
from collections.abc import Callable, Mapping

from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QTreeWidget, QTreeWidgetItem

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.notation import DEFINED
from gpstudio.expression.target_line import BUILT_INS
from gpstudio.ui.line.marks import MarkedLineEdit
from gpstudio.ui.widgets import TextTable

_MOST_IN_SIGHT = 8
_MOST_COLUMNS = 50
_WORD_END = re.compile(r"\w*")
_OPERATORS = ("add", "sub", "mul", "div", "neg")
_CALLS = {
    "D(": "Rate of change: D(column, time)",
    "lag(": "Rows earlier: lag(column, 1)",
    "past(": "Lags, seasons and trend for a forecast: y = f(past(y))",
    **{f"{name}(": "" for name in sorted({*DEFINED, "ln"} & BUILT_INS)},
    **{f"{name}(": function.title for name, function in FUNCTIONS.items() if name not in _OPERATORS},
}


def completions(word: str, columns: Mapping[str, str], everything: bool) -> dict[str, str]:
    """What to write, and what it is. A single letter is most often a constant, so it brings up only columns."""
    typed = word.casefold()
    meanings = {name: label if label != name else "Column" for name, label in columns.items()} | _CALLS
    starting = [name for name in columns if name.casefold().startswith(typed)][:_MOST_COLUMNS]
    within = [name for name, label in columns.items() if len(word) > 2 and typed in label.casefold()][:_MOST_COLUMNS]
    has_calls = everything or len(word) > 1 or word == "D"
    calls = [text for text in _CALLS if has_calls and text.casefold().startswith(typed)]
    return {text: meanings[text] for text in (*starting, *calls, *within)}


class Completions(TextTable):
    """It floats over the window under its field. Unlike a pop-up, it leaves the keyboard and all shortcuts alone."""

    def __init__(self, field: MarkedLineEdit, columns: Callable[[], Mapping[str, str]]) -> None:
        super().__init__("Completions", ["Name", "Meaning"])
        self.setParent(field)
        self.setHeaderHidden(True)
        self.setFrameShape(QTreeWidget.Shape.StyledPanel)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.hide()
        self._field, self._columns = field, columns
        self._word = slice(0, 0)
        self.offered: list[str] = []
        self.itemClicked.connect(self._take)
        field.cursorPositionChanged.connect(self.hide)

    def offer(self, everything: bool = False) -> None:
        text, at, columns = self._field.text(), self._field.cursor_index(), self._columns()
        before, after = (len(_WORD_END.findall(part)[0]) for part in (text[:at][::-1], text[at:]))
        self._word, word = slice(at - before, at + after), text[at - before : at]
        is_wanted = everything or (word and not after and word not in columns)
        found = list(completions(word, columns, everything).items()) if is_wanted else []
        self.offered = [written for written, _ in found]
        if not found:
            self.hide()
            return
        for item in self.fill(found):
            item.setForeground(1, self.palette().placeholderText())
        self.selectionModel().clear()
        if self.parent() is not (window := self._field.window()):
            self.setParent(window)
        width = min(self.columnWidth(0) + self.sizeHintForColumn(1) + 24, self._field.width())
        left = min(max(round(self._field.x_of(self._word.start)) - 6, 0), self._field.width() - width)
        self.move(self._field.mapTo(window, QPoint(left, self._field.height() + 1)))
        self.resize(width, min(len(found), _MOST_IN_SIGHT) * self.sizeHintForRow(0) + 2 * self.frameWidth())
        self.show()
        self.raise_()

    def takes(self, event: QKeyEvent) -> bool:
        """Act on a key that was pressed in the field. Enter is left to the field unless a name has been picked."""
        key, picked = event.key(), self.currentItem()
        if self.isHidden():
            return False
        if key in (Qt.Key.Key_Down, Qt.Key.Key_Up):
            step = 1 if key == Qt.Key.Key_Down else -1
            place = self.indexOfTopLevelItem(picked) + step if picked else min(step, 0)
            self.setCurrentIndex(self.model().index(place % len(self.offered), 0))
        elif key == Qt.Key.Key_Tab or (picked and key in (Qt.Key.Key_Return, Qt.Key.Key_Enter)):
            self._take(picked or self.topLevelItem(0))
        elif key == Qt.Key.Key_Escape:
            self.hide()
        else:
            return False
        return True

    def _take(self, item: QTreeWidgetItem | None) -> None:
        assert item
        has_bracket = self._field.text()[self._word.stop :].startswith("(")
        self._field.select(self._word)
        self._field.insert(item.text(0).removesuffix("(" * has_bracket))
        self.hide()
