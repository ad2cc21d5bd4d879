"""The command that forecasts past the end of the data."""

import sys
from typing import Annotated

from typer import Option

from gpstudio.cli import options
from gpstudio.cli.console import tell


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
    from gpstudio.forecasting import recursion
    from gpstudio.project.storage import load_project

    run = load_project(file).run(run_number)
    models = run.chosen(size, alternative)
    write_csv(recursion.forecast(run.table, run.recipe, models, rows), sys.stdout)
    tell(backtest_text(recursion.backtest(run.table, run.recipe, models)))
