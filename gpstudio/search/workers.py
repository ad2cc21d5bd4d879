"""Where a generation's batches are run: on this machine's threads, unless `cluster/` is asked for."""

import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import AbstractContextManager, contextmanager, nullcontext
from dataclasses import dataclass, field
from typing import Any, Protocol

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.search.method import Batch, Job, Pipeline


class Workers(Protocol):
    """No call waits for long, so whoever drives them can always stop."""

    halt: BoolArray  # for the batches to hold; set on closing
    compiling: float | None = None  # how far they are, if they have to compile before they are ready

    def are_ready(self, timeout: float) -> bool:
        return True

    def start(self, batches: Sequence[Batch], errands: Sequence[Batch] = ()) -> None:
        """Of a `Pipeline`, the later jobs are run too, and earlier ones that it no longer lists are called off."""

    def results(self, timeout: float) -> list[Any] | None:
        """What the batches and then the errands returned, or None if some are still running. Raises what one raised."""

    def held(self) -> AbstractContextManager[None]:
        """Meanwhile, this machine's cores take up no new work."""
        return nullcontext()

    def close(self) -> None:
        """Call off whatever is still running."""


@dataclass(eq=False)
class _Task:
    job: Job
    halt: BoolArray = field(default_factory=lambda: np.zeros(1, np.bool_))
    future: Future[Any] = field(default_factory=Future)


class Threads(Workers):
    def __init__(self, count: int) -> None:
        self.halt = np.zeros(1, np.bool_)
        self._pool = ThreadPoolExecutor(count, "gpstudio-worker")
        self._runs_ahead = count > 1  # a lone worker takes turns with the thread that drives it, on one core
        self._tasks: dict[Job, _Task] = {}
        self._due: list[Future[Any]] = []
        self._waiting: list[_Task] = []  # the most urgent last
        self._lock, self._may_begin = threading.Lock(), threading.Event()
        self._may_begin.set()

    def start(self, batches: Sequence[Batch], errands: Sequence[Batch] = ()) -> None:
        pipeline = batches if isinstance(batches, Pipeline) else Pipeline.of(batches, self.halt)
        due, extra = pipeline.jobs[: len(pipeline)], Pipeline.of(errands, self.halt).jobs
        jobs = [*extra, *(pipeline.jobs if self._runs_ahead else due)]
        with self._lock:
            earlier, self._tasks = self._tasks, {job: self._tasks.get(job) or _Task(job) for job in jobs}
            self._waiting = [task for task in reversed(self._tasks.values()) if _is_pending(task.future)]
        for job in earlier.keys() - self._tasks.keys():
            earlier[job].halt[0] = True
        for _ in self._tasks.keys() - earlier.keys():
            self._pool.submit(self._run_most_urgent)
        self._due = [self._tasks[job].future for job in (*due, *extra)]

    def _run_most_urgent(self) -> None:
        self._may_begin.wait()
        with self._lock:
            if not self._waiting:
                return
            task = self._waiting.pop()
            task.future.set_running_or_notify_cancel()
        try:
            task.future.set_result(task.job(task.halt))
        except Exception as error:
            task.future.set_exception(error)

    def results(self, timeout: float) -> list[Any] | None:
        return None if wait(self._due, timeout).not_done else [future.result() for future in self._due]

    @contextmanager
    def held(self) -> Iterator[None]:
        self._may_begin.clear()
        try:
            yield
        finally:
            self._may_begin.set()

    def close(self) -> None:
        self.halt[0] = True
        self.start([])
        self._pool.shutdown(cancel_futures=True)


def _is_pending(future: Future[Any]) -> bool:
    return not (future.running() or future.done())
