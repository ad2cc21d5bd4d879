"""A table's series, each oldest first, with the rows that are yet to come."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import pairwise
from typing import Self

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.calendar import part_at
from gpstudio.data.columns.future import continued
from gpstudio.data.steps import ROW_NUMBER, ElapsedTime, Indicator, Season
from gpstudio.data.steps.kinds import Stage
from gpstudio.data.table import Column, Table
from gpstudio.dynamics.feedback import complete_rows, history
from gpstudio.errors import InputError
from gpstudio.task.autoregression import calendar_season, season_in
from gpstudio.task.look_ahead import with_causal_fills
from gpstudio.task.ordering import clock_of, time_columns
from gpstudio.task.preparing import edited_table, filled_rows
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of


@dataclass(frozen=True, eq=False)
class History:
    """The series follow each other in every array."""

    recipe: Recipe
    table: Table  # the prepared one, in the order of the file
    table_rows: IntArray  # where each row stands in it
    bounds: IntArray  # where each series begins, and where the last one ends
    columns: Mapping[str, FloatArray]
    measured: Mapping[str, FloatArray]  # the targets, without what was filled in
    time: Column
    time_parts: tuple[Column, ...]  # the table's columns that hold the time, if any
    held_out: BoolArray

    @property
    def targets(self) -> list[str]:
        return list(self.measured)

    @property
    def row_count(self) -> int:
        return int(self.bounds[-1])

    @cached_property
    def parts(self) -> list[slice]:
        return [slice(start, stop) for start, stop in pairwise(self.bounds.tolist())]

    @cached_property
    def firsts(self) -> IntArray:
        """Where each row's series begins."""
        return np.repeat(self.bounds[:-1], np.diff(self.bounds))

    @cached_property
    def ends(self) -> IntArray:
        return np.repeat(self.bounds[1:], np.diff(self.bounds))

    @cached_property
    def groups(self) -> tuple[tuple[str, ...], IntArray]:
        """Their labels, and each row's place among those. A row without a group comes after them all."""
        if self.recipe.group is None:
            return (), np.zeros(self.row_count, np.int64)
        column = self.table[self.recipe.group].as_text()
        places = np.nan_to_num(column.values[self.table_rows], nan=len(column.categories))
        return column.categories, places.astype(np.int64)

    @cached_property
    def names(self) -> list[Column]:
        """The columns that tell the series apart, with one value for each."""
        apart, rows = self.recipe.row_order.series if self.recipe.row_order else (), self.table_rows[self.bounds[:-1]]
        if len(self.parts) > 1 and not apart:
            return [Column("Series", "", np.arange(1.0, len(self.parts) + 1))]
        return [replace(self.table[name], values=self.table[name].values[rows]) for name in apart]

    @cached_property
    def constant_in_each(self) -> list[str]:
        apart = self.recipe.row_order.series if self.recipe.row_order else ()
        return [*apart, *(one.name for one in self.recipe.steps if isinstance(one, Indicator) and one.column in apart)]

    @cached_property
    def calendar_steps(self) -> list[ElapsedTime | Season]:
        times = {one.identifier for one in self.time_parts}
        return [one for one in self.recipe.steps if isinstance(one, ElapsedTime | Season) and one.column in times]

    @cached_property
    def known_in_advance(self) -> set[str]:
        """The columns whose later values follow from the calendar or the series."""
        counter = [ROW_NUMBER] * (ROW_NUMBER not in self.table.identifiers)
        times = (one.identifier for one in self.time_parts)
        return {*times, *(step.name for step in self.calendar_steps), *self.constant_in_each, *counter}

    @cached_property
    def is_usable(self) -> BoolArray:
        """Whether a row has every target and input."""
        inputs = [self.columns[name] for one in self.recipe.equations for name in one.used_inputs]
        return complete_rows([*inputs, *self.measured.values()])

    @cached_property
    def calendar_season(self) -> int:
        longest = self.parts[int(np.diff(self.bounds).argmax())]
        return calendar_season(replace(self.time, values=self.time.values[longest])) if self.time_parts else 1

    def season(self, training: FloatArray) -> int:
        """The rows in one cycle of the calendar, or else in one that these values of a target show. 1 is none."""
        return self.calendar_season if self.calendar_season > 1 else season_in(training, self.firsts, 1)

    def label(self, name: str) -> str:
        return self.table[name].label

    def within_each(self, function: Callable[[FloatArray], FloatArray], values: FloatArray) -> FloatArray:
        return np.concatenate([function(values[part]) for part in self.parts])

    def extended(self, rows: int) -> tuple[Self, dict[int, InputError]]:
        """Each series ends so many rows after its last one with every target. Some may fail to, by their places."""
        is_complete, sources, times, obstacles = complete_rows(list(self.measured.values())), [], [], {}
        for place, part in enumerate(self.parts):
            known = np.flatnonzero(is_complete[part])
            length = rows + (known[-1] + 1 if len(known) else 0)
            sources.append(np.append(np.arange(part.start, part.stop), np.full(rows, -1))[:length])
            try:
                if not len(known):
                    raise InputError("No row has a value for every target, so a forecast has nowhere to start.")
                times.append(continued(replace(self.time, values=self.time.values[part]), rows).values[:length])
            except InputError as obstacle:
                times.append(np.full(length, np.nan))
                obstacles[place] = obstacle
        source, lengths = np.concatenate(sources), [len(one) for one in sources]

        def longer(columns: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
            return {name: np.where(source < 0, np.nan, values[source]) for name, values in columns.items()}

        time, columns = replace(self.time, values=np.concatenate(times)), longer(self.columns)
        table_rows = np.repeat(self.table_rows[self.bounds[:-1]], lengths)
        for name in self.constant_in_each:
            columns[name] = self.table[name].values[table_rows]
        if ROW_NUMBER not in self.table.identifiers and len(self.parts) == 1:
            direction = 1 if self.table_rows[-1] >= self.table_rows[0] else -1
            counted = self.table_rows[0] + 1.0 + direction * np.arange(len(source))
            columns[ROW_NUMBER] = np.where(source < 0, counted, columns[ROW_NUMBER])
        for one in self.time_parts:
            columns[one.identifier] = time.values if time.identifier else part_at(one, time.values)
        for step in self.calendar_steps:
            column = replace(self.table[step.column], values=columns[step.column])
            columns[step.name] = step.of(column)
        extended = replace(
            self,
            table_rows=table_rows,
            bounds=np.cumsum([0, *lengths]),
            columns=columns,
            measured=longer(self.measured),
            time=time,
            held_out=(source >= 0) & self.held_out[source],
        )
        return extended, obstacles


@lru_cache(maxsize=2)  # a view asks again for each model
def history_of(table: Table, recipe: Recipe) -> History:
    prepared, held_out = history(table, with_causal_fills(recipe))
    order, lengths = np.concatenate(prepared.series), [len(rows) for rows in prepared.series]
    columns = {ROW_NUMBER: (order + 1).astype(np.float64)}
    columns |= {one.identifier: np.where(prepared.kept, one.values, np.nan)[order] for one in prepared.table.columns}
    bounds = np.cumsum([0, *lengths])
    if clock := clock_of(prepared.table, recipe):
        time, parts = replace(clock, values=clock.values[order]), tuple(time_columns(prepared.table, recipe))
    else:
        places = np.arange(len(order)) - np.repeat(bounds[:-1], lengths) if recipe.row_order else order
        time, parts = Column("Row", "", (places + 1).astype(np.float64)), ()
    start = Stage(edited_table(table, recipe.edits), prepared.kept, prepared.held_out, prepared.series)
    measured = {
        one.target: np.where(filled_rows(start, one)[order], np.nan, columns[one.target]) for one in recipe.equations
    }
    return History(recipe, prepared.table, order, bounds, columns, measured, time, parts, held_out[order])


def checked_history(table: Table, recipe: Recipe) -> History:
    if not task_of(recipe).can_forecast:
        raise InputError("A forecast needs a model of the target's own past, such as y = f(past(y)).")
    return history_of(table, recipe)
