"""Least squares under limits on weighted sums of the model's values at probes, such as its rise from one to the next.

This is sequential quadratic programming with feasible iterates: after each Gauss-Newton step, Newton's method brings
the parameters back within the limits, by the move that harms the fit least.
"""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.kernels.assembler import Tokens
from gpstudio.kernels.blocks import ROWS, any_true, load, store
from gpstudio.kernels.compilation import Record, entry_kernel, kernel, struct
from gpstudio.kernels.frames import assemble
from gpstudio.kernels.interpreter import run_all
from gpstudio.kernels.least_squares import back_substitute, factorise, squared_error, weigh_block
from gpstudio.kernels.machine import (
    MAX_INSTRUCTIONS,
    MAX_PARAMETERS,
    Machine,
    Op,
    Rows,
    get_parameter,
    set_parameter,
    unit_of_parameter,
)

MAX_PROBES = 80 * ROWS
PROBES_IN_A_CHECK = 3
_MOST_ACTIVE = 24  # limits that hold one step back
_RESTORATIONS, _HALVINGS = 12, 5
_FIRST_DAMPING, _LEAST_DAMPING, _RIDGE = 1e-6, 1e-10, 1e-10
_ROUNDING = 1e-13  # of the values, within which a difference of them counts as zero
_LEAST_GAIN = 1e-7
_DIVIDES, _POSITIVE, _NEGATIVE = 1, 2, 4


class Checks(NamedTuple):
    """Each is a weighted sum of the model's values at some probes, which must lie within limits."""

    probes: Rows  # with a target of zero and weights of one
    places: IntArray  # among the probes; a row for each check
    factors: FloatArray
    limits: FloatArray  # the least, the most, and how far inside them a check that has failed is put


FIT_SPACE = struct(
    values=(np.float64, (MAX_PROBES,)),
    slopes=(np.float64, (MAX_PARAMETERS, MAX_PROBES)),
    foreseen=(np.float64, (MAX_PROBES,)),  # the values after a step, to first order
    signs=(np.int64, (MAX_INSTRUCTIONS,)),  # whether each register divides, and which signs it has had
    best=(np.float64, (MAX_PARAMETERS,)),
    # Damping goes by each parameter's greatest effect so far (Moré), or one whose term has vanished would run off.
    scales=(np.float64, (MAX_PARAMETERS,)),
    free_step=(np.float64, (MAX_PARAMETERS,)),  # as it would be without limits
    step=(np.float64, (MAX_PARAMETERS,)),
    # For each limit that holds the step back:
    active=(np.int64, (_MOST_ACTIVE,)),
    normals=(np.float64, (_MOST_ACTIVE, MAX_PARAMETERS)),
    directions=(np.float64, (_MOST_ACTIVE, MAX_PARAMETERS)),  # the cheapest way to move along the normal
    needs=(np.float64, (_MOST_ACTIVE,)),
)
FitSpace = Record


@kernel
def _mark_divisors(machine: Machine, space: FitSpace) -> None:
    """Mark the registers at whose zeros the model has a pole. One that changes sign has a zero between two probes."""
    for index in range(machine.length):
        space.signs[index] = 0
    for index in range(machine.length - 1, -1, -1):
        instruction, divides = machine.code[index], space.signs[index] != 0
        op = instruction.op
        if op == Op.DIV or op == Op.PDIV or (divides and op == Op.MUL):
            space.signs[instruction.second] = _DIVIDES
        keeps_zeros = op in (Op.MUL.value, Op.DIV.value, Op.SCALE.value, Op.SQUARE.value, Op.SQRT.value, Op.ABS.value)
        if op == Op.LOG or op == Op.RLOG or (divides and keeps_zeros) or (op == Op.RAISE and instruction.number < 0):
            space.signs[instruction.first] = _DIVIDES


