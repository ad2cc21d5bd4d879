import csv
import io
import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gpstudio.data.reading import ReadOptions, limits, read_table, read_text, text_body
from gpstudio.data.table import Kind
from gpstudio.data.writing import write_csv
from gpstudio.errors import InputError

CLEAN = "t,y\n1,2.5\n2,-1200.25\n3,0.5\n"


def plain(table):
    stream = io.StringIO()
    write_csv(table, stream)
    return stream.getvalue()


def notes(table):
    return " ".join(map(str, table.notes))


def warnings(table):
    return " ".join(note.text for note in table.notes if note.warning)


def column_of(cells, separator=";", **options):
    text = f"n{separator}v\n" + "".join(f'{row}{separator}"{cell}"\n' for row, cell in enumerate(cells))
    table = read_text(text, ReadOptions(**options))
    return table["v"], table


SAME_AS_CLEAN = {
    "semicolons and decimal commas": "t;y\n1;2,5\n2;-1200,25\n3;0,5\n",
    "tabs and decimal commas": "t\ty\n1\t2,5\n2\t-1.200,25\n3\t0,5",
    "spaces and decimal commas": "t y\n1 2,5\n2 -1200,25\n3 0,5\n",
    "quoted decimal commas": 't,y\n1,"2,5"\n2,"-1200,25"\n3,"0,5"\n',
    "bars": "t|y\n1|2.5\n2|-1200.25\n3|0.5\n",
    "markdown": "| t | y |\n|---|---|\n| 1 | 2.5 |\n| 2 | -1200.25 |\n| 3 | 0.5 |\n",
    "aligned": "  t         y\n  1       2.5\n  2  -1200.25\n  3       0.5\n",
    "aligned under a rule": "  t         y\n---  --------\n  1       2.5\n  2  -1200.25\n  3       0.5\n",
    "aligned with tabs": "t\t\ty\n1\t\t2.5\n2\t-1200.25\n3\t\t0.5\n",
    "a space after each comma": 't, "y"\n1, 2.5\n2, "-1,200.25"\n3, 0.5\n',
    "Windows line ends": CLEAN.replace("\n", "\r\n"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "doubled line ends": CLEAN.replace("\n", "\r\r\n"),
    "stray NULs": CLEAN.replace("\n", "\n\0"),
    "a declared separator": "sep=;\nt;y\n1;2.5\n2;-1200.25\n3;0.5\n",
    "a title": "Results, second try\n\n" + CLEAN,
    "a title with an inch mark": 'The 5" pipe\n' + CLEAN,
    "details above": "Operator,Kim\nSamples,3\nDate,2020-01-01\n" + CLEAN,
    "more settings than data": "Name,Pump 4\n" + "Gain,2.5\n" * 20 + CLEAN,
    "wider parameters above": "Start values\n" + "b 1 2 3 4\n" * 3 + CLEAN.replace(",", " "),
    "details below the labels": "t,y\nAvg,Avg\n1,2.5\n2,-1200.25\n3,0.5\n",
    "statistics below": CLEAN + "Mean,-399\nSD,694\nMin,-1200.25\n",
    "a long preamble": "setting = on\n" * 700 + CLEAN,
    "comments": "# 1,2\n# 3,4\nt,y\n# start, finally\n1,2.5\n2,-1200.25\n# 7,8\n3,0.5\n",
    "a header in a comment": "# Run 4 of 9\n# t y\n1 2.5\n2 -1200.25\n3 0.5\n",
    "a header after a key": "14 points\n\nData:  t  y\n 1 2.5E0\n 2 -1.20025D3\n 3 .5\n",
    "a units row of dashes": "t,y\n-,-\n1,2.5\n2,-1200.25\n3,0.5\n",
    "a units row": "t,y\ns,m/s\n1,2.5\n2,-1200.25\n3,0.5\n",
    "a bracketed units row and a gap": "t,y\n(beats),[widgets]\n\n1,2.5\n2,-1200.25\n3,0.5\n",
    "empty rows and columns": ",,,\n,t,,y\n,1,,2.5\n,,,\n,2,,-1200.25\n\n,3,,0.5\n,,,\n",
    "a separator after the data only": "t,y\n1,2.5,\n2,-1200.25,\n3,0.5,\n",
    "a repeated header": "t,y\n1,2.5\nt,y\n2,-1200.25\n3,0.5\n",
    "a remark between rows": "t,y\n1,2.5\nsensor changed\n2,-1200.25\n3,0.5\n",
    "a failed row": "t,y\n1,2.5\nerror,error\n2,-1200.25\n3,0.5\n",
    "a remark beside a row": "t,y\n1,2.5\n2,-1200.25,odd one\n3,0.5\n",
    "notes below": CLEAN + "\nSource: the lab, 2020\nAll figures, such as these, are rounded\nSee 2\nEnd\n",
    "a total": CLEAN + "Total,-1197.25\n",
    "a total with no label": CLEAN + ",-1197.25\n",
    "a second table": CLEAN + "\na,b\n7,8\n",
    "money": 't,y\n1,$2.50\n2,"($1,200.25)"\n3,$0.50\n',
    "euros": "t;y\n1;2,50 €\n2;−1\xa0200,25 €\n3;0,50 €\n",
    "Swiss groups and a trailing minus": "t;y\n1;2.5\n2;1'200.25-\n3;0.5\n",
    "percent": "t,y\n1,2.5%\n2,-1200.25 %\n3,0.5%\n",
    "units in the cells": "t,y\n1 s,2.5 kg\n2 s,-1200.25kg\n3 s,0.5 kg\n",
    "both marks, typed by hand": "t;y\n1;2,5\n2;-1200.25\n3;0.5\n",
    "a code fence": f"```csv\n{CLEAN}```\n",
}


@pytest.mark.parametrize("text", SAME_AS_CLEAN.values(), ids=SAME_AS_CLEAN)
def test_a_file_as_saved_gives_the_clean_table(text):
    assert plain(read_text(text)) == CLEAN


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1,2.5\n2,3\n", "x0,x1\n1,2.5\n2,3\n"),
        ("Data\n0 1\n0.1 0.99\n", "x0,x1\n0,1\n0.1,0.99\n"),
        ("1 100\n2 300\n", "x0,x1\n1,100\n2,300\n"),
        ("x y\n1 100\n2 300\n", "x,y\n1,100\n2,300\n"),
        ("x\n1 100\n2 300\n", "x\n1100\n2300\n"),
        ("g,y\na,2\nb,4\nMean,3\nSD,1\n\nSource: a survey,2020\n", "g,y\na,2\nb,4\n"),
        ("state,y\nND,2\nSD,4\n", "state,y\nND,2\nSD,4\n"),
        ("a,a,,b\n1,2,3,4\n", "a,a_2,x2,b\n1,2,3,4\n"),
        ("x\n1,5\n2,25\n", "x\n1.5\n2.25\n"),
        ("flow rate\n1.5\n2\n", "flow rate\n1.5\n2\n"),
        (",y\n0,5\n1,6\n", "row,y\n0,5\n1,6\n"),
        ('"x" "y"\n"1" 5 7\n"2" 6 8\n', "row,x,y\n1,5,7\n2,6,8\n"),
        ("#,% done\n1,5\n2,6\n", "#,% done\n1,5\n2,6\n"),
        ("2θ,3rd\n1,5\n2,6\n", "2θ,3rd\n1,5\n2,6\n"),
        ("s,m\n1,5\n2,6\n", "s,m\n1,5\n2,6\n"),
        ("Na,Cl\n1,5\n2,6\n", "Na,Cl\n1,5\n2,6\n"),
        ("depth,10,20\n1,5,6\n2,6,7\n", "depth,10,20\n1,5,6\n2,6,7\n"),
        ("land,2019,2020\nPeru,5,6\nChad,6,8\n", "land,2019,2020\nPeru,5,6\nChad,6,8\n"),
        ("A,,B,\nx,y,x,y\n1,2,3,4\n", "A x,A y,B x,B y\n1,2,3,4\n"),
        ("time (s) flow [l/min]\n1 2\n3 4\n", "time (s),flow [l/min]\n1,2\n3,4\n"),
        ("flow rate   inlet pressure\n1.5         2\n3           4\n", "flow rate,inlet pressure\n1.5,2\n3,4\n"),
        ("a    b    c\n1    2    3\n4         6\n7    8    9\n", "a,b,c\n1,2,3\n4,,6\n7,8,9\n"),
        ("city        n\nNew York    1\nOslo        2\nLima        3\n", "city,n\nNew York,1\nOslo,2\nLima,3\n"),
        ("when               v\n2020-01-02 03:04   1\n2020-01-02 03:05   2\n", None),
        ('part,n\n5" pipe,1\n7" pipe,2\nbend,3\n', 'part,n\n"5"" pipe",1\n"7"" pipe",2\nbend,3\n'),
        ('"two\nlines",n\n"a\nb",1\nc,2\n', 'two lines,n\n"a\nb",1\nc,2\n'),
        ("x,y\n1,about 5\n2,6\n3,7\n4,8\n", "x,y\n1,\n2,6\n3,7\n4,8\n"),
        ("x,y\n1,5\n2,6\n3,7\n4,oops\n", "x,y\n1,5\n2,6\n3,7\n4,\n"),
        ("x,y\n#N/A,5\n2,6\n3,7\n", "x,y\n,5\n2,6\n3,7\n"),
        ("kind,y\nmean,5\nmax,6\nmean,7\n", "kind,y\nmean,5\nmax,6\nmean,7\n"),
        ("id,y\n#a,5\n#b,6\n", "id,y\n#a,5\n#b,6\n"),
        ("a,b\nx,y\nz,w\n", "a,b\nx,y\nz,w\n"),
        ("on,y\nTRUE,1\nfalse,2\n", "on,y\n1,1\n0,2\n"),
        ("=cmd(),y\n@a,1\n", "'=cmd(),y\n'@a,1\n"),
    ],
)
def test_layouts(text, expected):
    expected = expected or "when,v\n2020-01-02 03:04:00,1\n2020-01-02 03:05:00,2\n"
    assert plain(read_text(text)) == expected


