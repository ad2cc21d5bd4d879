"""Single random genes: terms, variables and exponents."""

import math

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.randomness import Random, below, chance, random_sign, uniform
from gpstudio.search.auto.genome import Gene, GeneKind, Genome, add_child, add_variable, pick
from gpstudio.search.auto.normal_form import natural_coefficient
from gpstudio.search.auto.records import Grammar
from gpstudio.search.auto.tuning import CHANCE


@kernel
def add_fresh_term(genome: Genome, group: int, random: Random) -> int:
    term = add_child(genome, group, GeneKind.TERM, random_sign(random) * (0.5 + uniform(random)))
    genome.genes[term].is_fresh = True
    return term


@kernel
def set_random_exponent(gene: Gene, grammar: Grammar, random: Random) -> None:
    exponent = grammar.exponents[below(random, grammar.exponent_count)]
    gene.is_free = gene.is_fresh = math.isnan(exponent)
    gene.value = random_sign(random) * (0.5 + uniform(random)) if gene.is_free else exponent


@kernel
def random_variable(genome: Genome, grammar: Grammar, random: Random) -> int:
    """Among many columns, those already in use are the likelier to matter."""
    if grammar.variable_count > 6 and chance(random, CHANCE.reuse_variable):
        used = pick(genome, GeneKind.VARIABLE, random)
        if used > 0:
            return genome.genes[used].variable
    return below(random, grammar.variable_count)


@kernel
def add_random_variable(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    variable = random_variable(genome, grammar, random)
    gene = genome.genes[add_variable(genome, term, variable, 1.0)]
    set_random_exponent(gene, grammar, random)
    if not grammar.is_positive[variable] and gene.value != np.rint(gene.value):
        gene.value, gene.is_free, gene.is_fresh = 1.0 + below(random, 2), False, False


@kernel
def use_natural_coefficient(genome: Genome, term: int, grammar: Grammar, multiple: float) -> None:
    """Set the coefficient to a plain multiple in the user's units, as with an angle in radians or x1 - x2."""
    multiple *= natural_coefficient(genome, term, grammar)
    if 1e-3 < abs(multiple) < 1e3:
        genome.genes[term].value, genome.genes[term].is_fresh = multiple, False


@kernel
def add_fresh_group(genome: Genome, term: int, random: Random) -> int:
    """A group of one empty term, whose position is returned."""
    return add_fresh_term(genome, add_child(genome, term, GeneKind.GROUP, 1.0), random)
