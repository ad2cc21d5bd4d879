"""Mutation. Each move edits `scratch.child`; one that finds nothing to act on leaves it as it is."""

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op, Rows
from gpstudio.kernels.randomness import below, chance, random_sign, uniform
from gpstudio.search.auto.genome import (
    BRACKETS,
    NOWHERE,
    GeneKind,
    Genome,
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
from gpstudio.search.auto.motifs import add_free_powers
from gpstudio.search.auto.moves import Move
from gpstudio.search.auto.random_genes import add_fresh_term, random_variable, set_random_exponent
from gpstudio.search.auto.random_subtrees import add_random_factor, add_random_variables, choose_function
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.restructuring import bend, enclose_factors, factor_out, multiply_out
from gpstudio.search.auto.tuning import CHANCE


@kernel
def start_randomly(scratch: Scratch, grammar: Grammar) -> None:
    genome, random = scratch.child, scratch.machine.random
    start_genome(genome)
    if chance(random, CHANCE.start_with_constant):
        add_fresh_term(genome, 0, random)
    for _ in range(1 + chance(random, CHANCE.start_with_two_terms)):
        term = add_fresh_term(genome, 0, random)
        if chance(random, CHANCE.start_with_power_law):
            add_free_powers(genome, term, grammar, random)
        for _ in range(below(random, 3)):
            add_random_factor(genome, term, grammar, random)


@kernel
def grow(scratch: Scratch, grammar: Grammar, rows: Rows, move: int) -> float:
    """The guided moves. Each opens a sum without changing the model's value, and grows a term in it."""
    genome, random = scratch.child, scratch.machine.random
    replaced = NOWHERE
    term = pick(genome, GeneKind.TERM, random)
    if move == Move.GROW_TERM:
        site = pick(genome, GeneKind.GROUP, random)
    elif move == Move.REGROW_TERM:
        site, replaced = parent_of(genome, term), term
    elif move == Move.GROW_FACTOR:
        if chance(random, CHANCE.grow_factor_of_whole_sum):
            site = parent_of(genome, term)
            term = enclose(genome, site + 1, end_of(genome, site)) - 1
        site = add_child(genome, term, GeneKind.GROUP, 1.0)
        if grammar.allows[Op.EXP.value] and chance(random, CHANCE.grow_exponential_factor):
            genome.genes[site].function = Op.EXP.value
        else:
            add_child(genome, site, GeneKind.TERM, 1.0)
            set_random_exponent(genome.genes[site], grammar, random)
            genome.genes[site].is_fresh = False
    else:
        factor = pick(genome, GeneKind.FACTOR, random)
        if factor == NOWHERE:
            return 0.0
        site = enclose_factors(genome, factor, random)
    seed = NOWHERE
    if replaced != NOWHERE and chance(random, CHANCE.regrow_from_old_term):
        seed = replaced
    elif chance(random, CHANCE.grow_from_existing_term):
        seed = (
            pick_child(genome, site, random)
            if chance(random, CHANCE.grow_from_sibling)
            else pick(genome, GeneKind.TERM, random)
        )
    return grow_term(scratch, grammar, rows, site, seed, replaced)


@kernel
def redraw(genome: Genome, index: int) -> None:
    for inside in range(index, end_of(genome, index)):
        gene = genome.genes[inside]
        gene.is_fresh = gene.is_free or gene.kind == GeneKind.TERM


@kernel
def _mutate_term(scratch: Scratch, grammar: Grammar, move: int) -> None:
    genome, random = scratch.child, scratch.machine.random
    term = pick(genome, GeneKind.TERM, random)
    if term == NOWHERE:
        return
    group = parent_of(genome, term)
    if move == Move.ADD_TERM:
        if chance(random, CHANCE.added_term_is_copy):
            copy_genome(genome, scratch.spare)
            term = graft(genome, group, scratch.spare, term)
            genome.genes[term].is_fresh = True
        else:
            argument = genome.genes[term].argument
            term = add_fresh_term(genome, group, random)
            genome.genes[term].argument = argument
        # A root that suited the sum so far may not suit it with one more term.
        if genome.genes[group].value % 1 and chance(random, CHANCE.added_term_frees_root):
            genome.genes[group].is_free = grammar.allows[Op.POW.value] != 0
        if chance(random, CHANCE.added_term_of_variables):
            add_random_variables(genome, term, grammar, random)
        elif chance(random, CHANCE.added_term_has_factor):
            add_random_factor(genome, term, grammar, random)
    elif move == Move.REMOVE_TERM:
        remove(genome, term)
    elif move == Move.ADD_FACTOR:
        genome.genes[term].is_fresh = chance(random, CHANCE.added_factor_redraws_coefficient)
        add_random_factor(genome, term, grammar, random)
        if chance(random, CHANCE.added_factor_with_power_law):
            add_free_powers(genome, term, grammar, random)
    elif move == Move.FREE_POWERS:
        if chance(random, CHANCE.power_law_in_new_term):
            term = add_fresh_term(genome, group, random)
            genome.genes[term].value *= 0.2
            genome.genes[term].is_fresh = False
        add_free_powers(genome, term, grammar, random)
        if chance(random, CHANCE.second_power_law):
            add_free_powers(genome, pick(genome, GeneKind.TERM, random), grammar, random)
    elif move == Move.WRAP_TERMS:
        brackets = enclose(genome, group + 1 if chance(random, CHANCE.wrap_whole_sum) else term, end_of(genome, group))
        if genome.is_spoilt:
            return
        if chance(random, CHANCE.wrapped_terms_get_factor):
            add_random_factor(genome, brackets - 1, grammar, random)
        else:
            redraw(genome, brackets + 1)
            choose_function(genome, brackets, grammar, random)
    else:
        factor_out(scratch, term)


@kernel
def _mutate_factor(scratch: Scratch, grammar: Grammar, move: int) -> None:
    genome, random = scratch.child, scratch.machine.random
    factor = pick(genome, GeneKind.FACTOR if move <= Move.WRAP_FACTORS else GeneKind.GROUP, random)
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
        elif chance(random, CHANCE.free_exponent):
            gene.is_free = grammar.allows[Op.POW.value] != 0
        elif chance(random, CHANCE.step_exponent_by_one):
            gene.value += random_sign(random)
        else:
            set_random_exponent(gene, grammar, random)
        if gene.kind == GeneKind.GROUP and chance(random, CHANCE.new_exponent_redraws_group):
            redraw(genome, factor)
    elif move == Move.CHANGE_SYMBOL:
        if gene.kind == GeneKind.VARIABLE:
            gene.variable = random_variable(genome, grammar, random)
        else:
            redraw(genome, factor)
            choose_function(genome, factor, grammar, random)
    elif move == Move.BEND:
        bend(scratch, grammar, factor)
    elif move == Move.WRAP_FACTORS:
        group = enclose_factors(genome, factor, random)
        if not genome.is_spoilt:
            genome.genes[group + 1].is_fresh = True
            choose_function(genome, group, grammar, random)
    elif move == Move.UNWRAP:
        gene.function = BRACKETS
        if child_count(genome, factor) > 1 and chance(random, CHANCE.unwrap_drops_term):
            remove(genome, pick_child(genome, factor, random))
    elif move == Move.MULTIPLY_OUT:
        if gene.function == BRACKETS and gene.value >= 1:
            multiply_out(scratch, factor)
    else:
        redraw(genome, factor)


@kernel
def mutate(scratch: Scratch, grammar: Grammar, move: int) -> None:
    """The blind moves."""
    if scratch.child.is_spoilt:
        return
    if move <= Move.FACTOR_OUT:
        _mutate_term(scratch, grammar, move)
    else:
        _mutate_factor(scratch, grammar, move)
