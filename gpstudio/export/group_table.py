"""A model's constants by group, as a table for a program to look each row's group up in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from gpstudio.expression.groups import fitted_groups, group_constants
from gpstudio.expression.tree import Node


@dataclass(frozen=True)
class GroupTable:
    parameter: str  # that takes the group's label
    names: tuple[str, ...]  # of the constants
    labels: tuple[str, ...]
    rows: tuple[tuple[float, ...], ...]  # one for each label, and last the typical values

    @classmethod
    def of(cls, tree: Node, parameter: str, names: Sequence[str]) -> "GroupTable":
        constants, groups = group_constants(tree), fitted_groups(tree)
        rows = [tuple(one.values[place] or 0.0 for one in constants) for place in groups.values()]
        return cls(parameter, tuple(names), tuple(groups), (*rows, tuple(one.value for one in constants)))

    def written_rows(self, separator: str = ", ", number: Callable[[float], str] = repr) -> list[str]:
        return [separator.join(map(number, row)) for row in self.rows]

    @property
    def notes(self) -> list[str]:
        """For where there is no program to look them up. repr() keeps each label on one line."""
        titles = (*map(repr, self.labels), "Any other group")
        rows = (f"{title}: {row}" for title, row in zip(titles, self.written_rows(), strict=True))
        return [f"For each {self.parameter}: {', '.join(self.names)}", *rows]


def group_notes(tree: Node) -> list[str]:
    """Under the names that the formula itself has."""
    names = [str(one.name) for one in group_constants(tree)]
    return GroupTable.of(tree, "group", names).notes if names else []
