"""Differential evolution of a program's free numbers, after Mukherjee and Eppstein (2012).

F falls linearly over the generations, and the base vector comes ever more often from the best fifth. The first
population is drawn to suit the values that each number meets in the data, so no range has to be given.
"""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.kernels.blocks import ROWS, count_true, either, load
from gpstudio.kernels.compilation import inline_kernel, kernel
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


@kernel
def mark_varying(machine: Machine) -> int:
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


@inline_kernel
def select(machine: Machine, member: int, trial: FloatArray, error: float, rival: float) -> None:
    """The trial takes the member's place unless it is worse than the rival."""
    wins, count = error <= rival, np.uint64(machine.free_count)
    machine.vector_losses[np.uint64(member)] = either(wins, error, rival)
    for index in range(count):
        place = np.uint64(member) * count + index
        machine.vectors[place] = either(wins, trial[index], machine.vectors[place])


@kernel
def _sort_vectors(machine: Machine, population: int) -> None:
    """Fill `machine.stack` with the members, best first. Counting those that beat each needs no branch."""
    losses, blocks = machine.vector_losses, -(-population // ROWS)
    for place in range(blocks * ROWS):
        machine.ties[place] = 0
    for place in range(population, blocks * ROWS):
        losses[place] = math.inf
    for member in range(population):
        better = 0
        for block in range(blocks):
            better += count_true(load(losses, block) < losses[member])
        machine.stack[better + machine.ties[better]] = member
        machine.ties[better] += 1


@kernel
def _draw_matings(machine: Machine, plan: Evolution, generation: int) -> None:
    """All of a generation's random choices, none of which depends on how its trials turn out."""
    random, count, searched = machine.random, machine.free_count, 0
    for index in range(count):
        searched |= (machine.code[machine.free[index]].prior != Prior.SETTLED) << index
    elite_chance = (generation + 1) / (plan.elite_ramp * plan.generations)
    elite = max(math.ceil(plan.elite_share * plan.population), 2)
    for member in range(plan.population):
        base = plus = minus = member
        pool = plan.population + (elite - plan.population) * chance(random, elite_chance)
        while base == member:
            base = machine.stack[np.uint64(below(random, pool))]
        while plus in (member, base):
            plus = below(random, plan.population)
        while minus in (member, base, plus):
            minus = below(random, plan.population)
        index, crossed, is_first = below(random, count), 0, True
        for _ in range(count):
            if searched >> index & 1:
                crossed |= (is_first or chance(random, plan.crossover_rate)) << index
                is_first = False
            index = (index + 1) * (index + 1 < count)
        mating = machine.matings[member]
        mating.base, mating.plus, mating.minus, mating.crossed = base * count, plus * count, minus * count, crossed


@kernel
def goes_on(machine: Machine, plan: Evolution, generation: int) -> bool:
    """Rank the population and note its best error. If there is to be another generation, prepare that."""
    _sort_vectors(machine, plan.population)
    best = machine.vector_losses[machine.stack[0]]
    machine.stalled = 0 if generation == 0 or best < machine.record else machine.stalled + 1
    machine.record = best
    if generation < MAX_HISTORY:
        machine.history[generation], machine.history_length = best, generation + 1
    is_over = generation == plan.generations or machine.stalled >= plan.stall_limit or plan.halt[0]
    if is_over or not plan.good_enough < best < math.inf:
        return False
    machine.scale = plan.f_start + (plan.f_end - plan.f_start) * generation / max(plan.generations - 1, 1)
    _draw_matings(machine, plan, generation)
    return True


@inline_kernel
def write_trial(machine: Machine, member: int, trial: FloatArray) -> None:
    """A rival for one member, by binomial crossover with a mutant."""
    vectors, mating, count = machine.vectors, machine.matings[np.uint64(member)], np.uint64(machine.free_count)
    base, plus, minus, crossed, scale = mating.base, mating.plus, mating.minus, mating.crossed, machine.scale
    for index in range(count):
        mutant = vectors[base + index] + scale * (vectors[plus + index] - vectors[minus + index])
        trial[index] = either(crossed & 1 != 0, mutant, vectors[np.uint64(member) * count + index])
        crossed >>= 1


@inline_kernel
def is_parent(machine: Machine, member: int, other: int) -> bool:
    """Whether the mutant for the other member is made from this one."""
    mating, start = machine.matings[np.uint64(other)], np.uint64(member * machine.free_count)
    return (mating.base == start) | (mating.plus == start) | (mating.minus == start)


@kernel
def _set_numbers(machine: Machine, vectors: FloatArray, member: int) -> None:
    for index in range(machine.free_count):
        machine.code[machine.free[index]].number = vectors[member * machine.free_count + index]


@kernel
def evolve(machine: Machine, rows: Rows, plan: Evolution) -> None:
    """Search for the numbers that are not settled, and leave the best in the program. Its own are one candidate."""
    if mark_varying(machine) == 0:
        return
    run_all(machine, rows.columns, 0)
    for member in range(plan.population):
        if member:
            _draw_numbers(machine, rows)
        machine.vector_losses[member] = _error(machine, rows, math.inf)
        for index in range(machine.free_count):
            machine.vectors[member * machine.free_count + index] = machine.code[machine.free[index]].number
    trial, generation = machine.start, 0
    while goes_on(machine, plan, generation):
        for member in range(plan.population):
            rival = machine.vector_losses[member]
            write_trial(machine, member, trial)
            _set_numbers(machine, trial, 0)
            select(machine, member, trial, _error(machine, rows, rival), rival)
        generation += 1
    _set_numbers(machine, machine.vectors, machine.stack[0])
