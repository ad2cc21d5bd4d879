"""What the command line and the exports say of the noise, the close calls and a constant that does better."""

import csv
import io
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from gpstudio.cli.json_result import as_json
from gpstudio.cli.text_result import as_text
from gpstudio.export.formats import FORMATS
from gpstudio.project.storage import load_project, save_project
from tests.cli.test_commands import QUICK, run, strict_json, write_table  # noqa: F401
from tests.tables import noisy_columns, project_of, project_with_close_calls, turning_columns


@pytest.fixture
def fit(run):  # noqa: F811
    return lambda *options: strict_json(run("fit", "table.csv", "--generations", 6, *QUICK, "--json", *options).out)


def test_the_noise_is_the_one_learnt_or_else_the_loss(fit):
    columns = noisy_columns()
    columns["y"][[3, 7]] += 50
    write_table("table.csv", columns)
    learnt = fit("--holdout", 0, "--tolerance", 0.1, "--save", "a.gpstudio")
    assert (learnt["loss_name"], learnt["noise"]["kind"], learnt["noise"]["outliers"]) == ("auto", "constant", 2)
    assert learnt["noise"]["description"] in learnt["reason"]
    assert load_project(Path("a.gpstudio")).run().settings.tolerance == 0.1
    named = fit("--loss", "absolute")["noise"]
    assert named["kind"] == "absolute" and named["description"].startswith("Absolute error")


def test_a_papers_method_says_that_it_counts_squared_errors(fit):
    result = fit("--method", "koza", "--set", "koza.population=30")
    assert (result["loss_name"], result["noise"]["kind"], result["alternatives"]) == ("squared", "squared", [])


def test_close_calls_are_listed_in_every_result():
    found = project_with_close_calls().run()
    result = strict_json(as_json(found))
    assert [(one["name"], one["support"]) for one in result["alternatives"]] == [("Power law", 0.3), (None, 0.1)]
    assert result["alternatives"][0]["by_name"] == "a*x**b"
    point = result["next_measurement"]
    assert point["inputs"] == {"x": 4.75}
    formulas = [one["formula"] for one in (result["model"], *result["alternatives"])]
    assert point["predictions"] == pytest.approx([eval(one, vars(np) | point["inputs"]) for one in formulas])
    for text in (as_text(found), FORMATS["html"].text(found.bundle())):
        assert all(part in text for part in ("Close calls", "30%", "Power law: ", point["description"]))


def test_nothing_is_said_of_close_calls_or_a_constant_without_cause():
    found = project_of(noisy_columns(), ["2.5*flow_rate/b"], 0.2).run()
    result = strict_json(as_json(found))
    assert (result["alternatives"], result["next_measurement"], result["warning"]) == ([], None, None)
    for text in (as_text(found), FORMATS["html"].text(found.bundle())):
        assert "Close calls" not in text and "than a constant" not in text


def test_a_close_call_is_exported_and_predicts_by_its_number(run):  # noqa: F811
    project = project_with_close_calls()
    save_project(project, Path("a.gpstudio"))
    write_table("new.csv", {"x": [9.0]})
    for number, model in enumerate(project.run().equations[0].snapshot.rivals):
        expected, program = eval(model.formula, vars(np) | {"x": 9.0}), {}
        exec(run("export", "a.gpstudio", "--alternative", number).out, program)
        assert program["predict"](9.0) == pytest.approx(expected)
        *_, last = csv.reader(io.StringIO(run("predict", "a.gpstudio", "new.csv", "--alternative", number).out))
        assert float(last[-1]) == pytest.approx(expected)
    assert "The known curve 'Power law': 'y = a*x**b'" in run("export", "a.gpstudio", "--alternative", 1).out
    assert "Power law" not in run("export", "a.gpstudio", "--size", 5).out
    assert "2 close calls" in run("export", "a.gpstudio", "--alternative", 3, status=1).err
    assert "not both" in run("export", "a.gpstudio", "--alternative", 1, "--size", 5, status=1).err


def test_a_curves_name_from_a_file_stays_text():
    found = project_with_close_calls().run()
    named = replace(found.chosen(alternatives=[1])[0], name="=1\nraise SystemExit # <script>")
    bundle, program = found.bundle([named]), {}
    exec(FORMATS["python"].text(bundle), program)
    assert program["predict"](1.0) == pytest.approx(3, abs=0.3)
    assert "<script>" not in FORMATS["html"].text(bundle)
    assert not any(cell.startswith("=") for row in csv.reader(io.StringIO(FORMATS["csv"].text(bundle))) for cell in row)


def test_doing_worse_than_a_constant_is_said_everywhere_and_changes_no_choice(run, fit):  # noqa: F811
    columns = turning_columns()
    write_table("table.csv", columns)
    result = fit("--save", "a.gpstudio")
    assert result["baseline"]["constant"] == pytest.approx(columns["y"][:48].mean())
    assert result["baseline"]["held_out"]["error"] < result["model"]["held_out"]["error"]
    found = load_project(Path("a.gpstudio")).run()
    assert f"WARNING: {result['warning']}" in as_text(found)
    assert result["warning"] in FORMATS["html"].text(found.bundle())

    columns["y"][48:] = columns["time"][48:]
    write_table("table.csv", columns)
    unbroken = fit()
    assert (unbroken["model"]["formula"], unbroken["warning"]) == (result["model"]["formula"], None)
