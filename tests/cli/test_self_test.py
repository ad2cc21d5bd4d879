import subprocess
import sys

import pytest

from gpstudio.cli import self_test
from gpstudio.errors import InputError
from gpstudio.kernels import compilation
from tests.conftest import QT_PROBLEM


@pytest.mark.skipif(QT_PROBLEM is not None, reason=str(QT_PROBLEM))
def test_it_passes_and_so_uses_every_kernel_that_the_app_must_ship():
    result = subprocess.run([sys.executable, "-m", "gpstudio", "self-test"], capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")
    assert "Found y = 2.5*a/b" in result.stdout
    assert result.stdout.endswith("The self-test passed.\n")


@pytest.fixture
def new_kernel(monkeypatch):
    """The only kernel there is, with nothing in the cache."""
    monkeypatch.setattr(compilation, "ENTRY_KERNELS", kernels := [])
    monkeypatch.setattr(self_test, "ENTRY_KERNELS", kernels)

    def doubled(value):
        return 2 * value

    doubled.__module__ = compilation.__name__  # one whose source can be hashed
    kernel = compilation.entry_kernel(doubled)
    kernel._cache.disable()
    return kernel


def test_a_kernel_that_it_never_calls_fails_it(new_kernel):
    with pytest.raises(InputError, match=r"calls \['doubled'\]"):
        self_test.check_kernels()


def test_a_kernel_that_compiles_fails_it_only_in_the_app_and_on_a_cpu_that_the_app_serves(new_kernel, monkeypatch):
    assert new_kernel(2) == 4
    assert "1 had to be compiled" in self_test.check_kernels()
    monkeypatch.setattr(sys, "frozen", True, raising=False)
    monkeypatch.setattr(self_test, "usable_shipped_cpus", lambda: [])
    assert "1 had to be compiled" in self_test.check_kernels()
    monkeypatch.setattr(self_test, "usable_shipped_cpus", lambda: ["x86-64-v3"])
    with pytest.raises(InputError, match=r"had to compile \['doubled'\]"):
        self_test.check_kernels()
