"""Equations for a LaTeX document, which needs amsmath."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.latex import format_equation, known_columns
from gpstudio.export.program import commented, describe


def render(bundle: ExportBundle) -> str:
    blocks = []
    for result, model in ((one, model) for one in bundle.equations for model in one.exported):
        # A paper wants the digits that matter. The comment keeps them all.
        notes = commented("%", [*describe(model, result), f"With every digit: {model.formula}"])
        equation = format_equation(result.dataset.target, model.tree, model.digits, known_columns(result.dataset))
        blocks.append(f"{notes}\n\\[\n  {equation}\n\\]\n")
    return "\n".join(blocks)
