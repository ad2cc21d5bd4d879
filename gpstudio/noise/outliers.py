"""Telling wild rows from ordinary ones, by which choice describes a model's residuals most briefly.

An ordinary residual costs as normal noise does. A wild one has to be spelled out, along with which row it is on.
"""

import math
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray

MOST_OUTLIERS = 0.2  # as a share of the rows
_NORMAL_COST = math.log(2 * math.pi * math.e) / 2
_SPELLING_COST = math.log(20.0)  # for a sign, and a size that may lie anywhere within a few decades


class Sifted(NamedTuple):
    kept: IntArray  # the ordinary rows, in their order
    kept_loss: float  # their mean square
    loss: float  # the mean square of normal noise that would cost as much to describe as all the rows do


def sift(residuals: FloatArray, least_loss: float) -> Sifted:
    """The residuals must be finite, and of ordinary size. Mean squares below `least_loss` count as that."""
    count, order = len(residuals), np.argsort(np.abs(residuals), kind="stable")
    squares = np.square(np.minimum(np.abs(residuals[order]), 1e100))
    wild = np.arange(int(MOST_OUTLIERS * count) + 1)
    losses = np.maximum(np.cumsum(squares)[count - 1 - wild] / (count - wild), least_loss)
    spelled = np.log(np.maximum(squares[::-1][: len(wild) - 1], least_loss)) / 2 + _SPELLING_COST - _NORMAL_COST
    choosing = np.log((count - wild[:-1]) / wild[1:])
    costs = (count - wild) * np.log(losses) / 2 + np.append(0.0, np.cumsum(spelled + choosing))
    best = int(costs.argmin())
    return Sifted(np.sort(order[: count - best]), float(losses[best]), math.exp(2 * costs[best] / count))
