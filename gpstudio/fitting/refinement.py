"""The last solve of a curve fit, for forms that are too ill-conditioned for the kernels' normal equations.

It is Levenberg-Marquardt with variable projection again, but on orthogonalised columns and in double-double arithmetic.
So it finds the optimum even where doubles cannot hold it, and the caller can tell whether they do.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.target_line import named_values, with_constant_names, with_named_values
from gpstudio.expression.tree import Call, Node, Variable, functions_used, variables, walk
from gpstudio.fitting.double_double import DoubleDouble, Evaluation
from gpstudio.fitting.templates import linear_constants
from gpstudio.task.bounds import Bounds

RANK_TOLERANCE = 8 * math.ulp(1.0)  # of scaled columns: a smaller singular value is their own rounding
_STEPS, _TRIALS = 40, 7
_ARRIVED = 1e-7  # the share of the residuals' length that a step could still remove
_LEAST_GAIN = 1e-12
_STATIONARY = 0.05  # standard errors from the optimum
_EXACT = 1e-12  # of the target: errors as small are the rounding of functions, and have no slope to follow
_NEARLY_OVERFLOWING = 1e280
# Rounding is negligible below this share of a fit's errors. Data without noise has none, so there its spread is used.
_SHARE_OF_ERROR, _SHARE_OF_SPREAD = 0.1, 1e-4
_NOISELESS = 1e-9  # of the spread


@dataclass(frozen=True, eq=False)
class Refinement:
    tree: Node  # with its constants rounded to doubles
    residuals: FloatArray  # weighted, and before that rounding
    is_optimum: bool = False
    overflows: bool = False  # the way to the optimum leaves the range of doubles


def is_negligible(difference: FloatArray, residuals: FloatArray, spread: float) -> bool:
    """Whether two fits that differ by this much are one fit."""
    error = root_mean_square(residuals)
    allowed = _SHARE_OF_SPREAD * spread if error <= _NOISELESS * spread else _SHARE_OF_ERROR * error
    return bool(np.isfinite(difference).all()) and root_mean_square(difference) <= allowed


def has_kinks(tree: Node) -> bool:
    return any(FUNCTIONS[name].group == "Piecewise" for name in functions_used(tree))


def inverse_condition(slopes: FloatArray) -> FloatArray:
    """Each singular value over the largest, once the columns are scaled alike."""
    slopes = np.nan_to_num(slopes, posinf=0.0, neginf=0.0)
    singular = np.linalg.svd(np.ldexp(slopes, -_exponents(slopes)), compute_uv=False)
    return singular / (singular.max(initial=0.0) or 1.0)


class LeastSquares:
    """For a tree whose free constants all have names."""

    def __init__(
        self,
        tree: Node,
        columns: Mapping[str, FloatArray],
        target: FloatArray,
        weights: FloatArray | None = None,
        bounds: Bounds | None = None,
    ) -> None:
        self._tree, self._bounds = tree, bounds or Bounds()
        self._form, self._names = with_constant_names(tree, only_free=True), list(named_values(tree))
        self._columns = {name: DoubleDouble.of(column) for name, column in columns.items()}
        self._target = DoubleDouble.of(target)
        self._weights = np.ones(len(target)) if weights is None else weights
        self._rounding = math.ulp(1.0) * _length(target * self._weights)
        self._start = DoubleDouble.of(np.array([*named_values(tree).values()]))

    def solved(self, linear: Sequence[str]) -> Refinement:
        """With only these constants changed, in which the form must be linear."""
        with np.errstate(all="ignore"):
            values = self._projected(self._start, np.isin(self._names, linear))
            return self._result(values, self._residuals(self._evaluated(values)))

    def refined(self) -> Refinement:
        with np.errstate(all="ignore"):
            starts = self._projected(self._start, self._linear(self._start)), self._start
            values, evaluation = min(
                ((start, self._evaluated(start)) for start in starts),
                key=lambda pair: _length(self._residuals(pair[1])),
            )
            for steps_left in range(_STEPS, -1, -1):
                if _length(residuals := self._residuals(evaluation)) == math.inf:
                    return self._result(values, residuals)
                slopes = evaluation.jacobian(self._names, len(residuals))
                basis = self._within_bounds(values, slopes, residuals)
                remaining = _length(basis.columns @ basis.solve(residuals))
                has_arrived = remaining <= max(_ARRIVED * _length(residuals), self._rounding)
                if has_arrived or not steps_left or not (step := self._step(values, basis, residuals)):
                    break
                values, evaluation = step
            # At a kink the slope need not vanish, so there it is enough that no step helps.
            is_stationary = has_arrived or remaining <= _STATIONARY * root_mean_square(residuals)
            is_exact = _length(residuals) <= _EXACT * _length(self._target.high * self._weights)
            is_optimum = is_stationary or is_exact or (has_kinks(self._tree) and steps_left > 0)
            largest = max(np.abs(values.high).max(), np.abs(slopes.high).max())
            return self._result(values, residuals, is_optimum, not is_optimum and largest > _NEARLY_OVERFLOWING)

    def _step(
        self, values: DoubleDouble, basis: "_Basis", residuals: FloatArray
    ) -> tuple[DoubleDouble, Evaluation] | None:
        """Gauss-Newton's if that helps, and else a damped one."""
        linear, damping = self._linear(values), 0.0
        is_scale = np.isin(self._names, _scales(self._form)) & ~linear & (values.high != 0)
        is_scale &= [not any(name in pair for pair in self._bounds.order) for name in self._names]
        for failures in range(_TRIALS):
            step = basis.step(move := basis.solve(residuals, damping, ~linear))
            grown = DoubleDouble.of(values.high * np.exp(step.high / values.high))
            trial = self._projected(self._clipped((values + step).where(~is_scale) + grown.where(is_scale)), linear)
            evaluation = self._evaluated(trial)
            if _length(self._residuals(evaluation)) < (1 - _LEAST_GAIN) * _length(residuals):
                return trial, evaluation
            if not (stride := _length((basis.moves @ move)[~linear])):
                break
            damping += 3**failures * (_length(move) / stride) ** 2
        return None

    def _within_bounds(self, values: DoubleDouble, slopes: DoubleDouble, residuals: FloatArray) -> "_Basis":
        """The directions left open once each bound that a step would cross is held."""
        names, place = self._names, dict(zip(self._names, np.eye(len(self._names)), strict=True))
        at = dict(zip(names, values.high.tolist(), strict=True))
        bounds = self._bounds.among(names)
        # The inward normals of the bounds that are met.
        walls = [place[higher] - place[lower] for lower, higher in bounds.order if at[lower] == at[higher]]
        for name, ends in bounds.items():
            walls += [sign * place[name] for sign, end in zip((1, -1), ends, strict=True) if at[name] == end]
        groups = np.eye(len(names), dtype=bool)  # the constants that move together
        while True:
            basis = _Basis(slopes, self._weights, groups)
            step = basis.step(basis.solve(residuals)).high if walls else values.high
            if (wall := next((wall for wall in walls if wall[wall != 0] @ step[wall != 0] < 0), None)) is None:
                return basis
            walls = [other for other in walls if other is not wall]
            touched = groups[wall != 0].any(axis=0)
            is_tie = touched.sum() == 2
            groups = np.column_stack([groups[:, ~touched], *[groups[:, touched].any(axis=1)] * int(is_tie)])

    def _linear(self, values: DoubleDouble) -> BoolArray:
        held = self._bounds.holding(dict(zip(self._names, values.high.tolist(), strict=True)))
        return np.isin(self._names, linear_constants(self._form, [name for name in self._names if name not in held]))

    def _projected(self, values: DoubleDouble, linear: BoolArray) -> DoubleDouble:
        """They are solved from zero, since their last values may be wrong by hundreds of decades."""
        if not linear.any():
            return values
        values = values.where(~linear)
        residuals = self._residuals(evaluation := self._evaluated(values))
        if _length(residuals) == math.inf:
            return values
        basis = _Basis(
            evaluation.jacobian(self._names, len(residuals)), self._weights, np.eye(len(linear), dtype=bool)[:, linear]
        )
        return self._clipped(values + basis.step(basis.solve(residuals)))

    def _clipped(self, values: DoubleDouble) -> DoubleDouble:
        inside = np.array([*self._bounds.clipped(dict(zip(self._names, values.high.tolist(), strict=True))).values()])
        return DoubleDouble(inside, np.where(inside == values.high, values.low, 0.0))

    def _evaluated(self, values: DoubleDouble) -> Evaluation:
        return Evaluation(self._form, self._columns | {name: values[place] for place, name in enumerate(self._names)})

    def _residuals(self, evaluation: Evaluation) -> FloatArray:
        return (self._target - evaluation.value).high * self._weights

    def _result(
        self, values: DoubleDouble, residuals: FloatArray, is_optimum: bool = False, overflows: bool = False
    ) -> Refinement:
        tree = with_named_values(self._tree, dict(zip(self._names, values.high.tolist(), strict=True)))
        return Refinement(tree, -residuals, is_optimum, overflows)


