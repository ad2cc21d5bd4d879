"""Which method a search's settings call for."""

from gpstudio.problem.questions import EquationQuestion, Question
from gpstudio.problem.regression import Problem
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.method import Method
from gpstudio.search.roots import RootMethod
from gpstudio.search.settings import SearchSettings
from gpstudio.search.trees.gp_de import GPDEMethod
from gpstudio.search.trees.koza import KozaMethod
from gpstudio.search.trees.plain import PlainTreeMethod


def breeds_plain_trees(settings: SearchSettings) -> bool:
    """Sums of products imply addition, multiplication and coefficients, so `auto` breeds them only with all three."""
    return not (settings.method == "auto" and settings.constants and {"add", "mul"} <= set(settings.functions))


def create_method(question: Question, problem: Problem, settings: SearchSettings) -> Method:
    if settings.method == "koza":
        return KozaMethod(problem, settings)
    if settings.method == "gp-de":
        return GPDEMethod(problem, settings)
    if isinstance(question, EquationQuestion) and question.equation.read.seeks_roots:
        return RootMethod(question.equation.stated)
    return PlainTreeMethod(problem, settings) if breeds_plain_trees(settings) else AutoMethod(problem, settings)
