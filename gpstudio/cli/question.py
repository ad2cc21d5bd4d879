"""From the options of `gpstudio fit` to a recipe and settings. What is not given stays as it was."""

from dataclasses import replace
from typing import Any

from pydantic import BaseModel

from gpstudio.cli.console import tell
from gpstudio.cli.constraints import changed_constraints, with_typed_units
from gpstudio.cli.groups import with_chosen_group, with_named_group
from gpstudio.cli.options import SearchOptions
from gpstudio.data.steps import Formula, Indicator
from gpstudio.data.table import Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.noise.kinds import NOISE_MODELS, Loss
from gpstudio.project.project import Project
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.assigned_units import units_in_words
from gpstudio.task.categories import with_class_target, with_input
from gpstudio.task.changes import (
    with_loss,
    with_step,
    with_suitable_rows,
    with_target,
    with_weighting,
    without_form,
    without_inputs,
)
from gpstudio.task.default_roles import default_recipe, notes_on_roles, with_suitable_errors, with_usual_inputs
from gpstudio.task.group_columns import likely_group
from gpstudio.task.implicit import law_of
from gpstudio.task.lines.reading import is_line, read_marked_line
from gpstudio.task.ordering import with_chosen_order
from gpstudio.task.preparing import prepare
from gpstudio.task.recipe import Recipe, Weighting, default_holdout
from gpstudio.task.task import task_of


def limits_of(search: SearchOptions) -> Limits:
    return Limits.asked_for(search.time, search.generations, search.stall_limit, search.jobs, search.cluster)


def last_asked(project: Project) -> Project:
    """The data and settings of the latest run. If the project's own have changed since, they are left as they are."""
    run = project.runs[-1] if project.runs else None
    if run is None or (project.has_data_of(run) and project.settings == run.settings):
        return project
    return Project(run.table, run.recipe, run.settings)


def unused_columns(table: Table, recipe: Recipe) -> list[str]:
    used = {name for asked in recipe.equations for name in (asked.target, *asked.used_inputs)}
    steps = (step for step in recipe.steps if step.writes() in used or not isinstance(step, Indicator))
    used |= {name for step in steps for name in step.reads()} | {recipe.weighting.column if recipe.weighting else ""}
    return [column.label for column in table.columns if column.identifier not in {*used, recipe.group}]


def notes_on_question(table: Table, recipe: Recipe) -> tuple[Note, ...]:
    likely = likely_group(table, recipe)
    offer = (
        [Note(f"{likely.label} looks like a column of groups. To fit one form to all, name it with --group.")]
        if likely
        else []
    )
    return (*units_in_words(table, recipe), *notes_on_roles(table, recipe), *offer)


def first_recipe(table: Table, search: SearchOptions) -> Recipe:
    """What a new table starts from. A column of weights or errors is never the target by default."""
    target = None if search.target and is_line(search.target, table) else search.target
    if any(step.name == target for step in _new_columns(search)):
        target = None
    if target is None and (weighting := _weighting(table, search, None)) and len(table.columns) > 1:
        table = replace(table, columns=tuple(one for one in table.columns if one.identifier != weighting.column))
    if search.group and (group := table.match(search.group)) and group is not table.match(target or ""):
        table = replace(table, columns=tuple(one for one in table.columns if one is not group))
    return default_recipe(table, target, search.holdout)


def changed_recipe(table: Table, recipe: Recipe, search: SearchOptions) -> Recipe:
    for step in _new_columns(search):
        recipe = recipe if step in recipe.steps else with_step(recipe, step)
    recipe = with_chosen_group(table, _asked_anew(table, with_named_group(table, recipe, search.group), search), search)
    recipe = with_suitable_rows(table, recipe, with_chosen_order(table, recipe, search.order_by, search.series))
    if (search.order_by or search.series) and search.target and "past(" in search.target:
        recipe = read_marked_line(table, recipe, search.target).recipe  # its proposal depends on the order
    recipe = recipe if search.gaps is None else recipe.changed(gaps=search.gaps)
    return with_typed_units(table, recipe, search)


def _new_columns(search: SearchOptions) -> list[Formula]:
    parts = [text.partition("=") for text in search.new_columns or ()]
    if not all(name.strip() and formula.strip() for name, _, formula in parts):
        raise InputError('--column takes a name and a formula, as in --column "t = 0.05*(row - 1)".')
    return [Formula.checked(name=name.strip(), formula=formula.strip()) for name, _, formula in parts]