@kernel
def _probe(machine: Machine, checks: Checks, space: FitSpace, parameters: int) -> bool:
    """Fill in the values, and the slopes of so many parameters. Returns whether the model seems finite throughout."""
    _mark_divisors(machine, space)
    for block in range(checks.probes.blocks):
        run_all(machine, checks.probes.columns, block)
        weigh_block(machine, checks.probes, block, parameters)
        for row in range(ROWS):
            space.values[block * ROWS + row] = -machine.residual[row]
            if not abs(machine.residual[row]) < math.inf:
                return False
        for parameter in range(parameters):
            store(space.slopes[parameter], block, load(machine.slopes, parameter))
        for index in range(machine.length):
            if space.signs[index]:
                values = load(machine.registers, index)
                space.signs[index] |= _POSITIVE * any_true(values > 0.0) | _NEGATIVE * any_true(values < 0.0)
                if space.signs[index] == _DIVIDES | _POSITIVE | _NEGATIVE:
                    return False
    return True


@kernel
def _worst_check(checks: Checks, values: FloatArray) -> tuple[int, float]:
    """The check that is farthest outside its limits, and how far below them it is. Above them, that is negative."""
    worst, shortfall = 0, 0.0
    for check in range(len(checks.places)):
        level = 0.0
        for term in range(PROBES_IN_A_CHECK):
            level += checks.factors[check, term] * values[checks.places[check, term]]
        miss = max(checks.limits[check, 0] - level, 0.0) + min(checks.limits[check, 1] - level, 0.0)
        if abs(miss) > abs(shortfall):
            doubt = _ROUNDING * abs(checks.factors[check, 1] * values[checks.places[check, 1]])
            if abs(miss) > doubt:
                worst, shortfall = check, miss
    return worst, shortfall


@kernel
def _violation(machine: Machine, checks: Checks, space: FitSpace) -> float:
    return abs(_worst_check(checks, space.values)[1]) if _probe(machine, checks, space, 0) else math.inf


@kernel
def _solve_active(machine: Machine, space: FitSpace, count: int, active: int) -> int:
    """Set the step that just meets the active limits, letting go of any that would pull. Returns how many are left."""
    while True:
        for row in range(active):
            machine.downhill[row] = space.needs[row]
            for column in range(row + 1):
                overlap = 0.0
                for parameter in range(count):
                    overlap += space.normals[row, parameter] * space.directions[column, parameter]
                machine.curvature[row, column] = overlap
        factorise(machine, machine.curvature, active, _RIDGE, 0)
        back_substitute(machine, machine.downhill, active)
        weakest = 0
        for row in range(active):
            weakest = row if machine.step[row] < machine.step[weakest] else weakest
        if active == 0 or not machine.step[weakest] < 0:
            break
        active -= 1
        space.active[weakest], space.needs[weakest] = space.active[active], space.needs[active]
        for parameter in range(count):
            space.normals[weakest, parameter] = space.normals[active, parameter]
            space.directions[weakest, parameter] = space.directions[active, parameter]
    for parameter in range(count):
        space.step[parameter] = space.free_step[parameter]
        for row in range(active):
            space.step[parameter] += machine.step[row] * space.directions[row, parameter]
    return active


@kernel
def _activate(
    machine: Machine, checks: Checks, space: FitSpace, count: int, place: int, check: int, shortfall: float
) -> None:
    sign = 1.0 if shortfall > 0 else -1.0
    need = sign * checks.limits[check, 0 if shortfall > 0 else 1] + checks.limits[check, 2]
    for parameter in range(count):
        space.normals[place, parameter] = 0.0
    for term in range(PROBES_IN_A_CHECK):
        factor, probe = sign * checks.factors[check, term], checks.places[check, term]
        need -= factor * space.values[probe]
        for parameter in range(count):
            space.normals[place, parameter] += factor * space.slopes[parameter, probe]
    for row in range(count):
        need -= space.normals[place, row] * space.free_step[row]
        space.directions[place, row] = 0.0
        for column in range(count):
            space.directions[place, row] += machine.covariance[row, column] * space.normals[place, column]
    space.active[place], space.needs[place] = check, need


