"""The commands that run a saved model forwards in time."""

import sys
from typing import Annotated

from typer import Option

from gpstudio.cli import options
from gpstudio.cli.console import tell


def simulate(
    file: options.ProjectFile,
    size: options.Size = None,
    alternative: options.Alternative = None,
    run_number: options.RunNumber = None,
) -> None:
    """Run saved differential equations from the first row, and print the data and the simulation as CSV."""
    from gpstudio.cli.text_result import simulation_text
    from gpstudio.data.writing import write_csv
    from gpstudio.project.storage import load_project

    run = load_project(file).run(run_number)
    result = run.simulated(run.chosen(size, alternative))
    write_csv(result.table, sys.stdout)
    tell(simulation_text(result))


def forecast(
    file: options.ProjectFile,
    rows: Annotated[int, Option(metavar="N", help="How many rows past the end of the data.")] = 10,
    size: options.Size = None,
    alternative: options.Alternative = None,
    run_number: options.RunNumber = None,
) -> None:
    """Run a saved model of a column's own past beyond the end of the data, and print the forecast as CSV."""
    from gpstudio.cli.text_result import backtest_text
    from gpstudio.data.writing import write_csv
    from gpstudio.dynamics import forecasting
    from gpstudio.project.storage import load_project

    run = load_project(file).run(run_number)
    models = run.chosen(size, alternative)
    write_csv(forecasting.forecast(run.table, run.recipe, models, rows), sys.stdout)
    tell(backtest_text(forecasting.backtest(run.table, run.recipe, models)))
