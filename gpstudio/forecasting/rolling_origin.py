"""How well a form would have forecast the training rows, had it been fitted to the earlier ones alone."""

import math

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.fitting.objective import Objective
from gpstudio.forecasting.backtest import later_values
from gpstudio.forecasting.history import History
from gpstudio.forecasting.one_step_fit import OneStepFit
from gpstudio.forecasting.recursion import Recursion

FEWEST_ROWS = 12
_FIRST_SHARE = 0.4  # of each series, which is only fitted to
_REFITS = 12
STEPS = 4


class RollingOrigin:
    """It sees no target but those of `rows`, which are training rows of a history with one equation."""

    def __init__(self, history: History, objective: Objective, rows: IntArray) -> None:
        self._history, self._objective, self._rows = history, objective, rows
        _, firsts, series, counts = np.unique(
            history.firsts[rows], return_index=True, return_inverse=True, return_counts=True
        )
        lateness = (np.arange(len(rows)) - firsts[series] + 0.5) / counts[series]
        self._stages = np.zeros(history.row_count, np.int64)  # a stage is forecast from those before it
        self._stages[rows] = np.ceil(_REFITS * (lateness - _FIRST_SHARE) / (1 - _FIRST_SHARE)).clip(0)
        self.origins = rows[self._stages[rows] > 0]
        known = np.full(history.row_count, np.nan)
        known[rows] = history.measured[objective.name][rows]
        self._outcomes = later_values(history, known, self.origins, STEPS)

    def errors(self, model: Model) -> FloatArray:
        """By origin and step. They are NaN where there is nothing to compare with, and infinite where it fails."""
        history, origins = self._history, self.origins
        fit = OneStepFit(history, self._objective, model, self._rows)
        changes = np.zeros((len(origins), len(fit.parameters.names)))
        for stage in np.unique(self._stages[origins]) if changes.size else ():
            own = self._stages[origins] == stage
            changes[own] = fit.refitted(self._stages[fit.rows] < stage)[history.groups[1][origins[own]]]
        (paths,) = Recursion(history, [model.tree]).paths(origins, STEPS, {self._objective.name: changes})
        with np.errstate(all="ignore"):
            return np.where(np.isnan(paths) & ~np.isnan(self._outcomes), np.inf, np.abs(paths - self._outcomes))

    def scales(self, model: Model) -> FloatArray:
        """Of each error, by the noise around this model."""
        fit = OneStepFit(self._history, self._objective, model, self._rows)
        scatters = np.full(self._history.row_count, np.median(fit.scatters))
        scatters[fit.rows] = fit.scatters
        return later_values(self._history, scatters, self.origins, STEPS)


def misfit(errors: FloatArray, scales: FloatArray, steps: int) -> float:
    """In nats, as for normal errors. The first step counts for half."""
    sizes = [own[~np.isnan(own)] for own in (errors / scales).T[:steps]]
    if not all(np.isfinite(own).all() for own in sizes):
        return math.inf
    logs = [math.log(max(root_mean_square(own), 1e-300)) for own in sizes if len(own)]
    return len(errors) * (logs[0] + float(np.mean(logs[1:] or logs))) / 2
