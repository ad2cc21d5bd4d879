"""`gpstudio groups`."""

import sys

from gpstudio.cli import options
from gpstudio.errors import InputError


def print_table(
    project_file: options.ProjectFile,
    size: options.Size = None,
    alternative: options.Alternative = None,
    run_number: options.RunNumber = None,
) -> None:
    """Print a CSV row for each group, with its constants last. Fit that table to find the law that one follows."""
    from gpstudio.analysis.constants_by_group import constants_by_group
    from gpstudio.data.writing import write_csv
    from gpstudio.project.storage import load_project
    from gpstudio.task.preparing import prepare

    run = load_project(project_file).run(run_number)
    model, dataset = run.chosen(size, alternative)[0], run.equations[0].dataset
    if (found := constants_by_group(model, dataset, prepare(run.table, run.recipe).table)) is None:
        raise InputError("The model has no constants by group. Fit one with --group, or with brackets in a line.")
    write_csv(found.table, sys.stdout)
