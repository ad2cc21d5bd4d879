"""Random factors and terms for mutations to add."""

import math

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import Random, below, chance, random_sign, uniform
from gpstudio.search.auto.genome import BRACKETS, Gene, GeneKind, Genome, add_child, add_variable, pick
from gpstudio.search.auto.normal_form import natural_coefficient
from gpstudio.search.auto.records import Grammar
from gpstudio.search.auto.rules import FIRST_DEFINED

_MOST_FREE_POWERS = 10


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
    if grammar.variable_count > 6 and chance(random, 0.4):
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
def add_random_variables(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    if chance(random, 0.05):
        add_free_powers(genome, term, grammar, random)
    if chance(random, 0.5):
        add_variable(genome, term, random_variable(genome, grammar, random), 1.0)
    else:
        add_random_variable(genome, term, grammar, random)
    while grammar.variable_count > 1 and chance(random, 0.3):
        add_random_variable(genome, term, grammar, random)


@kernel
def add_free_powers(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    """Multiply by nearly flat, fitted powers of the variables. The gradient then finds which belong, and how."""
    if not grammar.allows[Op.POW.value]:
        return
    count = min(grammar.variable_count, _MOST_FREE_POWERS)
    for variable in range(count):
        chosen = variable if count == grammar.variable_count else random_variable(genome, grammar, random)
        if grammar.is_positive[chosen]:
            factor = add_variable(genome, term, chosen, 0.02 * (uniform(random) - 0.5))
            genome.genes[factor].is_free = True


@kernel
def use_natural_coefficient(genome: Genome, term: int, grammar: Grammar, multiple: float) -> None:
    """Set the coefficient to a plain multiple in the user's units, as with an angle in radians or x1 - x2."""
    multiple *= natural_coefficient(genome, term, grammar)
    if 1e-3 < abs(multiple) < 1e3:
        genome.genes[term].value, genome.genes[term].is_fresh = multiple, False


@kernel
def _widen_arguments(genome: Genome, group: int, grammar: Grammar, random: Random) -> None:
    """Nothing is known of what a user's function takes, so any argument may be a shift or a difference."""
    for argument in range(grammar.arities[genome.genes[group].function]):
        for turn in range((argument > 0) + chance(random, 0.7)):
            term = add_fresh_term(genome, group, random)
            genome.genes[term].argument = argument
            if chance(random, 0.9 if argument and not turn else 0.5):
                add_variable(genome, term, random_variable(genome, grammar, random), 1.0)


@kernel
def choose_function(genome: Genome, group: int, grammar: Grammar, random: Random) -> None:
    """Give a group a random function and power, and the further terms that they need to mean something."""
    gene = genome.genes[group]
    function = grammar.functions[below(random, grammar.function_count)]
    gene.function, gene.value, gene.is_free, gene.is_fresh = function, 1.0, False, False
    if function == BRACKETS or chance(random, 0.25):
        set_random_exponent(gene, grammar, random)
    if Op.SIN <= function <= Op.TAN and chance(random, 0.5):
        use_natural_coefficient(genome, group + 1, grammar, 2.0 ** (below(random, 4) // 2 * random_sign(random)))
    elif function >= FIRST_DEFINED:
        _widen_arguments(genome, group, grammar, random)
        return
    elif function != Op.EXP and chance(random, 0.7):
        add_fresh_term(genome, group, random)
    elif function == BRACKETS:
        add_random_variables(genome, add_fresh_term(genome, group, random), grammar, random)
    for argument in range(1, grammar.arities[function]):
        term = add_fresh_term(genome, group, random)
        genome.genes[term].argument = argument
        if function == Op.POW or chance(random, 0.5):
            add_random_variables(genome, term, grammar, random)


@kernel
def _add_group(genome: Genome, term: int, random: Random) -> int:
    """A group of one empty term, whose position is returned."""
    return add_fresh_term(genome, add_child(genome, term, GeneKind.GROUP, 1.0), random)


@kernel
def add_random_group(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    inner = _add_group(genome, term, random)
    if grammar.allows[Op.EXP.value] and chance(random, 0.05):
        # A peak is far from anything simpler, so it is not left to be found step by step.
        variable = random_variable(genome, grammar, random)
        add_variable(genome, _add_group(genome, inner, random), variable, 1.0)
        add_fresh_term(genome, inner + 1, random)
        if not genome.is_spoilt:
            genome.genes[term + 1].function, genome.genes[inner + 1].value = Op.EXP.value, 2.0
        return
    if chance(random, 0.3):
        add_random_variables(genome, _add_group(genome, inner, random), grammar, random)
        if genome.is_spoilt:
            return
        choose_function(genome, inner + 1, grammar, random)
    else:
        add_random_variables(genome, inner, grammar, random)
    if not genome.is_spoilt:
        choose_function(genome, term + 1, grammar, random)


@kernel
def add_random_factor(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    function = (Op.SIN, Op.COS, Op.EXP, Op.LOG, Op.SIN, Op.COS)[below(random, 6)]
    if grammar.allows[function.value] and chance(random, 0.2):
        # A function of a variable as it stands, with no constant to guess.
        inner = _add_group(genome, term, random)
        add_variable(genome, inner, random_variable(genome, grammar, random), 1.0)
        genome.genes[inner - 1].function = function.value
        use_natural_coefficient(genome, inner, grammar, random_sign(random) if function == Op.EXP else 1.0)
    elif chance(random, 0.4):
        add_random_variable(genome, term, grammar, random)
    else:
        add_random_group(genome, term, grammar, random)
