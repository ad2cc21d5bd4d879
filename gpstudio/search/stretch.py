"""The clock of one stretch of a search: its time limit, its pauses and the pace of its snapshots."""

import math
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from gpstudio.search.control import Control
from gpstudio.search.results import Ending
from gpstudio.search.settings import Limits

SECONDS_BETWEEN_SNAPSHOTS = 0.1
_SECONDS_BETWEEN_TICKS = 0.5  # snapshots in which only the clock has moved
_SHARE_OF_TIME_FOR_SNAPSHOTS = 0.12


@dataclass
class Stretch:
    """One call of `Run.advance`: its limits, and how far it has come."""

    limits: Limits
    control: Control
    first_generation: int
    started: float = field(default_factory=time.perf_counter)  # moved forward by each pause
    reserve: float = 0.0  # the seconds of a time limit that are kept for the last verdict, up to half of it
    _next_snapshot: float = 0.0
    _shown_generation: int | None = None

    @property
    def seconds(self) -> float:
        return time.perf_counter() - self.started

    def interruption(self) -> Ending | None:
        if self.control.is_stopped:
            return Ending.STOPPED
        limit = self.limits.max_time or math.inf
        return Ending.TIME if self.seconds >= max(limit - self.reserve, limit / 2) else None

    def sit_out_pause(self) -> None:
        paused = time.perf_counter()
        self.control.wait_while_paused()
        self.started += time.perf_counter() - paused

    def progress(self, generation: int) -> float | None:
        shares = [self.seconds / self.limits.max_time] if self.limits.max_time else []
        if self.limits.generations:
            shares.append((generation - self.first_generation) / self.limits.generations)
        return min(max(shares), 1.0) if shares else None

    def is_snapshot_due(self, generation: int) -> bool:
        return self.seconds >= self._next_snapshot + _SECONDS_BETWEEN_TICKS * (generation == self._shown_generation)

    @contextmanager
    def taking_snapshot(self, generation: int) -> Iterator[None]:
        began = self.seconds
        yield
        gap = max(SECONDS_BETWEEN_SNAPSHOTS, (self.seconds - began) / _SHARE_OF_TIME_FOR_SNAPSHOTS)
        self._next_snapshot, self._shown_generation = began + gap, generation
