"""Differential evolution of a program's free numbers, after Mukherjee and Eppstein (2012).

F falls linearly over the generations, and the base vector comes ever more often from the best fifth. The first
population is drawn to suit the values that each number meets in the data, so no range has to be given.
"""

import math
from typing import NamedTuple

from gpstudio.arrays import BoolArray
from gpstudio.kernels.blocks import ROWS
from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.frames import GUESSES
from gpstudio.kernels.interpreter import run, run_all
from gpstudio.kernels.least_squares import solve_terms, squared_error
from gpstudio.kernels.machine import MAX_HISTORY, Instruction, Machine, Op, Prior, Rows
from gpstudio.kernels.randomness import below, chance, log_uniform, random_sign, uniform


class Evolution(NamedTuple):
    population: int
    generations: int
    f_start: float
    f_end: float
    crossover_rate: float
    stall_limit: int
    good_enough: float  # a squared error
    halt: BoolArray  # one flag, which another thread sets to call the work off
    elite_share: float = 0.2  # of the population
    elite_ramp: float = 0.2  # the share of the generations after which every base vector is from the elite
    start_range: float = 0.0  # if set, every first vector is drawn evenly from within this of zero


@kernel
def _mark_varying(machine: Machine) -> int:
    """Flag the instructions that depend on a searched number, and count those numbers."""
    searched = 0
    for index in range(machine.length):
        instruction = machine.code[index]
        is_searched = instruction.prior != Prior.SETTLED
        searched += is_searched
        instruction.varies = is_searched or (
            instruction.op > Op.NUMBER
            and (
                machine.code[instruction.first].varies
                or machine.code[instruction.second].varies
                or machine.code[instruction.third].varies
            )
        )
    return searched


@kernel
def _draw(machine: Machine, instruction: Instruction) -> float:
    """A plausible value for a number, given what its operand holds."""
    random, prior = machine.random, instruction.prior
    if prior == Prior.NEARBY:
        return instruction.number * (1 + random_sign(random) * log_uniform(random, 1e-3, 0.05))
    if prior == Prior.PHASE:
        return math.pi * (2 * uniform(random) - 1)
    if prior == Prior.EXPONENT:
        return random_sign(random) * log_uniform(random, 0.2, 4.0)
    if instruction.op == Op.NUMBER:
        return random_sign(random) * (
            log_uniform(random, 0.2, 5.0) if chance(random, 0.6) else log_uniform(random, 0.01, 100.0)
        )
    operand = machine.registers[instruction.first]
    typical = operand[below(random, ROWS)]
    spread = abs(typical - operand[below(random, ROWS)]) + abs(typical - operand[below(random, ROWS)])
    if prior == Prior.OFFSET:
        # Cancelling the operand on some row puts a peak, kink or step among the data.
        return -typical if chance(random, 0.4) else random_sign(random) * typical * log_uniform(random, 0.1, 10.0)
    if prior == Prior.FREQUENCY:
        wanted, scale = log_uniform(random, 1.0, 120.0), spread
    else:
        wanted, scale = log_uniform(random, 0.2, 20.0), spread if chance(random, 0.5) else abs(typical)
    return random_sign(random) * wanted / (scale if 1e-100 < scale < 1e100 else 1.0)


@kernel
def _draw_numbers(machine: Machine, rows: Rows) -> None:
    """Redraw the searched numbers in program order, so that each suits the draws beneath it."""
    done = 0
    for index in range(machine.length):
        instruction = machine.code[index]
        if instruction.prior == Prior.LISTED:
            instruction.number = rows.frame.guesses[instruction.column, below(machine.random, GUESSES)]
        elif instruction.prior != Prior.SETTLED:
            run(machine, rows.columns, 0, done, index, rows.blocks == 1)
            done = index
            instruction.number = _draw(machine, instruction)


@kernel
def _error(machine: Machine, rows: Rows, rival: float) -> float:
    """The squared error after variable projection. A trial that is sure to lose to its rival is dropped early."""
    for term in range(machine.term_count):
        machine.coefficients[term] = 0.0
    give_up_at = math.inf if machine.term_count else rival
    error = squared_error(machine, rows, machine.term_count, rows.blocks == 1, give_up_at)
    return max(error - solve_terms(machine), 0.0) if error < math.inf else math.inf


@kernel
def _keep(machine: Machine, member: int, error: float) -> None:
    machine.vector_losses[member] = error
    for index in range(machine.free_count):
        machine.vectors[member, index] = machine.code[machine.free[index]].number


@kernel
def _sort_vectors(machine: Machine, population: int) -> None:
    """Fill `machine.stack` with the members, best first."""
    order = machine.stack
    for member in range(population):
        place = member
        while place and machine.vector_losses[order[place - 1]] > machine.vector_losses[member]:
            order[place] = order[place - 1]
            place -= 1
        order[place] = member


@kernel
def _write_trial(machine: Machine, member: int, base: int, scale: float, plan: Evolution) -> None:
    random, vectors = machine.random, machine.vectors
    plus = minus = member
    while plus in (member, base):
        plus = below(random, plan.population)
    while minus in (member, base, plus):
        minus = below(random, plan.population)
    changed = False
    first = below(random, machine.free_count)
    for offset in range(machine.free_count):
        index = (first + offset) % machine.free_count
        instruction = machine.code[machine.free[index]]
        instruction.number = vectors[member, index]
        if instruction.prior != Prior.SETTLED and (not changed or chance(random, plan.crossover_rate)):
            instruction.number = vectors[base, index] + scale * (vectors[plus, index] - vectors[minus, index])
            changed = True


@kernel
def evolve(machine: Machine, rows: Rows, plan: Evolution) -> None:
    """Search for the numbers that are not settled, and leave the best in the program. Its own are one candidate."""
    if _mark_varying(machine) == 0:
        return
    run_all(machine, rows.columns, 0)
    for member in range(plan.population):
        if plan.start_range:
            for index in range(machine.free_count):
                machine.code[machine.free[index]].number = plan.start_range * (2 * uniform(machine.random) - 1)
        elif member:
            _draw_numbers(machine, rows)
        _keep(machine, member, _error(machine, rows, math.inf))
    record, stalled = math.inf, 0
    for generation in range(plan.generations + 1):
        _sort_vectors(machine, plan.population)
        best = machine.vector_losses[machine.stack[0]]
        stalled = 0 if best < record else stalled + 1
        record = best
        if generation < MAX_HISTORY:
            machine.history[generation], machine.history_length = best, generation + 1
        is_over = generation == plan.generations or stalled >= plan.stall_limit or plan.halt[0]
        if is_over or not plan.good_enough < best < math.inf:
            break
        scale = plan.f_start + (plan.f_end - plan.f_start) * generation / max(plan.generations - 1, 1)
        elite_chance = (generation + 1) / (plan.elite_ramp * plan.generations)
        elite = max(math.ceil(plan.elite_share * plan.population), 2)
        for member in range(plan.population):
            base, pool = member, elite if chance(machine.random, elite_chance) else plan.population
            while base == member:
                base = machine.stack[below(machine.random, pool)]
            _write_trial(machine, member, base, scale, plan)
            error = _error(machine, rows, machine.vector_losses[member])
            if error <= machine.vector_losses[member]:
                _keep(machine, member, error)
    for index in range(machine.free_count):
        machine.code[machine.free[index]].number = machine.vectors[machine.stack[0], index]
