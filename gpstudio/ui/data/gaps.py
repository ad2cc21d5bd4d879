"""The control that says what becomes of a row that lacks an input."""

from PySide6.QtWidgets import QWidget

from gpstudio.task.gaps import may_fill_gaps
from gpstudio.task.recipe import Gaps
from gpstudio.ui.data.editor import Editor
from gpstudio.ui.widgets import column, narrow_choice, offer, tooltip

_TITLES: dict[Gaps, str] = {"auto": "Automatic", "fill": "Fill with the median", "omit": "Leave the rows out"}


class GapChoice(QWidget):
    def __init__(self, editor: Editor) -> None:
        super().__init__()
        self._editor = editor
        self.choice = narrow_choice("Rows with a gap")
        self.choice.setToolTip(tooltip("Automatic fills an input's gaps unless the target follows that input closely."))
        self.setLayout(column(self.choice))
        self.setFocusProxy(self.choice)
        self.choice.currentIndexChanged.connect(self._choose)
        editor.replaced.connect(lambda: offer(self.choice, _TITLES, editor.recipe.gaps))

    @property
    def applies(self) -> bool:
        prepared = self._editor.prepared
        return bool(prepared and prepared.has_gaps and may_fill_gaps(self._editor.recipe))

    def _choose(self) -> None:
        self._editor.change("change of gaps", self._editor.recipe.changed(gaps=self.choice.currentData()))
