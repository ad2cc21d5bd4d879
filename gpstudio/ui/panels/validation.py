"""Cross-validation of the run that is shown."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QCoreApplication, QTimer
from PySide6.QtWidgets import QPushButton, QSpinBox

from gpstudio.analysis.validation import Validation
from gpstudio.project.project import EquationRecord
from gpstudio.search.control import Control
from gpstudio.search.settings import Limits
from gpstudio.task.folds import MOST_FOLDS
from gpstudio.ui.background import Background, with_engine
from gpstudio.ui.dialogs import describe
from gpstudio.ui.panels.panel import Panel
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import TextTable, label, show_text, tooltip
from gpstudio.ui.workspace import Workspace

if TYPE_CHECKING:
    from gpstudio.search.cross_validation import CrossValidation

_PURPOSE = "Repeat the whole search without each part of the rows, to see how well it predicts and what comes back."
_MILLISECONDS_BETWEEN_LOOKS = 500


class ValidationPanel(Panel):
    def __init__(self, workspace: Workspace) -> None:
        super().__init__(workspace, "Cross-validation")
        self.work, self._control = Background(self), Control()
        self.count = QSpinBox(minimum=2, maximum=MOST_FOLDS, value=5, suffix=" folds")
        self.count.setAccessibleName("Number of folds")
        self.button = QPushButton("Validate")
        self.button.setToolTip(tooltip("Each fold gets the limits of a search. They share the cores."))
        self.button.clicked.connect(lambda: self._stop() if self.work.busy else self._start())
        self.status, self.problem = label(role="muted", wrap=True), label(role="warning", wrap=True)
        self.table = TextTable("Cross-validation", ["", "This search", "Baseline"])
        self.arrange(self.problem, self.status, self.table, controls=[self.count, self.button])
        self._going_on: CrossValidation | None = None
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._timer.timeout.connect(self.outdate)
        self.work.failed.connect(self.show_failure)
        self.observe(workspace.runs_changed, workspace.activity_changed)
        workspace.runs_changed.connect(self.problem.hide)
        # A search would take the folds' cores, and so spoil their scores.
        for signal in (workspace.opened, workspace.activity_changed):
            signal.connect(self._stop)
        if application := QCoreApplication.instance():
            application.aboutToQuit.connect(self._stop)  # or Python would wait for the folds
        self.problem.hide()

    def refresh(self) -> None:
        equation, is_busy = self.workspace.equation, self.work.busy
        validation = None if is_busy or not equation else equation.validation
        self.button.setText("Stop" if is_busy else "Validate")
        self.button.setEnabled(bool(equation) and self.workspace.activity is Activity.IDLE)
        self.count.setEnabled(not is_busy)
        progress = f"Searching: {self._going_on.finished if self._going_on else 0} of {self.count.value()} folds done."
        show_text(self.status, progress if is_busy else validation.description if validation else _PURPOSE)
        self.table.setHeaderHidden(not validation)
        self.table.fill([])
        if validation:
            self._show(validation)

    def show_failure(self, error: Exception) -> None:
        self._stop()
        show_text(self.problem, describe(error))

    def _show(self, validation: Validation) -> None:
        self.table.setHeaderLabels(["", "This search", validation.baseline_name])
        scores, inputs = validation.score_rows(), validation.tally(validation.inputs)
        forms = [f"{share}:  {form}" for share, form in validation.tally(validation.forms)]
        items = self.table.fill(
            [*scores, *((f"Uses {name}", share, "") for share, name in inputs), *[("", "", "")] * len(forms)]
        )
        for item, text in zip(items[-len(forms) :], forms, strict=True):
            item.setFirstColumnSpanned(True)
            item.setText(0, text)
            item.setToolTip(0, tooltip(text))

    def _start(self) -> None:
        project, equation = self.workspace.project, self.workspace.equation
        assert project and equation
        self._control, self._going_on = Control(), None
        work = partial(self._validated, equation, self.count.value(), project.limits, self._control)
        self.work.request(with_engine(work), partial(self._keep, equation))
        self.problem.hide()
        self._timer.start()
        self.outdate()

    def _validated(self, equation: EquationRecord, count: int, limits: Limits, control: Control) -> Validation | None:
        from gpstudio.search.cross_validation import CrossValidation  # brings in Numba

        self._going_on = validation = CrossValidation(equation.table, equation.recipe, equation.settings, count)
        return validation.run(limits, control)

    def _keep(self, equation: EquationRecord, validation: Validation | None) -> None:
        equation.validation = validation
        self.workspace.modified.emit()
        self._stop()

    def _stop(self) -> None:
        self._control.stop()
        self.work.cancel()
        self._timer.stop()
        self.outdate()
