"""Fitting one family: many short runs of variable projection from likely starts, and a check of the best."""

import math
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cache
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.calculus import ZERO, differentiate, substituted
from gpstudio.expression.tree import Constant, Node, Variable, call
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import jacobian
from gpstudio.kernels.fitting import NO_EVOLUTION
from gpstudio.kernels.forms import build_form, fit_form
from gpstudio.kernels.frames import FRAME
from gpstudio.kernels.levenberg_marquardt import Effort
from gpstudio.kernels.machine import MACHINE, Frame, Rows, rows_to_fit
from gpstudio.search.known_curves.spelling import respelled, tree_of
from gpstudio.search.known_curves.starts import Abscissa
from gpstudio.task.lines.curve_family import ELAPSED, CurveFamily, Role

_SEARCHED_ROWS = 192
# By the number of constants that are searched for: how many runs, and from the best of how many guesses each.
_RUNS = {1: (6, 8), 2: (12, 16), 3: (16, 24), 4: (32, 32)}
_ROUGH, _FINE = Effort(20, 1e-4, 1e-30), Effort(200, 1e-10, 1e-30)
# In a constant's own units: the standard error at which the data has no hold on it, and the step that shows it running.
_LOOSE, _RUNNING = 10.0, 0.3
_FINEST_NOISE = 1e-7  # as a share of the target's spread


@dataclass(frozen=True, eq=False)
class FittedCurve:
    name: str
    tree: Node  # in the usual form, with named constants
    code_length: float  # of the choice of the family and of its inputs, in nats
    loss: float  # the problem's own, on the rows that it was fitted to
    bounds: Mapping[str, tuple[float, float]]  # of the tree's constants


class _Program(NamedTuple):
    """A family for the kernels. A bounded constant is searched for on a scale that has no bounds."""

    frame: Frame
    searched: tuple[str, ...]
    solved: tuple[str, ...]


