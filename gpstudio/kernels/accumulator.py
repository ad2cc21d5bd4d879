"""The squared error of one program for thousands of trial vectors, with only the work that a trial changes.

What depends on no free number is worked out once for all rows, and what depends on no column once for each trial. The
rest runs on an accumulator that stays in the CPU's registers. The error equals that of `squared_error` to the last bit.
"""

import math
from enum import IntEnum

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.kernels.blocks import (
    ROWS,
    Block,
    any_true,
    either,
    filled,
    first_row,
    load,
    magnitude,
    nearest_whole,
    store,
    total,
)
from gpstudio.kernels.compilation import Record, inline_kernel, kernel, struct
from gpstudio.kernels.interpreter import run, run_all
from gpstudio.kernels.machine import MAX_INSTRUCTIONS, MAX_PARAMETERS, Machine, Op, Rows
from gpstudio.kernels.vector_maths import MODERATE_EXPONENT, log_magnitude, moderate_exp, power, strictly

_TABLE_BLOCKS = 2 * MAX_INSTRUCTIONS
_MOST_STEPS_FOR_AN_INSTRUCTION = 9


class Action(IntEnum):
    """What a step does with the accumulator and its operand."""

    LOAD = 0
    ADD = 1
    SUBTRACT = 2
    SUBTRACT_FROM = 3
    MULTIPLY = 4
    DIVIDE = 5
    DIVIDE_INTO = 6
    # Those come three times over: see `Operand`.
    STORE = 21
    HAND_OVER = 22  # to one of the machine's registers
    INTERPRET = 23  # the machine runs one instruction on those
    POWER_OF_NUMBER = 24  # skips the steps that would interpret it, if the base is an ordinary one


class Operand(IntEnum):
    """Added to an action."""

    BLOCK = 0  # in block b, table[place + b*stride]
    NUMBER = 7  # numbers[number]
    PRODUCT = 14  # of the two


# A value as an operand has its `Operand` for an action.
_OPERATION = struct(action=np.uint32, place=np.uint32, stride=np.uint32, number=np.uint32)
# Fewer, longer steps run faster, so one may begin with a STORE and a LOAD. Either is _NONE if it does not.
# `largest` bounds the size of the exponents that a POWER_OF_NUMBER loads.
_STEP = struct(spill=np.uint32, load=_OPERATION, main=_OPERATION, largest=np.float64)
_NONE = 1 << 30

ACCUMULATOR = struct(
    table=(np.float64, (_TABLE_BLOCKS, ROWS)),  # target and weights, a block for each instruction, then fixed values
    numbers=(np.float64, (2, MAX_PARAMETERS + 2 * MAX_INSTRUCTIONS)),  # of two trials; the vector comes first
    steps=(_STEP, (_MOST_STEPS_FOR_AN_INSTRUCTION * MAX_INSTRUCTIONS,)),
    # For each instruction:
    homes=(_OPERATION, (MAX_INSTRUCTIONS,)),  # its value as an operand
    carried=(np.uint32, (MAX_INSTRUCTIONS,)),  # where its own number is
    has_rows=(np.uint8, (MAX_INSTRUCTIONS,)),  # whether it depends on a column
    uses=(np.int64, (MAX_INSTRUCTIONS,)),  # by instructions that are run for every block
    once=(np.uint32, (MAX_INSTRUCTIONS,)),  # the instructions that are run once for each trial
    once_count=np.int64,
    step_count=np.int64,
)
Accumulator = Record


@kernel
def _start_step(accumulator: Accumulator, position: int) -> None:
    step, accumulator.step_count = accumulator.steps[position], position
    step.spill, step.load.action, step.largest = _NONE, _NONE, math.inf


@kernel
def _add_step(accumulator: Accumulator, action: int, place: int, stride: int, number: int) -> None:
    step = accumulator.steps[accumulator.step_count]
    if action == Action.STORE:
        step.spill = place
        return
    is_load = action in (Operand.BLOCK.value, Operand.NUMBER.value, Operand.PRODUCT.value)
    operation = step.load if is_load else step.main
    operation.action, operation.place, operation.stride, operation.number = action, place, stride, number
    if not is_load:
        _start_step(accumulator, accumulator.step_count + 1)


