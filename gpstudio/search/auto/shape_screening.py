"""Holding a batch's forms to the shape constraints, as far as probes can tell. The proof comes later.

It is a pass of its own after breeding, so it is compiled only for a search that has such constraints. A constrained fit
is never closer than a free one, so breeding has dropped nothing that could have earned a place.
"""

import math

from gpstudio.kernels.compilation import entry_kernel, scratch
from gpstudio.kernels.constrained_fit import FIT_SPACE, Checks, FitSpace, fit_within_checks, meets_checks
from gpstudio.kernels.least_squares import squared_error
from gpstudio.kernels.machine import Rows
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.programs import read_values, write_program
from gpstudio.search.auto.records import SCRATCH, Grammar, Scratch


def screen(genomes: Genomes, grammar: Grammar, rows: Rows, checks: Checks, steps: int) -> None:
    """Refit each form that fails a check until it passes, with the loss that it then has on the rows, or drop it."""
    screen_genomes(scratch(SCRATCH), scratch(FIT_SPACE), genomes, grammar, rows, checks, steps)


@entry_kernel
def screen_genomes(
    scratch: Scratch, space: FitSpace, genomes: Genomes, grammar: Grammar, rows: Rows, checks: Checks, steps: int
) -> None:
    for place in range(len(genomes)):
        genome, machine = genomes[place], scratch.machine
        if genome.loss == math.inf:
            continue
        write_program(scratch, genome, grammar, rows.frame)
        if meets_checks(machine, checks, space):
            continue
        free_error = squared_error(machine, rows, 0, False, math.inf)
        error = fit_within_checks(machine, rows, checks, space, steps)
        # The loss may hold a penalty, which stays.
        genome.loss = genome.loss + max(error - free_error, 0.0) if error < grammar.rules.worst_loss else math.inf
        read_values(scratch, genome, rows.frame)
