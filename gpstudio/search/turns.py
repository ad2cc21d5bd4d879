"""The searches for a system's equations, advanced in turn within the same limits."""

from collections import deque
from collections.abc import Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING

from gpstudio.search.control import Control
from gpstudio.search.results import Snapshot
from gpstudio.search.settings import Limits

if TYPE_CHECKING:
    from gpstudio.search.run import Run


def advance_in_turn(runs: Sequence["Run"], limits: Limits, control: Control) -> Iterator[tuple[int, Snapshot]]:
    """Each snapshot with the place of its run, which rests meanwhile, so that its state can be taken.

    A turn lasts from one snapshot to the next. Every run counts its own generations, and all their clocks run together,
    so one that ends early leaves its time to the rest.
    """
    stretches = [run.advance(limits, control) for run in runs]
    with ThreadPoolExecutor(len(runs), "gpstudio-equation") as threads:
        waiting: deque[int] = deque()
        # All begin at once, and all sit out a pause at once, which keeps their clocks in step.
        going: dict[Future[Snapshot], int] = {threads.submit(next, one): place for place, one in enumerate(stretches)}
        try:
            while going:
                for turn in wait(going, return_when=FIRST_COMPLETED).done:
                    place, snapshot = going.pop(turn), turn.result()
                    yield place, snapshot
                    if snapshot.ending is None:
                        waiting.append(place)
                while waiting and (not going or control.is_paused):
                    place = waiting.popleft()
                    going[threads.submit(next, stretches[place])] = place
        finally:
            if going:
                control.stop()
