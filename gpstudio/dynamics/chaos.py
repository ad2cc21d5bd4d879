"""Measuring chaos, as the rate at which nearby runs of a system part (Benettin's method)."""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.shooting import Shot, integrated
from gpstudio.dynamics.system import Field
from gpstudio.dynamics.trajectories import Pieces
from gpstudio.kernels.runge_kutta import Course

_PASSES = 20  # times the length of the data
_ROWS_AT_ONCE, _MOST_ROWS = 50, 1000
_CLEAR_GROWTH = 6.0  # nats in each half of the run. Runs around a cycle part only in proportion to the time.


def is_chaotic(shot: Shot) -> bool:
    data = shot.shooting.data
    times = data.times[: data.whole.counts[0]]
    return not len(data.drivers) and bool(lyapunov_exponent(shot.equations, times, shot.starts[0], data.sizes))


def lyapunov_exponent(equations: Field, times: FloatArray, start: FloatArray, sizes: FloatArray) -> float | None:
    """The largest, if it is clearly positive on a bounded run from that start. The system must have no drivers."""
    count, step = len(start), float(times[-1] - times[0]) / (len(times) - 1)
    if count < 3 or not step > 0:  # by the theorem of Poincaré and Bendixson
        return None
    no_drivers = np.empty((0, _ROWS_AT_ONCE + 1))
    course = Course(step * np.arange(_ROWS_AT_ONCE + 1.0), no_drivers, no_drivers, sizes, 1e-7)
    piece, direction, growths = Pieces(np.array([0]), np.array([_ROWS_AT_ONCE + 1])), sizes / math.sqrt(count), []
    for _ in range(2 * math.ceil(_PASSES * min(len(times), _MOST_ROWS) / _ROWS_AT_ONCE / 2)):
        if (found := integrated(equations, course, piece, start[None], count)) is None:
            return None
        start, direction = found[0][-1], found[1][-1] @ direction
        if not 0 < (length := float(np.linalg.norm(direction / sizes))) < math.inf:
            return None
        growths.append(math.log(length))
        direction /= length
    if min(half.sum() for half in np.split(np.array(growths), 2)) < _CLEAR_GROWTH:
        return None
    return float(np.mean(growths)) / (step * _ROWS_AT_ONCE)
