"""Exact derivatives of a program that has just been run, by one pass backwards through it."""

import math

from gpstudio.expression.functions import DIGAMMA_SERIES, DIGAMMA_STEPS
from gpstudio.kernels.blocks import ROWS, Block, filled, load, magnitude, square_root, store, where
from gpstudio.kernels.compilation import inline_kernel, kernel
from gpstudio.kernels.machine import NO_REGISTER, Machine, Op
from gpstudio.kernels.vector_maths import shifted_sine


@inline_kernel
def zero_if_undefined(block: Block) -> Block:
    """A row with no finite slope, such as a square root at zero, is left out of a gradient."""
    return where(magnitude(block) < math.inf, block, 0.0)


@inline_kernel
def _accumulate(machine: Machine, register: int, amount: Block) -> None:
    store(machine.adjoints, register, load(machine.adjoints, register) + amount)


@inline_kernel
def _unary_slope(op: int, argument: Block, result: Block) -> Block:
    if op == Op.EXP:
        return result
    if op == Op.SQUARE:
        return 2.0 * argument
    if op == Op.SQRT:
        return 0.5 / result
    if op == Op.LOG:
        return 1.0 / argument
    if op == Op.RLOG:
        return where(argument == 0.0, 0.0, 1.0 / argument)
    if op in (Op.SIN.value, Op.COS.value):
        return shifted_sine(argument, 1.0 if op == Op.COS else 0.5)
    if op == Op.NEG:
        return filled(-1.0)
    if op == Op.CBRT:
        return result / (3.0 * argument)
    if op == Op.TANH:
        return 1.0 - result * result
    if op == Op.LOGISTIC:
        return result * (1.0 - result)
    if op == Op.TAN:
        return 1.0 + result * result
    if op in (Op.ASIN.value, Op.ACOS.value):
        return (1.0 if op == Op.ASIN else -1.0) / square_root(1.0 - argument * argument)
    if op == Op.ATAN:
        return 1.0 / (1.0 + argument * argument)
    if op == Op.ABS:
        return where(argument < 0.0, -1.0, 1.0)
    if op == Op.HINGE:
        return where(argument > 0.0, 1.0, 0.0)
    if op in (Op.GREATER.value, Op.LOG_MAGNITUDE.value):  # a power's slope already accounts for its logarithm
        return filled(0.0)
    raise NotImplementedError("An opcode has no case for its derivative.")


@kernel
def _digamma(value: float) -> float:
    reflected = value if value > 0.5 else 1.0 - value
    far = reflected + DIGAMMA_STEPS
    result, power = math.log(far) - 0.5 / far, 1.0
    for weight in DIGAMMA_SERIES:
        power /= far * far
        result -= weight * power
    for step in range(DIGAMMA_STEPS):
        result -= 1.0 / (reflected + step)
    return result - math.pi / math.tan(math.pi * value) if value < 0.5 else result


@kernel
def _propagate_row_by_row(machine: Machine, index: int) -> None:
    """Through the special functions, whose slopes come from the system's maths library."""
    op, source = machine.code[index].op, machine.code[index].first
    for row in range(ROWS):
        value = machine.registers[source, row]
        if op == Op.SINH:
            slope = math.cosh(value)
        elif op == Op.COSH:
            slope = math.sinh(value)
        elif op == Op.ERF:
            slope = 2.0 / math.sqrt(math.pi) * math.exp(-value * value)
        else:
            slope = machine.registers[index, row] * _digamma(value)
        machine.adjoints[source, row] += machine.adjoints[index, row] * slope


@kernel
def propagate(machine: Machine) -> None:
    """Fill the adjoints with the model's derivative by every register."""
    registers = machine.registers
    for index in range(machine.length):
        store(machine.adjoints, index, filled(0.0))
    if machine.output != NO_REGISTER:
        store(machine.adjoints, machine.output, filled(1.0))
    for term in range(machine.term_count):
        _accumulate(machine, machine.terms[term], filled(machine.coefficients[term]))
    for index in range(machine.length - 1, -1, -1):
        instruction = machine.code[index]
        op, first, second = instruction.op, instruction.first, instruction.second
        if op <= Op.NUMBER:
            continue
        adjoint = load(machine.adjoints, index)
        if op == Op.SCALE:
            _accumulate(machine, first, adjoint * instruction.number)
        elif op == Op.SHIFT:
            _accumulate(machine, first, adjoint)
        elif op in (Op.ADD.value, Op.SUB.value):
            _accumulate(machine, first, adjoint)
            _accumulate(machine, second, adjoint * (1.0 if op == Op.ADD else -1.0))
        elif op == Op.MUL:
            _accumulate(machine, first, adjoint * load(registers, second))
            _accumulate(machine, second, adjoint * load(registers, first))
        elif op in (Op.DIV.value, Op.PDIV.value):
            share = where(load(registers, second) == 0.0, 0.0, adjoint / load(registers, second))
            _accumulate(machine, first, share)
            _accumulate(machine, second, share * (0.0 - load(registers, index)))
        elif op in (Op.RAISE.value, Op.POW.value):
            growth = adjoint * load(registers, index)
            exponent = filled(instruction.number) if op == Op.RAISE else load(registers, second)
            _accumulate(machine, first, growth * exponent / load(registers, first))
            if op == Op.POW:
                _accumulate(machine, second, growth * load(registers, instruction.third))
        elif op in (Op.MIN.value, Op.MAX.value):
            took_first = load(registers, index) == load(registers, first)
            _accumulate(machine, first, where(took_first, adjoint, 0.0))
            _accumulate(machine, second, where(took_first, 0.0, adjoint))
        elif op == Op.IF:
            holds = load(registers, first) > 0.0
            _accumulate(machine, second, where(holds, adjoint, 0.0))
            _accumulate(machine, instruction.third, where(holds, 0.0, adjoint))
        elif Op.SINH.value <= op <= Op.GAMMA.value:
            _propagate_row_by_row(machine, index)
        else:
            _accumulate(machine, first, adjoint * _unary_slope(op, load(registers, first), load(registers, index)))


@inline_kernel
def slope_of_number(machine: Machine, register: int) -> Block:
    """After `propagate`, the model's derivative by one instruction's number."""
    instruction, slope = machine.code[register], load(machine.adjoints, register)
    if instruction.op == Op.SCALE:
        slope *= load(machine.registers, instruction.first)
    elif instruction.op == Op.RAISE:
        slope *= load(machine.registers, register) * load(machine.registers, instruction.second)
    return zero_if_undefined(slope)
