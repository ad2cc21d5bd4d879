"""A formula as a sum of products, and the edits that everything else is made of.

A group applies a function to a sum of terms and raises it to a power. A term is a coefficient times factors, and a
factor is a power of a variable or another group. A term with no factors is a constant. Gene 0 is the outermost group.

Genes lie parents first, and each knows only its depth, so an edit never has to repair the genes above it. New genes go
straight after their parent, which keeps the positions of the parent and of all before it.
"""

from enum import IntEnum

import numpy as np

from gpstudio.kernels.compilation import Record, kernel, struct
from gpstudio.kernels.frames import MAX_CONSTANTS
from gpstudio.kernels.machine import Op
from gpstudio.kernels.randomness import Random, below

MAX_GENES = 72
SPARE_GENES = 4  # they let the rest of a spoilt edit run on without leaving the array
NOWHERE = -1
BRACKETS = Op.COLUMN.value  # the function of a group that is just its sum


class GeneKind(IntEnum):
    TERM = 1
    VARIABLE = 2
    GROUP = 4
    FACTOR = VARIABLE | GROUP


GENE = struct(
    kind=np.uint8,
    depth=np.uint8,
    function=np.uint8,  # of a group
    argument=np.uint8,  # which of its group's arguments a term adds to; see also `parts`
    variable=np.uint16,
    is_free=np.bool_,  # a factor's exponent is fitted
    is_plain=np.bool_,  # a term's coefficient is not: in the user's units it is a plain number, as in sin(x)
    is_fresh=np.bool_,  # the value is a guess, for differential evolution to replace
    value=np.float64,  # a term's coefficient or a factor's exponent
)
Gene = Record

GENOME = struct(
    length=np.int64,
    is_spoilt=np.bool_,  # an edit did not fit
    cost=np.int64,
    shape=np.uint64,  # a hash of the form, whatever the fitted values and the order of terms and factors
    family=np.int64,  # a bit for each kind of group in it
    screening_loss=np.float64,
    loss=np.float64,
    genes=(GENE, (MAX_GENES,)),
    constant_count=np.int64,  # of the frame's own constants; none until they have been fitted
    constants=(np.float64, (MAX_CONSTANTS,)),
)
Genome = Record


@kernel
def end_of(genome: Genome, index: int) -> int:
    """The position after the gene's last descendant, which is that of its next sibling if it has one."""
    end = index + 1
    while end < genome.length and genome.genes[end].depth > genome.genes[index].depth:
        end += 1
    return end


@kernel
def parent_of(genome: Genome, index: int) -> int:
    parent = index - 1
    while genome.genes[parent].depth >= genome.genes[index].depth:
        parent -= 1
    return parent


@kernel
def child_count(genome: Genome, index: int) -> int:
    count = 0
    for below_it in range(index + 1, end_of(genome, index)):
        count += genome.genes[below_it].depth == genome.genes[index].depth + 1
    return count


@kernel
def pick(genome: Genome, kind: GeneKind, random: Random) -> int:
    """A random gene of a kind, or NOWHERE. The outermost group is a group, but not a factor."""
    first = 1 if kind == GeneKind.FACTOR else 0
    count = 0
    for index in range(first, genome.length):
        count += genome.genes[index].kind & kind.value != 0
    remaining = below(random, count)
    for index in range(first, genome.length):
        if genome.genes[index].kind & kind.value:
            if remaining == 0:
                return index
            remaining -= 1
    return NOWHERE


@kernel
def pick_child(genome: Genome, parent: int, random: Random) -> int:
    count = child_count(genome, parent)
    child = parent + 1
    for _ in range(below(random, count)):
        child = end_of(genome, child)
    return child if count else NOWHERE


