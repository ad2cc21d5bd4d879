"""Which question a dataset asks."""

from functools import lru_cache

from gpstudio.data.choices.goals import Equation
from gpstudio.data.dataset import Dataset
from gpstudio.problem.questions.goals import DerivativeQuestion, EquationQuestion, IntegralQuestion
from gpstudio.problem.questions.plain import Question
from gpstudio.problem.questions.stated import RepeatedCallQuestion, StatedQuestion


@lru_cache(maxsize=2)
def _framed_question(dataset: Dataset) -> Question:
    return EquationQuestion(dataset, dataset.goal) if isinstance(dataset.goal, Equation) else IntegralQuestion(dataset)


def question_of(dataset: Dataset) -> Question:
    if statement := dataset.statement:
        is_repeated = len({unknown.function for unknown in statement.unknowns}) < len(statement.unknowns)
        return (RepeatedCallQuestion if is_repeated else StatedQuestion)(dataset, statement)
    if dataset.goal is None:
        return Question(dataset)
    return DerivativeQuestion(dataset) if dataset.goal == "derivative" else _framed_question(dataset)
