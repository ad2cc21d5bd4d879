"""Subtree crossover between genomes."""

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.randomness import below, chance
from gpstudio.search.auto.genome import NOWHERE, GeneKind, Genome, end_of, graft, parent_of, pick, pick_child, remove
from gpstudio.search.auto.mutation import redraw
from gpstudio.search.auto.random_genes import set_random_exponent
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.tuning import CHANCE


@kernel
def crossover(scratch: Scratch, grammar: Grammar, donor: Genome) -> None:
    """Bring a term or factor of the donor into the child, beside its own or in place of one."""
    genome, random = scratch.child, scratch.machine.random
    term = pick(genome, GeneKind.TERM, random)
    group = pick(donor, GeneKind.GROUP, random)
    if group and chance(random, CHANCE.donate_group):
        replaced = pick_child(genome, term, random) if chance(random, CHANCE.group_replaces_factor) else NOWHERE
        if replaced != NOWHERE:
            remove(genome, replaced)
        part = graft(genome, term, donor, group)
        if chance(random, CHANCE.donated_group_new_exponent):
            set_random_exponent(genome.genes[part], grammar, random)
    else:
        group, argument = parent_of(genome, term), genome.genes[term].argument
        if chance(random, CHANCE.term_replaces_term):
            remove(genome, term)
        part = graft(genome, group, donor, pick(donor, GeneKind.TERM, random))
        genome.genes[part].argument, genome.genes[part].is_fresh = argument, True
    # Laws repeat a part with other constants (two peaks) or other variables (the sides of a right triangle).
    if chance(random, CHANCE.redraw_donated_constants):
        redraw(genome, part)
    if chance(random, CHANCE.rename_donated_variables):
        for inside in range(part, end_of(genome, part)):
            if genome.genes[inside].kind == GeneKind.VARIABLE and chance(random, CHANCE.rename_each_variable):
                genome.genes[inside].variable = below(random, grammar.variable_count)
