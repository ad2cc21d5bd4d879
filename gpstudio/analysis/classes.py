"""How well a formula for the chance of a class tells two classes apart."""

from dataclasses import dataclass

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.task.dataset import Dataset

_MOST_CORNERS = 500  # of a curve that is handed out; the area is that of the whole one


@dataclass(frozen=True, eq=False)
class ClassScores:
    """Rows count by their weights. One on which the formula is undefined counts against it."""

    accuracy: float  # of choosing the likelier class
    baseline: float  # the accuracy of always choosing the commoner class of these rows
    auc: float | None  # the area under the ROC curve; None, like the curve, unless both classes occur
    roc: tuple[FloatArray, FloatArray] | None  # false and true positive rates, from (0, 0) to (1, 1)

    def found_at(self, false_positive_rate: float) -> float | None:
        """The best true positive rate of any threshold that stays within this false one."""
        return self.roc and float(self.roc[1][self.roc[0] <= false_positive_rate].max())


def judge_classes(model: Model, dataset: Dataset) -> tuple[ClassScores, ClassScores | None]:
    """On the training rows, and on the held-out ones if there are any."""
    from gpstudio.kernels.evaluation import evaluate

    chances = evaluate(model.tree, dataset.columns, dataset.row_count)
    is_positive = dataset.columns[dataset.target] == 1
    weights = np.ones(dataset.row_count) if dataset.weights is None else dataset.weights

    def on(rows: BoolArray) -> ClassScores:
        return class_scores(chances[rows], is_positive[rows], weights[rows])

    held_out = dataset.held_out & (not model.fitted_on_all_rows)
    return on(~held_out), on(held_out) if held_out.any() else None


def class_scores(chances: FloatArray, is_positive: BoolArray, weights: FloatArray) -> ClassScores:
    chances = np.where(np.isnan(chances), np.where(is_positive, -np.inf, np.inf), chances)
    accuracy = float(np.average((chances > 0.5) == is_positive, weights=weights))
    share = float(np.average(is_positive, weights=weights))
    baseline = max(share, 1 - share)
    if is_positive.all() or not is_positive.any():
        return ClassScores(accuracy, baseline, None, None)
    # Rows of one chance pass a threshold together, which makes a sloping step.
    _, level = np.unique(-chances, return_inverse=True)
    false, true = (np.cumsum(np.bincount(level + 1, weights * rows)) for rows in (~is_positive, is_positive))
    false, true = false / false[-1], true / true[-1]
    auc = float(np.diff(false) @ (true[1:] + true[:-1]) / 2)
    is_on_a_straight = (false[:-2] == false[2:]) | (true[:-2] == true[2:])
    corners = np.flatnonzero(np.concatenate([[True], ~is_on_a_straight, [True]]))
    shown = corners[np.unique(np.linspace(0, len(corners) - 1, _MOST_CORNERS).round().astype(int))]
    return ClassScores(accuracy, baseline, auc, (false[shown], true[shown]))
