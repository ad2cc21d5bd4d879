"""A panel that runs the selected models forwards in time."""

from collections.abc import Sequence
from functools import partial

from PySide6.QtCore import Signal

from gpstudio.analysis.model import Model
from gpstudio.data.table import Table
from gpstudio.data.writing import save_csv
from gpstudio.project.project import RunRecord
from gpstudio.ui.dialogs import ask_where_to_save
from gpstudio.ui.panels.panel import NO_MODEL, PlotPanel
from gpstudio.ui.widgets import action
from gpstudio.ui.workspace import Workspace


class ForwardPanel(PlotPanel):
    """It works out the result for its page, and the panels beside it follow."""

    worked_out = Signal()

    def __init__(self, workspace: Workspace, title: str, file_name: str) -> None:
        super().__init__(workspace, title)
        self.table: Table | None = None  # to save
        self.save = action(self, "Save as CSV…", partial(self._save, file_name), "content-save-outline")
        self.save.setEnabled(False)
        self.observe(workspace.all_selected_changed)

    def refresh(self) -> None:
        self.save.setEnabled(False)
        if self.workspace.run and self.workspace.all_selected:
            self.run_forwards(self.workspace.run, self.workspace.all_selected)
        else:
            self.show_message(NO_MODEL)

    def run_forwards(self, run: RunRecord, models: Sequence[Model]) -> None:
        raise NotImplementedError

    def offer_to_save(self, table: Table | None) -> None:
        self.table = table
        self.save.setEnabled(table is not None)
        self.worked_out.emit()

    def _save(self, name: str) -> None:
        if (table := self.table) and (path := ask_where_to_save(self, f"Save the {name}", name, {".csv": "CSV"})):
            self.workspace.writer.write(path, partial(save_csv, table))