@kernel
def copy_genome(source: Genome, target: Genome) -> None:
    target.length, target.is_spoilt, target.cost, target.shape = source.length, False, source.cost, source.shape
    target.family, target.screening_loss, target.loss = source.family, source.screening_loss, source.loss
    for index in range(source.length):
        target.genes[index] = source.genes[index]
    target.constant_count = source.constant_count
    for index in range(source.constant_count):
        target.constants[index] = source.constants[index]


@kernel
def _make_room(genome: Genome, position: int, count: int) -> bool:
    if genome.length + count > MAX_GENES - SPARE_GENES:
        genome.is_spoilt = True
    if genome.is_spoilt:
        return False
    for index in range(genome.length - 1, position - 1, -1):
        genome.genes[index + count] = genome.genes[index]
    genome.length += count
    return True


@kernel
def _insert(genome: Genome, position: int, depth: int, kind: GeneKind, value: float) -> int:
    if not _make_room(genome, position, 1):
        return min(position, genome.length - 1)
    gene = genome.genes[position]
    gene.kind, gene.depth, gene.value = kind.value, depth, value
    gene.function = gene.argument = gene.variable = 0
    gene.is_free = gene.is_plain = gene.is_fresh = False
    return position


@kernel
def start_genome(genome: Genome) -> None:
    genome.length, genome.is_spoilt, genome.constant_count = 0, False, 0
    _insert(genome, 0, 0, GeneKind.GROUP, 1.0)


@kernel
def add_child(genome: Genome, parent: int, kind: GeneKind, value: float) -> int:
    return _insert(genome, parent + 1, genome.genes[parent].depth + 1, kind, value)


@kernel
def add_variable(genome: Genome, term: int, variable: int, exponent: float) -> int:
    factor = add_child(genome, term, GeneKind.VARIABLE, exponent)
    genome.genes[factor].variable = variable
    return factor


@kernel
def graft(genome: Genome, parent: int, source: Genome, index: int) -> int:
    """Copy a gene of another genome, with its descendants, beneath a parent."""
    count = end_of(source, index) - index
    if not _make_room(genome, parent + 1, count):
        return parent
    deeper = genome.genes[parent].depth + 1 - source.genes[index].depth
    for offset in range(count):
        genome.genes[parent + 1 + offset] = source.genes[index + offset]
        genome.genes[parent + 1 + offset].depth += deeper
    return parent + 1


@kernel
def _close_gap(genome: Genome, start: int, stop: int) -> None:
    for index in range(stop, genome.length):
        genome.genes[index - (stop - start)] = genome.genes[index]
    genome.length -= stop - start


@kernel
def remove(genome: Genome, index: int) -> None:
    if not genome.is_spoilt:
        _close_gap(genome, index, end_of(genome, index))


@kernel
def dissolve_pair(genome: Genome, index: int) -> None:
    """Remove a gene and its only child, so that the grandchildren take its place."""
    for descendant in range(index + 2, end_of(genome, index)):
        genome.genes[descendant].depth -= 2
    _close_gap(genome, index, index + 2)


@kernel
def enclose(genome: Genome, start: int, stop: int) -> int:
    """Put brackets around a run of sibling terms or factors, which keeps the formula's value. Returns the new group."""
    depth, around_terms = genome.genes[start].depth, genome.genes[start].kind == GeneKind.TERM
    _insert(genome, start, depth + 1, GeneKind.GROUP if around_terms else GeneKind.TERM, 1.0)
    _insert(genome, start, depth, GeneKind.TERM if around_terms else GeneKind.GROUP, 1.0)
    if genome.is_spoilt:
        return min(start, genome.length - 1)
    for index in range(start + 2, stop + 2):
        genome.genes[index].depth += 2
    return start + 1 if around_terms else start


@kernel
def is_threshold(genome: Genome, index: int) -> bool:
    """Whether the gene is a term of a comparison, on which the model has no slope."""
    function = genome.genes[parent_of(genome, index)].function
    return function == Op.GREATER or (function == Op.IF and genome.genes[index].argument == 0)
