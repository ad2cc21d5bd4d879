"""The command that runs saved differential equations forwards in time."""

import sys
from typing import Annotated

from typer import Option

from gpstudio.cli import options
from gpstudio.cli.console import tell


def simulate(
    file: options.ProjectFile,
    intervals: Annotated[bool, Option("--intervals", help="Add the 95% band of each state.")] = False,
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
    write_csv(result.table_with_intervals if intervals else result.table, sys.stdout)
    tell(simulation_text(result))
