"""The search as scikit-learn estimators."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike, NDArray
from sklearn.base import BaseEstimator, ClassifierMixin, RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import check_array, check_is_fitted, check_random_state, column_or_1d, validate_data

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.arrays import FloatArray
from gpstudio.data.column_units import with_units
from gpstudio.data.losses import Loss
from gpstudio.data.preparing import build_dataset, prediction_columns, prepare
from gpstudio.data.recipe import Recipe, with_class_target
from gpstudio.data.samples import sample_reading, sample_table, weighted
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.tree import variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.results import Ending, Model
from gpstudio.search.run import Run, available_cores
from gpstudio.search.settings import SETTING_GROUPS, Limits, SearchSettings

Group = Mapping[str, Any] | None


class SymbolicEstimator(BaseEstimator):
    """It fits on every row that it is given, and holds none out.

    Parameters
    ----------
    target : a target line, such as "y = Vmax*x0/(Km + x0)". The target is `y`, or the name of its Series.
    loss : "squared", "absolute", "huber", "relative", "logarithmic" or "worst-case". Two classes take "log-loss".
    max_time : seconds to search for. Left out, it is 30, or no limit if `generations` is given.
    generations : stop after this many. One `random_state` and count give one result, for any `n_jobs`.
    stall_limit : stop after this many generations in a row without a better model.
    n_jobs : cores to use. None and -1 mean all of them.
    cluster : the address of a Dask scheduler that you trust, such as "tcp://host:8786", to search there instead.
    random_state : a seed, a RandomState, or None for a fresh seed.
    functions : names such as ["add", "mul", "exp"]. Left out, the method's usual ones.
    constants : whether formulas may hold numbers.
    constraints : such as {"max_size": 15, "required_inputs": ["x0"], "named_constants": {"g": 9.81}}.
    units : of the columns and the target by name, such as {"x0": "km", "y": "m/s"}. Labels such as "t (s)" need none.
    method : "auto", "gp-de" or "koza".
    gp, de, gp_de, nested_de, koza : the methods' settings, such as gp={"population": 512}.

    Attributes
    ----------
    model_ : the recommended model, with `formula`, `complexity` and `loss`.
    constants_ : its fitted constants by name, each with `value`, `stderr`, `interval` and `unit`.
    front_ : the best model of each size, smallest first.
    reason_ : a sentence on why `model_` is recommended.
    identifiers_ : what formulas call each column. Those of a bare array are x0, x1, ...
    generation_ : the generation reached, with which a timed fit can be replayed.
    """

    def __init__(
        self,
        *,
        target: str | None = None,
        loss: Loss | None = None,
        max_time: float | None = None,
        generations: int | None = None,
        stall_limit: int | None = None,
        n_jobs: int | None = None,
        cluster: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        functions: Sequence[str] | None = None,
        constants: bool = True,
        constraints: Group = None,
        units: Mapping[str, str] | None = None,
        method: str = "auto",
        gp: Group = None,
        de: Group = None,
        gp_de: Group = None,
        nested_de: Group = None,
        koza: Group = None,
    ) -> None:
        self.target = target
        self.loss = loss
        self.max_time = max_time
        self.generations = generations
        self.stall_limit = stall_limit
        self.n_jobs = n_jobs
        self.cluster = cluster
        self.random_state = random_state
        self.functions = functions
        self.constants = constants
        self.constraints = constraints
        self.units = units
        self.method = method
        self.gp = gp
        self.de = de
        self.gp_de = gp_de
        self.nested_de = nested_de
        self.koza = koza

    def _recipe_for(self, table: Table) -> Recipe:
        """What is asked if no target line is given."""
        *inputs, target = table.identifiers
        return Recipe(target=target, inputs=tuple(inputs))

    def _check_recipe(self, recipe: Recipe) -> None:
        """Refuse what this kind of estimator cannot answer."""

    def _search(
        self,
        inputs: FloatArray,
        target: FloatArray,
        name: object,
        weights: FloatArray | None,
        errors: FloatArray | None,
    ) -> None:
        settings, limits = self._settings(), self._limits()
        table = sample_table(inputs, getattr(self, "feature_names_in_", None), target, name, self.target)
        recipe = self._recipe_for(table)
        if self.target is not None:
            reading = sample_reading(table, recipe, self.target)
            recipe = reading.recipe
            for doubt in reading.doubts:
                warnings.warn(doubt.message, UserWarning, stacklevel=3)
        recipe = self._with_units(table, recipe.changed(loss=self.loss))
        self._check_recipe(recipe)
        dataset = build_dataset(*weighted(table, recipe, weights, errors))
        snapshot = Run(dataset, settings).finish(limits)
        if snapshot.recommended is None:
            raise RuntimeError(f"The search found no model. {snapshot.failure or 'Give it more time.'}")
        if snapshot.ending is Ending.FAILED:
            warnings.warn(f"The search ended early. {snapshot.failure}", RuntimeWarning, stacklevel=3)
        self._recipe = recipe
        self._header = Table(tuple(replace(column, values=np.empty(0)) for column in table.columns))
        self.identifiers_ = list(table.identifiers[:-1])
        self.model_, self.front_ = snapshot.recommended, list(snapshot.front)
        uncertainty = estimate_uncertainty(self.model_, dataset, settings.constraints.named_units)
        self.constants_ = {one.name: one for one in uncertainty.constants}
        self.reason_, self.generation_ = snapshot.reason, snapshot.generation

    def _with_units(self, table: Table, recipe: Recipe) -> Recipe:
        if not isinstance(self.units, Mapping | None):
            raise InputError('units maps columns to their units, as in {"x0": "km", "y": "m/s"}.')
        return with_units(prepare(table, recipe).table, recipe, self.units) if self.units else recipe

    def _table(self, X: ArrayLike, y: ArrayLike | None = None) -> Table:
        """New rows, under the names that the model knows."""
        check_is_fitted(self, "model_")
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        arrays = [*inputs.T, *([] if y is None else [_one_a_row(y, "y", len(inputs))])]
        return Table(
            tuple(replace(one, values=np.array(new)) for one, new in zip(self._header.columns, arrays, strict=False))
        )

    def _columns(self, table: Table, names: Sequence[str]) -> dict[str, FloatArray]:
        try:
            return prediction_columns(table, self._recipe, self._header, names)
        except InputError:
            if len(table.columns) == len(self._header.columns):
                raise
            raise InputError("The model uses the target's own past or rate of change, so it needs y as well.") from None

    def _values(self, table: Table, model: Model | None) -> FloatArray:
        tree = (model or self.model_).tree
        return evaluate(tree, self._columns(table, variables(tree)), table.row_count)

    def _settings(self) -> SearchSettings:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        optional = ["functions", "constraints", *(group for groups in SETTING_GROUPS.values() for group in groups)]
        given = {name: getattr(self, name) for name in optional if getattr(self, name) is not None}
        return SearchSettings.checked(method=self.method, constants=self.constants, seed=seed, **given)

    def _limits(self) -> Limits:
        jobs = self.n_jobs
        if isinstance(jobs, Integral) and jobs < 0:
            jobs = max(available_cores() + 1 + jobs, 1)
        return Limits.asked_for(self.max_time, self.generations, self.stall_limit, jobs, self.cluster)


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):
    __doc__ = f"Finds a formula for `y`. {SymbolicEstimator.__doc__}"

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, errors: ArrayLike | None = None
    ) -> Self:
        """A weight of 2 counts a row twice. `errors` are the standard deviations of the measurements of `y`."""
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        deviations = None if errors is None else _one_a_row(errors, "errors", len(target))
        self._search(inputs, target, getattr(y, "name", None), _weights(sample_weight, len(target)), deviations)
        return self

    def predict(self, X: ArrayLike, model: Model | None = None, y: ArrayLike | None = None) -> FloatArray:
        """By `model_`, or by another model of `front_`. One that holds a lag of the target needs the observed `y`.

        The result is NaN where the formula is undefined, and on the first rows, which a lag has no value for.
        """
        return self._values(self._table(X, y), model)

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of what the line asks for, such as D(y, t), on the rows that its lags have a value for."""
        table, target = self._table(X, y), self._recipe.target
        columns = self._columns(table, (target, *variables(self.model_.tree)))
        known = np.all([~np.isnan(values) for values in columns.values()], axis=0)
        weights = _weights(sample_weight, table.row_count)
        predicted = evaluate(self.model_.tree, columns, table.row_count)[known]
        return float(
            r2_score(columns[target][known], predicted, sample_weight=None if weights is None else weights[known])
        )


