"""Runs a search on a background thread, and hands its newest snapshot to the window at a capped rate."""

import time
from collections import deque
from dataclasses import dataclass
from threading import Thread

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gpstudio.expression.tree import Node
from gpstudio.project.project import RunRecord
from gpstudio.search.control import Control
from gpstudio.search.results import Snapshot
from gpstudio.search.settings import Limits
from gpstudio.search.state import RunState
from gpstudio.search.turns import advance_in_turn
from gpstudio.ui.background import ViewWork

_MILLISECONDS_BETWEEN_REDRAWS = 200
_MOST_REDRAWS_PUT_OFF = 3
_SECONDS_BETWEEN_CHECKPOINTS = 3.0


@dataclass(frozen=True)
class Progress:
    snapshot: Snapshot
    state: RunState | None  # to continue from: this snapshot's own if it is the last, else a recent one


class SearchDriver(QObject):
    """One stretch of one run."""

    advanced = Signal(object)  # with the progress of each equation
    ended = Signal(object)  # with the error if the search could not begin, else None
    _thread_done = Signal()

    def __init__(self, parent: QObject, record: RunRecord, limits: Limits) -> None:
        super().__init__(parent)
        self.control = Control()
        self._newest: deque[list[Progress]] = deque(maxlen=1)
        self._suggestions: deque[tuple[int, Node]] = deque()
        self._error: Exception | None = None
        self._redraws_put_off = 0
        self._timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_REDRAWS)
        self._timer.timeout.connect(self._hand_over_in_turn)
        self._thread_done.connect(self.wait, Qt.ConnectionType.QueuedConnection)
        self._thread = Thread(target=self._search, args=(record, limits), name="search", daemon=True)

    def start(self) -> None:
        self._timer.start()
        self._thread.start()

    def suggest(self, place: int, tree: Node) -> None:
        """For the equation at that place."""
        self._suggestions.append((place, tree))

    def wait(self) -> None:
        """Block until the search has ended, and report that."""
        self._thread.join()
        if self._timer.isActive():
            self._timer.stop()
            self._hand_over()
            self.ended.emit(self._error)

    def _search(self, record: RunRecord, limits: Limits) -> None:
        try:
            runs = [equation.engine() for equation in record.equations]
            newest = [Progress(equation.snapshot, equation.state) for equation in record.equations]

            def pass_on_suggestions() -> None:
                while self._suggestions:
                    place, tree = self._suggestions.popleft()
                    runs[place].suggest(tree)

            pass_on_suggestions()
            checkpoints = [time.monotonic()] * len(runs)
            for place, snapshot in advance_in_turn(runs, limits, self.control):
                pass_on_suggestions()
                state, resting = newest[place].state, snapshot.ending or self.control.is_paused
                if resting or time.monotonic() - checkpoints[place] > _SECONDS_BETWEEN_CHECKPOINTS:
                    state, checkpoints[place] = runs[place].state(), time.monotonic()
                newest[place] = Progress(snapshot, state)
                self._newest.append(newest.copy())
        except Exception as error:
            self._error = error
        self._thread_done.emit()

    def _hand_over_in_turn(self) -> None:
        self._redraws_put_off += 1
        if self._redraws_put_off > _MOST_REDRAWS_PUT_OFF or not ViewWork.is_any_going_on():
            self._redraws_put_off = 0
            self._hand_over()

    def _hand_over(self) -> None:
        if self._newest:
            self.advanced.emit(self._newest.pop())
