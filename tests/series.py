"""Time series of known kinds. Each rule gives the next value from the earlier ones, the row and a standard shock."""

import numpy as np

_SEASONS = (0.0, 0.08, -0.05, 0.12)
RULES = {
    "linear": {
        "white noise": lambda y, t, e: 10 + e,
        "AR(1)": lambda y, t, e: 3 + 0.7 * y[-1] + e,
        "AR(2)": lambda y, t, e: 2 + 1.4 * y[-1] - 0.6 * y[-2] + e,
        "near a unit root": lambda y, t, e: 0.5 + 0.95 * y[-1] + e,
        "seasonal": lambda y, t, e: 5 + 0.5 * y[-1] + 30 * _SEASONS[t % 4] + e,
    },
    "non-linear": {
        "Ricker": lambda y, t, e: y[-1] * np.exp(2.6 * (1 - y[-1] / 10) + 0.05 * e),
        "threshold": lambda y, t, e: 10 + (0.5 if y[-1] < 10 else -1.5) * (y[-1] - 10) + e,
        "sine": lambda y, t, e: 2.5 * np.sin(y[-1]) - 0.4 * y[-2] + 0.4 * e,
        "delayed logistic": lambda y, t, e: y[-1] * np.exp(1.2 * (1 - y[-2] / 10) + 0.1 * e),
    },
    "trending": {
        "walk with drift": lambda y, t, e: y[-1] + 0.3 + e,
        "growth": lambda y, t, e: y[-1] * np.exp(0.006 + 0.4 * np.log(y[-1] / y[-2]) + 0.01 * e),
        "around a line": lambda y, t, e: 4 + 0.08 * t + 0.6 * y[-1] + e,
        "seasonal growth": lambda y, t, e: y[-1] * np.exp(0.01 + _SEASONS[t % 4] - _SEASONS[t % 4 - 1] + 0.02 * e),
    },
}
KINDS = {name: rule for rules in RULES.values() for name, rule in rules.items()}


def simulated(kind, rows, seed=0):
    """After a run-in of 20 rows."""
    values = [10.0, 10.0]
    for row, shock in enumerate(np.random.default_rng(seed).standard_normal(rows + 20)):
        values.append(KINDS[kind](values, row, shock))
    return np.array(values[-rows:])


def futures(kind, past, steps, count, seed=0):
    """Ways in which a simulated series may go on, by path and step."""
    paths = []
    for shocks in np.random.default_rng([seed, 1]).standard_normal((count, steps)):
        values = list(past[-2:])
        for row, shock in enumerate(shocks, len(past) + 20):
            values.append(KINDS[kind](values, row, shock))
        paths.append(values[2:])
    return np.array(paths)


def quarterly(values):
    return {"year": 1980 + np.arange(len(values)) // 4, "quarter": 1 + np.arange(len(values)) % 4, "y": values}
