"""Deciding that more search is unlikely to change the recommendation.

A rival wins by fitting better or by being shorter. If what the recommended model leaves is noise, none can fit much
better, and a short model has few shorter rivals, which a search soon tries. If it leaves a pattern in precise data, a
better formula exists, however long the search has gone without finding it.

The recommendation is looked at each time the search has doubled. The clock plays no part, so a seed always settles in
the same generation.
"""

import math

from gpstudio.analysis.model import Model
from gpstudio.expression.tree import variables
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.noise.structure import structure_in
from gpstudio.search.settings import SearchSettings

_FIRST_LOOK = 65_536  # candidates
_SAME_FIT = 1.0  # nats
_CLEAR_PATTERN = 4.0  # standard deviations
_PRECISE_R2 = 0.99
_SHORT = 20  # nodes
_FEW_INPUTS = 3  # among more, a misfit is hard to tell from noise


def can_settle(formulation: Formulation, settings: SearchSettings) -> bool:
    """Other tasks end by themselves, or have errors that are no noise of the rows, as an estimated derivative has."""
    task = formulation.task
    return settings.method == "auto" and task.fits_target and not (task.is_curve_fit or task.can_simulate)


class Settling:
    """For one stretch of a search, so that Continue gives the recommendation a whole new test."""

    def __init__(self, formulation: Formulation, population: int, generation: int) -> None:
        self._objective = formulation.sample_objective
        self.next_look = max(_FIRST_LOOK // population, 1)  # a generation
        while self.next_look <= generation:
            self.next_look *= 2
        self._last: Model | None = None
        self._doublings = 0  # that the recommendation has lasted

    def has_settled(self, recommended: Model | None) -> bool:
        """Call it in the generation of the next look."""
        is_same = recommended and self._last and self._is_same(recommended, self._last)
        self._last, self._doublings = (self._last, self._doublings + 1) if is_same else (recommended, 0)
        self.next_look *= 2
        return bool(recommended and is_same and self._doublings >= self._doublings_to_last(recommended))

    def _is_same(self, model: Model, other: Model) -> bool:
        gain = self._objective.problem.row_count * abs(model.training.error - other.training.error)
        return model.complexity == other.complexity and gain <= _SAME_FIT * other.training.error

    def _doublings_to_last(self, model: Model) -> float:
        """One, and one more for each doubt."""
        has_pattern, problem = self._leaves_pattern(model), self._objective.problem
        is_computed = self._objective.noise.rounding is None  # no instrument gives all the digits of a double
        if has_pattern and (is_computed or (model.training.r2 or 0.0) > _PRECISE_R2):
            return math.inf
        is_large = model.complexity > _SHORT, len(problem.columns) > _FEW_INPUTS
        return 1 + has_pattern + is_computed + sum(is_large) + bool(model.flaw)

    def _leaves_pattern(self, model: Model) -> bool:
        """Among many inputs no two rows are close, so neighbours are also sought among those that the model uses."""
        residuals, columns = self._objective.residuals(model.tree), self._objective.problem.columns
        views = {tuple(columns), tuple(name for name in variables(model.tree) if name in columns)}
        return any(structure_in(residuals, [columns[name] for name in view]) > _CLEAR_PATTERN for view in views)
