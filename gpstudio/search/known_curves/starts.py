"""Where to look for a constant, given its role and the input that it meets."""

import math
from functools import cached_property

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.fitting.spectrum import strongest_waves
from gpstudio.kernels.frames import GUESSES
from gpstudio.task.lines.curve_family import Role, origin_of

_PEAKS_OF_THE_SPECTRUM = 4


class Abscissa:
    """One input of a table, beside the target."""

    def __init__(self, values: FloatArray, target: FloatArray, seed: int, frequencies: tuple[float, ...] = ()) -> None:
        """A wave's `frequencies` come from the spectrum unless they are given."""
        self.values, self._target, self._frequencies = values, target / (np.abs(target).max() or 1.0), frequencies
        self.places = np.unique(values)
        self.low, self.high = float(self.places[0]), float(self.places[-1])
        self.reach, self.origin = self.high - self.low, origin_of(values)
        self._rng = np.random.default_rng(seed)
        self._guesses: dict[Role, FloatArray] = {}

    def guesses(self, role: Role) -> FloatArray:
        if role not in self._guesses:
            self._guesses[role] = self._drawn(role)
        return self._guesses[role]

    def unit(self, role: Role | None, value: float) -> float:
        """A change in a constant that makes another curve of it."""
        match role:
            case Role.PLACE:
                return self.reach
            case Role.OFFSET:
                return min(abs(value + self.low), abs(value + self.high))
            case Role.RATE:
                return max(abs(value), 1 / self.reach)
            case Role.ENERGY:
                return max(abs(value), self._energy)
            case Role.POWER | Role.PHASE:
                return max(abs(value), 1.0)
            case Role.SHARE:
                return value * (1 - value)
        return abs(value)

    @cached_property
    def _sizes(self) -> FloatArray:
        return np.abs(self.places[self.places != 0])

    @cached_property
    def _energy(self) -> float:
        return float(1 / np.ptp(1 / self.places[self.places != 0]))

    def _drawn(self, role: Role) -> FloatArray:
        rng = self._rng
        signs, either = rng.choice([-1.0, 1.0], GUESSES), rng.random(GUESSES) < 0.5

        def between(low: float, high: float) -> FloatArray:
            return np.exp(rng.uniform(math.log(low), math.log(high), GUESSES))

        # Distances follow the rows as well as their range, since doses and times are often spaced by ratios.
        distances = np.where(either, self.reach, rng.choice(self.places[1:] - self.low, GUESSES))
        match role:
            case Role.RATE:
                return signs * between(0.3, 20) / distances
            case Role.DECAY:
                return between(0.2, 15) / distances
            case Role.WIDTH:
                return between(0.01, 0.7) * distances
            case Role.SCALE:
                return rng.choice(self._sizes, GUESSES) * np.where(either, between(0.1, 10), between(0.9, 1.1))
            case Role.ENERGY | Role.BARRIER:
                return (1 if role.is_positive else signs) * between(0.3, 100) * self._energy
            case Role.OFFSET:
                gaps = between(0.03, 10) * distances
                return np.where(rng.random(GUESSES) < 0.75, gaps - self.low, -self.high - gaps)
            case Role.PLACE:
                prominence = np.square(self._target - np.median(self._target)) + 1e-300
                prominent = rng.choice(self.values, GUESSES, p=prominence / prominence.sum())
                return np.where(either, prominent, self.low + self.reach * rng.uniform(-0.1, 1.1, GUESSES))
            case Role.FREQUENCY:
                slow = math.tau * between(0.3, min(max(len(self.places) / 2, 1), 8)) / self.reach
                if not (peaks := self._frequencies or self._strongest_frequencies()):
                    return slow
                # The strongest peak may be a second harmonic.
                tuned = rng.choice([peaks[0], peaks[0], peaks[0] / 2, *peaks], GUESSES)
                return np.where(rng.random(GUESSES) < 0.75, tuned, slow)
            case Role.PHASE:
                return rng.uniform(-math.pi, math.pi, GUESSES)
            case Role.POWER:
                return np.where(rng.random(GUESSES) < 0.6, 1, -1) * between(0.15, 5)
            case Role.SHARE:
                return rng.uniform(0.05, 0.95, GUESSES)
        return between(0.25, 8)

    def _strongest_frequencies(self) -> tuple[float, ...]:
        along = (self.values - self.values.mean()) / self.reach
        detrended = self._target - along * (along @ self._target) / (along @ along)
        return tuple(wave.frequency for wave in strongest_waves(self.values, detrended, _PEAKS_OF_THE_SPECTRUM, 0.5))
