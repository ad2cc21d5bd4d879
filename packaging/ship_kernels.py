"""Compile the kernels by using them, and gather those that Python calls. build.py sets the CPU to compile for."""

import shutil

from places import KERNELS

from gpstudio.cli import self_test
from gpstudio.kernels.compilation import ENTRY_KERNELS

if __name__ == "__main__":
    self_test.search_in_every_way()
    shutil.rmtree(KERNELS, ignore_errors=True)
    KERNELS.mkdir()
    for kernel in ENTRY_KERNELS:
        kernel._cache.ship(KERNELS)
