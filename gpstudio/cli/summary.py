"""The result of `gpstudio fit` or `solve`, for a person or for a program."""

import json
import math
from dataclasses import asdict
from typing import Any

from gpstudio.analysis.classes import ClassScores, has_classes, judge_classes
from gpstudio.analysis.solutions import root_value
from gpstudio.analysis.uncertainty import ConstantEstimate, Uncertainty, estimate_uncertainty
from gpstudio.cli.console import printable
from gpstudio.data.choices.goals import Equation, seeks_roots
from gpstudio.data.choices.terms import error_name
from gpstudio.data.lines.writing import line_of
from gpstudio.expression.printer import format_formula, format_number
from gpstudio.expression.target_line import constant_names, with_constant_names
from gpstudio.project.project import RunRecord
from gpstudio.search.results import Model
from gpstudio.search.scoring import score
from gpstudio.wording import counted

_FALSE_POSITIVE_RATES = (0.01, 0.05, 0.1, 0.25)  # at which the text reads the ROC curve


def as_text(run: RunRecord) -> str:
    if not run.models or run.selection().lists_roots:
        return "\n".join(
            [*(f"{run.dataset.target} = {_root(model)}" for model in run.snapshot.front), run.snapshot.reason]
        )
    snapshot, dataset, chosen = run.snapshot, run.dataset, run.model()
    ending = snapshot.ending.value if snapshot.ending else "Stopped"
    is_equation = isinstance(dataset.goal, Equation)
    error, tested = error_name(dataset), "Fresh" if is_equation else "Held out"
    width = max(len(error), 10)
    lines = [
        f"{ending}: generation {snapshot.generation:,}, {snapshot.elapsed:.1f} s, seed {run.settings.seed}.",
        str(dataset.goal)
        if is_equation
        else f"{counted(dataset.row_count, 'row')}, {dataset.held_out.sum():,} of them held out.",
        "",
        f"  {'Size':>4}  {error:>{width}}  {tested:>10}  Formula",
    ]
    for model in snapshot.front:
        held_out = f"{model.held_out.error:.4g}" if model.held_out else "-"
        lines.append(
            f"{'*' if model == chosen else ' '} {model.complexity:>4}  {model.training.error:>{width}.4g}  "
            + f"{held_out:>10}  "
            + model.short_formula
            + (f"   ({model.flaw})" if model.flaw else "")
        )
    lines += ["", f"{dataset.target} = {chosen.short_formula}"]
    if names := constant_names(chosen.tree):
        lines.append(f"{' ' * len(dataset.target)} = {format_formula(with_constant_names(chosen.tree), chosen.digits)}")
    lines.append(snapshot.reason)
    if chosen.simplified:
        lines.append(f"Simplified: {score(chosen.simplified, dataset).short_formula}")
    uncertainty = estimate_uncertainty(chosen, dataset, run.settings.constraints.named_units)
    for constant in uncertainty.constants:
        if constant.name in names:
            lines.append(f"  {constant.name} = {_estimate(constant, chosen.digits + 1)}")
        elif constant.interval or constant.unit_suffix:
            lines.append(f"  {_estimate(constant, chosen.digits + 1)}")
    if uncertainty.constants:
        lines.append(uncertainty.explanation)
    if has_classes(dataset):
        lines += ["", *_class_table(*judge_classes(chosen, dataset))]
    if isinstance(dataset.goal, str):
        lines.append(f"{dataset.target} is the {dataset.labels[dataset.target]}. Errors compare with the data itself.")
    columns = () if is_equation else dataset.inputs if dataset.goal else dataset.labels
    lines += [f"{name} is the column “{dataset.labels[name]}”." for name in columns if name != dataset.labels[name]]
    return printable("\n".join(lines))


def as_json(run: RunRecord) -> str:
    snapshot, dataset, chosen = run.snapshot, run.dataset, run.model() if run.models else None
    recommended = chosen and _model(chosen, run, is_chosen=True)
    columns = {column.label: column.identifier for column in run.table.columns}
    result = {
        "rows": dataset.row_count,
        "held_out_rows": int(dataset.held_out.sum()),
        "columns": columns | {label: identifier for identifier, label in dataset.labels.items()},
        "target": dataset.target,
        "inputs": dataset.inputs,
        "line": None if dataset.goal else line_of(run.recipe),
        "units": dict(dataset.units),
        "loss": dataset.loss,
        "error_name": error_name(dataset),
        "model": recommended,
        "reason": snapshot.reason,
        "front": [recommended if model == chosen else _model(model, run) for model in snapshot.front],
        "ending": snapshot.ending and snapshot.ending.name.lower(),
        "generation": snapshot.generation,
        "elapsed": snapshot.elapsed,
        "seed": run.settings.seed,
        "notes": [str(note) for note in (*run.table.notes, *dataset.notes)],
    }
    return json.dumps(_strict(result | _verdict(run, chosen)), allow_nan=False)


def _estimate(constant: ConstantEstimate, digits: int) -> str:
    if constant.stderr is None or constant.interval is None:
        return f"{format_number(constant.value, digits)}{constant.unit_suffix}   (no standard error)"
    value, low, high = (format_number(number, digits) for number in (constant.value, *constant.interval))
    return f"{value} ± {format_number(constant.stderr, 2)}{constant.unit_suffix}   (from {low} to {high})"


def _class_table(training: ClassScores, held_out: ClassScores | None) -> list[str]:
    def cells(scores: ClassScores) -> list[str]:
        figures = (scores.accuracy, scores.baseline, scores.auc, *map(scores.found_at, _FALSE_POSITIVE_RATES))
        return ["-" if figure is None else f"{figure:.3f}" for figure in figures]

    titles = ["Accuracy", "  of always the commoner class", "Area under the ROC curve"]
    titles += [f"  true positives at {rate:.0%} false" for rate in _FALSE_POSITIVE_RATES]
    columns = [["Training", *cells(training)], *([["Held out", *cells(held_out)]] if held_out else [])]
    rows = zip(["", *titles], *columns, strict=True)
    return [f"  {title:<32}" + "".join(f"{cell:>10}" for cell in row) for title, *row in rows]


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


def _model(model: Model, run: RunRecord, is_chosen: bool = False) -> dict[str, Any]:
    dataset = run.dataset
    result: dict[str, Any] = {
        "formula": model.formula,
        "complexity": model.complexity,
        "loss": model.loss,
        "training": asdict(model.training),
        "held_out": model.held_out and asdict(model.held_out),
        "flaw": model.flaw,
    }
    if constant_names(model.tree):
        result["by_name"] = format_formula(with_constant_names(model.tree))
    if model.simplified:
        result["simplified"] = format_formula(model.simplified)
    if is_chosen or constant_names(model.tree):
        result |= _constants(estimate_uncertainty(model, dataset, run.settings.constraints.named_units))
    if has_classes(dataset):
        for rows, scores in zip(("training", "held_out"), judge_classes(model, dataset), strict=True):
            if scores:
                result[rows] |= _classes(scores, with_curve=is_chosen)
    return result


def _classes(scores: ClassScores, with_curve: bool) -> dict[str, Any]:
    roc = scores.roc and {"false_positive_rate": scores.roc[0].tolist(), "true_positive_rate": scores.roc[1].tolist()}
    return {"accuracy": scores.accuracy, "auc": scores.auc} | ({"roc": roc} if with_curve else {})


def _constants(uncertainty: Uncertainty) -> dict[str, Any]:
    constants = {
        constant.name: {
            "value": constant.value,
            "stderr": constant.stderr,
            "interval": constant.interval,
            "unit": constant.unit,
        }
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
