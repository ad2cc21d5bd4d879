"""Fitting the constants of plain trees."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.errors import InputError
from gpstudio.expression.tree import Node, with_free_constants
from gpstudio.kernels.assembler import Tokens, tokenise
from gpstudio.kernels.compilation import entry_kernel, scratch
from gpstudio.kernels.differential_evolution import Evolution, evolve
from gpstudio.kernels.frames import assemble
from gpstudio.kernels.least_squares import estimate_covariance
from gpstudio.kernels.levenberg_marquardt import Effort, levenberg_marquardt
from gpstudio.kernels.machine import MACHINE, MAX_PARAMETERS, Machine, Rows, get_parameter

NO_EVOLUTION = Evolution(0, 0, 0.0, 0.0, 0.0, 0, 0.0, np.zeros(1, np.bool_))


@dataclass(frozen=True)
class Fit:
    tree: Node
    error: float  # the weighted sum of squared residuals; infinite if the tree is undefined on some row
    units: FloatArray  # one for each free constant
    covariance: FloatArray  # of the free constants over their units, for weighted residuals of variance one


def fit_tree(
    tree: Node, names: Sequence[str], rows: Rows, effort: Effort, evolution: Evolution = NO_EVOLUTION, seed: int = 0
) -> Fit:
    """Polish the free constants, after differential evolution if that is asked for. `names` label the columns."""
    tokens = tokenise(tree, names)
    is_free = tokens["is_free"]
    if is_free.sum() > MAX_PARAMETERS:
        raise InputError(f"The formula has {is_free.sum()} constants to fit, and the limit is {MAX_PARAMETERS}.")
    units = np.abs(tokens["number"][is_free])
    units[units == 0] = 1.0
    machine, errors = scratch(MACHINE), np.empty(1)
    fit_trees(machine, tokens, np.array([0, len(tokens)]), rows, evolution, effort, np.uint64(seed), errors)
    places = tokens["column"][is_free]
    covariance = machine["covariance"][places[:, None], places]
    return Fit(with_free_constants(tree, tokens["number"][is_free].tolist()), float(errors[0]), units, covariance)


@entry_kernel
def fit_trees(
    machine: Machine,
    tokens: Tokens,
    bounds: IntArray,
    rows: Rows,
    evolution: Evolution,
    effort: Effort,
    seed: np.uint64,
    errors: FloatArray,
) -> None:
    """Fit each tree in tokens[bounds[i]:bounds[i + 1]] in place. The machine keeps the last one's covariance."""
    machine.random.state = seed
    for tree in range(len(errors)):
        own_tokens = tokens[bounds[tree] : bounds[tree + 1]]
        assemble(machine, own_tokens, rows.frame)
        if machine.free_count > MAX_PARAMETERS:
            errors[tree] = math.inf
            continue
        if evolution.population:
            evolve(machine, rows, evolution)
        errors[tree] = levenberg_marquardt(machine, rows, effort)
        for position in range(len(own_tokens)):
            token = own_tokens[position]
            if token.is_free:
                token.number = get_parameter(machine, token.column)
    if errors[-1] < math.inf:
        estimate_covariance(machine)
