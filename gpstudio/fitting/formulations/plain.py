"""A task posed as least squares: which problem to search, and how a tree that is found becomes an answer."""

from dataclasses import replace
from functools import cached_property

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import SAMPLE_ROWS, Problem
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset

_STEPS_ON_MORE_ROWS = 3


class Formulation:
    """For any formula of the inputs."""

    def __init__(self, dataset: Dataset) -> None:
        self.dataset, self.task = dataset, dataset.task

    @cached_property
    def objective(self) -> Objective:
        """On the training rows."""
        return self.objective_on(with_held_out=False)

    @cached_property
    def sample_objective(self) -> Objective:
        """On the rows that forms are bred on."""
        is_small = self.objective.problem.row_count <= SAMPLE_ROWS or not self.task.fits_target
        return self.objective if is_small else Objective.of(self.dataset, most_rows=SAMPLE_ROWS)

    def objective_on(self, with_held_out: bool) -> Objective:
        return Objective.of(self.dataset, with_held_out)

    def problem(self) -> Problem:
        """The least squares that stands in for the objective while forms are bred."""
        problem, (target, weights) = self.objective.problem, self.objective.noise.for_breeding()
        return problem if target is problem.target else replace(problem, target=target, weights=weights)

    def answer(self, found: Node) -> Node | None:
        """The formula to show for a tree that the search found."""
        return found

    def as_found(self, answer: Node) -> Node | None:
        """The reverse, for seeding a search. None if the search could not have found it."""
        return answer

    def fitted_answer(self, found: Node) -> Node | None:
        """The answer, with its constants fitted to the objective if the search saw only part of that."""
        answer, objective = self.answer(found), self.objective
        if answer and (objective.noise.transform(answer) or not objective.noise.is_least_squares):
            return objective.fit(answer)
        return (
            objective.fit(answer, _STEPS_ON_MORE_ROWS)
            if answer and objective.problem.row_count > SAMPLE_ROWS
            else answer
        )

    def predicted(self, tree: Node) -> FloatArray:
        """For each row, what the formula says the target is."""
        return evaluate(tree, self.dataset.columns, self.dataset.row_count)

    @property
    def observed(self) -> FloatArray:
        return self.dataset.columns[self.dataset.target]
