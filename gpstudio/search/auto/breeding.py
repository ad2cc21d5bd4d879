"""One batch of an epoch: breed, fit and screen candidates. A good one joins the island's population at once."""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.kernels.compilation import entry_kernel, kernel
from gpstudio.kernels.differential_evolution import Evolution, evolve
from gpstudio.kernels.levenberg_marquardt import Effort, levenberg_marquardt
from gpstudio.kernels.machine import MAX_PARAMETERS, Op, Rows
from gpstudio.kernels.randomness import chance, log_uniform
from gpstudio.search.auto.archive import (
    COST_PER_LEVEL,
    Genomes,
    VisitCounts,
    admit,
    best_loss_within,
    level_of,
    record_visit,
    screening_bar,
    visit_slot,
)
from gpstudio.search.auto.complexity import excess
from gpstudio.search.auto.crossover import crossover
from gpstudio.search.auto.genome import NOWHERE, GeneKind, Genome, copy_genome, end_of, is_threshold, parent_of
from gpstudio.search.auto.moves import Move, random_move
from gpstudio.search.auto.mutation import grow, mutate, start_randomly
from gpstudio.search.auto.programs import read_values, write_program
from gpstudio.search.auto.pruning import prune
from gpstudio.search.auto.records import Grammar, Scratch
from gpstudio.search.auto.repair import missing_inputs, repair, settle
from gpstudio.search.auto.selection import select_parent
from gpstudio.search.auto.traits import is_periodic, is_piecewise
from gpstudio.search.auto.tuning import CHANCE

_ATTEMPTS = 12  # at breeding something new, for each candidate
WORST_LOSS = 2.0  # twice that of a constant
_STEEPEST, _LARGEST_INSIDE = 500.0, 1e8  # coefficients, in scaled units
_FIRST_SLACK = (0.05, 1.0)  # pruning a new form may add a share of its error drawn from this range
# The most steps of Levenberg-Marquardt, and the gain below which it stops.
_SCREENING_EFFORT, _RANKING_EFFORT, _JUDGING_EFFORT = (15, 0.05), (25, 0.01), (100, 1e-3)


class FittingStage(NamedTuple):
    """Rows to fit on, weighted so that a constant model has a squared error of about one."""

    rows: Rows
    row_count: int
    exact_loss: float


class BatchInput(NamedTuple):
    """What a batch works from. A candidate goes on to each stage only if it did well on the one before."""

    screening: FittingStage
    ranking: FittingStage
    judging: FittingStage
    evolution: Evolution
    crossover_rate: float
    least_promise: float  # the share of the error that a guided term must promise to remove, to be fitted
    cheap_bias: float  # above 1, parents are more often cheap forms
    max_cost: int
    archive: Genomes
    visits: VisitCounts
    bars: FloatArray  # for every cost, the loss that a champion must beat
    given: Genomes  # to be fitted in place of the first that would be bred


class BatchResult(NamedTuple):
    """What a batch leaves, with room for every candidate."""

    losses: FloatArray  # on the screening rows; untouched where nothing new could be bred
    members: Genomes  # if there is room for them, they wait here, each in its place, and do not join the population
    champions: Genomes  # fitted on the judging rows


@kernel
def _is_worth_fitting(scratch: Scratch, batch: BatchInput) -> bool:
    """A form that was tried before is seldom tried again, and never if it has only coefficients to solve."""
    genome = scratch.child
    tries = batch.visits[visit_slot(genome.shape)]
    frame = batch.screening.rows.frame
    is_solved_at_once = not frame.is_form or (frame.is_linear and frame.searched_count == 0)
    for index in range(1, genome.length):
        if genome.genes[index].kind == GeneKind.GROUP or genome.genes[index].is_free or not is_solved_at_once:
            return chance(scratch.machine.random, 1 / (1 + tries) ** 1.5)
    return tries == 0


