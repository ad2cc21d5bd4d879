"""A table as plain CSV: commas, decimal points, ISO dates, every digit, and nothing for a missing value."""

import csv
import io
import re
from pathlib import Path
from typing import TextIO

import numpy as np

from gpstudio.data.table import Column, Kind, Table
from gpstudio.files import csv_encoding, replacing

_ROWS_PER_BATCH = 100_000
# These start with a sign, and hold nothing to run: signs alone, a word, a number or quantity, and a telephone number.
_HARMLESS = re.compile(
    r"[-+/]+|[-+][^\W\d]+|[-+] ?[$€£¥]?[\d.,:/'’ ]+(?:[eE][-+]?\d+)? ?(?:[^\W\d]|[%‰°/$€£¥])*|\+\d[-\d ().]{6,}"
)


def write_csv(table: Table, stream: TextIO) -> None:
    import polars as pl

    csv.writer(stream, lineterminator="\n").writerow(_inert(column.label) for column in table.columns)

    def cells(column: Column, rows: slice) -> pl.Series:
        values = pl.Series(column.values[rows], nan_to_null=True)
        if column.kind is Kind.NUMBER:
            return values.cast(pl.String).str.strip_suffix(".0")
        if column.kind is Kind.TEXT:
            return categories[column.identifier].gather(values.cast(pl.Int64))
        whole_days = not np.any(column.values[rows] % 86400 > 0)
        moments = (values * 1e6).round().cast(pl.Int64).cast(pl.Datetime("us"))
        return moments.dt.to_string("%Y-%m-%d" if whole_days else "%Y-%m-%d %H:%M:%S%.f")

    categories = {
        column.identifier: pl.Series(map(_inert, column.categories), dtype=pl.String) for column in table.columns
    }
    for start in range(0, table.row_count, _ROWS_PER_BATCH):
        rows = slice(start, start + _ROWS_PER_BATCH)
        batch = pl.DataFrame({column.identifier: cells(column, rows) for column in table.columns})
        stream.write(batch.write_csv(include_header=False))


def save_csv(table: Table, path: Path) -> None:
    texts = (text for column in table.columns for text in (column.label, *column.categories))
    with replacing(path) as file:
        text = io.TextIOWrapper(file, encoding=csv_encoding(texts), newline="")
        write_csv(table, text)
        text.detach()


def _inert(text: str) -> str:
    """A spreadsheet would run text that starts like a formula. A leading apostrophe keeps it text."""
    is_live = len(text) > 1 and text.startswith(("=", "+", "-", "@", "\t", "\r")) and not _HARMLESS.fullmatch(text)
    return f"'{text}" if is_live else text
