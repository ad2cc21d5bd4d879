"""Sums of squared residuals, their normal equations, and variable projection of the terms' coefficients."""

import math

from gpstudio.arrays import FloatArray
from gpstudio.kernels.blocks import load, store, total
from gpstudio.kernels.compilation import entry_kernel, inline_kernel, kernel
from gpstudio.kernels.derivatives import propagate, slope_of_number
from gpstudio.kernels.interpreter import run
from gpstudio.kernels.machine import NO_REGISTER, Machine, Rows

# A parameter whose slope is this close to a mix of the others' cannot be told from them in double precision.
_SMALLEST_PIVOT = 1e-14


@kernel
def factorise(machine: Machine, matrix: FloatArray, count: int, damping: float, damped_from: int) -> None:
    """Cholesky factor of a lower triangle, with reciprocals on the diagonal. Redundant parameters get zero there."""
    factor = machine.factor
    for row in range(count):
        for column in range(row + 1):
            remainder = matrix[row, column]
            for earlier in range(column):
                remainder -= factor[row, earlier] * factor[column, earlier]
            if column < row:
                factor[row, column] = remainder * factor[column, column]
                continue
            if row >= damped_from:
                remainder += damping * matrix[row, row]
            is_distinct = remainder > _SMALLEST_PIVOT * matrix[row, row] + 1e-300
            factor[row, row] = 1 / math.sqrt(remainder) if is_distinct else 0.0


@kernel
def back_substitute(machine: Machine, right_side: FloatArray, count: int) -> None:
    """Solve the factorised system into `machine.step`."""
    factor, step = machine.factor, machine.step
    for row in range(count):
        remainder = right_side[row]
        for earlier in range(row):
            remainder -= factor[row, earlier] * step[earlier]
        step[row] = remainder * factor[row, row]
    for row in range(count - 1, -1, -1):
        remainder = step[row]
        for later in range(row + 1, count):
            remainder -= factor[later, row] * step[later]
        step[row] = remainder * factor[row, row]


@kernel
def weigh_block(machine: Machine, rows: Rows, block: int, parameters: int) -> None:
    """After a run on a block, fill in its residual and the slopes of the terms, or of all parameters."""
    weights, residual = load(rows.weights, block), load(rows.target, block)
    if machine.output != NO_REGISTER:
        residual -= load(machine.registers, machine.output)
    for term in range(machine.term_count):
        values = load(machine.registers, machine.terms[term])
        residual -= values * machine.coefficients[term]
        store(machine.slopes, term, values * weights)
    store(machine.residual, 0, residual * weights)
    if parameters > machine.term_count:
        propagate(machine)
        for index in range(machine.free_count):
            register = machine.free[index]
            slope = slope_of_number(machine, register) * machine.code[register].unit
            store(machine.slopes, machine.term_count + index, slope * weights)


@inline_kernel
def _add_block_to_normal_equations(machine: Machine, parameters: int) -> None:
    for row in range(parameters):
        slope = load(machine.slopes, row)
        machine.gradient[row] += total(slope * load(machine.residual, 0))
        for column in range(row + 1):
            machine.normal[row, column] += total(slope * load(machine.slopes, column))


@kernel
def squared_error(machine: Machine, rows: Rows, parameters: int, only_varying: bool, give_up_at: float) -> float:
    """The sum of squared residuals, with the normal equations of the first `parameters` parameters.

    It is infinite if the model is undefined on some row, or as soon as the partial sum passes `give_up_at`.
    """
    for row in range(parameters):
        machine.gradient[row] = 0.0
        for column in range(row + 1):
            machine.normal[row, column] = 0.0
    error = 0.0
    for block in range(rows.blocks):
        run(machine, rows.columns, block, 0, machine.length, only_varying)
        weigh_block(machine, rows, block, parameters)
        residual = load(machine.residual, 0)
        error += total(residual * residual)
        if not error <= give_up_at:
            return math.inf
        _add_block_to_normal_equations(machine, parameters)
    return error


@kernel
def solve_terms(machine: Machine) -> float:
    """Variable projection: solve fresh normal equations for the linear coefficients. Returns the fall in error."""
    count = machine.term_count
    factorise(machine, machine.normal, count, 0.0, count)
    back_substitute(machine, machine.gradient, count)
    fall = 0.0
    for term in range(count):
        machine.coefficients[term] += machine.step[term]
        fall += machine.step[term] * machine.gradient[term]
        if not machine.normal[term, term] < 1e300:
            return -math.inf
    return fall if fall < math.inf else -math.inf


@kernel
def estimate_covariance(machine: Machine) -> None:
    """Invert the normal equations of all parameters. Moving one by d costs d**2/covariance in squared error.

    One with no slope at all, such as a threshold, gets zero: nothing is known of what moving it costs.
    """
    count = machine.term_count + machine.free_count
    # The slight ridge gives a redundant parameter a huge variance, where the plain factor would give it none.
    factorise(machine, machine.normal, count, 10 * _SMALLEST_PIVOT, 0)
    for row in range(count):
        for column in range(count):
            machine.downhill[column] = row == column
        back_substitute(machine, machine.downhill, count)
        for column in range(count):
            machine.covariance[row, column] = machine.step[column]


@entry_kernel
def pin_parameter(values: FloatArray, covariance: FloatArray, count: int, index: int, value: float) -> None:
    """Fix one parameter at a value, and move the others and their covariance as a refit would, to first order."""
    variance, change = covariance[index, index], value - values[index]
    for row in range(count):
        if row != index:
            pull = covariance[row, index] / variance
            values[row] += pull * change
            for column in range(count):
                if column != index:
                    covariance[row, column] -= pull * covariance[index, column]
    values[index] = value
    for other in range(count):
        covariance[other, index] = covariance[index, other] = 0.0
