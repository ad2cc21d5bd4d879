"""Long columns for a workbook whose sheets hold only their titles. XlsxWriter takes five times as long over them."""

import io
import re
from collections.abc import Mapping, Sequence
from html import escape
from typing import NamedTuple
from zipfile import ZIP_DEFLATED, ZipFile

import numpy as np
from xlsxwriter.utility import xl_col_to_name

from gpstudio.arrays import FloatArray


class Cells(NamedTuple):
    values: FloatArray  # with a formula, what shows until the workbook is recalculated
    formula: str = ""  # of the first cell, without the equals sign


def filled_down(workbook: io.BytesIO, bodies: Mapping[int, Sequence[Cells]]) -> bytes:
    """`bodies` holds the columns of some sheets, by their places from 0."""
    members = {f"xl/worksheets/sheet{place + 1}.xml": columns for place, columns in bodies.items()}
    result = io.BytesIO()
    with ZipFile(workbook) as empty, ZipFile(result, "w", ZIP_DEFLATED, compresslevel=1) as full:
        for name in empty.namelist():
            full.writestr(
                name, _sheet(empty.read(name).decode(), members[name]) if name in members else empty.read(name)
            )
    return result.getvalue()


def _sheet(xml: str, columns: Sequence[Cells]) -> str:
    rows = [str(row) for row in range(2, len(columns[0].values) + 2)]
    cells = (_column(place, column, rows) for place, column in enumerate(columns))
    body = "".join(f'<row r="{row}">{"".join(own)}</row>' for row, *own in zip(rows, *cells, strict=True))
    corner = f"{xl_col_to_name(len(columns) - 1)}{rows[-1]}"
    xml = re.sub('<dimension ref="[^"]*"', f'<dimension ref="A1:{corner}"', xml)
    return xml.replace("</sheetData>", f"{body}</sheetData>")


def _column(place: int, column: Cells, rows: Sequence[str]) -> list[str]:
    letter = xl_col_to_name(place)
    # As Excel itself saves a formula that was filled down: once, and then by reference.
    same = f'<f t="shared" si="{place}"/>' if column.formula else ""
    cells = [
        f'<c r="{letter}{row}">{same}<v>{value!r}</v></c>'
        for row, value in zip(rows, column.values.tolist(), strict=True)
    ]
    for at in np.flatnonzero(np.isnan(column.values)).tolist():
        cells[at] = f'<c r="{letter}{rows[at]}" t="e">{same}<v>#NUM!</v></c>'
    if column.formula:
        span = f"{letter}{rows[0]}:{letter}{rows[-1]}"
        first = f'<f t="shared" ref="{span}" si="{place}">{escape(column.formula, quote=False)}</f>'
        cells[0] = cells[0].replace(same, first)
    return cells
