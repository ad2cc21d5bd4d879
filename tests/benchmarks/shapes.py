"""What true shape constraints gain beyond the rows. Run: python -m tests.benchmarks.shapes

The suite `short` is the laws below. The suite `applied` is every law of laws.json that stays finite on twice its ranges
and has some shape there, with every trend, curvature and sign that it has.

Each law gives 30 rows with normal noise of 5% of its spread. The error is the recommended model's RMSE against the law
itself, with every input's range doubled, over the law's spread there. A model that is undefined there has no finite
error. Every listed model of a constrained search is also checked at random places, without the prover.
"""

import argparse
import math
import statistics
import time
from pathlib import Path

import numpy as np

from gpstudio.analysis.proof import Prover
from gpstudio.data.reading import read_table
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import variables
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.run import Run
from gpstudio.search.settings import SearchSettings
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.demands import demands_on
from gpstudio.task.lines.reading import read_line
from gpstudio.task.preparing import build_dataset
from gpstudio.task.shapes import TRENDS
from tests.benchmarks.marking import load_laws
from tests.search.searching import asked, limits

ROWS, NOISE, PLACES = 30, 0.05, 4000

# Each law, the ranges of its rows, and all that is true of it on twice those.
LAWS = [
    ("4*x/(1.5 + x)", {"x": (0, 5)}, "increasing in x; concave in x; y = 0 at x = 0"),
    ("1 + 5*exp(-0.8*x)", {"x": (0, 3)}, "decreasing in x; convex in x; y >= 0"),
    ("1/(1 + exp(6 - 2*x))", {"x": (0, 4)}, "increasing in x; 0 <= y <= 1"),
    ("x**3/(8 + x**3)", {"x": (0, 3)}, "increasing in x; y <= 1; y = 0 at x = 0"),
    ("tanh(x)", {"x": (0, 2)}, "increasing in x; concave in x; y <= 1; y = 0 at x = 0"),
    ("log(1 + exp(2*x - 3))", {"x": (0, 3)}, "increasing in x; convex in x; y >= 0"),
    ("3*exp(-2*x) + exp(-0.2*x)", {"x": (0, 4)}, "decreasing in x; convex in x; y >= 0"),
    ("sqrt(1 + x**2)", {"x": (0, 3)}, "increasing in x; convex in x; y = 1 at x = 0"),
    ("x*z/(x + z)", {"x": (0.5, 4), "z": (0.5, 4)}, "increasing in x; increasing in z; concave in x; concave in z"),
    ("exp(0.5*z)/sqrt(4 + x**2)", {"x": (0, 8), "z": (1, 3)}, "decreasing in x; increasing in z; convex in z; y >= 0"),
    ("z*(1 - exp(-x/z))", {"x": (0, 4), "z": (1, 3)}, "increasing in x; concave in x; increasing in z; y = 0 at x = 0"),
    ("x/(x + 1 + z/2)", {"x": (0, 5), "z": (0, 5)}, "increasing in x; concave in x; decreasing in z; 0 <= y <= 1"),
    ("2*x**0.3*z**0.6", {"x": (1, 5), "z": (1, 5)}, "increasing in x; increasing in z; concave in x; concave in z"),
    (
        "1/(1/x + 1/z + 1/w)",
        {"x": (1, 5), "z": (1, 5), "w": (1, 5)},
        "increasing in x; increasing in z; increasing in w; concave in x; concave in z; concave in w",
    ),
    (
        "w*x/(1 + x + z)",
        {"x": (0, 4), "z": (0, 4), "w": (1, 3)},
        "increasing in x; concave in x; decreasing in z; convex in z; increasing in w; y >= 0",
    ),
]
GROUND_MOTION = {"shapes": ["decreasing in dist", "increasing in mag", "accel > 0"], "ranges": ["dist = 0..400"]}


def drawn(box, count, rng):
    return {name: rng.uniform(*ends, count) for name, ends in box.items()}


def breaks(tree, demands, rng):
    """Whether some value, or some difference along an input, is outside its limits by more than rounding."""
    for demand in demands.each:
        points, step = drawn(demand.box, PLACES, rng), 0.0
        if demand.order:
            low, high = demand.box[demand.input]
            step = (high - low) / 200
            points[demand.input] = points[demand.input].clip(None, high - demand.order * step)
        moved = [{demand.input: points[demand.input] + n * step} if n else {} for n in range(demand.order + 1)]
        values = np.array([evaluate(tree, points | one, PLACES) for one in moved])
        levels, rounding = np.diff(values, demand.order, axis=0), 1e-12 * np.abs(values).max()
        low, high = (limit * step**demand.order for limit in (demand.low, demand.high))
        if not np.all((low - rounding <= levels) & (levels <= high + rounding)):
            return True
    return False


