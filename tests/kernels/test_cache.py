"""Each step is a process of its own, since Numba chooses its CPU once."""

import os
import subprocess
import sys

import pytest

from gpstudio.kernels.cache import CheckedFiles, usable_shipped_cpus

PROGRAM = """
import sys
from pathlib import Path
import numpy as np
from gpstudio.kernels import cache

cache.SHIPPED_FOLDER = Path(sys.argv[1])
{before}
from gpstudio.kernels.least_squares import pin_parameter as kernel

values = np.array([1.0, 2.0], "{kind}")
kernel(values, np.array([[1.0, 0.5], [0.5, 1.0]]), 2, 0, 3.0)
assert values.tolist() == [3.0, 3.0]
print("compiled" if kernel.stats.cache_misses else "loaded")
{after}
"""

pytestmark = pytest.mark.skipif(not usable_shipped_cpus(), reason="this CPU cannot run shipped kernels")


def use_kernel(shipped, cache, before="", after="", kind="float64", **environment):
    command = [sys.executable, "-c", PROGRAM.format(before=before, after=after, kind=kind), shipped]
    environment = os.environ | environment | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output(command, env=environment, text=True).strip()


@pytest.fixture(scope="module")
def shipped(tmp_path_factory):
    folder, ship = tmp_path_factory.mktemp("shipped"), "kernel._cache.ship(cache.SHIPPED_FOLDER)"
    target = {"NUMBA_CPU_NAME": usable_shipped_cpus()[-1], "NUMBA_CPU_FEATURES": ""}
    assert use_kernel(folder, tmp_path_factory.mktemp("cache"), after=ship, **target) == "compiled"
    return folder.rename(folder.with_name("moved to Zoë Ü"))


def test_a_shipped_kernel_serves_even_with_nowhere_to_write(shipped, tmp_path):
    (tmp_path / "file").touch()
    assert use_kernel(shipped, tmp_path / "file" / "cache") == "loaded"


def test_a_call_that_was_not_shipped_compiles_into_the_users_cache(shipped, tmp_path):
    files = sorted(shipped.iterdir())
    assert use_kernel(shipped, tmp_path, kind="float32") == "compiled"
    assert sorted(shipped.iterdir()) == files
    assert list(tmp_path.glob("*.nbc"))


@pytest.mark.skipif(usable_shipped_cpus() == ["generic"], reason="every CPU of this family runs shipped kernels")
def test_a_cpu_without_avx2_compiles_its_own_once(shipped, tmp_path):
    older = "features = cache.get_host_cpu_features() | {'avx2': False}; cache.get_host_cpu_features = lambda: features"
    assert [use_kernel(shipped, tmp_path, older) for _ in range(2)] == ["compiled", "loaded"]


DAMAGES = {
    "empty": lambda content: b"",
    "truncated": lambda content: content[: len(content) // 2],
    "zeroed": lambda content: bytes(len(content)),
    "partly zeroed": lambda content: content[:1000] + bytes(512) + content[1512:],
}


@pytest.mark.parametrize("damage", DAMAGES.values(), ids=DAMAGES)
def test_a_damaged_file_counts_as_absent(tmp_path, damage):
    files, code = CheckedFiles(tmp_path, "kernel"), b"code" * 1000
    files.save("key", code)
    assert files.load("key") == code
    (file,) = tmp_path.iterdir()
    file.write_bytes(damage(file.read_bytes()))
    assert files.load("key") is None


def test_a_damaged_kernel_is_compiled_afresh_once(shipped, tmp_path):
    for file in shipped.iterdir():
        (tmp_path / file.name).write_bytes(DAMAGES["partly zeroed"](file.read_bytes()))
    target = {"NUMBA_CPU_NAME": usable_shipped_cpus()[-1], "NUMBA_CPU_FEATURES": ""}
    assert [use_kernel(tmp_path, tmp_path, **target) for _ in range(2)] == ["compiled", "loaded"]
    assert len(list(tmp_path.iterdir())) == len(list(shipped.iterdir()))


def test_a_file_that_cannot_be_written_leaves_the_kernel_uncached(tmp_path):
    files = CheckedFiles(tmp_path / "gone", "kernel")
    files.save("key", b"code")
    assert files.load("key") is None
