"""New rows for a model keep their spelling, and are read the way that the training rows were."""

import datetime

import numpy as np
import polars as pl
import pytest
import xlsxwriter

from gpstudio.data.reading import Reader, ReadOptions, read_text
from gpstudio.data.table import Table


def rows_of(written):
    return [[column.text(row) for column in written.shown.columns] for row in range(written.cells.row_count)]


def read_like(training, new, label, **options):
    stored = Table.from_stored(*read_text(training, ReadOptions(**options)).to_stored())
    written, notes = Reader(new).read_as_written([label]), []
    return written.read_like(stored.find(label), written.cells.find(label).identifier, notes), notes


def test_every_row_and_cell_is_kept():
    lines = [
        "id,zip,price,note,code,x",
        "1234567890123456789,00501,$3.50,,1E5,1.50",
        "1234567890123456790,02134,$5,,NA,2",
        ",,,,,",
        "7,10001,$6,,A17,3",
        "Total,,$14.50,,,6.5",
    ]
    written = Reader("\n".join(lines) + "\n\n").read_as_written(["x"])
    assert [column.label for column in written.cells.columns] == lines[0].split(",")
    assert rows_of(written) == [line.split(",") for line in lines[1:]]
    assert written.is_data.tolist() == [True, True, False, True, False]


def test_a_row_of_units_and_a_row_that_is_too_long_are_kept():
    written = Reader("x,z\nkg,m\n1,2\n3,4,5,6\n7,8\n9,10\n").read_as_written(["x"])
    assert rows_of(written)[:3] == [["kg", "m", "", ""], ["1", "2", "", ""], ["3", "4", "5", "6"]]
    assert written.cells["x"].unit == "kg"
    assert written.is_misshapen.tolist() == [False, False, True, False, False]


def test_a_workbook_keeps_the_text_that_looks_like_numbers(tmp_path):
    codes = ["00501", "+4930123456", "1E5", "1234567890123456789", "1.50"]
    with xlsxwriter.Workbook(tmp_path / "new.xlsx", {"default_date_format": "dd/mm/yyyy"}) as book:
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["code", "day", "x"])
        for row, code in enumerate(codes, 1):
            sheet.write_row(row, 0, [code, datetime.date(2024, 1, 31), 1.234])
    written = Reader(tmp_path / "new.xlsx").read_as_written(["x"])
    assert rows_of(written) == [[code, "2024-01-31", "1.234"] for code in codes]
    known = read_text("x;y\n1,5;2\n2,5;3\n")["x"]
    assert written.read_like(known, "x", []).values.tolist() == [1.234] * 5


def test_parquet_keeps_long_whole_numbers_and_text(tmp_path):
    pl.DataFrame({"id": [1234567890123456789], "zip": ["00501"], "x": [1.5]}).write_parquet(tmp_path / "new.parquet")
    assert rows_of(Reader(tmp_path / "new.parquet").read_as_written()) == [["1234567890123456789", "00501", "1.5"]]


@pytest.mark.parametrize(
    ("training", "options", "new", "first"),
    [
        ("25/01/2021", {}, "01/03/2022\n02/03/2022", "2022-03-01"),
        ("01/25/2021", {}, "01/03/2022\n01/04/2022", "2022-01-03"),
        ("02/01/2021", {"date_order": "day-first"}, "01/03/2022", "2022-03-01"),
        ("25/01/2021", {}, "01/03/2022\n01/25/2022", "2022-01-03"),  # these can only be month-first
    ],
)
def test_dates_are_read_in_the_order_of_training(training, options, new, first):
    column, _ = read_like(f"date,y\n01/01/2021,1\n{training},2\n", f"date\n{new}\n", "date", **options)
    assert column.text(0) == first


@pytest.mark.parametrize(("training", "value"), [("1.234,5", 2500), ("1,234.5", 2.5)])
def test_a_doubtful_mark_is_read_as_in_training(training, value):
    column, _ = read_like(f"x;y\n{training};1\n{training};2\n", "x;z\n2.500;1\n", "x")
    assert column.values.tolist() == [value]


def test_numbers_are_read_however_few_they_are():
    column, notes = read_like("x,y\n1,2\n3,4\n", "x,z\nlost,1\nlost,2\n5,3\n", "x")
    np.testing.assert_array_equal(column.values, [np.nan, np.nan, 5])
    assert "2 cells could not be read as a number" in notes[0].text
