"""The result of `gpstudio fit` or `solve`, for a person or for a program."""

import json
import math
from dataclasses import asdict
from typing import Any

from gpstudio.analysis.solutions import root_value
from gpstudio.analysis.uncertainty import Uncertainty, estimate_uncertainty
from gpstudio.cli.console import printable
from gpstudio.data.goals import Equation, seeks_roots
from gpstudio.expression.printer import format_formula, format_number
from gpstudio.project.project import RunRecord
from gpstudio.search.results import Model
from gpstudio.search.scoring import score
from gpstudio.wording import counted


def as_text(run: RunRecord) -> str:
    if not run.models or run.selection().lists_roots:
        return "\n".join(
            [*(f"{run.dataset.target} = {_root(model)}" for model in run.snapshot.front), run.snapshot.reason]
        )
    snapshot, dataset, chosen = run.snapshot, run.dataset, run.model()
    ending = snapshot.ending.value if snapshot.ending else "Stopped"
    is_equation = isinstance(dataset.goal, Equation)
    error, tested = ("Residual", "Fresh") if is_equation else ("RMSE", "Held out")
    lines = [
        f"{ending}: generation {snapshot.generation:,}, {snapshot.elapsed:.1f} s, seed {run.settings.seed}.",
        str(dataset.goal)
        if is_equation
        else f"{counted(dataset.row_count, 'row')}, {dataset.held_out.sum():,} of them held out.",
        "",
        f"  {'Size':>4}  {error:>10}  {tested:>10}  Formula",
    ]
    for model in snapshot.front:
        held_out = f"{model.held_out.rmse:.4g}" if model.held_out else "-"
        lines.append(
            f"{'*' if model == chosen else ' '} {model.complexity:>4}  {model.training.rmse:>10.4g}  {held_out:>10}  "
            + model.short_formula
            + (f"   ({model.flaw})" if model.flaw else "")
        )
    lines += ["", f"{dataset.target} = {chosen.short_formula}", snapshot.reason]
    if chosen.simplified:
        lines.append(f"Simplified: {score(chosen.simplified, dataset).short_formula}")
    uncertainty = estimate_uncertainty(chosen, dataset)
    for constant in uncertainty.constants:
        if constant.stderr is not None and constant.interval:
            value, low, high = (format_number(v, chosen.digits + 1) for v in (constant.value, *constant.interval))
            lines.append(f"  {value} ± {format_number(constant.stderr, 2)}   (from {low} to {high})")
    if uncertainty.constants:
        lines.append(uncertainty.explanation)
    if isinstance(dataset.goal, str):
        lines.append(f"{dataset.target} is the {dataset.labels[dataset.target]}. Errors compare with the data itself.")
    columns = () if is_equation else dataset.inputs if dataset.goal else dataset.labels
    lines += [f"{name} is the column “{dataset.labels[name]}”." for name in columns if name != dataset.labels[name]]
    return printable("\n".join(lines))


def as_json(run: RunRecord) -> str:
    snapshot, dataset, chosen = run.snapshot, run.dataset, run.model() if run.models else None
    recommended = chosen and _model(chosen) | _constants(estimate_uncertainty(chosen, dataset))
    columns = {column.label: column.identifier for column in run.table.columns}
    result = {
        "rows": dataset.row_count,
        "held_out_rows": int(dataset.held_out.sum()),
        "columns": columns | {label: identifier for identifier, label in dataset.labels.items()},
        "target": dataset.target,
        "inputs": dataset.inputs,
        "model": recommended,
        "reason": snapshot.reason,
        "front": [recommended if model == chosen else _model(model) for model in snapshot.front],
        "ending": snapshot.ending and snapshot.ending.name.lower(),
        "generation": snapshot.generation,
        "elapsed": snapshot.elapsed,
        "seed": run.settings.seed,
        "notes": [str(note) for note in (*run.table.notes, *dataset.notes)],
    }
    return json.dumps(_strict(result | _verdict(run, chosen)), allow_nan=False)


def _verdict(run: RunRecord, chosen: Model | None) -> dict[str, Any]:
    if not isinstance(run.recipe.goal, Equation):
        return {}
    snapshot = run.snapshot
    verdict: dict[str, Any] = {"exact": bool(snapshot.is_exact), "residual": chosen and chosen.largest_residual}
    if seeks_roots(run.recipe.goal):
        roots = snapshot.front if run.settings.method == "auto" else [run.model()] if snapshot.is_exact else []
        verdict["roots"] = [root_value(root.tree) for root in roots]
    return verdict


def _root(model: Model) -> str:
    value = format_number(root_value(model.tree))
    return model.formula + (f" = {value}" if model.complexity > 1 or model.formula == "pi" else "")


def _model(model: Model) -> dict[str, Any]:
    return {
        "formula": model.formula,
        "complexity": model.complexity,
        "loss": model.loss,
        "training": asdict(model.training),
        "held_out": model.held_out and asdict(model.held_out),
        "flaw": model.flaw,
    } | ({"simplified": format_formula(model.simplified)} if model.simplified else {})


def _constants(uncertainty: Uncertainty) -> dict[str, Any]:
    constants = {
        constant.name: {"value": constant.value, "stderr": constant.stderr, "interval": constant.interval}
        for constant in uncertainty.constants
    }
    return {"constants": constants, "intervals": uncertainty.explanation}


def _strict(value: Any) -> Any:
    """JSON has no infinity or NaN, so they become null."""
    if isinstance(value, dict):
        return {key: _strict(part) for key, part in value.items()}
    if isinstance(value, list | tuple):
        return [_strict(part) for part in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value