@kernel
def _add_with_operand(accumulator: Accumulator, action: int, operand: int) -> None:
    home = accumulator.homes[operand]
    _add_step(accumulator, action + home.action, home.place, home.stride, home.number)


@kernel
def _add_arithmetic(accumulator: Accumulator, machine: Machine, index: int, held: int) -> None:
    instruction = machine.code[index]
    op, first, second = instruction.op, instruction.first, instruction.second
    if op in (Op.SCALE.value, Op.SHIFT.value):
        if first != held:
            _add_with_operand(accumulator, Action.LOAD.value, first)
        action = Action.MULTIPLY.value if op == Op.SCALE else Action.ADD.value
        _add_step(accumulator, action + Operand.NUMBER.value, 0, 0, accumulator.carried[index])
        return
    is_swapped = second == held and first != held
    if held not in (first, second):
        _add_with_operand(accumulator, Action.LOAD.value, first)
    if op in (Op.ADD.value, Op.MUL.value):
        action = Action.ADD.value if op == Op.ADD else Action.MULTIPLY.value
    else:
        action = (Action.SUBTRACT.value if op == Op.SUB else Action.DIVIDE.value) + is_swapped
    _add_with_operand(accumulator, action, first if is_swapped else second)


@kernel
def _add_interpreted(accumulator: Accumulator, machine: Machine, index: int, held: int) -> None:
    instruction = machine.code[index]
    has_shortcut = instruction.op == Op.POW and not accumulator.has_rows[instruction.first]
    if has_shortcut:
        if instruction.second != held:
            _add_with_operand(accumulator, Action.LOAD.value, instruction.second)
        held = instruction.second
        logarithm, base = accumulator.homes[instruction.third].number, accumulator.homes[instruction.first].number
        _add_step(accumulator, Action.POWER_OF_NUMBER.value, logarithm, 0, base)
    shortcut, operands = accumulator.step_count - 1, (instruction.first, instruction.second, instruction.third)
    if held in operands:
        _add_step(accumulator, Action.HAND_OVER.value, held, 0, 0)
    for place in range(3 if instruction.op != Op.COLUMN else 0):
        if operands[place] != held and (place == 0 or operands[place] != instruction.first):
            _add_with_operand(accumulator, Action.LOAD.value, operands[place])
            _add_step(accumulator, Action.HAND_OVER.value, operands[place], 0, 0)
    _add_step(accumulator, Action.INTERPRET.value, index, 0, accumulator.carried[index])
    if has_shortcut:
        accumulator.steps[shortcut].main.stride = accumulator.step_count - 1 - shortcut


@kernel
def _count_uses(accumulator: Accumulator, machine: Machine, everything_varies: bool) -> int:
    """Returns how many fixed values have to be kept for all rows."""
    uses, has_rows = accumulator.uses, accumulator.has_rows
    for index in range(machine.length):
        instruction = machine.code[index]
        op, first, second, third = instruction.op, instruction.first, instruction.second, instruction.third
        uses[index] = index == machine.output
        has_rows[index] = op == Op.COLUMN or (
            op > Op.NUMBER and (has_rows[first] | has_rows[second] | has_rows[third]) > 0
        )
        instruction.varies |= everything_varies
        if instruction.varies and has_rows[index] and op != Op.COLUMN:
            uses[first] += 1
            uses[second] += second != first or Op.ADD.value <= op <= Op.DIV.value
            uses[third] += third not in (first, second)
    kept = 0
    for index in range(machine.length):
        kept += uses[index] > 0 and has_rows[index] > 0 and not machine.code[index].varies
    return kept


