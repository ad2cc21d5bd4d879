"""The forms that the breeder writes in one step, since they are common in laws and hard to reach by small ones."""

from typing import NamedTuple

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import Random, random_sign, uniform
from gpstudio.search.auto.genome import GeneKind, Genome, add_child, add_variable
from gpstudio.search.auto.random_genes import (
    add_fresh_group,
    add_fresh_term,
    random_variable,
    use_natural_coefficient,
)
from gpstudio.search.auto.records import Grammar

_MOST_FREE_POWERS = 10


class Motifs(NamedTuple):
    """Each motif with its functions, which must be ticked. One that is listed twice is drawn twice as often."""

    gaussian: Op = Op.EXP  # exp(a*(b*x + c)**2)
    power_law: Op = Op.POW  # x**a * y**b * ...
    plain_function: tuple[Op, ...] = (Op.SIN, Op.COS, Op.EXP, Op.LOG, Op.SIN, Op.COS)  # sin(x) and the like
    growth_factor: tuple[Op, ...] = (Op.SIN, Op.COS, Op.COS, Op.SIN, Op.LOG)  # the same, offered to guided growth
    # exp(u) - 1, log(1 + u), sin(u) and others that are close to u while it is small:
    bend: tuple[Op, ...] = (Op.EXP, Op.LOG, Op.SIN, Op.TAN, Op.TANH, Op.ASIN, Op.ATAN, Op.SINH, Op.ERF)


MOTIFS = Motifs()


@kernel
def add_gaussian(genome: Genome, inner: int, grammar: Grammar, random: Random) -> None:
    """Turn a new group, whose one empty term is `inner`, into a peak."""
    variable = random_variable(genome, grammar, random)
    add_variable(genome, add_fresh_group(genome, inner, random), variable, 1.0)
    add_fresh_term(genome, inner + 1, random)
    if not genome.is_spoilt:
        genome.genes[inner - 1].function, genome.genes[inner + 1].value = MOTIFS.gaussian.value, 2.0


@kernel
def add_plain_function(genome: Genome, term: int, function: Op, grammar: Grammar, random: Random) -> None:
    """Multiply by a function of a variable in the user's units, which leaves no constant to guess."""
    inner = add_fresh_group(genome, term, random)
    add_variable(genome, inner, random_variable(genome, grammar, random), 1.0)
    genome.genes[inner - 1].function = function.value
    use_natural_coefficient(genome, inner, grammar, random_sign(random) if function == Op.EXP else 1.0)


@kernel
def add_free_powers(genome: Genome, term: int, grammar: Grammar, random: Random) -> None:
    """Multiply by nearly flat, fitted powers of the variables. The gradient then finds which belong, and how."""
    if not grammar.allows[MOTIFS.power_law.value]:
        return
    count = min(grammar.variable_count, _MOST_FREE_POWERS)
    for variable in range(count):
        chosen = variable if count == grammar.variable_count else random_variable(genome, grammar, random)
        if grammar.is_positive[chosen]:
            factor = add_variable(genome, term, chosen, 0.02 * (uniform(random) - 0.5))
            genome.genes[factor].is_free = True


@kernel
def add_bent_group(genome: Genome, term: int, function: int, power: float, random: Random) -> int:
    """Multiply by a power of sin(u), exp(u) - 1, log(1 + u) or the like, which start out as u. Returns u's term."""
    group = add_child(genome, term, GeneKind.GROUP, power)
    if function == Op.EXP:
        add_child(genome, group, GeneKind.TERM, -1.0)
        group = add_child(genome, add_child(genome, group, GeneKind.TERM, 1.0), GeneKind.GROUP, 1.0)
    elif function == Op.LOG:
        add_child(genome, group, GeneKind.TERM, 1.0)
    genome.genes[group].function = function
    return add_fresh_term(genome, group, random)
