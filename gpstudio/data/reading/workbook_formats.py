"""What the workbook reader does not tell: which cells show a percentage or a time, and which formulas have no value."""

import io
import re
import zipfile
from collections.abc import Iterator
from enum import IntEnum
from itertools import product
from pathlib import PurePosixPath
from typing import NamedTuple
from xml.etree import ElementTree

import polars as pl

from gpstudio.data.reading.limits import check_shape
from gpstudio.data.reading.workbook_checks import column_number

# Looking at every cell takes longer than reading it, so in a long sheet a column goes on as it starts.
LONG_SHEET_BYTES = 2_000_000
_START_OF_A_LONG_SHEET = 0.1
_NOT_A_CODE = re.compile(r'"[^"]*"|[\\_*].|\[(?![hms]+\])[^]]*\]|general', re.IGNORECASE)
_BUILT_IN = {9: "0%", 10: "0%"} | dict.fromkeys((18, 19, 20, 21, 45, 46, 47), "h:mm:ss")
_FORMULA_WITH_NO_VALUE = re.compile(rb"(?:f>|<f [^>]*/>)\s*(?:</(?:\w+:)?c>|<(?:\w+:)?v ?/>|<(?:\w+:)?v></)")
_ISO_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:(\d+\.?\d*)S)?")


class Shown(IntEnum):
    PLAIN = 0
    PERCENT = 1
    TIME = 2  # of day, or elapsed
    UNCALCULATED = 3


class _Cell(NamedTuple):
    row: int
    column: int
    shown: int
    seconds: float | None = None  # of a time that the reader cannot give


class CellFormats:
    """Of the cells of one sheet that hold no text. Rows and columns count from 0, at the sheet's corner."""

    def __init__(self, content: bytes, sheet: str) -> None:
        if content.startswith(b"PK"):
            with zipfile.ZipFile(io.BytesIO(content)) as archive:
                cells = list((_of_ods if "content.xml" in archive.namelist() else _of_xlsx)(archive, sheet))
        else:
            cells = list(_of_xls(content, sheet))
        schema = {"row": pl.Int64, "column": pl.Int64, "shown": pl.Int64, "seconds": pl.Float64}
        self._cells = pl.DataFrame(cells, schema, orient="row").unique(["row", "column"], maintain_order=True)

    def used_in(self, column: int) -> set[Shown]:
        return set(map(Shown, self._cells.filter(column=column)["shown"].unique()))

    def down(self, column: int, rows: int) -> pl.DataFrame:
        """`shown` and `seconds` for each row of a column."""
        every_row = pl.DataFrame({"row": pl.int_range(rows, eager=True)})
        cells = every_row.join(self._cells.filter(column=column), on="row", how="left", maintain_order="left")
        carried = pl.col("shown").replace(int(Shown.UNCALCULATED), None).forward_fill()
        return cells.with_columns(pl.col("shown").fill_null(carried).fill_null(int(Shown.PLAIN)))

    def uncalculated(self) -> list[tuple[int, int, int, bool]]:
        """For each column with such formulas: its number, their first row, their count, and whether they fill it."""
        lacks_value = pl.col("shown") == int(Shown.UNCALCULATED)
        columns = self._cells.group_by("column").agg(
            pl.col("row").filter(lacks_value).min(),
            count=lacks_value.sum(),
            most=lacks_value.sum() > pl.len().clip(2) / 2,
        )
        return columns.filter(pl.col("count") > 0).sort("column").rows()


def _shown_by(code: str) -> Shown:
    code = _NOT_A_CODE.sub("", code).lower()
    if "%" in code:
        return Shown.PERCENT
    return Shown.TIME if re.search(r"[hs]|\[m", code) and not re.search("[dy]", code) else Shown.PLAIN


def _named(element: ElementTree.Element) -> dict[str, str]:
    """Its attributes, without their namespaces."""
    return {key.rpartition("}")[2]: value for key, value in element.items()}


