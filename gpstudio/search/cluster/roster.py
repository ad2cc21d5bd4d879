"""Which of a cluster's workers can be given work. Workers come and go, so they are called again and again."""

import asyncio
import time
from collections.abc import Awaitable
from typing import Any

from distributed import Client

from gpstudio.errors import InputError
from gpstudio.search.cluster.readiness import versions, warm_up_state

# Seconds after which a silent scheduler or worker counts as lost, and for which a cluster may have no worker.
PATIENCE = 10.0
_SECONDS_BETWEEN_CALLS = 0.25
_CALLS_IN_PATIENCE = 4  # of a worker that is ready, which logs each one


class Roster:
    def __init__(self, address: str, with_plain_trees: bool) -> None:
        self._address, self._with_plain_trees = address, with_plain_trees
        self._answered: dict[str, float] = {}  # when each worker last did, once its versions were compared
        self._changed = asyncio.Condition()
        self.threads: dict[str, int] = {}  # of each worker that is like this program, answers, and has its kernels
        self.compiling: float | None = None  # how far the foremost of the others is

    async def keep(self, client: Client) -> None:
        """Runs until the cluster cannot be used, and raises the reason."""
        async with asyncio.timeout(PATIENCE):
            await _compare(f"The scheduler at {self._address}", client.run_on_scheduler(versions))
        last_answer = time.monotonic()
        while True:
            async with asyncio.timeout(PATIENCE):
                threads = await client.nthreads()
            self._answered = {worker: when for worker, when in self._answered.items() if worker in threads}
            answers = await asyncio.gather(*(self._call(client, worker) for worker in threads))
            states = {worker: answer for worker, answer in zip(threads, answers, strict=True) if answer}
            async with self._changed:
                self.threads = {worker: threads[worker] for worker, (is_ready, _) in states.items() if is_ready}
                self.compiling = max((progress for _, progress in states.values() if progress), default=None)
                self._changed.notify_all()
            if states:
                last_answer = time.monotonic()
            elif time.monotonic() - last_answer > PATIENCE:
                raise InputError(
                    f"The cluster at {self._address} has had no worker for {PATIENCE:g} s. "
                    f"Start one with: dask worker {self._address}"
                )
            await asyncio.sleep(_SECONDS_BETWEEN_CALLS)

    async def some_are_ready(self) -> None:
        async with self._changed:
            await self._changed.wait_for(lambda: self.threads)

    async def one_is_lost(self, workers: set[str]) -> None:
        async with self._changed:
            await self._changed.wait_for(lambda: not workers <= self.threads.keys())

    async def _call(self, client: Client, worker: str) -> tuple[bool, float | None] | None:
        """The state of a worker's kernels, or None if it does not answer."""

        async def ask(*call: Any) -> Any:
            return (await client.run(*call, workers=[worker]))[worker]

        if worker in self.threads and time.monotonic() - self._answered.get(worker, 0) < PATIENCE / _CALLS_IN_PATIENCE:
            return True, None
        try:
            async with asyncio.timeout(PATIENCE):
                if worker not in self._answered:
                    await _compare(f"The worker at {worker}", ask(versions))
                state = await ask(warm_up_state, self._with_plain_trees)
        except OSError:
            return None
        self._answered[worker] = time.monotonic()
        return state


async def _compare(who: str, answer: Awaitable[dict[str, str]]) -> None:
    advice = "Install the same versions on every machine, and start the cluster again."
    try:
        theirs = await answer
    except OSError:
        raise
    except Exception as error:  # Dask passes on a failed import as a plain Exception
        raise InputError(f"{who} does not have this version of GP Studio ({error}). {advice}") from None
    differences = [
        f"{name} {theirs.get(name, 'unknown')} there and {ours} here"
        for name, ours in versions().items()
        if theirs.get(name) != ours
    ]
    if differences:
        raise InputError(f"{who} differs from this program: {'; '.join(differences)}. {advice}")
