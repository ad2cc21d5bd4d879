"""From the options of `gpstudio fit` to a recipe and settings. What is not given stays as it was."""

from typing import Any

from pydantic import BaseModel

from gpstudio.cli.console import tell
from gpstudio.data.goals import Equation
from gpstudio.data.lines import is_line, read_line
from gpstudio.data.preparing import prepare
from gpstudio.data.recipe import Recipe, default_holdout, default_recipe, with_class_target, with_input
from gpstudio.data.table import Kind, Table
from gpstudio.errors import InputError
from gpstudio.expression.parser import FormulaError
from gpstudio.project.project import Project
from gpstudio.search.settings import SearchSettings


def last_asked(project: Project) -> Project:
    """The data and settings of the latest run. If the project's own have changed since, they are left as they are."""
    run = project.runs[-1] if project.runs else None
    if run is None or (project.has_data_of(run) and project.settings == run.settings):
        return project
    return Project(run.table, run.recipe, run.settings)


def unused_columns(table: Table, recipe: Recipe) -> list[str]:
    used = {name for asked in recipe.equations for name in (asked.target, *asked.used_inputs)}
    used |= {name for step in recipe.steps for name in step.reads()} | {
        recipe.weighting.column if recipe.weighting else ""
    }
    return [column.label for column in table.columns if column.identifier not in used]


def changed_recipe(
    table: Table, recipe: Recipe, target: str | None, inputs: list[str] | None, holdout: float | None
) -> Recipe:
    if (target, inputs, holdout) == (None, None, None):
        return recipe
    if isinstance(recipe.goal, Equation):
        raise InputError("An equation has no table, so --target, --input and --holdout do not apply to it.")
    prepared = prepare(table, recipe)
    if target is not None and is_line(target, prepared.table):
        recipe = _asked_by_line(table, recipe, target)
    elif target is not None and (prepared.table.find(target).identifier != recipe.target or recipe.form):
        recipe = recipe.changed(form=None, others=(), loss=None)
        if (column := prepared.table.find(target)).kind is Kind.TEXT and len(column.categories) == 2:
            recipe = with_class_target(prepared.table, recipe, column.identifier)
        usual = default_recipe(prepared.table, target)
        recipe = recipe.changed(inputs=usual.inputs, **({} if recipe.form else {"target": usual.target}))
    if inputs and recipe.form and not recipe.form.follows_inputs:
        raise InputError("The target line names its own columns, so --input does not apply to it.")
    if inputs:
        recipe = recipe.changed(inputs=())
        for column in map(prepared.table.find, inputs):
            if column.identifier == recipe.target:
                raise InputError(f"{column.label} is the target, so it cannot be an input too.")
            recipe = with_input(prepared.table, recipe, column.identifier)
    if holdout is not None:
        usual_split = default_holdout(prepared.table, int(prepared.used.sum()), holdout)
        keeps_rule = holdout > 0 and recipe.holdout.rule not in ("none", "range")
        recipe = recipe.changed(holdout=recipe.holdout.changed(fraction=holdout) if keeps_rule else usual_split)
    return recipe


def _asked_by_line(table: Table, recipe: Recipe, line: str) -> Recipe:
    try:
        reading = read_line(table, recipe, line)
    except FormulaError as error:
        raise InputError(f"{error}\n  {line}\n  {' ' * error.position}^") from None
    if reading.constants:
        tell(f"Constants to fit: {', '.join(reading.constants)}.")
    for doubt in reading.doubts:
        tell(doubt.message)
    return reading.recipe


def changed_settings(
    settings: SearchSettings, method: str | None, functions: str | None, seed: int | None, assignments: list[str]
) -> SearchSettings:
    given: dict[str, Any] = {"method": method, "seed": seed}
    if functions is not None:
        given["functions"] = functions.replace(",", " ").split()
    changes = {name: value for name, value in given.items() if value is not None}
    for assignment in assignments:
        name, _, text = (part.strip() for part in assignment.partition("="))
        if name not in _setting_names(settings) or not text:
            names = ", ".join(_setting_names(settings))
            raise InputError(f"--set takes NAME=VALUE, not {assignment}. The names are {names}.")
        group, _, field = name.partition(".")
        value = None if text.lower() == "none" else text
        changes[group] = dict(changes.get(group, getattr(settings, group))) | {field: value} if field else value
    return settings.changed(**changes)


def _setting_names(settings: SearchSettings) -> list[str]:
    names = []
    for name, value in settings:
        if isinstance(value, BaseModel):
            names += [f"{name}.{field}" for field, _ in value]
        elif not isinstance(value, tuple):
            names.append(name)
    return names
