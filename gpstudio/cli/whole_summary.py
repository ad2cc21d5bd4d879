"""The result of a whole run: each equation's summary, and how a system simulates or forecasts."""

import json

from gpstudio.cli import summary
from gpstudio.cli.console import printable
from gpstudio.data.lines import spelled
from gpstudio.project.project import RunRecord


def as_text(run: RunRecord) -> str:
    parts = [summary.as_text(equation) for equation in run.equations]
    if run.others:
        lines = (f"  {spelled(run.recipe, one.recipe.target)} = {one.model().short_formula}" for one in run.equations)
        parts.append("\n".join(["The system:", *lines]))
    return printable("\n\n".join(parts))


def as_json(run: RunRecord) -> str:
    """The first equation's keys stand at the top."""
    equations = [json.loads(summary.as_json(equation)) for equation in run.equations]
    return json.dumps(equations[0] | ({"equations": equations} if run.others else {}), allow_nan=False)
