"""Plausible values for a form's constants, from the sizes of the data that they meet. Nobody has to give a start."""

import math
from collections.abc import Mapping

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.dimensions import infer_dimensions
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.tree import Call, Constant, Node, Variable, free_constants, replaced, variables, walk
from gpstudio.fitting.spectrum import strongest_waves
from gpstudio.kernels.evaluation import evaluate

# How far guesses stray from the likely size, as standard deviations in decades, and the share that strays so far.
_DECADES, _SHARES = (0.5, 1.2, 2.5), (0.55, 0.35, 0.1)
_POSITIVE_SHARE = 0.7
_AMONG_THE_DATA = 0.6  # the share of a location's guesses
_IN_TUNE, _PEAKS = 0.6, 8  # the share of a frequency's guesses that lie at the spectrum's peaks, and how many of those


def likely_sizes(
    tree: Node, columns: Mapping[str, FloatArray], target: FloatArray, by_spread: bool = False
) -> FloatArray:
    """For each free constant, the size at which terms are alike and the arguments of functions are about one."""

    def decades(values: FloatArray) -> FloatArray:
        spread = root_mean_square(values - values.mean()) * by_spread
        return np.log10([spread or root_mean_square(values) or 1.0])

    def of_leaf(leaf: Constant | Variable) -> FloatArray:
        return decades(columns[leaf.name] if isinstance(leaf, Variable) else np.array([leaf.value]))

    return 10.0 ** infer_dimensions(tree, of_leaf, decades(target)).of_constants[:, 0].clip(-290, 290)


def guesses(
    tree: Node,
    columns: Mapping[str, FloatArray],
    target: FloatArray,
    bounds: Mapping[str, tuple[float, float]],
    count: int,
    rng: np.random.Generator,
) -> dict[str, FloatArray]:
    """`count` values for each named constant."""
    sizes = np.array([likely_sizes(tree, columns, target, by_spread) for by_spread in (False, True)])
    drawn = {}
    for constant, pair in zip(free_constants(tree), sizes.T, strict=True):
        if constant.name is None:
            continue
        signs = np.where(rng.random(count) < _POSITIVE_SHARE, 1.0, -1.0)
        values = signs * rng.choice(pair, count) * 10 ** rng.normal(0, rng.choice(_DECADES, count, p=_SHARES))
        if len(locations := _locations(tree, constant, columns, len(target))):
            near = rng.choice(locations, count) + rng.normal(0, 0.05, count) * np.ptp(locations)
            values = np.where(rng.random(count) < _AMONG_THE_DATA, near, values)
        if len(tunings := _tunings(tree, constant, columns, target, count, rng)):
            values = np.where(rng.random(count) < _IN_TUNE, tunings, values)
        drawn[constant.name] = _within(values, *bounds.get(constant.name, (-math.inf, math.inf)), rng)
    return drawn


def _locations(tree: Node, constant: Constant, columns: Mapping[str, FloatArray], row_count: int) -> FloatArray:
    """The values at which the constant cancels what it is added to, and so puts a peak or a step among the data."""
    for node in walk(tree):
        if isinstance(node, Call) and node.function in ("add", "sub", "greater") and constant in node.arguments:
            other = node.arguments[1 - node.arguments.index(constant)]
            if variables(other) and not free_constants(other):
                values = evaluate(other, columns, row_count)
                return values[np.isfinite(values)] * (-1 if node.function == "add" else 1)
    return np.empty(0)


def _tunings(
    tree: Node,
    constant: Constant,
    columns: Mapping[str, FloatArray],
    target: FloatArray,
    count: int,
    rng: np.random.Generator,
) -> FloatArray:
    """If the constant sets a wave's frequency or period, values at which that is one of the target's strongest."""
    angles = [node.arguments[0] for node in walk(tree) if isinstance(node, Call) and node.function in ("sin", "cos")]
    for angle, name in [(one, name) for one in angles for name in variables(one)]:
        rate = differentiate(angle, name)
        if free_constants(rate) != [constant] or variables(rate):
            continue
        places = columns[name] - columns[name].mean()
        places /= root_mean_square(places) or 1.0
        waves = strongest_waves(columns[name], target - places * np.mean(places * target), _PEAKS, fewest_turns=1)
        solved = solved_for("constant", replaced(rate, {constant: Variable("constant")}), Variable("rate"))
        if waves and solved:
            rates, turns, _ = np.transpose(waves)[:, np.minimum(rng.geometric(0.35, count), len(waves)) - 1]
            return np.nan_to_num(evaluate(solved, {"rate": rates * (1 + rng.normal(0, 0.1, count) / turns)}, count))
    return np.empty(0)


def _within(values: FloatArray, low: float, high: float, rng: np.random.Generator) -> FloatArray:
    if math.isfinite(high - low):
        inside = rng.uniform(low, high, len(values))
    else:
        inside = low + np.abs(values) if math.isfinite(low) else high - np.abs(values)
    return np.where((values > low) & (values < high), values, inside)
