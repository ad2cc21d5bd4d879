"""Random members of the known families, on the kinds of rows that experiments have."""

import math

import numpy as np

from gpstudio.expression.calculus import substituted
from gpstudio.expression.target_line import read_side
from gpstudio.expression.tree import Constant
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.lines.curve_family import Role

DESIGNS = {
    "random": lambda rng: rng.uniform(0.05, 1, 100),
    "few": lambda rng: np.linspace(0.05, 1, 20),
    "doses": lambda rng: np.repeat([0, *np.geomspace(0.01, 1, 11)], 4),
    "many": lambda rng: rng.uniform(0.05, 1, 3000),
}


def _value(role, rng, reach):
    def between(low, high):
        return math.exp(rng.uniform(math.log(low), math.log(high)))

    sign = rng.choice([-1, 1])
    return {
        None: sign * between(0.5, 2),
        Role.AMOUNT: between(0.5, 2),
        Role.RATE: sign * between(2, 8) / reach,
        Role.DECAY: between(1.5, 20) / reach,
        Role.ENERGY: between(0.2, 1.5) * reach,
        Role.BARRIER: between(0.1, 1) * reach,
        Role.FREQUENCY: between(5, 30) / reach,
        Role.PHASE: rng.uniform(-3, 3),
        Role.PLACE: rng.uniform(0.2, 0.8) * reach,
        Role.OFFSET: between(0.1, 1) * reach,
        Role.WIDTH: between(0.04, 0.2) * reach,
        Role.SCALE: between(0.08, 0.6) * reach,
        Role.POWER: sign * between(0.3, 3),
        Role.SHAPE: between(0.5, 3),
        Role.SHARE: rng.uniform(0.2, 0.8),
    }[role]


def draw(family, design, seed, noise=0.03):
    """A noisy table and the tree that made it, or None if that is undefined on some row."""
    rng = np.random.default_rng(seed)
    # Where terms of several powers are added, only units near 1 let each of them show.
    reach = 10 ** rng.uniform(-3, 3) if family.roles and not {"b", "n"} & {*family.constants} else rng.uniform(1, 4)
    start = 0.3 * family.is_infinite_at_zero  # or one row beside the pole would outweigh all the others
    columns = {name: (start + rng.permutation(DESIGNS[design](rng))) * reach for name in family.inputs}
    values = {name: Constant(_value(family.roles.get(name), rng, reach), name=name) for name in family.constants}
    tree = substituted(read_side(family.usual_form), values)
    exact = evaluate(tree, columns, len(columns["x"]))
    if not np.isfinite(exact).all():
        return None
    return Problem(columns, exact + rng.normal(0, noise * exact.std(), len(exact))), tree