def searched(dataset, constraints, seed, generations):
    settings = SearchSettings.checked(seed=seed, constraints=constraints)
    snapshot = Run(dataset, settings).finish(limits(generations, 1))
    assert not snapshot.failure, snapshot.failure
    if constraints:
        demands, rng = demands_on(dataset, constraints["shapes"], constraints["ranges"]), np.random.default_rng(0)
        for model in (*snapshot.front, *snapshot.alternatives):
            assert not breaks(model.tree, demands, rng), model.formula
    return snapshot.recommended


def doubled(box):
    return {name: (low, 2 * high - low) for name, (low, high) in box.items()}


def doubled_ranges(box):
    return [f"{name} = {low}..{high}" for name, (low, high) in doubled(box).items()]


def noisy_rows(formula, box, rng):
    values = evaluate(parse_formula(formula), columns := drawn(box, ROWS, rng), ROWS)
    return asked(f"y = f({', '.join(box)})", **columns, y=values + rng.normal(0, NOISE * values.std(), ROWS))


def applied_laws():
    for law in load_laws():
        tree, rng = parse_formula(law.formula), np.random.default_rng(0)
        box = {f"x{place}": ends[:2] for place, ends in enumerate(law.ranges)}
        if Prover(tree).doubt_of_finiteness(doubled(box)):
            continue
        dataset, ranges = noisy_rows(law.formula, box, rng), doubled_ranges(box)
        shapes = ["y >= 0", "y <= 0", *(f"{trend} in {name}" for name in variables(tree) for trend in TRENDS)]
        if true := [one for one in shapes if not breaks(tree, demands_on(dataset, [one], ranges), rng)]:
            yield law.formula, box, "; ".join(true)


def errors_on(formula, box, shapes, seed, generations):
    """The error, the model and whether it breaks a shape: without the constraints, and with them."""
    rng = np.random.default_rng([seed, len(formula)])
    dataset, ranges = noisy_rows(formula, box, rng), doubled_ranges(box)
    truth = evaluate(parse_formula(formula), places := drawn(doubled(box), PLACES, rng), PLACES)
    demands = demands_on(dataset, shapes.split("; "), ranges)
    for constraints in ({}, {"shapes": shapes.split("; "), "ranges": ranges}):
        model = searched(dataset, constraints, seed, generations)
        misses = evaluate(model.tree, places, PLACES) - truth
        error = float(np.nan_to_num(np.sqrt(np.mean(misses**2)) / truth.std(), nan=math.inf))
        yield error, model.title, breaks(model.tree, demands, rng)


def on_laws(laws, seeds, generations, verbose):
    pairs, are_broken = [], []
    print(f"{'median error':<30}{'free':>8}{'shaped':>8}")
    for formula, box, shapes in laws:
        runs = [list(errors_on(formula, box, shapes, seed, generations)) for seed in seeds]
        pairs += (own := [(free[0], shaped[0]) for free, shaped in runs])
        are_broken += [free[2] for free, _ in runs]
        print(
            f"{formula[:29]:<30}" + "".join(f"{statistics.median(one):8.3f}" for one in zip(*own, strict=True)),
            flush=True,
        )
        for run in runs if verbose else ():
            print(*(f"    {error:.3f} {title:<60}" for error, title, _ in run))
    free, shaped = np.array(pairs).T
    for name, share in (("median of all", 0.5), ("worst tenth from", 0.9)):
        print(f"{name:<30}" + "".join(f"{np.quantile(one, share, method='higher'):8.3f}" for one in (free, shaped)))
    medians = "".join(f"{np.median(one[are_broken]):8.3f}" for one in (free, shaped))
    print(f"{f'the {sum(are_broken)} that broke a shape':<30}{medians}")
    print(
        f"Shapes helped in {np.sum(shaped < 0.9 * free)} of {len(free)}, and harmed in {np.sum(free < 0.9 * shaped)}."
    )


def on_ground_motion(path, seeds, generations):
    table = read_table(path)
    dataset = build_dataset(table, read_line(table, default_recipe(table), "accel = f(mag, dist)").recipe)
    for seed in seeds:
        free, shaped = (searched(dataset, constraints, seed, generations) for constraints in ({}, GROUND_MOTION))
        print(f"held-out RMSE {free.held_out.rmse:.4f} free, {shaped.held_out.rmse:.4f} shaped: {shaped.title}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--suite", choices=["short", "applied"], default="short")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--generations", type=int, default=20)
    parser.add_argument("--ground-motion", type=Path, help="a table with the columns mag, dist and accel")
    parser.add_argument("--verbose", action="store_true", help="print every model")
    options = parser.parse_args()
    seeds = range(options.first_seed, options.first_seed + options.seeds)
    if options.ground_motion:
        on_ground_motion(options.ground_motion, seeds, options.generations)
    else:
        on_laws(LAWS if options.suite == "short" else applied_laws(), seeds, options.generations, options.verbose)
    print(f"{time.process_time():.0f} CPU seconds")


if __name__ == "__main__":
    main()
