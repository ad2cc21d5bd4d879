import numpy as np
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from tests.cli.test_commands import QUICK, run, strict_json, write_table  # noqa: F401

LINE = "rate = Vmax*S/(Km + S)"


@pytest.fixture
def fit(run):  # noqa: F811
    random = np.random.default_rng(1)
    substrate, sigma = random.uniform(0.05, 1, (2, 60))
    result = np.where(substrate + random.normal(0, 0.2, 60) > 0.5, "pass", "fail")
    rate = 200 * substrate / (0.1 + substrate) + random.normal(0, sigma)
    columns = {"S": substrate, "result": result, "rate": rate, "sigma": sigma}
    write_table("enzyme.csv", columns)

    def command(*arguments, file="enzyme.csv", status=0):
        return run("fit", file, "--generations", 2, *QUICK, *arguments, status=status)

    command.columns = columns
    return command


def test_a_curve_fit_names_its_constants(fit):
    printed = fit("--target", LINE, "--save", "a.gpstudio")
    assert "Constants to fit: Vmax, Km." in printed.err
    assert "= Vmax*S/(Km + S)" in printed.out and "  Km = 0." in printed.out
    result = strict_json(fit("--json", file="a.gpstudio").out)
    assert (result["line"], result["held_out_rows"], len(result["front"])) == (LINE, 0, 1)
    for name, true in {"Vmax": 200, "Km": 0.1}.items():
        constant = result["model"]["constants"][name]
        assert abs(constant["value"] - true) < 4 * constant["stderr"] < 0.1 * true


def test_a_saved_project_keeps_its_loss_and_errors_until_they_are_changed(fit):
    def asked(*arguments, file="a.gpstudio"):
        result = strict_json(fit(*arguments, "--json", file=file).out)
        return result["target"], result["inputs"], result["error_name"], result["generation"]

    given = ("--loss", "absolute", "--errors", "sigma")
    assert asked(*given, "--input", "S", "--save", "a.gpstudio", file="enzyme.csv") == (
        "rate",
        ["S"],
        "MAE (weighted)",
        2,
    )
    assert asked() == ("rate", ["S"], "MAE (weighted)", 4)
    assert asked(*given, "--target", "rate") == ("rate", ["S"], "MAE (weighted)", 6)
    assert asked("--errors", "none") == ("rate", ["S"], "MAE", 2)
    assert "Size         MAE" in fit(file="a.gpstudio").out


def test_two_classes_are_scored_from_the_printed_formula(fit):
    asked = ("--target", "result", "--input", "S", "--holdout", 0)
    model = strict_json(fit(*asked, "--json").out)["model"]
    chances, passed = eval(model["formula"], vars(np) | fit.columns), fit.columns["result"] == "pass"
    scores = model["training"]
    assert scores["error"] == pytest.approx(log_loss(passed, chances))
    assert scores["accuracy"] == pytest.approx(np.mean((chances > 0.5) == passed))
    assert scores["auc"] == pytest.approx(roc_auc_score(passed, chances))
    assert np.trapezoid(*reversed(scores["roc"].values())) == pytest.approx(scores["auc"])
    assert f"Area under the ROC curve {scores['auc']:.3f}" in " ".join(fit(*asked).out.split())


def test_the_report_names_constants_and_draws_the_roc_curve(fit, run):  # noqa: F811
    fit("--target", "result = logistic(k*(S - half))", "--save", "a.gpstudio")
    report = run("export", "a.gpstudio", "--format", "html").out
    assert all(words in report for words in ("<td>half = 0.", "<th>Log loss</th>", "<figcaption>ROC curve"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (("--loss", "cubic"), "Choose from: auto, squared, absolute"),
        (("--loss", "log-loss"), "not a pair of classes"),
        (("--weights", "S", "--errors", "sigma"), "not both"),
        (("--weights", "result"), "holds text"),
        (("--target", "sigma", "--errors", "sigma"), "cannot also hold the errors"),
        (("--target", "sigma = a*S", "--errors", "sigma"), "cannot be the target"),
        (("--target", LINE, "--input", "S"), "names its own columns"),
        (("--target", "rate = f(s)"), "Did you mean S?\n  rate = f(s)\n           ^"),
    ],
)
def test_what_cannot_be_asked_is_explained(fit, arguments, words):
    assert words in fit(*arguments, status=1).err


@pytest.mark.parametrize("others", ["", "; sigma = g(S)"])
def test_a_question_that_cannot_be_asked_is_refused_and_is_no_failure(fit, others):
    printed = fit("--target", f"log(rate - 150) = f(S){others}", status=1)
    assert printed.err.splitlines()[-1].startswith("log(rate - 150) is undefined on")
    assert not printed.out


def test_the_loss_is_a_name_for_the_search_and_a_number_for_a_model(fit):
    result = strict_json(fit("--target", LINE, "--loss", "huber", "--json").out)
    assert (result["loss_name"], "loss" in result, type(result["model"]["loss"])) == ("huber", False, float)
