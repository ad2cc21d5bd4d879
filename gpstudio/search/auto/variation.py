"""Mutation and crossover. Each move edits `workshop.child`; one that finds nothing to act on leaves it as it is."""

from enum import IntEnum, auto

import numpy as np

from gpstudio.kernels.compilation import Record, kernel
from gpstudio.kernels.machine import Op, Rows
from gpstudio.kernels.randomness import below, chance, log_uniform, random_sign, uniform
from gpstudio.search.auto.genome import (
    BRACKETS,
    NOWHERE,
    Kind,
    add_child,
    child_count,
    copy_genome,
    enclose,
    end_of,
    graft,
    parent_of,
    pick,
    pick_child,
    remove,
    start_genome,
)
from gpstudio.search.auto.guided_growth import grow_term
from gpstudio.search.auto.normal_form import fingerprint
from gpstudio.search.auto.random_parts import (
    add_free_powers,
    add_fresh_term,
    add_random_factor,
    add_random_variables,
    choose_function,
    random_variable,
    set_random_exponent,
)


class Move(IntEnum):
    GROW_TERM = 0
    REGROW_TERM = auto()
    GROW_FACTOR = auto()
    GROW_INSIDE_FACTOR = auto()
    ADD_TERM = auto()
    REMOVE_TERM = auto()
    ADD_FACTOR = auto()
    FREE_POWERS = auto()
    WRAP_TERMS = auto()
    FACTOR_OUT = auto()
    REMOVE_FACTOR = auto()
    REPLACE_FACTOR = auto()
    CHANGE_EXPONENT = auto()
    CHANGE_SYMBOL = auto()
    BEND = auto()
    WRAP_FACTORS = auto()
    UNWRAP = auto()
    MULTIPLY_OUT = auto()
    REDRAW = auto()


MOVE_WEIGHTS = {
    Move.GROW_TERM: 10,
    Move.REGROW_TERM: 8,
    Move.GROW_FACTOR: 10,
    Move.GROW_INSIDE_FACTOR: 5,
    Move.ADD_TERM: 10,
    Move.REMOVE_TERM: 6,
    Move.ADD_FACTOR: 10,
    Move.FREE_POWERS: 5,
    Move.WRAP_TERMS: 4,
    Move.BEND: 9,
    Move.FACTOR_OUT: 3,
    Move.REMOVE_FACTOR: 6,
    Move.REPLACE_FACTOR: 5,
    Move.CHANGE_EXPONENT: 8,
    Move.CHANGE_SYMBOL: 4,
    Move.WRAP_FACTORS: 5,
    Move.UNWRAP: 2,
    Move.MULTIPLY_OUT: 2,
    Move.REDRAW: 2,
}


@kernel
def random_move(grammar: Record, random: Record) -> int:
    draw, move = uniform(random), 0
    while draw >= grammar.move_thresholds[move]:
        move += 1
    return move


@kernel
def start_randomly(workshop: Record, grammar: Record) -> None:
    genome, random = workshop.child, workshop.machine.random
    start_genome(genome)
    if chance(random, 0.3):
        add_fresh_term(genome, 0, random)
    for _ in range(1 + chance(random, 0.2)):
        term = add_fresh_term(genome, 0, random)
        if chance(random, 0.4):
            add_free_powers(genome, term, grammar, random)
        for _ in range(below(random, 3)):
            add_random_factor(genome, term, grammar, random)


@kernel
def _enclose_factors(genome: Record, factor: int, random: Record) -> int:
    """Bracket a factor alone, with its power left outside, or with some of the siblings that follow it."""
    stop, term_end = end_of(genome, factor), end_of(genome, parent_of(genome, factor))
    if chance(random, 0.4):
        while stop < term_end and chance(random, 0.8):
            stop = end_of(genome, stop)
        return enclose(genome, factor, stop)
    group = enclose(genome, factor, stop)
    if chance(random, 0.6):
        outer, inner = genome.genes[group], genome.genes[group + 2]
        outer.value, outer.is_free, inner.value, inner.is_free = inner.value, inner.is_free, 1.0, False
    return group


