"""Growing the term that a sum most lacks.

Fitting a candidate takes tens of microseconds. To first order, though, what a new term would gain is only how well its
effect on the model matches the part of the residual that no present parameter can explain, and that takes a few dot
products. So a term is built greedily, factor by factor, on that estimate, and only the result is fitted.
"""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.kernels.blocks import filled, load, store, total
from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.derivatives import propagate, zero_if_undefined
from gpstudio.kernels.interpreter import run_all
from gpstudio.kernels.least_squares import weigh_block
from gpstudio.kernels.machine import (
    MAX_PARAMETERS,
    NO_REGISTER,
    Op,
    Rows,
    write,
    write_column,
    write_fixed_power,
    write_number,
    write_with_number,
)
from gpstudio.kernels.randomness import below, chance
from gpstudio.search.auto.dimensional_analysis import (
    aim_at,
    basis_of,
    draw_basis,
    find_lack,
    has_dimension,
    measure,
    power_of_dimension,
    supply_lack,
    write_lack,
)
from gpstudio.search.auto.genome import (
    BRACKETS,
    NOWHERE,
    GeneKind,
    Genome,
    add_child,
    add_variable,
    copy_genome,
    end_of,
    graft,
    remove,
)
from gpstudio.search.auto.motifs import MOTIFS
from gpstudio.search.auto.normal_form import exponent_is_allowed
from gpstudio.search.auto.parts import part_of, variable_of_part
from gpstudio.search.auto.programs import write_program
from gpstudio.search.auto.random_genes import random_variable
from gpstudio.search.auto.records import MAX_ATOMS, Atom, Grammar, Scratch
from gpstudio.search.auto.rules import Rules
from gpstudio.search.auto.traits import is_user_function
from gpstudio.search.auto.tuning import CHANCE

_MOST_VARIABLES = 12
_MOST_STEPS = 10
_LEAST_STEP_GAIN = 0.03  # the share of what is still unexplained that one more factor must remove


@kernel
def _dot(left: FloatArray, right: FloatArray, blocks: int) -> float:
    products = load(left, 0) * load(right, 0)
    for block in range(1, blocks):
        products += load(left, block) * load(right, block)
    return total(products)


@kernel
def _remove_explained(scratch: Scratch, vector: FloatArray, blocks: int) -> None:
    for index in range(scratch.basis_count):
        overlap = _dot(vector, scratch.basis[index], blocks)
        for block in range(blocks):
            store(vector, block, load(vector, block) - overlap * load(scratch.basis[index], block))


@kernel
def _add_atom(scratch: Scratch, register: int, group: int, variable: int, function: int, exponent: float) -> None:
    if scratch.atom_count < MAX_ATOMS:
        atom = scratch.atoms[scratch.atom_count]
        atom.group, atom.variable, atom.function, atom.exponent, atom.uses = group, variable, function, exponent, 0
        atom.register = write_fixed_power(scratch.machine, register, exponent)
        scratch.atom_count += 1


@kernel
def _write_atoms(scratch: Scratch, genome: Genome, grammar: Grammar, site: int, part: int) -> None:
    """Choose the factors on offer, and append them to the genome's program."""
    machine, random = scratch.machine, scratch.machine.random
    scratch.atom_count = 0
    for index in range(1, genome.length):
        gene = genome.genes[index]
        is_offered = gene.kind == GeneKind.GROUP and not index <= site < end_of(genome, index)
        if is_offered and part_of(genome, index, grammar) == part:
            exponent = 1.0 if gene.value == np.rint(gene.value) else abs(gene.value)
            _add_atom(scratch, scratch.register_of[index], index, NOWHERE, BRACKETS, exponent)
    with_roots = chance(random, CHANCE.offer_roots) and exponent_is_allowed(grammar, 0.5)
    with_functions = chance(random, CHANCE.offer_functions)
    own_count = grammar.part_starts[part + 1] - grammar.part_starts[part]
    for turn in range(min(own_count, _MOST_VARIABLES)):
        drawn = turn if own_count <= _MOST_VARIABLES else random_variable(genome, grammar, random)
        variable = variable_of_part(grammar, part, drawn)
        column = write_column(machine, variable)
        _add_atom(scratch, column, NOWHERE, variable, BRACKETS, 1.0)
        if with_roots and grammar.is_positive[variable]:
            _add_atom(scratch, column, NOWHERE, variable, BRACKETS, 0.5)
        if with_functions:
            function = MOTIFS.growth_factor[below(random, len(MOTIFS.growth_factor))]
            if grammar.allows[function.value] and not has_dimension(grammar.rules, variable):
                natural = write_with_number(machine, Op.SCALE, column, grammar.scales[variable])
                register = write(machine, function, natural, natural)
                _add_atom(scratch, register, NOWHERE, variable, function.value, 1.0)


