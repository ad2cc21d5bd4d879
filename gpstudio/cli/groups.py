"""The options of `gpstudio fit` that concern groups."""

from gpstudio.cli.options import SearchOptions
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.categories import numeric_forms
from gpstudio.task.changes import without_inputs
from gpstudio.task.groups import with_group
from gpstudio.task.recipe import Recipe


def with_named_group(table: Table, recipe: Recipe, name: str | None) -> Recipe:
    if name is None:
        return recipe
    return with_group(recipe, None if name.lower() == "none" and not table.match(name) else table.find(name).identifier)


def with_chosen_group(table: Table, recipe: Recipe, search: SearchOptions) -> Recipe:
    """After the other options, which may have brought back the default inputs and held-out rows."""
    if with_named_group(table, recipe, search.group).group != recipe.group:
        raise InputError(f"The target line has its constants by {recipe.group}, and --group says {search.group}.")
    if recipe.group is None:
        if search.holdout_groups is not None:
            raise InputError("--holdout-groups and --holdout-within need a column of groups. Name it with --group.")
        return recipe
    holdout = recipe.holdout
    if search.holdout_groups is not None and search.holdout != 0:
        holdout = holdout.changed(rule="groups" if search.holdout_groups else "within-groups")
    elif search.holdout and not holdout.needs_groups:
        holdout = holdout.changed(rule="within-groups")
    if search.target and not search.inputs and "=" not in search.target:
        recipe = without_inputs(recipe, [recipe.group, *numeric_forms(recipe, recipe.group)])
    return recipe.changed(holdout=holdout)
