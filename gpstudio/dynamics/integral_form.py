"""Linear regressions for one equation's terms, which integrate the terms and never differentiate the data.

A state is its start plus the integral of its rate, which is linear in the rate's coefficients. Once some system has
been fitted, the same holds for small changes of its path, with the integral taken through its variational equations.
That regression foresees the likelihood of any other sum of terms, without a simulation.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.dynamics.shooting import Shot, integrated
from gpstudio.dynamics.trajectories import Pieces, Trajectories
from gpstudio.fitting.block_arrow import damped_inverse
from gpstudio.kernels.runge_kutta import Course

_RIDGE = 1e-12


@dataclass(frozen=True, eq=False)
class Regression:
    """Weighted, and with everything else that is fitted projected out."""

    terms: FloatArray  # a column for each
    target: FloatArray
    freedom: int  # how many measurements are left
    # How the starts and the other equations' constants move for some terms and their coefficients.
    moves: Callable[[IntArray, FloatArray], tuple[FloatArray, FloatArray]]


@dataclass(frozen=True, eq=False)
class Reference:
    """A path near the true one, on every row and halfway to the next."""

    pieces: Pieces
    course: Course
    states: FloatArray
    flows: FloatArray  # for each half interval, the derivatives of the states at its end by those at its start

    @classmethod
    def smoothed(cls, data: Trajectories, pieces: Pieces) -> "Reference":
        """From the data alone, which must hold every state."""
        course, states = _halved(Course(data.times, data.drivers, data.slopes, data.sizes, 0.0)), data.smoothed
        halves = np.repeat(states, 2, axis=0)[:-1]
        for first, count in zip(*data.whole, strict=True):
            moments, rows = np.unique(data.times[first : first + count], return_index=True)
            if len(moments) > 1:
                between = np.arange(2 * first + 1, 2 * (first + count - 1), 2)
                halves[between] = CubicSpline(moments, states[first + rows])(course.times[between])
        # A smoothed curve must not cross zero where the data never does, or logarithms would be ruled out.
        least, most = np.nanmin(data.rough, axis=0), np.nanmax(data.rough, axis=0)
        halves = halves.clip(np.where(least > 0, least / 2, -np.inf), np.where(most < 0, most / 2, np.inf))
        return cls(pieces, course, halves, np.broadcast_to(np.eye(halves.shape[1]), (*halves.shape, halves.shape[1])))

    @classmethod
    def along(cls, shot: Shot) -> "Reference | None":
        pieces, course, count = shot.shooting.pieces, _halved(shot.shooting.course), shot.path.shape[1]
        states, flows = np.repeat(shot.path, 2, axis=0)[:-1], np.zeros((len(course.times), count, count))
        inside = 2 * np.setdiff1d(np.arange(len(shot.path)), pieces.firsts + pieces.counts - 1)
        for rows in (inside, inside + 1):
            halves = integrated(shot.equations, course, Pieces(rows, np.full(len(rows), 2)), states[rows], count)
            if halves is None:
                return None
            flows[rows] = halves[1][1::2]
            if rows is inside:
                states[rows + 1] = halves[0][1::2]
        return cls(pieces, course, states, flows)

    def responses(self, state: int, rates: FloatArray) -> FloatArray:
        """How each state on each row would move if one state's rate rose by each column, by Simpson's rule."""
        first, second = self.flows[:-1:2], self.flows[1::2]
        through, sixths = second @ first, np.diff(self.course.times[::2])[:, None, None] / 6
        weights = np.stack([through[..., state], 4 * second[..., state], np.zeros_like(through[..., 0])], axis=2)
        weights[:, state, 2] = 1.0
        gains = (sixths * weights) @ np.stack([rates[:-1:2], rates[1::2], rates[2::2]], axis=1)
        responses = np.zeros((len(gains) + 1, *gains.shape[1:]))
        for place in range(self.pieces.counts.max() - 1):
            rows = self.pieces.firsts[self.pieces.counts > place + 1] + place
            responses[rows + 1] = through[rows] @ responses[rows] + gains[rows]
        return responses


def from_the_data(reference: Reference, data: Trajectories, state: int, terms: FloatArray) -> Regression:
    """`terms` has a column for each, with its values along the reference."""
    values = data.rough[:, state]
    columns = np.concatenate([reference.responses(state, terms)[:, state], np.nan_to_num(values)[:, None]], axis=1)
    weights = ~np.isnan(values)[:, None] / data.sizes[state]
    return _projected(columns[:, None], np.ones((len(values), 1, 1)), 1, weights, reference.pieces)


def around(reference: Reference, shot: Shot, others: IntArray, terms: Mapping[int, FloatArray]) -> Regression:
    """For the rates of some states at once. Each has a column for each of its terms, and a last one for its rate now.

    `others` are the constants that stay in the system.
    """
    responses, count = [reference.responses(*pair) for pair in terms.items()], shot.path.shape[1]
    target = shot.shooting.observed - shot.path + sum(one[..., -1] for one in responses)
    columns = np.concatenate([*(one[..., :-1] for one in responses), target[..., None]], axis=2)
    nuisances = shot.slopes[..., np.append(np.arange(count), count + others)]
    return _projected(columns, nuisances, count, shot.weights, reference.pieces)


def _projected(
    columns: FloatArray, nuisances: FloatArray, starts: int, weights: FloatArray, pieces: Pieces
) -> Regression:
    """The target is the last of the columns. The first of the nuisances are each piece's own `starts`."""
    shared = nuisances.shape[2] - starts
    own = nuisances[..., :starts] * weights[..., None]
    columns = np.concatenate([nuisances[..., starts:], columns], axis=2) * weights[..., None]
    inverses = damped_inverse(np.add.reduceat(own.transpose(0, 2, 1) @ own, pieces.firsts), _RIDGE)
    by_starts = inverses @ np.add.reduceat(own.transpose(0, 2, 1) @ columns, pieces.firsts)
    rest = (columns - own @ by_starts[pieces.of_rows])[weights > 0]
    constants, rest = rest[:, :shared], rest[:, shared:]
    by_constants = damped_inverse(constants.T @ constants, _RIDGE) @ (constants.T @ rest)
    rest -= constants @ by_constants

    def moves(chosen: IntArray, coefficients: FloatArray) -> tuple[FloatArray, FloatArray]:
        places, amounts = np.append(chosen, rest.shape[1] - 1), np.append(-coefficients, 1.0)
        of_constants = by_constants[:, places] @ amounts
        return by_starts[..., shared + places] @ amounts - by_starts[..., :shared] @ of_constants, of_constants

    return Regression(rest[:, :-1], rest[:, -1], len(rest) - starts * len(pieces.firsts) - shared, moves)


def _halved(course: Course) -> Course:
    def woven(rows: FloatArray, halves: FloatArray) -> FloatArray:
        return np.ascontiguousarray(np.insert(rows, np.arange(1, rows.shape[-1]), halves, axis=-1))

    spans, drivers, slopes = np.diff(course.times), course.drivers, course.slopes
    chords = np.divide(np.diff(drivers), spans, out=np.zeros_like(drivers[:, 1:]), where=spans != 0)
    return course._replace(
        times=woven(course.times, course.times[:-1] + spans / 2),
        drivers=woven(drivers, drivers[:, :-1] + spans * (chords / 2 - np.diff(slopes) / 8)),
        slopes=woven(slopes, 1.5 * chords - (slopes[:, 1:] + slopes[:, :-1]) / 4),
    )
