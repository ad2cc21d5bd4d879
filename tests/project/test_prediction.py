import io
from dataclasses import replace

import numpy as np
import pytest

from gpstudio.data.reading import Reader, read_text
from gpstudio.data.reading.as_written import read_typed
from gpstudio.data.table import Table
from gpstudio.data.writing import save_csv, write_csv
from gpstudio.errors import InputError
from gpstudio.model_selection.scoring import score
from gpstudio.project.prediction import predict, predict_file
from gpstudio.task.categories import with_input
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.new_rows import row_inputs
from tests.tables import project_of, project_with


@pytest.fixture
def run():
    a = [1, 2, 3, 4, 10]
    return project_of({"flow rate": a, "b": [1, 2, 1, 2, 1], "unused": a, "y": a}, ["flow_rate/b"], 0.2).run()


def test_columns_are_matched_by_name_and_rows_are_flagged(run):
    result = predict(run, run.chosen(), Table.from_arrays([[2, 1, 0, 1], [3, 5, 2, np.nan]], ["b", "flow rate"]))
    assert np.array_equal(result.values, [1.5, 5, np.nan, np.nan], equal_nan=True)
    assert result.outside_range.tolist() == [False, True, True, False]
    assert [column.label for column in result.table.columns][-2:] == ["outside training range", "predicted y"]
    assert len(result.cautions) == 2


def test_a_model_fitted_on_all_rows_has_their_range(run):
    model = score(run.chosen()[0].tree, run.equations[0].dataset, on_all_rows=True)
    assert not predict(run, [model], Table.from_arrays([[5], [1]], ["flow rate", "b"])).outside_range.any()


def test_a_missing_column_is_named(run):
    with pytest.raises(InputError, match="no column named flow rate"):
        predict(run, run.chosen(), Table.from_arrays([[1]], ["b"]))


def predicted(table, formula, new, recipe=None):
    run = project_with(table, recipe or default_recipe(table), [formula]).run()
    return predict_file(run, run.chosen(), Reader(new))


def lines_of(prediction):
    write_csv(prediction.table, text := io.StringIO())
    return text.getvalue().splitlines()


RATIO = read_text("x,z,y\n1,1,1\n9,2,4.5\n3,6,0.5\n")


def test_every_row_and_cell_comes_back_as_it_was_written():
    rows = [
        "9007199254740993,00501,+4930123456,10:20:30,-$3.50,12.5%,true,2024-01-31T10:00+02:00,1E5,1.0,2",
        "1234567890123456789,02134,+1 555-0100,11:00:00,$4.50,-13%,false,2024-01-31T11:00+02:00,-ve,2.00,2",
        ",,,,,,,,,,",
        "1234567890123456790,NA,+4930123458,12:00:00,$5,14%,true,2024-01-31T12:00+02:00,A17,oops,2",
        "Total,,,,,,,,,6,4",
    ]
    header = "id,zip,phone,clock,price,share,flag,when,code,x,z"
    result = predicted(RATIO, "x/z", "\n".join([header, *rows]))
    ends = [",0,0.5", ",0,1", ",,", ",0,", ",0,1.5"]
    assert lines_of(result) == [f"{header},outside training range,predicted y", *map(str.__add__, rows, ends)]
    assert result.unknown.tolist() == [False, False, False, True, False]


@pytest.mark.parametrize("cell", ["=1+1", "@SUM(A1)", "+cmd|x!A1", "-2+3", "-SUM(A1)"])
def test_a_cell_that_a_spreadsheet_would_run_stays_text(cell):
    assert lines_of(predicted(RATIO, "x/z", f"note,x,z\n{cell},1,2\n"))[1] == f"'{cell},1,2,0,0.5"


def test_a_saved_file_has_its_accents_in_excel_and_no_name_twice(tmp_path):
    save_csv(predicted(RATIO, "x/z", "Größe,x,z,predicted y\na,1,2,7\n").table, tmp_path / "out.csv")
    header = (tmp_path / "out.csv").read_text(encoding="utf-8").splitlines()[0]
    assert header == "\ufeffGröße,x,z,predicted y,outside training range,predicted y_2"


