"""The evidence for a whole system of differential equations, from its fit to the trajectories. See `evidence`."""

import math
from collections.abc import Mapping

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.shooting import Shot
from gpstudio.dynamics.state_noise import StateNoise
from gpstudio.dynamics.system import Trees
from gpstudio.expression.algebra import ONE, Factor, Sum, Term, to_sum
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Call, Constant, Node
from gpstudio.model_selection.description_length import description_length
from gpstudio.model_selection.evidence import LEAST_COST, PRIOR_WIDTH
from gpstudio.noise.likelihood import Likelihood

_TERM = 1.0  # for joining a term to the sum. What a formula pays for having any input stands for its coefficient.
_CONSTANT_TERM = 2.0
_REPEAT = 3.0  # for a term of another equation, before the choice among those
_CURVE, _DEGREE = 2.0, 1.5


def shape_of(tree: Node) -> object:
    """The same for formulas that differ only in their fitted constants."""
    if isinstance(tree, Call):
        return (tree.function, *map(shape_of, tree.arguments))
    return tree.name if isinstance(tree, Constant) and not tree.fixed else tree


def term_tree(factors: tuple[Factor, ...]) -> Node:
    return spell(Sum((Term(ONE, factors),)), FUNCTIONS)


def is_product(factors: tuple[Factor, ...]) -> bool:
    """Of inputs, and nothing else."""
    return all(isinstance(base, str) and exponent > 0 and exponent % 1 == 0 for base, exponent in factors)


def _beyond_mass_action(factors: tuple[Factor, ...]) -> float:
    """Most terms of known rates are a state, or a product of two. One trajectory is too narrow to prove much else."""
    degree = sum(one.exponent for one in factors if is_product((one,)))
    return _CURVE * (not is_product(factors)) + _DEGREE * min(max(degree - 2, 0), 2)


class SystemLength:
    """The code length of a system, term by term. What leaves one state often enters another, so a repeat is cheap."""

    def __init__(self, columns: Mapping[str, FloatArray]) -> None:
        self._columns = columns
        self._known: dict[tuple[Factor, ...], tuple[object, float]] = {}

    def term(self, factors: tuple[Factor, ...]) -> tuple[object, float]:
        """Its shape, whatever the order of its factors, and its length."""
        if factors not in self._known:
            shape = frozenset(shape_of(term_tree((one,))) for one in factors)
            length = _TERM + description_length(term_tree(factors), self._columns) if factors else _CONSTANT_TERM
            self._known[factors] = shape, length + _beyond_mass_action(factors)
        return self._known[factors]

    def terms(self, tree: Node) -> list[tuple[object, float]]:
        return [self.term(one.factors) for one in to_sum(tree).terms]

    def form(self, trees: Trees) -> tuple[object, ...]:
        """The same for systems that differ only in their constants."""
        return tuple(frozenset(shape for shape, _ in self.terms(tree)) for tree in trees)

    @staticmethod
    def of_a_repeat(choices: int) -> float:
        return _REPEAT + math.log(max(choices, 1))

    def __call__(self, trees: Trees) -> float:
        total, earlier = 0.0, set[object]()
        for terms in map(self.terms, trees):
            repeat = self.of_a_repeat(len(earlier))
            total += sum(min(length, repeat) if shape in earlier else length for shape, length in terms)
            earlier |= {shape for shape, _ in terms}
        return total


def quick_evidence(shot: Shot) -> float:
    """Without the form's length. It holds only among the fits of one shooting, whose noise it takes as given."""
    slopes = (shot.own_slopes * shot.weights[..., None]).reshape(shot.path.size, -1)
    return shot.misfit + _occam_cost(shot, slopes)


def full_evidence(shot: Shot, noise: StateNoise) -> float:
    """Without the form's length. It sums over the accounts of the noise, and holds across pieces of any length."""
    likelihoods = noise.likelihoods(shot)
    seldom = [state for state in range(len(shot.variances)) if state not in likelihoods]
    misfit = float(shot.shooting.counts[seldom] @ np.log(shot.variances[seldom])) / 2
    misfit += sum(one.cost for one in likelihoods.values())
    return misfit + _occam_cost(shot, whitened_slopes(shot, noise, likelihoods))


def whitened_slopes(shot: Shot, noise: StateNoise, likelihoods: Mapping[int, Likelihood]) -> FloatArray:
    """Of each measurement by the constants, as they would be under independent noise with a variance of one."""
    parts = []
    for state, rows in enumerate(noise.measured):
        slopes = shot.own_slopes[rows, state]
        if state in likelihoods and slopes.size:
            parts.append(np.nan_to_num(likelihoods[state].whiten(slopes / noise.models[state].spread)))
        else:
            parts.append(slopes * shot.weights[rows, state, None])
    return np.concatenate(parts)


def _occam_cost(shot: Shot, whitened: FloatArray) -> float:
    """Of the constants, and of the starting values, each of which could have been anywhere in its state's range."""
    states, rows = shot.starts.shape[1], float(shot.shooting.counts.sum())
    scaled = whitened * PRIOR_WIDTH * np.abs(shot.equations.constants)
    ranges = np.maximum(np.ptp(shot.path, axis=0), 0.1 * np.abs(shot.path).max(axis=0)) / 2
    blocks = shot.normal_equations[0][:, :states, :states] * np.outer(ranges, ranges)
    if not (np.isfinite(scaled).all() and np.isfinite(blocks).all()):
        return math.inf
    of_constants = np.square(np.linalg.svd(scaled, compute_uv=False)) if scaled.size else np.empty(0)
    of_starts = np.maximum(np.linalg.eigvalsh(blocks), 0.0).ravel()
    # The residuals understate the noise, as each value that the data determines has used up one measurement.
    used = sum(float(np.sum(one / (1 + one))) for one in (of_constants, of_starts))
    inflation = rows / max(rows - used, 0.5)
    information = np.append(np.maximum(of_constants / inflation, math.exp(2 * LEAST_COST)), of_starts / inflation)
    return (float(np.log1p(information).sum()) + rows * (math.log(inflation) + 1 / inflation - 1)) / 2
