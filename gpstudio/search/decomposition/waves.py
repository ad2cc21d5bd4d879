"""Waves whose phase depends on several inputs, from the periodograms of many possible phases."""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, variables
from gpstudio.search.decomposition.atoms import Atom, product_of
from gpstudio.search.decomposition.sample import Sample
from gpstudio.search.decomposition.scales import log_sizes

_MOST_PRODUCTS = 520
_LONGEST_PHASE = 4  # terms
_BINS, _PLANE_BINS = 512, 64  # each is padded to twice that
# Shares of the rows, nearest a phase of zero. A fast wave is resolved only in a narrow window.
_WINDOWS = (0.9, 0.65, 0.3)
_MOST_PAIRED = 12
_SLOWEST = 5  # half turns; slower waves are within reach of the breeder's own guesses
_MOST_PLAIN = 120  # phases that are tried as they stand
_CLOSE_AGREEMENT = 0.45  # the correlation of a factor's logarithm with the whole's
_UNDERESTIMATE = 1.1  # a phase that is a little off blurs the dips
_PROOF = 19.0  # nats; the highest of so many peaks reaches about 14 by luck
_CLIMBING_STEPS = 8
_PLAIN = 0.15  # radians over the rows, within which a frequency is taken for a whole number, to begin with

ComplexArray = NDArray[np.complex128]


class FoundWave(NamedTuple):
    phase: Node
    power: int = 0  # of its sine, if that is a factor of the whole


class Peak(NamedTuple):
    power: float
    parts: tuple[int, ...]  # places among the possible phases
    frequencies: tuple[float, ...]
    window: float = 1.0


