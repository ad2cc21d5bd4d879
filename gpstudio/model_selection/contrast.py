"""The evidence for a law with no target: how much closer to its level set the rows lie than shuffled rows do.

Any formula has small residuals somewhere. One that is constant, flat, very wavy, or zero on every value of a column of
few values, is as close to the shuffled rows as to the real ones, and so has no contrast. The contrast is the
Donsker-Varadhan bound on the columns' mutual information, for a Gaussian ridge along the level set.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray
from gpstudio.expression.tree import Node
from gpstudio.fitting.implicit import ImplicitProblem, Projection

_NEAREST_DECOYS = 0.15  # the share that shows how densely they lie beside the level set
_LEAST_FIDELITY = 0.5  # a gradient that vanishes at the rows gives no more than this
_PROBE = 4.0  # times the rows' scatter


class Closeness(NamedTuple):
    scatter: float  # of the rows about the level set
    room: float  # the scatter that would be no closer than chance

    @property
    def contrast(self) -> float:
        """In nats a row."""
        return math.log(self.room / self.scatter)


def room_among(decoy_distances: FloatArray, scatter: FloatArray) -> FloatArray:
    """For each line of distances. A decoy where the formula is undefined shows nothing."""
    distances = np.abs(decoy_distances)
    rank = int(_NEAREST_DECOYS * distances.shape[-1])
    width = np.fmax(np.partition(distances, rank, axis=-1)[..., rank], scatter)
    ridge = np.exp(-0.5 * np.fmin(np.square(distances / width[..., None]), 50.0))
    result: FloatArray = width * np.isfinite(distances).sum(axis=-1) / ridge.sum(axis=-1) / math.sqrt(math.e)
    return result


@dataclass(eq=False)
class Contrast:
    rows: ImplicitProblem
    decoys: ImplicitProblem

    def closeness(self, tree: Node, projection: Projection, constants: int) -> Closeness | None:
        """None if the formula is undefined or flat on a row, or has as many constants as there are rows."""
        rows = self.rows
        spare = rows.row_count - rows.group_count - constants
        with np.errstate(all="ignore"):
            loss = float(np.square(projection.distances).sum()) / spare if spare > 0 else math.nan
            if not loss < math.inf:
                return None
            scatter = math.sqrt(max(loss, rows.tidy_exact_loss))
            room = float(room_among(self.decoys.project(tree, projection.levels).distances, np.array(scatter)))
            fidelity = self._fidelity(tree, projection, _PROBE * scatter)
        return Closeness(scatter / fidelity, room) if fidelity > _LEAST_FIDELITY and 0 < room < math.inf else None

    def _fidelity(self, tree: Node, projection: Projection, step: float) -> float:
        """The share of a step across the level set that shows in a row's distance.

        It is 1 for a true distance. A cube reports a third, and a square, or a curve that doubles back through the
        noise, has no other side.
        """
        ahead, behind = (
            self.rows.project(tree, projection.levels, self.rows.moved(projection.normals, way)).distances
            for way in (step, -step)
        )
        shares = np.clip(np.nan_to_num((ahead - behind) / (2 * step), nan=1.0), -1.0, 2.0)
        return min(float(shares.mean()), 1.0)
