"""What a cluster's processes are asked before they are given work.

A process of any other version must be able to answer, so `versions` keeps its name, its place and its plain result.
"""

import hashlib
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

from gpstudio import __version__
from gpstudio.search import warm_up

# All that a batch can run.
_ENGINE_PACKAGES = ("expression", "kernels", "problem", "search")


@cache
def versions() -> dict[str, str]:
    """What must be alike everywhere for a batch to give one result. Kernels would misread records of another layout."""
    root = Path(__file__).parents[2]
    files = sorted(file.relative_to(root).parts for name in _ENGINE_PACKAGES for file in (root / name).rglob("*.py"))
    sources = "".join(root.joinpath(*parts).read_text(encoding="utf-8") for parts in files)
    return {
        "GP Studio": __version__,
        "engine sources": hashlib.sha256(sources.encode()).hexdigest()[:12],
        "Python": f"{sys.version_info.major}.{sys.version_info.minor}",
        "NumPy": version("numpy"),
        "Numba": version("numba"),
        "Dask": version("distributed"),
    }


def warm_up_state(with_plain_trees: bool) -> tuple[bool, float | None]:
    """Whether the kernels are loaded, and else how far their compilation is, if there is one. The first call begins."""
    kernels = warm_up.start(with_plain_trees)
    if kernels.done.done():
        kernels.done.result()
        return True, None
    return False, kernels.progress if kernels.compilations else None
