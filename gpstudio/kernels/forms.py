"""Frames in which the model is needed only on each row as it stands: those of target lines.

The model is then written in place, as one sum for each unknown function, or part. The frame may have constants of its
own. Whatever it is linear in, be it a constant or all of the parts, becomes a term that least squares solves.
"""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node
from gpstudio.kernels.compilation import entry_kernel, kernel
from gpstudio.kernels.differential_evolution import Evolution, evolve
from gpstudio.kernels.frames import FIRST_SLOT, RESIDUAL, frame_of, slotted_tokens, write_frame_tree
from gpstudio.kernels.levenberg_marquardt import Effort, levenberg_marquardt
from gpstudio.kernels.machine import Frame, Machine, Prior, Rows, clear_program, get_parameter, set_free, write_number

# After the whole right side, the frame's trees are what is left without its terms, and then each term's multiplier.
_OFFSET, _MULTIPLIERS = RESIDUAL + 1, RESIDUAL + 2


def build_form(trees: Sequence[Node], slots: Sequence[str], columns: Sequence[str], **fields: object) -> Frame:
    """`slots` name the parts and then the searched constants. Parts have multipliers first, even if unused."""
    names = [""] * FIRST_SLOT + list(slots)
    return frame_of([], [slotted_tokens(tree, names, columns) for tree in trees], **fields)


@kernel
def begin_form(machine: Machine, frame: Frame, values: FloatArray, are_guesses: bool) -> None:
    """Write the searched constants as the first free numbers, and the multipliers of parts that enter linearly."""
    for index in range(frame.searched_count):
        register = machine.slots[FIRST_SLOT + frame.part_count + index] = write_number(machine, values[index])
        set_free(machine, register, Prior.LISTED if are_guesses else Prior.SETTLED)
        machine.code[register].column, machine.code[register].unit = index, abs(frame.guesses[index, 0]) + 1e-300
    for part in range(frame.part_count if frame.is_linear else 0):
        machine.part_registers[part] = write_frame_tree(machine, frame, _MULTIPLIERS + part)


@kernel
def end_form(machine: Machine, frame: Frame, values: FloatArray) -> None:
    """Write the rest. The solved constants are the last terms, and `machine.term_count` must already count them."""
    for part in range(frame.part_count):
        machine.slots[FIRST_SLOT + part] = machine.part_registers[part]
    for index in range(frame.solved_count):
        term = machine.term_count - frame.solved_count + index
        machine.terms[term] = write_frame_tree(machine, frame, _MULTIPLIERS + frame.part_count + index)
        machine.coefficients[term] = values[frame.searched_count + index]
    machine.output = write_frame_tree(machine, frame, _OFFSET)


@kernel
def read_form(machine: Machine, frame: Frame, values: FloatArray) -> None:
    """The frame's constants: the searched ones, then the solved ones."""
    for index in range(frame.searched_count):
        values[index] = get_parameter(machine, machine.term_count + index)
    for index in range(frame.solved_count):
        values[frame.searched_count + index] = machine.coefficients[machine.term_count - frame.solved_count + index]


@entry_kernel
def fit_form(
    machine: Machine,
    rows: Rows,
    evolution: Evolution,
    effort: Effort,
    seed: np.uint64,
    values: FloatArray,
    errors: FloatArray,
) -> None:
    """Fit a frame that has no parts, once from each row of `values`, which takes the result."""
    machine.random.state = seed
    for attempt in range(len(errors)):
        errors[attempt] = math.inf
        if evolution.halt[0]:
            continue
        clear_program(machine)
        machine.term_count = rows.frame.solved_count
        begin_form(machine, rows.frame, values[attempt], evolution.population > 0)
        end_form(machine, rows.frame, values[attempt])
        evolve(machine, rows, evolution)
        errors[attempt] = levenberg_marquardt(machine, rows, effort)
        read_form(machine, rows.frame, values[attempt])
