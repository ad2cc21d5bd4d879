"""Refitting the selected system as a whole, as one step that can be undone."""

from collections.abc import Mapping

from PySide6.QtGui import QUndoCommand

from gpstudio.analysis.model import Model
from gpstudio.project.project import EquationRecord
from gpstudio.ui.background import with_engine
from gpstudio.ui.workspace import Workspace


def refit_selected_system(workspace: Workspace) -> None:
    run, selected = workspace.run, workspace.all_selected
    assert run

    def refitted() -> dict[int, Model]:
        from gpstudio.search.systems.refit import refit_system  # brings in Numba

        return refit_system(run.table, run.recipe, [one.dataset for one in run.equations], run.settings, selected)

    def keep(models: Mapping[int, Model]) -> None:
        workspace.news.emit("")
        if workspace.run is run:
            changes = {run.equations[place]: (selected[place], model) for place, model in models.items()}
            workspace.history.push(_SystemChange(workspace, changes))

    workspace.news.emit("Fitting…")
    workspace.fitting.request(with_engine(refitted), keep)


class _SystemChange(QUndoCommand):
    def __init__(self, workspace: Workspace, changes: Mapping[EquationRecord, tuple[Model, Model]]) -> None:
        """For each equation, the model that was selected and its refit."""
        super().__init__("refit on all rows")
        self._workspace = workspace
        # The equation that is set last stays in sight.
        equations = sorted(changes, key=lambda one: one is workspace.equation)
        self._before = [(one, one.own_models, changes[one][0]) for one in equations]
        self._after = [
            (one, (*dict.fromkeys((*one.own_models, changes[one][1])),), changes[one][1]) for one in equations
        ]

    def redo(self) -> None:
        for change in self._after:
            self._workspace.set_own_models(*change)

    def undo(self) -> None:
        for change in self._before:
            self._workspace.set_own_models(*change)
