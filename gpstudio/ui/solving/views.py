"""How the window changes with the goal: which views it shows, and in what words."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtWidgets import QTabWidget, QWidget

from gpstudio.data.dynamics import can_forecast, can_simulate
from gpstudio.data.goals import Equation, Goal, seeks_roots, terms_for
from gpstudio.data.recipe import Recipe
from gpstudio.search.results import Model
from gpstudio.ui import numbers
from gpstudio.ui.plots.chart import Chart
from gpstudio.ui.widgets import column, holding
from gpstudio.ui.workspace import Workspace

Test = Callable[[Workspace], bool]


def has_goal(workspace: Workspace) -> bool:
    return workspace.goal is not None


def has_equation(workspace: Workspace) -> bool:
    return isinstance(workspace.goal, Equation)


def lists_roots(workspace: Workspace) -> bool:
    """The papers' methods evolve one root as a program, so they keep the views of a search."""
    source = workspace.run or workspace.project
    return bool(source and seeks_roots(workspace.goal) and source.settings.method == "auto")


def _asks(workspace: Workspace, test: Callable[[Recipe], bool]) -> bool:
    source = workspace.whole_run or workspace.project
    return bool(source and test(source.recipe))


def follow(workspace: Workspace, test: Test, apply: Callable[[bool], None]) -> None:
    for signal in (workspace.data_changed, workspace.runs_changed, workspace.models_changed):
        signal.connect(lambda: apply(test(workspace)))
    apply(test(workspace))


def either(workspace: Workspace, usual: QWidget, test: Test, other: QWidget) -> QWidget:
    """Shows `other` in place of `usual` while the test holds."""

    def show(holds: bool) -> None:
        (usual if holds else other).hide()
        (other if holds else usual).show()

    both = holding(column(usual, other))
    follow(workspace, test, show)
    return both


def hide_pages(workspace: Workspace, pages: QTabWidget) -> None:
    """Those that mean nothing for the goal: a number has no curve to check or to predict from."""
    tests: dict[str, Test] = {"Inputs": has_goal} | dict.fromkeys(("Errors", "Predict"), lambda w: seeks_roots(w.goal))
    tests |= {"Simulation": lambda w: not _asks(w, can_simulate), "Forecast": lambda w: not _asks(w, can_forecast)}
    for index in range(pages.count()):
        if test := tests.get(pages.tabText(index)):

            def hide(hidden: bool, index: int = index) -> None:
                if hidden and pages.currentIndex() == index:
                    pages.setCurrentIndex(0)
                if hidden == pages.isTabVisible(index):
                    pages.setTabVisible(index, not hidden)

            follow(workspace, test, hide)


def standing(workspace: Workspace, model: Model) -> tuple[str, str] | None:
    """The badge of an equation's answer, and the sentence beside it."""
    snapshot = workspace.snapshot
    if snapshot.is_exact and lists_roots(workspace) and model in snapshot.front:
        return f"Root {snapshot.front.index(model) + 1} of {len(snapshot.front)}", snapshot.reason
    if snapshot.is_exact is not None and model == snapshot.recommended:
        return "Exact" if snapshot.is_exact else "Not exact", snapshot.reason
    if has_equation(workspace) and workspace.is_own(model):
        return "Yours", "Its numbers were fitted to the equation. Search from it to have it checked for exactness."
    return None


def residual_figure(goal: Goal, model: Model) -> str:
    return numbers.short(model.largest_residual, 2) if isinstance(goal, Equation) else ""


def reworded(chart: Chart, goal: Goal) -> Chart:
    """A chart of errors, in the goal's own terms."""
    words = dict(zip(terms_for(None), terms_for(goal), strict=True))
    series = tuple(replace(one, name=words.get(one.name, one.name)) for one in chart.series)
    return replace(chart, series=series, y_label="Residual (RMS)" if isinstance(goal, Equation) else chart.y_label)
