"""Random factors and functions for mutations to add."""

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import Random, below, chance, random_sign
from gpstudio.search.auto.genome import BRACKETS, Genome, add_variable
from gpstudio.search.auto.motifs import MOTIFS, add_free_powers, add_gaussian, add_plain_function
from gpstudio.search.auto.random_genes import (
    add_fresh_group,
    add_fresh_term,
    add_random_variable,
    random_variable,
    set_random_exponent,
    use_natural_coefficient,
)
from gpstudio.search.auto.records import Grammar
from gpstudio.search.auto.traits import is_periodic, is_user_function
from gpstudio.search.auto.tuning import CHANCE


@kernel
def add_random_variables(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    if chance(random, CHANCE.variables_with_power_law):
        add_free_powers(genome, term, grammar, random)
    if chance(random, CHANCE.first_variable_plain):
        add_variable(genome, term, random_variable(genome, grammar, random), 1.0)
    else:
        add_random_variable(genome, term, grammar, random)
    while grammar.variable_count > 1 and chance(random, CHANCE.one_more_variable):
        add_random_variable(genome, term, grammar, random)


@kernel
def _widen_arguments(genome: Genome, group: int, grammar: Grammar, random: Random) -> None:
    """Nothing is known of what a user's function takes, so any argument may be a shift or a difference."""
    for argument in range(grammar.arities[genome.genes[group].function]):
        for turn in range((argument > 0) + chance(random, CHANCE.extra_term_in_argument)):
            term = add_fresh_term(genome, group, random)
            genome.genes[term].argument = argument
            if chance(random, CHANCE.variable_leads_argument if argument and not turn else CHANCE.variable_in_argument):
                add_variable(genome, term, random_variable(genome, grammar, random), 1.0)


@kernel
def choose_function(genome: Genome, group: int, grammar: Grammar, random: Random) -> None:
    """Give a group a random function and power, and the further terms that they need to mean something."""
    gene = genome.genes[group]
    function = grammar.functions[below(random, grammar.function_count)]
    gene.function, gene.value, gene.is_free, gene.is_fresh = function, 1.0, False, False
    if function == BRACKETS or chance(random, CHANCE.function_gets_exponent):
        set_random_exponent(gene, grammar, random)
    if is_periodic(function) and chance(random, CHANCE.natural_frequency):
        use_natural_coefficient(genome, group + 1, grammar, 2.0 ** (below(random, 4) // 2 * random_sign(random)))
    elif is_user_function(function):
        _widen_arguments(genome, group, grammar, random)
        return
    elif function != Op.EXP and chance(random, CHANCE.function_gets_offset):
        add_fresh_term(genome, group, random)
    elif function == BRACKETS:
        add_random_variables(genome, add_fresh_term(genome, group, random), grammar, random)
    for argument in range(1, grammar.arities[function]):
        term = add_fresh_term(genome, group, random)
        genome.genes[term].argument = argument
        if function == Op.POW or chance(random, CHANCE.later_argument_has_variables):
            add_random_variables(genome, term, grammar, random)


@kernel
def add_random_group(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    inner = add_fresh_group(genome, term, random)
    if grammar.allows[MOTIFS.gaussian.value] and chance(random, CHANCE.gaussian):
        add_gaussian(genome, inner, grammar, random)
        return
    if chance(random, CHANCE.nested_group):
        add_random_variables(genome, add_fresh_group(genome, inner, random), grammar, random)
        if genome.is_spoilt:
            return
        choose_function(genome, inner + 1, grammar, random)
    else:
        add_random_variables(genome, inner, grammar, random)
    if not genome.is_spoilt:
        choose_function(genome, term + 1, grammar, random)


@kernel
def add_random_factor(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    function = MOTIFS.plain_function[below(random, len(MOTIFS.plain_function))]
    if grammar.allows[function.value] and chance(random, CHANCE.plain_function):
        add_plain_function(genome, term, function, grammar, random)
    elif chance(random, CHANCE.factor_is_variable):
        add_random_variable(genome, term, grammar, random)
    else:
        add_random_group(genome, term, grammar, random)
