"""Showing a widget only for the kinds of task that it suits."""

from collections.abc import Callable

from PySide6.QtWidgets import QWidget

from gpstudio.ui.widgets import column, holding
from gpstudio.ui.workspace import Workspace

Test = Callable[[Workspace], object]


def follow(workspace: Workspace, test: Test, apply: Callable[[bool], None]) -> None:
    for signal in (workspace.data_changed, workspace.runs_changed, workspace.models_changed):
        signal.connect(lambda: apply(bool(test(workspace))))
    apply(bool(test(workspace)))


def either(workspace: Workspace, usual: QWidget, test: Test, other: QWidget) -> QWidget:
    """Shows `other` in place of `usual` while the test holds."""

    def show(holds: bool) -> None:
        (usual if holds else other).hide()
        (other if holds else usual).show()

    both = holding(column(usual, other))
    follow(workspace, test, show)
    return both
