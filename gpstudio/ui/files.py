"""Opening and saving, and never losing work on the way: the safety copy, recovery, and asking before a close."""

import time
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, QTimer
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QFileDialog, QWidget

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.project import SUFFIX
from gpstudio.project.autosave import Autosave, Recovery, recoveries
from gpstudio.project.project import Project
from gpstudio.project.storage import is_project_file, load_project, save_project
from gpstudio.task.examples import EquationExample, Example
from gpstudio.task.recipe import Recipe
from gpstudio.ui.background import Background
from gpstudio.ui.data.importer import TABLE_PATTERNS, Importer
from gpstudio.ui.dialogs import ask, ask_where_to_save
from gpstudio.ui.preferences import Preferences
from gpstudio.ui.searching import Activity
from gpstudio.ui.widgets import action
from gpstudio.ui.workspace import Workspace
from gpstudio.wording import quoted

_SECONDS_BETWEEN_COPIES = 5.0
_SHARE_OF_TIME_FOR_COPIES = 0.03  # a big project is copied less often
_FILTERS = f"Tables and projects ({TABLE_PATTERNS} *{SUFFIX});;Projects (*{SUFFIX});;All files (*)"
SAVE, DISCARD, CANCEL = "Save", "Discard", "Cancel"
RECOVER, LATER = "Recover", "Not now"


