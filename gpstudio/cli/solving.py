"""From the arguments of `gpstudio solve` to a project."""

from typing import get_args

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.equations import EquationError
from gpstudio.project.project import Project
from gpstudio.task.categories import without_categories
from gpstudio.task.goals import Equation
from gpstudio.task.recipe import Recipe
from gpstudio.task.solving import Derived, derived_task, equation_task


def equation_project(text: str, given: list[str], domain: str) -> Project:
    if text.strip().lower() in get_args(Derived):
        raise InputError(f"The {text.strip().lower()} of what? Add --table FILE.")
    try:
        return Project(*equation_task(Equation(text=text, given=tuple(given), domain=domain)))
    except EquationError as error:
        raise InputError(error.marked) from None


def wanted_of_table(word: str, has_conditions: bool) -> Derived:
    for wanted in get_args(Derived):
        if word.strip().lower() == wanted and not has_conditions:
            return wanted
    raise InputError("With --table, ask for inverse, derivative or integral, with no --given or --domain.")


def table_project(table: Table, recipe: Recipe, wanted: Derived) -> Project:
    recipe = without_categories(recipe)
    if len(recipe.inputs) > 1:
        raise InputError(f"The {wanted} needs exactly one input. Choose it with --input: {', '.join(recipe.inputs)}.")
    return Project(table, derived_task(table, recipe, wanted))
