import csv
import io
import json
import os
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import xlwt

import gpstudio
from gpstudio.cli import main
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.auto.method import AutoMethod
from tests.tables import noisy_columns

QUICK = ("--jobs", 1, "--set", "gp.population=64")
COMMAND = (sys.executable, "-m", "gpstudio")
ENVIRONMENT = os.environ | {"PYTHONPATH": str(Path(gpstudio.__file__).parents[1])}


def write_table(name, columns):
    rows = zip(*(np.asarray(values).tolist() for values in columns.values()), strict=True)
    Path(name).write_text("\n".join(",".join(map(str, row)) for row in (columns, *rows)), encoding="utf-8")


def strict_json(text):
    return json.loads(text, parse_constant=pytest.fail)


@pytest.fixture
def run(tmp_path, monkeypatch, capsys):
    """Runs a command in a folder that holds table.csv, checks its exit status, and gives what it printed."""
    monkeypatch.chdir(tmp_path)
    write_table("table.csv", noisy_columns())

    def command(*arguments, status=0):
        monkeypatch.setattr(sys, "argv", ["gpstudio", *map(str, arguments)])
        with pytest.raises(SystemExit) as exit_:
            main()
        printed = capsys.readouterr()
        assert (exit_.value.code or 0) == status, printed.err
        return printed

    return command


def test_with_no_limit_it_says_that_the_answer_has_settled_and_how_to_go_on(run, early_looks):
    first = run("fit", "table.csv", "--jobs", 1, "--set", "gp.population=512", "--save", "a.gpstudio")
    assert first.out.startswith("The answer has settled") and "fit a.gpstudio again" in first.err
    reached = load_project(Path("a.gpstudio")).run().last_word.generation
    again = strict_json(run("fit", "a.gpstudio", "--jobs", 1, "--json").out)
    assert again["ending"] == "settled" and again["generation"] >= 4 * reached


def test_from_a_table_to_an_export_and_predictions(run):
    result = strict_json(run("fit", "table.csv", "--generations", 4, *QUICK, "--save", "a.gpstudio", "--json").out)
    assert (result["rows"], result["held_out_rows"], result["generation"]) == (60, 12, 4)
    assert result["columns"] == {"flow rate": "flow_rate", "b": "b", "y": "y"}
    assert result["model"] in result["front"]
    assert load_project(Path("a.gpstudio")).limits.max_time is None

    a, b, _ = noisy_columns().values()
    expected = eval(result["model"]["formula"], vars(np) | {"flow_rate": a, "b": b})
    Path("table.csv").unlink()
    Path("a.gpstudio").rename("moved.gpstudio")
    namespace = {}
    exec(run("export", "moved.gpstudio", "--format", "python").out, namespace)
    assert namespace["predict"](flow_rate=a, b=b) == pytest.approx(expected)
    write_table("new.csv", {"b": b, "flow rate": a})
    _, *rows = csv.reader(io.StringIO(run("predict", "moved.gpstudio", "new.csv").out))
    assert [float(row[-1]) for row in rows] == pytest.approx(expected)

    assert run("export", "moved.gpstudio", "--format", "lisp", "--all").out.count("(defun predict") == len(
        result["front"]
    )
    run("export", "moved.gpstudio", "--format", "html", "-o", "report.html")
    assert result["model"]["formula"] in Path("report.html").read_text(encoding="utf-8")
    assert "The sizes are 1, " in run("export", "moved.gpstudio", "--size", 999, status=1).err


def test_a_search_continued_in_a_new_process_equals_an_unbroken_one(run):
    unbroken = strict_json(run("fit", "table.csv", "--generations", 40, *QUICK, "--json").out)
    run("fit", "table.csv", "--generations", 20, *QUICK, "--save", "half")
    arguments = ("fit", "half.gpstudio", "--generations", "20", "--jobs", "2", "--json")
    continued = strict_json(subprocess.check_output([*COMMAND, *arguments], env=ENVIRONMENT))
    assert (continued["generation"], continued["front"]) == (40, unbroken["front"])
    assert [record.equations[0].snapshot.generation for record in load_project(Path("half.gpstudio")).runs] == [40]


def test_another_question_adds_a_run_and_the_same_one_does_not(run):
    same = ("--generations", 1, *QUICK, "--target", "y", "--holdout", 0.3, "--seed", 3)
    run("fit", "table.csv", *same, "--save", "a.gpstudio")
    run("fit", "a.gpstudio", *same)
    printed = run(
        "fit", "a.gpstudio", "--generations", 1, "--target", "flow rate", "--input", "y", "--functions", "mul"
    )
    assert "new run" in printed.err
    assert "\nflow_rate = " in printed.out
    first, second = load_project(Path("a.gpstudio")).runs
    assert (first.equations[0].snapshot.generation, first.equations[0].dataset.held_out.sum()) == (2, 18)
    assert (second.recipe.inputs, second.settings.functions, second.settings.seed) == (("y",), ("mul",), 3)


def test_continuing_keeps_what_was_prepared_since_the_run(run):
    run("fit", "table.csv", "--generations", 1, *QUICK, "--save", "a.gpstudio")
    project = load_project(path := Path("a.gpstudio"))
    project.recipe = prepared = project.recipe.changed(excluded_rows=(3, 4))
    save_project(project, path)
    run("fit", path, "--generations", 1, "--jobs", 1)
    project = load_project(path)
    assert project.recipe == prepared
    assert [
        (record.equations[0].snapshot.generation, record.equations[0].dataset.row_count) for record in project.runs
    ] == [(2, 60)]


