"""Random trees, and the slow, obvious evaluation that the kernels are held to."""

import numpy as np

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Variable

NAMES = ("a", "b", "c")


def random_tree(rng, functions=tuple(FUNCTIONS), depth=4):
    if depth == 0 or rng.random() < 0.15:
        if rng.random() < 0.6:
            return Variable(str(rng.choice(NAMES)))
        return Constant(float(rng.integers(-3, 4)), fixed=True) if rng.random() < 0.4 else Constant(rng.normal(0, 2))
    function = FUNCTIONS[rng.choice(functions)]
    return Call(function.name, tuple(random_tree(rng, functions, depth - 1) for _ in range(function.arity)))


def random_columns(rng, count=70, low=-3.0, high=3.0):
    return {name: rng.uniform(low, high, count) for name in NAMES}


def plain_values(tree, columns):
    count = len(next(iter(columns.values())))
    if isinstance(tree, Variable):
        return columns[tree.name]
    if isinstance(tree, Constant):
        return np.full(count, tree.value)
    arguments = [plain_values(argument, columns) for argument in tree.arguments]
    with np.errstate(all="ignore"):
        values = FUNCTIONS[tree.function].definition(*arguments)
    needed = arguments[:1] if tree.function == "if" else arguments
    return np.where(np.isfinite([values, *needed]).all(axis=0), values, np.nan)


def is_steady(tree, columns):
    """The rows on which rounding cannot matter, since a nudge to the inputs barely moves any part of the tree."""
    nudged = {name: column * (1 + 1e-13 * (place + 1)) for place, (name, column) in enumerate(columns.items())}
    steady = np.isclose(plain_values(tree, columns), plain_values(tree, nudged), rtol=1e-10, atol=0, equal_nan=True)
    for argument in tree.arguments if isinstance(tree, Call) else ():
        steady &= is_steady(argument, columns)
    return steady
