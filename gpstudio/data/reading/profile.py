"""What the rows of data in a file look like, to tell other rows from them."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from gpstudio.data.reading.spelling import Look, look

Row = list[str]
COMMENT = r"(?:#+|%+|//|!)"
COMMENT_MARK = re.compile(rf"{COMMENT}\s*")
_PLAIN_COMMENT = re.compile(rf"{COMMENT}(?:\s|$)")
_VALUES = (Look.VALUE, Look.QUANTITY)


@dataclass(frozen=True)
class Profile:
    """What a typical row of data looks like."""

    width: int
    value_columns: dict[int, Look]  # the columns of numbers or dates, by position
    first_column: int  # the first that holds anything

    @classmethod
    def of(cls, rows: Sequence[Row]) -> "Profile":
        looks = [list(map(look, row)) for row in rows if any(row) and not _PLAIN_COMMENT.match(row[0])]
        typical = _of_usual_width(looks)
        if not typical:
            widths = Counter(len(row) for row in looks if len(row) > 1)
            return cls(max(widths, key=widths.__getitem__, default=1), {}, 0)
        width = len(typical[0])
        # A row has as many votes as it has values, so that a few rows of data outweigh as many of statistics.
        columns: list[Counter[Look]] = [Counter() for _ in range(width)]
        for row in typical:
            votes = _value_count(row)
            for column, cell in zip(columns, row, strict=True):
                column[cell] += votes
        value_columns = {
            position: max(_VALUES, key=column.__getitem__)
            for position, column in enumerate(columns)
            if column[Look.VALUE] + column[Look.QUANTITY] > column[Look.TEXT]
        }
        filled = (position for position, column in enumerate(columns) if column[Look.EMPTY] < column.total())
        return cls(width, value_columns, next(filled, 0))

    def count(self, row: Row) -> tuple[int, int]:
        """Among the value columns, how many cells hold values and how many hold something else."""
        values = others = 0
        for position, usual in self.value_columns.items():
            seen = look(row[position]) if position < len(row) else Look.EMPTY
            values += seen in (Look.VALUE, usual)
            others += seen in (Look.TEXT, Look.QUANTITY) and seen is not usual
        return values, others

    def is_clean(self, row: Row) -> bool:
        values, others = self.count(row)
        return values > 0 and not others and not self.is_comment(row)

    def is_comment(self, row: Row) -> bool:
        if not row or look(row[0]) is Look.MISSING:
            return False
        return bool((COMMENT_MARK if 0 in self.value_columns else _PLAIN_COMMENT).match(row[0]))

    def could_be_labels(self, row: Row) -> bool:
        values, others = self.count(row)
        filled = sum(map(bool, row))
        lone_title = filled == 1 and self.width - self.first_column > 1 and any(row[: self.first_column + 1])
        return others > values and not lone_title and 2 * filled >= len(self.value_columns)


def _value_count(row: list[Look]) -> int:
    return sum(map(row.count, _VALUES))


def _of_usual_width(rows: list[list[Look]]) -> list[list[Look]]:
    """The rows of one width that most likely are the data."""
    rows = [row for row in rows if _value_count(row)]
    widths: Counter[int] = Counter()
    for row in rows:
        widths[len(row)] += min(_value_count(row), 2) ** 6  # a lone value, as on a row never measured, says little
    width = max(widths, key=lambda width: (widths[width], width), default=0)
    return [row for row in rows if len(row) == width]
