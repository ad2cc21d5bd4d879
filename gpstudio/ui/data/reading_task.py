"""Reading a file on a background thread."""

from dataclasses import dataclass
from pathlib import Path
from threading import Event

from PySide6.QtCore import QObject, Signal

from gpstudio.data.reading import Reader, ReadOptions
from gpstudio.data.table import Table
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.recipe import Recipe
from gpstudio.ui.background import Background
from gpstudio.ui.dialogs import describe


@dataclass(frozen=True)
class Outcome:
    reader: Reader
    table: Table | None = None
    recipe: Recipe | None = None  # only if the table can be searched
    problem: str = ""


class _Cancelled(BaseException):
    """Not an error, so nothing on the way may catch it as one."""


class ReadingTask(QObject):
    """A new reading cancels the one before it."""

    progressed = Signal(int)  # percent
    finished = Signal(object)  # with the Outcome

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.background = Background(self)
        self._cancelled = Event()

    def start(self, source: Path | str, options: ReadOptions) -> None:
        self.cancel()
        cancelled = self._cancelled = Event()
        reader = Reader(source, options)

        def report(share: float) -> None:
            if cancelled.is_set():
                raise _Cancelled
            self.progressed.emit(int(100 * share))

        def read() -> Outcome:
            table = None
            try:
                table = reader.read(report)
                return Outcome(reader, table, default_recipe(table))
            except _Cancelled:
                return Outcome(reader)
            except Exception as error:
                return Outcome(reader, table, problem=describe(error))

        self.background.request(read, self.finished.emit)

    def cancel(self) -> None:
        self._cancelled.set()
        self.background.cancel()
