"""A recipe's order of rows, which is fixed when it gains a step that looks at earlier ones."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gpstudio.arrays import BoolArray, IntArray
from gpstudio.data.columns.calendar import joined_dates
from gpstudio.data.columns.order_finding import found_order, order_along, tied_rows
from gpstudio.data.columns.row_order import joint_values
from gpstudio.data.columns.time_order import runs_backwards, time_column
from gpstudio.data.steps import Fill
from gpstudio.data.steps.kinds import AcrossRows, BaseStep
from gpstudio.data.table import Column, Kind, Note, Table
from gpstudio.errors import InputError
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import looks_back, traced
from gpstudio.wording import counted, listed

_found_order = lru_cache(maxsize=1)(found_order)  # a line is read again after each key


def with_row_order(table: Table, before: Recipe, after: Recipe) -> Recipe:
    """A recipe that was saved without an order keeps its meaning until it gains such a step."""
    steps = _ordered_steps(after)
    if not steps:
        return after.changed(row_order=None) if after.row_order else after
    if after.row_order or steps <= _ordered_steps(before):
        return with_a_series_for_each_group(after)
    return with_a_series_for_each_group(after.changed(row_order=_found_order(table, _measured(after))))


def with_a_series_for_each_group(recipe: Recipe) -> Recipe:
    """In a panel, no lag reaches from one group into another."""
    order = recipe.row_order
    if not (order and recipe.group and looks_back(recipe)) or recipe.group in order.series:
        return recipe
    return recipe.changed(row_order=order.changed(series=(recipe.group, *order.series)))


def with_chosen_order(table: Table, recipe: Recipe, time: str | None, series: str | None) -> Recipe:
    """Each is a column's name, "none", or None to leave it to be found."""
    if time is None and series is None:
        return recipe
    if not _ordered_steps(recipe):
        raise InputError("The order of the rows matters only to a line with lag, or a step that looks at earlier rows.")

    def named(name: str) -> tuple[str, ...]:
        return () if name.lower() == "none" and not table.match(name) else (table.find(name).identifier,)

    order = recipe.row_order or _found_order(table, _measured(recipe))
    if time is not None:
        if any(table[name].kind is Kind.TEXT for name in named(time)):
            raise InputError(f"The column {time} holds text, which gives no order. Choose numbers or dates.")
        order = order_along(table, named(time), _measured(recipe))
    if series is not None:
        order = order.changed(series=named(series), restarts=False)
    if targets := _measured(recipe).intersection((*order.time, *order.series)):
        raise InputError(f"The rows cannot be ordered by {listed(sorted(targets))}, which is to be explained.")
    return recipe.changed(row_order=order)


def series_rows(table: Table, recipe: Recipe) -> list[IntArray]:
    """The rows of each series, oldest first."""
    if recipe.row_order:
        return recipe.row_order.rows(table)
    return [np.arange(table.row_count)[:: -1 if runs_backwards(table) else 1]]


def clock_of(table: Table, recipe: Recipe) -> Column | None:
    """Each row's time as one column. If that is joined from several, such as year and month, it has no identifier."""
    columns = time_columns(table, recipe)
    return columns[0] if len(columns) == 1 else joined_dates(columns)


def time_columns(table: Table, recipe: Recipe) -> list[Column]:
    """The coarsest first."""
    if recipe.row_order is None:
        return [time] if (time := time_column(table)) else []
    return [table[name] for name in recipe.row_order.time]


def file_direction(series: Sequence[IntArray]) -> int:
    """1 if the file is one series with its oldest row first, -1 if with its newest, and else 0."""
    steps = np.diff(series[0])
    return 0 if len(series) > 1 else 1 if (steps == 1).all() else -1 if (steps == -1).all() else 0


def held_out_rows(recipe: Recipe, series: Sequence[IntArray], usable: BoolArray) -> BoolArray:
    """Where the file is not one series in order, the first and last rows are the earliest and latest."""
    order, holdout = recipe.row_order, recipe.holdout
    holdout = holdout.changed(rule="last") if holdout.rule == "within-groups" else holdout  # of a panel's forecast
    if order is None or holdout.rule not in ("first", "last") or file_direction(series):
        return holdout.flags(usable)
    by_lateness, held_out = oldest_first(series), np.empty_like(usable)
    held_out[by_lateness] = holdout.flags(usable[by_lateness])
    return held_out


def oldest_first(series: Sequence[IntArray]) -> IntArray:
    """Every row, by how far along its own series it lies."""
    lateness = np.empty(sum(map(len, series)))
    for rows in series:
        lateness[rows] = (np.arange(len(rows)) + 0.5) / len(rows)
    return np.argsort(lateness, kind="stable")


def order_notes(table: Table, recipe: Recipe, series: Sequence[IntArray]) -> tuple[Note, ...]:
    order = recipe.row_order
    if not any(not (isinstance(step, Fill) and step.method == "value") for step in _ordered_steps(recipe)):
        return ()
    if order is None:
        return (
            Note(f"Earlier rows are those {'lower down' if file_direction(series) < 0 else 'higher up'} in the file."),
        )
    notes = [Note(order.describe(table) + f" There are {len(series):,} series." * (len(series) > 1))]
    if order.time and (ties := tied_rows(joint_values(table, order.time), series)):
        doubt = "If they belong to different series, choose the column that tells those apart."
        notes.append(Note(f"The time repeats on {counted(ties, 'row')}, which keep the file's order. {doubt}", True))
    return tuple(notes)


def _ordered_steps(recipe: Recipe) -> set[BaseStep]:
    return {step for step in recipe.steps if isinstance(step, AcrossRows) and step.follows_row_order}


def _measured(recipe: Recipe) -> frozenset[str]:
    return frozenset(traced([one.target for one in recipe.equations], recipe.steps)[0])
