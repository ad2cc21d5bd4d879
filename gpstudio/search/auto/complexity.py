"""The size and the count of numbers that a genome will have once it is tidied. Both err on the low side."""

import math

from gpstudio.arrays import IntArray
from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op
from gpstudio.search.auto.genome import BRACKETS, Gene, GeneKind, Genome, child_count, end_of, parent_of
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.rules import FIRST_DEFINED, Rules
from gpstudio.search.auto.traits import is_user_function

_MOST_SPELLINGS = 24
_WIDEST_TOLERANCE = 0.3


@kernel
def function_of_power(factor: Gene) -> int:
    """The function that a factor's exponent is written with, or BRACKETS if it needs none."""
    size = abs(factor.value)
    if factor.is_free or not (size == 0.5 or size == 1 or size == 2):
        return Op.POW.value
    return BRACKETS if size == 1 else Op.SQRT.value if size == 0.5 else Op.SQUARE.value


@kernel
def _numerator_factors(genome: Genome, term: int) -> int:
    count = 0
    for index in range(term + 1, end_of(genome, term)):
        factor = genome.genes[index]
        count += factor.depth == genome.genes[term].depth + 1 and (factor.is_free or factor.value > 0)
    return count


@kernel
def _term_size(genome: Genome, term: int, costs: IntArray, leaf: int) -> int:
    above = _numerator_factors(genome, term)
    below = child_count(genome, term) - above
    size = (max(above - 1, 0) + max(below - 1, 0)) * costs[Op.MUL.value] + (below > 0) * costs[Op.DIV.value]
    has_root = False  # roots share one sign
    factor = term + 1
    while factor < end_of(genome, term):
        power = function_of_power(genome.genes[factor])
        has_root |= power == Op.SQRT
        size += 0 if power == Op.SQRT else costs[power] + leaf * (power == Op.POW)
        factor = end_of(genome, factor)
    return size + has_root * costs[Op.SQRT.value] + leaf * (above == 0)


@kernel
def bare_size(scratch: Scratch, genome: Genome, grammar: Grammar, costs: IntArray, leaf: int) -> int:
    """The size without coefficients. Each leaf costs `leaf`; if that is 0, a repeated argument counts only once."""
    size, repeats = 0, scratch.repeats
    for index in range(genome.length):
        gene = genome.genes[index]
        repeats[index] = 1
        if index:
            parent = parent_of(genome, index)
            function, times = genome.genes[parent].function, 1
            if leaf and is_user_function(function):
                times = grammar.rules.repeats[function - FIRST_DEFINED, gene.argument]
            repeats[index] = min(repeats[parent] * times, 1 << 20)
        if gene.kind == GeneKind.GROUP:
            sums = grammar.arities[gene.function] if index else grammar.part_count
            own = max(child_count(genome, index) - sums, 0) * min(costs[Op.ADD.value], costs[Op.SUB.value])
            size += repeats[index] * (own + costs[gene.function])
        else:
            size += repeats[index] * (_term_size(genome, index, costs, leaf) if gene.kind == GeneKind.TERM else leaf)
    return size


@kernel
def _is_plain(rules: Rules, size: float, tolerance: float) -> bool:
    for index in range(rules.plain_size_count):  # noqa: SIM110 (kernels cannot use generators)
        if abs(size / rules.plain_sizes[index] - 1) <= tolerance:
            return True
    return False


@kernel
def _written(scratch: Scratch, genome: Genome, grammar: Grammar, spelling: int, tolerance: float) -> tuple[int, int]:
    """How many numbers have to be written, and the size that they add. -1 if there is no such spelling.

    Brackets can be scaled to rid any one of their terms of its coefficient. The digits of `spelling` say which.
    """
    rules, sizes = grammar.rules, scratch.sizes
    numbers = added = 0
    for index in range(genome.length - 1, -1, -1):
        gene = genome.genes[index]
        end = end_of(genome, index)
        numbers += gene.is_free
        if gene.kind == GeneKind.VARIABLE:
            sizes[index] = grammar.scales[gene.variable] ** -gene.value
        elif gene.kind == GeneKind.TERM:
            sizes[index] = abs(gene.value) * (rules.output_scales[gene.argument] if gene.depth == 1 else 1.0)
            factor = index + 1
            while factor < end:
                sizes[index] *= sizes[factor]
                factor = end_of(genome, factor)
        else:
            scale, term = 1.0, index + 1
            if index and gene.function == BRACKETS:
                terms = child_count(genome, index)
                for _ in range(spelling % terms):
                    term = end_of(genome, term)
                scale, spelling, term = sizes[term], spelling // terms, index + 1
            sizes[index] = scale**gene.value
            while term < end:
                if not (math.isnan(sizes[term]) or _is_plain(rules, sizes[term] / scale, tolerance)):
                    numbers += 1
                    added += 2 * scratch.repeats[term] * (_numerator_factors(genome, term) > 0)
                term = end_of(genome, term)
    return (-1, -1) if spelling else (numbers, added)


@kernel
def excess(scratch: Scratch, genome: Genome, grammar: Grammar, loss: float) -> int:
    """How many numbers a fitted genome would have to lose to be within the limits, at two nodes a number."""
    rules = grammar.rules
    room = rules.max_size - bare_size(scratch, genome, grammar, rules.costs, 1)
    tolerance = min(1e-6 + 3 * math.sqrt(loss), _WIDEST_TOLERANCE)
    least = 1 << 30
    for spelling in range(_MOST_SPELLINGS):
        numbers, added = _written(scratch, genome, grammar, spelling, tolerance)
        if numbers < 0 or least <= 0:
            break
        least = min(least, max(numbers - rules.max_numbers, (added - room + 1) // 2))
    return least
