"""What a model's predictions rest on: which inputs, in what way, and which parts of its tree."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.analysis.ranges import training_ranges, training_rows
from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.tree import Constant, Node, Path, subtree, walk_with_paths, with_subtree
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset

_SAMPLE_ROWS = 2048
_MARGIN = 0.25  # of the training range, by which a response curve runs past each end


@dataclass(frozen=True, eq=False)
class Response:
    """The model along one input, with the others held still."""

    columns: dict[str, FloatArray]  # the points, which `Uncertainty.bands` accepts too
    x: FloatArray
    y: FloatArray
    training_range: tuple[float, float]


def input_importance(model: Model, dataset: Dataset) -> dict[str, float]:
    """For each input used, its share of how far the predictions move when one input is shuffled. Largest first."""
    columns, observed = training_rows(model, dataset, _SAMPLE_ROWS)
    # A small table is repeated, so that it meets many shuffles.
    repeats = max(_SAMPLE_ROWS // len(observed), 1)
    columns, count = {name: np.tile(values, repeats) for name, values in columns.items()}, repeats * len(observed)
    predicted = evaluate(model.tree, columns, count)
    order = np.random.default_rng(0).permutation(count)
    moves = {
        name: _distance(evaluate(model.tree, columns | {name: values[order]}, count), predicted)
        for name, values in columns.items()
    }
    total = sum(moves.values()) or 1.0
    return {name: moves[name] / total for name in sorted(moves, key=moves.__getitem__, reverse=True)}


def typical_inputs(model: Model, dataset: Dataset) -> dict[str, float]:
    """The median of each input used, as a value that occurs, so that a 0-or-1 column stays 0 or 1."""
    return {name: _median(values) for name, values in training_rows(model, dataset)[0].items()}


def response_curve(
    model: Model, dataset: Dataset, name: str, held: Mapping[str, float] | None = None, points: int = 301
) -> Response:
    """`name` is an input that the model uses. The others stand at `held`, or else at their typical values."""
    low, high = training_ranges(model, dataset)[name]
    margin = _MARGIN * (high - low or abs(high) or 1.0)
    x = np.linspace(low - margin, high + margin, points)
    still = typical_inputs(model, dataset) | dict(held or {})
    columns = {other: np.full(points, float(value)) for other, value in still.items()} | {name: x}
    return Response(columns, x, evaluate(model.tree, columns, points), (low, high))


def node_impacts(model: Model, dataset: Dataset) -> dict[Path, float]:
    """For every node, from 0 to 1, how far the predictions move without it, against their own spread.

    A part that varies is replaced by its median. A constant is replaced by 0 or by 1, whichever matters less.
    """
    tree = model.tree
    columns, observed = training_rows(model, dataset, _SAMPLE_ROWS)
    predicted = evaluate(tree, columns, len(observed))
    spread = _distance(np.full(len(observed), _median(predicted)), predicted) or abs(_median(predicted)) or 1.0

    def impact(path: Path, node: Node) -> float:
        stand_ins = (0.0, 1.0) if isinstance(node, Constant) else (_median(evaluate(node, columns, len(observed))),)
        changed = (evaluate(with_subtree(tree, path, Constant(value)), columns, len(observed)) for value in stand_ins)
        return min(1.0, *(_distance(values, predicted) / spread for values in changed))

    return {path: impact(path, node) for path, node in walk_with_paths(tree)}


def typical_value(model: Model, path: Path, dataset: Dataset) -> float:
    """The median of one part of a model on the rows that it was fitted on."""
    columns, observed = training_rows(model, dataset, _SAMPLE_ROWS)
    return _median(evaluate(subtree(model.tree, path), columns, len(observed)))


def _median(values: FloatArray) -> float:
    defined = values[np.isfinite(values)]
    return float(np.quantile(defined, 0.5, method="lower")) if len(defined) else 0.0


def _distance(changed: FloatArray, predicted: FloatArray) -> float:
    """The root mean square change. No row counts for more than the model's whole range, as an undefined one does."""
    defined = np.isfinite(predicted)
    if not defined.any():
        return 0.0
    changed, predicted = changed[defined], predicted[defined]
    with np.errstate(over="ignore"):
        reach = float(np.ptp(predicted)) or abs(float(predicted[0])) or 1.0
        distance = root_mean_square(np.fmin(np.abs(changed - predicted), reach))
    return distance if math.isfinite(distance) else 0.0
