"""The window's one search: a session on a background thread, whose newest results are shown at a capped rate."""

from collections.abc import Iterable
from enum import Enum
from threading import Thread

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gpstudio.errors import InputError
from gpstudio.expression.tree import Node
from gpstudio.project.project import RunRecord
from gpstudio.search.results import Ending
from gpstudio.search.session import Searchable, Session, Update
from gpstudio.search.settings import Limits
from gpstudio.ui.background import ViewWork

_MILLISECONDS_BETWEEN_REDRAWS = 200
_MOST_REDRAWS_PUT_OFF = 3
_SECONDS_BETWEEN_CHECKPOINTS = 0.0  # so that a save at any moment continues from the very models that are shown


class Activity(Enum):
    IDLE = ""
    RUNNING = "Searching…"
    PAUSED = "Paused."
    STOPPING = "Stopping…"


class BackgroundSearch(QObject):
    advanced = Signal()
    activity_changed = Signal()
    failed = Signal(Exception)
    _thread_done = Signal(object)  # with that thread

    _run: RunRecord
    _session: Session

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.activity = Activity.IDLE
        self.shown = 0  # the place of the equation that the window shows, which suggestions are for
        self._thread: Thread | None = None
        self._error: Exception | None = None
        self._unshown: dict[Searchable, Update] = {}  # filled by the search's thread, emptied by the window's
        self._redraws_put_off = 0
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_REDRAWS)
        self._timer.timeout.connect(self._show_unless_views_are_busy)
        self._thread_done.connect(self._end, Qt.ConnectionType.QueuedConnection)

    def start(self, run: RunRecord, limits: Limits, seeds: Iterable[Node]) -> None:
        assert self.activity is Activity.IDLE
        self._run, self._session, self._error = run, Session(run.equations, limits), None
        for tree in seeds:
            self.suggest(tree)
        self._thread = Thread(target=self._search, name="search", daemon=True)
        self._thread.start()
        self._timer.start()
        self._set_activity(Activity.RUNNING)

    def suggest(self, tree: Node) -> None:
        self._session.suggest(self.shown, tree)

    def toggle_pause(self) -> None:
        if self.activity is Activity.RUNNING:
            self._session.control.pause()
            self._set_activity(Activity.PAUSED)
        elif self.activity is Activity.PAUSED:
            self._session.control.resume()
            self._set_activity(Activity.RUNNING)

    def stop(self, wait: bool = False) -> None:
        if thread := self._thread:
            self._session.control.stop()
            self._set_activity(Activity.STOPPING)
            if wait:
                self._end(thread)

    def _search(self) -> None:
        try:
            for update in self._session.updates(_SECONDS_BETWEEN_CHECKPOINTS):
                self._unshown[update.equation] = update
        except Exception as error:
            self._error = error
        self._thread_done.emit(self._thread)

    def _show_unless_views_are_busy(self) -> None:
        self._redraws_put_off += 1
        if self._redraws_put_off > _MOST_REDRAWS_PUT_OFF or not ViewWork.is_any_going_on():
            self._redraws_put_off = 0
            self._show()

    def _show(self) -> None:
        if self._unshown:
            for equation in list(self._unshown):
                self._unshown.pop(equation).keep()
            self.advanced.emit()

    def _end(self, thread: Thread) -> None:
        if thread is not self._thread:  # `stop` has already waited for it
            return
        thread.join()
        self._thread = None
        self._timer.stop()
        self._show()
        error, snapshot = self._error, self._run.last_word
        if not error and snapshot.ending is Ending.FAILED:
            has_results = any(equation.snapshot.front for equation in self._run.equations)
            kept = "The search failed, and its results so far are kept.\n\n" * has_results
            error = InputError(f"{kept}{snapshot.failure}")
        del self._run, self._session
        self._set_activity(Activity.IDLE)
        if error:
            self.failed.emit(error)

    def _set_activity(self, activity: Activity) -> None:
        self.activity = activity
        self.activity_changed.emit()
