"""Work that must not hold up the window, such as anything that calls the kernels, which may yet have to compile."""

from collections.abc import Callable
from threading import Lock, Thread
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from gpstudio.search import warm_up

Result = TypeVar("Result")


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
        self._finished.connect(self._hand_over, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return self._deliver is not None

    def request(self, work: Callable[[], Result], deliver: Callable[[Result], object]) -> None:
        self._newest += 1
        self._deliver = deliver
        with self._lock:
            self._waiting = (self._newest, work)
            if self._thread is None:
                # A daemon, so that closing the window never waits for a compilation.
                self._thread = Thread(target=self._work, name="window background", daemon=True)
                self._thread.start()

    def cancel(self) -> None:
        self._deliver = None
        with self._lock:
            self._waiting = None

    def wait(self) -> None:
        """Block until the work in hand is done, and deliver it."""
        if thread := self._thread:
            thread.join()
        self._hand_over()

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