def test_units_come_from_a_row_a_label_or_the_cells():
    table = read_text("t,speed (m/s),mass,share\n(ms),,,\n1,2,3 kg,4%\n2,3,4 kg,5%\n")
    assert [column.unit for column in table.columns] == ["ms", "m/s", "kg", "%"]


@pytest.mark.parametrize("missing", ["", "NA", "n/a", "NaN", "null", "None", "-", "?", ".", "..", "#N/A", "#DIV/0!"])
def test_missing_values(missing):
    column, table = column_of(["1", missing, missing, missing, "2"])
    np.testing.assert_array_equal(column.values, [1, np.nan, np.nan, np.nan, 2])
    assert "3 missing values" in notes(table)
    assert not warnings(table)


@pytest.mark.parametrize("odd", ["about 5", "<0.1", "5k", "12%", "1,23,4", "inf", "1e999", "1 2", "10²"])
def test_a_cell_that_is_not_a_plain_number_is_never_guessed_at(odd):
    column, table = column_of(["1", "2", odd, "4"])
    np.testing.assert_array_equal(column.values, [1, 2, np.nan, 4])
    assert "v: 1 " in warnings(table)


def test_mixed_units_are_not_put_on_one_scale():
    assert column_of(["5 kg", "300 g", "2 kg", "100 g"])[0].kind is Kind.TEXT