@kernel
def prepare(accumulator: Accumulator, machine: Machine, rows: Rows) -> None:
    """For a program without terms, whose varying instructions are marked, on no more than a sample of rows."""
    free_place = 2 * rows.blocks + machine.length
    # If the fixed values do not fit, they are worked out again for every trial.
    if free_place + _count_uses(accumulator, machine, False) * rows.blocks > _TABLE_BLOCKS:
        _count_uses(accumulator, machine, True)
    for index in range(machine.length):
        accumulator.carried[index] = MAX_PARAMETERS + 2 * index
        for trial in range(2):
            accumulator.numbers[trial, MAX_PARAMETERS + 2 * index] = machine.code[index].number
    for parameter in range(machine.free_count):
        accumulator.carried[machine.free[parameter]] = parameter
    accumulator.once_count = 0
    _start_step(accumulator, 0)
    held = -1  # the instruction whose value is in the accumulator
    for index in range(machine.length):
        instruction, home = machine.code[index], accumulator.homes[index]
        home.action, home.place, home.stride = Operand.BLOCK.value, 2 * rows.blocks + index, 0
        home.number = accumulator.carried[index] if instruction.op == Op.NUMBER else MAX_PARAMETERS + 2 * index + 1
        if not accumulator.has_rows[index]:
            home.action, accumulator.once[accumulator.once_count] = Operand.NUMBER.value, index
            accumulator.once_count += instruction.op != Op.NUMBER
        elif not instruction.varies:
            home.place, home.stride = free_place, accumulator.uses[index] > 0
            free_place += home.stride * rows.blocks
        elif instruction.op == Op.SCALE and not machine.code[instruction.first].varies:
            home.action, home.number = Operand.PRODUCT.value, accumulator.carried[index]
            home.place, home.stride = accumulator.homes[instruction.first].place, 1
        else:
            is_operand = held in (instruction.first, instruction.second, instruction.third)
            if held >= 0 and accumulator.uses[held] > is_operand:
                _add_with_operand(accumulator, Action.STORE.value, held)
            if Op.ADD.value <= instruction.op <= Op.DIV.value or instruction.op in (Op.SCALE.value, Op.SHIFT.value):
                _add_arithmetic(accumulator, machine, index, held)
            else:
                _add_interpreted(accumulator, machine, index, held)
            held = index
    if held != machine.output:
        _add_with_operand(accumulator, Action.LOAD.value, machine.output)
        _add_step(accumulator, Action.HAND_OVER.value, machine.output, 0, 0)  # a load is no step by itself
    _fill_table(accumulator, machine, rows)


@kernel
def _fill_table(accumulator: Accumulator, machine: Machine, rows: Rows) -> None:
    for block in range(rows.blocks):
        store(accumulator.table, 2 * block, load(rows.target, block))
        store(accumulator.table, 2 * block + 1, load(rows.weights, block))
        run_all(machine, rows.columns, block)
        for index in range(machine.length):
            if accumulator.homes[index].stride and not machine.code[index].varies:
                store(accumulator.table, accumulator.homes[index].place + block, load(machine.registers, index))
    for position in range(accumulator.step_count):
        step = accumulator.steps[position]
        if step.main.action == Action.POWER_OF_NUMBER and step.load.action == Operand.BLOCK and step.load.stride:
            step.largest = 0.0
            for block in range(rows.blocks):
                for exponent in accumulator.table[step.load.place + block]:
                    step.largest = max(step.largest, abs(exponent))


@kernel
def _interpret(machine: Machine, index: int, number: float, columns: FloatArray, block: int) -> None:
    machine.code[index].number = number
    run(machine, columns, block, index, index + 1, False)


@inline_kernel
def work_out_numbers(accumulator: Accumulator, machine: Machine, columns: FloatArray, numbers: FloatArray) -> None:
    """Fill in the rest of a row of `accumulator.numbers` that begins with a trial vector."""
    homes = accumulator.homes
    for place in range(accumulator.once_count):
        index = accumulator.once[place]
        instruction = machine.code[index]
        op, own = instruction.op, numbers[accumulator.carried[index]]
        first, second = numbers[homes[instruction.first].number], numbers[homes[instruction.second].number]
        if op == Op.ADD:
            result = first + second
        elif op == Op.SUB:
            result = first - second
        elif op == Op.MUL:
            result = first * second
        elif op == Op.DIV:
            result = first / second + 0.0 * second
        elif op == Op.SCALE:
            result = first * own
        elif op == Op.SHIFT:
            result = first + own
        elif op == Op.LOG_MAGNITUDE:
            result = first_row(log_magnitude(filled(first)))
        elif op == Op.RAISE:
            result = first_row(power(filled(first), filled(own), filled(second)))
        else:
            for operand in (instruction.first, instruction.second, instruction.third):
                store(machine.registers, operand, filled(numbers[homes[operand].number]))
            _interpret(machine, index, own, columns, 0)
            result = machine.registers[index, 0]
        numbers[homes[index].number] = result