@pytest.mark.parametrize("is_of_format_1", [False, True])
def test_dates_are_day_first_as_in_training(is_of_format_1):
    table = read_text("date,y\n01/01/2021,1\n16/01/2021,16\n21/01/2021,21\n")
    if is_of_format_1:
        table = table.with_column(replace(table["date"], date_order=None))
    assert predicted(table, "days + 1", "date\n01/03/2022\n02/03/2022\n").values.tolist() == [425, 426]


@pytest.mark.parametrize("new", ["1,1\n1,2\n1,other\n1,7", "1,1.0\n1,2.0\n1,other\n1,NA"])
def test_categories_are_those_of_training_though_they_look_like_numbers(new):
    table = read_text("x,kids,y\n1,other,6\n2,1,2\n3,other,8\n4,2,4\n5,other,10\n")
    recipe = with_input(table, default_recipe(table), "kids")
    result = predicted(table, "x + 5*kids_other + kids_2", f"x,kids\n{new}\n", recipe)
    np.testing.assert_array_equal(result.values, [1, 2, 6, np.nan])
    assert "kids: 1 row with a category that training did not have" in result.notes[-1].text


@pytest.mark.parametrize(
    ("label", "typed", "new", "value"),
    [
        ("x", "kg", "x (g)\n2000", 2),
        ("x (kg)", "", "X [g]\n2000", 2),
        ("x (kg)", "", "x\n2000 g\n3000 g", 2),
        ("x (kg)", "", "x,n\ng,s\n2000,1", 2),
        ("x (g)", "kg", "x (g)\n2", 2),  # the typed unit corrects the same label
        ("x (m/s)", "", "x (km/h)\n36", 10),
        ("x (K)", "", "x (°C)\n20", 293.15),
        ("x (°C)", "", "x (°F)\n212", 100),
        ("x (K/s)", "", "x (°C/min)\n60", 1),
        ("x (rad)", "", "x (deg)\n180", np.pi),
        ("x", "1", "x (%)\n50", 0.5),
    ],
)
def test_units_are_converted(label, typed, new, value):
    table = read_text(f"{label},y\n1,1\n2,2\n")
    result = predicted(table, "x", new + "\n", default_recipe(table).changed(units=(("x", typed),) * bool(typed)))
    assert result.values[~np.isnan(result.values)][0] == pytest.approx(value, rel=1e-12)
    assert any("was converted" in note.text for note in result.notes) == (label != "x (g)")


@pytest.mark.parametrize(("old", "new"), [("kg", "m"), ("rad/s", "Hz"), ("Hz", "rpm"), ("$", "€")])
def test_a_unit_that_cannot_be_converted_is_refused(old, new):
    with pytest.raises(InputError, match="cannot be converted"):
        predicted(read_text(f"x ({old}),y\n1,1\n2,2\n"), "x", f"x ({new})\n1\n")


def test_typed_values_take_a_unit_and_the_date_order_of_training():
    table = read_text("date,x (kg),y\n01/01/2021,1,1\n16/01/2021,2,16\n")
    row = {table[name]: read_typed(text, table[name]) for name, text in (("date", "01/03/2021"), ("x", "2000 g"))}
    values = row_inputs(row, with_input(table, default_recipe(table), "date"), ["days", "x"], [])
    assert (values["days"], values["x"]) == (59, 2)


@pytest.mark.parametrize(("lowest", "expected"), [(1, np.nan), (-2000, -999)])
def test_a_code_that_only_the_new_file_has_is_missing_unless_training_went_that_far(lowest, expected):
    table = read_text(f"x,y\n{lowest},1\n2,3\n4,9\n")
    np.testing.assert_array_equal(predicted(table, "x", "x\n1\n-999\n3\n").values, [1, expected, 3])


def test_a_missing_column_may_be_in_another_table_of_the_file():
    with pytest.raises(InputError, match=r"no column named x.*table 1 of 2.*Choose the table"):
        predicted(read_text("x,y\n1,1\n2,3\n4,9\n"), "x", "a,b\n1,2\n3,4\n5,6\n\nx,c\n7,1\n8,2\n9,4\n")
