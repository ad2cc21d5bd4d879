"""The search as a scikit-learn estimator."""

import warnings
from collections.abc import Mapping, Sequence
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, RegressorMixin
from sklearn.utils.validation import check_is_fitted, check_random_state, validate_data

from gpstudio.arrays import FloatArray
from gpstudio.data.preparing import build_dataset
from gpstudio.data.recipe import Recipe
from gpstudio.data.table import Table
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.results import Ending, Model
from gpstudio.search.run import Run, available_cores
from gpstudio.search.settings import SETTING_GROUPS, Limits, SearchSettings

Group = Mapping[str, Any] | None


class SymbolicRegressor(RegressorMixin, BaseEstimator):
    """Finds a formula for `y`. It fits on every row that it is given, and holds none out.

    Parameters
    ----------
    max_time : seconds to search for. Left out, it is 30, or no limit if `generations` is given.
    generations : stop after this many. One `random_state` and count give one result, for any `n_jobs`.
    stall_limit : stop after this many generations in a row without a better model.
    n_jobs : cores to use. None and -1 mean all of them.
    cluster : the address of a Dask scheduler that you trust, such as "tcp://host:8786", to search there instead.
    random_state : a seed, a RandomState, or None for a fresh seed.
    functions : names such as ["add", "mul", "exp"]. Left out, the method's usual ones.
    constants : whether formulas may hold numbers.
    method : "auto", "gp-de" or "koza".
    gp, de, gp_de, nested_de, koza : the methods' settings, such as gp={"population": 512}.

    Attributes
    ----------
    model_ : the recommended model, with `formula`, `complexity` and `loss`.
    front_ : the best model of each size, smallest first.
    reason_ : a sentence on why `model_` is recommended.
    identifiers_ : what formulas call each column. Those of a bare array are x0, x1, ...
    generation_ : the generation reached, with which a timed fit can be replayed.
    """

    def __init__(
        self,
        *,
        max_time: float | None = None,
        generations: int | None = None,
        stall_limit: int | None = None,
        n_jobs: int | None = None,
        cluster: str | None = None,
        random_state: int | np.random.RandomState | None = 0,
        functions: Sequence[str] | None = None,
        constants: bool = True,
        method: str = "auto",
        gp: Group = None,
        de: Group = None,
        gp_de: Group = None,
        nested_de: Group = None,
        koza: Group = None,
    ) -> None:
        self.max_time = max_time
        self.generations = generations
        self.stall_limit = stall_limit
        self.n_jobs = n_jobs
        self.cluster = cluster
        self.random_state = random_state
        self.functions = functions
        self.constants = constants
        self.method = method
        self.gp = gp
        self.de = de
        self.gp_de = gp_de
        self.nested_de = nested_de
        self.koza = koza

    def fit(self, X: ArrayLike, y: ArrayLike) -> Self:
        settings, limits = self._settings(), self._limits()
        inputs, target = validate_data(self, X, y, dtype=np.float64, y_numeric=True, ensure_min_samples=2)
        labels = getattr(self, "feature_names_in_", [""] * self.n_features_in_)
        table = Table.from_arrays([*inputs.T, target], [*labels, "the target"])
        *identifiers, explained = table.identifiers
        dataset = build_dataset(table, Recipe(target=explained, inputs=tuple(identifiers)))
        snapshot = Run(dataset, settings).finish(limits)
        if snapshot.recommended is None:
            raise RuntimeError(f"The search found no model. {snapshot.failure or 'Give it more time.'}")
        if snapshot.ending is Ending.FAILED:
            warnings.warn(f"The search ended early. {snapshot.failure}", RuntimeWarning, stacklevel=2)
        self.identifiers_ = identifiers
        self.model_, self.front_ = snapshot.recommended, list(snapshot.front)
        self.reason_, self.generation_ = snapshot.reason, snapshot.generation
        return self

    def predict(self, X: ArrayLike, model: Model | None = None) -> FloatArray:
        """By `model_`, or by another model of `front_`. The result is NaN where the formula is undefined."""
        check_is_fitted(self, "model_")
        inputs = validate_data(self, X, dtype=np.float64, reset=False)
        return evaluate((model or self.model_).tree, dict(zip(self.identifiers_, inputs.T, strict=True)), len(inputs))

    def _settings(self) -> SearchSettings:
        seed = self.random_state
        if not isinstance(seed, Integral):
            seed = check_random_state(seed).randint(2**31 - 1)
        optional = ["functions", *(group for groups in SETTING_GROUPS.values() for group in groups)]
        given = {name: getattr(self, name) for name in optional if getattr(self, name) is not None}
        return SearchSettings.checked(method=self.method, constants=self.constants, seed=seed, **given)

    def _limits(self) -> Limits:
        jobs = self.n_jobs
        if isinstance(jobs, Integral) and jobs < 0:
            jobs = max(available_cores() + 1 + jobs, 1)
        return Limits.asked_for(self.max_time, self.generations, self.stall_limit, jobs, self.cluster)
