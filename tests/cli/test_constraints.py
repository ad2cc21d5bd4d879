import numpy as np
import pytest

from gpstudio import SymbolicRegressor
from tests.cli.test_commands import QUICK, run, strict_json, write_table  # noqa: F401

TIME, START = np.random.default_rng(0).uniform(1, 5, (2, 60))
FALLEN = 1000 * START + 3.7 * TIME**2 + np.random.default_rng(1).normal(0, 0.05, 60)


@pytest.fixture
def fit(run):  # noqa: F811
    write_table("fall.csv", {"time (s)": TIME, "start [km]": START, "depth": FALLEN})

    def command(*arguments, file="fall.csv", status=0):
        return run("fit", file, "--generations", 6, *QUICK, *arguments, status=status)

    return command


def test_each_constant_shows_its_unit_in_the_text_the_json_and_the_report(fit, run):  # noqa: F811
    printed = fit("--target", "depth = k*start + a*time^2", "--unit", "depth=m", "--save", "a.gpstudio").out
    assert " m/km   (from" in printed and " m/s²   (from" in printed
    result = strict_json(fit("--json", file="a.gpstudio").out)
    assert result["units"] == {"start": "km", "time": "s", "depth": "m"}
    assert {name: one["unit"] for name, one in result["model"]["constants"].items()} == {"k": "m/km", "a": "m/s²"}
    assert " m/s²</td>" in run("export", "a.gpstudio", "--format", "html").out


def test_a_saved_project_keeps_its_constraints_and_costs_until_they_are_cleared(fit, run):  # noqa: F811
    options = "--max-size", 12, "--cost", "mul=2", "--require", "time (s)", "--whole-numbers", "--forbid", "exp in exp"
    fit(*options, "--define", "sq(u) = u*u", "--save", "a.gpstudio")
    front = strict_json(fit("--json", file="a.gpstudio").out)["front"]
    assert front and all("time" in one["formula"] and "." not in one["formula"] for one in front)
    assert max(one["complexity"] for one in front) <= 12
    assert "constraints.costs" in run("export", "a.gpstudio", "--format", "html").out
    front = strict_json(fit("--require", "none", "--any-numbers", "--json", file="a.gpstudio").out)["front"]
    assert front[0]["complexity"] == 1 and "." in front[0]["formula"]


def test_shapes_are_saved_with_the_project_and_hold_when_it_goes_on(fit, run):  # noqa: F811
    assert "not an input" in fit("--shape", "convex in speed", status=1).err
    fit(
        "--shape", "depth <= 5500", "--shape", "increasing in time (s)", "--over", "start=0..50", "--save", "a.gpstudio"
    )
    assert "It is proven to keep the shapes." in " ".join(fit(file="a.gpstudio").out.split())
    write_table("far.csv", {"time (s)": np.full(51, 4.0), "start [km]": np.arange(51.0)})
    predicted = [float(line.split(",")[-1]) for line in run("predict", "a.gpstudio", "far.csv").out.splitlines()[1:]]
    assert len(predicted) == 51 and 4000 < max(predicted) <= 5500


def test_strict_units_are_refused_until_every_column_has_one_and_then_use_the_named_constant(fit):
    assert "none for depth" in fit("--strict-units", status=1).err
    result = strict_json(fit("--strict-units", "--unit", "depth=m", "--constant", "g = 3.7 m/s²", "--json").out)
    assert "g" in result["model"]["by_name"]
    assert result["model"]["training"]["rmse"] < 0.06


def test_the_estimator_takes_constraints_and_units():
    inputs, rules = np.column_stack([TIME, START]), {"required_inputs": ["x0"], "max_constants": 2}
    fitted = SymbolicRegressor(generations=4, constraints=rules, units={"x0": "s", "x1": "km", "y": "m"})
    fitted.fit(inputs, FALLEN / 1.234)
    assert all("x0" in model.formula for model in fitted.front_)
    assert "m/km" in [constant.unit for constant in fitted.constants_.values()]
    with pytest.raises(ValueError, match="no column named x9"):
        SymbolicRegressor(units={"x9": "s"}).fit(inputs, FALLEN)
