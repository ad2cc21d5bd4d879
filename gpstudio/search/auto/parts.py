"""One genome for several unknown functions: each outermost term's `argument` says which one it belongs to."""

from gpstudio.kernels.compilation import kernel
from gpstudio.search.auto.genome import NOWHERE, GeneKind, Genome, add_child, end_of, parent_of
from gpstudio.search.auto.records import Grammar


@kernel
def assign_parts(genome: Genome, grammar: Grammar) -> None:
    """A term belongs to the part that takes its oldest variable. Variables of other parts are exchanged for its own."""
    term = 1
    while term < genome.length:
        part, end = NOWHERE, end_of(genome, term)
        for index in range(end - 1, term, -1):
            gene = genome.genes[index]
            if gene.kind != GeneKind.VARIABLE:
                continue
            if part == NOWHERE:
                part = 0
                while gene.variable >= grammar.part_starts[part + 1]:
                    part += 1
            gene.variable = variable_of_part(grammar, part, gene.variable)
        genome.genes[term].argument = genome.genes[term].argument % grammar.part_count if part == NOWHERE else part
        term = end


@kernel
def variable_of_part(grammar: Grammar, part: int, variable: int) -> int:
    """The variable itself if the part takes it, and else one that it does."""
    first = grammar.part_starts[part]
    return first + (variable - first) % (grammar.part_starts[part + 1] - first)


@kernel
def part_of(genome: Genome, index: int, grammar: Grammar) -> int:
    while genome.genes[index].depth > 1:
        index = parent_of(genome, index)
    return genome.genes[index].argument % grammar.part_count


@kernel
def fill_empty_parts(genome: Genome, grammar: Grammar) -> None:
    """Give each a constant, since in a product a part that is zero would hide all others."""
    filled = 0
    for index in range(1, genome.length):
        if genome.genes[index].depth == 1:
            filled |= 1 << genome.genes[index].argument
    for part in range(grammar.part_count):
        if not filled & (1 << part):
            term = genome.genes[add_child(genome, 0, GeneKind.TERM, 1.0)]
            term.argument, term.is_fresh = part, True
