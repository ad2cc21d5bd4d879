"""How long saving, opening, judging and the quick commands take: python -m tests.benchmarks.fronts"""

import subprocess
import sys
import tempfile
import timeit
from functools import partial
from pathlib import Path

import numpy as np

from gpstudio import SymbolicRegressor
from gpstudio.analysis.influence import input_importance, node_impacts
from gpstudio.analysis.uncertainty import estimate_uncertainty
from gpstudio.project.storage import load_project, save_project
from gpstudio.search.settings import Limits
from tests.tables import project_of

ROWS, INPUTS = 10_000, 10


def report(title, work):
    print(f"| {title} | {1000 * np.median(timeit.repeat(work, number=1, repeat=5)):,.0f} ms |", flush=True)


def command(*arguments):
    subprocess.run([sys.executable, "-m", "gpstudio", *arguments], check=True, stdout=subprocess.DEVNULL)


def main():
    rng = np.random.default_rng(0)
    x = rng.uniform(1, 5, (INPUTS, ROWS))
    y = x[0] * np.sin(x[1]) / x[2] + np.exp(-x[3]) + rng.normal(0, 0.05, ROWS)
    project = project_of({f"x{i}": column for i, column in enumerate(x)} | {"y": y}, held_out=0.2)
    run = project.run()
    engine = run.engine()
    run.snapshot, run.state = engine.finish(Limits(max_time=None, generations=30)), engine.state()
    largest = run.models[-1]
    print(f"| {ROWS:,} rows, {INPUTS} inputs, 30 generations | Median of 5 |\n|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "benchmark.gpstudio"
        report("Save", partial(save_project, project, path))
        report(f"Open ({path.stat().st_size / 1e6:.1f} MB)", partial(load_project, path))
        report("gpstudio --help", partial(command, "--help"))
        for name in ("python", "excel", "html"):
            report(f"gpstudio export --format {name}", partial(command, "export", path, "--format", name))
    for judge in (estimate_uncertainty, input_importance, node_impacts):
        report(f"{judge.__name__}, size {largest.complexity}", partial(judge, largest, run.dataset))
    search = SymbolicRegressor(n_jobs=1)
    report(
        "SymbolicRegressor.fit of 2*x0*x1 on 200 rows", partial(search.fit, x[:2, :200].T, 2 * x[0, :200] * x[1, :200])
    )


if __name__ == "__main__":
    main()
