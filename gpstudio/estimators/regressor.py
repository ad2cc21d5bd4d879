"""The estimator for a target of numbers."""

from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import RegressorMixin
from sklearn.metrics import r2_score
from sklearn.utils import Tags
from sklearn.utils.validation import validate_data

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray
from gpstudio.errors import InputError
from gpstudio.estimators.base import SymbolicEstimator, checked_weights, one_a_row
from gpstudio.estimators.text_columns import with_text_as_codes
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.groups import fitted_groups, needed_columns
from gpstudio.inference.calibration import calibrate
from gpstudio.kernels.evaluation import evaluate
from gpstudio.wording import quoted


class SymbolicRegressor(RegressorMixin, SymbolicEstimator):
    __doc__ = f"Finds a formula for `y`. {SymbolicEstimator.__doc__}"

    def fit(
        self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None, errors: ArrayLike | None = None
    ) -> Self:
        """Only the ratios of weights matter. `errors` are the standard deviations of the measurements of `y`."""
        X, categories = with_text_as_codes(X)
        inputs, target = validate_data(
            self, X, y, dtype=np.float64, ensure_all_finite="allow-nan", y_numeric=True, ensure_min_samples=2
        )
        deviations = None if errors is None else one_a_row(errors, "errors", len(target))
        self._search(
            inputs,
            target,
            getattr(y, "name", None),
            checked_weights(sample_weight, len(target)),
            deviations,
            categories,
        )
        return self

    def predict(self, X: ArrayLike, model: Model | None = None, y: ArrayLike | None = None) -> FloatArray:
        """By `model_`, or by one of `front_` or `alternatives_`. One with a lag of the target needs the observed `y`.

        The result is NaN where the formula is undefined, and on the first rows, which a lag has no value for.
        """
        return self._values(self._table(X, y), model)

    def predict_interval(self, X: ArrayLike, model: Model | None = None, y: ArrayLike | None = None) -> FloatArray:
        """The 95% band for a new measurement, with its lower and upper edges as columns."""
        table, fitted = self._table(X, y), self._fitted(model)
        columns = self._columns(table, needed_columns(fitted.model.tree))
        return np.column_stack(fitted.prediction_band(columns, table.row_count))

    def predict_inverse(self, y: ArrayLike, model: Model | None = None, group: object = None) -> FloatArray:
        """For a curve of one input: the value that gives each `y`, and the ends of its 95% interval, as columns."""
        fitted, measured = self._fitted(model), np.asarray(y, float).ravel()
        groups = fitted_groups(fitted.model.tree)
        if group is not None and str(group) not in groups:
            raise InputError(f"The model has no group named {quoted(str(group))}.")
        places = np.full(len(measured), groups.get(str(group), np.nan), float)
        found = calibrate(fitted, {fitted.dataset.target: measured, GROUP: places}, len(measured))
        return np.column_stack([found.values, *found.interval])

    def score(self, X: ArrayLike, y: ArrayLike, sample_weight: ArrayLike | None = None) -> float:
        """R² of what the line asks for, such as D(y, t), on the rows that its lags have a value for."""
        table, target = self._table(X, y), self._recipe.target
        columns = self._columns(table, (target, *needed_columns(self.model_.tree)))
        known = np.all([~np.isnan(values) for name, values in columns.items() if name != GROUP], axis=0)
        weights = checked_weights(sample_weight, table.row_count)
        predicted = evaluate(self.model_.tree, columns, table.row_count)[known]
        return float(
            r2_score(columns[target][known], predicted, sample_weight=None if weights is None else weights[known])
        )

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags
