import datetime
import zipfile

import numpy as np
import openpyxl
import polars as pl
import pytest
import xlwt
from odf import opendocument, table, text

from gpstudio.data.reading import ReadOptions, read_table
from gpstudio.data.table import Kind
from gpstudio.errors import InputError

SHEETS = {
    "About": [["Measured in spring"], ["Version", 2]],
    "Data": [
        ["Pump test"],
        [],
        [None, "site", "tiny", "flow", "typed"],
        [None, "north", 1.23456789012345e-12, 1.234, "1,5"],
        [None, "south", 2e-30, 2.345, "2,25"],
        [None, "north", 1 / 3, "n/a", 3.125],
        [None, "west", 4.0, 4.567, "4"],
        [None, "Total", 4.3, 8.146, 10.875],
    ],
}


def write_xlsx(path, sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(path)


def write_xls(path, sheets):
    book = xlwt.Workbook()
    for name, rows in sheets.items():
        sheet = book.add_sheet(name)
        for down, row in enumerate(rows):
            for across, value in enumerate(row):
                sheet.write(down, across, value)
    book.save(str(path))


def write_ods(path, sheets):
    book = opendocument.OpenDocumentSpreadsheet()
    for name, rows in sheets.items():
        sheet = table.Table(name=name)
        for row in rows:
            line = table.TableRow()
            for value in row or [None]:
                if isinstance(value, str):
                    cell = table.TableCell(valuetype="string")
                    cell.addElement(text.P(text=value))
                else:
                    cell = table.TableCell() if value is None else table.TableCell(valuetype="float", value=value)
                line.addElement(cell)
            sheet.addElement(line)
        book.spreadsheet.addElement(sheet)
    book.save(str(path))


@pytest.fixture(params=[write_xlsx, write_xls, write_ods])
def workbook(request, tmp_path):
    path = tmp_path / f"book.{request.param.__name__.removeprefix('write_')}"
    request.param(path, SHEETS)
    return path


def test_a_workbook_gives_the_first_sheet_with_a_table_at_full_precision(workbook):
    read = read_table(workbook)
    assert read.identifiers == ("site", "tiny", "flow", "typed")
    np.testing.assert_array_equal(read["tiny"].values, [1.23456789012345e-12, 2e-30, 1 / 3, 4])
    np.testing.assert_array_equal(read["flow"].values, [1.234, 2.345, np.nan, 4.567])
    np.testing.assert_array_equal(read["typed"].values, [1.5, 2.25, 3.125, 4])
    assert "About" in read.notes[0].text


def test_a_sheet_and_header_row_are_chosen_as_the_spreadsheet_shows_them(workbook):
    assert read_table(workbook, ReadOptions(sheet="2", header_row=3)).identifiers[0] == "site"
    assert read_table(workbook, ReadOptions(sheet="about")).row_count == 1
    with pytest.raises(InputError, match=r"About.*1.* and .*Data.*2"):
        read_table(workbook, ReadOptions(sheet="Other"))


def test_a_workbook_that_was_cut_short_is_refused(workbook):
    content = workbook.read_bytes()
    for share in (0.1, 0.5):
        workbook.write_bytes(content[: int(share * len(content))])
        with pytest.raises(InputError, match="cut short"):
            read_table(workbook)


def test_spreadsheet_dates_times_and_durations(tmp_path):
    rows = [["day", "at", "took"]] + [
        [datetime.date(2020, 4, day), datetime.time(day, 30), datetime.timedelta(hours=10 * day)] for day in (1, 2, 3)
    ]
    write_xlsx(tmp_path / "dates.xlsx", {"Sheet": rows})
    read = read_table(tmp_path / "dates.xlsx")
    assert (read["day"].kind, read["day"].text(2)) == (Kind.DATE, "2020-04-03")
    np.testing.assert_array_equal(read["at"].values, [5400, 9000, 12600])
    np.testing.assert_array_equal(read["took"].values, [36000, 72000, 108000])


def test_a_small_workbook_that_spans_a_huge_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["ZZ1000000"] = 1, 2
    book.save(tmp_path / "sparse.xlsx")
    with pytest.raises(InputError, match="the limit is"):
        read_table(tmp_path / "sparse.xlsx")


def test_an_empty_workbook_and_a_plain_archive_are_refused(tmp_path):
    write_xlsx(tmp_path / "empty.xlsx", {"Sheet": []})
    with pytest.raises(InputError, match="empty"):
        read_table(tmp_path / "empty.xlsx")
    with zipfile.ZipFile(tmp_path / "data.zip", "w") as archive:
        archive.writestr("a.csv", "x\n1\n")
    with pytest.raises(InputError, match="zip archive"):
        read_table(tmp_path / "data.zip")


def test_text_saved_under_a_workbook_name_is_read_as_text(tmp_path):
    (tmp_path / "export.xls").write_text("x\ty\n1\t2\n")
    assert read_table(tmp_path / "export.xls").identifiers == ("x", "y")


def test_parquet(tmp_path):
    path = tmp_path / "table [1].parquet"
    columns = {
        "day": [datetime.date(2020, 1, 2), None],
        "site": ["a", "b"],
        "n": [1, None],
        "y": [1e-300, np.inf],
        "list": [[1], [2]],
    }
    pl.DataFrame(columns).write_parquet(path)
    read = read_table(path)
    assert [[column.text(row) for column in read.columns] for row in (0, 1)] == [
        ["2020-01-02", "a", "1", "1e-300"],
        ["", "b", "", ""],
    ]
    assert len([note for note in read.notes if note.warning]) == 2
    path.write_bytes(path.read_bytes()[:-20])
    with pytest.raises(InputError, match="cut short"):
        read_table(path)


def test_a_parquet_page_of_negative_length_does_not_end_the_process(tmp_path):
    path = tmp_path / "table.parquet"
    pl.DataFrame({"x": np.random.default_rng(0).random(40)}).write_parquet(path, compression="uncompressed")
    forty_values, minus_53_values = b"\x2c\x15\x50", b"\x2c\x15\x69"  # in the page's header
    assert forty_values in path.read_bytes()
    path.write_bytes(path.read_bytes().replace(forty_values, minus_53_values, 1))
    with pytest.raises(InputError, match="damaged"):
        read_table(path)


@pytest.mark.parametrize("write", [write_xlsx, write_xls, write_ods])
def test_text_that_reads_two_ways_in_a_workbook_is_not_settled_by_its_true_numbers(tmp_path, write):
    path = tmp_path / "book"
    write(path, {"Data": [["x", "y"], [1.234, 2.5], [2.5, "-2.000"], [3.125, "1.234"]]})
    (doubt,) = [note for note in read_table(path).notes if note.warning]
    assert doubt.option == "decimal_mark" and "“-2.000” was read as -2," in doubt.text
    x, y = read_table(path, ReadOptions(decimal_mark=",")).columns
    assert (list(x.values), list(y.values)) == ([1.234, 2.5, 3.125], [2.5, -2000, 1234])
