"""Mutations that rearrange a form while keeping its value, or nearly so."""

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import Random, below, chance, log_uniform, random_sign
from gpstudio.search.auto.genome import (
    NOWHERE,
    GeneKind,
    Genome,
    add_child,
    copy_genome,
    enclose,
    end_of,
    graft,
    parent_of,
    pick_child,
    remove,
)
from gpstudio.search.auto.motifs import add_bent_group
from gpstudio.search.auto.normal_form import fingerprint
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.tuning import CHANCE


@kernel
def enclose_factors(genome: Genome, factor: int, random: Random) -> int:
    """Bracket a factor alone, with its power left outside, or with some of the siblings that follow it."""
    stop, term_end = end_of(genome, factor), end_of(genome, parent_of(genome, factor))
    if chance(random, CHANCE.enclose_siblings):
        while stop < term_end and chance(random, CHANCE.enclose_next_sibling):
            stop = end_of(genome, stop)
        return enclose(genome, factor, stop)
    group = enclose(genome, factor, stop)
    if chance(random, CHANCE.exponent_stays_outside):
        outer, inner = genome.genes[group], genome.genes[group + 2]
        outer.value, outer.is_free, inner.value, inner.is_free = inner.value, inner.is_free, 1.0, False
    return group


@kernel
def factor_out(scratch: Scratch, term: int) -> None:
    """Take a factor out of all the terms of a sum that have one of its form, and keep one copy of it."""
    genome, source, random = scratch.child, scratch.spare, scratch.machine.random
    shared = pick_child(genome, term, random)
    if shared == NOWHERE:
        return
    copy_genome(genome, source)
    fingerprint(scratch, source, False)
    group = parent_of(genome, term)
    # Earlier genes keep their places while later ones are removed, so the sum is emptied from its end.
    movers = scratch.machine.stack
    count = 0
    for factor in range(end_of(source, group) - 1, group, -1):
        is_twin = scratch.fingerprints[factor] == scratch.fingerprints[shared]
        if is_twin and source.genes[factor].depth == source.genes[shared].depth:
            owner = parent_of(source, factor)
            if (count == 0 or parent_of(source, movers[count - 1]) != owner) and (
                source.genes[factor].value * source.genes[shared].value > 0
            ):
                movers[count] = factor
                count += 1
                remove(genome, owner)
    outer = add_child(genome, group, GeneKind.TERM, 1.0)
    graft(genome, outer, source, shared)
    brackets = add_child(genome, outer, GeneKind.GROUP, 1.0)
    for index in range(count):
        factor, owner = movers[index], parent_of(source, movers[index])
        copy = graft(genome, brackets, source, owner) + factor - owner
        if genome.is_spoilt:
            return
        gene = genome.genes[copy]
        gene.value = 0.0 if gene.is_free else gene.value - source.genes[shared].value


@kernel
def multiply_out(scratch: Scratch, group: int) -> None:
    """Distribute the rest of a term over one power of its brackets."""
    genome, source = scratch.child, scratch.spare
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
def _graft_factors(genome: Genome, term: int, source: Genome, source_term: int, power: float) -> None:
    factor = source_term + 1
    while factor < end_of(source, source_term):
        genome.genes[graft(genome, term, source, factor)].value *= power
        factor = end_of(source, factor)


@kernel
def bend(scratch: Scratch, grammar: Grammar, factor: int) -> None:
    """Put a function that starts out straight in place of a factor, or of a correction such as 1 + c*u."""
    genome, source, random = scratch.child, scratch.spare, scratch.machine.random
    function = grammar.bends[below(random, grammar.bend_count)]
    term = parent_of(genome, factor)
    if grammar.bend_count == 0:
        return
    copy_genome(genome, source)
    if chance(random, CHANCE.bend_factor):
        remove(genome, factor)
        keeps_power = chance(random, CHANCE.bend_keeps_exponent_outside)
        inner = add_bent_group(genome, term, function, source.genes[factor].value if keeps_power else 1.0, random)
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
    if group and chance(random, CHANCE.bend_replaces_group):
        remove(genome, group)
    power = random_sign(random) * (2.0 if chance(random, CHANCE.bend_squared) else 1.0)
    root = (
        0.5 if function == Op.SIN and chance(random, CHANCE.bend_sine_of_root) else 1.0
    )  # the series of sin(u)/u runs in u**2
    if chance(random, CHANCE.bend_divided_by_argument):
        _graft_factors(genome, host, source, term, -power * root)
    _graft_factors(genome, add_bent_group(genome, host, function, power, random), source, term, root)
