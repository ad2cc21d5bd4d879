"""The changes that a user makes to a recipe, each of which leaves it whole."""

from collections.abc import Iterable

from gpstudio.data.columns.row_order import RowOrder
from gpstudio.data.steps import AnyStep, Formula, Indicator, Lag
from gpstudio.data.steps.kinds import NewColumn
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.noise.kinds import Loss
from gpstudio.task.categories import with_class_target
from gpstudio.task.default_roles import with_suitable_errors
from gpstudio.task.groups import with_group
from gpstudio.task.holdout import Holdout
from gpstudio.task.ordering import file_direction, series_rows, with_row_order
from gpstudio.task.recipe import CellEdit, Recipe, Weighting, default_holdout
from gpstudio.task.task import Task, task_of


def with_target(recipe: Recipe, target: str) -> Recipe:
    """The old target becomes an input. No input is kept that would give the new target away."""
    if target == recipe.target:
        return recipe
    recipe = with_group(recipe, None) if target == recipe.group else recipe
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
    recipe = recipe.changed(goal=None) if task_of(recipe).is_implicit else recipe
    return recipe.changed(form=None, others=(), loss=None if recipe.loss == "log-loss" else recipe.loss)


def with_suitable_rows(table: Table, before: Recipe, after: Recipe) -> Recipe:
    """With the order of rows, the held-out rows and the measurement errors that a change calls for."""
    after = with_suitable_errors(table, before, after)
    return with_suitable_holdout(table, before, with_row_order(table, before, after))


def with_suitable_holdout(table: Table, before: Recipe, after: Recipe) -> Recipe:
    """A fixed form has no choice of form for held-out rows to test, and lags put the rows in time order, even with no
    column of times. A split that the user chose stays.
    """
    before = with_group(before, after.group)
    if after.holdout != before.holdout or _split_kind(after) == _split_kind(before):
        return after
    usual = default_holdout(table, table.row_count)

    def suitable(recipe: Recipe, fraction: float) -> Holdout:
        is_curve_fit, has_lags, _ = _split_kind(recipe)
        rule = "last" if has_lags and usual.rule == "random" else usual.rule
        if has_lags and recipe.row_order and rule != "none":
            rule = "first" if file_direction(series_rows(table, recipe)) < 0 else "last"
        rule = "within-groups" if recipe.group and rule != "none" else rule
        return Holdout() if is_curve_fit else usual.changed(rule=rule, fraction=fraction)

    # Between two searches, a share that the user chose carries over. A fixed form has none to carry.
    fraction = usual.fraction if any(task_of(one).is_curve_fit for one in (before, after)) else before.holdout.fraction
    return after.changed(holdout=suitable(after, fraction)) if before.holdout == suitable(before, fraction) else after


def _split_kind(recipe: Recipe) -> tuple[bool, bool, RowOrder | None]:
    return task_of(recipe).is_curve_fit, any(isinstance(step, Lag) for step in recipe.steps), recipe.row_order


def task_on(table: Table, recipe: Recipe) -> Task:
    """`table` is the prepared one."""
    return task_of(recipe, table[recipe.target].values if recipe.target in table.identifiers else None)


def with_loss(table: Table, recipe: Recipe, loss: Loss | None) -> Recipe:
    """`table` is the prepared one. Log loss needs a logistic, which is put around the function to evolve."""
    if loss == "log-loss" and recipe.form is None:
        return with_classes(table, recipe, recipe.target)
    recipe = with_suitable_errors(table, recipe, recipe.changed(loss=loss))
    task = task_on(table, recipe)
    task.check_loss()
    return recipe.changed(loss=None if loss == task.usual_loss else loss)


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
    if not task_of(recipe).has_classes:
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
