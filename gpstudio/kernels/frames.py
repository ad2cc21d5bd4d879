"""Turning a model's program into that of a residual which calls the model: the one mechanism behind every equation.

A frame lists the sites at which the residual needs the model and its derivatives, and a tree that combines those
values. The model's program is copied to each site, with all copies sharing its numbers, and differentiated there.
A frame that needs the model only on each row as it stands does without copies; see `forms`.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np

from gpstudio.errors import InputError
from gpstudio.expression.calculus import SLOPE_NAMES, slopes_of
from gpstudio.expression.tree import Node
from gpstudio.kernels.assembler import TOKEN, Tokens, tokenise, write_function, write_tree
from gpstudio.kernels.compilation import kernel, struct
from gpstudio.kernels.machine import (
    MAX_INSTRUCTIONS,
    MAX_PARTS,
    MAX_SLOTS,
    NO_REGISTER,
    OPCODE_LIMIT,
    OPCODES,
    Frame,
    Machine,
    Op,
    clear_program,
    write,
    write_number,
    write_with_number,
)

_MAX_TOKENS = 2304
MAX_CONSTANTS = 32
MAX_SOLVED_BESIDE_PARTS = 16  # which leaves room among the machine's terms for those of any bred model
GUESSES = 128
FIRST_SLOT = len(SLOPE_NAMES)  # the slots before it hold the operands of a slope
_MOST_ARGUMENTS = 3
# The frame's trees are the slopes of every instruction by every operand, the residual, and each site's argument.
RESIDUAL = OPCODE_LIMIT * _MOST_ARGUMENTS

FRAME = struct(
    site_count=np.int64,  # with none, and no form, the model is compared with the target as it stands
    is_linear=np.bool_,  # then each of the model's terms is framed alone, and least squares still solves them
    input_scale=np.float64,  # the model sees a site's argument times this
    orders=(np.int64, (MAX_SLOTS,)),  # the highest derivative needed at each site
    bounds=(np.int64, (RESIDUAL + MAX_SLOTS + 2,)),
    tokens=(TOKEN, (_MAX_TOKENS,)),
    # For a frame without sites; see `forms`:
    is_form=np.bool_,
    part_count=np.int64,
    searched_count=np.int64,
    solved_count=np.int64,
    held_parts=np.int64,  # a bit for each part that keeps one coefficient as it is
    part_sizes=(np.float64, (MAX_PARTS,)),  # a part is its bred sum times this
    guesses=(np.float64, (MAX_CONSTANTS, GUESSES)),  # for each searched constant
)

NO_FRAME = np.zeros(1, FRAME)[0]


def slot_name(site: int, order: int) -> str:
    """The variable that stands in a frame's trees for a derivative of the model at a site."""
    return f"site {site} order {order}"


def build_frame(residual: Node, sites: Sequence[tuple[Node, int]], columns: Sequence[str], is_linear: bool) -> Frame:
    """`sites` pairs each argument, which may use the slots of earlier sites, with the highest order needed there."""
    slots = [slot_name(site, order) for site, (_, highest) in enumerate(sites) for order in range(highest + 1)]
    if FIRST_SLOT + len(slots) > MAX_SLOTS:
        raise InputError("The equation needs its unknown at too many points. Use fewer integrals.")

    slopes = [np.empty(0, TOKEN)] * RESIDUAL
    for name, op in OPCODES.items():
        for operand, slope in enumerate(slopes_of(name)):
            slopes[op * _MOST_ARGUMENTS + operand] = slotted_tokens(slope, SLOPE_NAMES, ())
    names = [""] * FIRST_SLOT + slots
    trees = [slotted_tokens(tree, names, columns) for tree in (residual, *(site[0] for site in sites))]
    return frame_of(slopes, trees, site_count=len(sites), is_linear=is_linear, orders=[order for _, order in sites])


def slotted_tokens(tree: Node, slot_names: Sequence[str], column_names: Sequence[str]) -> Tokens:
    tokens = tokenise(tree, [*column_names, *slot_names])
    is_slot = (tokens["op"] == Op.COLUMN) & (tokens["column"] >= len(column_names))
    tokens["op"][is_slot], tokens["is_free"] = Op.SLOT, False
    tokens["column"][is_slot] -= len(column_names)
    return tokens


def frame_of(slopes: Sequence[Tokens], trees: Sequence[Tokens], **fields: Any) -> Frame:
    """`trees` begin with the residual. A field that is an array is filled from its start."""
    tokens = np.concatenate([*slopes, *trees])
    if len(tokens) > _MAX_TOKENS:
        raise InputError("The equation is too long.")
    lengths = [len(tree) for tree in slopes] or [0] * RESIDUAL
    fields |= {"tokens": tokens, "bounds": np.cumsum([0, *lengths, *map(len, trees)]), "input_scale": 1.0}
    frame = np.zeros(1, FRAME)[0]
    for name, value in fields.items():
        if not FRAME[name].shape:
            frame[name] = value
        elif len(value):
            frame[name][: len(value)] = value
    return frame


def with_input_scale(frame: Frame, scale: float) -> Frame:
    scaled = np.zeros(1, FRAME)
    scaled[0] = frame
    scaled["input_scale"] = scale
    return scaled[0]


