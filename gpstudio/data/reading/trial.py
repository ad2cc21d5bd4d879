"""A trial of a native reader in another process.

Such a reader believes what a damaged file says of its own size. It then ends the whole process for want of memory, or
loops for ever. Reading twice is quicker than handing the cells over.
"""

import os
import sys
from collections.abc import Callable
from contextlib import suppress
from multiprocessing import get_context
from pathlib import Path

_LEAST_SECONDS = 60
_SLOWEST_BYTES_A_SECOND = 1_000_000


def survives(read: Callable[[Path], object], path: Path, most_memory: int | None = None) -> bool:
    """Whether `read` returns or raises in good time. On Linux it may take only `most_memory` bytes."""
    trial = get_context("spawn").Process(target=_attempt, args=(read, path, most_memory), daemon=True)
    trial.start()
    trial.join(_LEAST_SECONDS + path.stat().st_size / _SLOWEST_BYTES_A_SECOND)
    trial.kill()
    trial.join()
    return trial.exitcode == 0


def _attempt(read: Callable[[Path], object], path: Path, most_memory: int | None) -> None:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 2)  # the reader's last words would mean nothing to a user
    if sys.platform == "linux" and most_memory:
        import resource

        held = int(Path("/proc/self/statm").read_text().split()[0]) * resource.getpagesize()
        with suppress(ValueError):  # the user's own limit is lower still
            resource.setrlimit(resource.RLIMIT_AS, (held + most_memory, held + most_memory))
    with suppress(Exception):  # only a crash is news; the caller will meet any error itself
        read(path)