@pytest.mark.parametrize(
    ("cells", "separator", "first", "doubtful"),
    [
        (["1,234", "2,500"], ",", 1234, True),
        (["1,234", "2,500"], ";", 1.234, True),
        (["1,234", "950"], "\t", 1234, True),
        (["1.020", "990"], "\t", 1020, True),
        (["1.234", "2.500"], ",", 1.234, False),
        (["1.234", "2.500"], ";", 1.234, True),
        (["1,234", "0,500"], ",", 1.234, False),
        (["1,234", "1,234,567"], ";", 1234, False),
        (["1.234", "1.234,5"], ";", 1234, False),
        (["1,234"] * 3000 + ["1,5"], ",", 1.234, False),
        (["12,34,567", "1"], ",", 1234567, False),
    ],
)
def test_a_mark_before_three_digits(cells, separator, first, doubtful):
    column, table = column_of(cells, separator)
    assert column.values[0] == first
    assert (cells[0] in warnings(table)) == doubtful


def test_other_columns_or_the_user_settle_the_decimal_mark():
    assert read_text("a;b\n0,5;1.234\n0,25;2.500\n")["b"].values[0] == 1234
    column, table = column_of(["1,234", "2,500"], ",", decimal_mark=",")
    assert column.values[0] == 1.234
    assert not warnings(table)


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        *[
            (cell, "2024-01-31")
            for cell in ("2024-01-31", "2024/1/31", "31.01.2024", "31/01/24", "1/31/2024", "31 Jan 2024", "31-JAN-24")
        ],
        ("January 31, 2024", "2024-01-31"),
        *[
            (cell, "1959-04-01")
            for cell in ("1959Q2", "1959-Q2", "Q2 1959", "1959-04", "1959M04", "Apr 1959", "Apr-59")
        ],
        ("2024-01-31T10:20:30.25", "2024-01-31 10:20:30.25"),
        ("2024-01-31T10:20:30Z", "2024-01-31 10:20:30"),
        ("2024-01-31 10:20:30-05:30", "2024-01-31 15:50:30"),
        ("1/31/2024 12:20 AM", "2024-01-31 00:20:00"),
        ("31.01.2024 22:20", "2024-01-31 22:20:00"),
    ],
)
def test_dates(cell, expected):
    column, table = column_of([cell, cell])
    assert (column.kind, column.text(0)) == (Kind.DATE, expected)
    assert not warnings(table)


