"""Forms are bred and snapped on a sample, which cannot see a small term or a slightly wrong exponent. All rows can."""

import math
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations_with_replacement

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.expression.signs import with_plain_signs
from gpstudio.expression.tree import Constant, Node, Variable, call, map_leaves
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.problem import SAMPLE_ROWS
from gpstudio.search.settings import SearchSettings, breeds_plain_trees

_MOST_MULTIPLIED = 12  # inputs, for their products to be tried as terms
_LEAST_SCORE = 3.5  # standard errors, for a term to be worth fitting


def refinements(model: Model, formulation: Formulation, settings: SearchSettings) -> Iterator[Node]:
    """The formula with its snapped numbers set free, and with one more term."""
    objective = formulation.objective.under(model.noise)
    is_open = formulation.task.is_free and not breeds_plain_trees(settings) and objective.left is None
    if not is_open or objective.problem.row_count <= SAMPLE_ROWS:
        return
    tree = map_leaves(model.tree, _nameless)
    if (freed := map_leaves(tree, _freed)) != tree:
        yield freed
    if term := _most_telling_term(tree, objective):
        longer = call("add", tree, term)
        yield with_plain_signs(longer) if "sub" in settings.functions else longer


def _nameless(leaf: Constant | Variable) -> Node:
    return replace(leaf, name=None) if isinstance(leaf, Constant) and not leaf.fixed else leaf


def _freed(leaf: Constant | Variable) -> Node:
    return Constant(leaf.estimate) if isinstance(leaf, Constant) and leaf.estimate else leaf


def _most_telling_term(tree: Node, objective: Objective) -> Node | None:
    """By the score test: a constant, an input or a product of two, against what a refit would not take up anyway."""
    slopes, residuals, _, kept = objective.whitened(tree)
    if not np.isfinite(residuals).all() or not residuals.any():
        return None
    names, columns = objective.problem.names, objective.problem.columns
    weights, scale = objective.noise.whitened(objective.fitted(tree)).weights, float(np.abs(residuals).max())
    basis, residuals = np.linalg.qr(slopes / (np.abs(slopes).max(axis=0) + 1e-300))[0], residuals / scale
    residuals -= basis @ (basis.T @ residuals)
    products = combinations_with_replacement(names, 2) if len(names) <= _MOST_MULTIPLIED else ()
    best, record = None, _LEAST_SCORE * float(residuals.std())
    for factors in [(), *((name,) for name in names), *products]:
        column = math.prod((columns[name] for name in factors), start=weights)[kept]
        size = float(np.abs(column).max()) or 1.0
        column = column / size
        spare, overlap = float(column @ column - np.square(basis.T @ column).sum()), float(column @ residuals)
        if spare > 1e-9 * float(column @ column) and abs(overlap) / math.sqrt(spare) > record:
            term: Node = Constant(overlap / spare * scale / size)
            for name in factors:
                term = call("mul", term, Variable(name))
            best, record = term, abs(overlap) / math.sqrt(spare)
    return best
