"""Which method a search's settings call for."""

from gpstudio.problem.regression import Problem
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.method import Method
from gpstudio.search.settings import SearchSettings


def create_method(problem: Problem, settings: SearchSettings) -> Method:
    return AutoMethod(problem, settings)
