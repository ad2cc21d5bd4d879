"""Equations for a LaTeX document, which needs amsmath."""

from gpstudio.export.latex import format_equation, known_columns
from gpstudio.export.program import commented, describe
from gpstudio.export.selection import Selection


def render(selection: Selection) -> str:
    blocks = []
    for model in selection.exported:
        # A paper wants the digits that matter. The comment keeps them all.
        notes = commented("%", [*describe(model, selection), f"With every digit: {model.formula}"])
        equation = format_equation(selection.dataset.target, model.tree, model.digits, known_columns(selection.dataset))
        blocks.append(f"{notes}\n\\[\n  {equation}\n\\]\n")
    return "\n".join([*blocks, *map(render, selection.others)])
