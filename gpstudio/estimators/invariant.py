"""The search for a law with no target, as a scikit-learn transformer."""

from dataclasses import replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import TransformerMixin
from sklearn.utils.validation import validate_data

from gpstudio.analysis.model import Model
from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.arrays import FloatArray
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError
from gpstudio.estimators.base import SymbolicEstimator, questioned, searched
from gpstudio.estimators.text_columns import with_categories, with_text_as_codes
from gpstudio.project.project import Project
from gpstudio.task.changes import without_form
from gpstudio.task.groups import with_group
from gpstudio.task.holdout import Holdout
from gpstudio.task.implicit import law_of
from gpstudio.task.lines.reading import read_marked_line
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of


class SymbolicInvariant(TransformerMixin, SymbolicEstimator):
    """Finds a formula of the columns that is constant: an implicit relation or, with `group`, a conserved quantity.

    It takes the parameters of SymbolicRegressor. `target` is a line such as "f(x, v) = constant". Left out, the law
    may use every column of numbers but a time.

    Attributes
    ----------
    model_ : the recommended law, whose `formula` is the left side. None if the rows obey no law that was found.
    constant_ : its right side. With `group`, a dictionary of each group's.
    front_ : the laws that the rows support, smallest first.
    constants_, reason_, identifiers_, generation_ : as for SymbolicRegressor.
    """

    def fit(self, X: ArrayLike, y: None = None) -> Self:
        """`y` is ignored, as in any transformer."""
        X, categories = with_text_as_codes(X)
        values = validate_data(
            self, X, dtype=np.float64, ensure_all_finite="allow-nan", ensure_min_samples=2, ensure_min_features=2
        )
        table = with_categories(Table.from_arrays(values.T, getattr(self, "feature_names_in_", None)), categories)
        group = None if self.group is None else table.find(str(self.group)).identifier
        numbers = [one.identifier for one in table.columns if one.kind is Kind.NUMBER and one.identifier != group]
        recipe = with_group(without_form(law_of(Recipe(target="", inputs=()), numbers)), group)
        recipe = questioned(read_marked_line(table, recipe, self.target or "f(...) = constant"), stacklevel=3)
        if not task_of(recipe).is_implicit:
            raise InputError("This estimator's line has no target, as in f(x0, x1) = constant.")
        if self.derive:
            raise InputError("Quantities cannot be derived from a law with no target.")
        recipe = self._with_units(table, recipe.changed(holdout=Holdout(), loss=self.loss))
        self._recipe = with_chosen_order(table, recipe, self.order_by, self.series)
        (equation,) = searched(Project(table, self._recipe, self._settings(), self._limits()), stacklevel=3).equations
        snapshot = equation.snapshot
        self._header = Table(tuple(replace(one, values=one.values[:0]) for one in table.columns))
        self.identifiers_, self.fills_ = list(table.identifiers), []
        self.model_: Model | None = snapshot.recommended  # type: ignore[assignment]
        self.constant_ = self.model_ and self.model_.constant
        uncertain = estimate_uncertainty(self.model_, equation.dataset).constants if self.model_ else ()
        self.constants_ = {one.name: one for one in uncertain}
        self.front_, self.reason_, self.generation_ = list(snapshot.front), snapshot.reason, snapshot.generation
        return self

    def transform(self, X: ArrayLike, model: Model | None = None) -> FloatArray:
        """The left side on each row, as one column, by `model_` or by one of `front_`."""
        table = self._table(X)
        if not (model or self.model_):
            raise InputError(self.reason_)
        return self._values(table, model)[:, None]
