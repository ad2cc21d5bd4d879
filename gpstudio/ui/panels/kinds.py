"""What kind of question the panels are showing."""

from gpstudio.analysis import classes
from gpstudio.data.terms import error_name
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


def has_only_its_fit(workspace: Workspace) -> bool:
    """A fixed form has no list of models to choose from, until the user makes one of their own."""
    return is_curve_fit(workspace) and len(workspace.models) <= 1
