"""Keeping finished formulas to the shape constraints: each is proven, after a constrained refit if it needs one."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property, lru_cache
from typing import NamedTuple

import numpy as np

from gpstudio.analysis.behaviour import place_text
from gpstudio.analysis.model import Model
from gpstudio.analysis.proof import Doubt, Prover
from gpstudio.errors import InputError
from gpstudio.expression.tree import Node, free_constants, with_free_constants
from gpstudio.fitting.formulations import formulate
from gpstudio.fitting.objective import Objective
from gpstudio.fitting.shape_fit import fit_within_shapes
from gpstudio.fitting.shape_probes import ShapeProbes
from gpstudio.model_selection.scoring import score
from gpstudio.search.constraints.settings import Constraints
from gpstudio.task.dataset import Dataset
from gpstudio.task.demands import Demand, Demands, demands_on
from gpstudio.wording import quoted

# In a demand's units: how much room each further refit is asked to leave where the proof failed.
_MARGINS = (1e-6, 1e-5, 1e-4, 1e-4, 1e-3, 1e-3, 1e-2, 1e-2)
_FURTHER_STARTS = 24
_ROOM_FOR_A_PROOF = 1e-3
_NEAR_MISS = 0.1  # in a demand's units
_DENSITY = 4  # of the probes, beside the breeder's


class Breach(NamedTuple):
    demand: Demand | None  # None is the one that a model be finite
    doubt: Doubt


class ShapeKeeper:
    def __init__(self, demands: Demands, dataset: Dataset) -> None:
        self.demands, self._dataset = demands, dataset
        self.breach = lru_cache(1024)(self._breach)

    @cached_property
    def probes(self) -> ShapeProbes:
        return ShapeProbes.of(self.demands, self._dataset, _DENSITY)

    def _breach(self, tree: Node) -> Breach | None:
        """None if the formula is proven to meet every demand."""
        prover, each = Prover(tree), self.demands.each
        for box in (self.demands.box, *(one.box for one in each if one.is_point)):
            if doubt := prover.doubt_of_finiteness(box):
                return Breach(None, doubt)
        return next((Breach(one, doubt) for one in each if (doubt := prover.doubt_of(one))), None)

    def violation(self, tree: Node) -> str | None:
        """A sentence on what the formula is not proven to keep."""
        if (breach := self.breach(tree)) is None:
            return None
        demand, (place, shortfall) = breach
        where = f" near {place_text(place, self.demands.box)}" if place else ""
        if demand is None:
            return f"It may be undefined or infinite{where}."
        shape = quoted(demand.shape.text)
        if shortfall:
            return f"It breaks {shape}{'' if demand.is_point else where}."
        return f"It cannot be proven to keep {shape}{where}."

    def kept(self, tree: Node, objective: Objective, other_start: Node | None = None) -> Node | None:
        """The tree itself if it is proven, or else the closest fit of its form that is. None if none was found."""
        if not (self.probes.rule_out(tree) or self.breach(tree)):
            return tree
        fits = (self._refitted(start, objective) for start in dict.fromkeys((tree, other_start or tree)))
        return next(filter(None, fits), None)

    def probed(self, tree: Node, objective: Objective) -> Node | None:
        """The tree, or else a fit of its form, if the probes find no fault in it."""
        return fit_within_shapes(tree, objective, self.probes) if self.probes.rule_out(tree) else tree

    def may_be_kept(self, tree: Node, objective: Objective) -> bool:
        """Whether `kept` is likely to succeed, from its first refit alone."""
        fit = self.probed(tree, objective)
        if fit is None or (breach := self.breach(fit)) is None:
            return fit is not None
        # A fit that was held to the probes is likely to miss by a little between them.
        return breach.demand is not None and 0 < breach.doubt.shortfall < _NEAR_MISS * breach.demand.unit

    def kept_from_afar(self, tree: Node, objective: Objective) -> Node | None:
        """For a form that the user gave. No step of a fit crosses a pole, so it starts from other places too."""
        if not self.breach(tree):
            return tree
        starts = (tree, *_scattered_starts(tree))
        fits = [fit for start in starts if (fit := fit_within_shapes(start, objective, self.probes))]
        errors = [objective.error(fit) for fit in fits]
        # The constants keep their meaning unless others are clearly better.
        ranked = sorted(range(len(fits)), key=lambda place: max(errors[place], 1.001 * min(errors)))
        return next(filter(None, (self.kept(fits[place], objective) for place in ranked[:3])), None)

    def _refitted(self, tree: Node, objective: Objective) -> Node | None:
        """An exchange method: wherever the proof of a fit fails, the next fit is checked too."""
        probes, was_given_room = self.probes, not self.probes.rule_out(tree)  # room only helps a fit that is held back
        for margin in _MARGINS if free_constants(tree) else ():
            if (fit := fit_within_shapes(tree, objective, probes)) is None:
                break
            if (breach := self.breach(tree := fit)) is None:
                return tree
            demand, (place, shortfall) = breach
            if demand is None or (was_given_room and not shortfall):
                break
            was_given_room = not shortfall
            probes = probes.with_place(demand, place, tree, shortfall, margin if shortfall else _ROOM_FOR_A_PROOF)
        return None


def keeper_of(dataset: Dataset, constraints: Constraints) -> ShapeKeeper | None:
    if not constraints.has_shapes:
        return None
    return ShapeKeeper(demands_on(dataset, constraints.shapes, constraints.ranges), dataset)


def held_to_shapes(model: Model, dataset: Dataset, constraints: Constraints) -> Model:
    """A model that the user typed, edited or refitted, with constants that keep the shapes. Raises InputError."""
    keeper = keeper_of(dataset, constraints)
    if not (keeper and (violation := keeper.violation(model.tree))):
        return model
    objective = formulate(dataset).objective_on(model.fitted_on_all_rows).under(model.noise)
    if (tree := keeper.kept_from_afar(model.tree, objective)) is None:
        raise InputError(f"No constants were found with which this model keeps the shape constraints. {violation}")
    return replace(score(tree, dataset, model.fitted_on_all_rows), noise=model.noise, name=model.name)


def _scattered_starts(tree: Node) -> Iterator[Node]:
    rng, values = np.random.default_rng(0), np.array([one.value for one in free_constants(tree)])
    for _ in range(_FURTHER_STARTS if len(values) else 0):
        factors = rng.choice([1, 1, -1], len(values)) * np.exp(rng.normal(0, 1, len(values)))
        yield with_free_constants(tree, (values * factors).tolist())
