"""A workbook gives the numbers that it shows, as the same sheet saved as CSV does."""

import zipfile
from pathlib import Path

import numpy as np
import openpyxl
import pytest
import xlsxwriter
import xlwt
from odf import opendocument, table, text

from gpstudio.data.reading import ReadOptions, read_table, workbook, workbook_formats
from gpstudio.data.table import Kind
from gpstudio.errors import InputError

FILES = Path(__file__).parent / "files"
# Each column's format, what is stored, and what is read.
COLUMNS = {
    "share": ("0.0%", [0.07, 0.01234, 1.5, -0.25], [7, 1.234, 150, -25]),
    "signed": ('0.0"%"', [7.5, 1, 2, 3], [7.5, 1, 2, 3]),
    "took": ("[h]:mm:ss", [1, 1.5, 59.25, 60.25], [86400, 129600, 5119200, 5205600]),
    "clock": ("h:mm", [0, 0.25, 0.75, 1.25], [0, 21600, 64800, 108000]),
    "lap": ("mm:ss.0", [seconds / 86400 for seconds in (1.5, 61, 90.25, 600)], [1.5, 61, 90.25, 600]),
}


@pytest.fixture(params=["small", "large"])
def either_way(request, monkeypatch):
    if request.param == "large":
        monkeypatch.setattr(workbook, "LARGE_WORKBOOK_BYTES", 0)


def write_xlsx(path, columns, from_1904):
    with xlsxwriter.Workbook(path, {"date_1904": from_1904}) as book:
        sheet = book.add_worksheet()
        for at, (label, (code, stored, _)) in enumerate(columns.items(), 2):
            sheet.write_column(1, at, [label, *stored], book.add_format({"num_format": code}))


def write_xls(path, columns, from_1904):
    book = xlwt.Workbook()
    book.dates_1904, sheet = from_1904, book.add_sheet("Data")
    for at, (label, (code, stored, _)) in enumerate(columns.items(), 2):
        for row, value in enumerate([label, *stored], 1):
            sheet.write(row, at, value, xlwt.easyxf(num_format_str=code))
    book.save(str(path))


@pytest.mark.parametrize("labels", [list(COLUMNS), ["share", "took"]], ids=["all", "tidy"])
@pytest.mark.parametrize(("write", "from_1904"), [(write_xlsx, False), (write_xlsx, True), (write_xls, True)])
def test_percentages_and_times_in_either_calendar(tmp_path, either_way, write, from_1904, labels):
    write(tmp_path / "book", {label: COLUMNS[label] for label in labels}, from_1904)
    read = read_table(tmp_path / "book")
    assert {one.label: list(one.values) for one in read.columns} == {label: COLUMNS[label][2] for label in labels}
    assert (read["share"].unit, read["took"].unit) == ("%", "s")


def test_percentages_and_times_in_an_open_document(tmp_path):
    book, sheet = opendocument.OpenDocumentSpreadsheet(), table.Table(name="Data")
    sheet.addElement(table.TableRow(numberrowsrepeated=2))
    sheet.addElement(header := table.TableRow())
    for label in ("a", "b", "took"):
        header.addElement(cell := table.TableCell(valuetype="string"))
        cell.addElement(text.P(text=label))
    for share, time in ((0.07, "PT01H30M00S"), (1.5, "PT36H00M00.5S")):
        sheet.addElement(row := table.TableRow(numberrowsrepeated=2))
        row.addElement(table.TableCell(valuetype="percentage", value=share, numbercolumnsrepeated=2))
        row.addElement(table.TableCell(valuetype="time", timevalue=time))
    book.spreadsheet.addElement(sheet)
    book.save(str(tmp_path / "book.ods"))
    values = [list(column.values) for column in read_table(tmp_path / "book.ods").columns]
    assert values == [[7, 7, 150, 150], [7, 7, 150, 150], [5400, 5400, 129600.5, 129600.5]]


