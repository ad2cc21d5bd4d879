"""The window's one search: whether it is going on, and its results written into the run's record."""

from collections.abc import Iterable
from dataclasses import replace
from enum import Enum

from PySide6.QtCore import QObject, Signal

from gpstudio.errors import InputError
from gpstudio.expression.tree import Node
from gpstudio.project.project import RunRecord
from gpstudio.search.results import Ending
from gpstudio.search.settings import Limits
from gpstudio.ui.driver import Progress, SearchDriver


class Activity(Enum):
    IDLE = ""
    RUNNING = "Searching…"
    PAUSED = "Paused."
    STOPPING = "Stopping…"


class Search(QObject):
    advanced = Signal()
    activity_changed = Signal()
    failed = Signal(Exception)

    _run: RunRecord
    _driver: SearchDriver

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.activity = Activity.IDLE
        self.shown = 0  # the place of the equation that the window shows, which suggestions are for

    def start(self, run: RunRecord, limits: Limits, seeds: Iterable[Node]) -> None:
        assert self.activity is Activity.IDLE
        self._run, self._driver = run, SearchDriver(self, run, limits)
        self._driver.advanced.connect(self._take_progress)
        self._driver.ended.connect(self._end)
        for tree in seeds:
            self.suggest(tree)
        self._driver.start()
        self._set_activity(Activity.RUNNING)

    def suggest(self, tree: Node) -> None:
        self._driver.suggest(self.shown, tree)

    def toggle_pause(self) -> None:
        if self.activity is Activity.RUNNING:
            self._driver.control.pause()
            self._set_activity(Activity.PAUSED)
        elif self.activity is Activity.PAUSED:
            self._driver.control.resume()
            self._set_activity(Activity.RUNNING)

    def stop(self, wait: bool = False) -> None:
        if self.activity is not Activity.IDLE:
            self._driver.control.stop()
            self._set_activity(Activity.STOPPING)
            if wait:
                self._driver.wait()

    def _take_progress(self, progresses: list[Progress]) -> None:
        for equation, progress in zip(self._run.equations, progresses, strict=True):
            snapshot, earlier = progress.snapshot, equation.snapshot
            if not (snapshot.front or snapshot.reason):  # a continued run has neither until the engine is ready
                snapshot = replace(
                    snapshot,
                    front=earlier.front,
                    recommended=earlier.recommended,
                    reason=earlier.reason,
                    is_exact=earlier.is_exact,
                )
            equation.snapshot, equation.state = snapshot, progress.state
        self.advanced.emit()

    def _end(self, error: Exception | None) -> None:
        snapshot, has_results = self._run.last_word, any(one.snapshot.front for one in self._run.equations)
        self._driver.deleteLater()
        del self._run, self._driver
        self._set_activity(Activity.IDLE)
        if error:
            self.failed.emit(error)
        elif snapshot.ending is Ending.FAILED:
            kept = "The search failed, and its results so far are kept.\n\n" * has_results
            self.failed.emit(InputError(f"{kept}{snapshot.failure}"))

    def _set_activity(self, activity: Activity) -> None:
        self.activity = activity
        self.activity_changed.emit()
