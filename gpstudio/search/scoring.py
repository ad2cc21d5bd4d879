"""From a tree to a scored model."""

import math
from dataclasses import replace

import numpy as np

from gpstudio.analysis.digits import digits_to_show
from gpstudio.analysis.flaws import has_pole_among
from gpstudio.analysis.metrics import measure
from gpstudio.data.dataset import Dataset
from gpstudio.errors import InputError
from gpstudio.expression.tree import Constant, Node, Path, subtree, variables, with_subtree
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.evaluation import evaluate
from gpstudio.kernels.fitting import fit_tree
from gpstudio.kernels.polish import Effort
from gpstudio.problem.questions import question_of
from gpstudio.problem.regression import SAMPLE_ROWS
from gpstudio.search.results import Model

# A fit this close has shown that its poles are the data's own.
_NEARLY_EXACT_R2 = 1 - 1e-10
_GLOBAL_SEARCH_ROWS = 256


def score(tree: Node, dataset: Dataset, on_all_rows: bool = False) -> Model:
    """Measure the tree as it stands. With `on_all_rows`, the held-out rows count as training rows."""
    _check_columns(tree, dataset)
    question = question_of(dataset)
    predicted, observed = question.predicted(tree), question.observed
    holds_out = not on_all_rows and bool(dataset.held_out.any())
    is_training = ~dataset.held_out if holds_out else slice(None)
    training = measure(predicted[is_training], observed[is_training])
    held_out = measure(predicted[dataset.held_out], observed[dataset.held_out]) if holds_out else None

    values = evaluate(tree, dataset.columns, dataset.row_count) if dataset.goal else predicted
    defined = np.flatnonzero(np.isfinite(values))
    probed = defined[:: math.ceil(len(defined) / SAMPLE_ROWS) or 1]
    columns = {name: dataset.columns[name][probed] for name in variables(tree)}
    flaw = None
    if undefined := dataset.row_count - len(defined):
        flaw = f"It is undefined on {undefined:,} of the {dataset.row_count:,} rows."
    elif training.r2 is not None and training.r2 < _NEARLY_EXACT_R2 and has_pole_among(tree, columns, values[probed]):
        flaw = "It has a pole among the data: between rows, it shoots far outside their range."
    error = training.rmse if math.isfinite(training.rmse) else 0.0
    digits = digits_to_show(tree, columns, values[probed], error) if len(probed) else 17
    return Model(tree, training, held_out, digits, flaw, on_all_rows and bool(dataset.held_out.any()))


def refit(tree: Node, dataset: Dataset, on_all_rows: bool = False) -> Model:
    """Fit the free constants and score the result. Values far from the right ones do no harm."""
    _check_columns(tree, dataset)
    if dataset.goal == "derivative":
        raise InputError("A derivative's constants come from the fit of the data itself, and cannot be refitted alone.")
    used = dataset if dataset.goal else replace(dataset, inputs=variables(tree))
    problem = question_of(used).problem(with_held_out=on_all_rows)
    few = problem.thinned(_GLOBAL_SEARCH_ROWS)
    evolution = Evolution(40, 60, 0.9, 0.5, 0.9, 15, few.exact_loss, np.zeros(1, np.bool_))
    afresh = fit_tree(tree, few.names, few.rows, Effort(40, 1e-4, few.exact_loss), evolution).tree
    nearby, distant = problem.sample.fit(tree, steps=200), problem.sample.fit(afresh, steps=200)
    # The constants that the user sees keep their meaning unless others are clearly better.
    best = distant if distant.error < 0.98 * nearby.error - problem.exact_loss else nearby
    fitted = problem.fit(best.tree, steps=10).tree
    return score(question_of(used).answer(fitted) or fitted, dataset, on_all_rows)


def undo_snap(model: Model, path: Path, dataset: Dataset) -> Model:
    """Free the snapped constant at a path, and refit."""
    snapped = subtree(model.tree, path)
    assert isinstance(snapped, Constant)
    start = snapped.value if snapped.estimate is None else snapped.estimate
    return refit(with_subtree(model.tree, path, Constant(start)), dataset, model.fitted_on_all_rows)


def _check_columns(tree: Node, dataset: Dataset) -> None:
    for name in variables(tree):
        if name not in dataset.inputs:
            raise InputError(f"The formula uses {dataset.labels.get(name, name)}, which is not one of the inputs.")
