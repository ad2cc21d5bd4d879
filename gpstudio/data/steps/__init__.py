"""The steps that prepare a table. The window builds each one's form from its fields.

To add a step, write its class here and name it in `AnyStep`.
"""

import operator
from collections.abc import Callable, Mapping
from dataclasses import replace
from functools import partial
from typing import Annotated, Literal

import numpy as np
from numpy.typing import ArrayLike
from pydantic import Field

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.calendar import Cycle, seasons_of
from gpstudio.data.columns.units import PURE
from gpstudio.data.steps.kinds import AcrossRows, NewColumn, OnColumn, SeriesStep, Stage
from gpstudio.data.steps.smoothing import SMALLEST_WINDOW, local_fit, reliable_derivative
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import variables
from gpstudio.wording import counted, quoted

ROW_NUMBER = "row"  # in a formula, from 1, unless a column has that name
TimeUnit = Literal["seconds", "minutes", "hours", "days", "years"]
SECONDS_IN: dict[TimeUnit, float] = {"seconds": 1, "minutes": 60, "hours": 3600, "days": 86400, "years": 31557600}
_COMPARISONS = {
    "<": operator.lt,
    "≤": operator.le,
    ">": operator.gt,
    "≥": operator.ge,
    "=": operator.eq,
    "≠": operator.ne,
}


def fitting_unit(seconds: float) -> TimeUnit:
    """The longest unit of which a span of time holds a few."""
    return next((unit for unit in reversed(SECONDS_IN) if seconds >= 3 * SECONDS_IN[unit]), "seconds")


class Formula(NewColumn):
    """A new column, worked out from others in the same row, and from the row's number, counted from 1."""

    title = "Formula"
    step: Literal["formula"] = "formula"
    formula: str = Field(title="Formula")

    def reads(self) -> tuple[str, ...]:
        return variables(parse_formula(self.formula))

    def values(self, stage: Stage) -> FloatArray:
        from gpstudio.kernels.evaluation import evaluate

        own = stage.table.identifiers
        tree = parse_formula(self.formula, (*own, ROW_NUMBER))
        columns = {ROW_NUMBER: np.arange(1.0, stage.table.row_count + 1)}
        columns |= {name: stage.column(name, Kind.NUMBER).values for name in variables(tree) if name in own}
        return evaluate(tree, columns, stage.table.row_count)

    def describe(self, table: Table) -> str:
        return f"{self.name} = {self.formula}"


class Lag(SeriesStep):
    """A column's value some rows earlier."""

    title = "Lag"
    name_pattern = "{column}_lag{rows}"
    restates = False
    step: Literal["lag"] = "lag"
    rows: int = Field(1, ge=1, le=1_000_000, title="Rows back")

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        return _shifted(values, self.rows)

    def describe(self, table: Table) -> str:
        return f"{self.name} = {self.column}, {counted(self.rows, 'row')} earlier"


class Difference(SeriesStep):
    """A column's change since some rows earlier."""

    title = "Difference"
    name_pattern = "{column}_change"
    step: Literal["difference"] = "difference"
    rows: int = Field(1, ge=1, le=1_000_000, title="Rows back")

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        return values - _shifted(values, self.rows)

    def describe(self, table: Table) -> str:
        return f"{self.name} = change in {self.column} over {counted(self.rows, 'row')}"


class MovingAverage(SeriesStep):
    """The mean of a column's known values over the latest rows. It never looks ahead."""

    title = "Moving average"
    name_pattern = "{column}_mean{rows}"
    step: Literal["average"] = "average"
    rows: int = Field(5, ge=2, le=1_000_000, title="Rows")

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        import polars as pl

        means = pl.Series(values, nan_to_null=True).rolling_mean(self.rows, min_samples=1).to_numpy()
        return np.where(np.arange(len(values)) < self.rows - 1, np.nan, means)

    def describe(self, table: Table) -> str:
        return f"{self.name} = mean of {self.column} over {counted(self.rows, 'row')}"


