"""Reading tables from files and pasted text."""

import io
from pathlib import Path

from gpstudio.data.reading.options import Progress, ReadOptions
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError

__all__ = ["ReadOptions", "read_table", "read_text"]

AUTOMATIC = ReadOptions()


def read_table(path: Path | str, options: ReadOptions = AUTOMATIC, progress: Progress | None = None) -> Table:
    try:
        return read_text(Path(path).read_text(encoding="utf-8-sig"), options, Path(path).name)
    except (OSError, UnicodeError) as error:
        raise InputError(f"{Path(path).name} cannot be read: {error}") from None


def read_text(text: str, options: ReadOptions = AUTOMATIC, name: str = "Pasted cells") -> Table:
    import polars as pl

    try:
        frame = pl.read_csv(
            io.StringIO(text), separator=options.separator or ",", comment_prefix="#", infer_schema_length=None
        )
    except pl.exceptions.PolarsError as error:
        raise InputError(f"{name} cannot be read: {error}") from None
    columns = []
    for series in frame:
        if series.dtype.is_numeric():
            columns.append(Column(series.name, "", series.cast(pl.Float64).to_numpy()))
        else:
            categories = series.cast(pl.String).drop_nulls().unique(maintain_order=True)
            codes = series.cast(pl.String).cast(pl.Enum(categories)).to_physical().cast(pl.Float64).to_numpy()
            columns.append(Column(series.name, "", codes, Kind.TEXT, categories=tuple(categories)))
    return Table.from_columns(columns, name)
