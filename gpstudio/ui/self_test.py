"""The window's part of `gpstudio self-test`."""

import os
import sys
import time
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QEvent, QEventLoop
from PySide6.QtWidgets import QTabWidget

from gpstudio.errors import InputError
from gpstudio.ui.app import Application, open_window
from gpstudio.ui.background import Background
from gpstudio.ui.manual import show_manual
from gpstudio.ui.panels.panel import Panel
from gpstudio.ui.preferences import Preferences

_PATIENCE = 300  # seconds


def check_window(project: Path, folder: Path) -> str:
    """Draws each page with a project open, and each page of the manual. Preferences are kept in `folder`."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    os.environ.setdefault("QT_LOGGING_RULES", "default.warning=false")  # about all that an offscreen window cannot do
    application = Application()
    errors: list[BaseException] = []
    usual_hook, sys.excepthook = sys.excepthook, lambda kind, error, traceback: errors.append(error)
    window = open_window(application, Preferences(folder))
    for work in window.findChildren(Background):
        work.failed.connect(errors.append)

    def wait_until(condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + _PATIENCE
        while not (errors or condition()):
            if time.monotonic() > deadline:
                raise InputError("The self-test failed. The window never finished drawing.")
            application.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
        if errors:
            raise errors[0]

    def is_settled() -> bool:
        is_busy = any(work.busy for work in window.findChildren(Background))
        return not is_busy and all(panel.up_to_date for panel in window.findChildren(Panel))

    try:
        window.files.open_path(project)
        wait_until(lambda: window.workspace.selected)
        pages = window.findChild(QTabWidget, "pages")
        assert pages
        offered = [index for index in range(pages.count()) if pages.isTabVisible(index)]
        for index in offered:
            pages.setCurrentIndex(index)
            wait_until(is_settled)
            window.grab()
        manual = show_manual(window)
        for index in range(len(manual.pages)):
            manual.contents.setCurrentRow(index)
            manual.grab()
        wait_until(is_settled)
        if window.windowIcon().pixmap(32).isNull():
            raise InputError("The self-test failed. Qt cannot draw the icon.")
        return f"Drew {len(offered)} pages of the window, and {len(manual.pages)} of the manual"
    finally:
        sys.excepthook = usual_hook
        window.deleteLater()
        application.sendPostedEvents(None, QEvent.Type.DeferredDelete)
