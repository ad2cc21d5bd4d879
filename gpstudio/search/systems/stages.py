"""A search for differential equations, in which breeding and the fit of whole systems take turns."""

import logging
import math
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import wait
from dataclasses import replace
from functools import cache

from gpstudio.data.table import Table
from gpstudio.dynamics.shooting import compile_kernel
from gpstudio.dynamics.system import Trees
from gpstudio.errors import InputError
from gpstudio.model_selection.verdict import Verdict
from gpstudio.search.control import Control
from gpstudio.search.results import Ending, Snapshot
from gpstudio.search.run import Run
from gpstudio.search.settings import Limits
from gpstudio.search.systems.search import SystemSearch
from gpstudio.search.systems.verdict import verdicts, with_verdict
from gpstudio.search.turns import advance_in_turn
from gpstudio.search.warm_up import WarmUp
from gpstudio.task.recipe import Recipe

_FIRST_GENERATIONS, _AFTER_AN_EXACT_FIT = 4, 60
# By which share of a time limit each stage ends. What is left is for tidying.
_FIRST_BREEDING, _FIRST_FITS, _BREEDING, _LAST_FITS = 0.15, 0.55, 0.66, 0.88
_WORTH_BREEDING = 0.05
_SECONDS_BETWEEN_CHECKS, _EXPECTED_COMPILATIONS = 0.1, 7
_NOT_FITTED = ", since no system could be simulated along the data"
_NOT_IN_SHAPE = ", since no fit to the trajectory was found that keeps the shapes"

_log = logging.getLogger(__name__)


@cache
def _only_warm_up() -> WarmUp:
    return WarmUp(compile_kernel, _EXPECTED_COMPILATIONS)


