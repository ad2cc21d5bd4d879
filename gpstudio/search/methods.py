"""Which method a search's question and settings call for."""

from collections.abc import Callable
from functools import partial

from gpstudio.data.choices.losses import LOSSES
from gpstudio.data.dataset import Dataset
from gpstudio.errors import InputError
from gpstudio.expression.tree import free_constants
from gpstudio.problem.questions.goals import EquationQuestion
from gpstudio.problem.questions.plain import Question
from gpstudio.problem.regression import Problem
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.constraints.methods import constrained
from gpstudio.search.constraints.refusing import check_constraints
from gpstudio.search.curve_fit import CurveFitMethod
from gpstudio.search.method import Method
from gpstudio.search.roots import RootMethod
from gpstudio.search.settings import SearchSettings, breeds_plain_trees
from gpstudio.search.sifting import SiftingMethod
from gpstudio.search.trees.gp_de import GPDEMethod
from gpstudio.search.trees.koza import KozaMethod
from gpstudio.search.trees.plain import PlainTreeMethod


def check_method(dataset: Dataset, settings: SearchSettings) -> None:
    """Refuse what the method could only ignore."""
    statement, method = dataset.statement, settings.method
    if method != "auto" and (dataset.loss != "squared" or dataset.weights is not None or dataset.errors is not None):
        choice = "weights or errors" if dataset.loss == "squared" else LOSSES[dataset.loss].title.lower()
        raise InputError(f"The method {method} counts errors as its paper does. For {choice}, choose the method auto.")
    if dataset.is_curve_fit and method != "auto":
        raise InputError(f"The method {method} evolves a formula. To fit a fixed one, choose the method auto.")
    names = {unknown.function for unknown in statement.unknowns} if statement else ()
    if statement and names and breeds_plain_trees(settings) and (len(names) > 1 or free_constants(statement.right)):
        raise InputError(
            "A target line with constants or several functions to evolve needs the method auto, "
            "with addition, multiplication and constants among the building blocks."
        )
    check_constraints(dataset, settings)


def create_method(question: Question, problem: Problem, settings: SearchSettings) -> Method:
    if settings.method == "koza":
        return KozaMethod(problem, settings)
    if settings.method == "gp-de":
        return GPDEMethod(problem, settings)
    if isinstance(question, EquationQuestion) and question.equation.read.seeks_roots:
        return RootMethod(question.equation.stated)
    kind = (
        CurveFitMethod
        if question.dataset.is_curve_fit
        else PlainTreeMethod
        if breeds_plain_trees(settings)
        else AutoMethod
    )
    create: Callable[[Problem], Method] = partial(kind, settings=settings)
    if settings.constraints and kind is not CurveFitMethod:
        create, problem = constrained(question, problem, settings)
    return SiftingMethod(problem, create) if question.objective.allows_outliers else create(problem)