def test_dates_in_the_first_years_of_the_calendar_stay_dates(tmp_path, either_way):
    columns = {"day": ("yyyy-mm-dd", [1, 2, 100], None), "at": ("h:mm", [43831.5, 43832, 43833], None)}
    write_xlsx(tmp_path / "book", columns, False)
    day, at = read_table(tmp_path / "book").columns
    assert (day.kind, day.text(0), at.text(0)) == (Kind.DATE, "1900-01-01", "2020-01-01 12:00:00")


def test_a_long_column_keeps_its_format_below_the_rows_that_are_searched(tmp_path, either_way, monkeypatch):
    monkeypatch.setattr(workbook_formats, "LONG_SHEET_BYTES", 12_000)
    write_xlsx(tmp_path / "book", {"share": ("0%", np.arange(300) / 100, None)}, False)
    assert list(read_table(tmp_path / "book")["share"].values) == list(range(300))


def test_a_percent_column_is_the_same_in_a_workbook_and_in_text():
    sheet, saved = (read_table(FILES / f"percent.{suffix}").columns[0] for suffix in ("xlsx", "csv"))
    assert (list(sheet.values[: len(saved.values)]), sheet.unit) == (list(saved.values), saved.unit)


@pytest.mark.parametrize(
    ("name", "first_hours"),
    [("durations_from_24h", [24, 48, 72]), ("long_durations", [2, 20, 30]), ("times1904", [1.5, 2.5, 3.5])],
)
def test_durations_are_seconds(name, first_hours):
    time = read_table(FILES / f"{name}.xlsx").columns[0]
    assert (time.unit, list(time.values[:3] / 3600)) == ("s", first_hours)
    assert (np.diff(time.values) > 0).all()


def test_a_hidden_sheet_is_read_only_if_it_is_chosen(either_way):
    path = FILES / "hidden_first_sheet.xlsx"
    assert read_table(path).identifiers == ("x", "y")
    assert read_table(path, ReadOptions(table="lookup")).identifiers == ("code", "rate")


@pytest.mark.parametrize(("name", "place"), [("uncached_formulas", "C2"), ("zero_cached_formulas", "B2")])
def test_a_column_of_formulas_that_were_never_calculated_is_refused(name, place, either_way):
    with pytest.raises(InputError, match=f"formulas from {place} down were never calculated"):
        read_table(FILES / f"{name}.xlsx")


def test_one_such_formula_is_a_missing_value(tmp_path):
    book = openpyxl.Workbook()
    for row in (["x", "y"], [1, 2], [2, "=2*A3"], [3, 6], [4, 8]):
        book.active.append(row)
    book.save(tmp_path / "book.xlsx")
    read = read_table(tmp_path / "book.xlsx")
    np.testing.assert_array_equal(read["y"].values, [2, np.nan, 6, 8])
    assert "B3 was never calculated" in read.notes[0].text


def test_formulas_that_a_spreadsheet_worked_out_as_zero_are_zero(tmp_path):
    with zipfile.ZipFile(FILES / "zero_cached_formulas.xlsx") as old, zipfile.ZipFile(tmp_path / "book", "w") as new:
        for name in old.namelist():
            new.writestr(name, old.read(name).replace(b' fullCalcOnLoad="1"', b""))
    assert list(read_table(tmp_path / "book")["y"].values) == [0] * 6


def test_the_tables_on_a_sheet_are_never_joined_and_each_can_be_chosen(tmp_path, either_way):
    book = openpyxl.Workbook()
    for sheet, slopes in ((book.active, (2, 3)), (book.create_sheet("Later"), (4, 5))):
        for slope in slopes:
            for row in ([f"Run {slope}"], ["t", "x"], *([t, slope * t] for t in range(1, 6)), []):
                sheet.append(row)
    book.save(path := tmp_path / "runs.xlsx")
    assert [note.warning for note in read_table(path).notes if note.option == "table"] == [True]
    for choice, slope in ((None, 2), ("1", 2), ("Later", 4), ("3", 3), ("4", 5)):
        assert read_table(path, ReadOptions(table=choice))["x"].values.tolist() == [slope * t for t in range(1, 6)]
    assert read_table(path, ReadOptions(header_row=10))["x"].values.tolist() == [3, 6, 9, 12, 15]
