"""What the preparation steps have in common."""

from abc import abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import ClassVar

import numpy as np
from pydantic import Field, field_validator

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.names import is_identifier, new_identifier
from gpstudio.data.columns.time_order import runs_backwards
from gpstudio.data.table import Column, Kind, Table
from gpstudio.data.value import Value
from gpstudio.errors import InputError
from gpstudio.wording import quoted


@dataclass(frozen=True)
class Stage:
    """A table part-way through its preparation. No step removes rows, so they keep their numbers."""

    table: Table
    kept: BoolArray
    held_out: BoolArray
    series: Sequence[IntArray]  # the rows of each, oldest first
    errors: Mapping[str, FloatArray] = field(default_factory=dict)  # on each row, of the columns that are estimates
    trajectories: Sequence[IntArray] | None = None  # the rows of each, if a column of groups tells them apart

    def column(self, identifier: str, *kinds: Kind) -> Column:
        column = self.table[identifier]
        if column.kind not in kinds:
            holds = {Kind.NUMBER: "numbers", Kind.DATE: "dates", Kind.TEXT: "text"}
            raise InputError(f"The column {column.label} holds {holds[column.kind]}, not {holds[kinds[0]]}.")
        return column


class BaseStep(Value):
    title: ClassVar[str]
    column_kinds: ClassVar[tuple[Kind, ...]] = (Kind.NUMBER,)

    @abstractmethod
    def apply(self, stage: Stage) -> Stage: ...

    @abstractmethod
    def describe(self, table: Table) -> str: ...

    @abstractmethod
    def reads(self) -> tuple[str, ...]:
        """The identifiers of the columns that the step needs."""

    def writes(self) -> str | None:
        return None


class NewColumn(BaseStep):
    name_pattern: ClassVar[str] = "new"  # of the name that is suggested, from the step's other fields
    restates: ClassVar[bool] = True  # whether it would give away a target that it is made from
    name: str = Field(title="Name")

    @field_validator("name")
    @classmethod
    def _usable_in_formulas(cls, name: str) -> str:
        if not is_identifier(name):
            raise ValueError(f"A formula cannot use the name {quoted(name)}. Try {new_identifier(name, ())}.")
        return name

    @abstractmethod
    def values(self, stage: Stage) -> FloatArray: ...

    def label(self, stage: Stage) -> str:
        return self.name

    def result_unit(self, units: Mapping[str, str]) -> str:
        """From those of the earlier columns. It is empty if it is unknown."""
        return ""

    def writes(self) -> str:
        return self.name

    def apply(self, stage: Stage) -> Stage:
        if self.name in stage.table.identifiers:
            raise InputError(f"There is already a column named {self.name}.")
        with np.errstate(all="ignore"):
            return self.added(stage, self.values(stage))

    def added(self, stage: Stage, values: FloatArray) -> Stage:
        column = Column(self.label(stage), self.name, np.where(np.isfinite(values), values, np.nan))
        return replace(stage, table=stage.table.with_column(column))


class OnColumn(BaseStep):
    column: str = Field(title="Column")

    def reads(self) -> tuple[str, ...]:
        return (self.column,)

    def source(self, stage: Stage) -> Column:
        return stage.column(self.column, *self.column_kinds)


class AcrossRows(OnColumn):
    """A step that looks at neighbouring rows, and so could carry held-out values into training."""

    @property
    def follows_row_order(self) -> bool:
        """Whether it goes by the table's series, and not along a column of its own."""
        return True

    @abstractmethod
    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        """The result for `values`, which are the column's rows taken in `order`, oldest first."""

    def values(self, stage: Stage) -> FloatArray:
        series = stage.series
        if not self.follows_row_order:
            in_time = np.arange(stage.table.row_count)[:: -1 if runs_backwards(stage.table) else 1]
            series = stage.trajectories or [in_time]
        places = np.empty(stage.table.row_count, dtype=np.int64)
        places[np.concatenate(series)] = np.arange(len(places))

        def seeing(rows: BoolArray) -> FloatArray:
            seen = np.where(rows, self.source(stage).values, np.nan)
            return np.concatenate([self.across(seen[order], stage, order) for order in series], axis=-1)[..., places]

        training = seeing(stage.kept & ~stage.held_out)
        return np.where(stage.held_out, seeing(stage.kept), training) if stage.held_out.any() else training


class SeriesStep(AcrossRows, NewColumn):
    """A new column from another's neighbouring rows, by default in the same unit."""

    def result_unit(self, units: Mapping[str, str]) -> str:
        return units.get(self.column, "")
