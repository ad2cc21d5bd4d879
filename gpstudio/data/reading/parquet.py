"""Parquet files, whose columns already have names and types."""

from pathlib import Path

import polars as pl

from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.options import ReadOptions
from gpstudio.data.reading.trial import survives
from gpstudio.data.reading.typed import TypedFrame
from gpstudio.errors import InputError


def open_parquet(path: Path, options: ReadOptions) -> TypedFrame:
    if not survives(_decoded, path := path.resolve()):
        raise InputError("It is a damaged Parquet file, or there is not enough memory for it.")
    return TypedFrame(_decoded(path))


def _decoded(path: Path) -> pl.DataFrame:
    try:
        source = pl.scan_parquet(path, glob=False)
        check_shape(source.select(pl.len()).collect().item(), len(source.collect_schema()))
        return source.collect()
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException):
        raise InputError("It is not a whole Parquet file: it may be cut short or damaged.") from None
