"""The whole search again on each fold, from the table's preparation to the recommendation."""

from collections.abc import Hashable
from concurrent.futures import ThreadPoolExecutor, as_completed

import numpy as np

from gpstudio.analysis.baseline import linear_baseline
from gpstudio.analysis.classes import class_scores
from gpstudio.analysis.metrics import Observations
from gpstudio.analysis.model import Model
from gpstudio.analysis.validation import FoldResult, Scores, Validation
from gpstudio.arrays import FloatArray
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.form import form_key, form_text
from gpstudio.expression.tree import variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.control import Control
from gpstudio.search.run import Run, available_cores
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.dataset import Dataset
from gpstudio.task.folds import folds_of
from gpstudio.task.gaps import before_fills, source_of
from gpstudio.task.preparing import build_dataset
from gpstudio.task.recipe import Recipe


class CrossValidation:
    def __init__(self, table: Table, recipe: Recipe, settings: SearchSettings, count: int) -> None:
        """Raises InputError if there cannot be such folds."""
        self._table, self._recipe, self._settings = table, recipe, settings
        self._scheme, self._folds = folds_of(table, recipe, count)
        self.count, self.finished = count, 0  # any thread may read these

    def run(self, limits: Limits, control: Control | None = None) -> Validation | None:
        """Each fold has the whole of the limits but for the cores, which they share. None if it was stopped.

        The folds know nothing of each other, so their order and the number of cores change nothing.
        """
        control, cores = control or Control(), limits.jobs or available_cores()
        at_once = 1 if limits.cluster else min(cores, self.count)  # one search can fill a cluster
        own_limits = limits.changed(jobs=cores // at_once)
        with ThreadPoolExecutor(at_once, "gpstudio-fold") as pool:
            futures = [pool.submit(self._searched, number, own_limits, control) for number in range(self.count)]
            try:
                for future in as_completed(futures):
                    future.result()
                    self.finished += 1
            except BaseException:
                control.stop()
                raise
        found = [one for future in futures if (one := future.result())]
        if len(found) < self.count:
            return None
        forms: dict[Hashable, str] = {}
        task = found[0][0].task
        return Validation(
            self._scheme,
            task.error_name,
            "Logistic regression" if task.has_classes else "Linear regression",
            tuple(self._result(dataset, model, forms) for dataset, model in found),
        )

    def _searched(self, number: int, limits: Limits, control: Control) -> tuple[Dataset, Model] | None:
        if control.is_stopped:
            return None
        try:
            run = Run(build_dataset(self._table, self._recipe, self._folds[number]), self._settings)
            if not run.dataset.held_out.any():
                raise InputError("None of its rows can be tested. Ask for fewer folds.")
            snapshot = run.finish(limits, control)
            if control.is_stopped:
                return None
            if snapshot.recommended is None:
                raise InputError(snapshot.failure or "Its search found no model. Give it more time.")
        except InputError as error:
            raise InputError(f"Fold {number + 1} of {self.count} failed. {error}") from None
        return run.dataset, snapshot.recommended

    def _result(self, dataset: Dataset, model: Model, forms: dict[Hashable, str]) -> FoldResult:
        """`forms` gains the spelling of any that is new."""
        used, tested = variables(model.tree), int(dataset.held_out.sum())
        sources = (source_of(self._recipe, name) for name in before_fills(used, dataset.fills))
        labels = {column.identifier: column.label for column in self._table.columns}
        return FoldResult(
            dataset.row_count - tested,
            tested,
            model.formula,
            model.complexity,
            forms.setdefault(form_key(model.tree), form_text(model.tree)),
            tuple(dict.fromkeys(labels.get(name, name) for name in sources)),
            _scores(evaluate(model.tree, dataset.columns, dataset.row_count), dataset),
            _scores(linear_baseline(dataset), dataset),
        )


def _scores(predicted: FloatArray, dataset: Dataset) -> Scores:
    rows = np.flatnonzero(dataset.held_out)
    metrics = Observations.of(dataset, rows).measure(predicted[rows])
    if not dataset.task.has_classes:
        return {"error": metrics.error, "r2": metrics.r2}
    weights = np.ones(len(rows)) if dataset.weights is None else dataset.weights[rows]
    classes = class_scores(predicted[rows], dataset.columns[dataset.target][rows] == 1, weights)
    return {"error": metrics.error, "auc": classes.auc, "accuracy": classes.accuracy}
