"""On evenly spaced rows, waves of many frequencies take the same values. The slowest is the one that is meant."""

import math

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.algebra import Applied, Factor, Sum, Term, add, all_sums, transformed, with_inner_sums
from gpstudio.fitting.problem import Problem

_ON_THE_GRID = 1e-6  # of a step


def with_slowest_waves(form: Sum, problem: Problem) -> Sum:
    """The same values on the problem's rows."""

    def slowed(term: Term) -> list[Term]:
        match term.factors:
            case (Factor(str(name), 1),) if name in problem.columns and (grid := _grid(problem.columns[name])):
                start, step = grid
                if excess := math.tau / step * round(term.coefficient * step / math.tau):
                    phase = math.remainder(excess * start, math.tau)
                    return [Term(term.coefficient - excess, term.factors), Term(phase)]
        return [term]

    def changed(factor: Factor) -> Factor:
        if not (isinstance(factor.base, Applied) and factor.base.function in ("sin", "cos")):
            return factor
        angle = factor.base.arguments[0].terms
        terms = tuple(new for term in angle for new in slowed(term))
        return factor if terms == angle else with_inner_sums(factor, [add(terms)])

    def in_sum(total: Sum) -> Sum:
        return Sum(tuple(Term(term.coefficient, tuple(map(changed, term.factors))) for term in total.terms))

    has_aliases = any(in_sum(total) != total for total in all_sums(form))
    return transformed(form, in_sum) if has_aliases and not problem.framing else form


def _grid(column: FloatArray) -> tuple[float, float] | None:
    """The start and the step of a grid that holds every value, though it may have gaps."""
    values = np.unique(column)
    if len(values) < 3:
        return None
    span = float(values[-1] - values[0])
    step = span / np.rint(span / np.diff(values).min())
    places = (values - values[0]) / step
    return (float(values[0]), float(step)) if np.abs(places - np.rint(places)).max() < _ON_THE_GRID else None
