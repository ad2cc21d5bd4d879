"""Made-up files in the layouts of instruments and agencies."""

from pathlib import Path

import numpy as np
import pytest

from gpstudio.data.reading import Reader, ReadOptions, blocks, read_table, read_text
from gpstudio.data.table import Table
from gpstudio.errors import InputError

TEXTS = Path(__file__).with_name("files")
NAN = np.nan


def labels(table):
    return "|".join(column.label for column in table.columns)


def first_row(table):
    return [column.values[0] for column in table.columns]


def notes(table):
    return " ".join(map(str, table.notes))


def rows(line, count=6):
    return "".join(line.format(n=n, x=n * 1.25 + 0.5) + "\n" for n in range(count))


@pytest.mark.parametrize(
    ("name", "row_count", "expected", "values"),
    [
        (
            "two_line_header.txt",
            24,
            "x0|x1|decimal date|monthly average|de-trend ed|#days|st.dev of days|unc. of mon mean",
            [1990, 1, 1990.0417, 40, 40, -1, NAN, NAN],
        ),
        (
            "group_header.txt",
            20,
            "Year|Month|Monthly Level|Monthly Unc.|Annual Level|Annual Unc.|Five-year Level|Five-year Unc.",
            [1900, 1, -1.313, 1.769, -0.35, 0.781, -0.048, 0.135],
        ),
        ("comma_decimals_comma_space.jdx", 12, "x0|x1", [400.13, 1506.518]),
        ("plate_stopped_early.txt", 10, "Time|T 600|A1|A2|A3", [10, 37, 0.051, 0.05, 0.049]),
        ("labview_decimal_comma.lvm", 10, "Drive|Current", [0.3, 1.20225]),
        ("touching_stars.txt", 20, "Year|Jan|Feb|Mar|J-D|D-N|DJF|Year_2", [1950, 35, -21, -33, -11, NAN, NAN, 1950]),
        ("quoted_header.txt", 8, "Freq (Hz)|Time(Sec)|Z'(a)|Z''(b)", [5000, 0, 0.02, 0]),
        ("scope_start_increment.csv", 40, "CH1|CH2", [0, -0.621]),
        ("slash_units.txt", 8, "freq/Hz|Re(Z)/Ohm|time/s|<I>/mA", [1000, 50, 1, 0.024387]),
        ("error_column.txt", 20, "k|n|y|yerr", [1, 50, 0.29776, 0.04692]),
        ("status_column_last.dta", 12, "Pt|T|Im|IERange|Over", [0, 5, 1.34164e-06, 7, 0]),
    ],
)
def test_a_file_of_one_table(name, row_count, expected, values):
    table = read_table(TEXTS / name)
    assert (table.row_count, labels(table)) == (row_count, expected)
    np.testing.assert_array_equal(first_row(table), values)
    assert not [note for note in table.notes if note.warning]


def test_the_settings_beside_a_row_of_units_are_told():
    table = read_table(TEXTS / "scope_start_increment.csv")
    assert [column.unit for column in table.columns] == ["Volt", "Volt"]
    assert "Start = -1.00000e-03 and Increment = 5.00000e-05" in notes(table)


@pytest.mark.parametrize(
    ("name", "titles", "shapes", "second_starts"),
    [
        ("three_spectra.jdx", ["sample", "dark", "reference"], [(12, 2)] * 3, 400.13),
        ("plate_with_results.txt", ["OD600", "Blank OD600", "Results"], [(4, 26), (4, 25), (4, 8)], 0),
        ("plate_three_sections.txt", ["OD600", "Blank OD600", "Results"], [(12, 97), (5, 97), (16, 14)], 0),
    ],
)
def test_a_file_of_several_tables_gives_the_first_and_offers_the_others(name, titles, shapes, second_starts):
    reader = Reader(TEXTS / name)
    (doubt,) = [note for note in reader.read().notes if note.warning]
    assert (doubt.option, reader.position) == ("table", 0)
    assert [title.partition(":")[0] for title in reader.tables] == titles
    tables = [read_table(TEXTS / name, ReadOptions(table=number)) for number in "123"]
    assert [(table.row_count, len(table.columns)) for table in tables] == shapes
    assert first_row(tables[1])[0] == second_starts
    with pytest.raises(InputError, match="no table “4”"):
        read_table(TEXTS / name, ReadOptions(table="4"))


def test_grids_are_refused_by_name_and_the_advice_works():
    with pytest.raises(InputError, match=r"3 grids of 4 rows.*choose 3 as the header row"):
        read_table(TEXTS / "plate_blocks.txt")
    table = read_table(TEXTS / "plate_blocks.txt", ReadOptions(header_row=3))
    assert (table.row_count, labels(table)) == (12, "x0|Temperature(C)|1|2|3|4|5|6")


A, B = rows("{n},{x}"), rows("1{n},{x}")


