"""Fitting every known curve to a table."""

import math
from collections.abc import Collection, Iterator, Sequence
from itertools import permutations

import numpy as np

from gpstudio.expression.tree import free_constants, variables
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.frames import MAX_CONSTANTS
from gpstudio.search.known_curves.family_fit import FamilyFitter, FittedCurve
from gpstudio.search.known_curves.priors import code_length
from gpstudio.search.known_curves.screening import forward_selection, promising_inputs
from gpstudio.search.known_curves.starts import Abscissa
from gpstudio.task.lines.curve_family import CurveFamily, Usage
from gpstudio.task.lines.known_curves import CURVES, linear_model, power_product

# For the most promising inputs in turn, the rarest families that are tried.
_RAREST = (Usage.RARE, Usage.SPECIAL, Usage.COMMON)
_MOST_ROWS = 2048
_SAME_LOSS = 1e-7


def fit_known_curves(problem: Problem, functions: Collection[str], seed: int) -> list[FittedCurve]:
    """The families that the functions allow and the data can determine, roughly the best supported first."""
    if problem.framing or problem.is_constant:
        return []
    table = CurveTable(problem.thinned(_MOST_ROWS), functions, seed, len(problem.names))
    inputs = promising_inputs(table.problem)
    fits = [*table.models(inputs)]
    for name, rarest in zip(inputs, _RAREST, strict=False):
        fits += table.fits([family for family in CURVES.values() if family.usage.value >= rarest.value], [name])
    for pair in permutations(inputs[: len(_RAREST)], 2):
        rarest = Usage.RARE if set(pair) == set(inputs[:2]) else Usage.SPECIAL
        fits += table.fits([family for family in CURVES.values() if family.usage.value >= rarest.value], pair)
    rows = table.problem.row_count

    def information_criterion(fit: FittedCurve) -> float:
        misfit = rows * math.log(max(fit.loss, problem.exact_loss))
        return (misfit + len(free_constants(fit.tree)) * math.log(rows)) / 2 + fit.code_length

    return sorted(_distinct(fits), key=information_criterion)


class CurveTable:
    """The rows that families are fitted to."""

    def __init__(
        self,
        problem: Problem,
        functions: Collection[str],
        seed: int,
        input_count: int,
        frequencies: tuple[float, ...] = (),
    ) -> None:
        self.problem, self._functions, self._seed = problem, functions, seed
        self._input_count, self._frequencies = input_count, frequencies
        self._axes: dict[str, Abscissa] = {}

    def fits(self, families: Sequence[CurveFamily], inputs: Sequence[str]) -> Iterator[FittedCurve]:
        """Of those families that take so many inputs."""
        fitter, is_in_order = self._fitter(inputs), list(inputs) == sorted(inputs, key=self.problem.names.index)
        for family in families:
            suits = len(family.inputs) == len(inputs) and (is_in_order or not family.is_symmetric)
            if suits and (fit := fitter.fit(family, code_length(family, self._input_count))):
                yield fit

    def models(self, varying: Collection[str]) -> Iterator[FittedCurve]:
        """The linear model and the product of powers, over all the inputs and over those that each needs."""
        problem = self.problem
        weights = problem.weighted(np.ones(problem.row_count))
        names = [name for name in problem.names if name in varying]
        for inputs in _selections(names, np.array([problem.columns[name] for name in names]), problem.target, weights):
            family = linear_model(len(inputs))
            yield from filter(None, [self._fitter(inputs).fit(family, code_length(family, self._input_count))])
        names = [name for name in names if name in problem.positive_names]
        signed = problem.target * math.copysign(1, problem.mean)
        if len(names) < 2 or np.count_nonzero(kept := signed > 0) < 4:
            return
        logs = {name: np.log(problem.columns[name][kept]) for name in names}
        for inputs in _selections(names, np.array([*logs.values()]), np.log(signed[kept]), np.ones(kept.sum())):
            design = np.column_stack([logs[name] - logs[name].mean() for name in inputs])
            family, powers = power_product(len(inputs)), np.linalg.lstsq(design, np.log(signed[kept]))[0]
            yield from filter(None, [self._fitter(inputs).fit(family, code_length(family, self._input_count), powers)])

    def _fitter(self, inputs: Sequence[str]) -> FamilyFitter:
        for name in set(inputs) - set(self._axes):
            self._axes[name] = Abscissa(self.problem.columns[name], self.problem.target, self._seed, self._frequencies)
        return FamilyFitter(self.problem, {name: self._axes[name] for name in inputs}, self._functions, self._seed)


def _selections(names: list[str], columns: np.ndarray, target: np.ndarray, weights: np.ndarray) -> list[list[str]]:
    if len(names) < 2:
        return []
    needed = [names[place] for place in forward_selection(columns, target, weights, MAX_CONSTANTS - 1)]
    return [names] * (len(names) < MAX_CONSTANTS) + [needed] * (1 < len(needed) < len(names))


def _distinct(fits: Sequence[FittedCurve]) -> list[FittedCurve]:
    """Where two families overlap and give one curve, the commoner keeps it."""
    kept: dict[tuple[frozenset[str], int], list[FittedCurve]] = {}
    for fit in sorted(fits, key=lambda fit: fit.code_length):
        alike = kept.setdefault((frozenset(variables(fit.tree)), len(free_constants(fit.tree))), [])
        if not any(math.isclose(fit.loss, other.loss, rel_tol=_SAME_LOSS, abs_tol=1e-24) for other in alike):
            alike.append(fit)
    return [fit for alike in kept.values() for fit in alike]
