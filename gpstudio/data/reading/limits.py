"""The largest table that is read."""

from gpstudio.errors import InputError

MAX_ROWS = 20_000_000
MAX_COLUMNS = 5_000
MAX_CELLS = 200_000_000
MAX_BYTES = 4_000_000_000


def check_shape(rows: int, columns: int) -> None:
    for count, limit, noun in (
        (rows, MAX_ROWS, "rows"),
        (columns, MAX_COLUMNS, "columns"),
        (rows * columns, MAX_CELLS, "cells"),
    ):
        if count > limit:
            raise InputError(f"It has {count:,} {noun}, and the limit is {limit:,}.")


def check_bytes(count: int) -> None:
    if count > MAX_BYTES:
        raise InputError(f"It holds {count / 1e9:,.1f} GB, and the limit is {MAX_BYTES / 1e9:g} GB.")
