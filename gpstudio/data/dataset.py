"""The numbers that a search and its views work on."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.choices.forms import Statement
from gpstudio.data.choices.goals import Goal
from gpstudio.data.choices.losses import Loss
from gpstudio.data.table import Column, Note


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite numeric columns, in the table's row order, with their roles. Columns go by their identifiers."""

    target: str
    inputs: tuple[str, ...]
    columns: Mapping[str, FloatArray]  # the target and every input
    labels: Mapping[str, str]  # what the user calls each identifier
    held_out: BoolArray  # one flag a row
    units: Mapping[str, str] = field(default_factory=dict)  # of the columns that have one
    time: Column | None = None  # if the rows are in time order, their dates or times; it need not be an input
    source_rows: IntArray | None = None  # where each row stands in the table
    notes: tuple[Note, ...] = ()  # which rows were left out, and why
    goal: Goal = None  # what is sought, if not a formula for the target
    statement: Statement | None = None  # what the target line says about the formula, if anything
    loss: Loss = "squared"
    weights: FloatArray | None = None  # how many rows each one counts as
    errors: FloatArray | None = None  # of each measurement of the target
    resolution: float = 0.0  # the root mean square error that the target is known to have, as a derivative has
    is_forecast: bool = False  # whether some input holds the target's past
    own_lags: frozenset[str] = frozenset()  # the inputs that are the target itself, some rows earlier

    @property
    def is_curve_fit(self) -> bool:
        """Whether there are only constants to fit, and no function to evolve."""
        return self.statement is not None and self.statement.is_fixed

    @property
    def row_count(self) -> int:
        return len(self.held_out)
