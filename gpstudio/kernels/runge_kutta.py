"""Integrating many copies of a system side by side, by the Runge-Kutta pair of Dormand and Prince (1980).

Each row of a block is a lane: one piece of a trajectory, as it is or with one starting value or constant nudged. All
lanes of a block take the same steps, as shares of their own intervals, so the differences between them are smooth
(Bock's internal numerical differentiation).
"""

from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.kernels.assembler import Tokens, write_tree
from gpstudio.kernels.blocks import ROWS, filled, load, magnitude, store
from gpstudio.kernels.compilation import entry_kernel, kernel
from gpstudio.kernels.interpreter import run_all
from gpstudio.kernels.machine import Machine, clear_program

STAGES = 7
_MOMENTS = np.array([0, 1 / 5, 3 / 10, 4 / 5, 8 / 9, 1, 1])
# A row for each stage, of which the last is the result. A further row gives that result's error.
_WEIGHTS = np.array(
    [
        [0, 0, 0, 0, 0, 0, 0],
        [1 / 5, 0, 0, 0, 0, 0, 0],
        [3 / 40, 9 / 40, 0, 0, 0, 0, 0],
        [44 / 45, -56 / 15, 32 / 9, 0, 0, 0, 0],
        [19372 / 6561, -25360 / 2187, 64448 / 6561, -212 / 729, 0, 0, 0],
        [9017 / 3168, -355 / 33, 46732 / 5247, 49 / 176, -5103 / 18656, 0, 0],
        [35 / 384, 0, 500 / 1113, 125 / 192, -2187 / 6784, 11 / 84, 0],
        [71 / 57600, 0, -71 / 16695, 71 / 1920, -17253 / 339200, 22 / 525, -1 / 40],
    ]
)
_STEPS_A_ROW, _STEPS_OF_GRACE = 30, 200  # equations that need more are too stiff, or are blowing up
_SMALL = 1e-3  # of a state's size; below this, its error counts absolutely
_BLOWN_UP = 1e4


class Course(NamedTuple):
    """The rows to integrate along. Between two of them, a driver is a cubic with these values and slopes."""

    times: FloatArray
    drivers: FloatArray  # one row of this array for each
    slopes: FloatArray
    sizes: FloatArray  # of each state
    precision: float


class Shots(NamedTuple):
    """Lane 0 of a piece is left as it is. Lane i + 1 has the i-th of its starts and the constants nudged."""

    firsts: IntArray
    counts: IntArray  # of each piece's rows
    starts: FloatArray  # a row for each piece
    constants: FloatArray
    nudges: FloatArray  # fewer than a block has rows


class Lanes(NamedTuple):
    """Working memory. Each row of these arrays is a block."""

    columns: FloatArray  # the program's: states, drivers and constants
    states: FloatArray
    rates: FloatArray  # for each stage and state
    cubics: FloatArray  # four coefficients for each driver
    spans: FloatArray  # of the present interval
    outputs: IntArray  # the register of each state's rate


@entry_kernel
def shoot(
    machine: Machine, tokens: Tokens, bounds: IntArray, course: Course, shots: Shots, lanes: Lanes, paths: FloatArray
) -> bool:
    """Fill paths[row, state, lane] with the pieces, one after another. False if any could not be followed."""
    clear_program(machine)
    for state in range(len(course.sizes)):
        lanes.outputs[state] = write_tree(machine, tokens[bounds[state] : bounds[state + 1]])
    at_once, written = ROWS // (len(shots.nudges) + 1), 0
    for begin in range(0, len(shots.firsts), at_once):
        end = min(begin + at_once, len(shots.firsts))
        if not _follow(machine, course, shots, lanes, paths[written:], begin, end):
            return False
        for piece in range(begin, end):
            written += shots.counts[piece]
    return True


