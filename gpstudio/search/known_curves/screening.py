"""Which inputs of a table are worth a curve."""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.spectrum import strongest_waves

_SCREENED_ROWS = 512
_MOST_SPECTRA = 30


def promising_inputs(problem: Problem) -> list[str]:
    """Those that vary, by how much of the target's order a smooth curve or a wave in each explains."""
    problem = problem.thinned(_SCREENED_ROWS)
    ranks = _ranks(problem.target)
    degree = min(5, max(problem.row_count // 8, 1))

    def promise(name: str) -> float:
        column = problem.columns[name]
        basis = np.polynomial.chebyshev.chebvander(_ranks(column), degree)
        explained = float(np.var(basis @ np.linalg.lstsq(basis, ranks)[0]))
        waves = strongest_waves(column, ranks, 1, 2) if len(problem.names) <= _MOST_SPECTRA else []
        return max(explained, float(np.var(ranks)) / 2 * any(wave.is_clear for wave in waves))

    varying = [name for name, column in problem.columns.items() if 0 < np.ptp(column) < math.inf]
    return sorted(varying, key=promise, reverse=True) if varying[1:] else varying


def forward_selection(columns: FloatArray, target: FloatArray, weights: FloatArray, most: int) -> list[int]:
    """The rows of `columns` that a linear model needs, by the extended Bayesian information criterion."""
    count = len(target)
    least_gain = -math.expm1(-(math.log(count) + 2 * math.log(len(columns))) / count)
    remaining = np.vstack([columns, target]) * weights
    remaining /= np.abs(remaining).max(axis=1, keepdims=True) + 1e-300
    chosen, direction = list[int](), weights
    while len(chosen) < min(most, count - 3):
        remaining -= np.outer(remaining @ direction, direction) / (direction @ direction)
        squares = np.square(remaining).sum(axis=1)
        gains = np.square(remaining[:-1] @ remaining[-1]) / np.where(squares[:-1] > 1e-20, squares[:-1], math.inf)
        if squares[-1] < 1e-22 or gains.max() <= least_gain * squares[-1]:
            break
        chosen.append(int(gains.argmax()))
        direction = remaining[chosen[-1]].copy()
    return sorted(chosen)


def _ranks(values: FloatArray) -> FloatArray:
    """From -1 to 1, with ties alike."""
    ordered = np.sort(values)
    return (np.searchsorted(ordered, values) + np.searchsorted(ordered, values, "right")) / len(values) - 1
