"""The register machine that kernels evaluate and fit formulas on, and how a program for it is written.

Instruction i leaves its result for one block of rows in register i, and reads only earlier registers. The model is
the `output` register plus a linear combination of `terms`. Its parameters are the terms' coefficients, which are
linear and solved by variable projection, followed by the `free` numbers inside instructions, which are searched for.
"""

from enum import IntEnum
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.kernels.blocks import ROWS
from gpstudio.kernels.compilation import Record, kernel, struct
from gpstudio.kernels.randomness import RANDOM

MAX_INSTRUCTIONS = 4096
MAX_PARAMETERS = 64
MAX_SLOTS = 256
MAX_PARTS = 8
MAX_VECTORS = 10 * MAX_PARAMETERS
MAX_HISTORY = 1024
NO_REGISTER = -1
_LARGEST_MULTIPLIED_POWER = 16


class Op(IntEnum):
    """Each function of the table, under its own name, and the machine's own instructions.

    Saved projects hold these numbers, so none may ever change. 34 to 41 are the user's functions in a genome, and new
    primitives go on after the last.
    """

    COLUMN = 0
    NUMBER = 1
    SCALE = 2  # first * number
    SHIFT = 3  # first + number
    RAISE = 4  # first ** number, with the LOG_MAGNITUDE of first in second
    LOG_MAGNITUDE = 5
    ADD = 6
    SUB = 7
    MUL = 8
    DIV = 9
    NEG = 10
    POW = 11
    SQUARE = 12
    SQRT = 13
    CBRT = 14
    EXP = 15
    LOG = 16
    TANH = 17
    LOGISTIC = 18
    SIN = 19
    COS = 20
    TAN = 21
    ASIN = 22
    ACOS = 23
    ATAN = 24
    ABS = 25
    MIN = 26
    MAX = 27
    GREATER = 28
    IF = 29
    PDIV = 30
    RLOG = 31
    SLOT = 32  # only in a frame's trees: the register that `machine.slots` names
    SHARED = 33  # only in a plain tree: a number that stands in several places, and is free in the first
    SINH = 42
    COSH = 43
    ERF = 44
    GAMMA = 45
    HINGE = 46


OPCODES = {name: Op[name.upper()] for name in FUNCTIONS}
OPCODE_LIMIT = max(Op) + 1


class Prior(IntEnum):
    """Where differential evolution looks for a free number."""

    SETTLED = 0  # it stays as it is until the gradient polish
    FACTOR = 1
    FREQUENCY = 2
    OFFSET = 3
    PHASE = 4
    EXPONENT = 5
    NEARBY = 6  # a settled threshold, which the polish cannot move
    LISTED = 7  # a frame's own constant, for which the frame lists guesses


INSTRUCTION = struct(
    op=np.uint8,
    prior=np.uint8,
    varies=np.bool_,  # depends on a number that is being searched for
    first=np.uint16,  # operands that an instruction lacks repeat the first
    second=np.uint16,
    third=np.uint16,
    column=np.uint32,
    number=np.float64,
    unit=np.float64,  # a free number's slope and step count in these, so that 1e200 fits as well as 1
)
Instruction = Record

# For one trial of differential evolution: where three vectors start, and a bit for each number that they replace.
MATING = struct(base=np.uint64, plus=np.uint64, minus=np.uint64, crossed=np.int64)

MACHINE = struct(
    registers=(np.float64, (MAX_INSTRUCTIONS, ROWS)),
    adjoints=(np.float64, (MAX_INSTRUCTIONS, ROWS)),  # the model's derivative by each register
    slopes=(np.float64, (MAX_PARAMETERS, ROWS)),  # the model's weighted derivative by each parameter
    residual=(np.float64, (ROWS,)),
    normal=(np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),  # slopes times slopes, over all rows; lower triangle
    curvature=(np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),  # `normal`, kept while steps are tried
    factor=(np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),
    covariance=(np.float64, (MAX_PARAMETERS, MAX_PARAMETERS)),
    gradient=(np.float64, (MAX_PARAMETERS,)),  # slopes times residual
    downhill=(np.float64, (MAX_PARAMETERS,)),  # `gradient`, kept while steps are tried
    step=(np.float64, (MAX_PARAMETERS,)),
    start=(np.float64, (MAX_PARAMETERS,)),
    coefficients=(np.float64, (MAX_PARAMETERS,)),
    vectors=(np.float64, (MAX_VECTORS * MAX_PARAMETERS,)),  # the population of differential evolution, end to end
    vector_losses=(np.float64, (MAX_VECTORS,)),
    history=(np.float64, (MAX_HISTORY,)),  # its best error in each generation
    ties=(np.int64, (MAX_VECTORS,)),  # how many of its members share each rank
    matings=(MATING, (MAX_VECTORS,)),
    code=(INSTRUCTION, (MAX_INSTRUCTIONS,)),
    stack=(np.int64, (MAX_INSTRUCTIONS,)),
    # For applying a frame:
    copy_of=(np.int64, (MAX_INSTRUCTIONS,)),
    derivative_of=(np.int64, (MAX_INSTRUCTIONS,)),
    site_values=(np.int64, (MAX_SLOTS, MAX_PARAMETERS)),
    slots=(np.int64, (MAX_SLOTS,)),
    part_registers=(np.int64, (MAX_PARTS,)),  # each part's sum, or its multiplier if the frame is linear
    terms=(np.uint16, (MAX_PARAMETERS,)),
    free=(np.uint16, (MAX_INSTRUCTIONS,)),
    length=np.int64,
    term_count=np.int64,
    free_count=np.int64,
    output=np.int64,
    history_length=np.int64,
    record=np.float64,  # the last of that history
    stalled=np.int64,  # generations since it fell
    scale=np.float64,  # F, in this generation
    random=RANDOM,
    padding=(np.int64, (7,)),  # to whole cache lines, so that a record holding a machine stays aligned
)
Machine = Record

