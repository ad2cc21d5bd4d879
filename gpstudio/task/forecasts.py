"""What `past(y)` stands for in a target line: the lags, seasons and trend that suit the series."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.data.columns.calendar import Cycle, cycle_of, part_of, seasons_of
from gpstudio.data.table import Column, Table
from gpstudio.task.autoregression import MOST_ROWS, autoregression, calendar_season, centred, is_trending, season_in
from gpstudio.task.holdout import Holdout
from gpstudio.task.ordering import clock_of, series_rows, time_columns
from gpstudio.task.recipe import Recipe

_FEWEST_LAGS = 2
_COST_OF_A_LAG = 3.0  # between that of AIC and that of BIC, by which the models then choose among them
_SHORT_LAGS = 4  # of a column whose values are not known yet
_LONGEST_FULL_SEASON = 12  # up to this length, every lag within a season is offered


class Past(NamedTuple):
    lags: Sequence[int]
    cycle: Cycle | None = None
    seasons: Sequence[int] = ()  # of the cycle, that each get a column
    trend: Column | None = None


def proposed_past(table: Table, recipe: Recipe, name: str) -> Past:
    """From the rows that will not be held out. The recipe has its order of rows."""
    if name not in table.identifiers:
        return Past(range(1, _SHORT_LAGS + 1))
    share = 1 - max(recipe.holdout.fraction, Holdout().fraction)
    everything = sorted(series_rows(table, recipe), key=len, reverse=True)
    series = [rows[: round(share * len(rows)) or 1][-MOST_ROWS:] for rows in everything]
    lengths = np.array([len(rows) for rows in series])
    lengths = lengths[np.cumsum(lengths) - lengths < MOST_ROWS]
    rows, firsts = np.concatenate(series[: len(lengths)]), np.repeat(np.cumsum(lengths) - lengths, lengths)
    values = np.where(np.isin(rows, recipe.excluded_rows), np.nan, table[name].values[rows])
    trends = is_trending(values, firsts)
    if trends and np.all(values[~np.isnan(values)] > 0):
        values = np.log(values)

    clock = clock_of(table, recipe)
    time = clock and Column("", "", clock.values[series[0]], clock.kind)
    season = season_in(values, firsts, calendar_season(time) if time else 1)
    order = len(autoregression(centred(values, firsts), firsts, season, _COST_OF_A_LAG)) - 1
    lags = set(range(1, max(order + (lengths[0] > 30), _FEWEST_LAGS) + 1))
    if season > 1:
        lags |= {season, season + 1, *range(1, season + 2 if season <= _LONGEST_FULL_SEASON else 0)}
        lags |= {2 * season, 2 * season + 1} if 8 * season <= lengths[0] else set()
    cycle = cycle_of(time) if time and season > 1 else None
    source = season_source(table, recipe, cycle) if cycle else None
    seasons = np.unique(seasons_of(source, cycle)[rows]) if cycle and source else np.empty(0)
    trend = time_columns(table, recipe)[0] if clock and trends else None
    return Past(sorted(lags), cycle, [int(one) for one in seasons[~np.isnan(seasons)][1:]], trend)


def season_source(table: Table, recipe: Recipe, cycle: Cycle) -> Column | None:
    """The column that tells each row's place in the cycle."""
    columns = time_columns(table, recipe)
    return columns[0] if len(columns) == 1 else next((one for one in columns if part_of(one) == cycle), None)
