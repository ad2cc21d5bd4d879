"""What `auto` does for an equation in one unknown number: there is no form to evolve, so it is one sweep."""

from collections.abc import Sequence
from functools import cached_property

from gpstudio.arrays import BoolArray
from gpstudio.expression.equations import ReadEquation
from gpstudio.expression.tree import Node
from gpstudio.problem.roots import find_roots
from gpstudio.search.method import Batch, Method, Report
from gpstudio.search.state import RunState


class RootMethod(Method):
    def __init__(self, equation: ReadEquation) -> None:
        self._equation = equation

    @cached_property
    def _roots(self) -> list[Node]:
        return find_roots(
            self._equation.residual, self._equation.unknown, *self._equation.domain[self._equation.unknown]
        )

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

    def suggest(self, tree: Node) -> None:
        """The sweep already covers every number."""

    def state(self) -> RunState:
        return RunState({}, {})

    def restore(self, state: RunState) -> None:
        """The sweep is simply made again."""
