"""How a search copes with many rows and many columns.

python -m tests.benchmarks.big_tables [--rows N ...] [--ways run command window columns]

The law is a damped oscillation with 1% noise. Each measurement runs in a fresh process, whose peak memory it reports
(Linux and macOS). The window needs a display. Times of finding are from Run to the first snapshot that recommends the
law, so they include preparing the rows, but not reading the file or loading the kernels.
"""

import argparse
import json
import os
import signal
import subprocess
import sys
import tempfile
import time
from dataclasses import replace
from multiprocessing import get_context
from pathlib import Path
from threading import Timer

import numpy as np
import polars as pl

from gpstudio.data.reading import read_table
from gpstudio.data.table import Table
from gpstudio.search import warm_up
from gpstudio.search.control import Control
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits, SearchSettings
from gpstudio.task.default_roles import default_recipe
from gpstudio.task.preparing import build_dataset
from tests.benchmarks.marking import Law

OSCILLATION = Law("damped oscillation", "3.7*exp(-0.42*x0)*cos(7.3*x0 + 0.6)", [[0, 8]], 1000)
AMONG_200 = ["2.5*x17*x123/x181", "x17*sin(x123) + 0.3*x181**2", "x17*exp(-x123/x181)"]
NOISE, TIME_LIMIT, PATIENCE, SEEDS = 0.01, 5, 60, 3
STOP_AFTER = (0.5, 1.3, 2.9)


def first_recommending(law, recommendations):
    """Of (seconds, formula) pairs, the first time that the formula is the law. Marking is slow, so it comes after."""
    first_times = {formula: seconds for seconds, formula in reversed(recommendations)}
    return min((seconds for text, seconds in first_times.items() if law.is_recovered_by(text, NOISE)), default=None)


def time_to_find(law, table, seed):
    began, control, seen = time.perf_counter(), Control(), []
    dataset = build_dataset(table, default_recipe(table))
    floor = 1.1 * NOISE * table.columns[-1].values.std()
    for snapshot in Run(dataset, SearchSettings(seed=seed)).advance(Limits(max_time=PATIENCE), control):
        if (model := snapshot.recommended) and model.training.rmse < floor and not control.is_stopped:
            seen.append((time.perf_counter() - began, model.formula))
            if law.is_recovered_by(model.formula, NOISE):
                control.stop()
    return first_recommending(law, seen)


def through_run(path):
    began = time.perf_counter()
    table = read_table(path)
    figures = {"import": time.perf_counter() - began}
    warm_up.start().done.result()
    figures["found"] = [time_to_find(OSCILLATION, table, seed) for seed in range(SEEDS)]
    dataset, stops = build_dataset(table, default_recipe(table)), []

    def seconds(limits, control):
        run, began = Run(dataset, SearchSettings()), time.perf_counter()
        assert list(run.advance(limits, control))[-1].failure is None
        return time.perf_counter() - began

    for delay in STOP_AFTER:
        control = Control()
        (timer := Timer(delay, control.stop)).start()
        stops.append(seconds(Limits(max_time=None), control) - delay)
        timer.join()
    return figures | {"overshoot": seconds(Limits(max_time=TIME_LIMIT), Control()) - TIME_LIMIT, "stop": stops}


