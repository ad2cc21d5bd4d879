"""Whether what a formula leaves is noise, or a pattern that a better formula could take up.

Noise is unrelated from one row to its nearest neighbours among the inputs. A misfit is much the same on them. This is
Moran's I on a graph of nearest neighbours, with ranks throughout so that neither outliers nor units matter.
"""

import math
from collections.abc import Sequence

import numpy as np

from gpstudio.arrays import FloatArray

_MOST_ROWS = 1024
_NEIGHBOURS = 2


def structure_in(residuals: FloatArray, inputs: Sequence[FloatArray]) -> float:
    """How alike neighbouring residuals are, in standard deviations of what noise would give."""
    rows = np.flatnonzero(np.isfinite(residuals))
    rows = rows[:: math.ceil(len(rows) / _MOST_ROWS) or 1]
    if len(rows) <= _NEIGHBOURS or not inputs:
        return 0.0
    left, places = _ranks(residuals[rows]), np.column_stack([_ranks(column[rows]) for column in inputs])
    lengths = np.square(places).sum(axis=1)
    distances = lengths[:, None] + lengths - 2 * places @ places.T
    np.fill_diagonal(distances, math.inf)
    links = np.zeros(distances.shape)
    np.put_along_axis(links, np.argpartition(distances, _NEIGHBOURS - 1)[:, :_NEIGHBOURS], 1.0, axis=1)
    correlation = float(left @ links @ left / (_NEIGHBOURS * left @ left or 1.0))
    deviation = math.sqrt(np.square(links + links.T).sum() / 2) / links.sum()
    return float(correlation / deviation)


def _ranks(values: FloatArray) -> FloatArray:
    """From -1/2 to 1/2. Equal values share one."""
    ordered = np.sort(values)
    return (ordered.searchsorted(values, "left") + ordered.searchsorted(values, "right")) / (2 * len(values)) - 0.5
