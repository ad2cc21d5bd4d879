"""The words in which the window speaks of an equation and its answer."""

from gpstudio.analysis.model import Model
from gpstudio.task.task import Task
from gpstudio.ui import numbers
from gpstudio.ui.workspace import Workspace


def standing(workspace: Workspace, model: Model) -> tuple[str, str] | None:
    """The badge of an equation's answer, and the sentence beside it."""
    snapshot = workspace.snapshot
    if snapshot.is_exact and workspace.lists_roots and model in snapshot.front:
        return f"Root {snapshot.front.index(model) + 1} of {len(snapshot.front)}", snapshot.reason
    if snapshot.is_exact is not None and model == snapshot.recommended:
        return "Exact" if snapshot.is_exact else "Not exact", snapshot.reason
    if workspace.task.equation and workspace.is_own(model):
        return "Yours", "Its numbers were fitted to the equation. Search from it to have it checked for exactness."
    return None


def residual_figure(task: Task, model: Model) -> str:
    return numbers.short(model.largest_residual, 2) if task.equation else ""
