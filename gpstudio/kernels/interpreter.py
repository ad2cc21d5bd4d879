"""Running a program forwards on one block of rows.

An undefined value is NaN or infinite. Every function that could turn an infinity back into a number is made strict.
"""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.kernels.blocks import ROWS, any_true, filled, load, magnitude, square_root, store, where
from gpstudio.kernels.compilation import inline_kernel, kernel
from gpstudio.kernels.machine import Machine, Op
from gpstudio.kernels.vector_maths import (
    LARGEST_REDUCIBLE_ANGLE,
    exp,
    log,
    log_magnitude,
    power,
    shifted_sine,
    strictly,
)


@kernel
def run_row_by_row(machine: Machine, index: int) -> None:
    """The rarer functions, from the system's maths library."""
    op, source = machine.code[index].op, machine.code[index].first
    for row in range(ROWS):
        value = machine.registers[source, row]
        if op == Op.SIN:
            result = math.sin(value)
        elif op == Op.COS:
            result = math.cos(value)
        elif op == Op.TAN:
            result = math.tan(value)
        elif op == Op.TANH:
            result = math.tanh(value)
        elif op == Op.ASIN:
            result = math.asin(value)
        elif op == Op.ACOS:
            result = math.acos(value)
        elif op == Op.ATAN:
            result = math.atan(value)
        elif op == Op.CBRT:
            result = np.cbrt(value)
        elif op == Op.SINH:
            result = math.sinh(value)
        elif op == Op.COSH:
            result = math.cosh(value)
        elif op == Op.ERF:
            result = math.erf(value)
        elif op == Op.GAMMA:
            result = math.gamma(value)
        else:
            raise NotImplementedError("The interpreter has no case for an opcode.")
        machine.registers[index, row] = result + 0.0 * value


@kernel
def run_function(machine: Machine, index: int) -> None:
    """Everything beyond arithmetic. It is kept out of the main loop, which then stays small and fast."""
    registers, instruction = machine.registers, machine.code[index]
    op, first = instruction.op, instruction.first
    if op == Op.EXP:
        store(registers, index, exp(load(registers, first)))
    elif op == Op.LOG:
        store(registers, index, log(load(registers, first)))
    elif op in (Op.LOG_MAGNITUDE.value, Op.RLOG.value):
        store(registers, index, log_magnitude(load(registers, first)))
    elif op == Op.RAISE:
        logarithm = load(registers, instruction.second)
        store(registers, index, power(load(registers, first), filled(instruction.number), logarithm))
    elif op in (Op.SIN.value, Op.COS.value):
        angle = load(registers, first)
        if any_true(magnitude(strictly(angle, angle)) > LARGEST_REDUCIBLE_ANGLE):
            run_row_by_row(machine, index)
        else:
            store(registers, index, shifted_sine(angle, 0.5 if op == Op.COS else 0.0))
    elif op == Op.POW:
        logarithm = load(registers, instruction.third)
        store(registers, index, power(load(registers, first), load(registers, instruction.second), logarithm))
    elif op == Op.LOGISTIC:
        value = load(registers, first)
        decay = exp(0.0 - magnitude(value))
        store(registers, index, where(value < 0.0, decay, 1.0) / (1.0 + decay))
    elif op == Op.PDIV:
        dividend, divisor = load(registers, first), load(registers, instruction.second)
        store(registers, index, strictly(where(divisor == 0.0, 0.0 * dividend, dividend / divisor), divisor))
    elif op == Op.ABS:
        store(registers, index, magnitude(load(registers, first)))
    elif op == Op.HINGE:
        value = load(registers, first)
        store(registers, index, strictly(where(value > 0.0, value, 0.0), value))
    elif op == Op.IF:
        condition = load(registers, first)
        chosen = where(condition > 0.0, load(registers, instruction.second), load(registers, instruction.third))
        store(registers, index, strictly(chosen, condition))
    elif op in (Op.MIN.value, Op.MAX.value, Op.GREATER.value):
        left, right = load(registers, first), load(registers, instruction.second)
        if op == Op.GREATER:
            result = where(left > right, 1.0, 0.0)
        else:
            result = where(left > right, left, right) if op == Op.MAX else where(left < right, left, right)
        store(registers, index, strictly(strictly(result, left), right))
    else:
        run_row_by_row(machine, index)


@inline_kernel
def run_instruction(machine: Machine, index: int, columns: FloatArray, block: int) -> None:
    registers, instruction = machine.registers, machine.code[index]
    op, first, second = instruction.op, instruction.first, instruction.second
    if op == Op.COLUMN:
        store(registers, index, load(columns[instruction.column], block))
    elif op == Op.NUMBER:
        store(registers, index, filled(instruction.number))
    elif op == Op.SCALE:
        store(registers, index, load(registers, first) * instruction.number)
    elif op == Op.SHIFT:
        store(registers, index, load(registers, first) + instruction.number)
    elif op == Op.ADD:
        store(registers, index, load(registers, first) + load(registers, second))
    elif op == Op.SUB:
        store(registers, index, load(registers, first) - load(registers, second))
    elif op == Op.MUL:
        store(registers, index, load(registers, first) * load(registers, second))
    elif op == Op.DIV:
        divisor = load(registers, second)
        store(registers, index, strictly(load(registers, first) / divisor, divisor))
    elif op == Op.NEG:
        store(registers, index, load(registers, first) * -1.0)
    elif op == Op.SQUARE:
        store(registers, index, load(registers, first) * load(registers, first))
    elif op == Op.SQRT:
        store(registers, index, square_root(load(registers, first)))
    else:
        run_function(machine, index)


@kernel
def run(machine: Machine, columns: FloatArray, block: int, start: int, stop: int, only_varying: bool) -> None:
    """Run a range of instructions. `only_varying` skips those whose registers still hold the right values."""
    for index in range(start, stop):
        if machine.code[index].varies or not only_varying:
            run_instruction(machine, index, columns, block)


@kernel
def run_all(machine: Machine, columns: FloatArray, block: int) -> None:
    run(machine, columns, block, 0, machine.length, False)