@kernel
def write_frame_tree(machine: Machine, frame: Frame, tree: int) -> int:
    return write_tree(machine, frame.tokens[frame.bounds[tree] : frame.bounds[tree + 1]])


@kernel
def _copy_model(machine: Machine, model_length: int, variable: int) -> None:
    """Leave each instruction's copy in `machine.copy_of`. A copy reads its number from the original's register."""
    copy_of = machine.copy_of
    for index in range(model_length):
        original = machine.code[index]
        op, first = original.op, copy_of[original.first]
        if op == Op.COLUMN:
            copy_of[index] = variable
        elif op in (Op.NUMBER.value, Op.LOG_MAGNITUDE.value):  # a copied power brings its own logarithm
            copy_of[index] = index
        elif op <= Op.RAISE:
            op = Op.MUL.value if op == Op.SCALE else Op.ADD.value if op == Op.SHIFT else Op.POW.value
            copy_of[index] = write_function(machine, op, first, index, first)
        else:
            copy_of[index] = write_function(machine, op, first, copy_of[original.second], copy_of[original.third])


@kernel
def _write_derivative(machine: Machine, frame: Frame, index: int, variable: int) -> int:
    """An instruction's derivative, by the chain rule from its operands'. NO_REGISTER stands for zero."""
    instruction, op = machine.code[index], machine.code[index].op
    total = NO_REGISTER
    for operand in range(_MOST_ARGUMENTS if op > Op.NUMBER else 0):
        source = (instruction.first, instruction.second, instruction.third)[operand]
        part = machine.derivative_of[source] if source >= variable else NO_REGISTER
        if part == NO_REGISTER:
            continue
        if op in (Op.SCALE.value, Op.SHIFT.value):
            return write_with_number(machine, Op.SCALE, part, instruction.number) if op == Op.SCALE else part
        rule = op * _MOST_ARGUMENTS + operand
        if frame.bounds[rule] == frame.bounds[rule + 1]:
            continue
        if op != Op.ADD:
            slots = machine.slots
            slots[0], slots[1], slots[2], slots[3] = instruction.first, instruction.second, instruction.third, index
            part = write(machine, Op.MUL, write_frame_tree(machine, frame, rule), part)
        total = part if total == NO_REGISTER else write(machine, Op.ADD, total, part)
    return total


@kernel
def _write_site(machine: Machine, frame: Frame, site: int, slot: int, model_length: int) -> None:
    """Fill `machine.site_values`, from a slot on, with the registers of every output's derivatives at a site."""
    zero, rate = write_number(machine, 0.0), write_number(machine, frame.input_scale)
    variable = write(machine, Op.MUL, write_frame_tree(machine, frame, RESIDUAL + 1 + site), rate)
    machine.derivative_of[variable] = rate
    _copy_model(machine, model_length, variable)
    values, outputs = machine.site_values, max(machine.term_count, 1)
    for output in range(outputs):
        values[slot, output] = machine.copy_of[machine.terms[output] if machine.term_count else machine.output]
    done = variable + 1
    for order in range(1, frame.orders[site] + 1):
        written = machine.length
        for index in range(done, written):
            machine.derivative_of[index] = _write_derivative(machine, frame, index, variable)
        done = written
        for output in range(outputs):
            lower = values[slot + order - 1, output]
            derivative = machine.derivative_of[lower] if lower >= variable else NO_REGISTER
            values[slot + order, output] = zero if derivative == NO_REGISTER else derivative
    for order in range(frame.orders[site] + 1):
        machine.slots[slot + order] = values[slot + order, 0]


@kernel
def apply_frame(machine: Machine, frame: Frame) -> None:
    """Make the program compute the residual. It must have either terms, if the frame is linear, or an output."""
    if frame.site_count == 0:
        return
    model_length, slot = machine.length, FIRST_SLOT
    for site in range(frame.site_count):
        _write_site(machine, frame, site, slot, model_length)
        slot += frame.orders[site] + 1
    for output in range(max(machine.term_count, 1)):
        for filled in range(FIRST_SLOT, slot):
            machine.slots[filled] = machine.site_values[filled, output]
        residual = write_frame_tree(machine, frame, RESIDUAL)
        if machine.term_count:
            machine.terms[output] = residual
        else:
            machine.output = residual
    # The originals now only hold the numbers that their copies share.
    for index in range(model_length):
        machine.code[index].op = Op.NUMBER.value
    if machine.length == MAX_INSTRUCTIONS:  # it did not fit, so it counts as undefined
        machine.length = model_length
        machine.term_count = machine.free_count = 0
        machine.output = write_number(machine, np.nan)


@kernel
def assemble(machine: Machine, tokens: Tokens, frame: Frame) -> None:
    """Write the program of a plain tree in a frame, which may have one part at most and no constants."""
    clear_program(machine)
    machine.output = write_tree(machine, tokens)
    apply_frame(machine, frame)
    if frame.is_form:
        machine.slots[FIRST_SLOT] = machine.output
        machine.output = write_frame_tree(machine, frame, RESIDUAL)
