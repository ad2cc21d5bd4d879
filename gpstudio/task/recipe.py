"""Everything that turns a table into a dataset, as one value that can be saved, and its defaults."""

from typing import Annotated, Literal

from pydantic import Field

from gpstudio.data.columns.row_order import RowOrder
from gpstudio.data.columns.time_order import direction, time_column
from gpstudio.data.columns.units import LONGEST_UNIT
from gpstudio.data.steps import Step
from gpstudio.data.steps.kinds import AcrossRows
from gpstudio.data.table import Column, Kind, Table
from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.noise.kinds import Loss
from gpstudio.task.forms import Asked, Form
from gpstudio.task.goals import Goal
from gpstudio.task.holdout import Holdout, Rule

FEWEST_ROWS_TO_HOLD_OUT = 30
Gaps = Literal["auto", "fill", "omit"]


class Weighting(Value):
    """A weight of 2 doubles a row's pull on the fit. Errors are standard deviations, and divide the residuals."""

    column: str
    kind: Literal["weights", "errors"] = "weights"


class CellEdit(Value):
    column: str
    row: int = Field(ge=0)
    value: float | str | None  # as the column holds it, but a text as itself; None is missing


class Recipe(Value):
    """Columns go by their identifiers. Edits and excluded rows belong to one table; steps also apply to new data."""

    target: str
    inputs: tuple[str, ...]
    holdout: Holdout = Holdout()
    steps: tuple[Step, ...] = ()
    # Without one, the steps follow the file, from its end if the first column that is named like a time falls.
    row_order: RowOrder | None = None
    edits: tuple[CellEdit, ...] = ()
    excluded_rows: tuple[int, ...] = ()  # counted from 0
    goal: Goal = None
    form: Form | None = None  # None asks for any function of the inputs
    others: tuple[Asked, ...] = ()  # the further equations of a system
    loss: Loss | None = None  # None is log loss for two classes, and otherwise squared error
    weighting: Weighting | None = None
    group: str | None = None  # the column that says which rows belong together
    merges_copies: bool = True
    gaps: Gaps = "omit"  # what becomes of a row that lacks an input; a new table starts with "auto"
    units: tuple[tuple[str, Annotated[str, Field(max_length=LONGEST_UNIT)]], ...] = ()  # typed, by identifier

    @property
    def equations(self) -> tuple["Recipe", ...]:
        """One recipe for each equation of a system."""
        if not self.others:
            return (self,)
        return (self.changed(others=()), *(self.changed(**dict(asked), others=()) for asked in self.others))

    @property
    def looks_across_rows(self) -> bool:
        """Whether some step, such as a lag, relies on each row's place."""
        return any(isinstance(step, AcrossRows) for step in self.steps)

    @property
    def used_inputs(self) -> tuple[str, ...]:
        """The columns that a formula for the target may hold."""
        chosen = self.inputs if self.form is None or self.form.follows_inputs else ()
        names = dict.fromkeys((*chosen, *(self.form.columns if self.form else ())))
        return tuple(name for name in names if name != self.target)


def default_holdout(table: Table, usable_rows: int, fraction: float | None = None) -> Holdout:
    """The latest rows of a table in time order, else random ones. A small table keeps all by default."""
    if fraction == 0 or (fraction is None and usable_rows < FEWEST_ROWS_TO_HOLD_OUT):
        return Holdout()
    time = time_column(table)
    rule: Rule = "random" if time is None else "last" if direction(time) > 0 else "first"
    return Holdout(rule=rule) if fraction is None else Holdout.checked(rule=rule, fraction=fraction)


def check_target(column: Column) -> None:
    if column.kind is Kind.TEXT:
        example = f", such as “{column.categories[0][:40]}”" if column.categories else ""
        raise InputError(f"The target {column.label} holds text{example}. Choose a column of numbers.")
    if column.kind is Kind.DATE:
        raise InputError(f"The target {column.label} holds dates. Choose a column of numbers.")
