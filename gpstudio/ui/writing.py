"""Writing exports without holding up the window."""

from collections import deque
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from gpstudio.data.table import Table
from gpstudio.project.saving import check_export_path
from gpstudio.ui.background import Background


class Writer(Background):
    """Writes every file that it is given, one after another."""

    news = Signal(str)

    def __init__(self, parent: QObject, open_tables: Callable[[], list[Table]]) -> None:
        super().__init__(parent)
        self._open_tables = open_tables
        self._queue: deque[tuple[Path, Callable[[Path], None]]] = deque()
        self.failed.connect(self._give_up)

    def write(self, path: Path, save: Callable[[Path], None], *sources: Path) -> None:
        """Raises InputError if the path is that of the project's table, or of one of these other sources."""
        check_export_path(path, [*self._open_tables(), *sources])
        self._queue.append((path, save))
        self._write_next()

    def wait(self) -> None:
        while self.busy:
            super().wait()

    def _write_next(self) -> None:
        if self._queue and not self.busy:
            path, save = self._queue.popleft()
            self.news.emit(f"Saving {path.name}…")
            self.request(partial(save, path), lambda _: self._written(path))

    def _give_up(self) -> None:
        self.news.emit("")
        self._write_next()

    def _written(self, path: Path) -> None:
        self.news.emit(f"Saved {path.name}.")
        self._write_next()
