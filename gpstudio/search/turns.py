"""The searches for a system's equations, advanced in turn within the same limits."""

import math
import time
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from gpstudio.search.control import Control
from gpstudio.search.results import Snapshot
from gpstudio.search.settings import Limits

if TYPE_CHECKING:
    from gpstudio.search.run import Run

# How far an equation may get ahead of the others. Each turn begins with a snapshot, so short turns are wasteful.
_LONGEST_LEAD = 1.0  # seconds
_LEAD_IN_A_TIME_LIMIT = 1 / 30


def advance_in_turn(
    runs: Sequence["Run"], limits: Limits, control: Control, is_live: bool = True
) -> Iterator[tuple[int, Snapshot]]:
    """Yields each snapshot with the place of its run. That run waits for the caller, who can so take its state.

    Every run counts its own generations. All their clocks run together, and the one that has had the least time goes
    next, so one that ends early leaves its time to the rest.
    """
    stretches = [run.advance(limits, control, is_live) for run in runs]
    seconds_had = [0.0] * len(runs)
    lead = min(_LONGEST_LEAD, _LEAD_IN_A_TIME_LIMIT * (limits.max_time or math.inf))
    with ThreadPoolExecutor(len(runs), "gpstudio-equation") as threads:
        waiting: list[int] = []
        # All begin at once, and all sit out a pause at once, which keeps their clocks in step.
        going: dict[Future[Snapshot], int] = {threads.submit(next, one): place for place, one in enumerate(stretches)}
        try:
            while going:
                began, is_alone = time.monotonic(), len(going) == 1 and not control.is_paused
                for turn in wait(going, return_when=FIRST_COMPLETED).done:
                    last, snapshot = going.pop(turn), turn.result()
                    seconds_had[last] += (time.monotonic() - began) * is_alone
                    yield last, snapshot
                    if snapshot.ending is None:
                        waiting.append(last)
                waiting.sort(key=lambda place: seconds_had[place] - lead * (place == last))
                while waiting and (not going or control.is_paused):
                    place = waiting.pop(0)
                    going[threads.submit(next, stretches[place])] = place
        finally:
            if going:
                control.stop()
