"""Fitting a system's constants and starting values to its trajectories, by multiple shooting.

Short pieces keep a fit from going astray while its constants are far off, and are all that chaos allows. They are
joined by fitting again with longer ones, up to one for each trajectory.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.system import Field
from gpstudio.dynamics.trajectories import Pieces, Trajectories
from gpstudio.expression.tree import Constant
from gpstudio.fitting.block_arrow import BlockArrow
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.blocks import ROWS
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.machine import MACHINE
from gpstudio.kernels.runge_kutta import STAGES, Course, Lanes, Shots, shoot
from gpstudio.task.bounds import Bounds

# No state counts as known better than this share of its size, which leaves room for the errors of integration.
FINEST = 1e-7
FEWEST_MEASUREMENTS = 5  # from which a state's noise can be told. Fewer are taken as given.
_GIVEN = 1e-4
_NUDGE = 1e-7
_SETTLED = 0.01  # nats
_FIRST_DAMPING, _MOST_DAMPING = 1e-7, 1e2


def integrated(
    equations: Field, course: Course, pieces: Pieces, starts: FloatArray, nudged: int
) -> tuple[FloatArray, FloatArray] | None:
    """The states on each row of the pieces, and their derivatives by the first `nudged` of the starts and constants."""
    states, constants = len(course.sizes), equations.constants
    if nudged >= ROWS:
        return None
    of_starts = np.maximum(np.abs(starts).min(axis=0), 0.01 * np.abs(starts).max(axis=0))
    sizes = np.concatenate([np.maximum(of_starts, 1e-3 * course.sizes), np.where(constants, np.abs(constants), 1.0)])
    shots = Shots(*pieces, np.ascontiguousarray(starts), constants, _NUDGE * sizes[:nudged])
    heights = (states + len(course.drivers) + len(constants), states, STAGES * states, 4 * len(course.drivers))
    columns, *others = (np.empty((height, ROWS)) for height in heights)
    lanes = Lanes(columns, others[0], others[1], others[2], np.empty(ROWS), np.empty(states, np.int64))
    paths = np.empty((pieces.counts.sum(), states, nudged + 1))
    if not shoot(scratch(MACHINE), equations.tokens, equations.bounds, course, shots, lanes, paths):
        return None
    return paths[..., 0], (paths[..., 1:] - paths[..., :1]) / shots.nudges


def compile_kernel() -> None:
    """Or load it from the cache."""
    tokens, no_drivers = tokenise(Constant(0.0, fixed=True), ()), np.empty((0, 2))
    standing_still = Field((), tokens, np.array([0, 1]), np.empty(0), (), ())
    course = Course(np.arange(2.0), no_drivers, no_drivers, np.ones(1), 1.0)
    integrated(standing_still, course, Pieces(np.array([0]), np.array([2])), np.ones((1, 1)), 0)


@dataclass(frozen=True, eq=False)
class Shot:
    """One try, or the last of a fit. Arrays have a row for each row, and a column for each state."""

    shooting: "Shooting"
    equations: Field
    starts: FloatArray  # a row for each piece
    path: FloatArray
    slopes: FloatArray  # by the starts of the row's own piece, and then by the constants

    @cached_property
    def variances(self) -> FloatArray:
        """Of each state's weighted residuals."""
        shooting = self.shooting
        squares = np.square((shooting.observed - self.path) * shooting.weights).sum(axis=0)
        return squares / np.maximum(shooting.counts, 1) + shooting.floors

    @cached_property
    def misfit(self) -> float:
        """The negative log-likelihood, but for a constant."""
        misfit = float(self.shooting.counts @ np.log(self.variances)) / 2
        return misfit if math.isfinite(misfit) else math.inf

    @property
    def is_exact(self) -> bool:
        return bool(np.all(self.variances <= 4 * self.shooting.floors))

    @property
    def amplification(self) -> float:
        """The most by which a change of a start grows along its piece."""
        sizes = self.shooting.data.sizes
        return float(np.abs(self.slopes[..., : len(sizes)] * sizes / sizes[:, None]).max())

    @cached_property
    def weights(self) -> FloatArray:
        """One over the standard deviation of each measurement."""
        return self.shooting.weights / np.sqrt(self.variances)

    @cached_property
    def normal_equations(self) -> tuple[FloatArray, FloatArray]:
        """Of each piece."""
        slopes = self.slopes * self.weights[..., None]
        columns = np.concatenate([slopes, ((self.shooting.observed - self.path) * self.weights)[..., None]], axis=2)
        sums = np.add.reduceat(slopes.transpose(0, 2, 1) @ columns, self.shooting.pieces.firsts)
        return sums[..., :-1], sums[..., -1]

    def arrow(self, damping: float = 1e-12) -> BlockArrow:
        states = self.starts.shape[1]
        return BlockArrow(self.normal_equations[0], np.arange(self.slopes.shape[2]) < states, np.zeros(states), damping)

    @cached_property
    def own_slopes(self) -> FloatArray:
        """By the constants, when the starting values give way to them."""
        states = self.starts.shape[1]
        couplings = self.arrow().couplings[self.shooting.pieces.of_rows, :, states:]
        return self.slopes[..., states:] - self.slopes[..., :states] @ couplings


