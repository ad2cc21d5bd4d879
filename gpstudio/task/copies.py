"""Telling rows that are copies of each other from separate measurements that happen to agree.

A copy is no further evidence, and a held-out copy of a training row is no test. But replicates of a coarse target agree
by chance. So the pairs of identical rows are counted, and set against the number to be expected from the other rows.
"""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, IntArray
from gpstudio.data.columns.time_order import time_column
from gpstudio.data.table import Table
from gpstudio.noise.rounding import rounding_deviations

_CHANCE_UNDERRATED = 4.0  # the factor by which the expected number may be too low, as it is for skewed noise
_LEVELS_LOOKED_AT = 512
_SURPRISE = math.log(100.0)


def find_originals(table: Table, target: str, others: Sequence[str], used: BoolArray) -> IntArray | None:
    """For each row, the first used one that it is a copy of, or else itself. None if there are no plain copies.

    Rows are compared by these columns, and by their time if the table has one.
    """
    rows = np.flatnonzero(used)
    values = table[target].values[rows]
    if not _has_ties(values):
        return None
    clock = time_column(table)
    names = dict.fromkeys((*others, *([clock.identifier] if clock and clock.identifier != target else [])))
    inputs = [np.nan_to_num(table[name].values, nan=-np.pi) for name in names]
    settings = _hashed([column[rows] for column in inputs], np.zeros(len(rows), np.uint64))
    if not _has_ties(keys := _hashed([values], settings)):
        return None
    _, firsts, distinct, counts = np.unique(keys, return_index=True, return_inverse=True, return_counts=True)
    groups = np.unique(settings[firsts], return_inverse=True)[1]
    expected = _pairs_by_chance(groups, values[firsts], counts)
    if groups.max() + 1 == len(firsts):  # no inputs recur with another target, so nothing shows them to be replicated
        chance = math.prod(_chance_of_a_tie(column[rows[firsts]]) for column in inputs)
        expected *= min(1.0, chance * len(rows) * (len(rows) - 1) / float(counts @ (counts - 1)))
    share = max(_CHANCE_UNDERRATED * expected / float(counts @ (counts - 1) / 2), 1e-300)
    # The log likelihood ratio of a Poisson count of repeats, against one that is this share of it.
    if share >= 1 or (len(rows) - len(firsts)) * (share - 1 - math.log(share)) < _SURPRISE:
        return None
    originals = np.arange(len(used))
    originals[rows] = rows[firsts[distinct]]
    return originals


def without_copies(used: BoolArray, originals: IntArray | None) -> BoolArray:
    return used if originals is None else used & (originals == np.arange(len(used)))


def _has_ties(values: np.ndarray) -> bool:
    rising = np.sort(values)
    return bool(np.any(rising[1:] == rising[:-1]))


def _hashed(columns: Sequence[FloatArray], start: np.ndarray) -> np.ndarray:
    """64 bits a row. In a million rows, the odds against two different ones sharing them are 30 million to one."""
    keys = start.copy()
    for column in columns:
        keys ^= (column + 0.0).view(np.uint64)  # the sum has no negative zero
        for _ in range(2):
            keys ^= keys >> np.uint64(32)
            keys *= np.uint64(0x9E3779B97F4A7C15)
    return keys


def _pairs_by_chance(groups: IntArray, values: FloatArray, counts: IntArray) -> float:
    """How many pairs of rows with the same inputs would have the same target, if each were measured afresh.

    The arguments describe the distinct rows, and a group is a setting of the inputs. The largest estimate holds.
    """
    order = np.lexsort((values, groups))
    groups, values, counts = groups[order], values[order], counts[order]
    sizes, step = np.bincount(groups, counts), _step(np.unique(values))
    pairs = counts * (sizes[groups] - 1) / 2

    starts = np.flatnonzero(np.diff(groups, prepend=-1))
    widths = np.maximum.reduceat(values, starts) - values[starts]

    # A value may be common whatever the inputs are, as a class, a zero or a mark on a dial is. That shows in the other
    # groups' rows: those within this one's range, if it has a range.
    levels = np.unique(values, return_inverse=True)[1]
    totals = np.bincount(levels, counts)
    below = np.append(0, np.cumsum(totals))
    in_range = np.where(widths > 0, below[np.maximum.reduceat(levels, starts) + 1] - below[levels[starts]], below[-1])
    elsewhere = (totals[levels] - counts) / np.maximum(in_range - sizes, 1)[groups]

    # Noise spreads a group over only so many steps. Without replicates to show how many, it may span the whole target.
    seen = widths[widths > 0] if widths.any() else np.array([np.ptp(values) or math.inf])
    within = np.full(len(widths), np.mean(step / (seen + step)))
    np.divide(step, widths + step, out=within, where=widths > 0)

    # Whatever its shape, a difference of nothing is about as common as one of a step up.
    is_next = (np.diff(groups) == 0) & (np.diff(values) < 1.5 * step)
    return float(max(pairs @ elsewhere, pairs @ within[groups], counts[1:][is_next] @ counts[:-1][is_next] / 2))


def _chance_of_a_tie(column: FloatArray) -> float:
    """Between two rows: as often as values recur, or as the levels fill an even or a geometric grid."""
    levels, counts = np.unique(column, return_counts=True)
    if len(levels) == 1:
        return 1.0
    scales = [levels, np.log(levels[levels > 0])]
    filled = max(np.mean(_step(scale) / np.diff(scale)) for scale in scales if len(scale) > 1)
    return float(max(counts @ (counts - 1) / (len(column) * (len(column) - 1)), filled / len(levels)))


def _step(levels: FloatArray) -> float:
    """The spacing of the grid that rising values lie on, or else of their last digit. Zero if they have neither."""
    gaps = np.diff(levels)
    with np.errstate(all="ignore"):
        multiples = gaps / gaps.min(initial=math.inf)
        if len(gaps) and np.all(np.abs(multiples - multiples.round()) < 1e-3) and multiples.max() < 1e9:
            return float(gaps.min())
    # A few values may have more digits than the instrument gave, as means do.
    some = levels[:: len(levels) // _LEVELS_LOOKED_AT + 1].clip(-1e200, 1e200)
    usual = next((10.0**-places for places in range(10) if np.mean(some.round(places) == some) > 0.5), 0.0)
    return max(usual, float(np.median(rounding_deviations(some))) * math.sqrt(12))
