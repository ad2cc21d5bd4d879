"""The data as the breeder sees it: every column of ordinary size, whatever the user's units."""

import math
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from gpstudio.arrays import FloatArray, IntArray, root_mean_square
from gpstudio.expression.plain_numbers import shortest_decimal
from gpstudio.expression.tree import Call, Constant, Node, Variable, call
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.frames import NO_FRAME, with_input_scale
from gpstudio.kernels.machine import rows_to_fit
from gpstudio.search.auto.breeding import FittingStage

# A column this many times farther from zero than it is wide, such as a timestamp, is also offered from a round origin.
_FAR_FROM_ZERO = 500.0


class ScaledData:
    def __init__(self, problem: Problem, can_subtract: bool, shifts: bool = True, kept: Collection[str] = ()) -> None:
        """The columns in `kept` stay even if they never vary."""
        self._can_subtract = can_subtract
        self.is_reweighted = False
        self.origins: dict[str, tuple[str, float]] = {}
        columns = {}
        for name, column in problem.columns.items():
            low, high = float(column.min()), float(column.max())
            if low == high and not problem.framing and name not in kept:
                continue  # it could only stand in for a constant
            columns[name] = column
            if shifts and abs(low) > _FAR_FROM_ZERO * (high - low) > 0 and not problem.framing:
                origin = shortest_decimal(low - (high - low) / 2, (high - low) * 0.6)[0]
                self.origins[f"{name} shifted"] = name, origin
                columns[f"{name} shifted"] = column - origin
        self.problem = problem.with_columns(columns or problem.columns)  # in the user's units
        self._given = self.problem
        self.scales = [_typical_size(column) for column in self.problem.columns.values()]
        self._columns = [
            column / scale for column, scale in zip(self.problem.columns.values(), self.scales, strict=True)
        ]
        # Only without a frame does scaling the target just scale the model.
        self._target_scale = 1.0 if problem.framing else problem.spread
        self._target = problem.target / self._target_scale
        parts = problem.framing.template.parts if problem.framing.template else [self.problem.columns]
        self.part_starts = np.cumsum([0, *map(len, parts)]).tolist()
        sizes = problem.framing.record["part_sizes"][: len(parts)].tolist()
        self.output_scales = sizes if problem.framing.template else [self._target_scale]  # one for each part
        self._frame = with_input_scale(problem.framing.record, 1 / self.scales[0])

    def reweigh(self, weights: FloatArray | None) -> None:
        """Make `problem` weigh its rows so, or with None as it was given. The scales stay, and so genomes do too."""
        self.is_reweighted = weights is not None
        self.problem = self._given if weights is None else replace(self._given, weights=weights)

    def stage(self, chosen: IntArray, is_relative: bool, as_given: bool = False) -> FittingStage:
        """Some of the rows. Relative weights let small values of the target count as much as large ones."""
        target, problem = self._target[chosen], self._given if as_given else self.problem
        weights = np.full(len(chosen), self._target_scale / problem.spread)
        if problem.weights is not None:
            weights *= problem.weights[chosen]
        elif is_relative and not problem.framing.has_sites and not problem.has_classes:
            weights /= np.abs(target) + max(float(np.quantile(np.abs(self._target), 0.2)) or 1.0, 1e-30)
            mean = np.average(target, weights=np.square(weights / weights.max()))
            weights /= root_mean_square(weights * (target - mean)) or 1.0
        weights /= math.sqrt(len(chosen))
        columns = (*self._columns, *problem.framing.columns.values())
        rows = rows_to_fit([column[chosen] for column in columns], target, weights, self._frame)
        return FittingStage(rows, len(chosen), problem.exact_loss)

    def imitating(self, values: FloatArray, chosen: IntArray) -> FittingStage:
        """Some of the rows with no frame, and with values for the model itself as their target."""
        weight = 1 / ((root_mean_square(values - values.mean()) or 1.0) * math.sqrt(len(chosen)))
        rows = rows_to_fit([column[chosen] for column in self._columns], values[chosen], weight, NO_FRAME)
        return FittingStage(rows, len(chosen), self.problem.exact_loss)

    def in_users_columns(self, tree: Node) -> Node:
        """Write each shifted variable out as its column less its origin."""
        match tree:
            case Call("sub", (Variable(name), Constant(value))) if name in self.origins:
                return self._shifted(name, -value)
            case Call("add", (Constant(value), Variable(name))) if name in self.origins:
                return self._shifted(name, value)
            case Variable(name) if name in self.origins:
                return self._shifted(name, None)
            case Call(function, arguments) if self.origins:
                return Call(function, tuple(map(self.in_users_columns, arguments)))
        return tree

    def _shifted(self, name: str, offset: float | None) -> Node:
        column, origin = self.origins[name]
        origin -= offset or 0.0
        if offset and abs(origin) < 1e-9 * abs(offset):
            return Variable(column)
        if origin > 0 and self._can_subtract:
            return call("sub", Variable(column), Constant(origin, fixed=offset is None))
        return call("add", Variable(column), Constant(-origin, fixed=offset is None))


def _typical_size(column: FloatArray) -> float:
    """The geometric mean where there is one, which keeps a fitted exponent from disturbing its coefficient."""
    if column.min() > 0:
        return math.exp(np.log(column).mean())
    return root_mean_square(column) or 1.0
