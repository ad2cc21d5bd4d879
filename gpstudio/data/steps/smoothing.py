"""Smoothed values and derivatives of noisy, unevenly spaced data, from local polynomial fits."""

import hashlib
import math
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from gpstudio.arrays import FloatArray, IntArray

_DEGREES = (4, 6, 8, 10)  # the higher ones follow clean data far more closely
SMALLEST_WINDOW = _DEGREES[0] + 3
_LARGEST_AUTOMATIC_WINDOW = 5_001
_TRIAL_POINTS = 300
_FITS_PER_WINDOW = 8
_GROUPS_PER_TRIAL = 64  # at least, where a long table's points are tried as groups
_MOST_ROWS_REMEMBERED = 1_000_000
_CELLS_PER_BATCH = 100_000
_ROUNDING = 1e-14  # of the largest value; no fit is better than another below this
_NEGLIGIBLE = 1e-10  # of the largest derivative
_SHORTEST_STRETCH = 20
_WIDE_GAP = 10  # times the spacings around it
_MOST_OF_AN_END = 0.05  # the share of a stretch that may be left without a derivative, at each end


class _Shape(NamedTuple):
    degree: int
    window: int  # in points

    def finer(self, spare_points: int) -> "_Shape":
        return _Shape(self.degree + 2, max(self.window, self.degree + 3 + spare_points))


class Estimate(NamedTuple):
    values: FloatArray
    errors: FloatArray  # each is a rough guess, but their root mean square is close to the true one


def local_fit(x: FloatArray, y: FloatArray, derivative: int = 0, window: int | None = None) -> FloatArray:
    """The smoothed `y`, or a derivative of it, at each `x`. `window` counts points; None lets the data choose."""
    parts = (_Curve(x[rows], y[rows], window) for rows in stretches(x))
    return np.concatenate([curve.on_rows(derivative, curve.shape) for curve in parts])


def reliable_derivative(x: FloatArray, y: FloatArray, order: int, window: int | None = None) -> Estimate:
    """As `local_fit`, with its error, and with NaN near the ends, where a fit sees only one side."""
    # A recipe is followed for each equation of a system and after each change, mostly over the same numbers.
    is_remembered = len(x) <= _MOST_ROWS_REMEMBERED
    found = _remembered(hashlib.sha256(x.tobytes() + y.tobytes()).digest(), order, window) if is_remembered else []
    if not found:
        parts = [_Curve(x[rows], y[rows], window).derivative(order) for rows in stretches(x)]
        found.append(Estimate(*map(np.concatenate, zip(*parts, strict=True))))
    return Estimate(*(array.copy() for array in found[0]))


@lru_cache(maxsize=12)
def _remembered(digest: bytes, order: int, window: int | None) -> list[Estimate]:
    """A place for the result, which is empty at first."""
    return []


def stretches(x: FloatArray) -> list[slice]:
    """The rows of each trajectory. A new one begins where `x` starts again, or after a wide gap."""
    steps = np.diff(x)
    padded = np.pad(np.abs(steps), 3)
    around = np.max([padded[shift : shift + len(steps)] for shift in (0, 1, 2, 4, 5, 6)], axis=0)
    for is_break in ((steps < 0) | ((steps > _WIDE_GAP * around) & (around > 0)), steps < 0):
        bounds = [0, *(np.flatnonzero(is_break) + 1).tolist(), len(x)]
        if np.diff(bounds).min() >= _SHORTEST_STRETCH:
            return [slice(start, stop) for start, stop in pairwise(bounds)]
    return [slice(0, len(x))]


