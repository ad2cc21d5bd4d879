"""The normal form, in which equivalent genomes are written alike, and the cost that measures their complexity."""

import math

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import combined, scrambled
from gpstudio.search.auto.genome import (
    BRACKETS,
    GeneKind,
    Genome,
    child_count,
    copy_genome,
    dissolve_pair,
    end_of,
    graft,
    parent_of,
    remove,
)
from gpstudio.search.auto.parts import assign_parts, fill_empty_parts
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.rules import EXPONENT_STEPS
from gpstudio.search.auto.traits import is_periodic

LARGEST_EXPONENT = 24.0

# Costs follow the nodes that a gene will print as, with a surcharge for each number that has to be fitted.
TERM_COST = 3
PLAIN_TERM_COST = 1
VARIABLE_COST = 2
FUNCTION_COST = 2
FREE_EXPONENT_COST = 4
NESTING_COST = 2


@kernel
def exponent_is_allowed(grammar: Grammar, exponent: float) -> bool:
    if not abs(exponent) <= LARGEST_EXPONENT:
        return False
    if grammar.allows[Op.POW.value]:
        return True
    steps = exponent * 2 if grammar.allows[Op.SQRT.value] else exponent
    return steps == np.rint(steps) and (exponent >= 0 or grammar.allows[Op.DIV.value])


@kernel
def fingerprint(scratch: Scratch, genome: Genome, with_fitted_values: bool) -> np.uint64:
    """Hash the genome. Each gene's hash, without its own value, is left in `scratch.fingerprints`."""
    pending = scratch.hashes_by_depth
    for depth in range(genome.length + 1):
        pending[depth] = 0
    for index in range(genome.length - 1, -1, -1):
        gene = genome.genes[index]
        identity = gene.kind + (gene.function << 8) + (gene.argument << 16) + (gene.variable << 24)
        scratch.fingerprints[index] = own = combined(pending[gene.depth + 1], identity)
        if with_fitted_values or gene.is_plain or not (gene.is_free or gene.kind == GeneKind.TERM):
            own = scrambled(own ^ np.float64(gene.value).view(np.uint64))
        pending[gene.depth + 1] = 0
        pending[gene.depth] += own  # addition ignores the order of siblings
    return pending[0]


@kernel
def _tidy_group(genome: Genome, grammar: Grammar, index: int) -> bool:
    group, end = genome.genes[index], end_of(genome, index)
    terms = child_count(genome, index)
    if terms == end - index - 1:  # it holds no variable
        remove(genome, index)
        return True
    arguments = 0
    term = index + 1
    while term < end:
        if genome.genes[term].argument >= grammar.arities[group.function]:
            genome.genes[term].argument = 0
        if group.function == Op.EXP:
            genome.genes[term].value *= group.value
            if end_of(genome, term) == term + 1 and group.value == 1:  # the coefficient outside covers it
                remove(genome, term)
                return True
        arguments |= 1 << genome.genes[term].argument
        term = end_of(genome, term)
    if arguments != (1 << grammar.arities[group.function]) - 1:
        genome.is_spoilt = True
    if group.function == Op.EXP and (group.value != 1 or group.is_free):
        group.value, group.is_free, group.is_fresh = 1.0, False, False
        return True
    if group.function != BRACKETS:
        return False
    outer = parent_of(genome, index)
    is_whole_power = not group.is_free and group.value == np.rint(group.value)
    if terms == 1 and (is_whole_power or (end == index + 3 and genome.genes[index + 2].value == 1)):
        genome.genes[outer].value *= abs(genome.genes[index + 1].value) ** group.value
        if genome.genes[index + 1].value < 0 and group.value % 2 == 1:
            genome.genes[outer].value *= -1
        factor = index + 2
        while factor < end:
            genome.genes[factor].value *= group.value
            genome.genes[factor].is_free |= group.is_free
            factor = end_of(genome, factor)
        dissolve_pair(genome, index)
        return True
    if is_whole_power and group.value == 1 and child_count(genome, outer) == 1:
        term = index + 1
        while term < end:
            genome.genes[term].value *= genome.genes[outer].value
            genome.genes[term].argument = genome.genes[outer].argument
            term = end_of(genome, term)
        dissolve_pair(genome, outer)
        return True
    return False


@kernel
def _merge_with_sibling(scratch: Scratch, genome: Genome, index: int) -> bool:
    """Add up like terms, the exponents of like factors, and the arguments of exponentials."""
    gene = genome.genes[index]
    other = end_of(genome, index)
    while other < genome.length and genome.genes[other].depth == gene.depth:
        twin = genome.genes[other]
        if scratch.fingerprints[other] == scratch.fingerprints[index]:
            gene.value += twin.value
            gene.is_free |= twin.is_free
            gene.is_fresh |= twin.is_fresh
            remove(genome, other)
            return True
        if gene.function == twin.function == Op.EXP and gene.value == twin.value == 1:
            copy_genome(genome, scratch.spare)
            remove(genome, other)
            term = other + 1
            while term < end_of(scratch.spare, other):
                graft(genome, index, scratch.spare, term)
                term = end_of(scratch.spare, term)
            return True
        other = end_of(genome, other)
    return False