class _LocalFit(SeriesStep):
    against: str | None = Field(None, title="Against")  # None is the row number
    window: int | None = Field(None, ge=SMALLEST_WINDOW, le=1_000_000, title="Rows in each fit")

    def reads(self) -> tuple[str, ...]:
        return (self.column, self.against) if self.against else (self.column,)

    @property
    def follows_row_order(self) -> bool:
        return not self.against

    def along(self, stage: Stage) -> FloatArray:
        if not self.against:
            return np.arange(stage.table.row_count, dtype=np.float64)
        column = stage.column(self.against, Kind.NUMBER, Kind.DATE)
        return column.values / (SECONDS_IN["days"] if column.kind is Kind.DATE else 1)

    def fitted(self, values: FloatArray, stage: Stage, order: IntArray, fit: Callable[..., ArrayLike]) -> FloatArray:
        """What `fit` makes of the rows that have both values, with NaN on the others."""
        x = self.along(stage)[order if self.against else slice(len(order))]
        known = ~np.isnan(values + x)
        found = np.asarray(fit(x[known], values[known], window=self.window))
        result = np.full((*found.shape[:-1], len(values)), np.nan)
        result[..., known] = found
        return result


class Smooth(_LocalFit):
    """A column with its noise taken out, by fitting curves to neighbouring points."""

    title = "Smooth"
    name_pattern = "{column}_smooth"
    step: Literal["smooth"] = "smooth"

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        return self.fitted(values, stage, order, local_fit)

    def describe(self, table: Table) -> str:
        return f"{self.name} = {self.column}, smoothed against {self.against or 'the row number'}"


class Derivative(_LocalFit):
    """A column's rate of change, from curves fitted to nearby points. The rows at both ends get none."""

    title = "Derivative"
    name_pattern = "d{column}"
    restates = False
    step: Literal["derivative"] = "derivative"
    order: int = Field(1, ge=1, le=2, title="Order")

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        """Two rows: the derivative, and its error."""
        return self.fitted(values, stage, order, partial(reliable_derivative, order=self.order))

    def added(self, stage: Stage, values: FloatArray) -> Stage:
        return replace(super().added(stage, values[0]), errors={**stage.errors, self.name: values[1]})

    def result_unit(self, units: Mapping[str, str]) -> str:
        own, by = units.get(self.column), units.get(self.against or "")
        return (
            f"{_bracketed(own)}/{_bracketed(by)}" + (f"^{self.order}" if self.order > 1 else "") if own and by else ""
        )

    def describe(self, table: Table) -> str:
        which = "derivative" if self.order == 1 else "second derivative"
        per_day = any(column.identifier == self.against and column.kind is Kind.DATE for column in table.columns)
        along = (self.against or "the row number") + ", per day" * per_day
        return f"{self.name} = {which} of {self.column} against {along}"


class Unmeasured(NewColumn):
    """A state of a typed system that has an equation but was not measured. Only a target line adds it."""

    title = "Unmeasured state"
    step: Literal["unmeasured"] = "unmeasured"

    def reads(self) -> tuple[str, ...]:
        return ()

    def values(self, stage: Stage) -> FloatArray:
        return np.full(stage.table.row_count, np.nan)

    def describe(self, table: Table) -> str:
        return f"{self.name} is a state that was not measured"


class Indicator(OnColumn, NewColumn):
    """A column that is 1 for one category of a text column, and 0 for the others."""

    title = "Category"
    column_kinds = (Kind.TEXT,)
    step: Literal["indicator"] = "indicator"
    category: str = Field(title="Category")

    def values(self, stage: Stage) -> FloatArray:
        column = self.source(stage)
        return np.where(np.isnan(column.values), np.nan, _is_spelled(column, self.category))

    def result_unit(self, units: Mapping[str, str]) -> str:
        return PURE

    def label(self, stage: Stage) -> str:
        return f"{self.source(stage).label} is {self.category}"

    def describe(self, table: Table) -> str:
        return f"{self.name} = 1 where {self.column} is {quoted(self.category)}"


class ElapsedTime(OnColumn, NewColumn):
    """Dates as a time axis: the time since a starting date."""

    title = "Elapsed time"
    name_pattern = "{unit}"
    column_kinds = (Kind.DATE,)
    step: Literal["elapsed"] = "elapsed"
    origin: float = Field(ge=-1e12, le=1e12, title="Since")
    unit: TimeUnit = Field("days", title="Unit")

    def values(self, stage: Stage) -> FloatArray:
        return self.of(self.source(stage))

    def of(self, source: Column) -> FloatArray:
        return (source.values - self.origin) / SECONDS_IN[self.unit]

    def result_unit(self, units: Mapping[str, str]) -> str:
        return self.unit

    def label(self, stage: Stage) -> str:
        return f"{self.unit} since {self.source(stage).spell(self.origin)}"

    def describe(self, table: Table) -> str:
        return f"{self.name} = {self.unit} since {table[self.column].spell(self.origin)}"


