"""A Dask cluster as the workers of a run.

All talk with the cluster is asynchronous and on a thread of its own, so a silent peer never holds up the run's loop.
"""

import asyncio
import logging
import threading
from collections.abc import Callable, Coroutine, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import AsyncExitStack, suppress
from typing import Any

import numpy as np
from distributed import Client, KilledWorker
from distributed.client import ClosedClientError, FutureCancelledError

from gpstudio.errors import InputError
from gpstudio.search.cluster import roster
from gpstudio.search.cluster.packing import pack, pack_batches, unpack
from gpstudio.search.cluster.tasks import run_share
from gpstudio.search.method import Batch
from gpstudio.search.workers import Workers

# A batch that brings down its worker must not go on to bring down every replacement.
_MOST_ATTEMPTS = 5
_MISHAPS = (ClosedClientError, FutureCancelledError, KilledWorker, OSError)  # of the cluster, not of a batch
_SECONDS_TO_SAY_GOODBYE = 0.3

_log = logging.getLogger(__name__)


class Cluster(Workers):
    _client: Client

    def __init__(self, address: str, with_plain_trees: bool) -> None:
        self.halt = np.zeros(1, np.bool_)
        self._address = address
        self._roster = roster.Roster(address, with_plain_trees)
        self._sent: dict[int, tuple[Any, Any]] = {}  # by its id, each piece of data and Dask's future of it
        self._loop, self._closing = asyncio.new_event_loop(), asyncio.Event()
        # Dask leaves failed tasks behind whenever a wait is called off, which asyncio would print with tracebacks.
        self._loop.set_exception_handler(lambda _, context: _log.debug("Left behind: %s", context))
        self._connection = self._in_background(self._stay_connected())
        self._job: Future[Any] = self._in_background(self._roster.some_are_ready())
        self._thread = threading.Thread(target=self._serve, name="gpstudio-cluster", daemon=True)
        self._thread.start()

    def are_ready(self, timeout: float) -> bool:
        self.compiling = self._roster.compiling
        return self._is_job_done(timeout)

    def start(self, batches: Sequence[Batch]) -> None:
        self._job = self._in_background(self._run_generation(*pack_batches(batches, self.halt), len(batches)))

    def results(self, timeout: float) -> list[Any] | None:
        return self._job.result() if self._is_job_done(timeout) else None

    def close(self) -> None:
        self._loop.call_soon_threadsafe(self._closing.set)
        self._thread.join(_SECONDS_TO_SAY_GOODBYE)

    def _in_background(self, work: Coroutine[Any, Any, Any]) -> Future[Any]:
        return asyncio.run_coroutine_threadsafe(work, self._loop)

    def _serve(self) -> None:
        # The runner then cancels all that is going on.
        with asyncio.Runner(loop_factory=lambda: self._loop) as runner:
            runner.run(self._closing.wait())

    def _is_job_done(self, timeout: float) -> bool:
        wait([self._job, self._connection], timeout, FIRST_COMPLETED)
        if self._connection.done():
            self._connection.result()  # it only ever ends by raising
        return self._job.done()

    async def _stay_connected(self) -> None:
        async with AsyncExitStack() as stack:
            try:
                self._client = Client(
                    self._address, asynchronous=True, set_as_default=False, timeout=roster.PATIENCE / 2
                )
                stack.push_async_callback(self._say_goodbye)
                await asyncio.wait_for(self._client, roster.PATIENCE)
            except Exception as error:  # another program on that port can cause any kind
                cause = "" if isinstance(error, OSError | MemoryError) else f" ({error})"
                raise InputError(
                    f"No Dask scheduler answers at {self._address}{cause}. "
                    "Check the address, and that the scheduler is running."
                ) from None
            try:
                await self._roster.keep(self._client)
            except Exception as error:
                if isinstance(error, OSError) or self._client.status != "running":
                    raise InputError(
                        f"The scheduler at {self._address} was lost. Start it again, or go on without a cluster."
                    ) from None
                raise

    async def _say_goodbye(self) -> None:
        with suppress(OSError):
            await asyncio.wait_for(self._client.close(), _SECONDS_TO_SAY_GOODBYE)

    async def _run_generation(self, generation: bytes, data: list[Any], batch_count: int) -> list[Any]:
        """Batches are seeded and change nothing, so when a worker is lost the others simply do the generation again."""
        for _ in range(_MOST_ATTEMPTS):
            await self._roster.some_are_ready()
            threads = self._roster.threads
            attempt = asyncio.create_task(self._attempt(generation, data, batch_count, threads))
            loss = asyncio.create_task(self._roster.one_is_lost(set(threads)))
            await asyncio.wait([attempt, loss], return_when=asyncio.FIRST_COMPLETED)
            if attempt.done() and not isinstance(attempt.exception(), _MISHAPS):
                loss.cancel()
                return attempt.result()
            attempt.cancel()
            await asyncio.wait([loss], timeout=roster.PATIENCE)  # for the roster to learn what went wrong
            loss.cancel()
            self._sent.clear()
        raise InputError(
            f"The cluster at {self._address} lost a worker {_MOST_ATTEMPTS} times in one generation. "
            "The workers' logs may say why."
        )

    async def _attempt(
        self, generation: bytes, data: list[Any], batch_count: int, threads: dict[str, int]
    ) -> list[Any]:
        """One task for each thread of the cluster, since a task costs Dask more than a batch takes."""

        def submit(workers: list[str], function: Callable[..., Any], *arguments: Any) -> Any:
            return self._client.submit(function, *arguments, workers=workers, pure=False)

        everyone = list(threads)
        self._sent = {
            id(part): self._sent.get(id(part)) or (part, submit(everyone, unpack, pack(part))) for part in data
        }
        # Sent once, and passed on from worker to worker.
        shared = submit(everyone, bytes, generation)
        slots = [worker for turn in range(max(threads.values())) for worker in threads if turn < threads[worker]]
        slots = slots[:batch_count]
        sent = [future for _, future in self._sent.values()]
        shares = [submit([worker], run_share, shared, first, len(slots), *sent) for first, worker in enumerate(slots)]
        results: list[Any] = [None] * batch_count
        for first, packed in enumerate(await self._client.gather(shares)):
            results[first :: len(slots)] = unpack(packed)
        return results