class Stages:
    """A few generations, a search among whole systems, the other generations, and that search again."""

    def __init__(
        self,
        table: Table,
        recipe: Recipe,
        runs: Sequence[Run],
        earlier: Sequence[Snapshot],
        limits: Limits,
        control: Control,
    ) -> None:
        self._table, self._recipe = table, recipe
        self._runs, self._limits, self._control = runs, limits, control
        self._snapshots = list(earlier)
        self._search: SystemSearch | None = None
        self._verdicts = {
            place: Verdict((best,), best, one.reason, one.alternatives)
            for place, one in enumerate(earlier)
            if (best := one.recommended) and best.trajectory
        }
        self._earlier_seconds = max(one.elapsed for one in earlier)
        self._seconds = 0.0  # of the stages that are over
        self._is_exact = False

    def advance(self, is_live: bool) -> Iterator[tuple[int, Snapshot]]:
        """As `advance_in_turn`. A failure ends every equation's search, and keeps what was found."""
        try:
            yield from self._stages(is_live)
        except Exception as error:
            _log.debug("The fit to the trajectories failed", exc_info=True)
            failure = f"{type(error).__name__}: {error}"
            self._snapshots = [replace(one, ending=Ending.FAILED, failure=failure) for one in self._snapshots]
        yield from ((place, self._shown(place, is_last=True)) for place in range(len(self._runs)))

    def _stages(self, is_live: bool) -> Iterator[tuple[int, Snapshot]]:
        generations = self._limits.generations
        first = min(generations or _FIRST_GENERATIONS, _FIRST_GENERATIONS)
        if not (yield from self._breed(first, _FIRST_BREEDING, is_live)):
            return
        # A search that is stopped still gets a quick fit, if it has nothing better and need not wait for the compiler.
        if self._control.is_stopped and (self._verdicts or not all(one.front for one in self._snapshots)):
            return
        if not (yield from self._until_compiled()):
            return
        is_cut_short = any(one.ending in (Ending.GENERATIONS, Ending.TIME) for one in self._snapshots)
        goes_on = is_cut_short and generations != first
        self._fit(_FIRST_FITS if goes_on else _LAST_FITS)
        if goes_on and not self._control.is_stopped:
            yield from ((place, self._shown(place, is_last=False)) for place in range(len(self._runs)))
            for place, verdict in self._verdicts.items():
                self._runs[place].suggest(verdict.front[0].tree)
            # A long sum can imitate a clean trajectory to its last digits, so a shorter law is still looked for.
            rest = generations and generations - first
            rest = min(rest or _AFTER_AN_EXACT_FIT, _AFTER_AN_EXACT_FIT) if self._is_exact else rest
            if not (yield from self._breed(rest, _BREEDING, is_live)):
                return
            if not (self._control.is_stopped and self._verdicts):
                self._fit(_LAST_FITS)

    def _until_compiled(self) -> Generator[tuple[int, Snapshot], None, bool]:
        kernel = _only_warm_up()
        while wait([kernel.done], _SECONDS_BETWEEN_CHECKS).not_done:
            if kernel.compilations and self._control.is_stopped:
                return False
            for place in range(len(self._runs)) if kernel.compilations else ():
                yield place, replace(self._shown(place, is_last=False), compiling=True, progress=kernel.progress)
        kernel.done.result()
        return True

    def _left_until(self, share: float) -> float:
        return share * (self._limits.max_time or math.inf) - self._seconds

    def _breed(
        self, generations: int | None, share: float, is_live: bool
    ) -> Generator[tuple[int, Snapshot], None, bool]:
        """False if a search failed, which ends them all."""
        limit = self._limits.max_time
        seconds = limit and max(self._left_until(share), _WORTH_BREEDING * limit)
        limits = self._limits.model_copy(update={"max_time": seconds, "generations": generations})
        spent, latest, counts = 0.0, time.perf_counter(), True
        for place, snapshot in advance_in_turn(self._runs, limits, self._control, is_live):
            self._snapshots[place] = snapshot
            now = time.perf_counter()
            spent = min(spent + (now - latest) * (counts and not snapshot.compiling), seconds or math.inf)
            latest, counts = now, not self._control.is_paused
            yield place, self._shown(place, is_last=snapshot.ending is Ending.FAILED, seconds=spent)
        self._seconds += spent
        return not any(one.ending is Ending.FAILED for one in self._snapshots)

    def _fit(self, share: float) -> None:
        began, allowed = time.perf_counter(), self._left_until(share)

        def is_over() -> bool:
            nonlocal began
            if self._control.is_paused:
                paused = time.perf_counter()
                self._control.wait_while_paused()
                began += time.perf_counter() - paused
            return self._control.is_stopped or time.perf_counter() - began > allowed

        try:
            datasets, models = [run.dataset for run in self._runs], [one.recommended for one in self._snapshots]
            # An equation without a derivative is part of the system as it now stands, so that is set up afresh.
            if self._search is None or len(self._search.system.equations) < len(datasets):
                self._search = SystemSearch(self._table, self._recipe, datasets, self._runs[0].settings, models)
        except InputError:
            return  # a simulation says why
        earlier: Trees = tuple(one.front[0].tree for one in self._verdicts.values())
        entries = self._search.improve(self._snapshots, earlier or None, is_over)
        if entries or all(models):
            self._verdicts = verdicts(self._search, entries) if entries else {}
        self._is_exact = bool(entries) and entries[0].shot.is_exact and len(self._verdicts) == len(datasets)
        self._seconds += time.perf_counter() - began

    def _shown(self, place: int, is_last: bool, seconds: float = 0.0) -> Snapshot:
        snapshot = self._snapshots[place]
        if snapshot.compiling or not (snapshot.generation or snapshot.front):
            return snapshot if is_last else replace(snapshot, ending=None)
        ending, limit, seconds = snapshot.ending, self._limits.max_time, seconds + self._seconds
        if place in self._verdicts:
            snapshot = with_verdict(snapshot, self._verdicts[place])
            if self._is_exact and ending in (Ending.GENERATIONS, Ending.TIME):
                ending = Ending.EXACT
            elif ending is Ending.UNCONFIRMED:  # of the fit to the derivative
                ending = Ending.CONVERGED
        elif is_last and snapshot.recommended and self._runs[place].dataset.task.is_rate:
            has_shapes = self._runs[place].settings.constraints.has_shapes
            cause = "" if self._search is None else _NOT_IN_SHAPE if has_shapes else _NOT_FITTED
            snapshot = replace(snapshot, reason=f"{snapshot.reason} It is fitted to the derivative alone{cause}.")
        if self._control.is_stopped and ending is not Ending.FAILED:
            ending = Ending.STOPPED
        progress = 1.0 if is_last else min(seconds / limit, 1.0) if limit else None
        elapsed = max(snapshot.elapsed, self._earlier_seconds + seconds)
        return replace(snapshot, ending=ending if is_last else None, progress=progress, elapsed=elapsed)
