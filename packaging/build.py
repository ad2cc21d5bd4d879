"""Build the app as one folder, dist/gpstudio, and check that freezing has broken nothing."""

import json
import os
import runpy
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from gpstudio.export.formats import FORMATS

ROOT = Path(__file__).resolve().parents[1]
PROGRAM = ROOT / "dist" / "gpstudio" / ("gpstudio.exe" if sys.platform == "win32" else "gpstudio")


def build() -> None:
    command = [sys.executable, "-m", "PyInstaller", "--noconfirm", "--log-level=WARN", "packaging/gpstudio.spec"]
    subprocess.run(command, cwd=ROOT, check=True)


def check(folder: Path) -> None:
    """Search on two workers, write every export, and run the Python one."""
    # An empty cache makes the bundle compile its own kernels (on Linux), and no Python is to be found by accident.
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PYTHON")}
    environment["XDG_CACHE_HOME"] = str(folder / "cache")

    def run(*arguments: str) -> bytes:
        return subprocess.check_output([PROGRAM, *arguments], cwd=folder, env=environment)

    a, b = np.random.default_rng(0).uniform(1, 5, (2, 100))
    law = 2.5 * a / b
    np.savetxt(folder / "law.csv", np.column_stack([a, b, law]), delimiter=",", header="a,b,y", comments="")
    result = json.loads(run("fit", "law.csv", "--jobs", "2", "--generations", "20", "--save", "law.gpstudio", "--json"))
    for name, entry in FORMATS.items():
        run("export", "law.gpstudio", "--format", name, "--output", f"{name}_export{entry.suffix}")
    np.testing.assert_allclose(runpy.run_path(str(folder / "python_export.py"))["predict"](a=a, b=b), law)
    print(f"{PROGRAM} found y = {result['model']['formula']} on two workers, and wrote {len(FORMATS)} exports.")


if __name__ == "__main__":
    build()
    with tempfile.TemporaryDirectory() as scratch:
        check(Path(scratch))