@kernel
def grow(workshop: Record, grammar: Record, rows: Rows, move: int) -> float:
    """The guided moves. Each opens a sum without changing the model's value, and grows a term in it."""
    genome, random = workshop.child, workshop.machine.random
    replaced = NOWHERE
    term = pick(genome, Kind.TERM, random)
    if move == Move.GROW_TERM:
        site = pick(genome, Kind.GROUP, random)
    elif move == Move.REGROW_TERM:
        site, replaced = parent_of(genome, term), term
    elif move == Move.GROW_FACTOR:
        if chance(random, 0.15):
            site = parent_of(genome, term)
            term = enclose(genome, site + 1, end_of(genome, site)) - 1
        site = add_child(genome, term, Kind.GROUP, 1.0)
        if grammar.allows[Op.EXP.value] and chance(random, 0.25):
            genome.genes[site].function = Op.EXP.value
        else:
            add_child(genome, site, Kind.TERM, 1.0)
            set_random_exponent(genome.genes[site], grammar, random)
            genome.genes[site].is_fresh = False
    else:
        factor = pick(genome, Kind.FACTOR, random)
        if factor == NOWHERE:
            return 0.0
        site = _enclose_factors(genome, factor, random)
    seed = NOWHERE
    if replaced != NOWHERE and chance(random, 0.6):
        seed = replaced
    elif chance(random, 0.5):
        seed = pick_child(genome, site, random) if chance(random, 0.6) else pick(genome, Kind.TERM, random)
    return grow_term(workshop, grammar, rows, site, seed, replaced)


@kernel
def _factor_out(workshop: Record, term: int) -> None:
    """Take a factor out of all the terms of a sum that have one of its form, and keep one copy of it."""
    genome, source, random = workshop.child, workshop.spare, workshop.machine.random
    shared = pick_child(genome, term, random)
    if shared == NOWHERE:
        return
    copy_genome(genome, source)
    fingerprint(workshop, source, False)
    group = parent_of(genome, term)
    # Earlier genes keep their places while later ones are removed, so the sum is emptied from its end.
    movers = workshop.machine.stack
    count = 0
    for factor in range(end_of(source, group) - 1, group, -1):
        is_twin = workshop.fingerprints[factor] == workshop.fingerprints[shared]
        if is_twin and source.genes[factor].depth == source.genes[shared].depth:
            owner = parent_of(source, factor)
            if (count == 0 or parent_of(source, movers[count - 1]) != owner) and (
                source.genes[factor].value * source.genes[shared].value > 0
            ):
                movers[count] = factor
                count += 1
                remove(genome, owner)
    outer = add_child(genome, group, Kind.TERM, 1.0)
    graft(genome, outer, source, shared)
    brackets = add_child(genome, outer, Kind.GROUP, 1.0)
    for index in range(count):
        factor, owner = movers[index], parent_of(source, movers[index])
        copy = graft(genome, brackets, source, owner) + factor - owner
        if genome.is_spoilt:
            return
        gene = genome.genes[copy]
        gene.value = 0.0 if gene.is_free else gene.value - source.genes[shared].value


@kernel
def _multiply_out(workshop: Record, group: int) -> None:
    """Distribute the rest of a term over one power of its brackets."""
    genome, source = workshop.child, workshop.spare
    term = parent_of(genome, group)
    outer_sum = parent_of(genome, term)
    copy_genome(genome, source)
    remove(genome, term)
    inner = group + 1
    while inner < end_of(source, group):
        copy = graft(genome, outer_sum, source, term)
        if genome.is_spoilt:
            return
        genome.genes[copy].value *= source.genes[inner].value
        genome.genes[copy + group - term].value -= 1
        _graft_factors(genome, copy, source, inner, 1.0)
        inner = end_of(source, inner)


@kernel
def _graft_factors(genome: Record, term: int, source: Record, source_term: int, power: float) -> None:
    factor = source_term + 1
    while factor < end_of(source, source_term):
        genome.genes[graft(genome, term, source, factor)].value *= power
        factor = end_of(source, factor)