class Season(OnColumn, NewColumn):
    """A column that is 1 in one quarter, month, weekday or hour, and 0 in the others."""

    title = "Season"
    name_pattern = "{cycle}_{number}"
    column_kinds = tuple(Kind)
    step: Literal["season"] = "season"
    cycle: Cycle = Field("quarter", title="Cycle")
    number: int = Field(1, ge=0, le=23, title="Number")

    def values(self, stage: Stage) -> FloatArray:
        return self.of(self.source(stage))

    def of(self, source: Column) -> FloatArray:
        seasons = seasons_of(source, self.cycle)
        return np.where(np.isnan(seasons), np.nan, seasons == self.number)

    def result_unit(self, units: Mapping[str, str]) -> str:
        return PURE

    def describe(self, table: Table) -> str:
        return f"{self.name} = 1 in {self.cycle} {self.number} of {self.column}"


class Fill(AcrossRows):
    """Fill a column's missing values, so that their rows are not left out."""

    title = "Fill missing values"
    step: Literal["fill"] = "fill"
    method: Literal["interpolate", "previous", "value"] = Field("interpolate", title="With")
    value: float = Field(0.0, title="Value")

    def writes(self) -> str:
        return self.column

    def across(self, values: FloatArray, stage: Stage, order: IntArray) -> FloatArray:
        rows, known = np.arange(len(values)), ~np.isnan(values)
        if self.method == "value":
            return np.full(len(values), self.value)
        if self.method == "previous" or not known.any():
            return values[np.maximum.accumulate(np.where(known, rows, 0))]
        return np.interp(rows, rows[known], values[known], left=np.nan, right=np.nan)

    def apply(self, stage: Stage) -> Stage:
        column = self.source(stage)
        filled = np.where(np.isnan(column.values), self.values(stage), column.values)
        return replace(stage, table=stage.table.with_column(replace(column, values=filled)))

    def describe(self, table: Table) -> str:
        how = {
            "interpolate": "by interpolation",
            "previous": "with the previous value",
            "value": f"with {self.value:g}",
        }
        return f"Fill gaps in {self.column} {how[self.method]}"


class Filter(OnColumn):
    """Keep only the rows that pass a test."""

    title = "Filter rows"
    column_kinds = tuple(Kind)
    step: Literal["filter"] = "filter"
    comparison: Literal["<", "≤", ">", "≥", "=", "≠"] = Field(">", title="Test")
    value: float | str = Field(title="Value")

    def apply(self, stage: Stage) -> Stage:
        column = self.source(stage)
        if column.kind is Kind.TEXT:
            if self.comparison not in "=≠":
                raise InputError(f"The column {column.label} holds text, which can only be tested with = or ≠.")
            passes = _is_spelled(column, str(self.value)) == (self.comparison == "=")
        elif isinstance(self.value, str):
            raise InputError(f"The column {column.label} cannot be compared with the text {quoted(self.value)}.")
        else:
            passes = _COMPARISONS[self.comparison](column.values, self.value)
        return replace(stage, kept=stage.kept & passes)

    def describe(self, table: Table) -> str:
        if isinstance(self.value, str):
            value = quoted(self.value)
        else:
            value = table[self.column].spell(self.value) if self.column in table.identifiers else f"{self.value:.15g}"
        return f"Keep rows where {self.column} {self.comparison} {value}"


AnyStep = (
    Formula | Lag | Difference | MovingAverage | Smooth | Derivative | Indicator | ElapsedTime | Season | Fill | Filter
)
Step = Annotated[AnyStep | Unmeasured, Field(discriminator="step")]


def _shifted(values: FloatArray, rows: int) -> FloatArray:
    return np.concatenate([np.full(min(rows, len(values)), np.nan), values[:-rows]])


def _bracketed(unit: str) -> str:
    return unit if unit.isalpha() else PURE if unit == "-" else f"({unit})"


def _is_spelled(column: Column, text: str) -> BoolArray:
    return column.values == (column.categories.index(text) if text in column.categories else -1)
