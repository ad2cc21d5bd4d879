"""Writing a genome as a machine program, and reading the fitted values back."""

import numpy as np

from gpstudio.kernels.assembler import write_function
from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.forms import begin_form, end_form, read_form
from gpstudio.kernels.frames import apply_frame
from gpstudio.kernels.machine import (
    NO_REGISTER,
    Frame,
    Op,
    Prior,
    clear_program,
    get_parameter,
    set_free,
    write,
    write_column,
    write_fixed_power,
    write_number,
    write_with_number,
)
from gpstudio.search.auto.genome import BRACKETS, NOWHERE, GeneKind, Genome, child_count, end_of, is_threshold
from gpstudio.search.auto.normal_form import has_spare_scale
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.rules import FIRST_DEFINED, Rules
from gpstudio.search.auto.traits import is_periodic, is_user_function


@kernel
def _make_parameter(scratch: Scratch, genome: Genome, index: int, register: int, prior: Prior) -> None:
    machine, gene = scratch.machine, genome.genes[index]
    if not gene.is_fresh:
        prior = Prior.NEARBY if is_threshold(genome, index) else Prior.SETTLED
    place = set_free(machine, register, prior)
    scratch.parameter_of[index] = machine.term_count + place


@kernel
def _write_product(scratch: Scratch, genome: Genome, term: int) -> int:
    """The product of a term's factors, with one division at most. NO_REGISTER stands for one."""
    machine = scratch.machine
    numerator = denominator = NO_REGISTER
    factor, end = term + 1, end_of(genome, term)
    while factor < end:
        gene, base = genome.genes[factor], scratch.register_of[factor]
        if gene.is_free:
            power = write_with_number(machine, Op.RAISE, base, gene.value)
            _make_parameter(scratch, genome, factor, power, Prior.EXPONENT)
        else:
            power = write_fixed_power(machine, base, abs(gene.value))
        if gene.is_free or gene.value > 0:
            numerator = power if numerator == NO_REGISTER else write(machine, Op.MUL, numerator, power)
        else:
            denominator = power if denominator == NO_REGISTER else write(machine, Op.MUL, denominator, power)
        factor = end_of(genome, factor)
    if denominator == NO_REGISTER:
        return numerator
    return write(machine, Op.DIV, write_number(machine, 1.0) if numerator == NO_REGISTER else numerator, denominator)


@kernel
def _anchor_term(genome: Genome, group: int, argument: int) -> int:
    """The term whose coefficient stays put in a group that has a scale to spare."""
    anchor, best = NOWHERE, -1.0
    term, end = group + 1, end_of(genome, group)
    while term < end:
        gene = genome.genes[term]
        steadiness = (1e-9 if end_of(genome, term) > term + 1 else 0.0) if gene.is_fresh else abs(gene.value)
        if steadiness > best and gene.argument == argument:
            anchor, best = term, steadiness
        term = end_of(genome, term)
    return anchor


@kernel
def _write_sum(scratch: Scratch, genome: Genome, group: int, argument: int, is_anchored: bool) -> int:
    machine, function = scratch.machine, genome.genes[group].function
    anchor = _anchor_term(genome, group, argument) if is_anchored else NOWHERE
    result, end = NO_REGISTER, end_of(genome, group)
    for constants_turn in (False, True):  # an offset is drawn to suit the rest of the sum, so it comes last
        term = group + 1
        while term < end:
            gene, product = genome.genes[term], scratch.register_of[term]
            if gene.argument == argument and (product == NO_REGISTER) == constants_turn:
                if not constants_turn:
                    carrier = write_with_number(machine, Op.SCALE, product, gene.value)
                    result = carrier if result == NO_REGISTER else write(machine, Op.ADD, result, carrier)
                    prior = Prior.FREQUENCY if is_periodic(function) else Prior.FACTOR
                elif result == NO_REGISTER:
                    result = carrier = write_number(machine, gene.value)
                    prior = Prior.OFFSET
                else:
                    result = carrier = write_with_number(machine, Op.SHIFT, result, gene.value)
                    prior = Prior.PHASE if is_periodic(function) else Prior.OFFSET
                if term != anchor and not gene.is_plain:
                    _make_parameter(scratch, genome, term, carrier, prior)
            term = end_of(genome, term)
    return write_number(machine, 0.0) if result == NO_REGISTER else result


