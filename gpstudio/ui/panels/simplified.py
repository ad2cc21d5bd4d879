"""The simplified form of a program that is shown as it evolved."""

from functools import partial

from PySide6.QtWidgets import QWidget

from gpstudio.colours import Colours
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import Node
from gpstudio.task.dataset import Dataset
from gpstudio.ui import theme
from gpstudio.ui.background import ViewWork, with_engine
from gpstudio.ui.typeset import EquationView, typeset
from gpstudio.ui.widgets import label, row, tooltip
from gpstudio.ui.workspace import Workspace

_LINES_HIGH = 3


class SimplifiedForm(QWidget):
    """It hides itself unless the selected model has such a form."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._workspace = workspace
        self._background = ViewWork(self)
        self._background.failed.connect(workspace.failed)
        self._shown: tuple[Node, Colours] | None = None
        self.equation = EquationView()
        self.equation.setAccessibleName("Simplified form of the selected model")
        self.setLayout(row(label("Simplified", "muted"), self.equation, spacing=10))
        self.setFixedHeight(_LINES_HIGH * self.fontMetrics().height())
        self.hide()
        workspace.selection_changed.connect(self._refresh)
        theme.current().changed.connect(self._refresh)

    def _refresh(self) -> None:
        model, subject = self._workspace.selected, self._workspace.subject
        self.setVisible(bool(model and model.simplified))
        if not (model and model.simplified and subject) or self._shown == (model.simplified, theme.colours()):
            return
        self._shown = model.simplified, theme.colours()
        text = format_formula(model.simplified)
        self.setToolTip(tooltip(f"{text}\nIt has the same values as the program on the training rows."))
        self.equation.setAccessibleDescription(text)
        self.equation.show_equation([])  # the last model's form must not stand under this one's tree
        self._background.request(
            with_engine(partial(_typeset, subject.dataset, *self._shown)), self.equation.show_equation
        )


def _typeset(dataset: Dataset, tree: Node, colours: Colours) -> list[str] | str:
    from gpstudio.model_selection.scoring import score  # brings in Numba, which the window must not wait for

    # Scoring tells how many digits its constants need, which may be more than the program's.
    return typeset(dataset, score(tree, dataset), colours)
