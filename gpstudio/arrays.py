"""The array types that the layers hand to each other."""

import math

import numpy as np
from numpy.typing import NDArray

FloatArray = NDArray[np.float64]
IntArray = NDArray[np.int64]
BoolArray = NDArray[np.bool_]


def root_mean_square(values: FloatArray) -> float:
    """Safe for magnitudes whose squares would overflow or vanish."""
    with np.errstate(over="ignore", invalid="ignore"):
        squares = float(np.einsum("i,i", values.ravel(), values.ravel()))
    if 1e-200 < squares < math.inf:
        return math.sqrt(squares / values.size)
    largest = float(np.abs(values).max())
    if largest == 0 or not math.isfinite(largest):
        return largest
    return largest * math.sqrt(np.square(values / largest).mean())