@kernel
def _balance_atoms(scratch: Scratch, genome: Genome, rules: Rules, site: int, part: int, seed: int) -> None:
    """Under strict units, the seed gets the site's dimension and the atoms lose theirs, so every step is consistent."""
    scratch.basis_draw = draw_basis(scratch.machine.random)
    basis = basis_of(rules, part, scratch.basis_draw)
    measure(scratch, genome, rules)
    for index in range(scratch.atom_count):
        atom = scratch.atoms[index]
        for axis in range(rules.axis_count):
            if atom.group == NOWHERE:
                scratch.lack[axis] = -atom.exponent * rules.dimensions[atom.variable, axis]
            else:
                power = atom.exponent * power_of_dimension(genome.genes[atom.group])
                scratch.lack[axis] = -power * scratch.dimensions[atom.group, axis]
        atom.register = write_lack(scratch, rules, basis, atom.register)
    aim_at(scratch, genome, rules, site, scratch.argument)
    find_lack(scratch, rules, seed)
    scratch.lack_register = write_lack(scratch, rules, basis, write_number(scratch.machine, 1.0))


@kernel
def _survey(scratch: Scratch, genome: Genome, rows: Rows, site: int, part: int, seed: int, replaced: int) -> None:
    """Measure the atoms, the seed term's effect at the site, and the residual that the parameters cannot reach."""
    machine = scratch.machine
    parameters = machine.term_count + machine.free_count
    dropped = NOWHERE if replaced == NOWHERE else scratch.parameter_of[replaced]
    for block in range(rows.blocks):
        run_all(machine, rows.columns, block)
        weigh_block(machine, rows, block, parameters)
        effect = load(rows.weights, block)
        if site or (rows.frame.is_form and not rows.frame.is_linear):
            if machine.free_count == 0:
                propagate(machine)
            grown = (
                scratch.sum_register_of[site, scratch.argument]
                if site
                else machine.code[machine.part_registers[part]].first
            )
            effect *= zero_if_undefined(load(machine.adjoints, grown))
        elif rows.frame.is_form:
            effect *= load(machine.registers, machine.part_registers[part])
        residual = load(machine.residual, 0)
        if replaced != NOWHERE:
            lost = scratch.register_of[replaced]
            product = filled(1.0) if lost == NO_REGISTER else load(machine.registers, lost)
            residual += effect * product * genome.genes[replaced].value
        if seed != NOWHERE and scratch.register_of[seed] != NO_REGISTER:
            effect *= load(machine.registers, scratch.register_of[seed])
        if scratch.lack_register != NO_REGISTER:
            effect *= load(machine.registers, scratch.lack_register)
        store(scratch.effect, block, effect)
        store(scratch.unexplained, block, residual)
        for index in range(parameters):
            store(scratch.basis[index], block, load(machine.slopes, index))
        for index in range(scratch.atom_count):
            values = load(machine.registers, scratch.atoms[index].register)
            store(scratch.atom_values[2 * index], block, values)
            store(scratch.atom_values[2 * index + 1], block, 1.0 / values)
    scratch.basis_count = 0
    for index in range(parameters):
        vector = scratch.basis[index]
        before = _dot(vector, vector, rows.blocks)
        _remove_explained(scratch, vector, rows.blocks)
        after = _dot(vector, vector, rows.blocks)
        if index != dropped and after > 1e-16 * before:
            for block in range(rows.blocks):
                store(scratch.basis[scratch.basis_count], block, load(vector, block) * (1 / math.sqrt(after)))
            scratch.basis_count += 1
    _remove_explained(scratch, scratch.unexplained, rows.blocks)


@kernel
def _gain(scratch: Scratch, effect: FloatArray, blocks: int) -> float:
    """The fall in squared error that a term with this effect promises. Its coefficient is left in the scratch."""
    size = novel = _dot(effect, effect, blocks)
    for index in range(scratch.basis_count):
        novel -= _dot(effect, scratch.basis[index], blocks) ** 2
    if not novel > 1e-13 * size:
        scratch.coefficient = 1e-3
        return 0.0
    match = _dot(effect, scratch.unexplained, blocks)
    scratch.coefficient = match / novel
    return match * scratch.coefficient


