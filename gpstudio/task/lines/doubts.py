"""Names in a target line that look like slips, and how to put them right."""

import difflib
from dataclasses import dataclass

from gpstudio.expression.parser import FormulaError
from gpstudio.expression.target_line import typed_names


@dataclass(frozen=True)
class Doubt:
    """A name that may be a slip. It first stands at `position` in the line."""

    name: str
    position: int
    suggestion: str
    message: str
    is_called: bool = False

    def places(self, line: str) -> list[slice]:
        return [one.place for one in typed_names(line) if (one.name, one.is_called) == (self.name, self.is_called)]

    def corrected(self, line: str) -> str:
        for place in reversed(self.places(line)):
            line = line[: place.start] + self.suggestion + line[place.stop :]
        return line


class Slip(FormulaError):
    """An error for which a correction can be offered."""

    def __init__(self, doubt: Doubt) -> None:
        super().__init__(doubt.message, doubt.position)
        self.doubt = doubt


def resembled(name: str, candidates: dict[str, str]) -> str | None:
    """What the name may be a slip for. Short names all resemble each other, so for them only letter case counts."""
    folded = {text.casefold(): meant for text, meant in candidates.items()}
    if name.casefold() in folded:
        return folded[name.casefold()]
    long_ones = (text for text in folded if len(text) > 2 < len(name))
    swapped = (text for text in folded if sorted(text) == sorted(name.casefold()) and len(name) > 2)
    partly = (text for text in folded if len(name) > 2 and f"_{name.casefold()}_" in f"_{text}_")
    close = difflib.get_close_matches(name.casefold(), long_ones, 1, 0.75) or [*swapped, *partly]
    return folded[close[0]] if close else None
