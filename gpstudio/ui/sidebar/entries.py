"""A short list of texts that the user adds to with a few controls, and removes from with a click."""

from collections.abc import Callable, Sequence
from functools import partial

from pydantic.fields import FieldInfo
from PySide6.QtWidgets import QComboBox, QLabel, QWidget

from gpstudio.errors import InputError
from gpstudio.ui.widgets import (
    ElidedLabel,
    action,
    column,
    emptied,
    holding,
    label,
    link_button,
    row,
    show_text,
    tool_button,
)


class EntryList(QWidget):
    """`compose` gives the text that the controls spell. `apply` takes the new list, or raises InputError."""

    def __init__(
        self,
        field: FieldInfo,
        controls: Sequence[QWidget],
        compose: Callable[[], str],
        apply: Callable[[tuple[str, ...]], None],
    ) -> None:
        super().__init__()
        self._compose, self._apply, self._first = compose, apply, controls[0]
        self.entries: tuple[str, ...] = ()
        self._choices = [control for control in controls if isinstance(control, QComboBox)]
        self.add_button = link_button(action(self, "Add", self.add, tip=f"Add to {str(field.title).lower()}"))
        self.add_button.setAccessibleName(f"Add to {str(field.title).lower()}")
        self.problem = label(role="error", wrap=True)
        self._rows = column(spacing=0)
        adding = row(*controls, self.add_button, spacing=4)
        for control in controls:
            adding.setStretchFactor(control, isinstance(control, QComboBox))
        title = label(str(field.title))
        title.setBuddy(next(control for control in controls if not isinstance(control, QLabel)))
        explanation = label(str(field.description), "muted", wrap=True)
        self.setLayout(column(title, explanation, adding, self.problem, self._rows, spacing=2))
        self.problem.hide()
        for choice in self._choices:
            choice.currentTextChanged.connect(lambda: show_text(self.problem, ""))
            if line := choice.lineEdit():
                line.returnPressed.connect(self.commit_typing)

    def show_entries(self, entries: tuple[str, ...]) -> None:
        if entries == self.entries:
            return
        self.entries = entries
        emptied(self._rows)
        before: QWidget = self.add_button
        for entry in entries:
            text = ElidedLabel("heading")
            text.setText(entry)
            remove = tool_button(action(text, "Remove", partial(self._remove, entry), "close"))
            remove.setAccessibleName(f"Remove {entry}")
            self._rows.addWidget(holding(row(text, remove, spacing=2)))
            QWidget.setTabOrder(before, before := remove)

    def add(self) -> None:
        """With a choice still to be made, it opens that."""
        if empty := next((choice for choice in self._choices if not choice.currentText().strip()), None):
            empty.setFocus()
            empty.showPopup()
        self.commit_typing()

    def commit_typing(self) -> None:
        """What is chosen but not yet added would otherwise be lost on the way to Run."""
        if not all(choice.currentText().strip() for choice in self._choices):
            return
        try:
            self._apply(tuple(dict.fromkeys((*self.entries, self._compose().strip()))))
        except InputError as error:
            show_text(self.problem, str(error))
        else:
            self.clear_typing()

    def clear_typing(self) -> None:
        show_text(self.problem, "")
        for choice in self._choices:
            choice.setCurrentIndex(-1)
            choice.clearEditText()

    def _remove(self, entry: str) -> None:
        self._first.setFocus()
        try:
            self._apply(tuple(other for other in self.entries if other != entry))
        except InputError as error:
            raise InputError(f"Something else needs {entry}, so remove that first. {error}") from None
