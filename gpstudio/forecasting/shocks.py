"""The random errors of a simulated future, drawn like those that the models have made."""

import math
from collections.abc import Iterator

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.forecasting.history import History

_BORROWED_ROWS = 6  # a group's size of errors is drawn towards that of all, as if by so many more rows


class Shocks:
    """`errors` has a row for each target and a column for each of `rows`. `freedom` is what the fits left of those."""

    def __init__(self, history: History, rows: IntArray, errors: FloatArray, freedom: int) -> None:
        sizes = np.array([[root_mean_square(own)] for own in errors])
        errors, groups, count = np.nan_to_num(errors / sizes), history.groups[1][rows], len(history.groups[0]) + 1
        squares = np.array([np.bincount(groups, np.square(own), count) for own in errors])
        counts = np.bincount(groups, minlength=count)
        self._shares = np.sqrt((squares + _BORROWED_ROWS) / (counts + _BORROWED_ROWS))
        self._freedoms = np.minimum(counts + _BORROWED_ROWS, freedom)
        self.sizes = sizes[:, 0] * math.sqrt(len(rows) / freedom)  # of each target's errors, over all groups
        errors /= self._shares[:, groups]
        # Errors that persist, as those of a model that misses a trend, add up faster than independent ones.
        follows = (np.diff(rows) == 1) & (np.diff(history.firsts[rows]) == 0)
        products = (errors[:, 1:] * errors[:, :-1])[:, follows].sum(axis=1)
        persistence = products / np.square(errors).sum(axis=1)
        self._persistence = np.where(persistence > 2 / math.sqrt(len(rows)), persistence, 0.0)[:, None]
        errors -= errors.mean(axis=1, keepdims=True)
        self._pool = np.nan_to_num(errors / errors.std(axis=1, keepdims=True))

    def doubts(self, groups: IntArray, rng: np.random.Generator) -> FloatArray:
        """By target and path, a random factor by which the errors' true size differs from that seen."""
        freedoms = self._freedoms[groups]
        return np.sqrt(freedoms / rng.chisquare(freedoms, (len(self.sizes), len(groups))))

    def drawn(self, groups: IntArray, rng: np.random.Generator) -> Iterator[FloatArray]:
        """By target and path, for one step after another, in units of `sizes`."""
        blur, kept = self._pool.shape[1] ** -0.2, self._persistence

        def fresh() -> FloatArray:
            """A smoothed bootstrap. All targets take one row's errors, which keeps how they go together."""
            picked = self._pool[:, rng.integers(self._pool.shape[1], size=len(groups))]
            return (picked + blur * rng.standard_normal(picked.shape)) / math.hypot(1, blur)

        errors, shares = fresh(), self._shares[:, groups]
        while True:
            yield errors * shares
            errors = kept * errors + np.sqrt(1 - kept**2) * fresh()
