"""Dropping the terms and rounding the exponents of a fitted genome that its data does not insist on."""

import math

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.least_squares import estimate_covariance, pin_parameter
from gpstudio.kernels.machine import Op, get_parameter
from gpstudio.search.auto.genome import NOWHERE, GeneKind, Genome, end_of, parent_of, remove
from gpstudio.search.auto.normal_form import nearest_plain_coefficient
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.repair import missing_inputs

_QUARTER_TURN = math.pi / 2


@kernel
def _is_phase(genome: Genome, index: int) -> bool:
    group = genome.genes[parent_of(genome, index)]
    is_constant = genome.genes[index].kind == GeneKind.TERM and end_of(genome, index) == index + 1
    return is_constant and group.function in (Op.SIN.value, Op.COS.value) and group.value == np.rint(group.value)


@kernel
def _plain_value(genome: Genome, grammar: Grammar, index: int, value: float) -> float:
    """The nearest value at which the gene costs less."""
    if genome.genes[index].kind != GeneKind.TERM:
        whole = np.rint(value)
        return whole if abs(value - whole) < 0.35 else np.rint(2 * value) / 2
    if _is_phase(genome, index):
        step = _QUARTER_TURN if grammar.allows[Op.SIN.value] and grammar.allows[Op.COS.value] else math.pi
        return np.rint(value / step) * step
    plain = nearest_plain_coefficient(genome, index, grammar)
    return plain if abs(value - plain) < 0.2 * abs(plain) else 0.0


@kernel
def _absorb_phase(genome: Genome, index: int) -> None:
    """Turn whole quarter turns into a choice of sine or cosine, and a sign."""
    position = parent_of(genome, index)
    group = genome.genes[position]
    quarters = (np.rint(genome.genes[index].value / _QUARTER_TURN) + (group.function == Op.COS)) % 4
    group.function = Op.COS.value if quarters % 2 else Op.SIN.value
    if quarters >= 2 and group.value % 2:
        genome.genes[parent_of(genome, position)].value *= -1


@kernel
def prune(scratch: Scratch, genome: Genome, grammar: Grammar, allowance: float) -> bool:
    """Make each change, cheapest first, that adds less squared error than the allowance. Returns whether any did.

    The machine must hold the genome's finished fit. The genome is left for normalising and refitting.
    """
    machine = scratch.machine
    count, values = machine.term_count + machine.free_count, machine.start
    estimate_covariance(machine)
    for parameter in range(count):
        values[parameter] = get_parameter(machine, parameter)
    changed = False
    while True:
        cheapest, lowest, settled_value = NOWHERE, allowance, 0.0
        for index in range(1, genome.length):
            parameter = scratch.parameter_of[index]
            if parameter != NOWHERE and machine.covariance[parameter, parameter] > 0:
                plain = _plain_value(genome, grammar, index, values[parameter])
                price = (values[parameter] - plain) ** 2 / machine.covariance[parameter, parameter]
                is_guarded = grammar.rules.keeps_required and plain == 0
                if price < lowest and not (is_guarded and missing_inputs(genome, grammar.rules, index)):
                    cheapest, lowest, settled_value = index, price, plain
        if cheapest == NOWHERE:
            break
        pin_parameter(values, machine.covariance, count, scratch.parameter_of[cheapest], settled_value)
        gene = genome.genes[cheapest]
        # A term that is to go is marked as free, which a term otherwise never is.
        gene.is_free = gene.kind == GeneKind.TERM and (settled_value == 0 or _is_phase(genome, cheapest))
        gene.value, scratch.parameter_of[cheapest] = settled_value, NOWHERE
        changed = True
    if not changed:
        return False
    for index in range(1, genome.length):
        if scratch.parameter_of[index] != NOWHERE:
            genome.genes[index].value = values[scratch.parameter_of[index]]
    for index in range(genome.length - 1, 0, -1):
        if genome.genes[index].kind == GeneKind.TERM and genome.genes[index].is_free:
            if _is_phase(genome, index):
                _absorb_phase(genome, index)
            remove(genome, index)
    return True