@pytest.mark.parametrize(
    ("text", "row_counts"),
    [
        (f"t,y\n{A}a,b\n{B}", [6, 6]),
        (f"t,y\n{A}t,y\n{A}", [6, 6]),
        (f"Run 1\nt,y\n{A}Run 2\nt,y\n{B}", [6, 6]),
        (f"Run 1,\nt,y\n{A},\nRun 2,\nt,y\n{B}", [6, 6]),
        (f"# T = 300\n{A}\n\n# T = 310\n{A}", [6, 6]),
        (f"{A}\n" + rows("{n} {x} 3", 9), [6, 9]),
        (f"1,Time,Load\n,(s),(N)\n{rows(',{n},{x}')}\n2,Time,Load\n,(s),(N)\n{rows(',{n},{x}', 4)}", [6, 4]),
        (f"t,y\n{A}\nt,y\n{B}", [12]),
        (f"t,y\n{A}\n{A}", [12]),
        (f"t,y\n{A}\n# paused\n# for an hour\n{B}", [12]),
        (f"name,a,b\n{rows('n{n},{n},{x}')}Cy,,\nDi,NA,NA\n\n{rows('m{n},{n},{x}')}", [14]),
        ('n,note,y\n1,"a\n\nb,c\n1,2",3\n2,b,4\n3,c,5\n', [3]),
    ],
)
def test_where_one_table_ends(text, row_counts):
    reader = Reader(text)
    reader.read()
    numbers = range(1, len(reader.tables) + 1)
    assert [read_text(text, ReadOptions(table=number)).row_count for number in numbers] == row_counts


def test_each_table_has_its_own_separator_decimal_mark_and_header():
    text = "a;b\n1;1,250\n2;0,5\n\nc\td\n1\t1,250\n2\t3,000.5\n"
    one, two = (read_text(text, ReadOptions(table=number)) for number in (1, 2))
    assert (labels(one), first_row(one), labels(two), first_row(two)) == ("a|b", [1, 1.25], "c|d", [1, 1250])
    assert labels(read_text(text, ReadOptions(header_row=5))) == "c|d"


def test_very_many_tables_are_each_looked_at_once(monkeypatch):
    looked_at, cells = [], blocks._cells
    monkeypatch.setattr(blocks, "_cells", lambda line: looked_at.append(line) or cells(line))
    reader = Reader("".join(f"# scan {n}\nx y\n1 {n}\n2 5\n" for n in range(1000)), ReadOptions(table=1000))
    assert first_row(reader.read()) == [1, 999]
    assert len(looked_at) < 30 * len(reader.tables) == 30_000


YEARS = "Year   Jan  J-D D-N\n"
LAYOUTS = {
    "labels that come again, and values that touch": (
        f"{YEARS}{rows('188{n}   -29  -19   4')}\n{YEARS}{rows('189{n}    12   -9  11', 9)}1899  -112-1019****\n",
        "Year|Jan|J-D|D-N",
        16,
    ),
    "two lines of labels over units": (
        "  Time    Air   Wind\n         temp  speed\n   (s)    (K)  (m/s)\n" + rows("{n:6} {x:6.2f} {x:6.2f}"),
        "Time|Air temp|Wind speed",
        6,
    ),
    "labels that do not line up": ("the first and second of them\n" + rows("{n:6} {x:6.2f} {x:6.2f}"), "x0|x1|x2", 6),
    "as many words as columns, but not over them": (
        "#              mean   spread\n#              level  of my days\n"
        + rows("{n:6} {n:2}     {x:6.2f}   {x:6.2f}"),
        "row|x1|mean level|spread of my days",
        6,
    ),
    "an empty line below units and settings": ("A,B,Step,Start\nV,V,0.5,1\n\n" + rows("{x},{x}"), "A|B", 6),
    "prose above the labels": ("# Mean of all\n# n x y\n" + rows("{n:6} {x:6.2f} {x:6.2f}"), "n|x|y", 6),
    "numbered channels": ("x-axis,1,2\nsecond,Volt,Volt\n" + rows("{n},{x},{x}"), "x-axis|1|2", 6),
    "formats below the labels": ("site\tflow\n5s\t14n\n" + rows("a\t{x}"), "site|flow", 6),
    "a word above rows with no labels": ("N,6\nXYDATA\n" + rows("{n}.0000,{x},3.25"), "x0|x1|x2", 6),
    "short lines round the rows": ("1940 1945\n" + rows("194{n}" + " {x:6.2f}" * 4) + "-99\n", "x0|x1|x2|x3|x4", 6),
    "years across": (
        '"Source","A bank",\n\n"Land","1960","1961",\n"A","","",\n' + rows('"B{n}","{x}","",'),
        "Land|1960",
        7,
    ),
    "padded commas": ("a,b,c\n" + rows("{n},25, 7"), "a|b|c", 6),
}


@pytest.mark.parametrize(("text", "expected", "row_count"), LAYOUTS.values(), ids=LAYOUTS)
def test_labels_stand_over_their_own_columns(text, expected, row_count):
    table = read_text(text)
    assert (labels(table), table.row_count) == (expected, row_count)


def test_units_above_the_header():
    table = read_text("kg,m/s,J\nmass,speed,energy\n" + rows("{n},{x},{x}"))
    assert [(one.label, one.unit) for one in table.columns] == [("mass", "kg"), ("speed", "m/s"), ("energy", "J")]


