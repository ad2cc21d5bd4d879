"""From the fronts that were bred for each equation, and from sparse regression, to the best whole systems."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import reduce
from itertools import islice

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray, IntArray
from gpstudio.data.table import Table
from gpstudio.dynamics.integral_form import Reference
from gpstudio.dynamics.shooting import Shooting, Shot, integrated
from gpstudio.dynamics.state_noise import StateNoise
from gpstudio.dynamics.system import System, Trees
from gpstudio.dynamics.trajectories import Recording, Trajectories
from gpstudio.errors import InputError
from gpstudio.expression.target_line import named_values, with_named_values
from gpstudio.expression.tree import Node, Variable, call, size
from gpstudio.fitting.formulations import formulate
from gpstudio.model_selection.system_evidence import SystemLength
from gpstudio.noise.learnt import LearntNoise
from gpstudio.noise.model import NoiseModel
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.results import Ending, Snapshot
from gpstudio.search.settings import SearchSettings
from gpstudio.search.systems.ladder import Entry, Ladder, Seed, rungs
from gpstudio.search.systems.polishing import polished
from gpstudio.search.systems.proposals import Proposer, as_sum_of_terms
from gpstudio.search.systems.typed_starts import random_starts
from gpstudio.task.dataset import Dataset
from gpstudio.task.forms import bounds_of
from gpstudio.task.recipe import Recipe

SEARCHED_ROWS, FITTED_ROWS = 600, 3000  # at most, about
_GUESSES = 4  # from the data alone, for each equation and length of piece
_BRED = 8  # of each front's models, so many are tried
_RANDOM_STARTS, _WITH_UNMEASURED_STATES = 20, 100
_FIRST_ROUNDS, _LATER_ROUNDS = 5, 3  # of changes to every equation, on each rung
_KEPT = 6
_DECISIVE = math.log(100)
_AGREEING = 3  # starts that must reach the best fit, and twice as many if a state is unmeasured
_SAME_FIT, _SAME_OPTIMUM = 0.02, 0.2  # nats


class SystemSearch:
    """Raises InputError if the equations make no system that can be simulated."""

    def __init__(
        self,
        table: Table,
        recipe: Recipe,
        datasets: Sequence[Dataset],
        settings: SearchSettings,
        models: Sequence[Model | None],
        on_all_rows: bool = False,
    ) -> None:
        """Of the `models`, one for each equation, only those of equations without a derivative are used."""
        self.settings, self.on_all_rows = settings, on_all_rows
        if not all(model or dataset.task.is_rate for model, dataset in zip(models, datasets, strict=True)):
            raise InputError("An equation has no model yet.")
        formulas = [
            model.tree if model and not dataset.task.is_rate else _using(dataset.inputs)
            for model, dataset in zip(models, datasets, strict=True)
        ]
        self.system = system = System(recipe, formulas)
        self.datasets = own = [datasets[place] for place in system.equations]
        self.recording = Recording.of(table, recipe, system)
        everything = Trajectories.of(self.recording, with_held_out=on_all_rows)
        self._fuller = everything.thinned(FITTED_ROWS)
        self._data = everything.thinned(SEARCHED_ROWS) if len(everything.rows) > 1.5 * SEARCHED_ROWS else everything
        self._to_the_end = Trajectories.of(self.recording, on_all_rows, to_the_end=True).thinned(2 * FITTED_ROWS)
        self.is_typed = all(dataset.task.is_curve_fit for dataset in own)
        self.learns_noise = any(dataset.task.loss == "auto" for dataset in own)
        self._kind = LearntNoise if self.learns_noise else NoiseModel
        constants = [one for dataset in own if (form := dataset.task.recipe.form) for one in form.constants]
        self._bounds = bounds_of(constants)
        self._checkers = [
            FeasibilityChecker(formulate(one), settings.constraints) for one in own if settings.constraints
        ]
        columns = system.columns(np.nan_to_num(self._data.smoothed.T), self._data.drivers)
        inputs = dict.fromkeys(name for dataset in own for name in dataset.inputs)
        self._length = SystemLength({name: np.nan_to_num(columns[name]) for name in inputs})
        has_library = not settings.constraints and np.isfinite(self._data.smoothed).all()
        free = {place: one.inputs for place, one in enumerate(own) if one.task.is_free and has_library}
        shared = {one: Proposer(system, self._data, one, self._length, settings.functions) for one in {*free.values()}}
        self._proposers = {place: shared[inputs] for place, inputs in free.items()}
        self._leaders: list[Entry] = []  # on the rows that are searched

    @np.errstate(all="ignore")
    def improve(self, snapshots: Sequence[Snapshot], earlier: Trees | None, is_over: Callable[[], bool]) -> list[Entry]:
        """The best systems so far, best first. `earlier` is the result of a search that is being continued."""
        snapshots = [snapshots[place] for place in self.system.equations]
        bred = [self._bred(place, snapshot) for place, snapshot in enumerate(snapshots)]
        if not all(bred):
            return []
        for place, proposer in self._proposers.items():
            proposer.learn_from(bred[place])
        noise = StateNoise(self._data, self._kind)
        ladder = Ladder(self.system, noise, self._length, self._proposers, is_over, self._is_allowed)
        shooting = self._leaders[0].shot.shooting if self._leaders else self._shooting(self._data)
        if self.is_typed:
            systems = [tuple(one[0] for one in bred), *filter(None, [earlier])]
            self._leaders = self._best_of_typed(ladder, shooting, systems, is_over)
        else:
            before, rounds = self._leaders, _LATER_ROUNDS if self._leaders else _FIRST_ROUNDS
            self._leaders = self._ranked(ladder.climb(shooting, list(self._seeds(bred, earlier)), rounds))
            # A climb that is cut short drops the close calls on its way.
            if before and (not self._leaders or (is_over() and before[0].score <= self._leaders[0].score + 1)):
                self._leaders = before
        # Stiff equations cannot be shot, and what takes their place would only be an imitation.
        is_resolved = all(one.ending in (Ending.EXACT, Ending.CONVERGED) for one in snapshots) and not self.is_typed
        if is_resolved and not self._can_be_followed(tuple(one[0] for one in bred)):
            return []
        return list(filter(self.keeps_shapes, self._finished(self._leaders, is_over)))

    @np.errstate(all="ignore")
    def refitted(self, trees: Trees, starts: FloatArray) -> list[Entry]:
        """That one system as it is spelled. `starts` stand in for the states that are unmeasured."""
        path = np.where(np.isnan(self._fuller.smoothed), starts, self._fuller.smoothed)
        ladder = Ladder(self.system, self.noise(), self._length, {}, lambda: False)
        return self._best_of_typed(ladder, self._shooting(self._fuller), [], lambda: False, [(trees, path)])

    def keeps_shapes(self, entry: Entry) -> bool:
        """A fit to the trajectories knows nothing of them, so its result has to be proven."""
        pairs = zip(self._checkers, entry.shot.equations.trees, strict=False)
        return not any(checker.shapes and checker.shapes.breach(tree) for checker, tree in pairs)

    def noise(self) -> StateNoise:
        return StateNoise(self._fuller, self._kind)

    def follows(self, shot: Shot) -> bool:
        """Whether one run from each start stays with the rows that it was fitted to, and reaches the last row."""
        data = shot.shooting.data
        run = integrated(shot.equations, shot.shooting.course, data.whole, shot.path[data.whole.firsts], 0)
        return run is not None and not data.astray(run[0]).any() and self.simulated(shot) is not None

    def simulated(self, shot: Shot) -> tuple[IntArray, FloatArray] | None:
        """Rows of the recording, and one run along them from each start. None if that does not reach their end."""
        data, further = shot.shooting.data, self._to_the_end
        if not np.array_equal(further.rows[further.whole.firsts], data.rows[data.whole.firsts]):
            further = data  # which are excerpts
        course = replace(shot.shooting, data=further).course
        run = integrated(shot.equations, course, further.whole, shot.path[data.whole.firsts], 0)
        return (further.rows, run[0]) if run else None

    def _shooting(self, data: Trajectories) -> Shooting:
        return Shooting(data, data.whole, bounds=self._bounds)

    def _is_allowed(self, trees: Trees) -> bool:
        pairs = (
            (checker.formulation.as_found(tree), checker, tree)
            for checker, tree in zip(self._checkers, trees, strict=False)
        )
        is_short = all(size(trees[place]) <= self.settings.gp.largest_rival for place in self._proposers)
        return is_short and all(found and not checker.violation(found, tree) for found, checker, tree in pairs)

    def _bred(self, place: int, snapshot: Snapshot) -> list[Node]:
        """The recommended formula first."""
        task = self.datasets[place].task
        if task.is_curve_fit and task.statement:
            found = named_values(snapshot.recommended.tree) if snapshot.recommended else {}
            return [with_named_values(task.statement.right, named_values(task.statement.right) | found)]
        if not snapshot.recommended:
            return []
        usual = snapshot.recommended.complexity
        nearest = sorted(snapshot.front, key=lambda one: abs(math.log(one.complexity / usual)))
        trees = [one.tree for one in dict.fromkeys([snapshot.recommended, *nearest, *snapshot.alternatives])][:_BRED]
        return [as_sum_of_terms(tree) for tree in trees] if place in self._proposers else trees

    def _seeds(self, bred: Sequence[Sequence[Node]], earlier: Trees | None) -> Iterator[Seed]:
        """Whole systems, and then the best of them with one equation exchanged."""
        smoothed, recommended = self._data.smoothed, tuple(one[0] for one in bred)
        yield from ((one.shot.equations.trees, one.shot.path) for one in self._leaders)
        yield from ((trees, smoothed) for trees in (earlier, recommended) if trees)
        guesses = [list(one[:1]) for one in bred]
        for pieces in islice(rungs(self._data), 0 if self._leaders else 2):
            reference = Reference.smoothed(self._data, pieces)
            for place, proposer in self._proposers.items():
                guesses[place] = proposer.first_guesses(reference, place, _GUESSES - 1)
            yield from ((tuple(one[min(rank, len(one) - 1)] for one in guesses), smoothed) for rank in range(_GUESSES))
        trees, path = tuple(one[0] for one in guesses), smoothed
        if self._leaders:
            trees, path = self._leaders[0].shot.equations.trees, self._leaders[0].shot.path
        for place, formulas in enumerate(bred):
            yield from (((*trees[:place], tree, *trees[place + 1 :]), path) for tree in formulas)

    def _best_of_typed(
        self,
        ladder: Ladder,
        shooting: Shooting,
        systems: Sequence[Trees],
        is_over: Callable[[], bool],
        seeds: Sequence[Seed] = (),
    ) -> list[Entry]:
        """Each start is fitted alone, since a ladder holds one system of each form."""
        found: list[Entry] = []
        has_hidden = bool(np.isnan(shooting.data.smoothed).any())
        if systems:
            draws = random_starts(self.system, shooting.data, systems[0], self.settings.seed)
            path = next(draws)[1]
            seeds = [(trees, path) for trees in systems]
            seeds += islice(draws, _WITH_UNMEASURED_STATES if has_hidden else _RANDOM_STARTS)
        for number, seed in enumerate(seeds):
            if found and is_over():
                break
            # Short pieces say little about a state that is unmeasured.
            found += self._ranked(ladder.climb(shooting, [seed], at_once=has_hidden and number % 3 != 2))
            best = min(found, key=lambda one: one.score, default=None)
            agreeing = sum(one.score < best.score + _SAME_OPTIMUM for one in found) if best else 0
            if best and (best.shot.is_exact or (agreeing >= _AGREEING * (1 + has_hidden) and self.follows(best.shot))):
                break
        return sorted(found, key=self._merit_of_a_fit)[:1]

    def _merit_of_a_fit(self, entry: Entry) -> tuple[bool, int, float, bool]:
        """Lower is better. Of equal fits, that in which no unmeasured state is negative is the likelier meant."""
        shot = entry.shot
        misfit = entry.score if self.learns_noise else shot.misfit
        return not self.follows(shot), len(shot.starts), round(misfit, 1), bool((shot.starts < 0).any())

    def _can_be_followed(self, trees: Trees) -> bool:
        pieces = next(rungs(self._data))
        shooting = replace(self._shooting(self._data), pieces=pieces, shapes=None)
        return shooting.shot(self.system.field(trees), self._data.smoothed[pieces.firsts]) is not None

    def _ranked(self, results: Sequence[Sequence[Entry]]) -> list[Entry]:
        """Each form has its evidence from the pieces that suit it best. Those that follow the data come before all."""
        best: dict[object, Entry] = {}
        for entry in sorted((one for rung in results for one in rung), key=lambda one: one.score):
            best.setdefault(entry.form, entry)
        least = min((one.score for one in best.values()), default=0.0)
        whole = [one for one in (results[-1] if results else ()) if self.follows(one.shot)]
        # But a form whose pieces fit exactly is the law, however chaos parts its runs from the data.
        exact = [one for one in best.values() if one.shot.is_exact and one.score < least + _DECISIVE]
        if exact and not any(one.shot.is_exact for one in whole):
            return exact
        whole = [one._replace(score=best[one.form].score) for one in whole]
        return sorted(whole or best.values(), key=lambda one: one.score)

    def _finished(self, leaders: Sequence[Entry], is_over: Callable[[], bool]) -> list[Entry]:
        """The close calls, fitted to more rows if there are any, and tidied."""
        entries: list[Entry] = []
        for one in leaders:
            is_close = one.score < leaders[0].score + _DECISIVE * (not leaders[0].shot.is_exact) + 1e-9
            if is_close and not any(_are_one_form(one.shot, other.shot) for other in entries):
                entries.append(one)
        entries = entries[:_KEPT]
        if self._fuller is not self._data:
            refits = (
                self.refitted(one.shot.equations.trees, one.shot.starts[0]) for one in entries[: 1 if is_over() else 3]
            )
            entries = sorted((one for refit in refits for one in refit), key=lambda one: one.score)
        finished: list[Entry] = []
        for entry in entries:
            shot = entry.shot
            for place in self._proposers:
                shot = polished(self.system, shot, place, self.settings.functions, thoroughly=not finished)
            if not any(_form_of(self._length, shot) == _form_of(self._length, one.shot) for one in finished):
                finished.append(entry._replace(shot=shot))
        return finished


def _form_of(length: SystemLength, shot: Shot) -> object:
    return length.form(tuple(map(as_sum_of_terms, shot.equations.trees)))


def _using(inputs: Sequence[str]) -> Node:
    variables: list[Node] = [Variable(name) for name in inputs]
    return reduce(lambda left, right: call("add", left, right), variables)


def _are_one_form(one: Shot, other: Shot) -> bool:
    return abs(one.misfit - other.misfit) < _SAME_FIT and len(one.equations.constants) >= len(other.equations.constants)
