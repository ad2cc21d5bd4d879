"""Tidying the equations of a system, with each change judged by the fit to the trajectories."""

import math
from collections.abc import Collection

import numpy as np

from gpstudio.dynamics.shooting import Shot
from gpstudio.dynamics.system import System
from gpstudio.expression.algebra import Sum, all_sums, to_sum
from gpstudio.expression.readability import FORBIDDEN, Rules
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Node, free_constants
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.tidying import tidy
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.fitting import NO_EVOLUTION, Fit

_MOST_STEPS = 12


class _EquationInSystem(Problem):
    """As much of a problem as tidying asks for. A loss is the geometric mean of the states' variances."""

    def __init__(self, system: System, shot: Shot, place: int) -> None:
        self._system, self._shot, self._place = system, shot, place
        shooting = shot.shooting
        self.columns = system.columns(shot.path.T, shooting.data.drivers)
        self.row_count, self.resolved_loss = int(shooting.counts.sum()), 0.0
        self.tidy_exact_loss = 4 * math.exp(shooting.counts @ np.log(shooting.floors) / self.row_count)
        self.exact_loss = self.tidy_exact_loss / 100

    def loss_of(self, shot: Shot) -> float:
        return math.exp(2 * shot.misfit / self.row_count)

    def refitted(self, tree: Node, steps: int) -> Shot | None:
        trees = self._shot.equations.trees
        equations = self._system.field((*trees[: self._place], tree, *trees[self._place + 1 :]))
        return self._shot.shooting.fit(equations, self._shot.starts, min(steps, _MOST_STEPS))

    def fit(self, tree: Node, steps: int = 40, evolution: Evolution = NO_EVOLUTION) -> Fit:
        """The starting values and the other equations' constants are fitted along with it."""
        count = len(free_constants(tree))
        if (shot := self.refitted(tree, max(steps, 3))) is None:
            return Fit(tree, math.inf, np.ones(count), np.zeros((count, count)))
        places, loss = np.array(shot.equations.places[self._place], dtype=np.int64), self.loss_of(shot)
        units = np.where(shot.equations.constants, np.abs(shot.equations.constants), 1.0)[places]
        places += shot.starts.shape[1]
        covariance = shot.arrow().centre_inverse[np.ix_(places, places)] / np.outer(units, units)
        return Fit(shot.equations.trees[self._place], loss, units, covariance * self.row_count / loss)


def _divisors(form: Sum) -> set[str]:
    factors = (factor for inner in all_sums(form) for term in inner.terms for factor in term.factors)
    return {base for base, exponent in factors if isinstance(base, str) and exponent < 0}


def polished(system: System, shot: Shot, place: int, functions: Collection[str], thoroughly: bool) -> Shot:
    """With that equation spelled as a person would, and if `thoroughly`, also pruned, shortened and snapped."""
    problem, form = _EquationInSystem(system, shot, place), to_sum(shot.equations.trees[place])
    if not form.terms:
        return shot
    # A simulation may pass through zero, so no shorter spelling is worth a new division.
    rules = Rules(functions, (), penalty=lambda other: FORBIDDEN * bool(_divisors(other) - _divisors(form)))
    tree = tidy(form, problem.loss_of(shot), problem, functions, rules) if thoroughly else None
    # A refit would blur the plain decimals of an exact fit.
    return problem.refitted(tree or spell(form, functions), 0 if shot.is_exact else _MOST_STEPS) or shot
