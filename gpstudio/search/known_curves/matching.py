"""Recognising a known curve in an evolved formula, however that is spelled."""

from collections.abc import Collection
from dataclasses import replace
from itertools import chain, permutations

import numpy as np

from gpstudio.arrays import root_mean_square
from gpstudio.expression.calculus import differentiate
from gpstudio.expression.plain_numbers import shortest_decimal
from gpstudio.expression.tree import Call, Node, free_constants, variables, walk, with_free_constants
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.blocks import ROWS
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.known_curves.family_fit import FittedCurve
from gpstudio.search.known_curves.fitting import CurveTable
from gpstudio.search.known_curves.spelling import tree_of
from gpstudio.task.lines.curve_family import ELAPSED
from gpstudio.task.lines.known_curves import CURVES

_SAME_FUNCTION = 1e-20  # a loss
_ROUNDING = 1e-12
_TRAITS = {
    **dict.fromkeys(("sin", "cos"), "wave"),
    **dict.fromkeys(("exp", "tanh", "logistic", "sinh", "cosh"), "exponential"),
    **dict.fromkeys(("max", "min", "abs", "if", "greater", "hinge"), "kink"),
    "log": "logarithm",
}


def known_curve_of(tree: Node, problem: Problem, functions: Collection[str]) -> FittedCurve | None:
    """The same function in its usual form, if a family with as many free constants holds it."""
    inputs, count = [name for name in problem.names if name in variables(tree)], len(free_constants(tree))
    if problem.framing or not inputs or not count or len(inputs) < len(variables(tree)):
        return None
    traits = _traits(tree, inputs)
    families = [
        family
        for family in sorted(CURVES.values(), key=lambda family: -family.usage.value)
        if family.usage.value
        and (len(family.constants), len(family.inputs)) == (count, len(inputs))
        and _traits(tree_of(family.formula), [*family.inputs, ELAPSED]) == traits
    ]
    may_be_a_model = 1 < len(inputs) == count - 1 and traits <= {"power"}
    if not (families or may_be_a_model) or (own := _own_values(tree, problem, inputs)) is None:
        return None
    table = CurveTable(own, functions, 0, len(problem.names), _frequencies(tree, own, inputs[0]))
    orders = permutations(inputs) if families else ()
    fits = chain(table.models(inputs) if may_be_a_model else (), *(table.fits(families, order) for order in orders))
    for fit in fits:
        if fit.loss <= max(_SAME_FUNCTION, own.tidy_exact_loss) and len(free_constants(fit.tree)) == count:
            plain = [shortest_decimal(one.value, _ROUNDING * abs(one.value))[0] for one in free_constants(fit.tree)]
            usual = with_free_constants(fit.tree, plain)
            error = root_mean_square(problem.sample.residuals(usual)) / problem.sample.spread
            return replace(fit, tree=usual, loss=error * error)
    return None


def _traits(tree: Node, inputs: Collection[str]) -> set[str]:
    """What is done to the inputs beyond algebra, which is the same in every spelling."""

    def varies(node: Node) -> bool:
        return any(name in inputs for name in variables(node))

    traits = set[str]()
    for node in walk(tree):
        match node:
            case Call("pow", (_, exponent)) if varies(exponent):
                traits.add("exponential")
            case Call("pow", (base, exponent)) if varies(base) and (variables(exponent) or free_constants(exponent)):
                traits.add("power")
            case Call(function) if function in _TRAITS and varies(node):
                traits.add(_TRAITS[function])
    # A power may be spelled as the exponential of a logarithm, and a power of an exponential is one too.
    return {"power"} if traits >= {"exponential", "logarithm"} or traits == {"exponential", "power"} else traits


def _own_values(tree: Node, problem: Problem, inputs: list[str]) -> Problem | None:
    """The formula as the target, on and between the rows, so that no curve can match by passing through a few."""
    rng, columns = np.random.default_rng(0), {name: column[:1].repeat(ROWS) for name, column in problem.columns.items()}
    for name in inputs:
        places = np.unique(problem.sample.columns[name])
        columns[name] = rng.permutation(np.interp(np.linspace(0, len(places) - 1, ROWS), range(len(places)), places))
    values = evaluate(tree, columns, ROWS)
    varies = all(np.ptp(column) > 0 for column in (values, *(columns[name] for name in inputs)))
    return Problem(columns, values) if varies else None


def _frequencies(tree: Node, problem: Problem, name: str) -> tuple[float, ...]:
    angles = [node.arguments[0] for node in walk(tree) if isinstance(node, Call) and node.function in ("sin", "cos")]
    rates = (abs(float(evaluate(differentiate(angle, name), problem.columns, 1)[0])) for angle in angles)
    return tuple(rate for rate in rates if rate > 0)
