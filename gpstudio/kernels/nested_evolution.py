"""The differential evolution that `gp-de` runs on every tree: that of `evolve`, with its trials on the accumulator."""

import math

import numpy as np

from gpstudio.kernels.accumulator import Accumulator, prepare, trial_error, work_out_numbers
from gpstudio.kernels.assembler import Tokens
from gpstudio.kernels.compilation import entry_kernel
from gpstudio.kernels.differential_evolution import Evolution, goes_on, is_parent, mark_varying, select, write_trial
from gpstudio.kernels.frames import assemble
from gpstudio.kernels.machine import Machine, Rows
from gpstudio.kernels.randomness import uniform


@entry_kernel
def evolve_tree(
    machine: Machine,
    accumulator: Accumulator,
    tokens: Tokens,
    rows: Rows,
    plan: Evolution,
    start_range: float,
    seed: np.uint64,
) -> float:
    """Fill in a tree's free numbers, and return its squared error. They start evenly within `start_range` of zero."""
    machine.random.state = seed
    assemble(machine, tokens, rows.frame)
    if mark_varying(machine) == 0:  # the frame has no room for it
        machine.history_length = 0
        return math.inf
    prepare(accumulator, machine, rows)
    generation = -1  # which draws the first population
    while generation < 0 or goes_on(machine, plan, generation):
        # Each trial is written one turn ahead, so that the CPU works on it while it waits for the last one's error.
        member = written = 0
        while member < plan.population:
            while written < min(member + 2, plan.population):
                trial = accumulator.numbers[written & 1]
                if generation < 0:
                    machine.vector_losses[written] = math.inf
                    for index in range(machine.free_count):
                        trial[index] = start_range * (2 * uniform(machine.random) - 1)
                else:
                    write_trial(machine, written, trial)
                work_out_numbers(accumulator, machine, rows.columns, trial)
                written += 1
            trial, rival = accumulator.numbers[member & 1], machine.vector_losses[member]
            select(machine, member, trial, trial_error(accumulator, machine, rows, trial, rival), rival)
            if generation >= 0 and is_parent(machine, member, written - 1):
                written -= 1
            member += 1
        generation += 1
    best = machine.stack[0] * machine.free_count
    for position in range(len(tokens)):
        if tokens[position].is_free:
            tokens[position].number = machine.vectors[best + tokens[position].column]
    return machine.record
