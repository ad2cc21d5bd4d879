"""Plain least squares on a series' own past, from which its season and the number of its lags are chosen."""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.columns.calendar import DAY, SEASONS_IN, cycle_of, seasons_of
from gpstudio.data.table import Column, Kind

MOST_ROWS = 4096  # that a choice is made on: the latest
_ROWS_FOR_A_LAG = 8
_MOST_LAGS = 12
_LONGEST_SEASON = 24  # of those that are looked for without a calendar
_ROWS_FOR_A_SEASON = 600
_WEEKS = 52


class Regressions:
    """Of one target on any choice of the terms. Each costs next to nothing, however many rows there are."""

    def __init__(self, target: FloatArray, terms: Sequence[FloatArray]) -> None:
        table = np.column_stack([*terms, target])
        table = table[np.isfinite(table).all(axis=1)][-MOST_ROWS:]
        self.row_count = len(table)
        sizes = np.abs(table).max(axis=0, initial=0.0)
        self._sizes = np.where(sizes > 0, sizes, 1.0)
        self._triangle = np.asarray(np.linalg.qr(table / self._sizes, mode="r"))

    def fit(self, chosen: Sequence[int]) -> tuple[FloatArray, float]:
        """The coefficients, and the sum of squared residuals over the square of the target's size."""
        terms, target = self._triangle[:, list(chosen)], self._triangle[:, -1]
        scaled = np.linalg.lstsq(terms, target)[0]
        squares = float(np.square(target - terms @ scaled).sum())
        return scaled * self._sizes[-1] / self._sizes[list(chosen)], max(squares, 1e-26 * self.row_count)

    def criterion(self, chosen: Sequence[int], cost: float = 2.0) -> float:
        """AIC with its correction for few rows, or with another cost for each term."""
        rows, count = self.row_count, len(chosen)
        if rows <= count + 2:
            return math.inf
        return rows * math.log(self.fit(chosen)[1]) + cost * count + 2 * (count + 1) * (count + 2) / (rows - count - 2)


def lagged(values: FloatArray, firsts: IntArray, rows: int) -> FloatArray:
    """`firsts` holds where each row's series begins."""
    sources = np.arange(len(values)) - rows
    return np.where(sources >= firsts, values[np.maximum(sources, 0)], np.nan)


def centred(values: FloatArray, labels: IntArray) -> FloatArray:
    """Less the mean of the known values that have the same label."""
    places, is_known = np.unique(labels, return_inverse=True)[1], ~np.isnan(values)
    sums, counts = np.bincount(places, np.where(is_known, values, 0.0)), np.bincount(places, is_known)
    return values - (sums / np.maximum(counts, 1))[places]


def autoregression(values: FloatArray, firsts: IntArray, season: int, cost: float = 2.0) -> FloatArray:
    """The intercept and then the coefficient of each lag, of the order that AIC prefers. Missing rows are left out."""
    typical_length = int(np.count_nonzero(~np.isnan(values))) // len(np.unique(firsts))
    most = max(min(max(_MOST_LAGS, min(season, _LONGEST_SEASON) + 1), typical_length // _ROWS_FOR_A_LAG), 1)
    terms = [np.ones(len(values)), *(lagged(values, firsts, rows) for rows in range(1, most + 1))]
    regressions = Regressions(values, terms)
    count = min(range(2, most + 2), key=lambda count: regressions.criterion(range(count), cost))
    return Regressions(values, terms[:count]).fit(range(count))[0]


def calendar_season(time: Column) -> int:
    """The rows in a year, a week or a day, by the pace of one series' times. It is 1 if they have no such cycle."""
    if cycle := cycle_of(time):
        skips_weekends = cycle == "weekday" and np.nanmax(seasons_of(time, cycle)) <= 5
        return 5 if skips_weekends else SEASONS_IN[cycle]
    steps = np.diff(time.values[~np.isnan(time.values)])
    return _WEEKS if time.kind is Kind.DATE and len(steps) and np.median(steps) == 7 * DAY else 1


def season_in(values: FloatArray, firsts: IntArray, calendar: int) -> int:
    """The rows after which the series' changes repeat: those of the calendar if it has any. It is 1 if they do not."""
    changes = values - lagged(values, firsts, 1)
    rows = np.flatnonzero(~np.isnan(changes))[-_ROWS_FOR_A_SEASON:]
    ones, places = np.ones(len(rows)), rows - firsts[rows]

    def earlier(back: int) -> FloatArray:
        return np.where(places >= back, changes[np.maximum(rows - back, 0)], np.nan)

    def gain(season: int) -> float:
        """In BIC, by a mean for each season or by the change one season ago, beyond the latest changes."""
        if 3 * season > len(rows):
            return 0.0
        means = [places % season == place for place in range(1, season) if season <= _LONGEST_SEASON]
        gains = []
        for terms in (means, [earlier(season)] * (calendar > 1)):
            regressions = Regressions(changes[rows], [ones, earlier(1), earlier(2), *terms])
            cost = math.log(max(regressions.row_count, 1)) if calendar == 1 or terms is not means else 3.0
            plain, seasonal = (regressions.criterion(range(count), cost) for count in (3, 3 + len(terms)))
            is_echo = terms is not means and terms and regressions.fit(range(4))[0][-1] < 0
            gains.append(plain - seasonal if math.isfinite(seasonal) and not is_echo else 0.0)
        return max(gains)

    gains = {season: gain(season) for season in ([calendar] if calendar > 1 else range(2, _LONGEST_SEASON + 1))}
    best = max(gains, key=gains.__getitem__)
    return best if gains[best] > (2 if calendar > 1 else 10) else 1


def is_trending(values: FloatArray, firsts: IntArray) -> bool:
    """Whether a straight line in time explains a fair share of how each series varies."""
    is_known = ~np.isnan(values)
    sizes = values[is_known] / (np.abs(values[is_known]).max(initial=0.0) or 1.0)
    levels, times = (centred(one, firsts[is_known]) for one in (sizes, np.flatnonzero(is_known).astype(np.float64)))
    return bool((levels @ times) ** 2 > 0.1 * (levels @ levels) * (times @ times))