def through_window(path):
    from PySide6.QtWidgets import QApplication

    from gpstudio.ui.app import open_window
    from gpstudio.ui.panels.panel import Panel
    from gpstudio.ui.preferences import Preferences
    from gpstudio.ui.searching import Activity
    from tests.benchmarks.window import turn_for, turn_until

    window = open_window(QApplication([]), Preferences(path.parent / "preferences"))
    workspace, panels, seen = window.workspace, window.findChildren(Panel), []
    turn_until(warm_up.start().done.done)

    def is_idle():
        if model := workspace.equation and workspace.equation.snapshot.recommended:
            seen.append((time.perf_counter() - began, model.formula))
        return workspace.activity is Activity.IDLE

    def is_drawn():
        return all(panel.up_to_date for panel in panels)

    window.files.open_path(path)
    opening = turn_until(lambda: workspace.project and is_drawn())
    workspace.set_limits(Limits(max_time=TIME_LIMIT))
    began = time.perf_counter()
    workspace.start()
    searching = turn_until(is_idle)
    figures = {
        "import": opening.sum(),
        "overshoot": time.perf_counter() - began - TIME_LIMIT,
        "found": first_recommending(OSCILLATION, seen),
        "stall opening": opening.max(),
        "stall searching": searching.max(),
        "stop": [],
    }
    workspace.set_limits(Limits(max_time=None))
    for delay in STOP_AFTER:
        workspace.carry_on()
        turn_for(delay)
        workspace.search.stop()
        figures["stop"].append(turn_until(is_idle).sum())
    turn_until(is_drawn)
    selections = []
    for model in workspace.models[:: max(len(workspace.models) // 4, 1)]:
        workspace.select(model)
        selections.append(turn_until(is_drawn))
    return figures | {"select": max(map(sum, selections)), "stall selecting": max(map(max, selections))}


def among_columns(_):
    warm_up.start().done.result()
    figures = {}
    for formula in AMONG_200:
        law = Law(formula, formula, [[1, 5]] * 200, 1000)
        inputs, target = law.sample(0, NOISE)
        table = Table.from_arrays([*inputs.T, target], [*(f"x{number}" for number in range(200)), "y"])
        figures[formula] = [time_to_find(law, table, seed) for seed in range(SEEDS)]
    return figures


def child(*arguments, interrupting=False):
    """Gives its output, its peak memory, and the seconds from its start, or from the interruption, to its end."""
    with tempfile.TemporaryFile() as output:
        began = time.perf_counter()
        errors = subprocess.PIPE if "gpstudio" in arguments else None
        process = subprocess.Popen([sys.executable, "-m", *map(str, arguments)], stdout=output, stderr=errors)
        if interrupting:
            next(line for line in process.stderr if b"generation" in line)
            time.sleep(1)
            began = time.perf_counter()
            process.send_signal(signal.SIGINT)
        usage = os.wait4(process.pid, 0)[2]
        seconds = time.perf_counter() - began
        output.seek(0)
        return json.load(output), usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6), seconds


def through_command(path):
    command = ("gpstudio", "fit", path, "--json")
    result, memory, seconds = child(*command, "--time", TIME_LIMIT)
    (saved := path.with_suffix(".gpstudio")).unlink(missing_ok=True)
    return {
        "is the law": OSCILLATION.is_recovered_by(result["model"]["formula"], NOISE),
        "in all, beyond the limit": seconds - TIME_LIMIT,
        "Ctrl-C to saved": child(*command, "--time", 600, "--save", saved, interrupting=True)[2],
        "GB": memory,
    }


IN_A_FRESH_PROCESS = {"run": through_run, "window": through_window, "columns": among_columns}


def report(title, way, path):
    if way == "command":
        figures = through_command(path)
    else:
        figures, memory, _ = child(__spec__.name, "--only", way, path)
        figures["GB"] = memory

    def shown(value):
        if isinstance(value, list):
            return " ".join(map(shown, value))
        return f"{value:.2f}" if isinstance(value, float) else "never" if value is None else str(value)

    print(f"{title}, {way}:", "; ".join(f"{name} {shown(value)}" for name, value in figures.items()), flush=True)


def prepare(path, rows):
    warm_up.start().done.result()
    inputs, target = replace(OSCILLATION, rows=rows).sample(0, NOISE)
    pl.DataFrame({"x0": np.ravel(inputs), "y": target}).write_csv(path)


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[1000, 1_000_000, 10_000_000])
    parser.add_argument("--ways", nargs="+", default=["run", "command", "window", "columns"])
    parser.add_argument("--only", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.only:
        print(json.dumps(IN_A_FRESH_PROCESS[options.only[0]](Path(options.only[1]))), flush=True)
        os._exit(0)  # without waiting for the window's threads
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "table.csv")
        for rows in options.rows:
            # Elsewhere, since the peak memory of a process counts that of the one that started it.
            (writer := get_context("spawn").Process(target=prepare, args=(path, rows))).start()
            writer.join()
            for way in (way for way in options.ways if way != "columns"):
                report(f"{rows:,} rows", way, path)
        if "columns" in options.ways:
            report("Seconds to find three columns among 200", "columns", path)


if __name__ == "__main__":
    main()
