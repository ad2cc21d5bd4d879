"""Shape constraints as the method `auto` applies them: every newcomer is probed, and new leaders are proven."""

import math
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node, free_constants, with_free_constants
from gpstudio.fitting.shape_probes import ShapeProbes
from gpstudio.kernels.compilation import Record
from gpstudio.kernels.constrained_fit import Checks
from gpstudio.kernels.evaluation import evaluate
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.breeding import BatchInput, BatchResult
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.shape_screening import screen
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.constraints.shape_keeper import ShapeKeeper

_STEPS_FOR_A_MEMBER, _STEPS_FOR_A_CHAMPION = 2, 8
_MOST_VERIFIED = 3  # in one generation, the cheapest first
_DIGITS = 4
_NEW_LEAD = 1 - 1e-5  # a loss closer than this to the leader's is another spelling of it


class ShapeBreeding:
    def __init__(self, keeper: ShapeKeeper, checker: FeasibilityChecker, data: ScaledData) -> None:
        self._keeper, self._formulation = keeper, checker.formulation
        self._may_be_kept = lru_cache(1024)(partial(keeper.may_be_kept, objective=self._formulation.sample_objective))
        self.screen = partial(_screen_batch, _checks_for_genomes(keeper, checker, data))

    def verify(
        self, newcomers: Sequence[Genomes], champions: Genomes, spelled: Callable[[Record], Node | None]
    ) -> None:
        """Drop those that would lead their size and cannot be proven, so that they keep out none that can."""
        to_beat, turns, dropped = np.minimum.accumulate(champions["loss"][:, 0]), _MOST_VERIFIED, set()
        fitted = (one for batch in newcomers for one in batch[:] if one["loss"] < math.inf)
        for genome in sorted(fitted, key=lambda one: (int(one["cost"]), float(one["loss"]))):
            if genome["shape"] in dropped:
                genome["loss"] = math.inf
            elif turns and genome["loss"] < to_beat[genome["cost"]] * _NEW_LEAD:
                turns -= 1
                if self._can_keep(spelled(genome)):
                    to_beat[genome["cost"] :] = np.minimum(to_beat[genome["cost"] :], genome["loss"])
                else:
                    genome["loss"] = math.inf
                    dropped.add(genome["shape"])

    def is_spoilt(self, tidied: Node) -> bool:
        """Whether no constants of its form pass the probes."""
        answer = self._formulation.answer(tidied)
        return not (answer and self._keeper.probed(answer, self._formulation.sample_objective))

    def _can_keep(self, found: Node | None) -> bool:
        answer = found and self._formulation.answer(found)
        if answer is None:
            return False
        # One form comes up again and again with nearly the same constants, and rounded it is looked at only once.
        rounded = (float(f"{one.value:.{_DIGITS}g}") for one in free_constants(answer))
        return self._may_be_kept(with_free_constants(answer, rounded))


def _screen_batch(checks: Checks, result: BatchResult, grammar: Record, brief: BatchInput) -> None:
    screen(result.members, grammar, brief.ranking.rows, checks, _STEPS_FOR_A_MEMBER)
    unscreened = result.champions["loss"].copy()
    screen(result.champions, grammar, brief.judging.rows, checks, _STEPS_FOR_A_CHAMPION)
    # One that gained by its refit would count or not, by how high the bar stood when its epoch was set up.
    result.champions["loss"] = np.maximum(result.champions["loss"], unscreened)


def _checks_for_genomes(keeper: ShapeKeeper, checker: FeasibilityChecker, data: ScaledData) -> Checks:
    """A genome's program reads scaled columns, and gives the scaled right side of the target line."""
    problem, dataset = data.problem, checker.formulation.dataset
    probes = ShapeProbes.of(keeper.demands, dataset)
    meanings = {name: meaning for hole in checker.holes for name, meaning in hole.meanings.items()}

    def own_column(name: str) -> FloatArray:
        source, origin = data.origins.get(name, (name, 0.0))
        return evaluate(meanings[source], probes.points, probes.count) - origin

    columns = [own_column(name) / scale for name, scale in zip(problem.names, data.scales, strict=True)]
    columns += [probes.points[name] for name in problem.framing.columns]
    if (statement := dataset.task.statement) and statement.is_transformed:
        typical = float(np.median(dataset.columns[dataset.target][~dataset.held_out])) or 1.0
        probes = probes.through(statement.left, dataset.target, typical, problem.spread)
    return probes.checks(columns, scale=1.0 if problem.framing else data.output_scales[0])
