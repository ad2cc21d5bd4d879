"""How often the 95% intervals and bands hold the truth: python -m tests.benchmarks.coverage [TRIALS]

Each trial draws fresh noise, fits the true form with SciPy, and asks for its uncertainty.
"""

import sys
from collections import Counter
from dataclasses import dataclass

import numpy as np
from scipy.optimize import least_squares
from scipy.signal import lfilter
from scipy.stats import t as student

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Node, free_constants, with_free_constants
from gpstudio.kernels.evaluation import evaluate, jacobian
from gpstudio.task.dataset import Dataset

LAWS = {"line": "40*x + 15", "decay": "400*exp(-0.6*x) + 20"}
BURN_IN = 500


def autoregressive(*weights):
    def draw(rng, truth):
        return truth + lfilter([2.0], [1, *(-w for w in weights)], rng.normal(size=BURN_IN + len(truth)))[BURN_IN:]

    return draw


NOISES = {
    "independent": autoregressive(),
    "AR(1) 0.5": autoregressive(0.5),
    "AR(1) 0.9": autoregressive(0.9),
    "AR(2) 0.5, 0.3": autoregressive(0.5, 0.3),
    "counting": lambda rng, truth: rng.poisson(truth).astype(float),
}


@dataclass(frozen=True)
class Fit:
    tree: Node
    fitted_on_all_rows: bool = False
    noise: None = None


def coverage(formula, noise, rows, trials, seed=0):
    """The share of constants, ordinary intervals, curve points and new measurements that are covered."""
    rng = np.random.default_rng(seed)
    law, columns = parse_formula(formula), {"x": np.linspace(0.1, 8, rows)}
    truth, true_values = evaluate(law, columns, rows), np.array([c.value for c in free_constants(law)])
    hits = Counter()
    for _ in range(trials):
        observed = noise(rng, truth)
        fit = least_squares(
            lambda values, observed=observed: evaluate(with_free_constants(law, values), columns, rows) - observed,
            true_values,
            lambda values: jacobian(with_free_constants(law, values), columns, rows),
            method="lm",
        )
        dataset = Dataset("y", ("x",), columns | {"y": observed}, {}, np.zeros(rows, bool))
        found = estimate_uncertainty(Fit(with_free_constants(law, fit.x)), dataset)
        low, high = np.array([constant.interval for constant in found.constants]).T
        hits["constants"] += np.mean((low <= true_values) & (true_values <= high))
        freedom = rows - len(fit.x)
        ordinary = np.sqrt(np.diag(np.linalg.inv(fit.jac.T @ fit.jac)) * 2 * fit.cost / freedom)
        hits["ordinary"] += np.mean(np.abs(fit.x - true_values) <= student.ppf(0.975, freedom) * ordinary)
        bands = found.bands(columns, rows)
        hits["confidence"] += np.mean(np.abs(bands.fit - truth) <= bands.confidence)
        hits["prediction"] += np.mean(np.abs(bands.fit - noise(rng, truth)) <= bands.prediction)
    return {name: count / trials for name, count in hits.items()}


def main():
    trials = int(sys.argv[1]) if len(sys.argv) > 1 else 1000
    print(
        "| Noise | Rows | Constants | (by ordinary errors) | Confidence band | Prediction band |\n" + "|---" * 6 + "|"
    )
    for name, noise in NOISES.items():
        for rows in (30, 120, 1000):
            results = [coverage(law, noise, rows, trials, seed) for seed, law in enumerate(LAWS.values())]
            shares = " | ".join(f"{np.mean([result[key] for result in results]):.1%}" for key in results[0])
            print(f"| {name} | {rows:,} | {shares} |", flush=True)


if __name__ == "__main__":
    main()
