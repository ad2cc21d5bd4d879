"""How long a big table takes to import, beside the reader library's own time.

python -m tests.benchmarks.importing [ROWS]
"""

import sys
import tempfile
import time
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np
import polars as pl
import xlsxwriter

from gpstudio.data.reading import read_table

COLUMNS = 10


def best_time(action, rounds):
    times = []
    for _ in range(rounds):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def write_workbook(frame, path):
    with xlsxwriter.Workbook(path, {"constant_memory": True}) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate(chain([frame.columns], frame.iter_rows())):
            sheet.write_row(number, 0, row)


def main(rows):
    full = pl.DataFrame(np.random.default_rng(0).normal(0, 100, (rows, COLUMNS)))
    short = full.select(pl.all().round(4))
    dated = short.with_columns(
        column_0=pl.from_epoch(pl.int_range(rows) + 1_700_000_000),
        column_1=pl.format("site {}", pl.int_range(rows) % 7),
        column_2=pl.when(pl.col("column_2") > -200).then("column_2"),
    )
    german = {"separator": ";", "decimal_comma": True}
    cases = {
        "CSV, 17 digits": (full.write_csv, pl.read_csv),
        "CSV, 4 decimals": (short.write_csv, pl.read_csv),
        "Semicolons, decimal commas": (partial(short.write_csv, **german), partial(pl.read_csv, **german)),
        "Spaces": (partial(short.write_csv, separator=" "), partial(pl.read_csv, separator=" ")),
        "Dates, text and gaps": (dated.write_csv, partial(pl.read_csv, try_parse_dates=True)),
        "Parquet": (full.write_parquet, pl.read_parquet),
        "xlsx": (partial(write_workbook, short), lambda path: pl.read_excel(path.read_bytes())),
    }
    print(f"{rows:,} rows by {COLUMNS} columns\n{'':28}{'MB':>6}{'GP Studio':>11}{'Polars':>9}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table")
        for name, (write, read) in cases.items():
            write(path)
            table = read_table(path)
            assert (table.row_count, len(table.columns)) == (rows, COLUMNS)
            rounds = 1 if name == "xlsx" else 3
            ours, theirs = (best_time(partial(reader, path), rounds) for reader in (read_table, read))
            print(f"{name:28}{path.stat().st_size / 1e6:6.0f}{ours:10.2f}s{theirs:8.2f}s")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
