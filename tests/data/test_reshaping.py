import numpy as np
import pytest

from gpstudio.cli.options import ReshapeOptions
from gpstudio.cli.reshaping import reshaped_as_asked
from gpstudio.data.reading import Reader, ReadOptions, read_text
from gpstudio.data.reshaping import Average, Stack
from gpstudio.data.steps import Formula
from gpstudio.data.table import Kind
from gpstudio.errors import InputError
from gpstudio.project.prediction import predict_file
from gpstudio.project.project import Project
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.settings import Limits
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.lines.reading import read_line
from gpstudio.task.recipe import CellEdit
from gpstudio.task.reshaped import reshaped

YEARS = "country,size,Y2001,Y2002,Y2003\nA,1,1,2,3\nB,2,2,4,\nC,3,3,6,9\n"
WELLS = "dose,A1 (mV),A2 (mV),A3 (mV)\n4,1,2,3\n2,10,,14\n8,5,6,10\n"


def cells(table):
    return {column.label: [column.text(row) for row in range(table.row_count)] for column in table.columns}


def test_years_across_become_rows_with_a_year():
    table = reshaped_as_asked(read_text(YEARS), ReshapeOptions(stack="Y2001..Y2003"))
    assert cells(table) == {
        "country": list("AAABBBCCC"),
        "size": list("111222333"),
        "year": ["2001", "2002", "2003"] * 3,
        "value": ["1", "2", "3", "2", "4", "", "3", "6", "9"],
    }
    assert default_recipe(table).inputs == ("size", "year")


@pytest.mark.parametrize(
    ("labels", "kind", "unit", "groups"),
    [
        ("rep1,rep2", Kind.TEXT, "", ["rep1", "rep2"]),
        ("0.5 mM,10 mM", Kind.NUMBER, "mM", ["0.5", "10"]),
        ("1/22/20,1/23/20", Kind.DATE, "", ["2020-01-22", "2020-01-23"]),
        ("1990 [YR1990],1991 [YR1991]", Kind.NUMBER, "", ["1990", "1991"]),
    ],
)
def test_the_labels_become_what_they_stand_for(labels, kind, unit, groups):
    table = Reader(f"site,{labels}\nA,1,2\n", ReadOptions(header_row=1)).read()
    group = Stack(columns=table.identifiers[1:]).apply(table)[0].columns[1]
    assert (group.kind, group.unit, [group.text(0), group.text(1)]) == (kind, unit, groups)


def test_replicates_side_by_side_are_stacked_and_averaged():
    options = ReshapeOptions(stack="A1,A2..A3", stack_as="well,signal", average="signal")
    table = reshaped_as_asked(read_text(WELLS), options)
    assert table.identifiers == ("dose", "signal", "signal_SE")
    assert (list(table["dose"].values), list(table["signal"].values)) == ([4, 2, 8], [2, 12, 7])
    np.testing.assert_allclose(table["signal_SE"].values, [np.sqrt(1 / 3), 2, np.sqrt(7 / 3)])
    recipe = default_recipe(table)
    assert (recipe.target, recipe.weighting.column, table["signal_SE"].unit) == ("signal", "signal_SE", "mV")


def test_what_was_prepared_is_what_is_averaged():
    table = read_text("x,y\n1,1\n1,3\n1,100\n2,0.1\n2,0.1\n2,7\n3,5\n")
    edits, steps = (CellEdit(column="y", row=5, value=0.1),), (Formula(name="twice", formula="2*x"),)
    recipe = default_recipe(table).changed(excluded_rows=(2,), edits=edits, steps=steps)
    result, roles = reshaped(table, recipe, Average(column="y", by=("x",)))
    assert cells(result) == {"x": list("123"), "twice": list("246"), "y": ["2", "0.1", "5"], "y SE": ["1", "0", ""]}
    assert (roles.inputs, roles.weighting, roles.excluded_rows) == (("x", "twice"), None, ())


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (YEARS, {"stack": "Y2001"}, "two or more"),
        (YEARS, {"stack": "country..size"}, "country does not hold numbers"),
        (YEARS, {"stack": "Y2001..Y2009"}, "no column named Y2009"),
        (YEARS, {"average": "Y2001"}, "no replicates"),
        ("a (m),b (s)\n1,2\n", {"stack": "a,b"}, "different units"),
    ],
)
def test_what_cannot_be_reshaped_is_refused(text, options, cause):
    with pytest.raises(InputError, match=cause):
        reshaped_as_asked(read_text(text), ReshapeOptions(**options))


def test_a_saved_project_keeps_its_reshaping_and_predicts_from_either_shape(tmp_path):
    table = reshaped_as_asked(read_text(YEARS), ReshapeOptions(stack="Y2001..Y2003"))
    project = Project(table, read_line(table, default_recipe(table), "value = a*size*(year - 2000)").recipe)
    project.runs.append(project.new_run())
    project.run().finish(Limits.checked(generations=1, jobs=1))
    save_project(project, tmp_path / "years.gpstudio")
    run = load_project(tmp_path / "years.gpstudio").run()
    assert (run.table.reshaped.step, cells(run.table.lineage[1])) == (table.reshaped.step, cells(read_text(YEARS)))

    long = predict_file(run, run.chosen(), Reader("size,year\n2,2010\n"))
    wide = predict_file(run, run.chosen(), Reader("country,size,Y2003,Y2010\nD,2,6.10,\nE,5,15,\n"))
    np.testing.assert_allclose([*long.values, *wide.values], [20, 6, 20, 15, 50])
    assert (cells(wide.table)["country"], cells(wide.table)["value"]) == (list("DDEE"), ["6.10", "", "15", ""])