@kernel
def _breed(scratch: Scratch, grammar: Grammar, batch: BatchInput) -> bool:
    genome, random = scratch.child, scratch.machine.random
    levels = min(len(batch.archive), batch.max_cost // COST_PER_LEVEL + 4)
    for _ in range(_ATTEMPTS):
        parent = select_parent(batch.archive, levels, batch.cheap_bias, random)
        if parent.loss == math.inf or chance(random, CHANCE.no_parent):
            start_randomly(scratch, grammar)
        else:
            copy_genome(parent, genome)
            move = random_move(grammar, random)
            while batch.screening.rows.frame.site_count and move <= Move.GROW_INSIDE_FACTOR:
                move = random_move(grammar, random)  # guided growth needs one value of the model a row
            if chance(random, batch.crossover_rate):
                donor = (
                    parent
                    if chance(random, CHANCE.self_crossover)
                    else select_parent(batch.archive, levels, batch.cheap_bias, random)
                )
                crossover(scratch, grammar, donor)
            elif move <= Move.GROW_INSIDE_FACTOR:
                if not grow(scratch, grammar, batch.screening.rows, move) > batch.least_promise:
                    continue
            else:
                mutate(scratch, grammar, move)
            while chance(random, CHANCE.further_mutation):
                move = random_move(grammar, random)
                if move > Move.GROW_INSIDE_FACTOR:
                    mutate(scratch, grammar, move)
            if batch.screening.rows.frame.searched_count and chance(random, CHANCE.redraw_frame_constants):
                genome.constant_count = 0
        if grammar.rules.are_set:
            repair(scratch, genome, grammar)
        if not settle(scratch, genome, grammar):
            continue
        # Pruning may fix free exponents, so a child that has some may start over the limit on cost.
        allowance = 0
        for index in range(genome.length):
            allowance += 5 * genome.genes[index].is_free
        if genome.cost <= batch.max_cost + allowance + 6 and _is_worth_fitting(scratch, batch):
            return True
    return False


@kernel
def _is_rugged(genome: Genome) -> bool:
    """Whether a guessed constant sets a frequency, the place of a peak or a threshold, where gradients mislead."""
    for index in range(1, genome.length):
        function = genome.genes[index].function
        if is_threshold(genome, index):
            return True
        if is_periodic(function) or function == Op.EXP or is_piecewise(function):
            shallowest = genome.genes[index].depth + (3 if function == Op.EXP else 1)
            for inside in range(index + 1, end_of(genome, index)):
                if genome.genes[inside].is_fresh and genome.genes[inside].depth >= shallowest:
                    return True
    return False


@kernel
def _is_steep(genome: Genome) -> bool:
    """Whether an exponential could rise or fall between two rows, and so meet an equation's condition by a spike."""
    for index in range(1, genome.length):
        is_large = genome.genes[index].kind == GeneKind.TERM and abs(genome.genes[index].value) > _STEEPEST
        if is_large and genome.genes[parent_of(genome, index)].function == Op.EXP:
            return True
    return False


@kernel
def _magnifies_rounding(genome: Genome) -> bool:
    """Whether a huge inner coefficient may fit noise with the rounding error of a constant such as x/sqrt(x**2)."""
    for index in range(1, genome.length):
        gene = genome.genes[index]
        if gene.kind == GeneKind.TERM and gene.depth > 1 and abs(gene.value) > _LARGEST_INSIDE:
            return True
    return False


@kernel
def _fit_and_prune(
    scratch: Scratch,
    grammar: Grammar,
    stage: FittingStage,
    evolution: Evolution,
    effort: tuple[int, float],
    slack: float,
) -> float:
    """Fit the child, prune what adds less than the share `slack` to its error, and refit. Returns the loss."""
    genome, machine = scratch.child, scratch.machine
    loss = math.inf
    for pruning_rounds_left in range(2, -1, -1):
        write_program(scratch, genome, grammar, stage.rows.frame)
        if machine.term_count + machine.free_count > min(MAX_PARAMETERS, max(stage.row_count - 2, 1)):
            return math.inf
        # If the loss is smooth, Levenberg-Marquardt from the best first draw is faster than further evolution.
        rounds = evolution.generations if _is_rugged(genome) else 0
        evolve(machine, stage.rows, Evolution(evolution.population, rounds, *evolution[2:]))
        loss = levenberg_marquardt(machine, stage.rows, Effort(*effort, 1e-3 * stage.exact_loss))
        if not loss < max(WORST_LOSS, grammar.rules.worst_loss):
            return math.inf
        read_values(scratch, genome, stage.rows.frame)
        if stage.rows.frame.site_count and _is_steep(genome):
            return math.inf
        if grammar.rules.axis_count and _magnifies_rounding(genome):
            return math.inf
        if not (pruning_rounds_left and prune(scratch, genome, grammar, slack * loss + 10 * stage.exact_loss)):
            break
        if not settle(scratch, genome, grammar):
            return math.inf
        slack = min(slack, 4 / stage.row_count)
    return max(loss, stage.exact_loss)


@kernel
def _penalised(scratch: Scratch, grammar: Grammar, loss: float, leeway: int) -> float:
    """A form that is past a limit ranks behind all that are not. It is kept since tidying may still bring it within."""
    if grammar.rules.are_set and loss < math.inf and excess(scratch, scratch.child, grammar, loss) > leeway:
        return loss + grammar.rules.worst_loss
    return loss


@entry_kernel
def breed_batch(scratch: Scratch, grammar: Grammar, batch: BatchInput, seed: np.uint64, result: BatchResult) -> int:
    """Returns the number of champions."""
    genome, random = scratch.child, scratch.machine.random
    random.state = seed
    found = 0
    for place in range(len(result.losses)):
        if batch.evolution.halt[0]:
            break
        if place < len(batch.given):
            copy_genome(batch.given[place], genome)
        if not (settle(scratch, genome, grammar) if place < len(batch.given) else _breed(scratch, grammar, batch)):
            continue
        record_visit(batch.visits, genome.shape)

        slack = log_uniform(random, *_FIRST_SLACK)
        loss = _fit_and_prune(scratch, grammar, batch.screening, batch.evolution, _SCREENING_EFFORT, slack)
        loss = _penalised(scratch, grammar, loss, grammar.rules.leeway)
        genome.screening_loss = result.losses[place] = loss
        if genome.cost > batch.max_cost or not loss < screening_bar(batch.archive[level_of(genome)], genome):
            continue

        slack = 4 / batch.ranking.row_count
        loss = _fit_and_prune(scratch, grammar, batch.ranking, batch.evolution, _RANKING_EFFORT, slack)
        genome.loss = _penalised(scratch, grammar, loss, grammar.rules.leeway)
        if genome.cost > batch.max_cost or not genome.loss < batch.archive[level_of(genome), -1].loss:
            continue
        if len(result.members):
            copy_genome(genome, result.members[place])
        else:
            admit(batch.archive, genome)
        if genome.loss > (1 + 3 * slack) * best_loss_within(batch.archive, genome.cost):
            continue

        slack = 2 / batch.judging.row_count
        loss = _fit_and_prune(scratch, grammar, batch.judging, batch.evolution, _JUDGING_EFFORT, slack)
        genome.loss = _penalised(scratch, grammar, loss, 0)
        if grammar.rules.required and missing_inputs(genome, grammar.rules, NOWHERE):
            continue
        if genome.cost <= batch.max_cost and genome.loss < batch.bars[genome.cost]:
            copy_genome(genome, result.champions[found])
            found += 1
    return found
