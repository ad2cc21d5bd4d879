"""Which laws with no target the rows support, and which of those to recommend."""

import math
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from gpstudio.analysis.model import Model
from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node, free_constants, size, variables
from gpstudio.fitting.implicit import ImplicitProblem, are_in_one_order, autocorrelation_of
from gpstudio.fitting.implicit_noise import WeightedFit
from gpstudio.kernels.evaluation import evaluate
from gpstudio.model_selection.contrast import Closeness, Contrast
from gpstudio.model_selection.description_length import description_length
from gpstudio.model_selection.verdict import Verdict
from gpstudio.wording import counted

NO_LAW = "No law was found. No formula is closer to the rows than to shuffled rows, by more than its length explains."

_DECOYS = 4096
_CLEAR = 5.0  # nats by which a law must beat chance
_STRIDE = 3.0  # times the scatter: a row whose columns move less than this from the one before is only partly news
_SAME_ROOM = 1.5  # spellings of one level set get rooms within this factor
_FEWEST_ROWS_WORTH = 30.0


class AssessedLaw(NamedTuple):
    tree: Node
    closeness: Closeness
    noise_gain: float  # what a better account of the noise adds to the contrast
    length: float  # of its description, its constants and outliers included
    constants: int
    outliers: int
    autocorrelation: float  # of the distances, in the order of the rows
    values: FloatArray  # on the decoys


class LawAssessor:
    def __init__(self, rows: ImplicitProblem) -> None:
        self.rows = rows
        self._decoys = rows.shuffled(_DECOYS)

    def assess(self, fit: WeightedFit) -> AssessedLaw | None:
        """None unless it clearly beats chance."""
        tree, rows, decoys = fit.tree, replace(fit.problem, weights=None), self._decoys
        constants, outliers = len(free_constants(tree)), self.rows.row_count - rows.row_count
        projection = rows.project(tree)
        if (closeness := Contrast(rows, decoys).closeness(tree, projection, constants)) is None:
            return None
        length = description_length(tree, rows.columns) + constants * math.log(rows.row_count) / 2
        length += outliers * (1 + math.log(self.rows.row_count / max(outliers, 1)))  # to say which they are
        # A path that creeps, as a random walk does, stays beside some curve without obeying it.
        scales = {name: scale for name, scale in rows.varying.items() if name in variables(tree)}
        steps = np.mean([np.square(np.diff(rows.columns[name]) / scale) for name, scale in scales.items()], axis=0)
        news = float(np.minimum(steps * (np.diff(rows.groups) == 0) / (_STRIDE * closeness.scatter) ** 2, 1.0).sum())
        if closeness.contrast <= 0 or (news - constants) * closeness.contrast < length + _CLEAR:
            return None
        autocorrelation = autocorrelation_of(projection.distances)
        values = evaluate(tree, decoys.columns, decoys.row_count)
        return AssessedLaw(tree, closeness, fit.gain, length, constants, outliers, autocorrelation, values)

    def front(self, laws: Iterable[AssessedLaw]) -> list[AssessedLaw]:
        """By rising size, each better supported than the one before. So the last is the best of all."""
        if not (laws := list(laws)):
            return []
        closest, spare = max(laws, key=lambda law: law.closeness.contrast), self.rows.row_count - self.rows.group_count
        # Distances that run on are a law's own small error, which more rows do not make more telling.
        persistence = max(closest.autocorrelation, 0.0)
        worth = max(spare * (1 - persistence) / (1 + persistence), min(spare, _FEWEST_ROWS_WORTH))

        def score(law: AssessedLaw) -> float:
            # The room is only estimated, and many rows would multiply its error.
            room, usual = law.closeness.room, closest.closeness.room
            room = min(room * _SAME_ROOM, usual)
            share = 1 - (law.constants + law.outliers) / spare
            return law.length - worth * share * (math.log(room / law.closeness.scatter) + law.noise_gain)

        front: list[AssessedLaw] = []
        for law in sorted(laws, key=lambda law: (size(law.tree), score(law))):
            is_better = not front or (score(law) < score(front[-1]) and size(law.tree) > size(front[-1].tree))
            if is_better and not any(_is_function_of(law, shorter) for shorter in front):
                front.append(law)
        return front

    def is_exact(self, law: AssessedLaw) -> bool:
        return law.closeness.scatter**2 <= 4 * self.rows.tidy_exact_loss


def _is_function_of(law: AssessedLaw, shorter: AssessedLaw) -> bool:
    """A power of a law puts all points in the same order, and is no closer to the rows."""
    is_closer = law.closeness.scatter < shorter.closeness.scatter * (1 - 2 * shorter.closeness.scatter)
    return not is_closer and are_in_one_order(law.values, shorter.values)


def judge_laws(laws: Iterable[AssessedLaw], assessor: LawAssessor, scored: Callable[[Node], Model]) -> Verdict:
    """A law that is undefined on a row which the search did not see is left out."""
    if not (front := assessor.front(law for law in laws if not scored(law.tree).flaw)):
        return Verdict(reason=NO_LAW)
    models, best = tuple(scored(law.tree) for law in front), front[-1]
    reason = "It holds as exactly as the numbers are stored."
    if not assessor.is_exact(best):
        distance, ratio = (
            float(f"{one:.2g}") for one in (100 * best.closeness.scatter, math.exp(best.closeness.contrast))
        )
        reason = (
            f"The rows miss it by {distance:g}% of the columns' spread, which is {ratio:,.15g} times closer than "
            "chance. More terms gain too little to pay for their length."
        )
    if best.outliers:
        reason += f" That is without {counted(best.outliers, 'outlier')} among {assessor.rows.row_count:,} rows."
    return Verdict(models, models[-1], reason)
