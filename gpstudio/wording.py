"""Small turns of phrase that messages share."""

import math
from collections.abc import Callable, Sequence


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], most: int = 5) -> str:
    """`a, b and c`, or `a, b and 7 more`."""
    shown = [*items[:most], f"{len(items) - most:,} more"] if len(items) > most else list(items)
    return " and ".join(filter(None, (", ".join(shown[:-1]), *shown[-1:])))


def quoted(text: str, longest: int = 40) -> str:
    return f"“{text if len(text) <= longest else text[: longest - 1] + '…'}”"


def percentage(share: float) -> str:
    """In whole points. A share short of all, or of nothing, is never rounded to either."""
    return "<1%" if 0 < share < 0.005 else ">99%" if 0.995 <= share < 1 else f"{share:.0%}"


def interval_text(interval: tuple[float, float], number: Callable[[float], str]) -> str:
    low, high = interval
    if math.isinf(low) or math.isinf(high):
        return f"{number(low)} or more" if low > -math.inf else f"{number(high)} or less" if high < math.inf else "any"
    return f"{number(low)} to {number(high)}"
