"""Whether memory creeps up over a long search with every view in use.

python -m tests.benchmarks.long_search [--minutes M]

It needs a display. Only the page on show is drawn, so it turns to the next every few seconds, and selects another model
now and then. Growth is counted from the end of the first tenth of the time, which is the second minute of twenty.
"""

import argparse
import itertools
import tempfile
import time
from pathlib import Path

import psutil
from PySide6.QtWidgets import QApplication, QTabWidget

from gpstudio.search import warm_up
from gpstudio.ui.app import open_window
from gpstudio.ui.preferences import Preferences
from gpstudio.ui.searching import Activity
from tests.benchmarks.window import no_exact_law, turn_for, turn_until

SECONDS_ON_A_PAGE = 1.5
READINGS = 10


def measure(window, rows, seconds):
    workspace, process, pages = window.workspace, psutil.Process(), window.findChild(QTabWidget, "pages")
    turn_until(warm_up.start().done.done)
    workspace.open(no_exact_law(rows))
    turn_for(1)
    shown = [index for index in range(pages.count()) if pages.isTabVisible(index)]
    workspace.start()
    began, turns, sizes = time.perf_counter(), itertools.count(), []
    for reading in range(1, READINGS + 1):
        stall = 0
        while time.perf_counter() - began < seconds * reading / READINGS:
            lap, place = divmod(next(turns), len(shown))
            pages.setCurrentIndex(shown[place])
            if workspace.models and not place:
                workspace.select(workspace.models[lap % len(workspace.models)])
            stall = max(stall, turn_for(SECONDS_ON_A_PAGE).max())
        assert workspace.activity is Activity.RUNNING, workspace.equation.snapshot.ending
        sizes.append(process.memory_info().rss)
        print(
            f"{(time.perf_counter() - began) / 60:5.1f} min  {sizes[-1] / 1e6:5.0f} MB  "
            f"generation {workspace.equation.snapshot.generation:,}, longest stall {1000 * stall:.0f} ms",
            flush=True,
        )
    workspace.search.stop(wait=True)
    print(f"Growth after the first reading: {max(sizes) / sizes[0] - 1:.1%}")


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--minutes", type=float, default=20)
    parser.add_argument("--rows", type=int, default=10_000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        measure(open_window(QApplication([]), Preferences(Path(folder))), options.rows, 60 * options.minutes)


if __name__ == "__main__":
    main()