def _of_xlsx(archive: zipfile.ZipFile, sheet: str) -> Iterator[_Cell]:
    parts = {name.lower(): name for name in archive.namelist()}

    def part(name: str) -> ElementTree.Element:
        return ElementTree.fromstring(archive.read(parts[name]) if name in parts else "<absent/>")

    book, styles = part("xl/workbook.xml"), part("xl/styles.xml")
    links = {link.get("Id"): link.get("Target", "") for link in part("xl/_rels/workbook.xml.rels")}
    paths = {one.get("name"): links.get(_named(one).get("id"), "") for one in book.iterfind("{*}sheets/*")}
    if (path := str(PurePosixPath("/xl", paths.get(sheet, ""))).lower()[1:]) not in parts:
        return  # xlsb, which is not XML
    with archive.open(parts[path]) as file:
        is_long = archive.getinfo(parts[path]).file_size > LONG_SHEET_BYTES
        start = file.read(int(LONG_SHEET_BYTES * (_START_OF_A_LONG_SHEET if is_long else 1)))
    codes = {str(number): code for number, code in _BUILT_IN.items()}
    codes |= {one.get("numFmtId", ""): one.get("formatCode", "") for one in styles.iterfind("{*}numFmts/*")}
    shown = {
        str(at): _shown_by(codes.get(one.get("numFmtId", ""), ""))
        for at, one in enumerate(styles.iterfind("{*}cellXfs/*"))
    }
    # A program that cannot calculate may store 0 for every formula, and ask the spreadsheet to work them out.
    asks = any(one.get("fullCalcOnLoad") in ("1", "true") for one in book.iterfind("{*}calcPr"))
    stored = set(re.findall(rb"</f><v>([^<]+)<", start)) if asks else set()
    no_value = ("", "0") if stored == {b"0"} else ("",)
    has_formulas = b"</f>" in start or b":f>" in start
    if not (any(shown.values()) or "0" in no_value or (has_formulas and _FORMULA_WITH_NO_VALUE.search(start))):
        return
    parser: ElementTree.XMLPullParser[ElementTree.Element] = ElementTree.XMLPullParser(["start"])
    parser.feed(start)
    _, root = next(parser.read_events())  # type: ignore[misc]
    assert isinstance(root, ElementTree.Element)
    rows, row = root.findall("{*}sheetData/*"), -1
    space = root.tag.removesuffix("worksheet")
    for line in rows[:-1] if is_long else rows:
        row, column = int(line.get("r", row + 2)) - 1, -1
        for cell in line:
            letters = cell.get("r", "").rstrip("0123456789").upper()
            column = column_number(letters.encode()) - 1 if letters else column + 1
            value, kind = cell.findtext(f"{space}v", ""), cell.get("t", "n")
            if value in no_value and kind != "str" and cell.find(f"{space}f") is not None:
                yield _Cell(row, column, Shown.UNCALCULATED)
            elif value and kind == "n":
                yield _Cell(row, column, shown.get(cell.get("s", "0"), Shown.PLAIN))


def _of_ods(archive: zipfile.ZipFile, sheet: str) -> Iterator[_Cell]:
    xml = archive.read("content.xml")
    if not any(mark in xml for mark in (b'type="percentage"', b'type="time"', b":formula=")):
        return
    row, is_wanted = 0, False
    for event, element in ElementTree.iterparse(io.BytesIO(xml), ("start", "end")):
        if element.tag.endswith("}table"):
            if is_wanted:
                return
            is_wanted = event == "start" and _named(element).get("name") == sheet
        elif event == "end" and element.tag.endswith("}table-row"):
            if is_wanted:
                rows = range(row, row := row + int(_named(element).get("number-rows-repeated", 1)))
                yield from _of_ods_row(element, rows)
            element.clear()


def _of_ods_row(line: ElementTree.Element, rows: range) -> Iterator[_Cell]:
    column = 0
    for cell in map(_named, line):
        columns = range(column, column := column + int(cell.get("number-columns-repeated", 1)))
        kind, seconds = cell.get("value-type"), None
        if time := _ISO_DURATION.fullmatch(cell.get("time-value", "")):
            parts = zip(time.groups("0")[1:], (86400, 3600, 60, 1), strict=True)
            shown, seconds = Shown.TIME, sum(float(count) * size for count, size in parts) * (-1 if time[1] else 1)
        elif "value" in cell:
            shown = Shown.PERCENT if kind == "percentage" else Shown.PLAIN
        elif "formula" in cell and kind in (None, "float"):
            shown = Shown.UNCALCULATED
        else:
            continue
        check_shape(rows.stop, columns.stop)
        yield from (_Cell(*place, shown, seconds) for place in product(rows, columns))


def _of_xls(content: bytes, sheet: str) -> Iterator[_Cell]:
    import xlrd

    # Instruments write files that this stricter reader refuses, though their cells are sound. Those are read as stored.
    try:
        book = xlrd.open_workbook(file_contents=content, formatting_info=True, on_demand=True, logfile=io.StringIO())
        shown = [
            Shown.PLAIN if style.is_style else _shown_by(book.format_map[style.format_key].format_str or "")
            for style in book.xf_list
        ]
        cells = book.sheet_by_name(sheet) if any(shown) else None
    except Exception:
        return
    for row in range(cells.nrows if cells else 0):
        for column, cell in enumerate(cells.row(row) if cells else ()):
            if cell.ctype in (xlrd.XL_CELL_NUMBER, xlrd.XL_CELL_DATE) and cell.xf_index < len(shown):
                yield _Cell(row, column, shown[cell.xf_index])
