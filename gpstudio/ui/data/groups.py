"""The controls that say which rows belong together, and which of a line's constants each group has for itself."""

from functools import partial

from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from gpstudio.task.group_columns import likely_group
from gpstudio.task.groups import with_constant_by_group, with_group
from gpstudio.task.task import task_of
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.widgets import STRETCH, action, column, label, link_button, narrow_choice, offer, row, tooltip
from gpstudio.wording import quoted

_SWITCHES_A_LINE = 2


class GroupChoice(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor, self._likely = editor, ""
        self.choice = narrow_choice("Column of groups")
        self.choice.setToolTip(tooltip("Rows of one subject, batch or treatment. All groups share one form."))
        self._accept = action(self, "Use it", lambda: self._choose(self._likely), tip="Find one form for all groups")
        self.suggestion = link_button(self._accept)
        self.hint = label("Tick the constants that differ:", "muted", wrap=True)
        self.switches: dict[str, QCheckBox] = {}
        self._grid = QGridLayout()
        self.setLayout(column(self.choice, row(self.suggestion, STRETCH), self.hint, self._grid, spacing=1))
        self.setFocusProxy(self.choice)
        self.choice.currentIndexChanged.connect(lambda: self._choose(self.choice.currentData()))
        editor.replaced.connect(self._show)

    def _show(self) -> None:
        table, recipe = self._editor.table, self._editor.recipe
        offered = {
            one.identifier: one.label
            for one in table.columns
            if one.identifier != recipe.target or task_of(recipe).is_implicit
        }
        offer(self.choice, {"": "None"} | offered, recipe.group or "")
        likely = likely_group(table, recipe)
        self._likely = likely.identifier if likely else ""
        self._accept.setText(f"Group by {quoted(likely.label, 16)}?".replace("&", "&&") if likely else "Use it")
        self.suggestion.setVisible(likely is not None)
        constants = [one for one in recipe.form.constants if not one.is_given] if recipe.form and recipe.group else []
        if [one.name for one in constants] != list(self.switches):
            self._offer_switches([one.name for one in constants])
        for constant in constants:
            with QSignalBlocker(self.switches[constant.name]):
                self.switches[constant.name].setChecked(constant.by_group)
        self.hint.setVisible(bool(constants))

    def _offer_switches(self, names: list[str]) -> None:
        for switch in self.switches.values():
            switch.hide()
            switch.deleteLater()
        self.switches = {name: QCheckBox(name) for name in names}
        for place, (name, switch) in enumerate(self.switches.items()):
            switch.setAccessibleName(f"{name} by group")
            switch.toggled.connect(partial(self._switch, name))
            self._grid.addWidget(switch, *divmod(place, _SWITCHES_A_LINE), Qt.AlignmentFlag.AlignLeft)

    def _choose(self, identifier: str) -> None:
        self._editor.change("change of groups", with_group(self._editor.recipe, identifier or None))

    def _switch(self, name: str, by_group: bool) -> None:
        self._editor.change(f"change of {name}", with_constant_by_group(self._editor.recipe, name, by_group))
