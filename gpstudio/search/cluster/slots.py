"""Sharing out a cluster's threads. Given every task at once, Dask would have some workers idle and others late."""

import asyncio
from collections import Counter
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress

from gpstudio.search.cluster.roster import Roster

_TASKS_FOR_A_THREAD = 2  # one waits on the worker, so that it need not wait for the network
_SECONDS_BETWEEN_LOOKS = 0.25  # for workers that have joined


class Slots:
    def __init__(self, roster: Roster) -> None:
        self._roster = roster
        self._tasks: Counter[str] = Counter()
        self._line, self._freed = asyncio.Lock(), asyncio.Event()

    @asynccontextmanager
    async def taken(self, most: int, at_once: bool) -> AsyncIterator[list[str]]:
        """The least busy workers, each named at most once for a thread. Callers who can wait are served in turn."""
        if not at_once:
            async with self._line:
                while min(map(self._load, self._roster.threads), default=_TASKS_FOR_A_THREAD) >= _TASKS_FOR_A_THREAD:
                    self._freed.clear()
                    with suppress(TimeoutError):
                        async with asyncio.timeout(_SECONDS_BETWEEN_LOOKS):
                            await self._freed.wait()
        if not self._roster.threads:
            await self._roster.some_are_ready()
        threads = self._roster.threads
        free = [((self._tasks[one] + turn) / count, one) for one, count in threads.items() for turn in range(count)]
        slots = [worker for _, worker in sorted(free)[:most]]
        self._tasks.update(slots)
        try:
            yield slots
        finally:
            self._tasks.subtract(slots)
            self._freed.set()

    def _load(self, worker: str) -> float:
        return self._tasks[worker] / self._roster.threads[worker]
