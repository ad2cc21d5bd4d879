"""Parquet files, whose columns already have names and types."""

from pathlib import Path

import polars as pl

from gpstudio.data.reading.columns import Conventions, read_column
from gpstudio.data.reading.layout import tidy
from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import Progress, ReadOptions
from gpstudio.data.reading.trial import survives
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.wording import counted


def read_parquet(path: Path, options: ReadOptions, progress: Progress) -> Table:
    columns: list[Column] = []
    notes: list[Note] = []
    if not survives(decoded, path := path.resolve()):
        raise InputError("It is a damaged Parquet file, or there is not enough memory for it.")
    frame = decoded(path)
    for done, series in enumerate(frame):
        progress(done / frame.width)
        label = "row" if series.name == "__index_level_0__" else tidy(series.name)
        if series.dtype.is_nested() or series.dtype in (pl.Binary, pl.Object, pl.Null):
            notes.append(Note(f"Left out the column {label}, which holds no plain values.", warning=True))
        elif series.dtype in (pl.String, pl.Categorical, pl.Enum):
            cells = series.cast(pl.String).str.strip_chars().replace("", None)
            columns.append(read_column(label, cells, Conventions.of(cells.to_frame(), options, None), notes))
        else:
            columns.append(_typed_column(label, series, notes))
    if not (columns and frame.height):
        raise InputError("It has no rows of data.")
    return Table.from_columns(columns, notes=notes)


def decoded(path: Path) -> pl.DataFrame:
    try:
        source = pl.scan_parquet(path, glob=False)
        check_shape(source.select(pl.len()).collect().item(), len(source.collect_schema()))
        return source.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError("It is not a whole Parquet file: it may be cut short or damaged.") from None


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
    return Column(label, "", numbers.to_numpy())
