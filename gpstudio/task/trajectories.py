"""Preparing the rows of differential equations: their trajectories, and states with gaps or no measurements at all."""

from collections import Counter
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.steps import Unmeasured
from gpstudio.data.steps.kinds import Stage
from gpstudio.data.steps.smoothing import stretches
from gpstudio.data.table import Note, Table
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import rate_of
from gpstudio.task.task import task_of
from gpstudio.wording import listed

_FEWEST_FOR_A_DERIVATIVE = 3


def grouped_trajectories(table: Table, recipe: Recipe) -> list[IntArray] | None:
    """The rows of each group by rising time, if groups are trajectories. Rows without a group come last."""
    if not (recipe.group and task_of(recipe).groups_are_trajectories):
        return None
    groups, clock = np.nan_to_num(table[recipe.group].values, nan=np.inf), _clock(table, recipe)
    rows = np.lexsort((clock, groups))
    return np.split(rows, np.flatnonzero(groups[rows][1:] != groups[rows][:-1]) + 1)


def with_stand_ins(stage: Stage, recipe: Recipe) -> tuple[Stage, tuple[Note, ...]]:
    """Values for states that lack them, so that forms can be bred. The fit to the trajectories never sees these."""
    task, table = task_of(recipe), stage.table
    clock, notes = _clock(table, recipe), []
    for name in (recipe.target, *recipe.used_inputs):
        values, measured = table[name].values, table[rate_of(recipe, name).column].values
        if task.is_curve_fit and np.count_nonzero(~np.isnan(measured)) < _FEWEST_FOR_A_DERIVATIVE:
            values = np.ones(table.row_count)
        elif name != recipe.target and np.isnan(measured).any():
            values = _bridged(values, clock, stage)
        table = table.with_column(replace(table[name], values=values))
    if unmeasured := [step.name for step in recipe.steps if isinstance(step, Unmeasured)]:
        notes.append(Note(f"With no column for {listed(unmeasured)}, only the equations say how that changes."))
    return replace(stage, table=table), tuple(notes)


def notes_on_shared_constants(recipe: Recipe) -> tuple[Note, ...]:
    """Only a fit to trajectories takes all the equations at once."""
    tasks = [task_of(one) for one in recipe.equations]
    counts = Counter(
        one.name for task in tasks if task.recipe.form for one in task.recipe.form.constants if not one.is_given
    )
    if task_of(recipe).fits_trajectories:
        apart = {name for task in tasks if not task.is_rate for name in task.shared_constants}
        counts = Counter({name: counts[name] for name in apart})
    shared = listed(sorted(name for name, count in counts.items() if count > 1))
    how = "Only differential equations share constants, and only without weights or a named loss other than squared."
    return (Note(f"Each equation has its own {shared}. {how}", warning=True),) if shared else ()


def _clock(table: Table, recipe: Recipe) -> FloatArray:
    against = next(
        (rate.against for step in recipe.steps if (rate := rate_of(recipe, step.writes() or "")).order), None
    )
    return table[against].values if against in table.identifiers else np.arange(float(table.row_count))


def _bridged(values: FloatArray, clock: FloatArray, stage: Stage) -> FloatArray:
    """By straight lines within each trajectory. No held-out value reaches a training row."""
    result, timed = values.copy(), np.flatnonzero(stage.kept & ~np.isnan(clock))
    for rows in stage.trajectories or [timed[part] for part in stretches(clock[timed])]:
        rows = rows[np.argsort(clock[rows], kind="stable")]
        is_gap, is_known = np.isnan(values[rows]), ~np.isnan(values[rows] + clock[rows]) & stage.kept[rows]
        for seen, filled in ((is_known, is_gap), (is_known & ~stage.held_out[rows], is_gap & ~stage.held_out[rows])):
            if seen.any():
                result[rows[filled]] = np.interp(clock[rows[filled]], clock[rows[seen]], values[rows[seen]])
    return result
