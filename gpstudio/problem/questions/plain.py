"""What is asked of a dataset: which problem to search, and how a tree that is found becomes an answer."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.data.dataset import Dataset
from gpstudio.expression.tree import Node
from gpstudio.kernels.evaluation import evaluate
from gpstudio.problem.objective import Objective
from gpstudio.problem.regression import SAMPLE_ROWS, Problem

_STEPS_ON_MORE_ROWS = 3
# A formula that parts two classes would steepen without end, and then no term of it would seem to matter.
_DOUBT = 0.005


class Question:
    """The plain one: any formula for the target."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset = dataset

    @cached_property
    def objective(self) -> Objective:
        """On the training rows."""
        return self.objective_on(with_held_out=False)

    def objective_on(self, with_held_out: bool) -> Objective:
        return Objective.of(self.dataset, with_held_out)

    def problem(self) -> Problem:
        """The least squares that stands in for the objective while forms are bred."""
        problem = self.objective.problem
        if self.dataset.loss == "log-loss":
            return replace(problem, target=_DOUBT + (1 - 2 * _DOUBT) * problem.target)
        if self.dataset.loss != "logarithmic":
            return problem
        # To first order this is the same, and it keeps a sum of terms linear in its coefficients.
        target = np.exp(problem.target)
        return replace(problem, target=target, weights=problem.weighted(target.min() / target))

    def answer(self, found: Node) -> Node | None:
        """The formula to show for a tree that the search found."""
        return found

    def as_found(self, answer: Node) -> Node | None:
        """The reverse, for seeding a search. None if the search could not have found it."""
        return answer

    def fitted_answer(self, found: Node) -> Node | None:
        """The answer, with its constants fitted to the objective if the search saw only part of that."""
        answer, objective = self.answer(found), self.objective
        if answer and (self.dataset.loss == "logarithmic" or not objective.is_least_squares):
            return objective.fit(answer)
        return (
            objective.fit(answer, _STEPS_ON_MORE_ROWS)
            if answer and objective.problem.row_count > SAMPLE_ROWS
            else answer
        )

    def predicted(self, tree: Node) -> FloatArray:
        """For each row, what the formula says the target is."""
        return evaluate(tree, self.dataset.columns, self.dataset.row_count)

    def training_residuals(self, tree: Node, most: int) -> FloatArray:
        """Of the first training rows, in their order."""
        rows = np.flatnonzero(~self.dataset.held_out[: 10 * most])[:most]
        if not (self.objective.is_plain and len(rows)):
            return self.objective.residuals(tree)[:most]
        return evaluate(tree, self.dataset.columns, rows[-1] + 1)[rows] - self.observed[rows]

    @property
    def observed(self) -> FloatArray:
        return self.dataset.columns[self.dataset.target]