class FamilyFitter:
    """Fits families to one choice of inputs."""

    def __init__(self, problem: Problem, axes: Mapping[str, Abscissa], functions: Collection[str], seed: int) -> None:
        self._problem, self._functions, self._seed = problem, functions, np.uint64(seed)
        self._names, self._axes = tuple(axes), tuple(axes.values())
        self._rows, self._few_rows = self._rows_of(problem), self._rows_of(problem.thinned(_SEARCHED_ROWS))

    def fit(self, family: CurveFamily, code_length: float, start: FloatArray | None = None) -> FittedCurve | None:
        """None if the family cannot be spelled, is undefined on some row, or collapses into a simpler one."""
        formula = family.formula_on(self._axes[0].values)
        if (
            not self._has_room_for(family)
            or (usual := respelled(self._over_columns(family, formula), self._functions)) is None
        ):
            return None
        program = _program(family, formula)
        with np.errstate(all="ignore"):
            if (found := self._best_values(family, program, start)) is None:
                return None
            values, loss = found
            names = family.names_beside(self._problem.names)
            tree = substituted(usual, {_slot(name): Constant(values[name], name=names[name]) for name in names})
            if self._is_degenerate(family, tree, values, loss):
                return None
        bounds = {
            names[name]: (0.0, 1.0 if role is Role.SHARE else math.inf)
            for name, role in family.roles.items()
            if role.is_positive
        }
        return FittedCurve(family.name, tree, code_length, loss, bounds)

    def _rows_of(self, problem: Problem) -> Rows:
        columns = [problem.columns[name] for name in self._names]
        weights = problem.weighted(np.full(problem.row_count, 1 / (problem.spread * math.sqrt(problem.row_count))))
        return rows_to_fit([*columns, columns[0] - self._axes[0].origin], problem.target, weights, None)

    def _has_room_for(self, family: CurveFamily) -> bool:
        """Any curve passes through as many places as it has constants, so only a line is fitted to so few."""
        count, places = len(family.constants), math.prod(len(axis.places) for axis in self._axes)
        is_plain = not family.roles and (self._axes[1:] or family.formula in ("a + b*x", "a*x"))
        return count + 2 - bool(is_plain) <= self._problem.row_count and (max(count, 2) < places or bool(is_plain))

    def _over_columns(self, family: CurveFamily, formula: str) -> Node:
        first, origin = Variable(self._names[0]), self._axes[0].origin
        elapsed = call("sub" if origin > 0 else "add", first, Constant(abs(origin), fixed=True)) if origin else first
        meanings: dict[str, Node] = {name: Variable(_slot(name)) for name in family.constants}
        meanings |= dict(zip(family.inputs, map(Variable, self._names), strict=True))
        return substituted(tree_of(formula), meanings | {ELAPSED: elapsed})

    def _axis_of(self, family: CurveFamily, constant: str) -> Abscissa:
        return self._axes[family.inputs.index(family.partners.get(constant, family.inputs[0]))]

    def _best_values(
        self, family: CurveFamily, program: _Program, start: FloatArray | None
    ) -> tuple[dict[str, float], float] | None:
        frame, count = np.array(program.frame, FRAME)[()], len(program.searched)
        runs, draws = _RUNS[min(count, max(_RUNS))] if count and start is None else (1, 0)
        values, losses = np.zeros((runs, len(family.constants))), np.zeros(runs)
        for index, name in enumerate(program.searched):
            role, axis = family.roles[name], self._axis_of(family, name)
            guesses = _unbounded(role, axis.guesses(role))
            frame["guesses"][index] = guesses
            # The first guess is also the unit of the kernel's steps.
            frame["guesses"][index, 0] = 1.0 if role.is_positive else axis.unit(role, 0.0) or axis.reach
            values[:, index] = guesses[index : index + runs] if start is None else start[index]
        if draws:
            plan = NO_EVOLUTION._replace(population=draws)
            fit_form(scratch(MACHINE), self._few_rows._replace(frame=frame), plan, _ROUGH, self._seed, values, losses)
        for run in np.argsort(losses, kind="stable")[: np.count_nonzero(losses < math.inf)]:
            if not draws or self._natural(family, program, values[run]):
                best, loss = values[run : run + 1], losses[:1]
                for rows in (self._few_rows, self._rows)[self._rows.blocks == self._few_rows.blocks :]:
                    effort = _FINE._replace(steps=_FINE.steps * self._few_rows.blocks // rows.blocks + 5)
                    fit_form(scratch(MACHINE), rows._replace(frame=frame), NO_EVOLUTION, effort, self._seed, best, loss)
                natural = self._natural(family, program, best[0])
                return (natural, float(loss[0])) if natural and loss[0] < math.inf else None
        return None

    def _natural(self, family: CurveFamily, program: _Program, found: FloatArray) -> dict[str, float] | None:
        """The constants from the kernel's values, if they keep to their bounds."""
        values = dict(zip((*program.searched, *program.solved), found.tolist(), strict=True))
        for name in program.searched:
            values[name] = _bounded(family.roles[name], values[name])
        values = _in_order(family, values)
        amounts = [name for name, role in family.roles.items() if role is Role.AMOUNT]
        amplitudes = iter(amounts)  # in the order of their phases
        for name, role in family.roles.items():
            if role is Role.PHASE and math.isfinite(values[name]):
                amplitude = next(amplitudes)
                values[name] = math.remainder(values[name] + math.pi * (values[amplitude] < 0), math.tau)
                values[amplitude] = abs(values[amplitude])
            if role is Role.OFFSET and self._axes[0].low <= -values[name] <= self._axes[0].high:
                return None
        is_sound = all(map(math.isfinite, values.values())) and all(values[name] > 0 for name in amounts)
        return values if is_sound else None

    def _is_degenerate(self, family: CurveFamily, tree: Node, values: Mapping[str, float], loss: float) -> bool:
        """Whether a constant is at a bound or on its way to infinity, does another's work, or multiplies by nothing."""
        problem, roles = self._problem, [family.roles.get(name) for name in family.constants]
        units = [
            self._axis_of(family, name).unit(role, values[name])
            for name, role in zip(family.constants, roles, strict=True)
        ]
        slopes = problem.weighted((jacobian(tree, problem.columns, problem.row_count) * units).T) / problem.spread
        lengths = np.linalg.norm(slopes, axis=1)
        if not (np.isfinite(lengths).all() and lengths.all()):
            return True
        directions, strengths, on_rows = np.linalg.svd(slopes / lengths[:, None], full_matrices=False)
        inverse = directions / strengths / lengths[:, None]
        errors_per_noise = np.linalg.norm(inverse, axis=1)
        remaining_step = inverse @ (on_rows @ problem.residuals(tree)) / problem.spread
        is_searched = np.array([role not in (None, Role.AMOUNT) for role in roles])
        is_idle = errors_per_noise * _FINEST_NOISE > 1
        is_loose = (errors_per_noise * math.sqrt(loss) > _LOOSE) | ~(np.abs(remaining_step) < _RUNNING)
        return bool((is_idle | (is_searched & is_loose)).any())


def _slot(constant: str) -> str:
    return f"constant {constant}"


@cache
def _program(family: CurveFamily, formula: str) -> _Program:
    searched = tuple(name for name, role in family.roles.items() if role is not Role.AMOUNT)
    solved = tuple(name for name in family.constants if name not in searched)
    bounded: dict[str, Node] = {
        name: call("logistic" if family.roles[name] is Role.SHARE else "exp", Variable(name))
        for name in searched
        if family.roles[name].is_positive
    }
    tree = tree_of(formula)
    multipliers = [substituted(differentiate(tree, name), bounded) for name in solved]
    counts = {"searched_count": len(searched), "solved_count": len(solved)}
    frame = build_form([ZERO, ZERO, *multipliers], searched, [*family.inputs, ELAPSED], is_form=True, **counts)
    return _Program(frame, searched, solved)


def _unbounded(role: Role, values: FloatArray) -> FloatArray:
    return np.log(values / (1 - values)) if role is Role.SHARE else np.log(values) if role.is_positive else values


def _bounded(role: Role, value: float) -> float:
    return float(1 / (1 + np.exp(-value)) if role is Role.SHARE else np.exp(value) if role.is_positive else value)


def _in_order(family: CurveFamily, values: dict[str, float]) -> dict[str, float]:
    """Two like terms swap their numbered constants. The two of a difference swap, and it changes its sign."""
    if not family.descending or values[family.descending[0]] >= values[family.descending[1]]:
        return values
    first, second = family.descending
    if not first[-1].isdigit():
        return {name: -value for name, value in values.items()} | {first: values[second], second: values[first]}
    return {name.translate(str.maketrans("12", "21")): value for name, value in values.items()}
