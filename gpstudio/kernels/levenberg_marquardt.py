"""Levenberg-Marquardt with variable projection: the linear coefficients are solved afresh at every trial step."""

import math
from typing import NamedTuple

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.least_squares import back_substitute, factorise, solve_terms, squared_error
from gpstudio.kernels.machine import Machine, Rows, get_parameter, set_parameter, unit_of_parameter

_TRIALS_PER_STEP = 6


class Effort(NamedTuple):
    steps: int
    least_gain: float  # stop after two steps in a row that each remove less than this share of the error
    good_enough: float  # or once the squared error is this small


@kernel
def levenberg_marquardt(machine: Machine, rows: Rows, effort: Effort) -> float:
    """Improve every parameter and return the squared error. The normal equations are left as at the result."""
    terms = machine.term_count
    count = terms + machine.free_count
    if terms:
        for term in range(terms):
            machine.coefficients[term] = 0.0
        error = squared_error(machine, rows, terms, False, math.inf)
        if not error - solve_terms(machine) < math.inf:
            return math.inf
    # Damping moves in small steps once a trial has failed, which is what gets along a narrow, curved valley.
    damping, slow_steps, was_easy = 1e-3, 0, True
    for steps_left in range(effort.steps, -1, -1):
        error = squared_error(machine, rows, count, False, math.inf)
        # A linear model is finished, unless it is so near exact that rounding in its first solve matters.
        is_solved = count == terms and error > 1e12 * effort.good_enough
        if steps_left == 0 or slow_steps == 2 or is_solved or not effort.good_enough < error < math.inf:
            break
        for row in range(count):
            machine.start[row] = get_parameter(machine, row)
            machine.downhill[row] = machine.gradient[row]
            for column in range(row + 1):
                machine.curvature[row, column] = machine.normal[row, column]
        for attempt in range(_TRIALS_PER_STEP):
            factorise(machine, machine.curvature, count, damping, terms)
            back_substitute(machine, machine.downhill, count)
            for row in range(count):
                set_parameter(machine, row, machine.start[row] + machine.step[row] * unit_of_parameter(machine, row))
            trial = squared_error(machine, rows, terms, False, math.inf)
            if trial < math.inf:
                # Subtracting the fall is only as exact as the error that it is taken from.
                trial = max(trial - solve_terms(machine), 1e-9 * trial)
            if trial < error:
                damping = max(damping / (10 if attempt == 0 and was_easy else 3), 1e-15)
                was_easy = attempt == 0
                slow_steps = slow_steps + 1 if trial > (1 - effort.least_gain) * error else 0
                break
            damping = damping * 3 * 2**attempt + 1e-13
        else:
            slow_steps = 2
            for row in range(count):
                set_parameter(machine, row, machine.start[row])
    return error