@inline_kernel
def _divided(dividend: Block, divisor: Block) -> Block:
    return strictly(dividend / divisor, divisor)


@inline_kernel
def trial_error(accumulator: Accumulator, machine: Machine, rows: Rows, numbers: FloatArray, rival: float) -> float:
    """It is infinite if undefined, or once the partial sum passes the rival."""
    table, step_count = accumulator.table, np.uint64(accumulator.step_count)
    error, value = 0.0, filled(0.0)
    for block in range(rows.blocks):
        position = np.uint64(0)
        while position < step_count:
            whole, position = accumulator.steps[position], position + np.uint64(1)
            step = whole.load
            if whole.spill != _NONE:
                store(table, whole.spill, value)
            if step.action != _NONE:
                if step.action == Operand.BLOCK:
                    value = load(table, step.place + block * step.stride)
                elif step.action == Operand.NUMBER:
                    value = filled(numbers[step.number])
                else:
                    value = load(table, step.place + block) * numbers[step.number]
            step = whole.main
            action, place = step.action, step.place + block * step.stride
            if action == Action.ADD:
                value += load(table, place)
            elif action == Action.SUBTRACT:
                value -= load(table, place)
            elif action == Action.SUBTRACT_FROM:
                value = load(table, place) - value
            elif action == Action.MULTIPLY:
                value *= load(table, place)
            elif action == Action.DIVIDE:
                value = _divided(value, load(table, place))
            elif action == Action.DIVIDE_INTO:
                value = _divided(load(table, place), value)
            elif action == Action.ADD.value + Operand.NUMBER.value:
                value += filled(numbers[step.number])
            elif action == Action.SUBTRACT.value + Operand.NUMBER.value:
                value -= filled(numbers[step.number])
            elif action == Action.SUBTRACT_FROM.value + Operand.NUMBER.value:
                value = filled(numbers[step.number]) - value
            elif action == Action.MULTIPLY.value + Operand.NUMBER.value:
                value *= filled(numbers[step.number])
            elif action == Action.DIVIDE.value + Operand.NUMBER.value:
                value = _divided(value, filled(numbers[step.number]))
            elif action == Action.DIVIDE_INTO.value + Operand.NUMBER.value:
                value = _divided(filled(numbers[step.number]), value)
            elif action == Action.ADD.value + Operand.PRODUCT.value:
                value += load(table, place) * numbers[step.number]
            elif action == Action.SUBTRACT.value + Operand.PRODUCT.value:
                value -= load(table, place) * numbers[step.number]
            elif action == Action.SUBTRACT_FROM.value + Operand.PRODUCT.value:
                value = load(table, place) * numbers[step.number] - value
            elif action == Action.MULTIPLY.value + Operand.PRODUCT.value:
                value *= load(table, place) * numbers[step.number]
            elif action == Action.DIVIDE.value + Operand.PRODUCT.value:
                value = _divided(value, load(table, place) * numbers[step.number])
            elif action == Action.DIVIDE_INTO.value + Operand.PRODUCT.value:
                value = _divided(load(table, place) * numbers[step.number], value)
            elif action == Action.HAND_OVER:
                store(machine.registers, place, value)
            elif action == Action.INTERPRET:
                _interpret(machine, place, numbers[step.number], rows.columns, block)
                value = load(machine.registers, place)
            elif numbers[step.number] < 0:  # the base of a POWER_OF_NUMBER, whose logarithm is at `place`
                if not any_true(value == nearest_whole(value)):
                    value, position = filled(math.nan), position + step.stride
            elif numbers[step.number] != np.rint(numbers[step.number]):
                logarithm = numbers[step.place]
                is_moderate = abs(logarithm) * whole.largest < MODERATE_EXPONENT
                if is_moderate or not any_true(magnitude(value * logarithm) > MODERATE_EXPONENT):
                    value, position = moderate_exp(value * logarithm), position + step.stride
        residual = (load(table, 2 * block) - value) * load(table, 2 * block + 1)
        error += total(residual * residual)
        if block + 1 < rows.blocks and not error <= rival:
            return math.inf
    return either(error < math.inf, error, math.inf)
