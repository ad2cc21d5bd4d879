"""From a formula to a scored law with no target."""

import math
from dataclasses import replace

import numpy as np

from gpstudio.analysis.metrics import measure
from gpstudio.analysis.model import Model
from gpstudio.expression.algebra import Exact, Sum, Term, to_sum
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.spelling import spell
from gpstudio.expression.tree import Constant, Node, call, free_constants
from gpstudio.fitting.formulations.implicit import ImplicitFormulation
from gpstudio.fitting.implicit_noise import fit_under_learnt_noise
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.digits import digits_to_show
from gpstudio.model_selection.implicit_judging import LawAssessor

_PROBED_ROWS = 256
_TRIVIAL = "It is no law: it is flat where the rows lie, or hardly closer to them than to shuffled rows."


def score_law(tree: Node, formulation: ImplicitFormulation, on_all_rows: bool = False) -> Model:
    """Measure the tree as it stands."""
    dataset, projection = formulation.dataset, formulation.projection(tree, on_all_rows)
    held_out, distances = dataset.held_out & (not on_all_rows), projection.distances
    training, *tested = (
        measure(distances[rows], formulation.observed[rows]) for rows in (~held_out, held_out) if rows.any()
    )
    labels = dataset.groups.labels if dataset.groups else ("",)
    levels = tuple(pair for pair in zip(labels, projection.levels.tolist(), strict=False) if math.isfinite(pair[1]))
    digits, flaw = 17, None
    if len(probed := np.flatnonzero(np.isfinite(projection.steepness))[:: math.ceil(dataset.row_count / _PROBED_ROWS)]):
        columns = {name: dataset.columns[name][probed] for name in dataset.inputs}
        whole = call("sub", tree, Constant(levels[0][1]))
        error = float(np.median(np.abs(distances * projection.steepness)[probed]))
        least = 1e-9 * float(np.median(projection.steepness[probed]))
        digits = digits_to_show(whole, columns, evaluate(whole, columns, len(probed)), max(error, least))
    if undefined := int(np.isnan(distances).sum()):
        flaw = f"It is undefined or flat on {undefined:,} of the {dataset.row_count:,} rows."
    refitted = on_all_rows and bool(dataset.held_out.any())
    return Model(tree, training, next(iter(tested), None), digits, flaw, refitted, levels=levels)


def refit_law(tree: Node, formulation: ImplicitFormulation, on_all_rows: bool = False) -> Model:
    """Fit the free constants from where they stand, and say if the result is no law."""
    rows = formulation.sample(on_all_rows)
    fit = fit_under_learnt_noise(_with_fixed_scale(tree), rows)
    model = score_law(fit.tree, formulation, on_all_rows)
    return model if model.flaw or LawAssessor(rows).assess(fit) else replace(model, flaw=_TRIVIAL)


def _with_fixed_scale(tree: Node) -> Node:
    """If every term has a coefficient to fit, the first keeps its own, since the law's scale is not determined."""
    try:
        terms = [term for term in to_sum(tree).terms if term.factors]
    except (ArithmeticError, ValueError):
        return tree
    if not (terms and free_constants(tree)) or any(isinstance(term.coefficient, Exact) for term in terms):
        return tree
    return spell(Sum((Term(Exact(terms[0].coefficient), terms[0].factors), *terms[1:])), FUNCTIONS)
