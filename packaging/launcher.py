"""The entry point of the packaged app."""

import os
import sys
from multiprocessing import freeze_support
from pathlib import Path

from gpstudio.cli import main

if __name__ == "__main__":
    freeze_support()  # or a process that a library spawns would open another window
    if not sys.argv[1:] and Path.cwd() in (Path(sys.executable).parent, Path("/")) and Path.home().is_dir():
        os.chdir(Path.home())  # a double-click starts it in a folder where nobody wants to save
    if sys.stderr is None:  # "GP Studio.exe" has no console, so only the window can say what is wrong with a file
        from gpstudio.ui.app import main as show_window

        sys.stdout = sys.stderr = Path(os.devnull).open("w", encoding="utf-8")  # noqa: SIM115
        sys.exit(show_window(Path(sys.argv[1]) if sys.argv[1:] else None))
    main()