@kernel
def _plan_step(machine: Machine, rows: Rows, checks: Checks, space: FitSpace, damping: float, pull: float) -> None:
    """By a dual active-set method. With no `pull` from the rows, the step only leads back within the limits."""
    count = machine.term_count + machine.free_count
    squared_error(machine, rows, count, False, math.inf)
    for row in range(count):
        space.scales[row] = max(space.scales[row], machine.normal[row, row])
        machine.normal[row, row] += damping * space.scales[row]
    factorise(machine, machine.normal, count, 0.0, count)
    for row in range(count):
        machine.start[row], space.free_step[row] = get_parameter(machine, row), 0.0
        for column in range(count):
            machine.downhill[column] = row == column
        back_substitute(machine, machine.downhill, count)
        for column in range(count):
            machine.covariance[row, column] = machine.step[column]
            space.free_step[row] += pull * machine.step[column] * machine.gradient[column]
    _probe(machine, checks, space, count)
    active = _solve_active(machine, space, count, 0)
    for _ in range(_MOST_ACTIVE):
        for block in range(checks.probes.blocks):
            foreseen = load(space.values, block)
            for parameter in range(count):
                foreseen += load(space.slopes[parameter], block) * space.step[parameter]
            store(space.foreseen, block, foreseen)
        check, shortfall = _worst_check(checks, space.foreseen)
        for row in range(active):
            shortfall *= space.active[row] != check
        if shortfall == 0:
            return
        _activate(machine, checks, space, count, active, check, shortfall)
        active = _solve_active(machine, space, count, active + 1)


@kernel
def _take_step(machine: Machine, space: FitSpace, share: float) -> None:
    for row in range(machine.term_count + machine.free_count):
        set_parameter(machine, row, machine.start[row] + share * space.step[row] * unit_of_parameter(machine, row))


@kernel
def _restore(machine: Machine, rows: Rows, checks: Checks, space: FitSpace, damping: float) -> float:
    """Move within the limits. Returns the squared error there, which is infinite if no way was found."""
    violation = _violation(machine, checks, space)
    for _ in range(_RESTORATIONS):
        if not 0 < violation < math.inf:
            break
        _plan_step(machine, rows, checks, space, damping, 0.0)
        before, share = violation, 1.0
        for _ in range(_HALVINGS):
            _take_step(machine, space, share)
            violation, share = _violation(machine, checks, space), share / 3
            if violation < before:
                break
        else:
            return math.inf
    return squared_error(machine, rows, 0, False, math.inf) if violation == 0 else math.inf


@kernel
def meets_checks(machine: Machine, checks: Checks, space: FitSpace) -> bool:
    return _violation(machine, checks, space) == 0


@kernel
def fit_within_checks(machine: Machine, rows: Rows, checks: Checks, space: FitSpace, steps: int) -> float:
    """Returns the squared error, or infinity if the checks could not be met."""
    count, damping = machine.term_count + machine.free_count, _LEAST_DAMPING
    for row in range(count):
        space.scales[row] = 0.0
    error = _restore(machine, rows, checks, space, _FIRST_DAMPING)
    for _ in range(steps if error < math.inf else 0):
        for row in range(count):
            space.best[row] = get_parameter(machine, row)
        _plan_step(machine, rows, checks, space, damping, 1.0)
        _take_step(machine, space, 1.0)
        trial = _restore(machine, rows, checks, space, damping)
        is_settled = abs(trial - error) <= _LEAST_GAIN * error
        if trial < error:
            error, damping = trial, max(damping / 5, _LEAST_DAMPING)
        else:
            damping = max(20 * damping, 1e-4)
            for row in range(count):
                set_parameter(machine, row, space.best[row])
        if is_settled or damping > 1e4:
            break
    return error


@entry_kernel
def fit_tree_within_checks(
    machine: Machine, tokens: Tokens, rows: Rows, checks: Checks, space: FitSpace, steps: int
) -> float:
    """The fitted values are written back into the tokens."""
    assemble(machine, tokens, rows.frame)
    error = fit_within_checks(machine, rows, checks, space, steps) if machine.free_count <= MAX_PARAMETERS else math.inf
    for position in range(len(tokens) if error < math.inf else 0):
        if tokens[position].is_free:
            tokens[position].number = get_parameter(machine, tokens[position].column)
    return error
