"""How large errors are, and what their size follows, measured so that a few huge ones do not decide."""

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray

_MOST_SIGNED = 9  # factors whose signs are tried in every combination
_HIGHEST_POWER = 8


def middle(values: FloatArray) -> float:
    return float(np.partition(values, len(values) // 2)[len(values) // 2])


def robust_weights(errors: FloatArray, outlying: float = 1.0) -> FloatArray:
    """Least squares under these, repeated, fits a Cauchy distribution to the errors."""
    scale = max(outlying * middle(np.abs(errors)), 1e-300)
    return 1 / np.hypot(1.0, errors / scale)


def log_sizes(values: FloatArray) -> FloatArray:
    return np.log(np.maximum(np.abs(values), 1e-300))


def sign_pattern(values: FloatArray, factors: FloatArray) -> tuple[BoolArray, float]:
    """The factors whose product's sign best follows that of the values, and their correlation."""
    signed = np.flatnonzero((factors.min(axis=1) < 0) & (factors.max(axis=1) > 0))[:_MOST_SIGNED]
    bits = 1 << np.arange(len(signed))
    # The Walsh-Hadamard transform of the signs, summed over rows with the same signs in the factors.
    sums = np.bincount(bits @ (factors[signed] < 0), np.sign(values), 1 << len(signed))
    for bit in bits.tolist():
        halves = sums.reshape(-1, 2, bit)
        sums = np.stack([halves[:, 0] + halves[:, 1], halves[:, 0] - halves[:, 1]], axis=1).ravel()
    best = int(np.abs(sums).argmax())
    chosen = np.zeros(len(factors), bool)
    chosen[signed] = best & bits > 0
    return chosen, float(sums[best]) / len(values)


def power_law(values: FloatArray, factors: FloatArray, has_roots: BoolArray, count: int) -> tuple[float, ...]:
    """The plain exponents of the first `count` factors, whose product is closest to the values in size and sign."""
    logs = log_sizes(factors[:count])
    logs -= logs.mean(axis=1, keepdims=True)
    # The ridge leaves out a factor that hardly varies, or that repeats another.
    exponents = np.linalg.solve(logs @ logs.T + 0.01 * np.eye(count), logs @ log_sizes(values))
    exponents = exponents.clip(-_HIGHEST_POWER, _HIGHEST_POWER)
    plain = np.where(has_roots[:count], np.rint(2 * exponents) / 2, np.rint(exponents))
    is_odd, agreement = sign_pattern(values, factors[:count])
    if abs(agreement) > 0.5:
        is_signed = (factors[:count].min(axis=1) < 0) & (factors[:count].max(axis=1) > 0)
        plain = np.where(is_signed, 2 * np.rint((exponents - is_odd) / 2) + is_odd, plain)
    return (*(plain + 0.0).tolist(), *[0.0] * (len(factors) - count))


def typical_log_error(errors: FloatArray) -> float:
    """The mean logarithm of their sizes: what each row costs to encode. The few that were met by luck count no more."""
    logs = np.sort(np.fmin(log_sizes(errors), 700.0))
    return float(logs.clip(logs[len(logs) // 5], logs[len(logs) * 9 // 10]).mean())


class Envelope:
    """The smooth trend in the size of values, as a power law of the inputs times an exponential.

    Weights from each row's own size would favour the rows where terms cancel, and draw every coefficient to zero.
    """

    def __init__(self, inputs: FloatArray) -> None:
        sizes = np.abs(inputs)
        floors = np.quantile(sizes, 0.02, axis=1, keepdims=True)
        self._basis = np.linalg.qr(np.vstack([np.ones(inputs.shape[1]), log_sizes(sizes + floors), inputs]).T)[0]

    def of(self, values: FloatArray) -> FloatArray:
        logs = log_sizes(np.abs(values) + 1e-12 * middle(np.abs(values)))
        return np.exp(self._basis @ (logs @ self._basis))

    def without_trend(self, logs: FloatArray) -> FloatArray:
        return logs - logs @ self._basis @ self._basis.T
