"""The command that forecasts past the end of the data, and a forecast's errors as text and as JSON."""

import sys
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from gpstudio.cli import options
from gpstudio.cli.console import tell

if TYPE_CHECKING:
    from gpstudio.forecasting.backtest import Backtest, Comparison


def forecast(
    file: options.ProjectFile,
    rows: Annotated[int, Option(metavar="N", help="How many rows past the end of the data.")] = 10,
    intervals: Annotated[bool, Option("--intervals", help="Add the 95% band of each forecast.")] = False,
    scenario: Annotated[
        list[str] | None,
        Option(metavar="TEXT", help='Later values of another column, as in "rate = 5, 4.5, 4". The last one stays.'),
    ] = None,
    refit: Annotated[bool, Option("--refit", help="First fit the constants to all rows, held-out ones too.")] = False,
    size: options.Size = None,
    alternative: options.Alternative = None,
    run_number: options.RunNumber = None,
) -> None:
    """Run a saved model of a column's own past beyond the end of the data, and print the forecast as CSV."""
    from gpstudio.data.writing import write_csv
    from gpstudio.forecasting.backtest import backtest
    from gpstudio.forecasting.scenario import read_scenario
    from gpstudio.model_selection import scoring
    from gpstudio.project.storage import load_project
    from gpstudio.search.constraints.shape_keeper import held_to_shapes

    run = load_project(file).run(run_number)
    models = run.chosen(size, alternative)
    tested = backtest_text(backtest(run.table, run.recipe, models))
    if refit:
        pairs = zip(models, run.equations, strict=True)
        fits = ((scoring.refit(model.tree, one.dataset, on_all_rows=True), one.dataset) for model, one in pairs)
        models = tuple(held_to_shapes(*fit, run.settings.constraints) for fit in fits)
    ahead = run.forecast(models, rows, read_scenario(scenario or ()), with_bands=intervals)
    write_csv(ahead.table, sys.stdout)
    tell("\n".join([tested, *ahead.remarks]))


def backtest_text(test: "Backtest") -> str:
    lines = list(test.remarks)
    for outlook in test.outlooks:
        lines += ["".join(f"  {cell:>10}" for cell in cells) + f"  {title}" for title, *cells in outlook.table]
    return "\n".join(lines)


def backtest_values(test: "Backtest") -> dict[str, Any]:
    def both(errors: "Comparison") -> dict[str, Any]:
        return {"model": asdict(errors.model), "no_change": asdict(errors.no_change)}

    return {
        "rows": len(test.scored),
        "held_out": bool(test.held_out.any()),
        "targets": {
            one.name: {
                "one_step": both(one.one_step_errors),
                "recursive": both(one.recursive_errors),
                "rolling": one.rolling_errors,
            }
            for one in test.outlooks
        },
    }