def _asked_anew(table: Table, recipe: Recipe, search: SearchOptions) -> Recipe:
    if (search.target, search.inputs, search.holdout, search.loss, search.weights, search.errors) == (None,) * 6:
        return recipe
    if task_of(recipe).equation:
        raise InputError("An equation has no table, so options such as --target, --loss and --holdout do not apply.")
    prepared = prepare(table, recipe)
    weighting = _weighting(prepared.table, search, recipe.weighting)
    if search.target is None:
        recipe = recipe if weighting == recipe.weighting else with_weighting(recipe, weighting)
    elif is_line(search.target, prepared.table):
        recipe = _asked_by_line(table, recipe, weighting, search.target)
    else:
        asked = _asked_by_column(prepared.table, recipe, search.target)
        asked = asked if weighting == recipe.weighting else with_weighting(asked, weighting)
        recipe = with_suitable_rows(table, recipe, asked)
    if search.inputs:
        recipe = with_suitable_errors(table, recipe, _with_inputs(prepared.table, recipe, search.inputs))
    if search.loss is not None:
        recipe = with_loss(prepare(table, recipe).table, recipe, _loss(search.loss))
    if (search.weights, search.errors) != (None, None) and recipe.weighting != weighting:
        recipe = with_weighting(recipe, weighting)  # what is given does not follow the question, as the default does
    if (holdout := search.holdout) is not None:
        usual_split = default_holdout(prepared.table, int(prepared.used.sum()), holdout)
        keeps_rule = holdout > 0 and recipe.holdout.rule not in ("none", "range")
        recipe = recipe.changed(holdout=recipe.holdout.changed(fraction=holdout) if keeps_rule else usual_split)
    return recipe


def _asked_by_column(table: Table, recipe: Recipe, name: str) -> Recipe:
    column = table.find(name)
    if column.kind is Kind.TEXT and len(column.categories) == 2:
        classes = with_class_target(table, recipe, column.identifier)
        if classes.target == recipe.target:
            return classes
        everything = with_usual_inputs(table, classes, name).changed(loss=None)
        return with_class_target(table, everything, column.identifier)  # again, to drop what gives the class away
    if column.identifier == recipe.target and not (recipe.form or recipe.others or task_of(recipe).is_implicit):
        return recipe
    return with_target(with_usual_inputs(table, without_form(recipe), name), column.identifier)


def _asked_by_line(table: Table, recipe: Recipe, weighting: Weighting | None, line: str) -> Recipe:
    if weighting != recipe.weighting:
        recipe = without_inputs(recipe, [weighting.column] if weighting else []).changed(weighting=weighting)
    reading = read_marked_line(table, recipe, line)
    if reading.constants:
        tell(f"Constants to fit: {', '.join(reading.constants)}.")
    for doubt in reading.doubts:
        tell(doubt.message)
    return reading.recipe


def _with_inputs(table: Table, recipe: Recipe, names: list[str]) -> Recipe:
    if recipe.form and not recipe.form.follows_inputs:
        raise InputError("The target line names its own columns, so --input does not apply to it.")
    if task_of(recipe).is_implicit:
        return law_of(recipe, [table.find(name).identifier for name in names])
    recipe = recipe.changed(inputs=())
    for column in map(table.find, names):
        if column.identifier == recipe.target:
            raise InputError(f"{column.label} is the target, so it cannot be an input too.")
        recipe = with_input(table, recipe, column.identifier)
    return recipe


def _weighting(table: Table, search: SearchOptions, present: Weighting | None) -> Weighting | None:
    if search.weights is not None and search.errors is not None:
        raise InputError("Give either --weights or --errors, not both.")
    if (name := search.errors if search.weights is None else search.weights) is None:
        return present
    if name.lower() == "none" and table.match(name) is None:
        return None
    return Weighting(column=table.find(name).identifier, kind="errors" if search.weights is None else "weights")


def _loss(name: str) -> Loss:
    for loss in NOISE_MODELS:
        if name.lower().replace("_", "-").replace(" ", "-") == loss:
            return loss
    raise InputError(f"There is no loss named {name}. Choose from: {', '.join(NOISE_MODELS)}.")


def changed_settings(settings: SearchSettings, search: SearchOptions) -> SearchSettings:
    given: dict[str, Any] = {"method": search.method, "seed": search.seed, "tolerance": search.tolerance}
    if search.functions is not None:
        given["functions"] = search.functions.replace(",", " ").split()
    changes = {name: value for name, value in given.items() if value is not None}
    changes["constraints"] = changed_constraints(settings.constraints, search)
    for assignment in search.assignments or []:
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
