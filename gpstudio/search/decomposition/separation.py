"""Which inputs act on their own, as a factor or a term of the law, judged from smooth fits to the data."""

import math
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np
from numpy.polynomial.chebyshev import chebvander

from gpstudio.arrays import FloatArray
from gpstudio.search.decomposition.sample import Sample
from gpstudio.search.decomposition.scales import log_sizes

_ROWS_PER_COEFFICIENT = 3
_LUCKY_F = 3.0  # an F statistic that chance seldom passes
_HIGHEST_DEGREE, _LOWEST_DEGREE = 16, 6
_SEPARATE = 1e-3  # the share of the spread that may be left


class Separation(NamedTuple):
    function: str  # that joins the parts: mul or add
    level: float  # the part that is constant
    parts: dict[str, FloatArray]  # each input's own factor or term, on every row


def power_factors(sample: Sample, values: FloatArray) -> dict[str, float]:
    """The inputs whose only effect is as a plain power that multiplies the whole, with their exponents."""
    logs, target = log_sizes(np.array(list(sample.inputs.values()))), log_sizes(np.nan_to_num(values))
    logs -= logs.mean(axis=1, keepdims=True)
    units = logs / logs.std(axis=1, keepdims=True)
    count = len(logs)
    products = [*combinations_with_replacement(range(count), 2), *((place,) * 3 for place in range(count))]
    places = [(), *((place,) for place in range(count)), *products]
    design = np.array([units[list(chosen)].prod(axis=0) for chosen in places])
    if _ROWS_PER_COEFFICIENT * len(design) > sample.row_count or not np.isfinite(design).all():
        return {}

    def residuals(columns: FloatArray, left: FloatArray) -> FloatArray:
        return left - np.linalg.lstsq(columns.T, left)[0] @ columns

    least = float(np.square(residuals(design, target)).sum())
    variance, factors = least / (sample.row_count - len(design)) + 1e-24, {}
    for place, (name, column) in enumerate(sample.inputs.items()):
        others = design[[place not in chosen for chosen in places]]
        own, left = residuals(others, logs[place]), residuals(others, target)
        step = 0.5 if column.min() > 0 else 1.0
        exponent = step * float(np.rint(own @ left / (own @ own) / step))
        if np.square(left - exponent * own).sum() - least < _LUCKY_F * variance * (len(design) - len(others)):
            factors[name] = exponent
    return factors


def separation(sample: Sample, values: FloatArray) -> Separation | None:
    """None unless the values are a product or a sum with one part for each input."""
    degree = min(_HIGHEST_DEGREE, sample.row_count // _ROWS_PER_COEFFICIENT // len(sample.inputs))
    if degree < _LOWEST_DEGREE or len(sample.inputs) < 2:
        return None
    bases = [_smooth_basis(column, degree) for column in sample.inputs.values()]
    design = np.hstack([np.ones((sample.row_count, 1)), *bases])
    for is_product in (True, False) if values.min() > 0 or values.max() < 0 else (False,):
        target = log_sizes(values) if is_product else values
        coefficients = np.linalg.lstsq(design, target)[0]
        if (spread := float(np.std(target - design @ coefficients))) < _SEPARATE * target.std():
            parts = [basis @ own for basis, own in zip(bases, coefficients[1:].reshape(-1, degree), strict=True)]
            own = {name: part for name, part in zip(sample.inputs, parts, strict=True) if part.std() > spread}
            if not is_product:
                return Separation("add", float(coefficients[0]), own)
            level = math.copysign(math.exp(coefficients[0]), values[0])
            return Separation("mul", level, {name: np.exp(part) for name, part in own.items()})
    return None


def _smooth_basis(column: FloatArray, degree: int) -> FloatArray:
    """Powers and logarithms are smoother in the logarithm of an input."""
    places = np.log(column) if column.min() > 0 else column
    return np.asarray(chebvander(2 * (places - places.min()) / np.ptp(places) - 1, degree)[:, 1:], float)
