"""Saving files without holding up the window."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal

from gpstudio.ui.background import Background


class Writer(Background):
    news = Signal(str)

    def write(self, path: Path, save: Callable[[Path], None], then: Callable[[], None] = lambda: None) -> None:
        """After any file that is still being written."""

        def saved(_: None) -> None:
            then()
            self.news.emit(f"Saved {path.name}.")

        self.wait()
        self.request(partial(save, path), saved)