class _Basis:
    """Mixtures of the constants whose effects on the rows are all but orthonormal, so that doubles suffice."""

    def __init__(self, slopes: DoubleDouble, weights: FloatArray, groups: BoolArray) -> None:
        slopes = slopes[:, groups.argmax(axis=0)] if groups.sum() == groups.shape[1] else slopes @ groups.astype(float)
        exponents = _exponents(slopes.high)
        scaled = slopes.doubled(-exponents)
        _, singular, directions = np.linalg.svd(scaled.high * weights[:, None], full_matrices=False)
        kept = singular > RANK_TOLERANCE * singular.max(initial=0.0)
        mixtures = directions[kept].T / singular[kept]
        self.columns = (scaled @ mixtures).high * weights[:, None]
        self.moves, self._exponents = groups @ mixtures, groups @ exponents  # of each constant, as scaled

    def solve(self, residuals: FloatArray, damping: float = 0.0, damped: BoolArray | None = None) -> FloatArray:
        normal = self.columns.T @ self.columns
        if damping:
            normal = normal + damping * self.moves[damped].T @ self.moves[damped]
        return np.linalg.lstsq(normal, self.columns.T @ residuals)[0]

    def step(self, move: FloatArray) -> DoubleDouble:
        return (DoubleDouble.of(self.moves) @ move[:, None])[:, 0].doubled(-self._exponents)


def _scales(form: Node) -> list[str]:
    """The factors of an exponential or a power. Only their logarithms trade off with its rate along a straight line."""

    def factors(node: Node) -> list[Node]:
        if isinstance(node, Call) and node.function in ("mul", "div", "neg"):
            return [factor for part in node.arguments for factor in factors(part)]
        return [node]

    def grows(node: Node) -> bool:
        return isinstance(node, Call) and node.function in ("exp", "pow") and bool(variables(node.arguments[-1]))

    products = (product for product in map(factors, walk(form)) if any(map(grows, product)))
    return [factor.name for product in products for factor in product if isinstance(factor, Variable)]


def _exponents(columns: FloatArray) -> np.ndarray:
    return np.frexp(np.abs(columns).max(axis=0, initial=0.0))[1]


def _length(values: FloatArray) -> float:
    if not np.isfinite(values).all():
        return math.inf
    return root_mean_square(values) * math.sqrt(len(values)) if len(values) else 0.0
