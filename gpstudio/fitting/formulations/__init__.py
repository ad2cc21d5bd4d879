"""How each kind of task is posed as least squares."""

from functools import lru_cache

from gpstudio.fitting.formulations.goals import DerivativeFormulation, EquationFormulation, IntegralFormulation
from gpstudio.fitting.formulations.implicit import ImplicitFormulation
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.formulations.stated import RepeatedCallFormulation, TemplateFormulation
from gpstudio.task.dataset import Dataset
from gpstudio.task.task import Differentiation


@lru_cache(maxsize=2)
def _framed(dataset: Dataset) -> Formulation:
    equation = dataset.task.equation
    return EquationFormulation(dataset, equation) if equation else IntegralFormulation(dataset)


implicit_formulation = lru_cache(maxsize=1)(ImplicitFormulation)


def formulate(dataset: Dataset) -> Formulation:
    task = dataset.task
    if task.is_implicit:
        return implicit_formulation(dataset)
    if task.varies_by_group:  # its forms are bred on views without groups, each with its own formulation
        return Formulation(dataset)
    if statement := task.statement:
        is_repeated = len({unknown.function for unknown in statement.unknowns}) < len(statement.unknowns)
        return (RepeatedCallFormulation if is_repeated else TemplateFormulation)(dataset, statement)
    if task.fits_target:
        return Formulation(dataset)
    return DerivativeFormulation(dataset) if isinstance(task, Differentiation) else _framed(dataset)
