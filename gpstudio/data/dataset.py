"""The numbers that a search and its views work on."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpstudio.arrays import BoolArray, FloatArray


@dataclass(frozen=True, eq=False)
class Dataset:
    """Finite numeric columns, in the table's row order, with their roles. Columns go by their identifiers."""

    target: str
    inputs: tuple[str, ...]
    columns: Mapping[str, FloatArray]  # the target and every input
    labels: Mapping[str, str]  # what the user calls each identifier
    held_out: BoolArray  # one flag a row

    @property
    def row_count(self) -> int:
        return len(self.held_out)
