import numpy as np

from tests.cli.test_commands import QUICK, run, strict_json, write_table  # noqa: F401


def test_folds_are_reported_beside_a_baseline_and_saved(run):  # noqa: F811
    random = np.random.default_rng(0)
    dose, kind = random.uniform(0, 4, 150), random.choice(["wild", "mutant"], 150)
    result = np.where(2 * dose + 4 * (kind == "wild") + random.logistic(size=150) > 6, "dead", "alive")
    write_table("trial.csv", {"kind": kind, "dose": dose, "result": result})
    asked = ("--generations", 1, *QUICK)
    printed = run("fit", "trial.csv", "--target", "result", *asked, "--folds", 3, "--save", "a.gpstudio").out
    assert "Logistic regression" in printed and "3 of 3  kind" in printed
    validation = strict_json(run("fit", "a.gpstudio", *asked, "--json").out)["validation"]
    assert (validation["scheme"], validation["inputs"]) == ("stratified", {"dose": 3, "kind": 3})
    assert validation["scores"]["auc"]["mean"] == np.mean([fold["scores"]["auc"] for fold in validation["folds"]]) > 0.9
    assert "from 2 to 100" in run("fit", "trial.csv", "--folds", 1, status=1).err