@kernel
def _write_defined(scratch: Scratch, rules: Rules, defined: int, arguments: tuple[np.int64, ...]) -> int:
    machine, registers = scratch.machine, scratch.step_registers
    for index in range(rules.step_counts[defined]):
        step = rules.steps[defined, index]
        if step.op == Op.SLOT:
            registers[index] = arguments[step.first]
        elif step.op == Op.NUMBER:
            registers[index] = write_number(machine, step.number)
        elif step.op == Op.RAISE:
            registers[index] = write_fixed_power(machine, registers[step.first], step.number)
        else:
            first, second, third = registers[step.first], registers[step.second], registers[step.third]
            registers[index] = write_function(machine, step.op, first, second, third)
    return registers[rules.step_counts[defined] - 1]


@kernel
def _write_group(scratch: Scratch, genome: Genome, grammar: Grammar, group: int) -> int:
    function = genome.genes[group].function
    first = second = third = NO_REGISTER
    for argument in range(grammar.arities[function]):
        third = _write_sum(scratch, genome, group, argument, has_spare_scale(genome, group))
        scratch.sum_register_of[group, argument] = third
        first = third if argument == 0 else first
        second = third if argument <= 1 else second
    if function == BRACKETS:
        return first
    if is_user_function(function):
        arguments = np.int64(first), np.int64(second), np.int64(third)
        return _write_defined(scratch, grammar.rules, function - FIRST_DEFINED, arguments)
    return write_function(scratch.machine, function, first, second, third)


@kernel
def write_program(scratch: Scratch, genome: Genome, grammar: Grammar, frame: Frame) -> None:
    machine = scratch.machine
    clear_program(machine)
    solves_terms = frame.is_linear or not (frame.site_count or frame.is_form)
    unwritten_terms = child_count(genome, 0) if solves_terms else 0
    machine.term_count = unwritten_terms + frame.solved_count
    if frame.is_form:
        for index in range(genome.constant_count, frame.searched_count + frame.solved_count):
            genome.constants[index] = frame.guesses[index, 0]
        begin_form(machine, frame, genome.constants, genome.constant_count == 0)
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        scratch.parameter_of[index] = NOWHERE
        if gene.kind == GeneKind.VARIABLE:
            register = write_column(machine, gene.variable)
        elif gene.kind == GeneKind.GROUP:
            register = _write_group(scratch, genome, grammar, index)
        else:
            register = _write_product(scratch, genome, index)
        scratch.register_of[index] = register
        if gene.depth == 1 and solves_terms:
            register = write_number(machine, 1.0) if register == NO_REGISTER else register
            if frame.is_form:
                register = write(machine, Op.MUL, register, machine.part_registers[gene.argument % frame.part_count])
            unwritten_terms -= 1
            machine.terms[unwritten_terms], machine.coefficients[unwritten_terms] = register, gene.value
            scratch.parameter_of[index] = unwritten_terms
    if frame.is_form:
        for part in range(0 if solves_terms else frame.part_count):
            bred = _write_sum(scratch, genome, 0, part, frame.held_parts & (1 << part) != 0)
            machine.part_registers[part] = write_with_number(machine, Op.SCALE, bred, frame.part_sizes[part])
        end_form(machine, frame, genome.constants)
    elif not solves_terms:
        machine.output = _write_sum(scratch, genome, 0, 0, False)
    apply_frame(machine, frame)


@kernel
def read_values(scratch: Scratch, genome: Genome, frame: Frame) -> None:
    for index in range(1, genome.length):
        genome.genes[index].is_fresh = False
        if scratch.parameter_of[index] != NOWHERE:
            genome.genes[index].value = get_parameter(scratch.machine, scratch.parameter_of[index])
    genome.constant_count = frame.searched_count + frame.solved_count
    read_form(scratch.machine, frame, genome.constants)