def test_a_flag_beside_a_value_is_set_aside():
    table = read_text("geo\trate\nAT\t1.5 p\nBE\t2.5*\nCZ\t: \nDE\t3 e\n")
    np.testing.assert_array_equal(table.columns[1].values, [1.5, 2.5, NAN, 3])
    assert "flag on 3 values" in notes(table)


@pytest.mark.parametrize(
    ("text", "cause", "mended"),
    [
        ("a b c\n1 2 3\n4 5\n6 7 8\n9 1\n2 3 4\n", "row 3, which has fewer cells.*NA", {"4 5\n": "4 5 NA\n"}),
        ("a\tb\n1\t2\n3\t4\t5\n6\t7\n8\t9\t1\n2\t3\n", "row 3, which has more cells.*a label", {"b\n": "b\tc\n"}),
    ],
)
def test_rows_that_do_not_fit_are_refused_with_advice_that_works(text, cause, mended):
    with pytest.raises(InputError, match=cause):
        read_text(text)
    assert len(read_text(text.replace(*mended.popitem())).columns) == 3


def column_of(values, **options):
    table = read_text("n,v\n" + "".join(f"{n},{value}\n" for n, value in enumerate(values)), ReadOptions(**options))
    return table["v"], table


@pytest.mark.parametrize(
    "values",
    [[-999, 1, 3], [-99.99, 315, 316], [-9999, -40, 5000], [-99, -99, 80], [9999, 9999, 1013], [-999.25, 120, 130]],
)
def test_a_plain_code_is_missing_unless_the_user_keeps_it(values):
    column, table = column_of(values)
    np.testing.assert_array_equal(column.values, [NAN if value == values[0] else value for value in values])
    assert [(note.option, note.warning) for note in table.notes] == [("missing_codes", False)]
    assert column_of(values, missing_codes="none")[0].values.tolist() == values


@pytest.mark.parametrize(
    "values",
    [[-999, -800, 5], [-0.99, 0.01, 1], [-99, -99, 0, 99], [9.99, 999, 999, 499], [-99, 0, 0.5], [9999, 1, 10]],
)
def test_a_value_that_may_be_a_measurement_is_kept(values):
    assert column_of(values)[0].values.tolist() == values


def test_the_user_names_the_codes():
    np.testing.assert_array_equal(column_of([-1, 5, 88, -999], missing_codes="-1 88")[0].values, [NAN, 5, NAN, -999])
    with pytest.raises(InputError, match="must be numbers"):
        ReadOptions.checked(missing_codes="some")


@pytest.mark.parametrize(("codes", "expected"), [(None, NAN), ("none", -999)])
def test_new_rows_have_the_codes_that_the_stored_table_had(codes, expected):
    known = Table.from_stored(*column_of([-999, 1, 3], missing_codes=codes)[1].to_stored())["v"]
    new = Reader("n,v\n1,-999\n").read_as_written().read_like(known, "v", [])
    np.testing.assert_array_equal(new.values, [expected])


def test_na_is_a_category_among_codes_and_missing_among_words():
    region = read_table(TEXTS / "region_named_NA.csv")["region"]
    assert (region.categories, np.isnan(region.values).any()) == (("EU", "AS", "NA"), False)
    assert column_of(["male", "NA", "female"])[0].categories == ("male", "female")
    assert column_of(["male", "NA", "female"], missing_codes="none")[0].categories == ("male", "NA", "female")


def test_settings_as_wide_as_the_table_are_not_its_first_rows():
    settings = "XUNITS\tNANOMETERS\nFIRSTX\t800.0\nLASTX\t793.0\nNPOINTS\t8\nFIRSTY\t0.5\nXYDATA\n"
    table = read_text(settings + "".join(f"{800 - row}.0\t0.5{row}\n" for row in range(8)))
    assert (labels(table), first_row(table), table.row_count) == ("x0|x1", [800, 0.5], 8)


def test_nines_in_several_columns_are_codes():
    rows = "120,5.1,11\n999,99.0,12\n999,99.0,13\n240,5.4,999.0\n"
    table = read_text("direction,speed,air\n" + rows)
    assert [int(np.isnan(column.values).sum()) for column in table.columns] == [2, 2, 1]
    assert read_text("x,price\n1,20\n2,35\n3,999\n")["price"].values[-1] == 999


def test_two_tables_of_named_values_are_not_joined():
    text = "name,mass\na,1.5\nb,2.5\nc,3.5\nd,4.5\n\ngroup,mean\nA,5\nB,7\n"
    assert read_text(text)["mass"].values.tolist() == [1.5, 2.5, 3.5, 4.5]
    assert read_text(text, ReadOptions(table="2"))["mean"].values.tolist() == [5, 7]


def test_names_that_give_way_to_numbers_after_a_remark_are_one_table():
    table = read_text("id,x,y\nA1,1,2\nA2,2,3\nA3,3,5\nA4,3,6\nsecond batch\n101,4,6\n102,5,7\n103,6,9\n")
    assert table["y"].values.tolist() == [2, 3, 5, 6, 6, 7, 9]
