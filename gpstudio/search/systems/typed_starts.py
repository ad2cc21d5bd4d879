"""Random starting points for a typed system, which is all that there is to go on if a state is unmeasured."""

from collections.abc import Iterator

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.system import System, Trees
from gpstudio.dynamics.trajectories import Trajectories
from gpstudio.kernels.evaluation import evaluate, jacobian

_HIDDEN_DECADES = (-0.5, 2.0)  # of an unmeasured state, about the size of the measured ones
_CHANGES_IN_DECADES = (0.0, 1.3)  # how many times over a term changes its state in the course of a trajectory


@np.errstate(all="ignore")
def random_starts(system: System, data: Trajectories, trees: Trees, seed: int) -> Iterator[tuple[Trees, FloatArray]]:
    """Each with a value for every state on every row. Constants are scaled so that their terms matter, but no more."""
    random, equations = np.random.default_rng(seed), system.field(trees)
    span = float(np.median(data.times[data.whole.firsts + data.whole.counts - 1] - data.times[data.whole.firsts]))
    count, rows = len(equations.constants), len(data.times)
    while True:
        path = np.where(
            np.isnan(data.smoothed), 10 ** random.uniform(*_HIDDEN_DECADES, len(data.sizes)) * data.sizes, 0
        )
        path += np.nan_to_num(data.smoothed)
        columns, sizes = system.columns(path.T, data.drivers), np.abs(path).mean(axis=0)
        # A constant inside a bracket or a function may be a pure number, or of the size of some state.
        constants = random.choice([1.0, *sizes], count) * 10 ** random.uniform(-0.5, 0.5, count)
        wanted = 10 ** random.uniform(*_CHANGES_IN_DECADES, count) / span
        for constant in random.permutation(count):
            effects, is_factor = [], True
            for tree, doubled, own, state in zip(
                equations.with_constants(constants).trees,
                equations.with_constants(constants * (1 + (np.arange(count) == constant))).trees,
                equations.places,
                system.moved,
                strict=True,
            ):
                if constant in own:
                    effect = jacobian(tree, columns, rows)[:, own.index(constant)] * constants[constant]
                    is_factor &= np.allclose(evaluate(doubled, columns, rows) - evaluate(tree, columns, rows), effect)
                    effects.append(np.abs(effect).mean() / sizes[state])
            if is_factor and 0 < max(effects) < np.inf:
                constants[constant] *= wanted[constant] / max(effects)
        yield equations.with_constants(constants).trees, path
