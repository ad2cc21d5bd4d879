"""Unchecked, each of these makes the native reader end the program, hang, or take gigabytes."""

import io
import struct
import threading
import zipfile

import pandas as pd
import pytest
import xlwt

from gpstudio.data.reading import read_table, trial
from gpstudio.errors import InputError

TABLE = pd.DataFrame({"a": [1.1, 2.1, 3.1], "b": [4.1, 5.1, 6.1]})


def changed(path, engine, member, change):
    TABLE.to_excel(whole := io.BytesIO(), engine=engine, index=False)
    with zipfile.ZipFile(whole) as original, zipfile.ZipFile(path, "w") as copy:
        for name in original.namelist():
            copy.writestr(name, change(original.read(name)) if name == member else original.read(name))
    return path


def changed_xls(path, record, length, start):
    book = xlwt.Workbook()
    sheet = book.add_sheet("s")
    for row, cells in enumerate([TABLE.columns, *TABLE.to_numpy() / 7]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)
    content = path.read_bytes()
    at = content.index(struct.pack("<HH", record, length)) + 4
    path.write_bytes(content[:at] + start + content[at + len(start) :])
    return path


@pytest.mark.parametrize("far", ["XFD1048576", "ZZ200000", "Bextra4"])
def test_a_stray_cell_beyond_the_stated_size_is_named(far, tmp_path):
    moved = f'r="{far}"'.encode()
    path = changed(tmp_path / "t", "openpyxl", "xl/worksheets/sheet1.xml", lambda xml: xml.replace(b'r="B3"', moved))
    with pytest.raises(InputError, match=f"nearly empty.* column {far.rstrip('0123456789').upper()}"):
        read_table(path)


@pytest.mark.parametrize(
    "change",
    [
        lambda xml: xml[: xml.index(b"</table:table-cell>")],
        lambda xml: xml.replace(b"<text:p>a", b'<text:p><text:s text:c="2000000000"/>a'),
    ],
    ids=["cut short", "endless spaces"],
)
def test_a_broken_open_document_is_refused(change, tmp_path):
    with pytest.raises(InputError, match="not a whole workbook"):
        read_table(changed(tmp_path / "t", "odf", "content.xml", change))


@pytest.mark.parametrize(
    ("record", "length", "start"),
    [
        (0x200, 14, struct.pack("<I", 0xFF0000)),
        (0x200, 14, struct.pack("<IIHH", 0, 2**31, 0, 60_000)),
        (0x203, 14, struct.pack("<HH", 65_535, 65_535)),
        (0x203, 14, struct.pack("<HH", 65_535, 2_000)),
    ],
    ids=["first row", "size", "cell", "cell that takes 4 GB"],
)
def test_an_old_workbook_with_an_impossible_size_is_refused(record, length, start, tmp_path):
    with pytest.raises(InputError, match="not a whole workbook"):
        read_table(changed_xls(tmp_path / "t", record, length, start))


def test_a_wrong_count_of_texts_does_no_harm(tmp_path):
    table = read_table(changed_xls(tmp_path / "t", 0xFC, 16, struct.pack("<II", 2, 2**32 - 1)))
    assert {column.label: list(column.values) for column in table.columns} == (TABLE / 7).to_dict("list")


def never_ending(path):
    threading.Event().wait()


def test_a_reader_that_never_ends_fails_its_trial(tmp_path, monkeypatch):
    monkeypatch.setattr(trial, "_LEAST_SECONDS", 1)
    assert not trial.survives(never_ending, tmp_path)