@kernel
def _add_bent_group(genome: Record, term: int, function: int, power: float, random: Record) -> int:
    """Multiply by a power of sin(u), exp(u) - 1, log(1 + u) or the like, which start out as u. Returns u's term."""
    group = add_child(genome, term, Kind.GROUP, power)
    if function == Op.EXP:
        add_child(genome, group, Kind.TERM, -1.0)
        group = add_child(genome, add_child(genome, group, Kind.TERM, 1.0), Kind.GROUP, 1.0)
    elif function == Op.LOG:
        add_child(genome, group, Kind.TERM, 1.0)
    genome.genes[group].function = function
    return add_fresh_term(genome, group, random)


@kernel
def _bend(workshop: Record, grammar: Record, factor: int) -> None:
    """Put a function that starts out straight in place of a factor, or of a correction such as 1 + c*u."""
    genome, source, random = workshop.child, workshop.spare, workshop.machine.random
    function = grammar.bends[below(random, grammar.bend_count)]
    term = parent_of(genome, factor)
    if grammar.bend_count == 0:
        return
    copy_genome(genome, source)
    if chance(random, 0.6):
        remove(genome, factor)
        keeps_power = chance(random, 0.5)
        inner = _add_bent_group(genome, term, function, source.genes[factor].value if keeps_power else 1.0, random)
        bent = genome.genes[graft(genome, inner, source, factor)]
        if keeps_power:
            bent.value, bent.is_free = 1.0, False
        # A slight bend, with the coefficient making up for it, starts the fit where the parent's ended.
        slope = random_sign(random) * log_uniform(random, 0.03, 0.5)
        genome.genes[inner].value, genome.genes[inner].is_fresh = slope, genome.genes[term].depth == 1
        genome.genes[term].value /= slope ** (np.rint(source.genes[factor].value) if keeps_power else 1.0)
        return
    group = parent_of(genome, term)
    host = parent_of(genome, group) if group else term
    if group and chance(random, 0.7):
        remove(genome, group)
    power = random_sign(random) * (2.0 if chance(random, 0.3) else 1.0)
    root = 0.5 if function == Op.SIN and chance(random, 0.5) else 1.0  # the series of sin(u)/u runs in u**2
    if chance(random, 0.7):
        _graft_factors(genome, host, source, term, -power * root)
    _graft_factors(genome, _add_bent_group(genome, host, function, power, random), source, term, root)


@kernel
def _redraw(genome: Record, index: int) -> None:
    for inside in range(index, end_of(genome, index)):
        gene = genome.genes[inside]
        gene.is_fresh = gene.is_free or gene.kind == Kind.TERM


@kernel
def _mutate_term(workshop: Record, grammar: Record, move: int) -> None:
    genome, random = workshop.child, workshop.machine.random
    term = pick(genome, Kind.TERM, random)
    if term == NOWHERE:
        return
    group = parent_of(genome, term)
    if move == Move.ADD_TERM:
        if chance(random, 0.25):
            copy_genome(genome, workshop.spare)
            term = graft(genome, group, workshop.spare, term)
            genome.genes[term].is_fresh = True
        else:
            argument = genome.genes[term].argument
            term = add_fresh_term(genome, group, random)
            genome.genes[term].argument = argument
        if chance(random, 0.3):
            add_random_variables(genome, term, grammar, random)
        elif chance(random, 0.75):
            add_random_factor(genome, term, grammar, random)
    elif move == Move.REMOVE_TERM:
        remove(genome, term)
    elif move == Move.ADD_FACTOR:
        genome.genes[term].is_fresh = chance(random, 0.3)
        add_random_factor(genome, term, grammar, random)
        if chance(random, 0.1):
            add_free_powers(genome, term, grammar, random)
    elif move == Move.FREE_POWERS:
        if chance(random, 0.3):
            term = add_fresh_term(genome, group, random)
            genome.genes[term].value *= 0.2
            genome.genes[term].is_fresh = False
        add_free_powers(genome, term, grammar, random)
        if chance(random, 0.4):
            add_free_powers(genome, pick(genome, Kind.TERM, random), grammar, random)
    elif move == Move.WRAP_TERMS:
        brackets = enclose(genome, group + 1 if chance(random, 0.7) else term, end_of(genome, group))
        if genome.is_spoilt:
            return
        if chance(random, 0.5):
            add_random_factor(genome, brackets - 1, grammar, random)
        else:
            _redraw(genome, brackets + 1)
            choose_function(genome, brackets, grammar, random)
    else:
        _factor_out(workshop, term)


