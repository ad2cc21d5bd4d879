"""The islands of a search, and the queue of epochs that they are to breed in.

Epochs are taken in strictly in the queue's order, and each is fixed when it joins the queue. So all of them can run at
once, or one after another, with the same result. The queue is a set share of the search so far: at first it holds one
generation, which finds an easy law soonest, and later enough long epochs to keep a cluster busy.
"""

import copy
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import asdict, dataclass
from enum import StrEnum
from itertools import islice
from typing import Annotated

import numpy as np
from pydantic import Field, TypeAdapter

from gpstudio.arrays import BoolArray
from gpstudio.search.auto.archive import COST_PER_LEVEL, Genomes, joined
from gpstudio.search.auto.epochs import NO_GENOMES, Epoch, EpochResult, Harvest, Standard
from gpstudio.search.auto.islands import ISLAND_COUNT, Island, Life, Population
from gpstudio.search.auto.serialisation import Bounds, packed, unpack_into, unpacked_list
from gpstudio.search.method import Pipeline
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState

# These are counts of candidates.
_OPENING = 8192  # until then, the islands share each generation
_LONGEST_EPOCH = 8192
_USUAL_RESTART, _LONGEST_RESTART = 12_288, 32_768
# The share of the search so far that each island has in the queue, counting its restarts or its forks.
_LEAD_FOR_LAWS, _LEAD_FOR_NOISE = 1 / 10, 1 / 8
_MOST_QUEUED = 256  # epochs
_MOST_MIGRANTS = 16  # waiting for one island

Count = Annotated[int, Field(ge=0, lt=2**53)]


class Role(StrEnum):
    """Only the island's own epoch carries its population on. The others send it whatever improves the front."""

    OWN = "own"
    RESTART = "restart"  # a whole life of a new island like it, since a law takes many attempts
    FORK = "fork"  # a copy of it, since on noisy data small gains have to add up
    TRIAL = "trial"  # of suggestions, which jump the queue


@dataclass(frozen=True)
class _Order:
    """What it takes to set up an epoch again, after a save."""

    role: Role
    island: Annotated[int, Field(ge=0, lt=ISLAND_COUNT)]
    serial: Count
    generations: Annotated[int, Field(ge=1, le=_LONGEST_RESTART)]
    size: Annotated[int, Field(ge=1, le=100_000)]
    max_cost: Annotated[int, Field(ge=1)] | None


@dataclass
class _Entry:
    order: _Order
    given: Genomes
    epoch: Epoch | None = None
    result: EpochResult | None = None


