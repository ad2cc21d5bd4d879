"""Laws found within a time limit on one core, by GP Studio and by Operon.

GP Studio is credited only with the model that it recommends, and Operon with any model on its front.

Usage: python -m tests.benchmarks.discovery [--seconds S] [--seed N] [--noise SHARE] [--every N] [--chart FILE]
"""

import argparse
import re
import time

import numpy as np

from gpstudio import SymbolicRegressor
from gpstudio.expression.functions import DEFAULT_FUNCTIONS
from tests.benchmarks.marking import load_laws


def gp_studio(inputs, target, seconds, seed):
    return [SymbolicRegressor(max_time=seconds, n_jobs=1, random_state=seed).fit(inputs, target).model_.formula]


def operon(inputs, target, seconds, seed):
    from pyoperon.sklearn import SymbolicRegressor as OperonRegressor

    # It works in single precision and starts its constants near one, so it is given data of ordinary size.
    height, widths = float(target.std()), np.sqrt(np.square(inputs).mean(axis=0)).tolist()
    search = OperonRegressor(
        allowed_symbols=",".join([*DEFAULT_FUNCTIONS, "constant", "variable"]),
        objectives=["r2", "length"],
        optimizer_iterations=10,
        population_size=500,
        tournament_size=3,
        max_length=30,
        epsilon=1e-9,
        uncertainty=[0.05],
        generations=10**8,
        max_evaluations=10**12,
        max_time=seconds,
        n_threads=1,
        random_state=seed,
    ).fit(inputs / widths, target / height)

    def unscaled(match):
        return f"(x{int(match[1]) - 1}/{widths[int(match[1]) - 1]!r})"

    texts = [search.get_model_string(entry["tree"], 40).replace("^", "**") for entry in search.pareto_front_]
    return [f"{height!r}*" + re.sub(r"X(\d+)", unscaled, text) for text in dict.fromkeys(texts)]


CONTENDERS = {"GP Studio": gp_studio, "Operon": operon}


def draw(times, laws, seconds, path):
    from matplotlib.figure import Figure

    figure = Figure(figsize=(7, 8), layout="constrained")
    axes = figure.subplots()
    order = sorted(range(len(laws)), key=lambda index: np.nan_to_num(times["GP Studio"][index], nan=np.inf))
    for (name, own), marker, colour in zip(times.items(), "os", ("#0072b2", "#d55e00"), strict=True):
        label = f"{name}: {np.isfinite(own).sum()} of {len(laws)}"
        axes.plot(np.array(own)[order], range(len(laws)), marker, color=colour, label=label)
    axes.set_yticks(range(len(laws)), [laws[index].name for index in order], fontsize=8)
    axes.set(xscale="log", ylim=(len(laws), -1), xlabel=f"Seconds until it returned the law (limit {seconds} s)")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.grid(alpha=0.3)
    figure.legend(loc="outside upper center", ncols=2, frameon=False)
    figure.savefig(path, dpi=110)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seconds", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--noise", type=float, default=0.0)
    parser.add_argument("--every", type=int, default=1, help="run only every Nth law")
    parser.add_argument("--chart", help="an image file to draw")
    options = parser.parse_args()

    laws = load_laws()[:: options.every]
    gp_studio(*laws[0].sample(0), 1, 0)  # compiles, untimed
    times = {name: [] for name in CONTENDERS}
    for law in laws:
        line = f"{law.name:26}"
        for name, search in CONTENDERS.items():
            started = time.perf_counter()
            formulas = search(*law.sample(options.seed, options.noise), options.seconds, options.seed)
            seconds = time.perf_counter() - started
            found = any(law.is_recovered_by(formula, options.noise) for formula in formulas)
            times[name].append(seconds if found else np.nan)
            line += f"  {name} {'found' if found else 'missed':6} {seconds:5.2f} s"
        print(line, flush=True)
    for name, own in times.items():
        print(f"{name}: {np.isfinite(own).sum()} of {len(laws)}, in a median of {np.nanmedian(own):.2f} s")
    if options.chart:
        draw(times, laws, options.seconds, options.chart)


if __name__ == "__main__":
    main()
