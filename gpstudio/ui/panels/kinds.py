"""What kind of question the panels are showing."""

from gpstudio.ui.workspace import Workspace


def shown_error(workspace: Workspace) -> str:
    subject = workspace.subject
    return subject.dataset.task.error_name if subject else "Error"


def has_classes(workspace: Workspace) -> bool:
    subject = workspace.subject
    return subject is not None and subject.dataset.task.has_classes


def is_curve_fit(workspace: Workspace) -> bool:
    return workspace.task.is_curve_fit


def asks_for_curve_fit(workspace: Workspace) -> bool:
    """Of the next run, whatever is shown."""
    return workspace.project is not None and workspace.project.task.is_curve_fit


def has_goal(workspace: Workspace) -> bool:
    return not workspace.task.fits_target


def has_equation(workspace: Workspace) -> bool:
    return workspace.task.equation is not None


def lists_roots(workspace: Workspace) -> bool:
    """The papers' methods evolve one root as a program, so they keep the views of a search."""
    source = workspace.run or workspace.project
    return bool(source and workspace.task.seeks_roots and source.settings.method == "auto")


def has_curve(workspace: Workspace) -> bool:
    """A root is a number, with nothing to check or to predict from."""
    return not workspace.task.seeks_roots


def has_rates(workspace: Workspace) -> bool:
    source = workspace.whole_run or workspace.project
    return source is not None and source.task.can_simulate


def has_lags(workspace: Workspace) -> bool:
    source = workspace.whole_run or workspace.project
    return source is not None and source.task.can_forecast


def has_only_its_fit(workspace: Workspace) -> bool:
    """A fixed form has no list of models to choose from, until the user makes one of their own."""
    return is_curve_fit(workspace) and len(workspace.models) <= 1
