"""Smoothed values and derivatives of noisy, unevenly spaced data, from local polynomial fits."""

import math

import numpy as np

from gpstudio.arrays import FloatArray, IntArray

DEGREE = 4
SMALLEST_WINDOW = DEGREE + 3
_LARGEST_AUTOMATIC_WINDOW = 5_001
_TRIAL_POINTS = 300
_FITS_PER_WINDOW = 8
_CELLS_PER_BATCH = 200_000


def local_fit(x: FloatArray, y: FloatArray, derivative: int = 0, window: int | None = None) -> FloatArray:
    """The smoothed `y`, or a derivative of it, at each `x`. `window` counts points; None lets the data choose."""
    # Repeated measurements at one x count as their mean.
    places, place_of_row, repeats = np.unique(x, return_inverse=True, return_counts=True)
    if len(places) <= derivative:
        return np.full(len(x), np.nan)
    if len(places) == 1:
        return np.full(len(x), y.mean())
    means = np.bincount(place_of_row, y) / repeats
    window = min(window or _best_window(places, means), len(places))

    # Neighbouring wide windows are nearly the same, so fit only a few and blend them: the cost stays linear.
    anchors = np.unique(np.append(np.arange(0, len(places), max(1, window // _FITS_PER_WINDOW)), len(places) - 1))
    coefficients, reach, _ = _fit(places, means, anchors, window)
    slopes = np.polynomial.polynomial.polyder(coefficients.T, derivative)

    def from_anchor(anchor: IntArray) -> FloatArray:
        offset = (places - places[anchors[anchor]]) / reach[anchor]
        return np.polynomial.polynomial.polyval(offset, slopes[:, anchor], tensor=False) / reach[anchor] ** derivative

    position = np.interp(places, places[anchors], np.arange(len(anchors)))
    before = np.minimum(position.astype(np.int64), len(anchors) - 2)
    share = position - before
    return ((1 - share) * from_anchor(before) + share * from_anchor(before + 1))[place_of_row]


def _best_window(x: FloatArray, y: FloatArray) -> int:
    """The widest window that predicts left-out points about as well as the best one does."""
    largest = min(len(x), _LARGEST_AUTOMATIC_WINDOW)
    if largest <= SMALLEST_WINDOW:
        return largest
    count = math.ceil(math.log(largest / SMALLEST_WINDOW, 1.35)) + 1
    windows = np.unique(np.geomspace(SMALLEST_WINDOW, largest, count).astype(np.int64) | 1).clip(max=len(x))
    # The very ends are extrapolations, whose errors would drown the rest.
    trials = np.unique(np.linspace(2, len(x) - 3, _TRIAL_POINTS).astype(np.int64))
    scale = np.abs(y).max() or 1.0
    errors = np.empty(len(windows))
    for position, window in enumerate(windows):
        coefficients, _, leverage = _fit(x, y, trials, int(window))
        errors[position] = np.mean(((y[trials] - coefficients[:, 0]) / scale / np.maximum(1 - leverage, 1e-9)) ** 2)
    return int(windows[errors <= 1.05 * errors.min()].max())


def _fit(x: FloatArray, y: FloatArray, centres: IntArray, window: int) -> tuple[FloatArray, FloatArray, FloatArray]:
    """For each centre: the polynomial in (x - centre) / reach, the reach, and the centre's weight in its own fit."""
    terms = min(DEGREE + 1, window)
    results = []
    for batch in np.array_split(centres, min(len(centres), math.ceil(len(centres) * window / _CELLS_PER_BATCH))):
        rows = np.clip(batch - window // 2, 0, len(x) - window)[:, None] + np.arange(window)
        offsets = x[rows] - x[batch, None]
        reach = np.abs(offsets).max(axis=1)
        offsets /= reach[:, None]
        powers = np.polynomial.polynomial.polyvander(offsets, terms - 1)
        weighted = (powers * (1 - (offsets / 1.1) ** 2)[..., None]).transpose(0, 2, 1)
        # The tiny ridge keeps the fit defined where a gap squeezes the other points together.
        normal = weighted @ powers + 1e-13 * np.diag(np.arange(terms) > 0)
        first_term = np.broadcast_to(np.eye(terms, 1), (len(batch), terms, 1))
        sides = np.concatenate([weighted @ (y[rows] - y[batch, None])[..., None], first_term], axis=2)
        solved = np.linalg.solve(normal, sides)
        solved[:, 0, 0] += y[batch]
        results.append((solved[..., 0], reach, solved[:, 0, 1]))
    coefficients, reaches, leverages = map(np.concatenate, zip(*results, strict=True))
    return coefficients, reaches, leverages
