"""The parts of a printed result that concern a whole system of differential equations."""

from gpstudio.project.project import RunRecord
from gpstudio.task.lines.writing import spelled
from gpstudio.wording import percentage


def close_systems_text(run: RunRecord) -> str:
    """Empty unless other systems are nearly as well supported."""
    equations = [one for one in run.equations if one.snapshot.rivals and one.snapshot.rivals[0].trajectory]
    if not equations:
        return ""
    lines = ["Close calls. With --alternative, simulate, export and predict take one by its number."]
    lines.append(f"  {'No.':>4}  {'Evidence':>8}  System")
    for number, models in enumerate(zip(*(one.snapshot.rivals for one in equations), strict=False)):
        standing = f"  {number or '*':>4}  {percentage(models[0].support or 0.0):>8}"
        for equation, model in zip(equations, models, strict=True):
            lines.append(f"{standing}  {spelled(run.recipe, equation.recipe.target)} = {model.short_formula}")
            standing = " " * len(standing)
    return "\n".join(lines)