@kernel
def _rewrite_once(scratch: Scratch, genome: Genome, grammar: Grammar) -> bool:
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        if gene.kind != GeneKind.TERM and gene.value == 0:
            remove(genome, index)
            return True
        if gene.kind == GeneKind.GROUP and _tidy_group(genome, grammar, index):
            return True
    fingerprint(scratch, genome, True)
    for index in range(genome.length - 1, 0, -1):  # noqa: SIM110 (kernels cannot use generators)
        if _merge_with_sibling(scratch, genome, index):
            return True
    return False


@kernel
def has_spare_scale(genome: Genome, group: int) -> bool:
    """Whether scaling a group's sum only repeats a number outside: its coefficient, or a constant beside a log."""
    gene, term = genome.genes[group], parent_of(genome, group)
    if gene.function != Op.LOG or gene.value != 1 or gene.is_free or child_count(genome, term) > 1:
        return gene.function == BRACKETS or gene.function == Op.HINGE
    outer = parent_of(genome, term)
    sibling = outer + 1
    while sibling < end_of(genome, outer):
        if end_of(genome, sibling) == sibling + 1 and genome.genes[sibling].argument == genome.genes[term].argument:
            return True
        sibling = end_of(genome, sibling)
    return False


@kernel
def natural_coefficient(genome: Genome, term: int, grammar: Grammar) -> float:
    """The coefficient that is one in the user's units, or NaN unless the term is fixed powers of variables."""
    natural = 1.0 if end_of(genome, term) > term + 1 else math.nan
    for factor in range(term + 1, end_of(genome, term)):
        gene = genome.genes[factor]
        natural *= (
            grammar.scales[gene.variable] ** gene.value
            if gene.kind == GeneKind.VARIABLE and not gene.is_free
            else math.nan
        )
    return natural


@kernel
def nearest_plain_coefficient(genome: Genome, term: int, grammar: Grammar) -> float:
    """A half, one or two in the user's units, for a term of a wave or an exponential. NaN for any other."""
    function = genome.genes[parent_of(genome, term)].function
    if not (function == Op.EXP or is_periodic(function)):
        return math.nan
    natural = natural_coefficient(genome, term, grammar)
    multiple = genome.genes[term].value / natural
    return math.copysign(natural * (0.5 if abs(multiple) < 0.7 else 1.0 if abs(multiple) < 1.4 else 2.0), multiple)


@kernel
def _cost_of(genome: Genome, index: int) -> int:
    gene = genome.genes[index]
    if gene.kind == GeneKind.TERM:
        return PLAIN_TERM_COST if gene.is_plain else TERM_COST
    if gene.is_free:
        power_cost = FREE_EXPONENT_COST
    else:
        power_cost = 0 if abs(gene.value) == 1 else 1 if abs(gene.value) in (0.5, 2.0) else 2 + (abs(gene.value) > 6)
    if gene.kind == GeneKind.VARIABLE:
        return VARIABLE_COST + power_cost
    cost = FUNCTION_COST + power_cost - (TERM_COST if has_spare_scale(genome, index) else 0)
    # Functions of functions can mimic any curve, and are rare in laws.
    outer = index
    while outer and gene.function != BRACKETS:
        outer = parent_of(genome, outer)
        cost += NESTING_COST * (genome.genes[outer].function != BRACKETS)
    return cost


@kernel
def normalise(scratch: Scratch, genome: Genome, grammar: Grammar) -> bool:
    """Bring the genome to normal form, and set its shape, family and cost. Returns whether the grammar allows it."""
    if grammar.part_count > 1 and not genome.is_spoilt:
        assign_parts(genome, grammar)
    while not genome.is_spoilt and _rewrite_once(scratch, genome, grammar):
        pass
    if grammar.needs_every_part and not genome.is_spoilt:
        fill_empty_parts(genome, grammar)
    if genome.is_spoilt or genome.length == 1:
        return False
    genome.cost = genome.family = 0
    for index in range(1, genome.length):
        gene = genome.genes[index]
        if gene.depth == 1 and grammar.part_count == 1:
            gene.argument = 0
        if gene.kind != GeneKind.TERM:
            if not exponent_is_allowed(grammar, gene.value):
                return False
            steps = gene.value * EXPONENT_STEPS
            if grammar.rules.axis_count and not gene.is_free and abs(steps - np.rint(steps)) < 1e-9:
                gene.value = np.rint(steps) / EXPONENT_STEPS
            else:
                gene.is_free |= gene.value % 0.5 != 0  # an edit has carried over part of a fitted exponent
        gene.is_plain = (
            gene.kind == GeneKind.TERM
            and not gene.is_fresh
            and (abs(gene.value - nearest_plain_coefficient(genome, index, grammar)) < 1e-14 * abs(gene.value))
        )
        genome.cost += _cost_of(genome, index)
        if gene.kind == GeneKind.GROUP:
            is_denominator = gene.function == BRACKETS and gene.value < 0
            genome.family |= 1 << (
                Op.DIV.value if is_denominator else Op.SIN.value if gene.function == Op.COS else gene.function
            )
    genome.shape = fingerprint(scratch, genome, False)
    return True
