"""What a run is called, and which others can be drawn beside it."""

from gpstudio.project.project import RunRecord
from gpstudio.search.results import Snapshot
from gpstudio.ui.workspace import Workspace

_MOST_COMPARED = 4  # as many as have a colour of their own


def run_name(workspace: Workspace, run: RunRecord) -> str:
    assert workspace.project
    return f"Run {[run in whole.equations for whole in workspace.project.runs].index(True) + 1}"


def compared_runs(workspace: Workspace) -> dict[str, Snapshot]:
    """The latest other runs whose errors are in the same units, by name."""
    if not (workspace.comparing and workspace.project and (shown := workspace.run)):
        return {}
    alike = [
        run
        for whole in workspace.project.runs
        for run in whole.equations
        if run is not shown and run.snapshot.front and run.task.is_comparable_with(shown.task)
    ]
    return {run_name(workspace, run): run.snapshot for run in alike[-_MOST_COMPARED:]}
