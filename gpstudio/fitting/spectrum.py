"""The frequencies of waves in data. A fit finds a wave of many turns only from a start within a turn of the truth."""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square

_FEWEST_PLACES = 16
_BINS_PER_PLACE, _PADDING = 4, 4
_PROOF = 6.0  # nats beyond the highest peak that noise would give
_PROMINENCE = 30.0  # over the spectrum nearby, which a trend or a drift raises as a whole


class Wave(NamedTuple):
    frequency: float  # in radians for each unit of the input
    turns: float  # over the input's range
    is_clear: bool


def strongest_waves(places: FloatArray, values: FloatArray, count: int, fewest_turns: float) -> list[Wave]:
    """The highest peaks of the periodogram, highest first. The places may be uneven, and in any order."""
    distinct, reach = len(np.unique(places)), float(np.ptp(places))
    spread = root_mean_square(values - values.mean())
    if distinct < _FEWEST_PLACES or not (0 < spread < math.inf and reach < math.inf):
        return []
    bins = _BINS_PER_PLACE << distinct.bit_length()
    binned = np.bincount(
        np.rint((places - places.min()) / reach * bins).astype(np.int64), (values - values.mean()) / spread
    )
    power = np.square(np.abs(np.fft.rfft(binned, _PADDING * bins)[: _PADDING * distinct // 2])) / len(values)
    peaks = 1 + np.flatnonzero((power[1:-1] > power[:-2]) & (power[1:-1] >= power[2:]))
    peaks = peaks[peaks >= _PADDING * fewest_turns]

    def wave(peak: int) -> Wave:
        bar = max(math.log(distinct) + _PROOF, _PROMINENCE * float(np.median(power[peak // 2 : 3 * peak // 2 + 1])))
        return Wave(2 * math.pi * peak / _PADDING / reach, peak / _PADDING, bool(power[peak] > bar))

    return [wave(peak) for peak in peaks[np.argsort(-power[peaks])[:count]].tolist()]
