"""How often the 95% intervals and bands hold the truth: python -m tests.benchmarks.coverage

Each trial draws fresh noise, and fits the true form with the noise learnt, as a search does.
"""

from argparse import ArgumentParser
from collections import Counter
from dataclasses import dataclass, replace

import numpy as np
from scipy.signal import lfilter

from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Node, free_constants
from gpstudio.fitting.noise_learning import fit_with_noise
from gpstudio.fitting.objective import Objective
from gpstudio.kernels.evaluation import evaluate
from gpstudio.noise.estimate import NoiseEstimate
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import ANY_FORMULA, CurveFit
from tests.tables import dataset_of

LAWS = {"line": "40*x + 15", "decay": "400*exp(-0.6*x) + 20"}
BURN_IN = 500
TYPED = CurveFit(Recipe(target="y", inputs=("x",)))
WITH_ERRORS = "errors and further scatter"


def autoregressive(*weights):
    def draw(rng, truth):
        return truth + lfilter([2.0], [1, *(-w for w in weights)], rng.normal(size=BURN_IN + len(truth)))[BURN_IN:]

    return draw


def wild(rng, truth):
    """One row in twenty is off by 10 to 50 standard deviations."""
    observed, rows = rng.normal(truth, 2), rng.choice(len(truth), round(len(truth) / 20), replace=False)
    observed[rows] += rng.choice([-2, 2], len(rows)) * rng.uniform(10, 50, len(rows))
    return observed


def stated_errors(rows):
    return np.geomspace(0.5, 8, rows)[np.random.default_rng(0).permutation(rows)]


NOISES = {
    "independent": autoregressive(),
    "proportional, 10%": lambda rng, truth: rng.normal(truth, 0.1 * truth),
    "log-normal, 0.4": lambda rng, truth: truth * rng.lognormal(0, 0.4, len(truth)),
    "counts": lambda rng, truth: rng.poisson(truth).astype(float),
    "AR(1) 0.5": autoregressive(0.5),
    "AR(1) 0.9": autoregressive(0.9),
    "AR(2) 0.5, 0.3": autoregressive(0.5, 0.3),
    "5% wild rows": wild,
    "rounding to 3 digits": lambda rng, truth: np.array([float(f"{value:.3g}") for value in truth]),
    WITH_ERRORS: lambda rng, truth: rng.normal(truth, np.hypot(stated_errors(len(truth)), 2)),
}


@dataclass(frozen=True)
class Fit:
    tree: Node
    noise: NoiseEstimate | None = None
    fitted_on_all_rows: bool = False
    trajectory: None = None


def coverage(formula, kind, rows, trials, seed=0, is_typed=False):
    """The shares that are covered of constants, curve points and new measurements."""
    rng, noise, law = np.random.default_rng(seed), NOISES[kind], parse_formula(formula)
    true_values = np.array([constant.value for constant in free_constants(law)])
    errors, hits = stated_errors(rows) if kind == WITH_ERRORS else None, Counter()
    for _ in range(trials):
        columns = {"x": np.linspace(rng.uniform(0.05, 0.15), rng.uniform(7.5, 8.5), rows)}  # so that rounding varies
        truth = evaluate(law, columns, rows)
        dataset = replace(
            dataset_of(noise(rng, truth), **columns), errors=errors, task=TYPED if is_typed else ANY_FORMULA
        )
        objective = Objective.of(dataset)
        plain = objective.problem.fit(law).tree
        fit = Fit(plain) if is_typed else Fit(*fit_with_noise(objective, plain, from_afar=True))
        found = estimate_uncertainty(fit, dataset)
        bands = found.bands(columns, rows)
        hits["constants"] += _covered(found, true_values)
        hits["confidence"] += np.mean(np.abs(bands.fit - truth) <= bands.confidence)
        hits["prediction"] += np.mean(np.abs(bands.fit - noise(rng, truth)) <= bands.prediction)
    return {name: count / trials for name, count in hits.items()}


def _covered(uncertainty, true_values):
    """A constant without an interval is a miss."""
    low, high = np.array([constant.interval or (np.nan, np.nan) for constant in uncertainty.constants]).T
    return np.mean((low <= true_values) & (true_values <= high))


def table_row(kind, rows, trials, is_typed=False):
    number = list(NOISES).index(kind)
    results = [coverage(law, kind, rows, trials, [number, rows, at], is_typed) for at, law in enumerate(LAWS.values())]
    shares = " | ".join(f"{np.mean([result[key] for result in results]):.1%}" for key in results[0])
    return f"| {kind} | {rows:,} | {shares} |"


def main():
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=250, help="of each law")
    parser.add_argument("--rows", type=int, nargs="+", default=[30, 120])
    parser.add_argument("--typed", action="store_true", help="fit by ordinary least squares, as a typed curve is")
    options = parser.parse_args()
    print("| Noise | Rows | Constants | Confidence band | Prediction band |\n" + "|---" * 5 + "|")
    for kind in NOISES:
        for rows in options.rows:
            print(table_row(kind, rows, options.trials, options.typed), flush=True)


if __name__ == "__main__":
    main()
