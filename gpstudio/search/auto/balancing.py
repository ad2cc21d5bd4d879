"""Strict units: giving every term the dimension that its place calls for.

A term that lacks some dimension is multiplied by powers of a basis of variables. Under one basis, every other variable
so becomes one of Buckingham's dimensionless groups. A basis is drawn for each child, so no one choice of groups has to
suit the law.
"""

import numpy as np

from gpstudio.kernels.compilation import Record, kernel
from gpstudio.kernels.machine import Op, write, write_column, write_fixed_power
from gpstudio.kernels.randomness import below
from gpstudio.search.auto.genome import BRACKETS, MAX_GENES, NOWHERE, Kind, add_variable, enclose, end_of, parent_of
from gpstudio.search.auto.parts import part_of
from gpstudio.search.auto.rulebook import EXPONENT_STEPS

_SAME = 1e-6


@kernel
def _takes_a_dimension(group: Record) -> bool:
    function = group.function
    return not group.is_free and (function == BRACKETS or function == Op.CBRT or Op.ABS <= function <= Op.IF)


@kernel
def power_of_dimension(factor: Record) -> float:
    """The multiple of its entry in `workshop.dimensions` that a factor has before its exponent."""
    return 0.0 if factor.function == Op.GREATER else 1 / 3 if factor.function == Op.CBRT else 1.0


@kernel
def measure(workshop: Record, genome: Record, rules: Record) -> None:
    """Find the dimension of each variable and term, and that which each group's oldest term sets for the others."""
    dimensions = workshop.dimensions
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        for axis in range(rules.axis_count):
            dimensions[index, axis] = rules.dimensions[gene.variable, axis] if gene.kind == Kind.VARIABLE else 0.0
        child, end = index + 1, end_of(genome, index)
        while child < end:
            inner = genome.genes[child]
            for axis in range(rules.axis_count):
                if gene.kind == Kind.TERM:
                    dimensions[index, axis] += dimensions[child, axis] * power_of_dimension(inner) * inner.value
                elif _takes_a_dimension(gene) and (gene.function != Op.IF or inner.argument):
                    dimensions[index, axis] = dimensions[child, axis]
            child = end_of(genome, child)


@kernel
def has_dimension(rules: Record, variable: int) -> bool:
    size = 0.0
    for axis in range(rules.axis_count):
        size += abs(rules.dimensions[variable, axis])
    return size > _SAME


@kernel
def aim_at(workshop: Record, genome: Record, rules: Record, group: int, argument: int) -> None:
    """Set `workshop.wanted` to the dimension of the terms of a measured group."""
    is_condition = genome.genes[group].function == Op.IF and argument == 0
    for axis in range(rules.axis_count):
        inside = 0.0 if is_condition else workshop.dimensions[group, axis]
        workshop.wanted[axis] = inside if group else rules.part_dimensions[argument, axis]


@kernel
def find_lack(workshop: Record, rules: Record, term: int) -> bool:
    """Set `workshop.lack` to what a measured term lacks of the wanted dimension. NOWHERE stands for a number."""
    size = 0.0
    for axis in range(rules.axis_count):
        workshop.lack[axis] = workshop.wanted[axis] - (0.0 if term == NOWHERE else workshop.dimensions[term, axis])
        size += abs(workshop.lack[axis])
    return size > _SAME


@kernel
def basis_of(rules: Record, part: int, draw: int) -> Record:
    first = rules.basis_starts[part]
    return rules.bases[first + draw % (rules.basis_starts[part + 1] - first)]


@kernel
def draw_basis(random: Record) -> int:
    return below(random, 1 << 20)


@kernel
def _exponent(workshop: Record, rules: Record, basis: Record, place: int) -> float:
    exponent = 0.0
    for axis in range(rules.axis_count):
        exponent += basis.powers[place, axis] * workshop.lack[axis]
    return np.rint(exponent * EXPONENT_STEPS) / EXPONENT_STEPS


@kernel
def write_lack(workshop: Record, rules: Record, basis: Record, register: int) -> int:
    """Multiply a register by what is lacking."""
    machine = workshop.machine
    for place in range(basis.count):
        exponent = _exponent(workshop, rules, basis, place)
        if exponent != 0:
            power = write_fixed_power(machine, write_column(machine, basis.variables[place]), abs(exponent))
            register = write(machine, Op.MUL if exponent > 0 else Op.DIV, register, power)
    return register


@kernel
def supply_lack(workshop: Record, genome: Record, rules: Record, basis: Record, term: int) -> None:
    """Multiply a term by what is lacking."""
    for place in range(basis.count):
        exponent = _exponent(workshop, rules, basis, place)
        if exponent != 0:
            add_variable(genome, term, basis.variables[place], exponent)


@kernel
def last_fault(workshop: Record, genome: Record, grammar: Record) -> int:
    """A term of the wrong dimension, a variable whose fitted exponent would change its own, or NOWHERE."""
    rules = grammar.rules
    measure(workshop, genome, rules)
    for index in range(genome.length - 1, 0, -1):
        gene = genome.genes[index]
        if gene.kind == Kind.VARIABLE and gene.is_free and has_dimension(rules, gene.variable):
            return index
        if gene.kind == Kind.TERM:
            aim_at(workshop, genome, rules, parent_of(genome, index), gene.argument)
            if find_lack(workshop, rules, index):
                return index
    return NOWHERE


@kernel
def balance(workshop: Record, genome: Record, grammar: Record) -> None:
    """Mend every fault, innermost first. The genome is left for normalising, and for a check that this was possible."""
    draw = draw_basis(workshop.machine.random)
    for _ in range(MAX_GENES // 2):
        fault = NOWHERE if genome.is_spoilt else last_fault(workshop, genome, grammar)
        if fault == NOWHERE:
            return
        basis, gene = basis_of(grammar.rules, part_of(genome, fault, grammar), draw), genome.genes[fault]
        if gene.kind == Kind.TERM:
            supply_lack(workshop, genome, grammar.rules, basis, fault)
            continue
        for place in range(basis.count):
            if basis.variables[place] == gene.variable:  # its dimensionless group is 1
                gene.value, gene.is_free = 0.0, False
        if gene.is_free:
            group = enclose(genome, fault, fault + 1)
            outer, inner = genome.genes[group], genome.genes[group + 2]
            outer.value, outer.is_free, outer.is_fresh = inner.value, True, inner.is_fresh
            inner.value, inner.is_free, inner.is_fresh = 1.0, False, False
