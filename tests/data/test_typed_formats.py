"""JSON, NumPy, MATLAB and Stata files, in the ways that people save them."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import scipy.io
from matio import save_to_mat

from gpstudio.data.reading import Reader, ReadOptions, read_table, read_text, typed_formats
from gpstudio.errors import InputError

FILES = Path(__file__).parent / "files"
X, Y = [1.0, 2.0, 3.0], [0.5, 1.234, 1e-30]
XY = {"x": X, "y": Y}
RECORDS = [{"x": x, "y": y} for x, y in zip(X, Y, strict=True)]
FRAME = pd.DataFrame(XY)


def values(table):
    return {column.label: list(column.values) for column in table.columns}


def cells(table):
    return {column.label: [column.text(row) for row in range(table.row_count)] for column in table.columns}


@pytest.fixture
def no_trial(monkeypatch):
    """A second process takes a second to start."""
    monkeypatch.setattr(typed_formats, "survives", lambda read, path: True)


JSON_TEXTS = {
    "records": json.dumps(RECORDS, indent=2),
    "lines": "\r\n".join(map(json.dumps, RECORDS)) + "\n\n",
    "commented lines": "// run 3\n" + "\n".join(map(json.dumps, RECORDS)),
    "under a key": json.dumps({"count": 3, "tags": ["a"], "result": {"rows": RECORDS}}),
    "after a page header": json.dumps([{"page": 1, "pages": 1}, RECORDS]),
    "in a wrapper": json.dumps({"series": [{"id": "A", "data": RECORDS}]}),
    "numbers as text": json.dumps([{key: str(value) for key, value in record.items()} for record in RECORDS]),
    "columns": json.dumps({"units": {"x": "s"}, "hourly": XY}),
    "a header row": json.dumps([["x", "y"], *FRAME.to_numpy().tolist()]),
    "labels beside rows": json.dumps(FRAME.to_dict("split", index=False)),
    "keyed columns": json.dumps(FRAME.to_dict()),
    "keyed rows": json.dumps(FRAME.to_dict("index")),
}


@pytest.mark.parametrize("text", JSON_TEXTS.values(), ids=list(JSON_TEXTS))
def test_json_in_any_usual_shape(text, tmp_path):
    (path := tmp_path / "table").write_text(text, encoding="utf-16")
    assert values(read_table(path)) == values(read_text(text)) == XY


def test_json_records_with_gaps_inner_records_and_lists():
    text = '[{"at": {"day": "2020-01-02"}, "y": 1, "tags": [1]}, {"y": "n/a", "ok": true}, {"y": 2.5, "ok": false}]'
    table = read_text(text)
    assert cells(table) == {"at.day": ["2020-01-02", "", ""], "y": ["1", "", "2.5"], "ok": ["", "1", "0"]}
    assert any("tags" in note.text and note.warning for note in table.notes)
    assert read_table(FILES / "records.json").row_count == 12


def test_a_text_is_not_taken_for_another_format_by_its_brackets_or_its_suffix():
    assert read_text("[Header]\nx,y\n1,2\n3,4\n").identifiers == ("x", "y")
    assert read_table(FILES / "status_column_last.dta").row_count == 12


def test_numpy_arrays(tmp_path):
    def saved(array):
        np.save(tmp_path / "array.npy", array)
        return read_table(tmp_path / "array.npy")

    for matrix in (np.column_stack([X, Y]), np.array([X, Y], ">f8"), np.column_stack([X, Y]).astype("f4")[None]):
        assert values(saved(matrix)) == {"x0": X, "x1": Y}
    assert values(saved(Y)) == {"x0": Y}
    assert values(saved([1 + 2j, 3j])) == {"real": [1, 0], "imaginary": [2, 3]}
    fields = [("day", "M8[D]"), ("site", "S5"), ("n", ">i2")]
    structured = np.array([("2020-01-02", "north", 1), ("NaT", "south", 2)], fields)
    assert cells(saved(structured)) == {"day": ["2020-01-02", ""], "site": ["north", "south"], "n": ["1", "2"]}
    np.savez_compressed(tmp_path / "arrays.npz", X=np.column_stack([X, X]), y=Y, seed=4)
    assert values(read_table(tmp_path / "arrays.npz")) == {"X_1": X, "X_2": X, "y": Y}
    with pytest.raises(InputError, match=r"shape \(2, 3, 4\)"):
        saved(np.zeros((2, 3, 4)))


def test_nothing_is_unpickled(tmp_path):
    class Touching:
        def __reduce__(self):
            return Path.touch, (tmp_path / "touched",)

    np.save(tmp_path / "objects.npy", np.array([Touching()]))
    np.savez(tmp_path / "objects.npz", x=np.array([Touching()]))
    for name in ("objects.npy", "objects.npz"):
        with pytest.raises(InputError, match="pickled"):
            read_table(tmp_path / name)
    assert not (tmp_path / "touched").exists()


MATLAB_VARIABLES = {
    "vectors": {"x": np.array([X]), "y": np.array([Y]).T, "gain": 2.0, "by": "someone"},
    "struct": {"run": {"x": np.array(X), "y": np.array(Y), "gain": 2.0}},
    "struct array": {"runs": np.array(list(zip(X, Y, strict=True)), [("x", "O"), ("y", "O")])},
    "labelled matrix": {"data": FRAME.to_numpy(), "names": np.array(["x", "y"], object)},
    "cells": {"raw": np.array([["x", "y"], *FRAME.to_numpy().tolist()], object)},
    "table": {"T": FRAME},
}


@pytest.mark.parametrize("version", ["v7", "v7.3"])
@pytest.mark.parametrize("variables", MATLAB_VARIABLES.values(), ids=list(MATLAB_VARIABLES))
def test_matlab_variables(variables, version, tmp_path, no_trial):
    save_to_mat(tmp_path / "data.mat", variables, version)
    assert values(read_table(tmp_path / "data.mat")) == XY


@pytest.mark.parametrize("version", ["4", "5"])
def test_the_largest_of_several_variables_is_read_and_another_can_be_chosen(version, tmp_path, no_trial):
    scipy.io.savemat(path := tmp_path / "data.mat", {**XY, "big": np.ones((9, 3))}, format=version)
    reader = Reader(path)
    assert (reader.read().row_count, reader.tables) == (9, ("x, y", "big"))
    assert values(read_table(path, ReadOptions(table="1"))) == XY


@pytest.mark.parametrize("version", [114, 118])
def test_stata_value_labels_and_dates(version, tmp_path):
    days = pd.to_datetime(["2020-01-01", "2020-04-01", None])
    frame = pd.DataFrame({"day": days, "quarter": days, "origin": [0, 1, 0], "agree": [1, 2, 5]})
    frame["price"] = np.array([3.58, np.nan, 1], "f4")
    labels = {"origin": {0: "Domestic", 1: "Foreign"}, "agree": {1: "no", 5: "yes"}}
    dates = {"day": "td", "quarter": "tq"}
    frame.to_stata(tmp_path / "t.dta", write_index=False, version=version, convert_dates=dates, value_labels=labels)
    assert cells(read_table(tmp_path / "t.dta")) == {
        "day": ["2020-01-01", "2020-04-01", ""],
        "quarter": ["2020-01-01", "2020-04-01", ""],
        "origin": ["Domestic", "Foreign", "Domestic"],
        "agree": ["1", "2", "5"],
        "price": ["3.58", "", "1"],
    }


WRITERS = {
    "JSON": lambda path, frame: frame.to_json(path, orient="records"),
    "NumPy": lambda path, frame: np.save(path, frame.to_records()),
    "MATLAB": lambda path, frame: scipy.io.savemat(path, {"data": frame.to_numpy()}),
    "Stata": lambda path, frame: frame.to_stata(path),
}


@pytest.mark.parametrize("kind", WRITERS)
def test_a_file_that_was_cut_short_is_refused(kind, tmp_path):
    WRITERS[kind](path := tmp_path / "table.npy", pd.concat([FRAME] * 100))
    path.write_bytes(path.read_bytes()[:-1001])
    with pytest.raises(InputError, match=f"{kind}.*cut short"):
        read_table(path)


def test_reading_text_loads_no_library_of_another_format():
    code = (
        "import sys; from gpstudio.data.reading import read_table; read_table(sys.argv[1]);"
        "assert {'pandas', 'scipy', 'h5py', 'pint', 'xlrd'}.isdisjoint(sys.modules)"
    )
    subprocess.run([sys.executable, "-c", code, FILES / "slash_units.txt"], check=True)