@kernel
def _multiply(scratch: Scratch, choice: int, product: FloatArray, blocks: int) -> None:
    for block in range(blocks):
        store(product, block, load(scratch.effect, block) * load(scratch.atom_values[choice], block))


@kernel
def _climb(scratch: Scratch, grammar: Grammar, blocks: int) -> float:
    """Multiply the effect by the best atom or reciprocal, while that helps. Returns the share of error explained."""
    random = scratch.machine.random
    stride = 1 if exponent_is_allowed(grammar, -1.0) else 2
    unexplained = _dot(scratch.unexplained, scratch.unexplained, blocks)
    gain = 0.0
    random_steps = below(random, 3) if chance(random, CHANCE.random_first_steps) else 0
    # Products of powers can mimic a plain sin(x) so well that a long climb would seldom stop at it.
    for step in range(1 if chance(random, CHANCE.single_step) else _MOST_STEPS):
        best = NOWHERE
        if step < random_steps:
            best = below(random, 2 * scratch.atom_count) // stride * stride
        else:
            gain = _gain(scratch, scratch.effect, blocks)
            record = gain + _LEAST_STEP_GAIN * min(gain, unexplained - gain)
            for choice in range(0, 2 * scratch.atom_count, stride):
                _multiply(scratch, choice, scratch.trial, blocks)
                promised = _gain(scratch, scratch.trial, blocks)
                if promised > record:
                    best, record = choice, promised
        if best == NOWHERE:
            break
        _multiply(scratch, best, scratch.effect, blocks)
        scratch.atoms[best // 2].uses += -1 if best % 2 else 1
    return _gain(scratch, scratch.effect, blocks) / unexplained


@kernel
def _add_atom_as_factor(genome: Genome, term: int, atom: Atom, source: Genome, grammar: Grammar) -> None:
    exponent = atom.uses * atom.exponent
    if atom.group != NOWHERE:
        genome.genes[graft(genome, term, source, atom.group)].value = exponent
    elif atom.function == BRACKETS:
        add_variable(genome, term, atom.variable, exponent)
    else:
        group = add_child(genome, term, GeneKind.GROUP, exponent)
        genome.genes[group].function = atom.function
        add_variable(genome, add_child(genome, group, GeneKind.TERM, grammar.scales[atom.variable]), atom.variable, 1.0)


@kernel
def grow_term(scratch: Scratch, grammar: Grammar, rows: Rows, site: int, seed: int, replaced: int) -> float:
    """Add the most promising term to a group of the child, and return the share of the error it promises to remove.

    The climb starts from a copy of the `seed` term, and the new term takes the place of `replaced`. Either may be
    NOWHERE.
    """
    genome, source, machine = scratch.child, scratch.spare, scratch.machine
    if genome.is_spoilt:
        return 0.0
    write_program(scratch, genome, grammar, rows.frame)
    if machine.term_count + machine.free_count > MAX_PARAMETERS:
        return 0.0
    part = 0
    if grammar.part_count > 1:
        inside = site or max(replaced, seed)
        part = below(machine.random, grammar.part_count) if inside == NOWHERE else part_of(genome, inside, grammar)
        seed = seed if seed == NOWHERE or part_of(genome, seed, grammar) == part else NOWHERE
    scratch.argument, function = 0 if site else part, genome.genes[site].function
    if is_user_function(function):  # the later arguments of built-in functions are seldom sums
        drawn = below(machine.random, grammar.arities[function])
        scratch.argument = drawn if replaced == NOWHERE else genome.genes[replaced].argument
    _write_atoms(scratch, genome, grammar, site, part)
    rules, scratch.lack_register = grammar.rules, NO_REGISTER
    if rules.axis_count:
        _balance_atoms(scratch, genome, rules, site, part, seed)
    _survey(scratch, genome, rows, site, part, seed, replaced)
    promise = _climb(scratch, grammar, rows.blocks)
    copy_genome(genome, source)
    if replaced != NOWHERE:
        remove(genome, replaced)
    term = add_child(genome, site, GeneKind.TERM, 1.0) if seed == NOWHERE else graft(genome, site, source, seed)
    genome.genes[term].value, genome.genes[term].argument = scratch.coefficient, scratch.argument
    for index in range(scratch.atom_count):
        if scratch.atoms[index].uses:
            _add_atom_as_factor(genome, term, scratch.atoms[index], source, grammar)
    if rules.axis_count and not genome.is_spoilt:
        measure(scratch, genome, rules)
        find_lack(scratch, rules, term)
        supply_lack(scratch, genome, rules, basis_of(rules, part, scratch.basis_draw), term)
    return promise