def test_a_date_that_never_was_is_reported():
    column, table = column_of(["2023-02-27", "2023-02-28", "2023-02-30"])
    assert math.isnan(column.values[2])
    assert "2023-02-30" in warnings(table)


def test_an_ambiguous_date_says_how_it_was_read_and_can_be_overruled():
    cells = ["03/04/2020", "05/06/2020"]
    column, table = column_of(cells, ",")
    assert column.text(0) == "2020-03-04"
    assert "month-first" in warnings(table)
    column, table = column_of(cells, ",", date_order="day-first")
    assert column.text(0) == "2020-04-03"
    assert not warnings(table)


def test_monthly_dates_are_read_so_that_they_are_evenly_spaced():
    column, _ = column_of([f"01/{month:02}/{year}" for year in (2020, 2021) for month in range(1, 13)], ",")
    assert column.text(1) == "2020-02-01"


def test_times_of_day_become_seconds():
    np.testing.assert_array_equal(
        column_of(["01:02:03", "13:00", "1:00 PM", "01:23.5"])[0].values, [3723, 46800, 46800, 83.5]
    )


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-32", "cp1252"])
def test_encodings(tmp_path, encoding):
    path = tmp_path / "Zoë [1].csv"
    path.write_bytes(CLEAN.replace("y", "Länge (µm) °C").encode(encoding))
    assert plain(read_table(path)) == CLEAN.replace("y", "Länge (µm) °C")


@pytest.mark.parametrize("label", ["−", "é", "°", "2θ", "時間", "µ²", "✅"])
def test_valid_utf8_is_never_taken_for_anything_else(tmp_path, label):
    path = tmp_path / "table.csv"
    path.write_text(f"growth pct,{label}\n1.5,−3\n", encoding="utf-8")
    assert plain(read_table(path)) == f"growth pct,{label}\n1.5,-3\n"


