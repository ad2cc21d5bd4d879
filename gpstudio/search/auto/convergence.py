"""Deciding that the law has been found.

A flexible formula can come as close to smooth data as one likes. What marks the law itself is a cliff in the Pareto
front: every simpler form is far worse, and no more complex one is better.
"""

import math
from dataclasses import dataclass

from gpstudio.fitting.problem import Problem
from gpstudio.search.auto.archive import Genomes

# Data that was rounded for saving leaves a loss below this.
_ROUNDING_LOSS = 1e-9
_SAME_FLOOR = 3.0
_EXACT_CLIFF = 1e11
_ROUNDED_CLIFF = 1e3
_RESOLVED_CLIFF = 10.0

# Candidates to spend on looking for a cheaper form.
_AFTER_EXACT_LAW = 6_000.0
_AFTER_ROUNDED_LAW = 30_000
_AFTER_EXACT_APPROXIMATION = 150_000


def final_loss(problem: Problem) -> float:
    """A fit has to be at least this close to end a search."""
    return max(0.0 if problem.framing.has_sites else _ROUNDING_LOSS, problem.exact_loss, problem.nearly_resolved_loss)


@dataclass
class Plateau:
    """The cheapest form that reaches the lowest loss, and how long it has held that place."""

    cost: int = 0
    loss: float = 1.0
    age: int = 0  # in candidates
    is_final: bool = False

    def update(self, champions: Genomes, problem: Problem, candidates: int) -> None:
        losses, costs = champions["loss"], champions["cost"]
        floor, exact_loss = float(losses.min()), problem.exact_loss
        if floor > final_loss(problem):
            return
        reached = floor if floor <= exact_loss else max(_SAME_FLOOR * floor, problem.resolved_loss)
        floor = max(floor, problem.resolved_loss / _SAME_FLOOR)
        cost = int(costs[losses <= reached].min())
        if cost != self.cost or floor < self.loss / _SAME_FLOOR:
            self.cost, self.loss, self.age = cost, floor, 0
        else:
            self.age += candidates
        cliff = losses[costs < cost].min(initial=1.0) / floor
        if floor <= exact_loss:
            patience = _AFTER_EXACT_LAW if cliff > _EXACT_CLIFF or cost < 30 else _AFTER_EXACT_APPROXIMATION
        elif floor <= problem.nearly_resolved_loss:
            patience = _AFTER_ROUNDED_LAW if cliff > _RESOLVED_CLIFF and cost < 50 else _AFTER_EXACT_APPROXIMATION
        else:
            patience = _AFTER_ROUNDED_LAW if cliff > _ROUNDED_CLIFF and cost < 50 else math.inf
        self.is_final = self.age >= patience
