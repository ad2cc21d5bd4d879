"""A model's one-step errors as least squares: to refit it on earlier rows, and to tell how sure its constants are."""

from typing import NamedTuple

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.expression.tree import Variable, call, variables
from gpstudio.fitting.objective import Objective
from gpstudio.forecasting.history import History
from gpstudio.forecasting.parameters import Parameters
from gpstudio.kernels.evaluation import evaluate

_REDUNDANT = 1e-13  # a direction with less than this share of the most information changes nothing


class _Information(NamedTuple):
    """The normal equations with each group's own constants eliminated."""

    root: FloatArray  # its product with its transpose is the covariance of the shared constants
    coupling: FloatArray  # how each group's constants fall as the shared ones rise
    own: FloatArray  # the covariance of each group's constants, given the shared ones


class OneStepFit:
    """Linearised around the model's constants. Arrays have a value for each of `rows`, on which it is defined."""

    def __init__(self, history: History, objective: Objective, model: Model, rows: IntArray) -> None:
        self._objective, target = objective.under(model.noise), objective.name
        self.parameters = parameters = Parameters.of(model.tree, history.groups[0])
        is_log_normal = bool(model.noise and model.noise.variance.is_log_normal)
        self.is_multiplicative = is_log_normal or objective.left == call("log", Variable(target))
        columns = {name: history.columns[name][rows] for name in variables(model.tree)}
        values, observed = parameters.table[history.groups[1][rows]], history.measured[target][rows]
        form, constants = parameters.as_columns(target, values)
        fitted = evaluate(form, columns | constants, len(rows))
        with np.errstate(all="ignore"):
            scatter = self.scatter(fitted)
            residuals = (fitted * np.log(observed / fitted) if self.is_multiplicative else observed - fitted) / scatter
            slopes = parameters.slopes(columns, values) / scatter[:, None]
        is_defined = np.isfinite(residuals) & np.isfinite(slopes).all(axis=1)
        self.rows, self.residuals, self.scatters = rows[is_defined], residuals[is_defined], scatter[is_defined]
        self._groups, self._varies = history.groups[1][self.rows], parameters.spreads > 0
        # Residuals and slopes are kept near 1, so that their squares neither overflow nor vanish.
        self._unit = float(np.abs(self.residuals).max(initial=0.0)) or 1.0
        sizes = np.abs(slopes[is_defined]).max(axis=0, initial=0.0)
        self._sizes = np.where(sizes > 0, sizes, 1.0)
        self._slopes = slopes[is_defined] / self._sizes
        # Each group is drawn towards the typical one, as far as the spread between them says.
        variance = np.square(self.residuals / self._unit).sum() / max(len(self.rows), 1)
        spreads = (parameters.spreads * self._sizes / self._unit)[self._varies]
        self._pulls = np.maximum(variance / np.square(spreads), _REDUNDANT)

    def scatter(self, fitted: FloatArray) -> FloatArray:
        """How far a new value strays from each of these for one unit of the residuals."""
        scatter = self._objective.scatter_per_residual({}, fitted)
        return np.ones(len(fitted)) if np.isnan(scatter).all() else scatter

    def disturbed(self, fitted: FloatArray, residuals: FloatArray) -> FloatArray:
        shocks = residuals * self.scatter(fitted)
        values = fitted * np.exp(shocks / fitted) if self.is_multiplicative else fitted + shocks
        return np.maximum(values, self._objective.noise.least_value)

    @property
    def constant_count(self) -> int:
        return int((~self._varies).sum() + self._varies.sum() * len(np.unique(self._groups)))

    @property
    def misfit_within_groups(self) -> float:
        """In nats a row, if each group's residuals have a size of their own."""
        squares = np.bincount(self._groups, np.square(self.residuals / self._unit))[self._groups]
        sizes = np.sqrt(squares / np.bincount(self._groups)[self._groups] + _REDUNDANT) * self._unit
        return float(np.log(sizes * self.scatters).sum() / max(len(self.rows), 1))

    def refitted(self, chosen: BoolArray) -> FloatArray:
        """The change in each group's constants if they are fitted to these rows alone, by one Gauss-Newton step."""
        table, varies = self.parameters.table, self._varies
        root, coupling, own = self._information(chosen)
        scores = self._slopes[chosen] * (self.residuals[chosen] / self._unit)[:, None]
        offsets = ((table - table[-1]) * self._sizes / self._unit)[:, varies]
        of_groups = self._by_group(scores[:, varies], chosen) - self._pulls * offsets
        shared = root @ (root.T @ (scores[:, ~varies].sum(axis=0) - np.einsum("gvs,gv->s", coupling, of_groups)))
        changes = np.empty_like(table)
        changes[:, ~varies], changes[:, varies] = shared, np.einsum("gvw,gw->gv", own, of_groups) - coupling @ shared
        return changes * self._unit / self._sizes

    def drawn(self, chosen: BoolArray, groups: IntArray, rng: np.random.Generator) -> FloatArray:
        """For each of these groups, a random error of constants fitted to these rows, under noise of size 1."""
        root, coupling, own = self._information(chosen)
        changes, varies = np.empty((len(groups), len(self._varies))), self._varies
        changes[:, ~varies] = shared = rng.standard_normal((len(groups), root.shape[1])) @ root.T
        variances, directions = np.linalg.eigh(own)
        draws = np.sqrt(variances.clip(0))[groups] * rng.standard_normal((len(groups), len(self._pulls)))
        changes[:, varies] = np.einsum("pvw,pw->pv", directions[groups], draws)
        changes[:, varies] -= np.einsum("pvs,ps->pv", coupling[groups], shared)
        return changes / self._sizes

    def _information(self, chosen: BoolArray) -> _Information:
        slopes, varies = self._slopes[chosen], self._varies
        blocks = np.empty((len(self.parameters.table), len(self._pulls), len(varies)))
        for place, slope in enumerate(slopes[:, varies].T):
            blocks[:, place] = self._by_group(slopes * slope[:, None], chosen)
        own = np.linalg.pinv(blocks[:, :, varies] + np.diag(self._pulls), hermitian=True)
        coupling, shared = own @ blocks[:, :, ~varies], slopes[:, ~varies]
        amounts, directions = np.linalg.eigh(
            shared.T @ shared - np.einsum("gvs,gvt->st", blocks[:, :, ~varies], coupling)
        )
        is_told = amounts > _REDUNDANT * amounts.max(initial=0.0)
        return _Information(directions[:, is_told] / np.sqrt(amounts[is_told]), coupling, own)

    def _by_group(self, values: FloatArray, chosen: BoolArray) -> FloatArray:
        sums = np.zeros((len(self.parameters.table), values.shape[1]))
        np.add.at(sums, self._groups[chosen], values)
        return sums
