"""What kind of question the panels are showing."""

from gpstudio.analysis import classes
from gpstudio.data.choices.goals import Equation, seeks_roots
from gpstudio.data.choices.terms import error_name
from gpstudio.data.dynamics import can_forecast, can_simulate
from gpstudio.ui.workspace import Workspace


def shown_error(workspace: Workspace) -> str:
    subject = workspace.subject
    return error_name(subject.dataset) if subject else "Error"


def has_classes(workspace: Workspace) -> bool:
    subject = workspace.subject
    return subject is not None and classes.has_classes(subject.dataset)


def is_curve_fit(workspace: Workspace) -> bool:
    source = workspace.run if workspace.models else workspace.project
    return source is not None and source.recipe.is_curve_fit


def asks_for_curve_fit(workspace: Workspace) -> bool:
    """Of the next run, whatever is shown."""
    return workspace.project is not None and workspace.project.recipe.is_curve_fit


def has_goal(workspace: Workspace) -> bool:
    return workspace.goal is not None


def has_equation(workspace: Workspace) -> bool:
    return isinstance(workspace.goal, Equation)


def lists_roots(workspace: Workspace) -> bool:
    """The papers' methods evolve one root as a program, so they keep the views of a search."""
    source = workspace.run or workspace.project
    return bool(source and seeks_roots(workspace.goal) and source.settings.method == "auto")


def has_curve(workspace: Workspace) -> bool:
    """A root is a number, with nothing to check or to predict from."""
    return not seeks_roots(workspace.goal)


def has_rates(workspace: Workspace) -> bool:
    source = workspace.whole_run or workspace.project
    return source is not None and can_simulate(source.recipe)


def has_lags(workspace: Workspace) -> bool:
    source = workspace.whole_run or workspace.project
    return source is not None and can_forecast(source.recipe)


def has_only_its_fit(workspace: Workspace) -> bool:
    """A fixed form has no list of models to choose from, until the user makes one of their own."""
    return is_curve_fit(workspace) and len(workspace.models) <= 1