class _Curve:
    def __init__(self, x: FloatArray, y: FloatArray, window: int | None) -> None:
        # Repeated measurements at one x count as their mean.
        self._x, self._place_of_row, repeats = np.unique(x, return_inverse=True, return_counts=True)
        self._y = np.bincount(self._place_of_row, y) / repeats
        self._is_automatic = window is None
        self.shape = _Shape(_DEGREES[0], window) if window else self._best_shape()

    def derivative(self, order: int) -> Estimate:
        # The fit that is best for values flattens their peaks. A search would find a formula for that bias, whereas
        # it averages noise out, so some of the one is traded for the other.
        shape = self.shape.finer(spare_points=2) if self._is_automatic else self.shape
        values, count = self.on_rows(order, shape), len(self._x)
        # What two more degrees would change is about as large as the error, be that from noise or from curvature.
        errors = np.abs(values - self.on_rows(order, shape.finer(spare_points=0)))
        is_exact = errors.max(initial=0) <= _NEGLIGIBLE * np.abs(values).max(initial=0)
        end = 0 if is_exact else min(shape.window // 2, int(_MOST_OF_AN_END * count))
        is_inside = (end <= self._place_of_row) & (self._place_of_row < count - end)
        return Estimate(np.where(is_inside, values, np.nan), errors)

    def on_rows(self, derivative: int, shape: _Shape) -> FloatArray:
        x = self._x
        if len(x) <= max(derivative, 1):
            return np.full(len(self._place_of_row), np.nan if len(x) <= derivative else self._y[0])
        # Neighbouring wide windows are nearly the same, so fit only a few and blend them: the cost stays linear.
        stride = max(1, min(shape.window, len(x)) // _FITS_PER_WINDOW)
        anchors = np.unique(np.append(np.arange(0, len(x), stride), len(x) - 1))
        coefficients, middle, reach, _ = _fit(x, self._y, anchors, shape)
        slopes = legendre.legder(coefficients.T, derivative)

        def from_anchor(anchor: IntArray) -> FloatArray:
            offset = (x - middle[anchor]) / reach[anchor]
            return legendre.legval(offset, slopes[:, anchor], tensor=False) / reach[anchor] ** derivative

        position = np.interp(x, x[anchors], np.arange(len(anchors)))
        before = np.minimum(position.astype(np.int64), len(anchors) - 2)
        share = position - before
        return ((1 - share) * from_anchor(before) + share * from_anchor(before + 1))[self._place_of_row]

    def _best_shape(self) -> _Shape:
        """A higher degree has to predict left-out points clearly better."""
        best, least = _Shape(_DEGREES[0], SMALLEST_WINDOW), math.inf
        for degree in _DEGREES:
            if len(self._x) <= (SMALLEST_WINDOW if degree == _DEGREES[0] else 4 * degree):
                break
            window, error = self._best_window(degree)
            if error > 0.97 * least:
                break
            best, least = _Shape(degree, window), error
        return best

    def _best_window(self, degree: int) -> tuple[int, float]:
        """The widest window that predicts left-out points about as well as the best one does, and that one's error."""
        x, y, smallest = self._x, self._y, degree + 3
        largest = min(len(x), _LARGEST_AUTOMATIC_WINDOW)
        count = math.ceil(math.log(largest / smallest, 1.25)) + 1
        # The ends are extrapolations, whose errors would drown the rest.
        end = max(2, min(7, len(x) // 6))
        trials = np.unique(np.linspace(end, len(x) - 1 - end, _TRIAL_POINTS).astype(np.int64))
        scale = np.abs(y).max() or 1.0
        errors: dict[int, float] = {}
        for window in np.unique(np.geomspace(smallest, largest, count).astype(np.int64) | 1).tolist():
            # A wide fit is nearly that to the means of small groups, which is all that choosing it needs.
            group = max(1, window // _GROUPS_PER_TRIAL) if len(x) > _LARGEST_AUTOMATIC_WINDOW else 1
            mean_x, mean_y = (values[: len(x) // group * group].reshape(-1, group).mean(axis=1) for values in (x, y))
            centres = np.minimum(trials // group, len(mean_x) - 1)
            coefficients, middle, reach, leverage = _fit(mean_x, mean_y, centres, _Shape(degree, window // group))
            # The mean of a group lies above a curve by half its second derivative times the group's variance.
            coefficients[:, :-2] -= legendre.legder(coefficients.T, 2).T * (group**2 - 1) / (6 * window**2)
            fitted = legendre.legval((x[trials] - middle) / reach, coefficients.T, tensor=False)
            missed = (y[trials] - fitted) / scale / np.maximum(1 - leverage / group, 1e-9)
            errors[window] = max(float(np.mean(missed**2)), _ROUNDING**2)
            if errors[window] > 2 * min(errors.values()):
                break
        least = min(errors.values())
        return max(window for window, error in errors.items() if error <= 1.02 * least), least


def _fit(x: FloatArray, y: FloatArray, centres: IntArray, shape: _Shape) -> tuple[FloatArray, ...]:
    """For each centre: a Legendre series in (x - middle) / reach, those two, and the centre's weight in the fit."""
    window = min(shape.window, len(x))
    terms = min(shape.degree + 1, window)
    # The tiny ridge keeps the fit defined where a gap squeezes the other points together.
    ridge = 1e-9 * np.eye(terms, terms + 1)
    results = []
    for batch in np.array_split(centres, min(len(centres), math.ceil(len(centres) * window / _CELLS_PER_BATCH))):
        rows = np.clip(batch - window // 2, 0, len(x) - window)[:, None] + np.arange(window)
        first, last = x[rows[:, 0]], x[rows[:, -1]]
        middle, reach = first / 2 + last / 2, last / 2 - first / 2
        basis = legendre.legvander((x[rows] - middle[:, None]) / reach[:, None], terms - 1)
        distances = (x[rows] - x[batch, None]) / np.maximum(x[batch] - first, last - x[batch])[:, None]
        system = np.concatenate([basis, (y[rows] - y[batch, None])[..., None]], axis=2)
        system *= np.sqrt(1 - (distances / 1.1) ** 2)[..., None]
        ridges = np.broadcast_to(ridge, (len(batch), *ridge.shape))
        triangle = np.asarray(np.linalg.qr(np.concatenate([system, ridges], axis=1), mode="r"))
        inverse = np.linalg.inv(triangle[:, :terms, :terms])
        coefficients = (inverse @ triangle[:, :terms, terms:])[..., 0]
        coefficients[:, 0] += y[batch]
        at_centre = basis[np.arange(len(batch)), batch - rows[:, 0], None]
        results.append((coefficients, middle, reach, np.square(at_centre @ inverse).sum(axis=(1, 2))))
    return tuple(map(np.concatenate, zip(*results, strict=True)))
