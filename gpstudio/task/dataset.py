"""The numbers that a search and its views work on."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass, field, replace

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.table import Column, Note, Table
from gpstudio.task.gaps import GapFill
from gpstudio.task.task import ANY_FORMULA, Task
from gpstudio.wording import quoted


@dataclass(frozen=True)
class ClassLabels:
    """As the table spells them."""

    column: str
    positive: str  # the class whose chance a formula gives
    others: tuple[str, ...]

    def __str__(self) -> str:
        others = f", and not {quoted(self.others[0])}" if len(self.others) == 1 else ""
        return f"The formula gives the chance that {self.column} is {quoted(self.positive)}{others}."


@dataclass(frozen=True)
class Groups:
    identifier: str  # of their column
    column: str  # its label
    labels: tuple[str, ...]  # of the groups, as the table spells them


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite numeric columns, in the table's row order, with their roles. Columns go by their identifiers."""

    target: str
    inputs: tuple[str, ...]
    columns: Mapping[str, FloatArray]  # the target and every input
    labels: Mapping[str, str]  # what the user calls each identifier
    held_out: BoolArray  # one flag a row
    task: Task = ANY_FORMULA
    units: Mapping[str, str] = field(default_factory=dict)  # of the columns that have one
    time: Column | None = None  # if the rows are in time order, their dates or times; it need not be an input
    source: Table | None = None  # before the recipe was followed
    source_rows: IntArray | None = None  # where each row stands in the table
    notes: tuple[Note, ...] = ()  # which rows were left out, and why
    weights: FloatArray | None = None  # how much each row counts in a fit; as evidence, each is one row
    errors: FloatArray | None = None  # of each measurement of the target
    resolution: float = 0.0  # the root mean square error that the target is known to have, as a derivative has
    originals: IntArray | None = None  # if copies were merged, the table row that stands for each table row
    with_its_copies: Callable[[], "Dataset"] | None = None  # and what makes it anew without merging them
    classes: ClassLabels | None = None  # if the task has two
    groups: Groups | None = None  # if so, `columns` also holds each row's place among them, under GROUP
    fills: tuple[GapFill, ...] = ()  # which `columns` already hold
    gaps: Mapping[str, BoolArray] = field(default_factory=dict)  # where each of those inputs was filled

    @property
    def outcome(self) -> str:
        """What a formula gives, in the user's words."""
        classes = self.classes
        return f"chance that {classes.column} is {classes.positive}" if classes else self.labels[self.target]

    @property
    def row_count(self) -> int:
        return len(self.held_out)

    def fills_for(self, used: Collection[str]) -> list[GapFill]:
        """Those that are part of a model with these inputs."""
        return [fill for fill in self.fills if fill.column in used or fill.flag in used]

    def with_copies(self, table_row: int) -> list[int]:
        """The rows of the table that this one stands for."""
        return [table_row] if self.originals is None else (self.originals == table_row).nonzero()[0].tolist()

    def under_method(self, method: str) -> "Dataset":
        """The papers' methods count every row, copies too."""
        if method != "auto" and self.with_its_copies:
            return self.with_its_copies().under_method(method)
        task = self.task.under_method(method)
        return self if task is self.task else replace(self, task=task)
