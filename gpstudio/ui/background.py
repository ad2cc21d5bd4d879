"""Work that must not hold up the window, such as anything that calls the kernels, which may yet have to compile."""

import time
from collections.abc import Callable
from threading import Lock, Thread
from typing import Any, ClassVar, TypeVar
from weakref import WeakSet

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from gpstudio.search import warm_up

Result = TypeVar("Result")

_MILLISECONDS_BETWEEN_LOOKS = 2
_LONGEST_HOLD = 0.3  # seconds


def with_engine(work: Callable[[], Result]) -> Callable[[], Result]:
    """The same work, begun once the kernels are ready. Two threads that both import Numba can deadlock."""

    def after_warm_up() -> Result:
        warm_up.start().done.result()
        return work()

    return after_warm_up


class Background(QObject):
    """Does one piece of work at a time. A request that is still waiting gives way to a newer one.

    Results arrive on the window's thread, and only for the newest request.
    """

    failed = Signal(Exception)
    _finished = Signal()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._lock = Lock()
        self._waiting: tuple[int, Callable[[], Any]] | None = None
        self._outcome: tuple[int, Any, Exception | None] = (0, None, None)
        self._newest = 0
        self._deliver: Callable[[Any], object] | None = None
        self._thread: Thread | None = None
        self._finished.connect(self._on_finished, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._deliver is not None

    def request(self, work: Callable[[], Result], deliver: Callable[[Result], object]) -> None:
        self._newest += 1
        self._deliver = deliver
        with self._lock:
            self._waiting = (self._newest, work)
        self._on_requested()

    def cancel(self) -> None:
        self._deliver = None
        with self._lock:
            self._waiting = None

    def wait(self) -> None:
        """Block until the work in hand is done, and deliver it."""
        self._start()
        if thread := self._thread:
            thread.join()
        self._hand_over()

    def _on_requested(self) -> None:
        self._start()

    def _on_finished(self) -> None:
        self._hand_over()

    def _start(self) -> None:
        with self._lock:
            if self._waiting and self._thread is None:
                # A daemon, so that closing the window never waits for a compilation.
                self._thread = Thread(target=self._work, name="window background", daemon=True)
                self._thread.start()

    def _work(self) -> None:
        while True:
            with self._lock:
                if self._waiting is None:
                    self._thread = None
                    return
                (number, work), self._waiting = self._waiting, None
            try:
                self._outcome = (number, work(), None)
            except Exception as error:
                self._outcome = (number, None, error)
            try:
                self._finished.emit()
            except RuntimeError:  # the view that asked is gone
                return

    def _hand_over(self) -> None:
        number, result, error = self._outcome
        if number != self._newest or self._deliver is None:
            return
        deliver, self._deliver, self._outcome = self._deliver, None, (0, None, None)
        if error is None:
            deliver(result)
        else:
            self.failed.emit(error)


class ViewWork(Background):
    """Work for a view, which takes turns with painting.

    Painting needs Python's lock hundreds of times, so it takes several times as long while another thread runs Python.
    This work begins once the window has painted, and the results of all the views are delivered together.
    """

    _all: ClassVar[WeakSet["ViewWork"]] = WeakSet()

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._all.add(self)
        self._held_since = 0.0
        self._starting = QTimer(self, singleShot=True, interval=1)
        self._starting.timeout.connect(self._start)
        self._holding = QTimer(self, singleShot=True, interval=_MILLISECONDS_BETWEEN_LOOKS)
        self._holding.timeout.connect(self._hand_over_in_turn)

    @classmethod
    def is_any_going_on(cls) -> bool:
        return any(work._thread for work in cls._all)

    def _on_requested(self) -> None:
        self._starting.start()

    def _on_finished(self) -> None:
        self._held_since = time.monotonic()
        self._hand_over_in_turn()

    def _hand_over_in_turn(self) -> None:
        if self.is_any_going_on() and time.monotonic() - self._held_since < _LONGEST_HOLD:
            self._holding.start()
        else:
            self._hand_over()
