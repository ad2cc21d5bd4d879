import io

import numpy as np

from tests.cli.test_commands import run, strict_json, write_table  # noqa: F401
from tests.trajectories import SYSTEMS

BRIEFLY = ("--jobs", 1, "--generations", 4, "--save", "a.gpstudio")


def numbers(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def test_from_a_trajectory_to_a_simulation_and_a_program(run):  # noqa: F811
    system = SYSTEMS["lotka-volterra"]
    write_table("cycle.csv", system.columns(400))
    result = strict_json(run("fit", "cycle.csv", "--target", system.line, *BRIEFLY, "--json").out)
    assert [one["target"] for one in result["equations"]] == ["dx_dt", "dy_dt"]
    assert result["model"] == result["equations"][0]["model"]
    assert result["simulation"]["failure"] is None
    assert result["simulation"]["states"]["y"]["rmse"] < 1e-4

    text = run("fit", "a.gpstudio", "--generations", 1).out
    assert all(part in text for part in ("generation 5", "  D(y, t) = 0.1*y*(x - 4)", "follows the data to the end"))
    simulated = numbers(run("simulate", "a.gpstudio").out)
    np.testing.assert_allclose(simulated[:, 3:], simulated[:, 1:3], atol=1e-3)
    header = run("simulate", "a.gpstudio", "--intervals").out.splitlines()[0]
    assert header.endswith("lower x,upper x,lower y,upper y")
    assert "blows up" in run("simulate", "a.gpstudio", "--size", 1, "--size", 7).err
    _, x, y, _, _, rate = numbers(run("predict", "a.gpstudio", "cycle.csv").out).T
    exec(run("export", "a.gpstudio").out, program := {})
    np.testing.assert_allclose([rate, program["predict_dy_dt"](x, y)], [0.1 * y * (x - 4)] * 2, atol=1e-5)
    assert "own past" in run("forecast", "a.gpstudio", status=1).err
