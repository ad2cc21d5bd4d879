"""The error that saving a column with few digits has left in it."""

import math
from itertools import takewhile

import numpy as np

from gpstudio.arrays import FloatArray

_MOST_DIGITS = 12
_ROWS_LOOKED_AT = 512


def rounding_deviations(values: FloatArray) -> FloatArray:
    """For each value, as the column was cut to a number of decimals or of significant digits. Zero if it was not."""
    with np.errstate(divide="ignore"):
        decades = np.floor(np.log10(np.abs(values)))
    known = np.flatnonzero(values)
    known = known[:: len(known) // _ROWS_LOOKED_AT + 1]
    counts = map(_significant_digits, values[known].tolist())
    digits = np.array(list(takewhile(lambda count: count <= _MOST_DIGITS, counts)))
    if not 0 < len(known) == len(digits):
        return np.zeros(len(values))
    last_decimal = min((decades[known] + 1 - digits).min(), 0.0)  # zeros that end a whole number may well be real
    places = np.maximum(decades + 1 - digits.max(), last_decimal) if digits.max() > 2 else last_decimal
    return np.broadcast_to(10.0**places / math.sqrt(12), len(values))


def _significant_digits(value: float) -> int:
    return len(f"{abs(value):.14e}".partition("e")[0].replace(".", "").rstrip("0"))
