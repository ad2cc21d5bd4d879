"""What `auto` does for an equation in one unknown number: there is no form to evolve, so it is one sweep."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

from gpstudio.analysis.model import Model
from gpstudio.arrays import BoolArray
from gpstudio.expression.tree import Node
from gpstudio.fitting.roots import roots_of
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.state import RunState
from gpstudio.task.goals import Equation

_DIGITS_SHOWN = 15


class RootMethod(Method):
    def __init__(self, equation: Equation) -> None:
        self._equation = equation

    @cached_property
    def _roots(self) -> list[Node]:
        return roots_of(self._equation)

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        return [self.finalists]

    def absorb(self, generation: int, results: Sequence[list[Node]]) -> Report:
        return Report(len(self._roots), float("inf"), float("inf"))

    def is_finished(self, generation: int) -> bool:
        return generation > 0

    def best_tree(self) -> Node | None:
        return None

    def finalists(self) -> Sequence[Node]:
        return self._roots

    def annotated(self, model: Model) -> Model:
        return replace(model, digits=_DIGITS_SHOWN)

    def suggest(self, tree: Node) -> None:
        """The sweep already covers every number."""

    def state(self) -> RunState:
        return RunState({}, {})

    def restore(self, state: RunState) -> None:
        """The sweep is simply made again."""
