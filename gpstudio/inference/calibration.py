"""A calibration curve read backwards: which input gives a measured value, and which others might have."""

from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.expression.group_constant import GROUP
from gpstudio.inference.bands import Edges
from gpstudio.inference.curve import Curve, only_crossings
from gpstudio.inference.fitted_model import FittedModel

_BISECTIONS = 32
_ROWS_AT_ONCE = 4096


class Calibration(NamedTuple):
    input: str
    values: FloatArray  # NaN where the curve never takes the measured value, or takes it more than once
    interval: Edges


def calibrate(fitted: FittedModel, columns: Mapping[str, FloatArray], count: int) -> Calibration:
    """`columns` holds the target. An interval is the stretch around its answer on which the band holds the value."""
    curve = Curve.of(fitted.model, fitted.dataset, "The inverse")
    measured, groups = columns[fitted.dataset.target], np.nan_to_num(columns.get(GROUP, np.zeros(count)), nan=-1)
    values, lower, upper = found = np.empty((3, count))
    for group in np.unique(groups).tolist():
        own = replace(curve, group=group) if GROUP in columns and group >= 0 else curve
        found[:, groups == group] = _read_backwards(fitted, own, measured[groups == group])
    return Calibration(curve.input, values, Edges(lower, upper))


def _read_backwards(fitted: FittedModel, curve: Curve, measured: FloatArray) -> FloatArray:
    grid = curve.grid
    steps = only_crossings(curve(grid), measured)
    found = np.flatnonzero(steps >= 0)
    levels, step = measured[found], steps[found]
    values, lower, upper = result = np.full((3, len(measured)), np.nan)
    starts_below = curve(grid[step]) < levels
    values[found] = answers = _boundary(lambda x: (curve(x) < levels) == starts_below, grid[step], grid[step + 1])

    def band(x: FloatArray) -> Edges:
        return fitted.prediction_band(curve.columns(x), len(x))

    def holds(x: FloatArray) -> BoolArray:
        edges = band(x)
        return (edges.lower <= levels) & (levels <= edges.upper)

    if len(found) and not np.isnan((on_grid := band(grid)).lower).all():
        for ends, side in ((lower, -1), (upper, 1)):
            outside = _first_outside(on_grid, levels, step + (side > 0), side)
            is_open = (outside < 0) | (outside >= len(grid))
            # Where the curve itself ends, as a power does at zero, so does the interval.
            last = grid[0 if side < 0 else -1]
            is_its_end = np.isnan(curve(np.array([last + side * 1e-6 * (curve.high - curve.low)])))[0]
            end = _boundary(holds, answers, grid[outside.clip(0, len(grid) - 1)])
            ends[found] = np.where(is_open, last if is_its_end else side * np.inf, end)
    return result


def _first_outside(band: Edges, levels: FloatArray, starts: np.ndarray, side: int) -> np.ndarray:
    """From each start towards one side, the first place where the band misses the level. Past the end if none does."""
    places, parts = np.arange(len(band.lower), dtype=np.int16), []
    for at in range(0, len(levels), _ROWS_AT_ONCE):
        level, start = levels[at : at + _ROWS_AT_ONCE, None], starts[at : at + _ROWS_AT_ONCE, None]
        misses = ~((band.lower <= level) & (level <= band.upper))
        if side > 0:
            parts.append(np.where(misses & (places >= start), places, len(places)).min(axis=1))
        else:
            parts.append(np.where(misses & (places <= start), places, -1).max(axis=1))
    return np.concatenate(parts)


def _boundary(holds: Callable[[FloatArray], BoolArray], inside: FloatArray, outside: FloatArray) -> FloatArray:
    for _ in range(_BISECTIONS):
        is_inside = holds(middle := (inside + outside) / 2)
        inside, outside = np.where(is_inside, middle, inside), np.where(is_inside, outside, middle)
    return (inside + outside) / 2