@pytest.mark.parametrize(
    ("encoding", "label"),
    [
        ("cp1250", "Prędkość"),
        ("cp1251", "время"),
        ("cp1252", "g/cm³"),
        ("cp1252", "Größe"),
        ("cp1253", "θερμοκρασία"),
        ("cp1254", "sıcaklık"),
        ("shift_jis", "時間、流量"),
        ("gbk", "时间"),
        ("euc_kr", "시간"),
    ],
)
def test_a_national_encoding_is_read_when_chosen_or_when_it_is_the_computers_own(
    tmp_path, monkeypatch, encoding, label
):
    path = tmp_path / "table.csv"
    path.write_bytes((f"x,{label}\n" + "1.5,-2\n" * 2000).encode(encoding))
    assert (read_table(path).columns[1].label == label) == (encoding == "cp1252")
    assert "encoding" in notes(read_table(path))
    assert read_table(path, ReadOptions(encoding=encoding)).columns[1].label == label
    code_page = {"shift_jis": "cp932", "gbk": "cp936", "euc_kr": "cp949"}.get(encoding, encoding)
    monkeypatch.setattr("locale.getencoding", lambda: code_page)
    assert read_table(path).columns[1].label == label


@pytest.mark.parametrize("encoding", ["utf-8", "cp1252"])
def test_an_accent_in_the_last_row_of_a_long_file(tmp_path, encoding):
    (tmp_path / "table.csv").write_bytes(("n,city\n" + "1,Oslo\n" * 40_000 + "2,Zürich\n").encode(encoding))
    assert read_table(tmp_path / "table.csv")["city"].categories == ("Oslo", "Zürich")


def test_the_user_can_choose_the_header_row_and_separator():
    assert plain(read_text("1:2\n3:4\n5:6\n", ReadOptions(header_row=2, separator=":"))) == "3,4\n5,6\n"
    assert plain(read_text("2019,2020\n3,5\n", ReadOptions(header_row=0))) == "x0,x1\n2019,2020\n3,5\n"


def test_every_skipped_line_is_accounted_for():
    text = notes(read_text("Title\nt,y\n1,2\n# pause\n2,3\nrestart\n3,4\n\nEnd of data\nBye\n"))
    for part in ("1 line above", "1 comment line", "3 lines of text", "“restart”"):
        assert part in text


def test_a_last_row_that_was_cut_short_is_left_out_with_a_warning():
    table = read_text("a,b,c\n1,2,3\n4,5,6\n7,8")
    assert table.row_count == 2
    assert "cut short" in warnings(table)