class Archipelago:
    def __init__(self, settings: SearchSettings, create: Callable[[int, Life], Island]) -> None:
        self._settings, self._create = settings, create
        self.islands = [create(index, Life()) for index in range(ISLAND_COUNT)]
        self._inboxes = [NO_GENOMES] * ISLAND_COUNT  # forms for each island's next epoch
        self._suggestions = NO_GENOMES
        self._queue: deque[_Entry] = deque()
        self._taken = 0  # generations of the first epoch in the queue
        self._serial = 0

    @property
    def _active(self) -> list[Island]:
        return self.islands[-min(island.plan.islands for island in self.islands) :][::-1]

    def suggest(self, genomes: Genomes) -> None:
        self._suggestions = joined([self._suggestions, genomes])

    def pipeline(self, age: int, max_cost: int | None, standard: Standard, halt: BoolArray) -> Pipeline:
        """`age` counts the candidates that the queue's length is to go by."""
        if not self._taken:
            self._fill(age, max_cost)
        for entry in self._queue:
            entry.epoch = entry.epoch or self._epoch(entry, standard)
        jobs = [entry.epoch for entry in self._queue if entry.epoch and not entry.result]
        return Pipeline(jobs, sum(not entry.result for entry in self._due()), halt)

    def _due(self) -> list[_Entry]:
        """The epochs that make up the next generation."""
        is_shared = self._queue[0].order.size < self._settings.gp.population
        return list(islice(self._queue, ISLAND_COUNT if is_shared else 1))

    def _fill(self, age: int, max_cost: int | None) -> None:
        population, active = self._settings.gp.population, self._active
        is_opening = age < _OPENING or bool(self._queue and self._queue[0].order.size < population)
        if len(self._suggestions):
            for island in active:
                self._inboxes[island.index] = joined([self._inboxes[island.index], self._suggestions])
            if not is_opening:
                trial = self._order(Role.TRIAL, active[0], 1, population, max_cost)
                self._queue.appendleft(_Entry(trial, self._suggestions[:population]))
            self._suggestions = NO_GENOMES
        if is_opening:
            for turn, island in enumerate(() if self._queue else active):
                self._add_own(island, 1, (population + turn) // len(active), max_cost)
            return
        busy = {entry.order.island for entry in self._queue if entry.order.role is Role.OWN}
        for island in active:
            if island.index not in busy:
                self._add_turn(island, age, max_cost)

    def _add_turn(self, island: Island, age: int, max_cost: int | None) -> None:
        """The island's own epoch comes last, so that it stays as it is while the others depend on it."""
        population = self._settings.gp.population
        if island.life.expects_noise:
            lead = age * _LEAD_FOR_NOISE
            own = length = max(int(min(lead / 2, _LONGEST_EPOCH)) // population, 1)
            role, count = Role.FORK, max(lead / (own * population) - 1, 1)
        else:
            lead = age * _LEAD_FOR_LAWS
            own, length = (max(int(most) // population, 1) for most in (min(lead, _LONGEST_EPOCH), _LONGEST_RESTART))
            role, count = Role.RESTART, (lead - own * population) / max(_USUAL_RESTART, population)
        for _ in range(min(int(count), _MOST_QUEUED // len(self._active) - 1)):
            self._queue.append(_Entry(self._order(role, island, length, population, max_cost), NO_GENOMES))
        self._add_own(island, own, population, max_cost)

    def _add_own(self, island: Island, generations: int, size: int, max_cost: int | None) -> None:
        given, self._inboxes[island.index] = np.split(self._inboxes[island.index], [size])
        self._queue.append(_Entry(self._order(Role.OWN, island, generations, size, max_cost), given))

    def _order(self, role: Role, island: Island, generations: int, size: int, max_cost: int | None) -> _Order:
        self._serial += 1
        return _Order(role, island.index, self._serial, generations, size, max_cost)

    def _epoch(self, entry: _Entry, standard: Standard) -> Epoch:
        order, island = entry.order, copy.copy(self.islands[entry.order.island])
        if order.role is Role.RESTART:
            island = self._create(island.index, Life(order.serial, imitated=island.life.imitated))
        return Epoch(
            island,
            self._settings,
            standard,
            order.serial,
            order.generations,
            order.size,
            entry.given,
            order.max_cost,
            keeps_population=order.role is Role.OWN,
        )

    def reap(self, results: Sequence[EpochResult]) -> tuple[list[Harvest], Island, Role]:
        """The next generation, with the island and the role of its first epoch."""
        due = self._due()
        for entry, result in zip([entry for entry in due if not entry.result], results, strict=True):
            entry.result = result
        harvests, first = [], due[0].order
        for entry in due:
            assert entry.result
            bred, life, population = entry.result
            harvests.append(bred[min(self._taken, len(bred) - 1)])
            self._taken += 1
            if self._taken >= len(bred):
                self._queue.popleft()
                self._taken = 0
                if entry.order.role is Role.OWN:
                    island = self.islands[entry.order.island]
                    island.life, island.population = life, population
        return harvests, self.islands[first.island], first.role

    def migrate(self, genomes: Genomes, island: Island) -> None:
        inbox = self._inboxes[island.index]
        room = max(_MOST_MIGRANTS, len(inbox))
        self._inboxes[island.index] = joined([inbox, genomes])[-room:]

    def renew(self, island: Island, life: Life) -> None:
        before = len(self._active)
        self.islands[island.index] = self._create(island.index, life)
        if len(self._active) != before or any(entry.order.island == island.index for entry in self._queue):
            self.call_off()

    def call_off(self) -> None:
        """Empty the queue, once what it was planned for no longer holds."""
        for entry in self._queue:
            if entry.order.role is Role.OWN:
                self._inboxes[entry.order.island] = joined([entry.given, self._inboxes[entry.order.island]])
        self._queue.clear()
        self._taken = 0

    def state(self) -> RunState:
        lists = [self._suggestions, *self._inboxes, *(entry.given for entry in self._queue)]
        values = {
            "islands": [asdict(island.life) for island in self.islands],
            "queue": [vars(entry.order) | {"role": entry.order.role.value} for entry in self._queue],
            "given": list(map(len, lists)),
            "taken": self._taken,
            "serial": self._serial,
        }
        archives, visits = self._stacked()
        return RunState(values, {"visits": visits} | packed(archives, "archives") | packed(joined(lists), "given"))

    def _stacked(self) -> tuple[Genomes, np.ndarray]:
        populations = [island.population or island.copy_of_population() for island in self.islands]
        return joined(one.archive[None] for one in populations), np.stack([one.visits for one in populations])

    def restore(self, state: RunState, bounds: Bounds) -> None:
        """A search that release 0.1.0 saved has no queue."""
        values = state.values
        lives = TypeAdapter(list[Life]).validate_python(values["islands"])
        self.islands = [self._create(index, life) for index, life in zip(range(ISLAND_COUNT), lives, strict=True)]
        archives, visits = self._stacked()
        unpack_into(archives, state.arrays, "archives", COST_PER_LEVEL, bounds)
        visits[:] = state.arrays["visits"]
        for island in self.islands:
            island.population = Population(archives[island.index], visits[island.index])
        if "queue" not in values:
            return
        orders = TypeAdapter(Annotated[list[_Order], Field(max_length=2 * _MOST_QUEUED)]).validate_python(
            values["queue"]
        )
        counts = TypeAdapter(list[Count]).validate_python([values["taken"], values["serial"], *values["given"]])
        self._taken, self._serial, *lengths = counts
        lists = np.split(unpacked_list(state.arrays, "given", bounds), np.cumsum(lengths)[:-1])
        self._suggestions, self._inboxes = lists[0], lists[1 : 1 + ISLAND_COUNT]
        self._queue = deque(_Entry(*pair) for pair in zip(orders, lists[1 + ISLAND_COUNT :], strict=True))
        costs = [order.max_cost or 0 for order in orders]
        if (
            len(self._inboxes) < ISLAND_COUNT
            or self._taken >= (orders[0].generations if orders else 1)
            or max(costs, default=0) > self.islands[0].highest_cost
        ):
            raise ValueError("its queue is impossible")
