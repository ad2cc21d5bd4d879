"""The selected model in numbers: its scores, and its constants with their error bars."""

from typing import TYPE_CHECKING

from gpstudio.analysis.metrics import Metrics
from gpstudio.ui import numbers
from gpstudio.ui.dialogs import describe
from gpstudio.ui.panels.panel import NO_MODEL, Panel
from gpstudio.ui.widgets import TextTable, label, show_text
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.analysis.uncertainty import ConstantEstimate, Uncertainty

_SCORES = ("R²", "RMSE", "MAE", "Largest error")


class ScoresPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Scores")
        self.table = TextTable("Scores", ["", "Training", "Held out"])
        self.arrange(self.table)
        self.observe(workspace.selection_changed)

    def refresh(self) -> None:
        model = self.workspace.selected
        self.table.headerItem().setText(1, "Training" if model and model.held_out else "All rows")
        self.table.setColumnHidden(2, not (model and model.held_out))
        self.table.fill(
            list(zip(_SCORES, _scores(model.training), _scores(model.held_out), strict=True)) if model else []
        )


def _scores(metrics: Metrics | None) -> list[str]:
    if metrics is None:
        return [numbers.NOT_APPLICABLE] * len(_SCORES)
    errors = (metrics.rmse, metrics.mae, metrics.max_error)
    return [numbers.r_squared(metrics.r2), *(numbers.short(error, 4) for error in errors)]


class ConstantsPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Constants")
        self.table = TextTable("Constants", ["From the left", "Value", "Standard error", "95% interval"])
        self.explanation = label(role="muted", wrap=True)
        self.arrange(self.table, self.explanation)
        self.observe(workspace.selection_changed)

    def refresh(self) -> None:
        subject = self.workspace.subject
        self.background.cancel()
        self.table.fill([])
        if subject and subject.model:
            self.analyse(subject.uncertainty, self._show_constants)
        else:
            show_text(self.explanation, NO_MODEL)

    def show_failure(self, error: Exception) -> None:
        show_text(self.explanation, describe(error))

    def _show_constants(self, uncertainty: "Uncertainty") -> None:
        self.table.fill([_texts(constant) for constant in uncertainty.constants])
        show_text(
            self.explanation, uncertainty.explanation if uncertainty.constants else "This model has no fitted constant."
        )


def _texts(constant: "ConstantEstimate") -> list[str]:
    error = constant.stderr
    if error is None or constant.interval is None:
        return [constant.name, numbers.short(constant.value, 6), "unknown", "unknown"]
    low, high = (numbers.beside_error(end, error) for end in constant.interval)
    return [constant.name, numbers.beside_error(constant.value, error), numbers.short(error, 2), f"{low} to {high}"]
