"""Starting the window."""

import gc
import os
import signal
import sys
import threading
from importlib import import_module
from pathlib import Path
from types import TracebackType

from PySide6.QtCore import QEvent, QObject, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent
from PySide6.QtWidgets import QApplication
from threadpoolctl import threadpool_limits

from gpstudio import __version__
from gpstudio.export.typesetting import typeset_svg
from gpstudio.search import warm_up
from gpstudio.signals import ending_signals
from gpstudio.ui import theme
from gpstudio.ui.background import Background, with_engine
from gpstudio.ui.preferences import Preferences
from gpstudio.ui.start import application_icon
from gpstudio.ui.window import MainWindow

# Painting asks for Python's lock hundreds of times, and each time waits this long if a background thread holds it.
_SWITCH_INTERVAL = 0.0001
_MILLISECONDS_BETWEEN_COLLECTIONS = 100


class Application(QApplication):
    file_opened = Signal(Path)  # macOS hands over a double-clicked file in an event, and not as an argument

    def __init__(self) -> None:
        super().__init__(sys.argv[:1])

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QFileOpenEvent):
            self.file_opened.emit(Path(event.file()))
            return True
        return super().event(event)


def main(path: Path | None) -> int:
    application = Application()
    window = open_window(application, Preferences())

    def report(kind: type[BaseException], error: BaseException, traceback: TracebackType | None) -> None:
        window.report(error)

    sys.excepthook = report
    application.file_opened.connect(window.files.open_soon)
    signal.signal(signal.SIGINT, lambda *_: QTimer.singleShot(0, window.close))

    def end(number: int) -> None:
        window.files.secure_work()
        os._exit(128 + number)

    for number in ending_signals():
        signal.signal(number, lambda number, _: QTimer.singleShot(0, lambda: end(number)))
    QTimer.singleShot(0, lambda: window.files.begin(path))
    status = application.exec()
    if threading.active_count() > 1:
        # Everything is saved by now. An orderly exit would unload the compiler from under a thread that is using it.
        os._exit(status)
    return status


def open_window(application: QApplication, preferences: Preferences) -> MainWindow:
    """Show the window, and set the process up so that a search does not stall it."""
    application.setApplicationName("GP Studio")
    application.setApplicationVersion(__version__)
    application.setDesktopFileName("gpstudio")  # by which Wayland finds the icon
    application.setWindowIcon(application_icon())
    theme.current().choose(preferences.colour_scheme())
    window = MainWindow(preferences)
    window.show()
    sys.setswitchinterval(_SWITCH_INTERVAL)
    GarbageCollector(window)
    QTimer.singleShot(50, window, lambda: Background(window).request(with_engine(_load_libraries), lambda _: None))
    return window


def _load_libraries() -> None:
    """What the first model and its views need, which would otherwise load in the middle of the first search."""
    for module in ("gpstudio.search.run", "gpstudio.analysis.uncertainty", "gpstudio.data.reading.columns"):
        import_module(module)
    typeset_svg("y = 1")
    threadpool_limits(1, "blas")  # its idle threads spin, and a search has better use for the cores


class GarbageCollector(QObject):
    """Collects on the window's thread alone, since a widget that another thread frees takes Qt down with it.

    A full collection would stall the window for as long as it takes to visit all of Numba's objects. So what has
    survived by the time the kernels are ready is set aside for good, and later collections pass it by.
    """

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self._settled = False
        gc.disable()
        timer = QTimer(self, interval=_MILLISECONDS_BETWEEN_COLLECTIONS)
        timer.timeout.connect(self._collect)
        timer.start()

    def _collect(self) -> None:
        if not self._settled:
            self._settled = warm_up.start().done.done()
            gc.collect(0)
            gc.freeze()
            return
        due = [count > threshold for count, threshold in zip(gc.get_count(), gc.get_threshold(), strict=True)]
        if due[0]:
            gc.collect(2 if due[2] else 1 if due[1] else 0)
