"""Dividing a table's rows for cross-validation, so that no fold is tested on what it has in effect been shown."""

from numbers import Integral
from typing import Literal

import numpy as np

from gpstudio.arrays import BoolArray, IntArray
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.task.copies import without_copies
from gpstudio.task.holdout import Fold, Holdout
from gpstudio.task.ordering import oldest_first
from gpstudio.task.preparing import Prepared, prepare
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import Task, task_of
from gpstudio.wording import counted

Scheme = Literal["random", "stratified", "groups", "time"]
MOST_FOLDS = 100


def can_fold(task: Task) -> bool:
    return task.fits_target and not (task.recipe.others or task.can_simulate)


def folds_of(table: Table, recipe: Recipe, count: int) -> tuple[Scheme, list[Fold]]:
    """They cover the held-out rows too. Raises InputError if the question or the table does not allow so many."""
    if not (isinstance(count, Integral) and 2 <= count <= MOST_FOLDS):
        raise InputError(f"The number of folds must be a whole number from 2 to {MOST_FOLDS}.")
    if not can_fold(task_of(recipe)):
        raise InputError(
            "Folds need one formula for a measured column, not a system, a rate of change, an equation "
            "or a law with no target."
        )
    # Whether a row with a gap is used is for each fold to decide.
    prepared = prepare(table, recipe.changed(holdout=Holdout(), gaps="omit" if recipe.gaps == "omit" else "fill"))
    usable, lots = without_copies(prepared.used, prepared.originals), recipe.holdout.lots(table.row_count)
    if prepared.groups and not task_of(recipe).can_forecast:
        return "groups", _by_group(prepared, count, recipe.holdout)
    if usable.sum() < 2 * (count + 1):
        raise InputError(f"{counted(int(usable.sum()), 'row')} cannot make {count} folds. Ask for fewer.")
    if _follows_time(table, recipe):
        return "time", _in_time(oldest_first(prepared.series), usable, count)
    target = prepared.table[recipe.target].values
    has_classes = task_of(recipe, target).has_classes
    if has_classes and (rarer := int(min(np.sum(usable & (target == one)) for one in (0, 1)))) < count:
        raise InputError(f"The rarer class has {counted(rarer, 'row')}, and each of {count} folds needs one.")
    rows = np.flatnonzero(usable)
    places = _dealt(rows[np.lexsort((lots[rows], target[rows] * has_classes))], count, table.row_count)
    places = places if prepared.originals is None else places[prepared.originals]
    return "stratified" if has_classes else "random", [
        Fold(places == one, np.zeros_like(usable)) for one in range(count)
    ]


def _follows_time(table: Table, recipe: Recipe) -> bool:
    """Holding out random rows says that their order does not matter, which cannot be so of a forecast."""
    rule = recipe.holdout.rule
    is_timed = recipe.looks_across_rows or rule in ("first", "last") or time_column(table) is not None
    return task_of(recipe).can_forecast or (is_timed and rule != "random")


def _dealt(order: IntArray, count: int, total: int) -> IntArray:
    """The fold of each of `total` things, as if those in `order` were cards. The others have none."""
    places = np.full(total, -1)
    places[order] = np.arange(len(order)) % count
    return places


def _by_group(prepared: Prepared, count: int, holdout: Holdout) -> list[Fold]:
    assert prepared.groups
    groups, total = np.nan_to_num(prepared.groups.values).astype(np.intp), len(prepared.groups.categories)
    present = np.unique(groups[prepared.used])
    if len(present) < count or len(present) * (count - 1) // count < 2:
        raise InputError(
            f"Each fold tests whole groups and is fitted to two or more others, so the "
            f"{counted(len(present), 'group')} of {prepared.groups.label} cannot make {count} folds."
        )
    places = _dealt(present[np.argsort(holdout.lots(total)[present])], count, total)[groups]
    return [Fold(places == one, np.zeros_like(prepared.used)) for one in range(count)]


def _in_time(order: IntArray, usable: BoolArray, count: int) -> list[Fold]:
    """The rows make one block more than there are folds, and each is tested on a search of those before it."""
    blocks = np.empty(len(order), np.intp)
    blocks[order] = (np.cumsum(usable[order]) - 1).clip(0) * (count + 1) // usable.sum()
    return [Fold(blocks == one, blocks > one) for one in range(1, count + 1)]
