"""Mutation and crossover. Each move edits `workshop.child`; one that finds nothing to act on leaves it as it is."""

import numpy as np

from gpstudio.kernels.compilation import Record, kernel
from gpstudio.kernels.machine import Op, Rows
from gpstudio.kernels.randomness import below, chance, random_sign, uniform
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
from gpstudio.search.auto.moves import Move
from gpstudio.search.auto.random_parts import (
    add_free_powers,
    add_fresh_term,
    add_random_factor,
    add_random_variables,
    choose_function,
    random_variable,
    set_random_exponent,
)
from gpstudio.search.auto.restructuring import bend, enclose_factors, factor_out, multiply_out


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
        site = enclose_factors(genome, factor, random)
    seed = NOWHERE
    if replaced != NOWHERE and chance(random, 0.6):
        seed = replaced
    elif chance(random, 0.5):
        seed = pick_child(genome, site, random) if chance(random, 0.6) else pick(genome, Kind.TERM, random)
    return grow_term(workshop, grammar, rows, site, seed, replaced)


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
        # A root that suited the sum so far may not suit it with one more term.
        if genome.genes[group].value % 1 and chance(random, 0.5):
            genome.genes[group].is_free = grammar.allows[Op.POW.value] != 0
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
        factor_out(workshop, term)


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
        bend(workshop, grammar, factor)
    elif move == Move.WRAP_FACTORS:
        group = enclose_factors(genome, factor, random)
        if not genome.is_spoilt:
            genome.genes[group + 1].is_fresh = True
            choose_function(genome, group, grammar, random)
    elif move == Move.UNWRAP:
        gene.function = BRACKETS
        if child_count(genome, factor) > 1 and chance(random, 0.5):
            remove(genome, pick_child(genome, factor, random))
    elif move == Move.MULTIPLY_OUT:
        if gene.function == BRACKETS and gene.value >= 1:
            multiply_out(workshop, factor)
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
