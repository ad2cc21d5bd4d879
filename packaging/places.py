"""Where the build keeps things. Importing this makes the checkout's gpstudio the one that is found."""

import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
BUILD, DIST = ROOT / "build", ROOT / "dist"
KERNELS, POLARS, ICON = BUILD / "kernels", BUILD / "polars", BUILD / "gpstudio.png"

APP = DIST / ("GP Studio.app" if sys.platform == "darwin" else "gpstudio")
PROGRAM = APP / {"darwin": "Contents/MacOS/gpstudio", "win32": "gpstudio.exe"}.get(sys.platform, "gpstudio")

sys.path.insert(0, str(ROOT))
