"""Checking a genome against the user's constraints, and repairing what it lacks."""

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.randomness import Random, below, chance
from gpstudio.search.auto.complexity import bare_size, function_of_power
from gpstudio.search.auto.dimensional_analysis import balance, last_fault
from gpstudio.search.auto.genome import NOWHERE, GeneKind, Genome, add_variable, end_of, parent_of, pick
from gpstudio.search.auto.normal_form import normalise
from gpstudio.search.auto.parts import part_of
from gpstudio.search.auto.random_genes import add_fresh_term
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.rules import Rules
from gpstudio.search.auto.tuning import CHANCE

_LARGEST_WRITTEN_OUT = 300  # nodes; nested user functions can double in size at every level


@kernel
def missing_inputs(genome: Genome, rules: Rules, dropped: int) -> int:
    """A mask of the required inputs that it would lack without the gene `dropped` and those that pruning marked."""
    missing, index = rules.required, 1
    while index < genome.length:
        gene = genome.genes[index]
        if index == dropped or (gene.is_free if gene.kind == GeneKind.TERM else gene.value == 0):
            index = end_of(genome, index)
            continue
        if gene.kind == GeneKind.VARIABLE:
            missing &= ~rules.supplies[gene.variable]
        index += 1
    return missing


@kernel
def _add_missing_inputs(genome: Genome, grammar: Grammar, random: Random) -> None:
    missing, first = missing_inputs(genome, grammar.rules, NOWHERE), below(random, grammar.variable_count)
    for turn in range(grammar.variable_count if missing else 0):
        variable = (first + turn) % grammar.variable_count
        if missing & grammar.rules.supplies[variable] and not genome.is_spoilt:
            missing &= ~grammar.rules.supplies[variable]
            term = pick(genome, GeneKind.TERM, random)
            if chance(random, CHANCE.required_input_in_new_term):
                term = add_fresh_term(
                    genome, parent_of(genome, term) if chance(random, CHANCE.required_term_in_inner_sum) else 0, random
                )
            add_variable(genome, term, variable, 1.0)


@kernel
def _nests_wrongly(scratch: Scratch, genome: Genome, grammar: Grammar) -> bool:
    rules, forbidden = grammar.rules, scratch.forbidden
    for index in range(1, genome.length):
        gene = genome.genes[index]
        if gene.depth == 1:
            forbidden[index] = rules.part_forbids[part_of(genome, index, grammar)]
            continue
        forbidden[index] = forbidden[parent_of(genome, index)]
        if gene.kind == GeneKind.TERM:
            continue
        power = function_of_power(gene)
        inside = rules.consists_of[gene.function] if gene.kind == GeneKind.GROUP else 0
        if rules.consists_of[power] & forbidden[index] or inside & (forbidden[index] | rules.forbids[power]):
            return True
        forbidden[index] |= rules.forbids[power] | rules.forbids[gene.function]
        if gene.kind == GeneKind.VARIABLE and rules.variable_consists_of[gene.variable] & forbidden[index]:
            return True
    return False


@kernel
def settle(scratch: Scratch, genome: Genome, grammar: Grammar) -> bool:
    """Normalise the genome. Returns whether both the grammar and the constraints allow its form."""
    rules = grammar.rules
    if not normalise(scratch, genome, grammar):
        return False
    if not rules.are_set:
        return True
    genome.cost += bare_size(scratch, genome, grammar, rules.surcharges, 0)
    return not (
        _nests_wrongly(scratch, genome, grammar)
        or (rules.keeps_required and missing_inputs(genome, rules, NOWHERE) != 0)
        or (rules.axis_count > 0 and last_fault(scratch, genome, grammar) != NOWHERE)
        or bare_size(scratch, genome, grammar, rules.costs, 1) > _LARGEST_WRITTEN_OUT
    )


@kernel
def repair(scratch: Scratch, genome: Genome, grammar: Grammar) -> None:
    """Give a new child the inputs and the dimensions that it lacks. Few would have them by chance."""
    rules = grammar.rules
    if not ((rules.keeps_required or rules.axis_count > 0) and normalise(scratch, genome, grammar)):
        return
    if rules.keeps_required:
        _add_missing_inputs(genome, grammar, scratch.machine.random)
    if rules.axis_count > 0 and (not rules.keeps_required or normalise(scratch, genome, grammar)):
        balance(scratch, genome, grammar)
