"""Formulas to breed from that are worked out from the data. The workers do that, beside a generation's batches."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import Any

from gpstudio.expression.tree import Node
from gpstudio.fitting.problem import Problem
from gpstudio.search.method import Method
from gpstudio.search.settings import SearchSettings
from gpstudio.search.wave_hints import are_hints_due, wave_hints

HintBatch = Callable[[], list[Node]]


def hint_batches(generation: int, problem: Problem, method: Method, settings: SearchSettings) -> list[HintBatch]:
    """Like any batch, each is seeded and can be pickled. What they return is suggested for the next generation."""
    if not are_hints_due(generation):
        return []
    return [partial(_listed, wave_hints, problem.sample, method.best_tree(), settings.functions)]


def _listed(hints: Callable[..., Iterable[Node]], *arguments: Any) -> list[Node]:
    return list(hints(*arguments))
