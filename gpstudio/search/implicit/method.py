"""What `auto` does for a law with no target: walks from an archive of the closest sums of each length."""

import math
from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.data.tree_entries import flattened, unflattened
from gpstudio.expression.tree import Node, size, variables
from gpstudio.fitting.formulations.implicit import ImplicitFormulation
from gpstudio.fitting.implicit_noise import fit_under_learnt_noise, inliers_of
from gpstudio.fitting.implicit_tidying import tidy_law
from gpstudio.model_selection.contrast import Contrast
from gpstudio.model_selection.implicit_judging import AssessedLaw, LawAssessor, judge_laws
from gpstudio.model_selection.implicit_scoring import score_law
from gpstudio.model_selection.verdict import Verdict
from gpstudio.search.implicit.term_table import DECOYS
from gpstudio.search.implicit.terms import pick
from gpstudio.search.implicit.walk import Law, WalkBatch, fitted_law
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState

_SEARCHED_ROWS = 192
_BATCHES, _WALKS = 4, 3  # in a generation, and in each batch
_FRESH_SHARE = 0.3  # of the walks
_SHELF = 4.0  # nats of length, within which laws compete for places in the archive
_PLACES = 3
_ROWS_WORTH = 40.0  # that contrast counts for, against length, in choosing the leader
_SHORTER = 0.02  # nats a row that a longer law must gain to join the front
_LAST_LOOK = 8  # generations in which to find a shorter form of an exact law
_BETWEEN_TRIMMINGS = 4  # generations
_LEEWAY = 1.5  # tidying may shorten a law by this factor