def test_columns_that_are_not_inputs_are_named(run):
    write_table("sites.csv", {"site": ["north", "south", "west"], "y": [1, 2, 4]})
    assert "Not used: site. Choose the inputs with --input." in run("fit", "sites.csv", status=1).err


def test_json_stays_strict_when_an_error_overflows(run):
    x, _, y = noisy_columns().values()
    write_table("huge.csv", {"x": x, "y": 1e200 * y})
    assert strict_json(run("fit", "huge.csv", "--generations", 1, *QUICK, "--json").out)["model"]["loss"] is None


@pytest.mark.skipif(sys.platform == "win32", reason="a test cannot send Ctrl-C to one process on Windows")
def test_ctrl_c_prints_and_saves_the_best_so_far(run):
    Path("table.gpstudio").write_text("someone's work")
    arguments = ("fit", "table.csv", "--time", "120", "--jobs", "1", "--json")
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen([*COMMAND, *arguments], env=ENVIRONMENT, **pipes) as process:
        next(line for line in process.stderr if "RMSE" in line)
        process.send_signal(signal.SIGINT)
        output, messages = process.communicate(timeout=60)
    assert (process.returncode, "Traceback" in messages) == (130, False)
    assert strict_json(output)["model"]["formula"] == load_project(Path("table-2.gpstudio")).run().chosen()[0].formula
    assert Path("table.gpstudio").read_text() == "someone's work"


def test_an_engine_failure_is_told_and_keeps_the_results(run, monkeypatch):
    absorb = AutoMethod.absorb

    def failing(self, generation, results):
        if generation == 2:
            raise MemoryError("no room")
        return absorb(self, generation, results)

    monkeypatch.setattr(AutoMethod, "absorb", failing)
    printed = run("fit", "table.csv", "--generations", 5, *QUICK, "--save", "a.gpstudio", status=1)
    assert "no room" in printed.err
    assert load_project(Path("a.gpstudio")).run().chosen()[0].short_formula in printed.out


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("fit missing.csv", "missing.csv cannot be read"),
        ("fit words.csv --target name", "holds text"),
        ("fit table.csv --target z", "no column named z"),
        ("fit table.csv --functions ,", "No function is chosen"),
        ("fit table.csv --functions add,zeta", "no function named 'zeta'"),
        ("fit table.csv --time -1", "greater than 0"),
        ("fit table.csv --holdout 1.5", "less than 1"),
        ("fit table.csv --method best", "'auto'"),
        ("fit table.csv --set gp.colour=red", "gp.population"),
        ("fit table.csv --input y", "is the target"),
        ("fit table.csv --save nowhere/a.gpstudio", "folder is missing"),
        ("fit broken.gpstudio", "damaged"),
        ("fit table.csv --save broken.gpstudio", "damaged"),
        ("export table.csv", "not a GP Studio project"),
        ("export broken.gpstudio --format cobol", "python, lisp"),
        ("read table.csv --separator ab", "separator must be"),
    ],
)
def test_bad_input_gets_a_plain_message(arguments, cause, run):
    Path("words.csv").write_text("x,name\n1,ann\n2,bo\n3,cy\n")
    Path("broken.gpstudio").write_text("PK")
    printed = run(*arguments.split(), status=1)
    assert cause in printed.err
    assert printed.out == ""
    assert Path("broken.gpstudio").read_text() == "PK"


def test_read_prints_the_table_as_understood(run):
    Path("odd.txt").write_text("A title\nx;ΔT (°C)\n1,234;2\n2,500;3\n", encoding="utf-8")
    printed = run("read", "odd.txt", "--header-row", 2, "--separator", "semicolon", "--decimal-mark", ",")
    assert printed.out == "x,ΔT (°C)\n1.234,2\n2.5,3\n"


def test_a_bare_file_name_goes_to_the_window(run, monkeypatch):
    opened = []
    monkeypatch.setitem(
        sys.modules, "gpstudio.ui.app", type("App", (), {"main": lambda path: opened.append(path) or 0})
    )
    run()
    run("table.csv")
    assert opened == [None, Path("table.csv")]
    assert "no file or command named fti" in run("fti", "table.csv", status=2).err


@pytest.mark.parametrize(
    ("arguments", "unwanted"),
    [
        ("--help", "numpy pydantic"),
        ("export a.gpstudio --format lisp", "numba pint polars scipy sklearn PySide6 matplotlib"),
        ("export a.gpstudio --format excel --output a.xlsx", "pint polars scipy.linalg scipy.special sklearn PySide6"),
    ],
)
def test_quick_commands_load_no_slow_library(arguments, unwanted, run):
    asked = ("--target", "y = f(flow_rate, b); b = g(flow_rate)", "--unit", "y=m/s", "--constant", "c = 3 km/h")
    run("fit", "table.csv", "--generations", 1, *QUICK, *asked, "--save", "a.gpstudio")
    command = [sys.executable, "-X", "importtime", *COMMAND[1:], *arguments.split()]
    log = subprocess.run(command, env=ENVIRONMENT, capture_output=True, text=True, check=True).stderr
    imported = {line.split("|")[-1].strip() for line in log.splitlines()}
    assert "typer" in imported
    assert not imported & set(unwanted.split())


def test_a_damaged_workbook_gets_one_plain_line(tmp_path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("Data")
    for row in range(500):
        sheet.write(row, 0, row + 0.1)
    book.save(str(path := tmp_path / "cut.xls"))
    path.write_bytes(path.read_bytes()[:-900])  # where the reader panics
    result = subprocess.run([*COMMAND, "read", path], env=ENVIRONMENT, capture_output=True, text=True)
    assert (result.returncode, len(result.stderr.splitlines())) == (1, 1)
    assert "cut short" in result.stderr
