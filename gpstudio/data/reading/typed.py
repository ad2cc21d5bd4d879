"""From columns that already have names and types to a table."""

from dataclasses import dataclass, field

import polars as pl

from gpstudio.data.reading.columns import TRUTHS, Conventions, read_column
from gpstudio.data.reading.layout import tidy
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import Progress, ReadOptions
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.wording import counted


@dataclass(frozen=True)
class TypedFrame:
    frame: pl.DataFrame
    notes: list[Note] = field(default_factory=list)
    tables: tuple[str, ...] = ()  # the names of all that the file holds
    position: int = 0  # of this one among them


def typed_table(typed: TypedFrame, name: str, options: ReadOptions, progress: Progress) -> Table:
    frame, notes = typed.frame, list(typed.notes)
    check_shape(*frame.shape)
    columns: list[Column] = []
    for done, series in enumerate(frame):
        progress(done / frame.width)
        label = "row" if series.name == "__index_level_0__" else tidy(series.name)
        if series.dtype == pl.String and not series.count():
            notes.append(Note(f"Left out the empty column {label}."))
        elif series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object, pl.Null):
            notes.append(Note(f"Left out the column {label}, which holds no plain values.", warning=True))
        elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
            cells = series.cast(pl.String).str.strip_chars().replace("", None)
            columns.append(read_column(label, cells, Conventions.of(cells.to_frame(), options, None), notes))
        else:
            columns.append(_typed_column(label, series, notes))
    if not (columns and frame.height):
        raise InputError("It has no rows of data.")
    return Table.from_columns(columns, name, notes)


def _typed_column(label: str, series: pl.Series, notes: list[Note]) -> Column:
    if series.dtype in (pl.Date, pl.Datetime):
        return Column(label, "", (series.dt.epoch("us").cast(pl.Float64) / 1e6).to_numpy(), Kind.DATE)
    if series.dtype in (pl.Time, pl.Duration):
        nanoseconds = series.to_physical() if series.dtype == pl.Time else series.dt.total_nanoseconds()
        return Column(label, "", (nanoseconds / 1e9).to_numpy(), unit="s")
    numbers = series.cast(pl.Float64)
    if infinite := int(numbers.is_infinite().sum()):
        notes.append(Note(f"{label}: {counted(infinite, 'infinite value')} taken as missing.", warning=True))
        numbers = numbers.set(numbers.is_infinite(), None)
    return Column(label, "", numbers.to_numpy(), truth_labels=TRUTHS if series.dtype == pl.Boolean else None)
