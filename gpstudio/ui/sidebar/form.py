"""A form built from the fields of a settings class, so that a new setting needs no code here."""

from collections.abc import Callable, Collection, Iterator
from typing import Any, Literal, get_args, get_origin

from pydantic.fields import FieldInfo
from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QCheckBox, QComboBox, QLineEdit, QWidget

from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.expression.printer import format_number
from gpstudio.ui.widgets import STRETCH, action, column, label, row, show_text, tool_button

_BOUNDS = {"gt": "above", "ge": "at least", "lt": "below", "le": "at most"}


class SettingRow(QWidget):
    """One setting, with its explanation and a reset. `apply` takes a value, or raises InputError."""

    def __init__(self, field: FieldInfo, group: str, apply: Callable[[Any], None]) -> None:
        super().__init__()
        self._field, self._apply = field, apply
        self._default = field.get_default(call_default_factory=True)
        self._kinds = get_args(field.annotation) or (field.annotation,)
        self.name = f"{group}: {field.title}" if group else str(field.title)
        self.editor = self._new_editor()
        self.editor.setAccessibleName(self.name)
        self.editor.setAccessibleDescription(field.description or "")
        tip = f"Reset to {_as_text(self._default) or 'not set'}"
        self.reset = tool_button(action(self, f"Reset {self.name}", self._reset, "restore", tip=tip))
        self.problem = label(role="error", wrap=True)
        title = label(field.title or "")
        title.setBuddy(self.editor)
        explanation = label(field.description or "", "muted", wrap=True)
        self.setLayout(
            column(row(title, STRETCH, self.editor, self.reset, spacing=2), self.problem, explanation, spacing=1)
        )
        self.problem.hide()

    def show_value(self, value: Any) -> None:
        if isinstance(self.editor, QCheckBox):
            self.editor.setChecked(value)
        elif isinstance(self.editor, QComboBox):
            self.editor.setCurrentIndex(self._kinds.index(value))
        elif isinstance(self.editor, QLineEdit):
            self.editor.setText(_as_text(value))
        self.reset.defaultAction().setEnabled(value != self._default)
        self.problem.hide()
        self.problem.clear()

    def commit_typing(self) -> None:
        if isinstance(self.editor, QLineEdit) and self.editor.isModified():
            self._offer(self.editor.text().strip() or None)

    def _new_editor(self) -> QWidget:
        if self._field.annotation is bool:
            box = QCheckBox()
            box.clicked.connect(self._offer)
            return box
        if get_origin(self._field.annotation) is Literal:
            choice = QComboBox()
            choice.addItems([str(kind) for kind in self._kinds])
            choice.activated.connect(lambda index: self._offer(self._kinds[index]))
            return choice
        line = QLineEdit()
        line.setFixedWidth(180 if str in self._kinds else 90)
        line.setAlignment(Qt.AlignmentFlag.AlignRight)
        line.setPlaceholderText("not set" if type(None) in self._kinds else "")
        line.editingFinished.connect(self.commit_typing)
        return line

    def _reset(self) -> None:
        self._offer(self._default)

    def _offer(self, value: Any) -> None:
        try:
            self._apply(value)
        except InputError as error:
            show_text(self.problem, self._what_is_allowed() or str(error))
            self.reset.defaultAction().setEnabled(True)

    def _what_is_allowed(self) -> str:
        bounds = [
            f"{words} {getattr(rule, bound):,}"
            for rule in self._field.metadata
            for bound, words in _BOUNDS.items()
            if hasattr(rule, bound)
        ]
        kind = "a whole number" if int in self._kinds else "a number such as 0.5"
        return f"{self.name} must be {kind}, {' and '.join(bounds)}." if bounds else ""


class SettingsForm(QWidget):
    """Every field but those left out. A field that is itself a group of settings becomes a titled form."""

    edited = Signal(object)  # with the new settings

    def __init__(self, settings: Value, leave_out: Collection[str] = (), title: str = "") -> None:
        super().__init__()
        self.settings = settings
        self.rows: dict[str, SettingRow] = {}
        self.groups: dict[str, SettingsForm] = {}
        layout = column(spacing=10)
        if title:
            layout.addSpacing(4)
            layout.addWidget(label(title, "heading"))
        for name, field in type(settings).model_fields.items():
            only_choice = get_origin(field.annotation) is Literal and len(get_args(field.annotation)) == 1
            if name in leave_out or only_choice:
                continue

            def apply(value: Any, name: str = name) -> None:
                before, self.settings = self.settings, self.settings.changed(**{name: value})
                self._show_changes(before, name)
                self.edited.emit(self.settings)

            if isinstance(value := getattr(settings, name), Value):
                self.groups[name] = SettingsForm(value, title=field.title or "")
                self.groups[name].edited.connect(apply)
                layout.addWidget(self.groups[name])
            else:
                self.rows[name] = SettingRow(field, title, apply)
                layout.addWidget(self.rows[name])
        self.setLayout(layout)
        self.show_settings(settings)

    def show_settings(self, settings: Value) -> None:
        self.settings = settings
        for name, setting in self.rows.items():
            setting.show_value(getattr(settings, name))
        for name, group in self.groups.items():
            group.show_settings(getattr(settings, name))

    def all_rows(self) -> Iterator[SettingRow]:
        yield from self.rows.values()
        for group in self.groups.values():
            if not group.isHidden():
                yield from group.all_rows()

    def _show_changes(self, before: Value, edited: str) -> None:
        """One setting may bring another with it."""
        for name, setting in self.rows.items():
            if name == edited or getattr(self.settings, name) != getattr(before, name):
                setting.show_value(getattr(self.settings, name))


def _as_text(value: object) -> str:
    return "" if value is None else format_number(value) if isinstance(value, float) else str(value)
