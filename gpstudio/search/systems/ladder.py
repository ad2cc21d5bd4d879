"""The search among whole systems. It begins on short pieces of the trajectories, and climbs to longer ones."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.dynamics.chaos import is_chaotic
from gpstudio.dynamics.integral_form import Reference
from gpstudio.dynamics.shooting import Shooting, Shot
from gpstudio.dynamics.state_noise import StateNoise
from gpstudio.dynamics.system import System, Trees
from gpstudio.dynamics.trajectories import Pieces, Trajectories
from gpstudio.errors import InputError
from gpstudio.model_selection.system_evidence import SystemLength, full_evidence, quick_evidence
from gpstudio.search.systems.proposals import Proposer

_SHORTEST_PIECE, _GROWTH = 8, 4  # in rows
_CARRIED = 8  # systems that go on to the next rung
_MOST_REWEIGHTINGS, _STEPS_OF_A_PROMOTION = 3, 12
_MOST_AMPLIFICATION = 3e3
_PATIENCE = 2  # rounds without a new leader
_IN_THE_RUNNING = 12.0  # nats
_HOPELESS = 0.5  # nats a measurement, by which a rung may fall short of the one below

Seed = tuple[Trees, FloatArray]  # with a value for every state on every row


class Entry(NamedTuple):
    score: float
    length: float
    form: tuple[object, ...]
    shot: Shot


def rungs(data: Trajectories) -> Iterator[Pieces]:
    """The last has a piece for each trajectory."""
    # A piece needs several measurements for each of its starting values.
    length = _SHORTEST_PIECE * data.observed.size / np.count_nonzero(~np.isnan(data.observed))
    while 1.5 * length < data.whole.counts.max():
        yield data.pieces(length)
        length *= _GROWTH
    yield data.whole


class Ladder:
    def __init__(
        self,
        system: System,
        noise: StateNoise,
        length: SystemLength,
        proposers: Mapping[int, Proposer],
        is_over: Callable[[], bool],
        allows: Callable[[Trees], bool] = lambda _: True,
    ) -> None:
        """`proposers` are by the places of the equations that have one."""
        self._system, self._noise, self._length = system, noise, length
        self._proposers, self._is_over, self._allows = proposers, is_over, allows
        self._pool: dict[object, Entry | None] = {}

    def climb(
        self, shooting: Shooting, seeds: Sequence[Seed], rounds: int = 0, at_once: bool = False
    ) -> list[list[Entry]]:
        """The best systems on each rung, by their full evidence. With `at_once`, there is only the last."""
        results: list[list[Entry]] = []
        for pieces in [shooting.data.whole] if at_once else rungs(shooting.data):
            shooting = replace(shooting, pieces=pieces)
            if results:
                leader = results[-1][0]
                shot = self._promoted(leader, shooting)
                # Along longer pieces, a fit of a chaotic system is a matter of luck, and its error bars mean nothing.
                if (shot is None or shot.amplification > _MOST_AMPLIFICATION) and is_chaotic(leader.shot):
                    break
                seeds = [(shot.equations.trees, shot.path), *seeds] if shot else seeds
            for _ in range(_MOST_REWEIGHTINGS):
                self._pool = {}
                for trees, path in seeds:
                    if (leaders := self._ranked()) and self._is_over() and (results or len(self._pool) > _CARRIED):
                        break
                    bar = leaders[0].score + 3 * _IN_THE_RUNNING if leaders else math.inf
                    self._try(shooting, trees, path[pieces.firsts], bar)
                self._improve_jointly(rounds)
                self._improve(rounds)
                if not (leaders := self._ranked()[:_CARRIED]):
                    return results
                seeds = [(one.shot.equations.trees, one.shot.path) for one in leaders]
                before, shooting = shooting, self._noise.learnt_from(leaders[0].shot)
                if _are_alike(before, shooting) or self._is_over():
                    break
            weighed = (one._replace(score=full_evidence(one.shot, self._noise) + one.length) for one in leaders)
            results.append(sorted(weighed, key=lambda one: one.score))
            if results[-1][0].score > min(rung[0].score for rung in results) + _HOPELESS * shooting.counts.sum():
                rounds, seeds = 0, seeds[:2]
        return results

    def _promoted(self, entry: Entry, shooting: Shooting) -> Shot | None:
        """Fitted to the longer pieces, at once or else by degrees. None if that loses much of its evidence."""
        shorter, longer = (one.pieces.counts.mean() for one in (entry.shot.shooting, shooting))
        between = [
            replace(shooting, pieces=shooting.data.pieces(one)) for one in np.geomspace(shorter, longer, 5)[1:-1]
        ]
        for route in ([shooting], [*between, shooting]):
            shot: Shot | None = entry.shot
            for one in route:
                shot = shot and one.refit(shot, _STEPS_OF_A_PROMOTION)
            if shot and full_evidence(shot, self._noise) + entry.length < entry.score + _IN_THE_RUNNING:
                return shot
        return None

    def _ranked(self) -> list[Entry]:
        return sorted(filter(None, self._pool.values()), key=lambda one: one.score)

    def _try(self, shooting: Shooting, trees: Trees, starts: FloatArray, bar: float = math.inf) -> None:
        try:
            if (form := self._length.form(trees)) in self._pool:
                return
            self._pool[form] = None
            length, equations = self._length(trees), self._system.field(trees)
            shot = shooting.fit(equations, starts, hope=bar - length - 2 * len(equations.constants))
            if shot and self._allows(shot.equations.trees):
                self._pool[form] = Entry(quick_evidence(shot) + length, length, form, shot)
        except (ArithmeticError, ValueError, InputError):
            return  # it is undefined everywhere, or too long

    def _improve_jointly(self, rounds: int) -> None:
        """Change all the leader's equations that have the same inputs at once."""
        for proposer in dict.fromkeys(self._proposers.values()) if rounds else ():
            places = [place for place, one in self._proposers.items() if one is proposer]
            if len(places) < 2 or not (ranked := self._ranked()) or self._is_over() or ranked[0].shot.is_exact:
                continue
            if reference := Reference.along(shot := ranked[0].shot):
                for trees, starts in proposer.joint_improvements(reference, shot, places):
                    self._try(shot.shooting, trees, starts, ranked[0].score + _IN_THE_RUNNING)

    def _improve(self, rounds: int) -> None:
        """Best first: change one equation of the best system that has not had that one changed."""
        done: set[tuple[object, int]] = set()
        references: dict[object, Reference | None] = {}
        places = list(self._proposers)
        leader, since = None, 0
        for turn in range(rounds * len(places)):
            if not (ranked := self._ranked()) or self._is_over():
                return
            if ranked[0] is not leader:
                leader, since = ranked[0], turn
            elif turn - since >= _PATIENCE * len(places):
                return
            # Of a system that only differs in that very equation, the regression would say much the same.
            changes = (
                (one, place)
                for one in ranked
                if one.score < ranked[0].score + _IN_THE_RUNNING * (not ranked[0].shot.is_exact) + 1e-9
                for place in places
                if (one.form if one is ranked[0] else _without(one.form, place), place) not in done
            )
            if (change := next(changes, None)) is None:
                return
            (_, _, form, shot), place = change
            done |= {(form, place), (_without(form, place), place)}
            places = [*(one for one in places if one != place), place]
            if form not in references:
                references[form] = Reference.along(shot)
            if reference := references[form]:
                for trees, starts in self._proposers[place].improvements(reference, shot, place):
                    self._try(shot.shooting, trees, starts, ranked[0].score + _IN_THE_RUNNING)


def _without(form: tuple[object, ...], place: int) -> object:
    return (*form[:place], None, *form[place + 1 :])


def _are_alike(one: Shooting, other: Shooting) -> bool:
    """Whether fits under the one hold under the other."""
    same_weights = np.allclose(one.weights, other.weights, rtol=0.5, atol=0)
    return bool(same_weights and one.precision < 30 * other.precision)