class Files(QObject):
    def __init__(self, window: QWidget, workspace: Workspace, preferences: Preferences) -> None:
        super().__init__(window)
        self._window, self._workspace, self._preferences = window, workspace, preferences
        self.path: Path | None = None
        self._revision = self._saved_revision = self._copied_revision = self._last_save = 0
        self._autosave = Autosave(preferences.autosave_folder)
        self.importer = Importer(window)
        self.importer.imported.connect(self.open_table)
        self.reading, self._copying = Background(self), Background(self)
        self.reading.failed.connect(workspace.failed)
        self._copying.failed.connect(lambda error: workspace.news.emit(f"No safety copy was made. {error}"))
        self._copy_timer = QTimer(self, interval=round(1000 * _SECONDS_BETWEEN_COPIES))
        self._copy_timer.timeout.connect(self.make_safety_copy)
        self._copy_timer.start()

        keys = QKeySequence.StandardKey
        self.open_action = action(
            window, "&Open…", self._choose, "folder-open-outline", keys.Open, "Open a table or a project"
        )
        self.paste_action = action(window, "&Paste a table", self.importer.paste, shortcut=keys.Paste)
        self.save_action = action(window, "&Save", self.save, "content-save-outline", keys.Save, "Save the project")
        self.save_as_action = action(window, "Save &as…", partial(self.save, elsewhere=True), shortcut="Ctrl+Shift+S")
        workspace.modified.connect(self._count_change)
        self._show_state()

    @property
    def has_unsaved_work(self) -> bool:
        return self._revision != self._saved_revision or self._workspace.activity is not Activity.IDLE

    @property
    def name(self) -> str:
        table = self._workspace.project.table.name if self._workspace.project else ""
        return self.path.stem if self.path else Path(table).stem

    def begin(self, path: Path | None) -> None:
        """Offer any work that a crash left behind, and otherwise open what the program was started with."""
        for recovery in recoveries(self._preferences.autosave_folder):
            question = (
                f"GP Studio ended before the work on {quoted(recovery.name, 80)} was saved. "
                f"Recover it as it was on {recovery.saved_at:%d %B at %H:%M}?"
            )
            answer = ask(self._window, question, [RECOVER, DISCARD, LATER])
            if answer == RECOVER:
                self.reading.request(recovery.load, partial(self._recover, recovery))
                return
            if answer == DISCARD:
                recovery.discard()
        if path:
            self.open_path(path)

    def open_path(self, path: Path) -> None:
        self.reading.cancel()
        self.importer.cancel()
        if is_project_file(path):
            self.reading.request(partial(_ready_to_show, path), partial(self._open, path=path))
        else:
            self.importer.open_path(path)

    def open_soon(self, path: Path) -> None:
        """For a drop, whose source is held up until the event returns."""
        QTimer.singleShot(0, self, partial(self.open_path, path))

    def open_example(self, example: Example | EquationExample) -> None:
        self.reading.request(example.load, lambda loaded: self.open_table(*loaded))

    def save(self, elsewhere: bool = False) -> None:
        path = self.path
        if elsewhere or path is None:
            path = ask_where_to_save(self._window, "Save the project", self.name, {SUFFIX: "GP Studio project"})
            if path and not is_project_file(path):
                raise InputError(f"The name of a project must end in {SUFFIX}, so {path.name} was not written.")
        if path and self._workspace.project:
            frozen = self._workspace.project.copy()
            self._workspace.writer.write(
                path, partial(save_project, frozen), partial(self._saved, path, self._revision)
            )

    def close_project(self) -> bool:
        """Whether the project may go: it is saved, or the user gave it up. Any search has ended if so."""
        self._workspace.writer.wait()
        if self.has_unsaved_work:
            answer = ask(self._window, f"Save the work on {quoted(self.name, 80)}?", [SAVE, DISCARD, CANCEL])
            if answer == CANCEL:
                return False
            self._workspace.search.stop(wait=True)
            if answer == SAVE:
                self.save_action.trigger()
                self._workspace.writer.wait()
                if self.has_unsaved_work:
                    return False
        self._saved_revision = self._revision
        self._drop_safety_copy()
        return True

    def make_safety_copy(self) -> None:
        project, path, revision = self._workspace.project, self.path, self._revision
        if not project or revision in (self._saved_revision, self._copied_revision) or self._copying.busy:
            return
        frozen = project.copy()

        def write() -> float:
            began = time.monotonic()
            self._autosave.save(frozen, path)
            return time.monotonic() - began

        def written(seconds: float) -> None:
            self._copied_revision = revision
            self._copy_timer.setInterval(
                round(1000 * max(_SECONDS_BETWEEN_COPIES, seconds / _SHARE_OF_TIME_FOR_COPIES))
            )

        self._copying.request(write, written)

    def _choose(self) -> None:
        name, _ = QFileDialog.getOpenFileName(self._window, "Open a table or a project", "", _FILTERS)
        if name:
            self.open_path(Path(name))

    def open_table(self, table: Table, recipe: Recipe) -> bool:
        return self._open(Project(table, recipe))

    def _open(self, project: Project, path: Path | None = None) -> bool:
        """It is asked only now, with the new data in hand, so a file that cannot be read costs nothing."""
        saved_before = self._last_save
        if not self.close_project():
            return False
        if path and self._last_save != saved_before:  # that save may have gone to this very file
            project = load_project(path)
        self.path = path
        self._workspace.open(project)
        self._saved_revision = self._revision
        if path:
            self._preferences.remember_project(path)
        self._show_state()
        return True

    def _recover(self, recovery: Recovery, project: Project) -> None:
        if self._open(project, recovery.original):
            self._count_change()
            self.make_safety_copy()
            self._copying.wait()
            if self._copied_revision == self._revision:
                recovery.discard()

    def _saved(self, path: Path, revision: int) -> None:
        self.path, self._saved_revision, self._last_save = path, revision, revision
        self._preferences.remember_project(path)
        if revision == self._revision:
            self._drop_safety_copy()
        self._show_state()

    def _drop_safety_copy(self) -> None:
        self._copying.wait()
        self._autosave.discard()

    def _count_change(self) -> None:
        self._revision += 1
        self._window.setWindowModified(True)

    def _show_state(self) -> None:
        is_open = self._workspace.project is not None
        self.save_action.setEnabled(is_open)
        self.save_as_action.setEnabled(is_open)
        self._window.setWindowTitle(f"{self.name.replace('[*]', '')}[*] – GP Studio" if is_open else "GP Studio[*]")
        self._window.setWindowModified(self._revision != self._saved_revision)


def _ready_to_show(path: Path) -> Project:
    project = load_project(path)
    if project.runs:
        _ = project.runs[-1].equations[0].dataset  # prepared here, rather than on the window's thread
    return project
