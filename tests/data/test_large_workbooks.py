"""A large workbook takes a shorter way through the reader, which must never change what is read."""

import io
from datetime import datetime, time

import fastexcel
import numpy as np
import openpyxl
import pytest

from gpstudio.data.reading import read_table, workbook
from gpstudio.data.writing import write_csv

BODY = [[1.234, 1 / 3, "red", datetime(2020, 1, 2, 3, 4, 5)], [2, 1e-12, "blue", datetime(2020, 1, 3)]] * 3
LABELS = ["a", "b (m)", "colour", "when"]
SHEETS = {
    "plain": [LABELS, *BODY],
    "gaps": [LABELS, *BODY, [None, 5, None, None], [], *BODY],
    "no header": BODY,
    "title": [["Results"], [], LABELS, *BODY],
    "title below empty rows": [[], [], ["Results", None, "by hand"], ["of a run"], LABELS, *BODY],
    "title with a number": [["Run", 1 / 3], LABELS, *BODY],
    "title and text among numbers": [["Results"], LABELS, *BODY, ["2.000", "?", "red", datetime(2021, 1, 1)]],
    "title and units": [["Results"], LABELS, ["s", "m", "-", "-"], *BODY],
    "title and no header": [["Results"], *BODY],
    "empty rows first": [[], [], LABELS, *BODY],
    "repeated and empty labels": [["a", "a", None, "when"], *BODY],
    "text among numbers": [LABELS, *BODY, ["2.000", "?", "red", datetime(2021, 1, 1)]],
    "missing values": [LABELS, *BODY, ["N/A", "nan", "None", datetime(2021, 1, 1)]],
    "times and truths": [["t", "ok", "y"], *([time(10, minute), minute > 2, minute / 7] for minute in range(6))],
}


def saved(rows, folder):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(folder / "table.xlsx")
    return folder / "table.xlsx"


def as_text(path):
    table, stream = read_table(path), io.StringIO()
    write_csv(table, stream)
    return stream.getvalue(), [column.unit for column in table.columns], table.notes


@pytest.mark.parametrize("rows", SHEETS.values(), ids=list(SHEETS))
def test_both_ways_read_the_same_table(rows, tmp_path, monkeypatch):
    expected = as_text(path := saved(rows, tmp_path))
    monkeypatch.setattr(workbook, "LARGE_WORKBOOK_BYTES", 0)
    assert as_text(path) == expected


@pytest.mark.parametrize(("sheet", "parses"), [("plain", 1), ("title", 2), ("title below empty rows", 3)])
def test_a_tidy_sheet_is_parsed_no_more_than_it_needs(sheet, parses, tmp_path, monkeypatch):
    loads, load = [], fastexcel.ExcelReader.load_sheet
    monkeypatch.setattr(fastexcel.ExcelReader, "load_sheet", lambda *a, **k: loads.append(k) or load(*a, **k))
    monkeypatch.setattr(workbook, "LARGE_WORKBOOK_BYTES", 0)
    read_table(saved(SHEETS[sheet], tmp_path))
    assert len(loads) == parses


@pytest.mark.parametrize("large_from", [0, workbook.LARGE_WORKBOOK_BYTES])
def test_numbers_of_every_size_arrive_unchanged(large_from, tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    any_size = [float(f"{value:.12g}") for value in rng.normal(size=1500) * 10.0 ** rng.integers(-30, 30, 1500)]
    rows = np.column_stack([any_size, rng.integers(1000, 999_999, 1500) / 1000])
    path = saved([["a", "b"], *rows.tolist()], tmp_path)
    monkeypatch.setattr(workbook, "LARGE_WORKBOOK_BYTES", large_from)
    assert np.array_equal([column.values for column in read_table(path).columns], rows.T)
