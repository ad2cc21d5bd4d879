"""The changes that a user makes to a recipe, each of which leaves it whole."""

from collections.abc import Iterable

import numpy as np

from gpstudio.data.choices.holdout import Holdout
from gpstudio.data.choices.losses import Loss, Weighting, without_two_classes
from gpstudio.data.recipe import CellEdit, Recipe, default_holdout, with_class_target
from gpstudio.data.steps import AnyStep, Formula, Indicator, Lag
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Table
from gpstudio.errors import InputError


def with_target(recipe: Recipe, target: str) -> Recipe:
    """The old target becomes an input. No input is kept that would give the new target away."""
    if target == recipe.target:
        return recipe
    related = _restating(recipe, target)
    inputs = (*recipe.inputs, *[recipe.target] * (target not in _restating(recipe, recipe.target)))
    weighting = None if recipe.weighting and recipe.weighting.column == target else recipe.weighting
    if weighting and weighting.column == recipe.target:
        related.add(weighting.column)
    inputs = tuple(name for name in dict.fromkeys(inputs) if name not in related)
    return without_form(recipe).changed(target=target, inputs=inputs, weighting=weighting)


def with_classes(table: Table, recipe: Recipe, identifier: str) -> Recipe:
    """Make a column of two values the target, under log loss. `table` is the prepared one."""
    return with_class_target(table, with_target(recipe, identifier), identifier).changed(loss=None)


def without_form(recipe: Recipe) -> Recipe:
    """Ask for any function of the inputs, and for one target only."""
    return recipe.changed(form=None, others=(), loss=None if recipe.loss == "log-loss" else recipe.loss)


def with_suitable_holdout(table: Table, before: Recipe, after: Recipe) -> Recipe:
    """A fixed form has no choice of form for held-out rows to test, and lags put the rows in time order, even with no
    column of times. A split that the user chose stays.
    """
    if after.holdout != before.holdout or _split_kind(after) == _split_kind(before):
        return after
    usual = default_holdout(table, table.row_count)

    def suitable(recipe: Recipe, fraction: float) -> Holdout:
        is_curve_fit, has_lags = _split_kind(recipe)
        rule = "last" if has_lags and usual.rule == "random" else usual.rule
        return Holdout() if is_curve_fit else usual.changed(rule=rule, fraction=fraction)

    # Between two searches, a share that the user chose carries over. A fixed form has none to carry.
    fraction = usual.fraction if before.is_curve_fit or after.is_curve_fit else before.holdout.fraction
    return after.changed(holdout=suitable(after, fraction)) if before.holdout == suitable(before, fraction) else after


def _split_kind(recipe: Recipe) -> tuple[bool, bool]:
    return recipe.is_curve_fit, any(isinstance(step, Lag) for step in recipe.steps)


def usual_loss(table: Table, recipe: Recipe) -> Loss:
    """What a recipe without a loss of its own uses. `table` is the prepared one."""
    if not (recipe.form and recipe.form.is_logistic and recipe.target in table.identifiers):
        return "squared"
    values = table[recipe.target].values
    return "log-loss" if np.all((values == 0) | (values == 1) | np.isnan(values)) else "squared"


def with_loss(table: Table, recipe: Recipe, loss: Loss | None) -> Recipe:
    """`table` is the prepared one. Log loss needs a logistic, which is put around the function to evolve."""
    if loss == "log-loss" and recipe.form is None:
        return with_classes(table, recipe, recipe.target)
    if loss == "log-loss" != usual_loss(table, recipe):
        raise without_two_classes(recipe.target)
    return recipe.changed(loss=None if loss == usual_loss(table, recipe) else loss)


def with_weighting(recipe: Recipe, weighting: Weighting | None) -> Recipe:
    """The column is no longer an input, since an error often grows with the target and so would give it away."""
    if weighting and weighting.column == recipe.target:
        raise InputError(f"The target cannot also hold the {weighting.kind}.")
    return without_inputs(recipe, [weighting.column] if weighting else []).changed(weighting=weighting)


def without_inputs(recipe: Recipe, names: Iterable[str]) -> Recipe:
    unwanted = set(names)
    return recipe.changed(inputs=tuple(name for name in recipe.inputs if name not in unwanted))


def with_step(recipe: Recipe, step: AnyStep, position: int | None = None) -> Recipe:
    """Replace the step at `position`, or add one. A new column is an input, unless it restates the target."""
    if position is not None:
        return recipe.changed(steps=(*recipe.steps[:position], step, *recipe.steps[position + 1 :]))
    longer = recipe.changed(steps=(*recipe.steps, step))
    if isinstance(step, NewColumn) and step.name not in _restating(longer, recipe.target):
        return longer.changed(inputs=(*recipe.inputs, step.name))
    return longer


def without_step(recipe: Recipe, position: int, fallback_target: str) -> Recipe:
    """Also remove the steps that need its column."""
    gone: set[str] = set()
    steps = []
    for at, step in enumerate(recipe.steps):
        if at != position and gone.isdisjoint(step.reads()):
            steps.append(step)
        elif isinstance(step, NewColumn):
            gone.add(step.name)
    target = fallback_target if recipe.target in gone else recipe.target
    named = {*(recipe.form.columns if recipe.form else ())}
    named.update(name for other in recipe.equations[1:] for name in (other.target, *other.used_inputs))
    if gone & {recipe.target, *named}:
        recipe = without_form(recipe)
    if recipe.weighting and recipe.weighting.column in gone:
        recipe = recipe.changed(weighting=None)
    return without_inputs(recipe.changed(steps=tuple(steps), target=target), [*gone, target])


def with_edit(recipe: Recipe, edit: CellEdit) -> Recipe:
    others = (other for other in recipe.edits if (other.column, other.row) != (edit.column, edit.row))
    return recipe.changed(edits=(*others, edit))


def with_rows_excluded(recipe: Recipe, rows: Iterable[int], excluded: bool = True) -> Recipe:
    now = set(recipe.excluded_rows)
    return recipe.changed(excluded_rows=tuple(sorted(now.union(rows) if excluded else now.difference(rows))))


def giving_away(recipe: Recipe) -> set[str]:
    """The target, and for two classes whatever else tells the class: the column that it is made from, and its like."""
    if not (recipe.form and recipe.form.is_logistic):
        return {recipe.target}
    made = (step for step in recipe.steps if isinstance(step, Indicator | Formula) and step.name == recipe.target)
    return _restating(recipe, next((step.reads()[0] for step in made if len(step.reads()) == 1), recipe.target))


def _restating(recipe: Recipe, name: str) -> set[str]:
    """A column, and those made from its value in the same row. Its past and its rate of change are news."""
    related = {name}
    for step in recipe.steps:
        if isinstance(step, NewColumn) and step.restates and related.intersection(step.reads()):
            related.add(step.name)
    return related
