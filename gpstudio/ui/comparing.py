"""What a run is called, and which others can be drawn beside it."""

from gpstudio.project.project import RunRecord
from gpstudio.search.results import Snapshot
from gpstudio.ui.workspace import Workspace

_MOST_COMPARED = 4  # as many as have a colour of their own


def run_name(workspace: Workspace, run: RunRecord) -> str:
    assert workspace.project
    return f"Run {workspace.project.runs.index(run) + 1}"


def compared_runs(workspace: Workspace) -> dict[str, Snapshot]:
    """The latest other runs whose errors are in the same units, by name."""
    if not (workspace.comparing and workspace.project and (shown := workspace.equation)):
        return {}
    alike = [
        (run, equation.snapshot)
        for run in workspace.project.runs
        for equation in run.equations
        if equation is not shown and equation.snapshot.front and equation.task.is_comparable_with(shown.task)
    ]
    return {run_name(workspace, run): snapshot for run, snapshot in alike[-_MOST_COMPARED:]}