class SymbolicClassifier(ClassifierMixin, SymbolicEstimator):
    __doc__ = f"Finds a formula for the chance of the second of two `classes_`. {SymbolicEstimator.__doc__}"

    def fit(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> Self:
        inputs, labels = validate_data(self, X, y, dtype=np.float64, ensure_min_samples=2)
        check_classification_targets(labels)
        classes, target = np.unique(labels, return_inverse=True)
        weights = _weights(sample_weight, len(target))
        counts = np.bincount(target, weights)
        if len(classes) > 2:
            raise InputError(f"Only binary classification is supported, and y holds {len(classes)} classes.")
        if np.count_nonzero(counts) < 2:
            raise InputError("The rows hold only one class, and two are needed.")
        self._search(inputs, target.astype(np.float64), getattr(y, "name", None), weights, None)
        self.classes_, self._commoner = classes, int(counts.argmax())
        return self

    def predict_proba(self, X: ArrayLike, model: Model | None = None) -> FloatArray:
        """A column for each of `classes_`. Both are NaN where the formula is undefined."""
        chances = self._values(self._table(X), model)
        return np.column_stack([1 - chances, chances])

    def predict(self, X: ArrayLike, model: Model | None = None) -> NDArray[Any]:
        """The likelier class. Where the formula is undefined, it warns and gives the one that was commoner in `fit`."""
        chances = self._values(self._table(X), model)
        if undefined := np.count_nonzero(np.isnan(chances)):
            message = f"The formula is undefined on {undefined:,} of the rows, which are given the commoner class."
            warnings.warn(message, RuntimeWarning, stacklevel=2)
        return np.asarray(self.classes_[np.where(np.isnan(chances), self._commoner, chances > 0.5)])

    def _recipe_for(self, table: Table) -> Recipe:
        return with_class_target(table, super()._recipe_for(table), table.identifiers[-1])

    def _check_recipe(self, recipe: Recipe) -> None:
        if not (recipe.form and recipe.form.is_logistic):
            raise InputError("A classifier's line gives a chance, as in y = logistic(f(x0, x1)).")

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.classifier_tags.multi_class = False
        return tags


def _one_a_row(values: ArrayLike, name: str, rows: int) -> FloatArray:
    """One number stands for the same on every row."""
    array = np.full(rows, values) if np.isscalar(values) else values
    result: FloatArray = column_or_1d(check_array(array, ensure_2d=False, dtype=np.float64, input_name=name))
    if len(result) != rows:
        raise InputError(f"{name} has {len(result):,} values, and X has {rows:,} rows.")
    return result


def _weights(sample_weight: ArrayLike | None, rows: int) -> FloatArray | None:
    weights = None if sample_weight is None else _one_a_row(sample_weight, "sample_weight", rows)
    if weights is not None and not weights.any():
        raise InputError("Every sample weight is zero, so no row is left.")
    return weights