Frame = Record  # a `frames.FRAME`


class Rows(NamedTuple):
    """Data to fit, padded to whole blocks with rows of weight zero. Only the first `blocks` blocks count."""

    columns: FloatArray  # one row of this array for each variable
    target: FloatArray
    weights: FloatArray  # multiply the residuals
    blocks: int
    frame: Frame  # how the model enters the residual; see `frames`


def padded(columns: list[FloatArray], row_count: int) -> FloatArray:
    """The columns stacked and filled up to whole blocks with their first row, which adds no undefined value."""
    table = np.empty((len(columns), -(-row_count // ROWS) * ROWS))
    for padded_column, column in zip(table, columns, strict=True):
        padded_column[:row_count] = column
        padded_column[row_count:] = column[:1]
    return table


def rows_to_fit(columns: list[FloatArray], target: FloatArray, weights: FloatArray | float, frame: Frame) -> Rows:
    table = padded([*columns, target, np.broadcast_to(weights, target.shape)], len(target))
    table[-1, len(target) :] = 0.0
    return Rows(table[:-2], table[-2], table[-1], table.shape[1] // ROWS, frame)


@kernel
def clear_program(machine: Machine) -> None:
    machine.length = machine.term_count = machine.free_count = 0
    machine.output = NO_REGISTER


@kernel
def write_call(machine: Machine, op: int, first: int, second: int, third: int) -> int:
    """Append an instruction and return its register. A full machine overwrites its last one."""
    machine.length = min(machine.length, MAX_INSTRUCTIONS - 1)
    instruction = machine.code[machine.length]
    instruction.op = op
    instruction.prior = Prior.SETTLED.value
    instruction.first, instruction.second, instruction.third = first, second, third
    machine.length += 1
    return machine.length - 1


@kernel
def write(machine: Machine, op: Op, first: int, second: int) -> int:
    return write_call(machine, op.value, first, second, first)


@kernel
def write_with_number(machine: Machine, op: Op, operand: int, number: float) -> int:
    second = write(machine, Op.LOG_MAGNITUDE, operand, operand) if op == Op.RAISE else operand
    register = write(machine, op, operand, second)
    machine.code[register].number = number
    return register


@kernel
def write_number(machine: Machine, number: float) -> int:
    return write_with_number(machine, Op.NUMBER, machine.length, number)


@kernel
def write_column(machine: Machine, column: int) -> int:
    register = write(machine, Op.COLUMN, machine.length, machine.length)
    machine.code[register].column = column
    return register


@kernel
def write_fixed_power(machine: Machine, base: int, exponent: float) -> int:
    """Small whole and half exponents become multiplications and a square root, which are faster and more exact."""
    halves = int(2 * abs(exponent)) if abs(exponent) <= _LARGEST_MULTIPLIED_POWER else 0
    if halves == 0 or halves != 2 * abs(exponent):
        return write_with_number(machine, Op.RAISE, base, exponent)
    if exponent < 0:
        base = write(machine, Op.DIV, write_number(machine, 1.0), base)
    product = write(machine, Op.SQRT, base, base) if halves % 2 else NO_REGISTER
    remaining = halves // 2
    while remaining:
        if remaining % 2:
            product = base if product == NO_REGISTER else write(machine, Op.MUL, product, base)
        remaining //= 2
        if remaining:
            base = write(machine, Op.SQUARE, base, base)
    return product


@kernel
def set_free(machine: Machine, register: int, prior: Prior) -> int:
    """Let fitting change an instruction's number. Returns its place among the free numbers."""
    machine.code[register].prior, machine.code[register].unit = prior.value, 1.0
    machine.free[machine.free_count] = register
    machine.free_count += 1
    return machine.free_count - 1


@kernel
def get_parameter(machine: Machine, index: int) -> float:
    if index < machine.term_count:
        return machine.coefficients[index]
    return machine.code[machine.free[index - machine.term_count]].number


@kernel
def unit_of_parameter(machine: Machine, index: int) -> float:
    return 1.0 if index < machine.term_count else machine.code[machine.free[index - machine.term_count]].unit


@kernel
def set_parameter(machine: Machine, index: int, value: float) -> None:
    if index < machine.term_count:
        machine.coefficients[index] = value
    else:
        machine.code[machine.free[index - machine.term_count]].number = value
