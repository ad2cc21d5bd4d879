"""Where a generation's batches are run: on this machine's threads, unless `cluster/` is asked for."""

from collections.abc import Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import Any, Protocol

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.search.method import Batch


class Workers(Protocol):
    """No call waits for long, so whoever drives them can always stop."""

    halt: BoolArray  # for the batches to hold; set on closing
    compiling: float | None = None  # how far they are, if they have to compile before they are ready

    def are_ready(self, timeout: float) -> bool:
        return True

    def start(self, batches: Sequence[Batch]) -> None: ...

    def results(self, timeout: float) -> list[Any] | None:
        """What the batches returned, in their order, or None if some are still running. Raises what one raised."""

    def close(self) -> None:
        """Call off whatever is still running."""


class Threads(Workers):
    def __init__(self, count: int) -> None:
        self.halt = np.zeros(1, np.bool_)
        self._pool = ThreadPoolExecutor(count, "gpstudio-worker")
        self._futures: list[Future[Any]] = []

    def start(self, batches: Sequence[Batch]) -> None:
        self._futures = [self._pool.submit(batch) for batch in batches]

    def results(self, timeout: float) -> list[Any] | None:
        return None if wait(self._futures, timeout).not_done else [future.result() for future in self._futures]

    def close(self) -> None:
        self.halt[0] = True
        self._pool.shutdown(cancel_futures=True)
