"""Random numbers from a state that the caller owns (SplitMix64), so a seed gives one result on any thread."""

import math

import numpy as np

from gpstudio.kernels.compilation import Record, kernel, struct

RANDOM = struct(state=np.uint64)
Random = Record

_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


@kernel
def scrambled(bits: np.uint64) -> np.uint64:
    bits = (bits ^ (bits >> np.uint64(30))) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> np.uint64(27))) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> np.uint64(31))


@kernel
def combined(bits: np.uint64, number: int) -> np.uint64:
    """A hash of both, in which their order matters."""
    return scrambled(bits + (np.uint64(number) + np.uint64(1)) * _GOLDEN_RATIO)


@kernel
def uniform(random: Random) -> float:
    """From 0 up to, but never, 1."""
    random.state += _GOLDEN_RATIO
    return np.int64(scrambled(random.state) >> np.uint64(11)) * 2.0**-53


@kernel
def chance(random: Random, probability: float) -> bool:
    return uniform(random) < probability


@kernel
def below(random: Random, count: int) -> int:
    return int(uniform(random) * count)


@kernel
def log_uniform(random: Random, low: float, high: float) -> float:
    return low * math.exp(uniform(random) * math.log(high / low))


@kernel
def random_sign(random: Random) -> float:
    return 1.0 if chance(random, 0.5) else -1.0
