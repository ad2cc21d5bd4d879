"""What a model does with a gap, in words."""

from gpstudio.analysis.model import Model
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import variables
from gpstudio.task.dataset import Dataset


def fill_notes(model: Model, dataset: Dataset) -> list[str]:
    """They hold only identifiers, so they are safe in a program's comments."""
    used, notes = variables(model.tree), []
    for fill in dataset.fills_for(used):
        if fill.column in used:
            notes.append(f"A gap in {fill.column} counts as {format_number(fill.value)}.")
        if fill.flag in used:
            notes.append(f"{fill.flag} is 1 for a gap in {fill.column}, and otherwise 0.")
    return notes
