"""The result of a whole run: each equation's summary, and how well its models simulate or forecast."""

import json
import math
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from gpstudio.analysis.forecasting import Backtest, Comparison, backtest
from gpstudio.analysis.metrics import Metrics
from gpstudio.cli import summary
from gpstudio.cli.console import printable
from gpstudio.data.dynamics import can_forecast, can_simulate
from gpstudio.data.lines.writing import spelled
from gpstudio.errors import InputError
from gpstudio.project.project import RunRecord

if TYPE_CHECKING:
    from gpstudio.analysis.simulation import Simulation


def as_text(run: RunRecord) -> str:
    parts = [summary.as_text(equation) for equation in run.equations]
    if run.others:
        lines = (f"  {spelled(run.recipe, one.recipe.target)} = {one.model().short_formula}" for one in run.equations)
        parts.append("\n".join(["The system:", *lines]))
    try:
        if can_simulate(run.recipe):
            parts.append(simulation_text(_simulated(run)))
        elif can_forecast(run.recipe):
            parts.append(backtest_text(backtest(run.table, run.recipe, run.chosen())))
    except InputError as error:
        parts.append(str(error))
    return printable("\n\n".join(parts))


def as_json(run: RunRecord) -> str:
    """The first equation's keys stand at the top."""
    equations = [json.loads(summary.as_json(equation)) for equation in run.equations]
    result = equations[0] | ({"equations": equations} if run.others else {})
    try:
        if can_simulate(run.recipe):
            result["simulation"] = _simulation_values(_simulated(run))
        elif can_forecast(run.recipe):
            result["forecast"] = _backtest_values(backtest(run.table, run.recipe, run.chosen()))
    except InputError as error:
        result["notes"] = [*result["notes"], str(error)]
    return json.dumps(result, allow_nan=False)


def simulation_text(simulation: "Simulation") -> str:
    rows = (f"  {_figure(one.errors.rmse)}  {_figure(one.errors.r2)}  {one.name}" for one in simulation.tracks)
    lines = [*simulation.remarks, simulation.failure, f"  {'RMSE':>10}  {'R²':>10}  State", *rows]
    return "\n".join(filter(None, lines))


def backtest_text(test: Backtest) -> str:
    lines = [*test.remarks, f"  {'Model':>10}  {'No change':>10}  Forecast"]
    for name, errors in test.comparisons.items():
        lines.append(f"  {_figure(errors.model.rmse)}  {_figure(errors.no_change.rmse)}  {name}")
    return "\n".join(lines)


def _figure(value: float | None) -> str:
    return f"{value:>10.4g}" if value is not None and math.isfinite(value) else f"{'undefined':>10}"


def _simulated(run: RunRecord) -> "Simulation":
    from gpstudio.analysis.simulation import simulate  # SciPy's integrators are slow to import

    return simulate(run.table, run.recipe, run.chosen())


def _simulation_values(simulation: "Simulation") -> dict[str, Any]:
    return {
        "states": {track.name: _errors(track.errors) for track in simulation.tracks},
        "failure": simulation.failure or None,
        "remarks": simulation.remarks,
    }


def _backtest_values(test: Backtest) -> dict[str, Any]:
    def both(errors: Comparison) -> dict[str, Any]:
        return {"model": _errors(errors.model), "no_change": _errors(errors.no_change)}

    return {
        "rows": len(test.scored),
        "held_out": bool(test.held_out.any()),
        "targets": {
            one.name: {"one_step": both(one.one_step_errors), "recursive": both(one.recursive_errors)}
            for one in test.outlooks
        },
    }


def _errors(metrics: Metrics) -> dict[str, float | None]:
    return {name: None if value is None or math.isinf(value) else value for name, value in asdict(metrics).items()}
