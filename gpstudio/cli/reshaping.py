"""The options that reshape a table as it is read."""

from gpstudio.cli.options import ReshapeOptions, tell_notes
from gpstudio.data.reshaping import Average, Stack, usual_conditions
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.reshaped import reshaped


def reshaped_as_asked(table: Table, asked: ReshapeOptions) -> Table:
    """Columns are stacked first, so that replicates which stand side by side can then be averaged."""
    if (asked.stack_as and not asked.stack) or (asked.average_by and not asked.average):
        raise InputError("--stack-as goes with --stack, and --average-by with --average.")
    notes = table.notes
    if asked.stack:
        group, _, value = (name.strip() for name in (asked.stack_as or "").partition(","))
        stack = Stack(columns=_columns(table, asked.stack), group=group, value=value)
        table, _ = reshaped(table, default_recipe(table), stack)
    if asked.average:
        measured = table.find(asked.average).identifier
        by = _columns(table, asked.average_by) if asked.average_by else usual_conditions(table, measured)
        table, _ = reshaped(table, default_recipe(table), Average(column=measured, by=by))
    tell_notes(tuple(note for note in table.notes if note not in notes))
    return table


def _columns(table: Table, text: str) -> tuple[str, ...]:
    """From names with commas between them, where FIRST..LAST stands for those two and all between."""
    names: list[str] = []
    for part in [text] if table.match(text) else text.split(","):
        ends = [part] if table.match(part.strip()) else part.split("..", 1)
        places = sorted(table.columns.index(table.find(end.strip())) for end in ends)
        names += table.identifiers[places[0] : places[-1] + 1]
    return tuple(names)