class WaveFinder:
    def __init__(self, sample: Sample, atoms: Sequence[Atom]) -> None:
        self._sample = sample
        self._inputs = [atom for atom in atoms if isinstance(atom.tree, Variable)]
        calls = [atom.tree for atom in atoms if isinstance(atom.tree, Call)]
        columns = np.array(list(sample.inputs.values()))
        self._trees = [*(atom.tree for atom in self._inputs), *(tree for tree in calls if tree.function == "log")]
        pairs = combinations(enumerate(self._trees[:_MOST_PAIRED]), 2)
        self._pairs = [(i, j) for (i, first), (j, second) in pairs if variables(first) != variables(second)]
        self._trees += [tree for tree in calls if tree.function == "exp"]
        self._powers = list(_plain_powers(len(columns), (columns.min(axis=1) > 0).tolist()))
        values = [sample.values(tree) for tree in self._trees]
        values += [
            np.prod([columns[place] ** one[place] for place in np.flatnonzero(one)], axis=0) for one in self._powers
        ]
        self._phases = np.nan_to_num(np.array(values), posinf=0.0, neginf=0.0)
        self._order = np.argsort(np.abs(self._phases), axis=1)

    def found_in(self, residuals: FloatArray) -> Iterator[FoundWave]:
        """The clearest wave in the residuals, and the clearest in their size, which shows one that is a factor."""
        residuals = np.nan_to_num(residuals)
        logs = log_sizes(residuals / self._sample.envelope.of(residuals))
        if phase := self._clearest(np.sign(residuals) * np.exp(logs.clip(max=1.0)), share=1.0):
            yield FoundWave(phase)
        # The size of a wave repeats twice as often as the wave.
        phase = self._clearest(logs.clip(-6.0, 2.5), share=0.5)
        if wave := self._factor(logs, phase) or (phase and FoundWave(phase)):
            yield wave

    def _factor(self, logs: FloatArray, phase: Node | None) -> FoundWave | None:
        """The wave whose zeros explain the dips in size, among the one that was found and the plain ones.

        A factor such as sin(exp(x)) is too uneven for a periodogram, but has no frequency to find.
        """
        plain = self._phases[len(self._inputs) : _MOST_PLAIN]
        plain = plain * (np.quantile(np.abs(plain), 0.75, axis=1, keepdims=True) > math.pi / 2)  # else it is a power
        found = np.nan_to_num(self._sample.values(phase)) if phase else np.zeros(len(logs))
        places = np.vstack([found, plain])
        sizes = log_sizes(np.vstack([np.sin(places), np.cos(places)])).clip(-12.0)
        dips = self._sample.envelope.without_trend(sizes)
        lengths = np.linalg.norm(dips, axis=1) + 1e-6
        agreements = np.abs(dips @ logs) / lengths / np.linalg.norm(logs)
        best = int(np.nan_to_num(agreements).argmax())
        is_cosine, place = divmod(best, len(places))
        if not (agreements[best] > _CLOSE_AGREEMENT and agreements[best] ** 2 * len(logs) > 2 * _PROOF):
            return None
        phase = self._tree(len(self._inputs) + place - 1) if place or not phase else phase
        shifted = call("add", phase, Constant(math.pi / 2, fixed=True)) if is_cosine else phase
        slope = float(dips[best] @ logs) / lengths[best] ** 2
        return FoundWave(shifted, round(math.copysign(max(abs(slope) * _UNDERESTIMATE, 1), slope)))

    def _clearest(self, signal: FloatArray, share: float) -> Node | None:
        signal = (signal - signal.mean()) / signal.std()
        peak = max(*(self._line_peak(signal, window) for window in _WINDOWS), self._plane_peak(signal))
        if not peak.power > _PROOF:
            return None
        peak = self._climbed(peak, signal)
        # A wave shows even while its phase lacks a term, on the rows where that term is small.
        while len(peak.parts) < _LONGEST_PHASE and (longer := self._with_another_term(peak, signal)):
            peak = self._climbed(longer, signal)
        return self._phase(peak, signal, share)

    def _spectra(self, values: ComplexArray | FloatArray) -> tuple[FloatArray, FloatArray]:
        """The periodogram along each possible phase, and the frequency of its first bin. `values` are in `_order`."""
        bins, widths = _binned(np.take_along_axis(self._phases, self._order[:, : values.shape[1]], axis=1), _BINS)
        places = (bins + np.arange(len(bins))[:, None] * _BINS).ravel()

        def sums(part: FloatArray) -> NDArray[np.float32]:
            return np.bincount(places, part.ravel(), len(bins) * _BINS).reshape(-1, _BINS).astype(np.float32)

        if np.iscomplexobj(values):
            spectra = np.fft.fft(sums(values.real) + 1j * sums(values.imag), 2 * _BINS)
        else:
            spectra = np.fft.rfft(sums(values.real), 2 * _BINS)[:, : _BINS * 3 // 4]
        return np.nan_to_num(np.square(np.abs(spectra))) / values.shape[1], math.pi / widths

    def _line_peak(self, signal: FloatArray, window: float) -> Peak:
        values = signal[self._order[:, : int(window * len(signal))]]
        power, units = self._spectra((values - values.mean(axis=1, keepdims=True)) / values.std(axis=1, keepdims=True))
        # A trend, or a feature of rows that crowd together, raises every slower frequency as well.
        slower = np.cumsum(power, axis=1) / np.arange(1, power.shape[1] + 1)
        power[:, _SLOWEST:] /= np.maximum(slower[:, _SLOWEST - 3 : -3] / 2, 1.0)
        power[:, :_SLOWEST] = 0
        place, peak = np.unravel_index(power.argmax(), power.shape)
        return Peak(float(power[place, peak]), (int(place),), (float(peak * units[place]),), window)

    def _with_another_term(self, peak: Peak, signal: FloatArray) -> Peak | None:
        phasors = signal * np.exp(-1j * (np.array(peak.frequencies) @ self._phases[list(peak.parts)]))
        power, units = self._spectra(phasors[self._order[:, : int(_WINDOWS[0] * len(signal))]])
        gains = power - power[:, :1]
        gains[list(peak.parts)] = 0
        place, turn = map(int, np.unravel_index(gains.argmax(), gains.shape))
        if not gains[place, turn] > _PROOF:
            return None
        frequency = float((turn - 2 * _BINS * (turn > _BINS)) * units[place])
        return Peak(float(power[place, turn]), (*peak.parts, place), (*peak.frequencies, frequency), _WINDOWS[0])

    def _plane_peak(self, signal: FloatArray) -> Peak:
        if not self._pairs:
            return Peak(0.0, (), ())
        bins, widths = _binned(self._phases[:_MOST_PAIRED], _PLANE_BINS)
        sums = np.array([np.bincount(bins[i] * _PLANE_BINS + bins[j], signal, _PLANE_BINS**2) for i, j in self._pairs])
        sums = sums.reshape(-1, _PLANE_BINS, _PLANE_BINS).astype(np.float32)
        power = np.square(np.abs(np.fft.rfft2(sums, (2 * _PLANE_BINS,) * 2))) / len(signal)
        power[:, 0] = power[:, :, 0] = 0  # such a wave follows one input alone
        power[:, :_SLOWEST, :_SLOWEST] = power[:, 1 - _SLOWEST :, :_SLOWEST] = 0
        place, first, second = map(int, np.unravel_index(np.nan_to_num(power).argmax(), power.shape))
        parts, turns = self._pairs[place], (first - 2 * _PLANE_BINS * (first > _PLANE_BINS), second)
        frequencies = (math.pi * turn / widths[part] for turn, part in zip(turns, parts, strict=True))
        return Peak(float(power[place, first, second]), parts, tuple(frequencies))

    def _climbed(self, peak: Peak, signal: FloatArray) -> Peak:
        """The top lies between bins. It is climbed on ever more rows, as it is known well enough for them."""
        for _ in range(_CLIMBING_STEPS):
            places, phasors = self._phasors(peak, signal)
            centred = places - places.mean(axis=1, keepdims=True)
            frequencies = peak.frequencies + np.linalg.lstsq(centred.T, (phasors / phasors.mean()).imag)[0]
            window = min(1.3 * peak.window, max(peak.window, _WINDOWS[0]))
            peak = peak._replace(frequencies=tuple(frequencies.tolist()), window=window)
        return peak

    def _phasors(self, peak: Peak, signal: FloatArray) -> tuple[FloatArray, ComplexArray]:
        """The phase's parts on the rows of the peak's window, and the signal there with the wave turned back."""
        places = self._phases[list(peak.parts)]
        sizes = np.abs(places) / np.quantile(np.abs(places), _WINDOWS[0], axis=1, keepdims=True)
        rows = np.argsort(sizes.max(axis=0))[: int(peak.window * len(signal))]
        places, values = places[:, rows], signal[rows]
        return places, (values - values.mean()) * np.exp(-1j * (np.array(peak.frequencies) @ places))

    def _phase(self, peak: Peak, signal: FloatArray, share: float) -> Node:
        """`share` is the wave's frequency over the signal's."""
        reaches = self._phasors(peak, signal)[0].std(axis=1)
        frequencies = [
            _plain(share * one, 1.0, _PLAIN / far) for one, far in zip(peak.frequencies, reaches, strict=True)
        ]
        phasors = self._phasors(peak._replace(frequencies=tuple(one / share for one in frequencies)), signal)[1]
        # In its size, a wave dips where its phase is zero.
        offset = float(np.angle(phasors.mean() * (1j if share == 1 else -1))) * share
        phase: Node = Constant(_plain(offset, math.pi / 2, _PLAIN))
        for part, frequency in zip(peak.parts, frequencies, strict=True):
            phase = call("add", call("mul", Constant(frequency), self._tree(part)), phase)
        return phase

    def _tree(self, part: int) -> Node:
        count = len(self._trees)
        return self._trees[part] if part < count else product_of(self._inputs, self._powers[part - count])


def _plain(value: float, unit: float, leeway: float) -> float:
    nearest = unit * np.rint(value / unit)
    return float(nearest if abs(nearest - value) < leeway else value)


def _binned(places: FloatArray, count: int) -> tuple[np.ndarray, FloatArray]:
    """Each row's bins, and the width of them all."""
    low, reach = places.min(axis=1, keepdims=True), np.ptp(places, axis=1, keepdims=True)
    widths = np.where(reach > 0, reach, 1.0) * count / (count - 1)
    return np.rint((places - low) / widths * count).astype(np.int64), widths[:, 0]


def _plain_powers(count: int, is_positive: Sequence[bool]) -> Iterator[tuple[float, ...]]:
    """Products of one, two and three inputs, the plainest first."""
    choices = [(1, (-1, 2, 0.5, 3, -2)), (2, (1, -1)), (2, (1, -1, 2)), (3, (1, -1))]
    seen: set[tuple[float, ...]] = set()
    for factors, exponents in choices:
        for places in combinations(range(count), factors):
            for chosen in product(exponents, repeat=factors):
                powers = tuple(float(dict(zip(places, chosen, strict=True)).get(place, 0)) for place in range(count))
                if len(seen) == _MOST_PRODUCTS:
                    return
                if powers not in seen and (0.5 not in chosen or is_positive[places[0]]):
                    seen.add(powers)
                    yield powers