@dataclass(frozen=True, eq=False)
class Shooting:
    """Weighted least squares, in which each state has noise of its own size."""

    data: Trajectories
    pieces: Pieces
    shapes: FloatArray | None = None  # one over each measurement's deviation, up to a factor for each state
    precision: float = 1e-6  # of each step of the integration
    bounds: Bounds = field(default_factory=Bounds)

    @cached_property
    def course(self) -> Course:
        data = self.data
        return Course(data.times, data.drivers, data.slopes, data.sizes, self.precision)

    @cached_property
    def observed(self) -> FloatArray:
        return np.nan_to_num(self.data.observed)

    @cached_property
    def weights(self) -> FloatArray:
        """Zero where nothing was measured. A typical residual is weighted to its share of its state's size."""
        shapes = np.where(np.isnan(self.data.observed), 0.0, 1.0 if self.shapes is None else self.shapes)
        logs = np.log(np.where(shapes > 0, shapes, 1.0)).sum(axis=0) / np.maximum((shapes > 0).sum(axis=0), 1)
        return shapes / np.exp(logs) / self.data.sizes

    @cached_property
    def counts(self) -> FloatArray:
        return (self.weights > 0).sum(axis=0).astype(np.float64)

    @cached_property
    def floors(self) -> FloatArray:
        least = np.where(self.counts < FEWEST_MEASUREMENTS, _GIVEN, FINEST) * self.data.sizes
        return np.maximum(np.square(least * self.weights).sum(axis=0) / np.maximum(self.counts, 1), 1e-300)

    def shot(self, equations: Field, starts: FloatArray) -> Shot | None:
        """None if the equations cannot be followed."""
        found = integrated(equations, self.course, self.pieces, starts, starts.shape[1] + len(equations.constants))
        return Shot(self, equations, starts, *found) if found else None

    def refit(self, shot: Shot, steps: int = 30) -> Shot | None:
        """From the fit of another shooting of the same rows."""
        return self.fit(shot.equations, shot.path[self.pieces.firsts], steps)

    @np.errstate(all="ignore")
    def fit(self, equations: Field, starts: FloatArray, steps: int = 30, hope: float = math.inf) -> Shot | None:
        """By Levenberg-Marquardt. It gives up once its pace could not bring the misfit down to `hope`."""
        best = self.shot(equations._replace(constants=self._within_bounds(equations, equations.constants)), starts)
        if best is None or best.misfit == math.inf:
            return None
        damping, states = _FIRST_DAMPING, starts.shape[1]
        for step in range(steps):
            if damping > _MOST_DAMPING or (move := self._move(best, damping)) is None:
                break
            of_constants, of_starts, promise = move
            if promise < _SETTLED and damping <= _FIRST_DAMPING:
                break
            constants = self._within_bounds(equations, best.equations.constants + of_constants[states:])
            trial = self.shot(equations._replace(constants=constants), best.starts + of_starts)
            if trial is None or not trial.misfit < best.misfit:
                damping = max(damping, _FIRST_DAMPING) * 30
                continue
            gain, best, damping = best.misfit - trial.misfit, trial, max(damping / 10, 1e-12)
            if (gain < _SETTLED and promise < 10 * _SETTLED) or (step > 1 and best.misfit - 8 * gain > hope):
                break
        return replace(best, equations=equations.with_constants(best.equations.constants))

    def _move(self, shot: Shot, damping: float) -> tuple[FloatArray, FloatArray, float] | None:
        """Of the constants and the starts, and the gain that it promises."""
        information, gradient = shot.normal_equations
        if not np.isfinite(information).all():
            return None
        states = shot.starts.shape[1]
        for _ in range(2):
            try:
                arrow = BlockArrow(information, np.arange(gradient.shape[1]) < states, np.zeros(states), damping)
            except np.linalg.LinAlgError:
                return None
            centre, own = arrow.step(gradient, np.zeros_like(shot.starts))
            if not self.bounds:
                break
            # A constant that presses against its bound is left there.
            now = shot.equations.constants
            is_held = (self._within_bounds(shot.equations, now + centre[states:]) == now) & (centre[states:] != 0)
            is_free = np.append(np.ones(states), ~is_held)
            information, gradient = information * np.outer(is_free, is_free), gradient * is_free
        return centre, own, float(centre @ gradient.sum(axis=0) + np.sum(own * gradient[:, :states])) / 2

    def _within_bounds(self, equations: Field, constants: FloatArray) -> FloatArray:
        if not self.bounds:
            return constants
        pairs = list(zip(equations.names, constants.tolist(), strict=True))
        inside = self.bounds.clipped({name: value for name, value in pairs if name})
        return np.array([inside[name] if name else value for name, value in pairs])
