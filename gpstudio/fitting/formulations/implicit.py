"""A law with no target, F(x) = constant."""

from functools import cached_property

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.expression.group_constant import GROUP
from gpstudio.expression.tree import Node
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.implicit import ImplicitProblem, Projection
from gpstudio.fitting.implicit_noise import inliers_of
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import SAMPLE_ROWS
from gpstudio.noise.model import NoiseModel

_REACH_TO_ZERO = 2.0  # standard errors


class ImplicitFormulation(Formulation):
    """The target is zero, and a formula's prediction is each row's distance from its level set."""

    @cached_property
    def everywhere(self) -> ImplicitProblem:
        """On every row, with distances measured as on the training rows."""
        dataset = self.dataset
        groups = dataset.columns[GROUP].astype(np.int64) if dataset.groups else np.zeros(dataset.row_count, np.int64)
        columns, training = {name: dataset.columns[name] for name in dataset.inputs}, ~dataset.held_out
        scales = ImplicitProblem.of({name: one[training] for name, one in columns.items()}, groups[training]).scales
        return ImplicitProblem(columns, self.observed, groups=groups, scales=scales)

    @cached_property
    def training(self) -> ImplicitProblem:
        return self.everywhere.on_rows(np.flatnonzero(~self.dataset.held_out))

    def sample(self, with_held_out: bool = False) -> ImplicitProblem:
        """The rows that laws are fitted and judged on, group by group. A copy, or a group's only row, shows nothing."""
        rows = (self.everywhere if with_held_out else self.training).thinned(SAMPLE_ROWS)
        distinct = np.sort(np.unique([rows.groups, *rows.columns.values()], axis=1, return_index=True)[1])
        groups = rows.groups[distinct]
        accompanied = distinct[np.bincount(groups)[groups] > 1]
        kept = accompanied if len(accompanied) else distinct
        return rows.on_rows(kept[np.argsort(rows.groups[kept], kind="stable")])

    def objective_on(self, with_held_out: bool) -> Objective:
        problem = self.sample(with_held_out)
        return Objective(problem, NoiseModel(problem.target))

    def projection(self, tree: Node, with_held_out: bool = False) -> Projection:
        """Of every row. A group that is held out whole gets the level that suits its own rows."""
        fitted = inliers_of(tree, self.everywhere if with_held_out else self.training)[1].project(tree)
        with np.errstate(all="ignore"):  # a constant that the rows cannot tell from zero is zero
            reach = _REACH_TO_ZERO * root_mean_square(fitted.distances) / np.hypot.reduce(1 / fitted.steepness)
        is_zero = not self.dataset.groups and abs(fitted.levels[0]) < reach
        projection = self.everywhere.project(tree, np.zeros(1) if is_zero else fitted.levels)
        return projection._replace(distances=np.where(self._is_at_rest, 0.0, projection.distances))

    @cached_property
    def _is_at_rest(self) -> BoolArray:
        """Flags the groups that stay at one point. They keep any law, even where it is flat, as energy is at rest."""
        rows = self.everywhere
        firsts, places = np.unique(rows.groups, return_index=True, return_inverse=True)[1:]
        has_moved = np.any([column != column[firsts][places] for column in rows.columns.values()], axis=0)
        return (np.bincount(places, has_moved) == 0)[places] & bool(self.dataset.groups)

    def predicted(self, tree: Node) -> FloatArray:
        return self.projection(tree).distances
