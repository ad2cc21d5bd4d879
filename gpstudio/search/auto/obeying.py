"""Keeping a genome's form within the user's constraints."""

from gpstudio.kernels.compilation import Record, kernel
from gpstudio.kernels.randomness import below, chance
from gpstudio.search.auto.balancing import balance, last_fault
from gpstudio.search.auto.counting import bare_size, function_of_power
from gpstudio.search.auto.genome import NOWHERE, Kind, add_variable, end_of, parent_of, pick
from gpstudio.search.auto.normal_form import normalise
from gpstudio.search.auto.parts import part_of
from gpstudio.search.auto.random_parts import add_fresh_term

_LARGEST_WRITTEN_OUT = 300  # the user's functions, inside each other, double in size at every level


@kernel
def missing_inputs(genome: Record, rules: Record, dropped: int) -> int:
    """The required ones that it lacks without the gene `dropped`, and without those that pruning has marked."""
    missing, index = rules.required, 1
    while index < genome.length:
        gene = genome.genes[index]
        if index == dropped or (gene.is_free if gene.kind == Kind.TERM else gene.value == 0):
            index = end_of(genome, index)
            continue
        if gene.kind == Kind.VARIABLE:
            missing &= ~rules.supplies[gene.variable]
        index += 1
    return missing


@kernel
def _add_missing_inputs(genome: Record, grammar: Record, random: Record) -> None:
    missing, first = missing_inputs(genome, grammar.rules, NOWHERE), below(random, grammar.variable_count)
    for turn in range(grammar.variable_count if missing else 0):
        variable = (first + turn) % grammar.variable_count
        if missing & grammar.rules.supplies[variable] and not genome.is_spoilt:
            missing &= ~grammar.rules.supplies[variable]
            term = pick(genome, Kind.TERM, random)
            if chance(random, 0.5):
                term = add_fresh_term(genome, parent_of(genome, term) if chance(random, 0.5) else 0, random)
            add_variable(genome, term, variable, 1.0)


@kernel
def _nests_wrongly(workshop: Record, genome: Record, grammar: Record) -> bool:
    rules, forbidden = grammar.rules, workshop.forbidden
    for index in range(1, genome.length):
        gene = genome.genes[index]
        if gene.depth == 1:
            forbidden[index] = rules.part_forbids[part_of(genome, index, grammar)]
            continue
        forbidden[index] = forbidden[parent_of(genome, index)]
        if gene.kind == Kind.TERM:
            continue
        power = function_of_power(gene)
        inside = rules.consists_of[gene.function] if gene.kind == Kind.GROUP else 0
        if rules.consists_of[power] & forbidden[index] or inside & (forbidden[index] | rules.forbids[power]):
            return True
        forbidden[index] |= rules.forbids[power] | rules.forbids[gene.function]
        if gene.kind == Kind.VARIABLE and rules.variable_consists_of[gene.variable] & forbidden[index]:
            return True
    return False


@kernel
def settle(workshop: Record, genome: Record, grammar: Record) -> bool:
    """Normalise the genome. Returns whether both the grammar and the constraints allow its form."""
    rules = grammar.rules
    if not normalise(workshop, genome, grammar):
        return False
    if not rules.are_set:
        return True
    genome.cost += bare_size(workshop, genome, grammar, rules.surcharges, 0)
    return not (
        _nests_wrongly(workshop, genome, grammar)
        or (rules.keeps_required and missing_inputs(genome, rules, NOWHERE) != 0)
        or (rules.axis_count > 0 and last_fault(workshop, genome, grammar) != NOWHERE)
        or bare_size(workshop, genome, grammar, rules.costs, 1) > _LARGEST_WRITTEN_OUT
    )


@kernel
def mend(workshop: Record, genome: Record, grammar: Record) -> None:
    """Give a new child the inputs and the dimensions that it lacks. Few would have them by chance."""
    rules = grammar.rules
    if not ((rules.keeps_required or rules.axis_count > 0) and normalise(workshop, genome, grammar)):
        return
    if rules.keeps_required:
        _add_missing_inputs(genome, grammar, workshop.machine.random)
    if rules.axis_count > 0 and (not rules.keeps_required or normalise(workshop, genome, grammar)):
        balance(workshop, genome, grammar)