class ImplicitMethod(Method):
    """It judges its own finalists, since the evidence for them is of another kind."""

    def __init__(self, formulation: ImplicitFormulation, settings: SearchSettings) -> None:
        self._settings, self._sample = settings, formulation.sample()
        self._set_aside_outliers_of(None)
        self._archive: list[Law] = []
        self._suggested: list[Node] = []
        self._last_change = 0  # the generation in which the leader was found
        self._assessor = LawAssessor(self._sample)
        self._assessed = lru_cache(256)(self._new_assessment)
        self._scored = lru_cache(64)(lambda tree: score_law(tree, formulation))

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        settings, front = self._settings, tuple(self._front())
        random = np.random.default_rng([settings.seed, generation])
        parents = [self._parent(front, random) for _ in range(_BATCHES * _WALKS)]
        return [
            WalkBatch(
                self._rows,
                settings.functions,
                settings.gp.max_size,
                front,
                tuple(parents[number::_BATCHES]),
                tuple(self._suggested[number::_BATCHES]),
                (settings.seed, generation, number + 1),
                halt,
            )
            for number in range(_BATCHES)
        ]

    def _parent(self, front: Sequence[Law], random: np.random.Generator) -> Node | None:
        """Mostly no longer than the leader, since what is longer only follows the noise."""
        leader, lot = self._leader(), random.random()
        if leader is None or lot < _FRESH_SHARE:
            return None
        if lot > 0.85:
            return leader.tree
        return pick(
            random, [law for law in (front if lot > 0.6 else self._archive) if law.length <= leader.length]
        ).tree

    def absorb(self, generation: int, results: Sequence[tuple[list[Law], int]]) -> Report:
        leader, found = self._leader(), [law for laws, _ in results for law in laws]
        shelves: dict[int, list[Law]] = {}
        for law in sorted([*self._archive, *found], key=lambda law: -_merit(law)):
            shelf = shelves.setdefault(int(law.length / _SHELF), [])
            # Two fits of one form differ in their constants alone.
            if len(shelf) < _PLACES and not any(_are_alike(law, other) for other in shelf):
                shelf.append(law)
        self._archive, self._suggested = [law for shelf in shelves.values() for law in shelf], []
        if (best := self._leader()) and not (leader and _are_alike(best, leader)):
            self._last_change = generation
        if (generation + 1) % _BETWEEN_TRIMMINGS == 0:
            self._trim()
        losses = np.square([law.scatter for law in self._archive])
        return Report.of(sum(tried for _, tried in results), best.scatter**2 if best else math.inf, losses)

    def _trim(self) -> None:
        """Outliers spoil every quick fit. Once a law shows them up, the search goes on without them."""
        laws = self._assessor.front(filter(None, map(self._assessed, self.finalists())))
        trimmer = laws[-1].tree if laws and laws[-1].outliers else None
        before = self._rows
        if trimmer or self._trimmer:
            self._set_aside_outliers_of(trimmer)
        if not all(np.array_equal(before.columns[name], column) for name, column in self._rows.columns.items()):
            contrast = Contrast(self._rows, self._rows.shuffled(DECOYS))
            self._archive = list(filter(None, (fitted_law(law.tree, law.length, contrast) for law in self._archive)))

    def _set_aside_outliers_of(self, trimmer: Node | None) -> None:
        self._trimmer = trimmer
        self._rows = (inliers_of(trimmer, self._sample)[1] if trimmer else self._sample).thinned(_SEARCHED_ROWS)

    def is_finished(self, generation: int) -> bool:
        leader = self._leader()
        is_exact = leader is not None and leader.scatter**2 <= 4 * self._rows.tidy_exact_loss
        return is_exact and generation > self._last_change + _LAST_LOOK

    def _leader(self) -> Law | None:
        return max(self._archive, key=_merit, default=None)

    def _front(self) -> list[Law]:
        front: list[Law] = []
        for law in sorted(self._archive, key=lambda law: (law.length, -law.contrast)):
            if not front or law.contrast > front[-1].contrast + _SHORTER:
                front.append(law)
        return front

    def best_tree(self) -> Node | None:
        return leader.tree if (leader := self._leader()) else None

    def finalists(self) -> Sequence[Node]:
        """The front, and the leader's rivals, which all the rows may tell apart better than the searched ones."""
        if (leader := self._leader()) is None:
            return []
        rivals = [law for law in self._archive if law.length <= leader.length + _SHELF]
        rivals = sorted(rivals, key=_merit)[-2 * _PLACES :]
        front = [law for law in self._front() if law.length <= _LEEWAY * leader.length + 4 * _SHELF]
        return list(dict.fromkeys(law.tree for law in (*front, *rivals)))

    def verdict(self, with_rivals: bool) -> Verdict:
        return judge_laws(filter(None, map(self._assessed, self.finalists())), self._assessor, self._scored)

    def _new_assessment(self, found: Node) -> AssessedLaw | None:
        fit = fit_under_learnt_noise(found, self._sample)
        if self._assessor.assess(fit) is None:
            return None
        tidied = tidy_law(fit.tree, fit.problem, self._settings.functions)
        return self._assessor.assess(fit._replace(tree=tidied) if size(tidied) <= self._settings.gp.max_size else fit)

    def seeds(self) -> list[Node]:
        return []

    def suggest(self, tree: Node) -> None:
        self._suggested.append(tree)

    def state(self) -> RunState:
        laws = [[flattened(law.tree), *law[1:]] for law in self._archive]
        trimmer = self._trimmer and flattened(self._trimmer)
        return RunState({"laws": laws, "last_change": self._last_change, "trimmer": trimmer}, {})

    def restore(self, state: RunState) -> None:
        laws = [Law(unflattened(tree), *map(float, numbers)) for tree, *numbers in state.values["laws"]]
        trimmer = unflattened(state.values["trimmer"]) if state.values["trimmer"] else None
        for tree in filter(None, [trimmer, *(law.tree for law in laws)]):
            if size(tree) > self._settings.gp.max_size or not set(variables(tree)) <= set(self._rows.names):
                raise ValueError("a law does not fit the data")
        if not all(math.isfinite(sum(law[1:])) for law in laws):
            raise ValueError("a law's scores are impossible")
        self._set_aside_outliers_of(trimmer)
        self._archive, self._last_change = laws, int(state.values["last_change"])


def _merit(law: Law) -> float:
    return _ROWS_WORTH * law.contrast - law.length


def _are_alike(one: Law, other: Law) -> bool:
    return abs(one.length - other.length) < 1e-9 and abs(one.contrast - other.contrast) < 0.01
