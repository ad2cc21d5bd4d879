"""Strict units: giving every term the dimension that its place calls for.

A term that lacks some dimension is multiplied by powers of a basis of variables. Under one basis, every other variable
so becomes one of Buckingham's dimensionless groups. A basis is drawn for each child, so no one choice of groups has to
suit the law.
"""

import numpy as np

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import Op, write, write_column, write_fixed_power
from gpstudio.kernels.randomness import Random, below
from gpstudio.search.auto.genome import (
    BRACKETS,
    MAX_GENES,
    NOWHERE,
    Gene,
    GeneKind,
    Genome,
    add_variable,
    enclose,
    end_of,
    parent_of,
)
from gpstudio.search.auto.parts import part_of
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.rules import EXPONENT_STEPS, Basis, Rules
from gpstudio.search.auto.traits import is_piecewise

_SAME = 1e-6


@kernel
def _takes_a_dimension(group: Gene) -> bool:
    function = group.function
    return not group.is_free and (function == BRACKETS or function == Op.CBRT or is_piecewise(function))


@kernel
def power_of_dimension(factor: Gene) -> float:
    """The multiple of its entry in `scratch.dimensions` that a factor has before its exponent."""
    return 0.0 if factor.function == Op.GREATER else 1 / 3 if factor.function == Op.CBRT else 1.0


@kernel
def measure(scratch: Scratch, genome: Genome, rules: Rules) -> None:
    """Find the dimension of each variable and term, and that which each group's oldest term sets for the others."""
    dimensions = scratch.dimensions
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        for axis in range(rules.axis_count):
            dimensions[index, axis] = rules.dimensions[gene.variable, axis] if gene.kind == GeneKind.VARIABLE else 0.0
        child, end = index + 1, end_of(genome, index)
        while child < end:
            inner = genome.genes[child]
            for axis in range(rules.axis_count):
                if gene.kind == GeneKind.TERM:
                    dimensions[index, axis] += dimensions[child, axis] * power_of_dimension(inner) * inner.value
                elif _takes_a_dimension(gene) and (gene.function != Op.IF or inner.argument):
                    dimensions[index, axis] = dimensions[child, axis]
            child = end_of(genome, child)


@kernel
def has_dimension(rules: Rules, variable: int) -> bool:
    size = 0.0
    for axis in range(rules.axis_count):
        size += abs(rules.dimensions[variable, axis])
    return size > _SAME


@kernel
def aim_at(scratch: Scratch, genome: Genome, rules: Rules, group: int, argument: int) -> None:
    """Set `scratch.wanted` to the dimension of the terms of a measured group."""
    is_condition = genome.genes[group].function == Op.IF and argument == 0
    for axis in range(rules.axis_count):
        inside = 0.0 if is_condition else scratch.dimensions[group, axis]
        scratch.wanted[axis] = inside if group else rules.part_dimensions[argument, axis]


@kernel
def find_lack(scratch: Scratch, rules: Rules, term: int) -> bool:
    """Set `scratch.lack` to what a measured term lacks of the wanted dimension. NOWHERE stands for a number."""
    size = 0.0
    for axis in range(rules.axis_count):
        scratch.lack[axis] = scratch.wanted[axis] - (0.0 if term == NOWHERE else scratch.dimensions[term, axis])
        size += abs(scratch.lack[axis])
    return size > _SAME


@kernel
def basis_of(rules: Rules, part: int, draw: int) -> Basis:
    first = rules.basis_starts[part]
    return rules.bases[first + draw % (rules.basis_starts[part + 1] - first)]


@kernel
def draw_basis(random: Random) -> int:
    return below(random, 1 << 20)


@kernel
def _exponent(scratch: Scratch, rules: Rules, basis: Basis, place: int) -> float:
    exponent = 0.0
    for axis in range(rules.axis_count):
        exponent += basis.powers[place, axis] * scratch.lack[axis]
    return np.rint(exponent * EXPONENT_STEPS) / EXPONENT_STEPS


@kernel
def write_lack(scratch: Scratch, rules: Rules, basis: Basis, register: int) -> int:
    """Multiply a register by what is lacking."""
    machine = scratch.machine
    for place in range(basis.count):
        exponent = _exponent(scratch, rules, basis, place)
        if exponent != 0:
            power = write_fixed_power(machine, write_column(machine, basis.variables[place]), abs(exponent))
            register = write(machine, Op.MUL if exponent > 0 else Op.DIV, register, power)
    return register


@kernel
def supply_lack(scratch: Scratch, genome: Genome, rules: Rules, basis: Basis, term: int) -> None:
    """Multiply a term by what is lacking."""
    for place in range(basis.count):
        exponent = _exponent(scratch, rules, basis, place)
        if exponent != 0:
            add_variable(genome, term, basis.variables[place], exponent)


@kernel
def last_fault(scratch: Scratch, genome: Genome, grammar: Grammar) -> int:
    """A term of the wrong dimension, a variable whose fitted exponent would change its own, or NOWHERE."""
    rules = grammar.rules
    measure(scratch, genome, rules)
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        if gene.kind == GeneKind.VARIABLE and gene.is_free and has_dimension(rules, gene.variable):
            return index
        if gene.kind == GeneKind.TERM:
            aim_at(scratch, genome, rules, parent_of(genome, index), gene.argument)
            if find_lack(scratch, rules, index):
                return index
    return NOWHERE


@kernel
def balance(scratch: Scratch, genome: Genome, grammar: Grammar) -> None:
    """Repair every fault, innermost first. The caller must then normalise the genome, and check it again."""
    draw = draw_basis(scratch.machine.random)
    for _ in range(MAX_GENES // 2):
        fault = NOWHERE if genome.is_spoilt else last_fault(scratch, genome, grammar)
        if fault == NOWHERE:
            return
        basis, gene = basis_of(grammar.rules, part_of(genome, fault, grammar), draw), genome.genes[fault]
        if gene.kind == GeneKind.TERM:
            supply_lack(scratch, genome, grammar.rules, basis, fault)
            continue
        for place in range(basis.count):
            if basis.variables[place] == gene.variable:  # its dimensionless group is 1
                gene.value, gene.is_free = 0.0, False
        if gene.is_free:
            group = enclose(genome, fault, fault + 1)
            outer, inner = genome.genes[group], genome.genes[group + 2]
            outer.value, outer.is_free, outer.is_fresh = inner.value, True, inner.is_fresh
            inner.value, inner.is_free, inner.is_fresh = 1.0, False, False
