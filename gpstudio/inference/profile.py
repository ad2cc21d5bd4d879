"""Intervals by profile likelihood: how far a quantity can move, with the constants refitted, until the fit suffers."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.groups import group_constants
from gpstudio.inference.deviance import Deviance, Pull

Interval = tuple[float, float]

_MISLEADING = 0.1  # of the linear interval's reach: an end that is further off than this is replaced
_STIFFNESS = 10.0  # of the pull. However far it gives, the minimum under it lies on the profile.
_POINTS, _MOST_FAILURES = 40, 6
_MOST_CONSTANTS = 24
_PROBE = 1e-4
_CLOSE = 0.003
_ENDLESS = 1e4  # reaches of the linear interval


class Quantity(NamedTuple):
    """A function of the free constants."""

    value: Callable[[FloatArray], float]
    gradient: Callable[[FloatArray], FloatArray]


class _Point(NamedTuple):
    distance: float  # of the quantity from its best value
    height: float  # the root of the rise in deviance, which is 1 at the interval's end
    constants: FloatArray


def constant_at(place: int) -> Quantity:
    return Quantity(lambda values: float(values[place]), lambda values: np.eye(1, len(values), place)[0])


def profile_interval(deviance: Deviance, quantity: Quantity, linear: Interval) -> Interval | None:
    """None if the linear interval will do, or if the profile cannot be followed. An end may be infinite.

    The deviance may rise as far as it would over the linear interval if the model were linear. For ordinary errors that
    is the usual limit from Student's t, and wider errors, as for correlated noise, widen the profile's alike.
    """
    reach = (linear[1] - linear[0]) / 2
    if not (deviance.is_smooth and deviance.is_quick and len(deviance.start) <= _MOST_CONSTANTS):
        return None
    # The errors of constants that borrow rest on the other groups, which the deviance leaves out.
    if (
        any(one.borrows for one in group_constants(deviance.tree))
        or reach <= 1e-7 * abs(linear[0])
        or deviance.is_exact
    ):
        return None
    with np.errstate(all="ignore"):
        moving = ~deviance.are_held(deviance.best)
        slopes = deviance.linearised(deviance.best)[0][:, moving]
        sizes = np.maximum(np.abs(slopes).max(axis=0), 1e-300)
        gradient = quantity.gradient(deviance.best)[moving] / sizes / reach
        if not (np.isfinite(gradient).all() and gradient.any()):
            return None
        effect, move = np.linalg.lstsq((slopes / sizes).T, gradient)[0], np.zeros(len(moving))
        rise = float(1 / (effect @ effect))
        move[moving] = np.linalg.lstsq(slopes / sizes, rise * effect)[0] / sizes  # to the linear interval's upper end
        # The gradient of a quantity that cannot change, such as the slope at a peak, is only rounding.
        change = quantity.value(deviance.best + _PROBE * move) - quantity.value(deviance.best - _PROBE * move)
        if not change > 0.1 * _PROBE * reach:
            return None
        low, high = (_end(deviance, quantity, side, reach, rise) for side in (-1, 1))
    if low is None or high is None or max(abs(low - linear[0]), abs(high - linear[1])) <= _MISLEADING * reach:
        return None
    return low, high


def _end(deviance: Deviance, quantity: Quantity, side: int, reach: float, rise: float) -> float | None:
    centre, least = quantity.value(deviance.best), deviance(deviance.best)
    inner = last = _Point(0.0, 0.0, deviance.best)
    step, beyond, failures = reach, math.inf, 0
    for _ in range(_POINTS):
        aim = centre + side * (inner.distance + step * (1 + _STIFFNESS**-2))
        pull = _pull(quantity, aim, _STIFFNESS * math.sqrt(rise) / step)
        constants, is_reached = deviance.minimum(inner.constants, 1e-5 * rise, pull)
        height = math.sqrt(max(deviance(constants) - least, 0.0) / rise)
        point = _Point(side * (quantity.value(constants) - centre), height, constants)
        is_stuck = point.distance - inner.distance < 1e-4 * step
        if not is_reached and (is_stuck or height > 1):
            if (failures := failures + 1) > _MOST_FAILURES:
                return None
            step /= 4
            continue
        if is_stuck:  # at a bound, or at the last value that the quantity can take
            return quantity.value(constants)
        slope = (point.height - last.height) / ((point.distance - last.distance) or math.inf)
        expected = point.distance + (1 - height) / slope if slope > 0 else math.inf
        if is_reached and abs(height - 1) < _CLOSE and abs(expected - point.distance) < 0.01 * point.distance:
            return centre + side * expected
        if height > 1:
            beyond = point.distance
        elif (inner := point).distance > _ENDLESS * reach:
            return side * math.inf
        if not inner.distance < expected < beyond:
            expected = (inner.distance + beyond) / 2
        step, last = min(expected - inner.distance, 3 * max(inner.distance, step)), point
        if step <= 1e-6 * inner.distance:
            return centre + side * inner.distance
    return None


def _pull(quantity: Quantity, aim: float, weight: float) -> Pull:
    return Pull(lambda at: weight * (aim - quantity.value(at)), lambda at: weight * quantity.gradient(at))
