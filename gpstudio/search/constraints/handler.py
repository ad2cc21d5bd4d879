"""The part that a search is handed to keep it within the constraints."""

from dataclasses import replace

import numpy as np

from gpstudio.expression.calculus import substituted
from gpstudio.expression.definitions import folded, written_out
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves, walk
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.problem import Problem
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.settings import SearchSettings, breeds_plain_trees


class ConstraintHandler:
    """The method must search `problem`, which has a column for each named constant that no coefficient can become."""

    def __init__(self, formulation: Formulation, problem: Problem, settings: SearchSettings) -> None:
        constraints, is_plain = settings.constraints, breeds_plain_trees(settings)
        if named := [one for one in constraints.named.values() if is_plain or (constraints.strict_units and one.unit)]:
            dataset = formulation.dataset
            columns = {one.name: np.full(dataset.row_count, one.value) for one in named}
            task, inputs = replace(dataset.task, extra_arguments=tuple(columns)), (*dataset.inputs, *columns)
            formulation = formulate(replace(dataset, inputs=inputs, columns={**dataset.columns, **columns}, task=task))
            problem = formulation.problem()
        self.problem, self.checker = problem, FeasibilityChecker(formulation, constraints)
        self._constraints, self._dataset = constraints, formulation.dataset
        # Whether a plain tree can be infeasible as it is bred. Checking each one is slow.
        self.checks_offspring = bool(constraints.nestings or constraints.limits_numbers)

    def as_shown(self, tree: Node) -> Node:
        """With named constants in place of their columns, and the user's functions written out."""
        taken = {*self._dataset.columns, *self._constraints.named}
        taken |= {node.name for node in walk(tree) if isinstance(node, Constant) and node.name}
        leaves = {name: constant.leaf for name, constant in self._constraints.named.items()}
        return written_out(substituted(tree, leaves), self._constraints.defined, taken)

    def as_bred(self, tree: Node) -> Node:
        """The inverse of `as_shown`."""
        template, defined, typed = self.checker.template, self._constraints.defined, set(walk(self.checker.line))

        def as_column(leaf: Constant | Variable) -> Node:
            return (
                Variable(leaf.name) if leaf.name and leaf.name in self._dataset.inputs and leaf not in typed else leaf
            )

        if template and not template.is_simple:
            split = template.split(map_leaves(tree, as_column))
            return template.filled([folded(part, defined) for part in split[0]], split[1]) if split else tree
        return map_leaves(folded(tree, defined), as_column)