@kernel
def _follow(
    machine: Machine, course: Course, shots: Shots, lanes: Lanes, paths: FloatArray, begin: int, end: int
) -> bool:
    """The pieces from `begin` to `end`, which share a block."""
    count, width, longest = len(course.sizes), len(shots.nudges) + 1, 0
    _set_out(course, shots, lanes, begin, end)
    for piece in range(begin, end):
        longest = max(longest, shots.counts[piece])
    share, steps = 1.0, 0
    for row in range(longest):
        written = 0
        for piece in range(begin, end):
            for state in range(count if row < shots.counts[piece] else 0):
                for lane in range(width):
                    paths[written + row, state, lane] = lanes.states[state, (piece - begin) * width + lane]
            written += shots.counts[piece]
        if row == longest - 1:
            break
        _enter_interval(course, shots, lanes, begin, end, row)
        if row == 0:
            _stage(machine, course, lanes, 0, 0.0, 0.0)
        done = 0.0
        while done < 1 - 1e-12:
            steps += 1
            if steps > _STEPS_OF_GRACE + _STEPS_A_ROW * row:
                return False
            step = (1 - done) / np.ceil((1 - done) / share - 1e-9)
            for stage in range(1, STAGES):
                _stage(machine, course, lanes, stage, done, step)
            error = _error(course, lanes, step)
            share = min(step * min(max(0.9 * error**-0.2, 0.2), 5.0), 1.0)
            if error <= 1:
                done += step
                for state in range(count):
                    if abs(lanes.columns[state, 0]) > _BLOWN_UP * course.sizes[state]:
                        return False
                    store(lanes.states, state, load(lanes.columns, state))
                    store(lanes.rates, state, load(lanes.rates, (STAGES - 1) * count + state))
            elif share < 1e-7:
                return False
    return True


@kernel
def _set_out(course: Course, shots: Shots, lanes: Lanes, begin: int, end: int) -> None:
    """Lanes that are left over repeat the last piece."""
    count, width = len(course.sizes), len(shots.nudges) + 1
    for lane in range(ROWS):
        piece, nudged = min(begin + lane // width, end - 1), lane % width - 1
        for place in range(count + len(shots.constants)):
            nudge = shots.nudges[place] if place == nudged else 0.0
            if place < count:
                lanes.states[place, lane] = shots.starts[piece, place] + nudge
            else:
                lanes.columns[len(course.drivers) + place, lane] = shots.constants[place - count] + nudge


@kernel
def _enter_interval(course: Course, shots: Shots, lanes: Lanes, begin: int, end: int, row: int) -> None:
    """A piece that has ended stands still."""
    width = len(shots.nudges) + 1
    for piece in range(begin, end):
        last = shots.firsts[piece] + shots.counts[piece] - 1
        left, right = min(shots.firsts[piece] + row, last), min(shots.firsts[piece] + row + 1, last)
        span = course.times[right] - course.times[left]
        for lane in range((piece - begin) * width, ROWS if piece == end - 1 else (piece - begin + 1) * width):
            lanes.spans[lane] = span
            for driver in range(len(course.drivers)):
                rise = course.drivers[driver, right] - course.drivers[driver, left]
                leaving, arriving = span * course.slopes[driver, left], span * course.slopes[driver, right]
                lanes.cubics[4 * driver, lane] = course.drivers[driver, left]
                lanes.cubics[4 * driver + 1, lane] = leaving
                lanes.cubics[4 * driver + 2, lane] = 3 * rise - 2 * leaving - arriving
                lanes.cubics[4 * driver + 3, lane] = leaving + arriving - 2 * rise


@kernel
def _stage(machine: Machine, course: Course, lanes: Lanes, stage: int, done: float, step: float) -> None:
    """Leaves the stage's states in the columns, and their rates in its own rows."""
    count, moment = len(course.sizes), done + step * _MOMENTS[stage]
    for state in range(count):
        move = filled(0.0)
        for earlier in range(stage):
            move += load(lanes.rates, earlier * count + state) * (step * _WEIGHTS[stage, earlier])
        store(lanes.columns, state, load(lanes.states, state) + (move * load(lanes.spans, 0) if stage else move))
    for driver in range(len(course.drivers)):
        value = filled(0.0)
        for power in range(3, -1, -1):
            value = value * moment + load(lanes.cubics, 4 * driver + power)
        store(lanes.columns, count + driver, value)
    run_all(machine, lanes.columns, 0)
    for state in range(count):
        store(lanes.rates, stage * count + state, load(machine.registers, lanes.outputs[state]))


@kernel
def _error(course: Course, lanes: Lanes, step: float) -> float:
    """The largest of any lane, over what is allowed. An undefined one counts as very large."""
    count, largest = len(course.sizes), 1e-10
    for state in range(count):
        error = filled(0.0)
        for stage in range(STAGES):
            error += load(lanes.rates, stage * count + state) * (step * _WEIGHTS[STAGES, stage])
        allowed = (magnitude(load(lanes.states, state)) + _SMALL * course.sizes[state]) * course.precision
        # The second stage's rates are no longer needed.
        store(lanes.rates, count + state, magnitude(error * load(lanes.spans, 0)) / allowed)
        for lane in range(ROWS):
            if not lanes.rates[count + state, lane] < 1e10:
                return 1e10
            largest = max(largest, lanes.rates[count + state, lane])
    return largest
