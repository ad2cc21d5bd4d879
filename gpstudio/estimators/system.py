"""The search for a system of equations, or for a forecast, as a scikit-learn estimator."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted, validate_data

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray
from gpstudio.data.table import Kind, Table
from gpstudio.dynamics import simulation
from gpstudio.errors import InputError
from gpstudio.estimators.base import SymbolicEstimator, questioned, searched
from gpstudio.estimators.samples import refuse_law
from gpstudio.estimators.text_columns import with_categories, with_text_as_codes
from gpstudio.forecasting.backtest import Backtest, backtest
from gpstudio.forecasting.scenario import Scenario
from gpstudio.inference.derived import derive
from gpstudio.project.prediction import predict
from gpstudio.project.project import Project
from gpstudio.task.groups import with_group
from gpstudio.task.holdout import Holdout
from gpstudio.task.lines.reading import read_marked_line
from gpstudio.task.lines.writing import spelled
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.recipe import Recipe


class SymbolicSystem(SymbolicEstimator):
    """Finds the equations of `target`, such as "D(x, t) = f(x, y); D(y, t) = g(x, y)", among the columns of one table.

    It takes the parameters of SymbolicRegressor. Every method takes `models`, one for each equation, in place of
    `models_`.

    Attributes
    ----------
    targets_ : the left side of each equation.
    models_, fronts_, alternatives_, constants_, noises_, derived_, reasons_, generations_ : an entry an equation.
    identifiers_ : what formulas call each column. Those of a bare array are x0, x1, ...
    """

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """`X` holds the time and the states alike, with a row for each moment. A gap is NaN."""
        if self.target is None or y is not None:
            raise InputError("Give every column in X, and name the targets in a line such as D(x1, x0) = f(x1, x2).")
        if self.folds is not None:
            raise InputError("A system cannot be cross-validated. Use simulate or backtest on other rows.")
        X, categories = with_text_as_codes(X)
        values = validate_data(self, X, dtype=np.float64, ensure_min_samples=2, ensure_all_finite="allow-nan")
        table = with_categories(Table.from_arrays(values.T, getattr(self, "feature_names_in_", None)), categories)
        numbers = tuple(one.identifier for one in table.columns if one.kind is Kind.NUMBER) or table.identifiers
        recipe = Recipe(target=numbers[-1], inputs=numbers)
        recipe = recipe if self.group is None else with_group(recipe, table.find(str(self.group)).identifier)
        reading = read_marked_line(table, recipe, self.target)
        refuse_law(reading.recipe)
        recipe = self._with_units(table, questioned(reading, stacklevel=3).changed(holdout=Holdout(), loss=self.loss))
        recipe = with_chosen_order(table, recipe, self.order_by, self.series)
        lines = self._derived_lines()
        run = searched(Project(table, recipe, self._settings(), self._limits()), stacklevel=3)
        self._run, snapshots = run, [equation.snapshot for equation in run.equations]
        self.identifiers_ = list(table.identifiers)
        self.targets_ = [spelled(run.recipe, equation.recipe.target) for equation in run.equations]
        self.models_, self.fronts_ = list(run.chosen()), [list(snapshot.front) for snapshot in snapshots]
        self.alternatives_ = [list(snapshot.alternatives) for snapshot in snapshots]
        self.noises_ = [model.noise for model in self.models_]
        fits = [equation.result(equation.model()).fitted for equation in run.equations]
        self.constants_ = [{one.name: one for one in fitted.uncertainty.constants} for fitted in fits]
        self.derived_ = [{one.name: one for one in derive(fitted, lines)} for fitted in fits]
        self.reasons_, self.generations_ = [one.reason for one in snapshots], [one.generation for one in snapshots]
        return self

    def predict(self, X: ArrayLike, models: Sequence[Model] | None = None) -> FloatArray:
        """A column for each equation. It is NaN where a formula is undefined, or a lag has no value."""
        table, models = self._rows(X), self._chosen(models)
        columns = predict(self._run, models, table).table.columns
        return np.column_stack([column.values for column in columns[-len(models) :]])

    def simulate(self, X: ArrayLike, models: Sequence[Model] | None = None) -> simulation.Simulation:
        """From the first row of `X`, at its times. The states of later rows may be NaN."""
        return simulation.simulate(self._rows(X), self._run.recipe, self._chosen(models))

    def backtest(self, X: ArrayLike, models: Sequence[Model] | None = None) -> Backtest:
        """Forecasts through the rows of `X`, by rolling origin and recursively, beside the simple ones."""
        return backtest(self._rows(X), self._run.recipe, self._chosen(models))

    def forecast(
        self, X: ArrayLike, rows: int, models: Sequence[Model] | None = None, scenario: Scenario | None = None
    ) -> FloatArray:
        """A column for each equation, for so many rows after the last one of `X` that holds every target.

        The rows of several series follow each other. `scenario` gives other columns' later values, by their names.
        """
        table = self._rows(X)
        values = self._run.forecast(self._chosen(models), rows, scenario, table=table).values
        return values.reshape(len(values), -1).T

    def forecast_interval(
        self, X: ArrayLike, rows: int, models: Sequence[Model] | None = None, scenario: Scenario | None = None
    ) -> FloatArray:
        """The 95% bands of `forecast`, with one more axis for the lower and the upper edge."""
        table = self._rows(X)
        edges = self._run.forecast(self._chosen(models), rows, scenario, with_bands=True, table=table).edges
        assert edges is not None
        return edges[:, 0].reshape(2, len(self.models_), -1).T

    def _rows(self, X: ArrayLike) -> Table:
        check_is_fitted(self, "models_")
        known = self._run.table.columns
        X, categories = with_text_as_codes(X, known)
        values = validate_data(self, X, dtype=np.float64, reset=False, ensure_all_finite="allow-nan")
        columns = (replace(one, values=new.copy()) for one, new in zip(known, values.T, strict=True))
        return with_categories(Table(tuple(columns)), categories)

    def _chosen(self, models: Sequence[Model] | None) -> Sequence[Model]:
        if models is not None and len(models) != len(self.models_):
            raise InputError(f"Give one model for each equation, which makes {len(self.models_)}.")
        return models or self.models_