@kernel
def _mutate_factor(workshop: Record, grammar: Record, move: int) -> None:
    genome, random = workshop.child, workshop.machine.random
    factor = pick(genome, Kind.FACTOR if move <= Move.WRAP_FACTORS else Kind.GROUP, random)
    if factor <= 0:
        return
    gene, term = genome.genes[factor], parent_of(genome, factor)
    if move == Move.REMOVE_FACTOR:
        remove(genome, factor)
    elif move == Move.REPLACE_FACTOR:
        remove(genome, factor)
        add_random_factor(genome, term, grammar, random)
    elif move == Move.CHANGE_EXPONENT:
        if gene.is_free:
            gene.value, gene.is_free = np.rint(gene.value * 2 + uniform(random) - 0.5) / 2, False
        elif chance(random, 0.3):
            gene.is_free = grammar.allows[Op.POW.value] != 0
        elif chance(random, 0.5):
            gene.value += random_sign(random)
        else:
            set_random_exponent(gene, grammar, random)
        if gene.kind == Kind.GROUP and chance(random, 0.3):
            _redraw(genome, factor)
    elif move == Move.CHANGE_SYMBOL:
        if gene.kind == Kind.VARIABLE:
            gene.variable = random_variable(genome, grammar, random)
        else:
            _redraw(genome, factor)
            choose_function(genome, factor, grammar, random)
    elif move == Move.BEND:
        _bend(workshop, grammar, factor)
    elif move == Move.WRAP_FACTORS:
        group = _enclose_factors(genome, factor, random)
        if not genome.is_spoilt:
            genome.genes[group + 1].is_fresh = True
            choose_function(genome, group, grammar, random)
    elif move == Move.UNWRAP:
        gene.function = BRACKETS
        if child_count(genome, factor) > 1 and chance(random, 0.5):
            remove(genome, pick_child(genome, factor, random))
    elif move == Move.MULTIPLY_OUT:
        if gene.function == BRACKETS and gene.value >= 1:
            _multiply_out(workshop, factor)
    else:
        _redraw(genome, factor)


@kernel
def mutate(workshop: Record, grammar: Record, move: int) -> None:
    """The blind moves."""
    if workshop.child.is_spoilt:
        return
    if move <= Move.FACTOR_OUT:
        _mutate_term(workshop, grammar, move)
    else:
        _mutate_factor(workshop, grammar, move)


@kernel
def cross(workshop: Record, grammar: Record, donor: Record) -> None:
    """Bring a term or factor of the donor into the child, beside its own or in place of one."""
    genome, random = workshop.child, workshop.machine.random
    term = pick(genome, Kind.TERM, random)
    group = pick(donor, Kind.GROUP, random)
    if group and chance(random, 0.5):
        replaced = pick_child(genome, term, random) if chance(random, 0.4) else NOWHERE
        if replaced != NOWHERE:
            remove(genome, replaced)
        part = graft(genome, term, donor, group)
        if chance(random, 0.2):
            set_random_exponent(genome.genes[part], grammar, random)
    else:
        group, argument = parent_of(genome, term), genome.genes[term].argument
        if chance(random, 0.3):
            remove(genome, term)
        part = graft(genome, group, donor, pick(donor, Kind.TERM, random))
        genome.genes[part].argument, genome.genes[part].is_fresh = argument, True
    # Laws repeat a part with other constants (two peaks) or other variables (the sides of a right triangle).
    if chance(random, 0.25):
        _redraw(genome, part)
    if chance(random, 0.25):
        for inside in range(part, end_of(genome, part)):
            if genome.genes[inside].kind == Kind.VARIABLE and chance(random, 0.7):
                genome.genes[inside].variable = below(random, grammar.variable_count)
