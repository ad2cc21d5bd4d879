import io

import numpy as np
import pytest

from gpstudio.task.examples import EXAMPLES
from tests.cli.test_commands import run, strict_json, write_table  # noqa: F401

BRIEFLY = ("--jobs", 1, "--generations", 4, "--save", "a.gpstudio")


def numbers(text):
    return np.loadtxt(io.StringIO(text), delimiter=",", skiprows=1, ndmin=2)


def test_prices_are_forecast_better_than_by_no_change(run):  # noqa: F811
    result = strict_json(
        run("fit", EXAMPLES[0].path, "--target", "GD = f(lag(GD, 1), lag(GD, 2))", *BRIEFLY, "--json").out
    )
    test = result["forecast"]
    assert (test["held_out"], test["rows"]) == (True, result["held_out_rows"])
    one_step = test["targets"]["GD"]["one_step"]
    assert one_step["model"]["rmse"] == pytest.approx(result["model"]["held_out"]["rmse"])
    assert one_step["model"]["rmse"] < one_step["no_change"]["rmse"] / 2

    printed = run("forecast", "a.gpstudio", "--rows", 2)
    assert [line.split(",")[0] for line in printed.out.splitlines()[1:]] == ["1989-01-01", "1989-04-01"]
    assert "Forecast of GD" in printed.err
    assert "differential equations" in run("simulate", "a.gpstudio", status=1).err