def test_one_row_of_the_wrong_length_is_left_out_with_a_warning():
    table = read_text("a,b\n1,2\n3,1,200\n5,6\n7,8\n")
    assert plain(table) == "a,b\n1,2\n5,6\n7,8\n"
    assert "row 3" in warnings(table)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (b" \n\n", "empty"),
        (b"a,b\n", "no rows of data"),
        (bytes(range(256)) * 20, "binary"),
        (np.random.default_rng(0).bytes(5000), "binary"),
        (np.arange(500.0).tobytes(), "binary"),
        (b"%PDF-1.7 ...", "PDF"),
        (b"<!DOCTYPE html>\n<html>", "web page"),
        (b'[{"a": 1}', "JSON"),
        (b'a,b\n1,"x"\n2,"y', "cut short"),
        (b"x,y\n1,5,2,5\n3,5,4,5\n", "commas are also used within numbers"),
        (b"a,b\n1,2\n3,1,200\n4,5\n5,2,300\n6,7\n", "row 3"),
        (b"1," * 6000 + b"1\n", "6,001 columns"),
        (b"1" * 2_000_000, "longer than the limit"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_an_unusable_file_is_refused_with_the_cause(tmp_path, content, cause):
    path = tmp_path / "table.csv"
    path.write_bytes(content)
    with pytest.raises(InputError, match=f"^table.csv cannot be read.*{cause}"):
        read_table(path)


def test_a_missing_file_or_a_folder_is_refused(tmp_path):
    for path in (tmp_path / "absent.csv", tmp_path):
        with pytest.raises(InputError, match="cannot be read"):
            read_table(path)


def test_too_many_rows_are_refused():
    with pytest.raises(InputError, match="the limit is 20,000,000"):
        read_text("1\n" * (limits.MAX_ROWS + 2))


def test_a_thousand_columns():
    matrix = np.random.default_rng(0).normal(size=(5, 1000))
    table = read_text("\n".join(",".join(map(repr, row)) for row in matrix.tolist()))
    np.testing.assert_array_equal(table.to_stored()[1].T, matrix)


def test_chunks_report_progress_join_up_and_can_be_cancelled(tmp_path, monkeypatch):
    monkeypatch.setattr(text_body, "CHUNK_CHARACTERS", 100)
    path = tmp_path / "long.csv"
    path.write_text("n,note\n" + "".join(f'{row},"two\nlines"\n' for row in range(200)))
    shares = []
    table = read_table(path, progress=shares.append)
    np.testing.assert_array_equal(table["n"].values, np.arange(200))
    assert table["note"].categories == ("two\nlines",)
    assert shares == sorted(shares)
    assert len(shares) > 10

    def cancel(share):
        if share > 0.3:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        read_table(path, progress=cancel)


@settings(max_examples=60, deadline=None, derandomize=True)
@given(
    st.integers(2, 4).flatmap(
        lambda width: st.lists(st.tuples(*[st.floats(allow_nan=False, allow_infinity=False)] * width), min_size=1)
    ),
    st.sampled_from([(",", "."), (";", ","), ("\t", "."), ("\t", ","), (" ", "."), ("|", ".")]),
)
def test_any_doubles_come_back_exactly(rows, style):
    separator, mark = style
    stream = io.StringIO()
    cells = [[repr(value).replace(".", mark) for value in row] for row in rows]
    csv.writer(stream, delimiter=separator).writerows([list("abcd"[: len(rows[0])]), *cells])
    as_written = ReadOptions(missing_codes="none")  # among any doubles are -999 and -1e30
    table = read_text(stream.getvalue(), as_written)
    np.testing.assert_array_equal(table.to_stored()[1].T, rows)
    np.testing.assert_array_equal(read_text(plain(table), as_written).to_stored()[1].T, rows)


PIECES = [*'\n\n\n,,;\t  "#%.-|e(', "1", "25", "1,234", "a", "NA", "2020-01-02", "1/2/20", "3:04", "$", "Total", "é"]


@settings(max_examples=200, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join), st.sampled_from([None, None, 0, 1, 2]))
def test_any_text_gives_a_table_or_a_plain_error(text, header_row):
    try:
        table = read_text(text, ReadOptions(header_row=header_row))
    except InputError as error:
        assert "cannot be read" in str(error)
    else:
        assert {len(column.values) for column in table.columns} == {table.row_count}
        assert plain(table)


@pytest.mark.parametrize(("last", "warned"), [("6.", True), ("6.1", True), ("6.125", False)])
def test_a_last_number_that_looks_cut_short_is_pointed_out(last, warned):
    table = read_text("x,y\n" + "".join(f"{row},{row}.125\n" for row in range(6)) + f"6,{last}")
    assert table.row_count == 7
    assert ("cut short" in notes(table)) == warned


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("other", ["7", "2.5", "1.234", '"2,5"'])
def test_plain_numbers_are_read_as_the_patterns_would_read_them(separator, other, monkeypatch):
    rows = [
        ["a", "b", "c", "d"],
        ["1.234", "12", "-.5", other],
        ["950", "", "1e3", other],
        ["2.500", "+3", "0.25", other],
    ]
    text = "\n".join(map(separator.join, rows))
    quickly = read_text(text).to_stored()
    monkeypatch.setattr("gpstudio.data.reading.columns._plain_numbers", lambda *_: None)
    description, matrix = read_text(text).to_stored()
    assert quickly[0] == description and np.array_equal(quickly[1], matrix, equal_nan=True)
