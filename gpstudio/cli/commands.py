"""The commands and their options."""

import io
import os
import sys
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Option

from gpstudio import __version__
from gpstudio.cli import options
from gpstudio.cli.console import tell
from gpstudio.errors import InputError
from gpstudio.export.formats import FORMATS

app = typer.Typer(
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
    subcommand_metavar="[FILE] | COMMAND [ARGS]...",
)


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")
    arguments = sys.argv[1:]
    commands = {command.name for command in app.registered_commands}
    if not arguments or not (arguments[0] in commands or arguments[0].startswith("-")):
        if arguments and not Path(arguments[0]).exists():
            tell(f"There is no file or command named {arguments[0]}. See gpstudio --help.")
            sys.exit(2)
        arguments.insert(0, "open")
    try:
        app(arguments, prog_name="gpstudio")
    except InputError as error:
        tell(str(error))
        sys.exit(1)


def _show_version(asked: bool) -> None:
    if asked:
        print(f"GP Studio {__version__}")
        raise typer.Exit


@app.callback()
def gpstudio(
    version: Annotated[
        bool, Option("--version", callback=_show_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Find the equation behind a table of data. With no command, open the window, with a table or project if given."""


@app.command("open", hidden=True)
def open_window(file: Annotated[Path | None, Argument()] = None) -> None:
    """Open the window."""
    if sys.platform == "linux" and not any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))):
        raise InputError("There is no display to open the window on. For the command line, see gpstudio --help.")
    try:
        from gpstudio.ui.app import main as show_window
    except ImportError as error:
        raise InputError(f"The window needs a system library that is missing ({error}). See docs/install.md.") from None
    raise typer.Exit(show_window(file))


@app.command("fit")
@options.with_import_options
def fit(
    file: Annotated[Path, Argument(metavar="FILE", help="A table, or a project whose search to continue.")],
    target: Annotated[
        str | None, Option(metavar="COLUMN", help="What to explain. [default: last numeric column]")
    ] = None,
    inputs: Annotated[
        list[str] | None, Option("--input", metavar="COLUMN", help="Use only this input; repeat it for more.")
    ] = None,
    method: Annotated[str | None, Option(metavar="NAME", help="auto, gp-de or koza. [default: auto]")] = None,
    functions: Annotated[str | None, Option(metavar="add,mul,...", help="What formulas may use.")] = None,
    time: Annotated[
        float | None, Option(metavar="SECONDS", help="Time limit. [default: 30, or none with --generations]")
    ] = None,
    generations: Annotated[int | None, Option(metavar="N", help="Stop after this many generations.")] = None,
    stall_limit: Annotated[int | None, Option(metavar="N", help="Stop after this many without progress.")] = None,
    seed: Annotated[int | None, Option(metavar="N", help="Starts the random choices. [default: 0]")] = None,
    jobs: Annotated[int | None, Option(metavar="N", help="Cores to search on. [default: all]")] = None,
    holdout: Annotated[
        float | None, Option(metavar="FRACTION", help="Share of rows kept for testing. [default: 0.2 from 30 rows]")
    ] = None,
    assignments: Annotated[
        list[str] | None, Option("--set", metavar="NAME=VALUE", help="Any setting, such as gp.population=512.")
    ] = None,
    save: Annotated[Path | None, Option(metavar="NAME.gpstudio", help="Save the project here.")] = None,
    as_json: Annotated[bool, Option("--json", help="Print the result as one JSON object.")] = False,
    **import_options: Any,
) -> None:
    """Search for an equation, or continue a saved search. Ctrl-C prints and saves the best so far."""
    from gpstudio.cli import fitting, question
    from gpstudio.data.recipe import default_recipe
    from gpstudio.project.project import Project
    from gpstudio.project.storage import is_project_file, load_project
    from gpstudio.search.settings import Limits

    limits = Limits.asked_for(time, generations, stall_limit, jobs)
    destination = fitting.checked_destination(save)
    if is_project_file(file):
        project = load_project(file)
        destination = destination or fitting.checked_destination(file)
        if project.runs:
            project.recipe, project.settings = project.run().recipe, project.run().settings
    else:
        table = options.read_with_notes(file, import_options)
        project = Project(table, default_recipe(table, target, holdout))
    project.recipe = question.changed_recipe(project.table, project.recipe, target, inputs, holdout)
    project.settings = question.changed_settings(project.settings, method, functions, seed, assignments or [])
    project.limits = limits
    raise typer.Exit(fitting.fit(project, destination, as_json))


@app.command("export", short_help="Write a saved model as a program, workbook or report.")
def export(
    file: options.ProjectFile,
    format_name: Annotated[str, Option("--format", metavar="NAME", help=f"One of {', '.join(FORMATS)}.")] = "python",
    everything: Annotated[bool, Option("--all", help="Export every model of the run.")] = False,
    size: options.Size = None,
    run_number: options.RunNumber = None,
    output: Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write to a file.")] = None,
) -> None:
    """Write a saved model as a program, a workbook or a report, to standard output."""
    from gpstudio.project.storage import is_project_file, load_project

    if (chosen := FORMATS.get(format_name.lower())) is None:
        raise InputError(f"There is no format named {format_name}. Choose from: {', '.join(FORMATS)}.")
    if output and is_project_file(output):
        raise InputError(f"{output.name} is a project's name. Give the export one that ends in {chosen.suffix}.")
    run = load_project(file).run(run_number)
    selection = run.selection(run.model(size), everything)
    if output:
        chosen.save(selection, output)
    elif sys.stdout.isatty() and not chosen.copyable:
        raise InputError(f"This format is for a file. Add --output NAME{chosen.suffix}.")
    else:
        sys.stdout.buffer.write(chosen.encoded(selection))


@app.command("predict", short_help="Apply a saved model to a table.")
@options.with_import_options
def predict(
    project_file: options.ProjectFile,
    file: options.TableFile,
    size: options.Size = None,
    run_number: options.RunNumber = None,
    **import_options: Any,
) -> None:
    """Apply a saved model to a table, and print it as CSV with the prediction last."""
    from gpstudio.data.writing import write_csv
    from gpstudio.project import prediction
    from gpstudio.project.storage import load_project

    run = load_project(project_file).run(run_number)
    result = prediction.predict(run, run.model(size), options.read_with_notes(file, import_options))
    write_csv(result.table, sys.stdout)
    for caution in result.cautions:
        tell(caution)


@app.command("read")
@options.with_import_options
def read(
    file: options.TableFile,
    **import_options: Any,
) -> None:
    """Print a table as it was understood, as plain CSV."""
    from gpstudio.data.writing import write_csv
    from gpstudio.project.storage import is_project_file, load_project

    table = load_project(file).table if is_project_file(file) else options.read_with_notes(file, import_options)
    write_csv(table, sys.stdout)
