# PyInstaller's recipe for the one-folder app. Build and check it with: python packaging/build.py
import sys
from pathlib import Path

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

ROOT = Path(SPECPATH).parent
sys.path.insert(0, str(ROOT))

analysis = Analysis(
    [str(ROOT / "gpstudio" / "__main__.py")],
    pathex=[str(ROOT)],
    # Exporters are imported by name, which PyInstaller cannot follow.
    hiddenimports=collect_submodules("gpstudio.export"),
    datas=[
        (str(ROOT / "resources"), "gpstudio/_resources"),
        *(file for package in ("latex2mathml", "ziafont", "ziamath") for file in collect_data_files(package)),
    ],
    hooksconfig={"matplotlib": {"backends": ["svg"]}},
    # The estimator is for programmers. The rest are optional imports of our libraries that the app never reaches.
    excludes=["gpstudio.estimator", "sklearn", "hypothesis", "mypy", "openpyxl", "pandas", "pytest", "sympy", "tkinter"],
    # The cache of compiled kernels is keyed by a hash of their sources, so those must be there to read.
    module_collection_mode={"gpstudio": "pyz+py"},
)
program = EXE(PYZ(analysis.pure), analysis.scripts, exclude_binaries=True, name="gpstudio", upx=False)
COLLECT(program, analysis.binaries, analysis.datas, name="gpstudio", upx=False)
