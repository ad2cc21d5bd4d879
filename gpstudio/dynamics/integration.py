"""Integrating an initial value problem within a fixed amount of work, whatever its equations do."""

from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.integrate import DOP853, RK45, Radau

from gpstudio.arrays import FloatArray

_MOST_EVALUATIONS = 100_000
_BLOWN_UP = 1e6  # times a state's size in the data
_MOST_DRIVEN_STEPS = 4000
# Data fine enough to differentiate needs about a step a row. A solver that needs many more has met stiffness.
_STEPS_A_ROW, _STEPS_OF_GRACE = 3, 100


class Integrator:
    """All its trajectories share one allowance. It counts evaluations, not seconds, so that results are repeatable."""

    def __init__(self, sizes: FloatArray, is_driven: bool) -> None:
        self._sizes, self._is_driven = sizes, is_driven
        self._evaluations = 0

    def follow(
        self, rates: Callable[[float, FloatArray], FloatArray], times: FloatArray, start: FloatArray
    ) -> tuple[FloatArray, str]:
        """A row for each state, with a value for each of the rising times. If it ends early, NaN and the reason."""

        def scaled_rates(share: float, state: FloatArray) -> FloatArray:
            self._evaluations += 1
            return rates(times[0] + share * span, state * self._sizes) / self._sizes * span

        span = times[-1] - times[0]
        path = np.full((len(start), len(times)), np.nan)
        path[:, 0] = start / self._sizes
        with np.errstate(all="ignore"):
            failure = self._fill(path, scaled_rates, (times - times[0]) / span) if span else ""
        return path * self._sizes[:, None], failure

    def _fill(self, path: FloatArray, rates: Callable[[float, FloatArray], FloatArray], times: FloatArray) -> str:
        undefined = "the equations become undefined or infinitely steep"
        if not np.isfinite(rates(0.0, path[:, 0])).all():
            return undefined
        rough: dict[str, Any] = {"rtol": 1e-6, "atol": 1e-9}
        if self._is_driven:  # interpolated inputs are not smooth, and a long step could miss a pulse
            rough["max_step"] = max(2 / len(times), 1 / _MOST_DRIVEN_STEPS)
            solver = RK45(rates, 0.0, path[:, 0], 1.0, **rough)
        else:
            solver = DOP853(rates, 0.0, path[:, 0], 1.0, rtol=1e-10, atol=1e-12)
        reached, steps = 1, 0
        while solver.status == "running":
            if self._evaluations > _MOST_EVALUATIONS:
                return "it has used up its allowance of steps"
            try:
                if (steps := steps + 1) > _STEPS_OF_GRACE + _STEPS_A_ROW * reached and not isinstance(solver, Radau):
                    solver = Radau(rates, solver.t, solver.y, 1.0, **rough)
                solver.step()
            except ValueError:  # from factorising a Jacobian that is not finite
                return undefined
            if solver.status == "failed":
                return undefined
            if not np.abs(solver.y).max() < _BLOWN_UP:
                return "the solution blows up"
            if (passed := int(np.searchsorted(times, solver.t, side="right"))) > reached:
                path[:, reached:passed], reached = solver.dense_output()(times[reached:passed]), passed
        return ""
