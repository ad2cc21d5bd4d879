"""The exports that are read rather than run."""

import base64
import csv
import io
import re
from dataclasses import replace
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import openpyxl
import pytest

from gpstudio.errors import InputError
from gpstudio.export.formats import FORMATS
from gpstudio.expression.parser import parse_formula
from gpstudio.model_selection.scoring import refit
from gpstudio.search.results import CurvePoint
from tests.tables import noisy_columns, project_of

MARKUP = "<script>alert(1)</script> $x^$ & co"


@pytest.fixture(scope="module")
def run():
    return project_of(noisy_columns(), ["2.5000000000000004*flow_rate/b", "-1.5*b + 7", "log(b - 3)"], 0.2).run()


def test_a_plain_law_reads_as_one(run):
    bundle = run.bundle()
    assert "return _finite(2.5000000000000004*flow_rate/b)\n" in FORMATS["python"].text(bundle)
    assert FORMATS["sexpr"].text(bundle) == "(/ (* 2.5000000000000004d0 flow_rate) b)\n"
    assert r"y = \frac{2.5 \cdot \mathrm{flow\_rate}}{b}" in FORMATS["latex"].text(bundle)


def test_the_s_expression_is_the_tree_node_for_node():
    run = project_of({"t": [1, 2], "T": [1, 2], "y": [1, 2]}, ["pdiv(t, rlog(T)) + 1e-7 + pi"]).run()
    assert FORMATS["sexpr"].text(run.bundle()) == "(+ (+ (% t_1 (rlog T_2)) 1d-7) pi)\n"


def test_the_csv_lists_every_model_in_a_form_that_reads_back(run):
    rows = list(csv.DictReader(io.StringIO(FORMATS["csv"].text(run.bundle()))))
    assert [parse_formula(row["formula"]) for row in rows] == [model.tree for model in run.equations[0].models]
    assert [float(row["rmse"]) for row in rows] == [model.training.rmse for model in run.equations[0].models]
    assert [row["recommended"] == "1" for row in rows] == [
        model is run.chosen()[0] for model in run.equations[0].models
    ]
    assert not any(row["formula"].startswith("-") for row in rows)


@pytest.mark.parametrize("name", ["python", "lisp", "sympy", "c", "matlab", "r", "latex", "html"])
def test_a_model_refitted_on_all_rows_says_so(name, run):
    model = refit(run.chosen()[0].tree, run.equations[0].dataset, on_all_rows=True)
    assert "Refitted on all rows" in FORMATS[name].text(run.bundle([model]))


def test_the_workbook_keeps_labels_as_text_and_every_digit():
    x = [0.1 + 0.2, 2.0]
    run = project_of({"=HYPERLINK(A1)": x, "y": [1, 2]}, ["1.1000000000000003*HYPERLINK_A1"]).run()
    content = FORMATS["excel"].render(run.bundle())
    book = openpyxl.load_workbook(io.BytesIO(content))
    data = book["Data"]
    assert (data["A1"].value, data["A1"].data_type, data["A2"].value) == ("=HYPERLINK(A1)", "s", x[0])
    constant_cell = re.fullmatch(r"=Model!\$B\$(\d+)\*\$A2", data["C2"].value)
    assert book["Model"][f"B{constant_cell[1]}"].value == 1.1000000000000003
    assert openpyxl.load_workbook(io.BytesIO(content), data_only=True)["Data"]["C3"].value == pytest.approx(2.2)


class Page(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def test_the_report_is_whole_in_itself_and_keeps_labels_as_text():
    x = np.repeat(np.linspace(1, 5, 30), 2)  # in pairs whose errors cancel, so that the line is the best fit
    y = 0.9 * x + 0.1 + np.resize([0.2, -0.2], len(x))
    project = project_of({"x": x, MARKUP: y}, ["0.9*x + 0.1", "3"], 0.2)
    run = project.run()
    run.equations[0].settings = run.settings.changed(seed=4242)
    run.equations[0].snapshot = replace(
        run.equations[0].snapshot, curves=(CurvePoint(1, 0.1, 2.0, np.inf, None, 3), CurvePoint(2, 1, 1, 2, 2, 5))
    )
    page = Page(FORMATS["html"].text(run.bundle()))
    for expected in (MARKUP, "0.9*x + 0.1", "4242", "Standard error", "assume that the form", "gp.population"):
        assert expected in page.text
    assert "script" not in page.tags
    pictures = [base64.b64decode(a.removeprefix("data:image/svg+xml;base64,"), validate=True) for a in page.addresses]
    assert len(pictures) == 6
    assert MARKUP in "".join(ElementTree.fromstring(pictures[1]).itertext())


@pytest.mark.parametrize(
    ("y", "formula"), [([5, 5, 5], "5"), ([1, 2, 3], "log(-x)"), ([1e200, 2e200, 3e200], "1e200*x")]
)
def test_the_report_copes_with_degenerate_models(y, formula):
    text = Page(FORMATS["html"].text(project_of({"x": [1, 2, 3], "y": y}, [formula]).run().bundle())).text
    assert formula in text
    assert not re.search(r"\b(nan|inf|None)\b", text.replace("stall_limit", ""))


def test_saving_to_a_missing_folder_is_a_plain_error(run, tmp_path):
    with pytest.raises(InputError, match="cannot be written"):
        FORMATS["python"].save(run.bundle(), tmp_path / "missing" / "model.py")
