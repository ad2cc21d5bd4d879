"""Which rows are kept from the search, to test its models on."""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.value import Value

Rule = Literal["random", "first", "last", "range", "groups", "within-groups", "none"]


class Fold(NamedTuple):
    """One turn of a cross-validation, in place of the held-out rows. Each has a flag for every row of the table."""

    tested: BoolArray
    unseen: BoolArray  # neither trained nor tested on, as they come later in time


class Holdout(Value):
    rule: Rule = "none"
    fraction: float = Field(0.2, ge=0, lt=1)
    first_row: int = Field(1, ge=1)  # of a range, counted from 1 in the table
    last_row: int = Field(1, ge=1)
    seed: int = Field(0, ge=0)

    @model_validator(mode="after")
    def _range_runs_forwards(self) -> Self:
        if self.last_row < self.first_row:
            raise ValueError("The held-out range ends before it starts.")
        return self

    @property
    def needs_groups(self) -> bool:
        return self.rule in ("groups", "within-groups")

    def flags(self, usable: BoolArray, groups: FloatArray | None = None) -> BoolArray:
        """One flag a table row. The fraction counts usable rows, and a block also covers the others within it."""
        held_out = np.zeros(len(usable), dtype=bool)
        rows = np.flatnonzero(usable)
        count = min(round(self.fraction * len(rows)), len(rows) - 1)
        if self.rule == "range":
            held_out[self.first_row - 1 : self.last_row] = True
        elif count <= 0:
            pass
        elif self.rule == "first":
            held_out[: rows[count - 1] + 1] = True
        elif self.rule == "last":
            held_out[rows[-count] :] = True
        elif self.needs_groups and groups is not None:
            held_out[rows] = self._by_group(groups[rows].astype(np.intp), self.lots(len(usable))[rows])
        elif self.rule == "random":
            held_out[rows[np.argpartition(self.lots(len(usable))[rows], count)[:count]]] = True
        return held_out

    def lots(self, count: int) -> FloatArray:
        # Every table row draws its own lot, so that leaving one row out does not reshuffle the rest.
        # The second number keeps the lots apart from any data that was itself made from this seed.
        return np.random.default_rng([self.seed, 0x401D]).random(count)

    def _by_group(self, groups: IntArray, lots: FloatArray) -> BoolArray:
        """Two whole groups, or a row of each, are always left to fit."""
        sizes = np.bincount(groups)
        if self.rule == "groups":
            present = np.flatnonzero(sizes)
            count = max(min(max(round(self.fraction * len(present)), 1), len(present) - 2), 0)
            return np.isin(groups, present[np.argsort(self.lots(len(sizes))[present])[:count]])
        order, places = np.lexsort((lots, groups)), np.empty(len(groups), np.intp)
        places[order] = np.arange(len(groups)) - (np.cumsum(sizes) - sizes)[groups[order]]
        return places < np.minimum(np.round(self.fraction * sizes), sizes - 1)[groups]
