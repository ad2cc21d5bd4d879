"""Where each panel stands. To add a panel, write it in `ui.panels` and give it a place here."""

from collections.abc import Sequence

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QTabWidget, QWidget

from gpstudio.ui.panels.equation import EquationPanel
from gpstudio.ui.panels.fit import FitPanel
from gpstudio.ui.panels.models import ModelsPanel
from gpstudio.ui.panels.predict import PredictFilePanel, TypedValuesPanel
from gpstudio.ui.panels.progress import CurvesPanel, FrontPanel
from gpstudio.ui.panels.runs import RunChoice
from gpstudio.ui.panels.tree import TreePanel
from gpstudio.ui.workspace import Workspace


def results_area(workspace: Workspace) -> QSplitter:
    """The equation, above the pages. The first page holds all that matters during a search."""
    pages = QTabWidget()
    pages.setObjectName("pages")
    pages.setAccessibleName("Pages")
    pages.addTab(
        above(
            "search",
            beside("models", (ModelsPanel(workspace), 1), (TreePanel(workspace), 1)),
            beside("plots", (CurvesPanel(workspace), 10), (FrontPanel(workspace), 9), (FitPanel(workspace), 12)),
        ),
        "Search",
    )
    pages.addTab(beside("predict", (TypedValuesPanel(workspace), 1), (PredictFilePanel(workspace), 2)), "Predict")
    pages.setCornerWidget(RunChoice(workspace))
    return split("results", Qt.Orientation.Vertical, [(EquationPanel(workspace), 10), (pages, 38)])


def beside(name: str, *parts: tuple[QWidget, int]) -> QSplitter:
    return split(name, Qt.Orientation.Horizontal, parts)


def above(name: str, *parts: QWidget) -> QSplitter:
    return split(name, Qt.Orientation.Vertical, [(part, 1) for part in parts])


def split(name: str, orientation: Qt.Orientation, parts: Sequence[tuple[QWidget, int]]) -> QSplitter:
    """Each part comes with its share of the room. The layout is remembered under the name."""
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=6)
    splitter.setObjectName(name)
    for part, _ in parts:
        splitter.addWidget(part)
    splitter.setSizes([share * 1000 for _, share in parts])
    return splitter
