"""Shape constraints and their ranges, as they are typed."""

import math
import re
from dataclasses import dataclass

from gpstudio.errors import InputError
from gpstudio.wording import quoted

# For each word, the order of the derivative that it is about, and that derivative's sign.
TRENDS = {"increasing": (1, 1), "decreasing": (1, -1), "convex": (2, 1), "concave": (2, -1)}
FINITE = "finite"
_LONGEST_TEXT = 1000
_LARGEST_NUMBER = 1e150

_NUMBER = r"[-+]?(?:[0-9]+(?:\.[0-9]+)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?"
_NAME = r"[^<>=]*[^<>=\s]"
_TREND = re.compile(rf"(?:({_NAME}?) (?:is )?)??({'|'.join(TRENDS)}) in ({_NAME})", re.IGNORECASE)
_BETWEEN = re.compile(rf"({_NUMBER}) ?(<=?) ?({_NAME}) ?(<=?) ?({_NUMBER})")
_BOUND = re.compile(rf"({_NAME}) ?([<>]=?) ?({_NUMBER})")
_POINT = re.compile(rf"({_NAME}) ?= ?({_NUMBER}) at (.+)")
_COORDINATE = re.compile(rf" ?({_NAME}) ?= ?({_NUMBER}) ?")
_RANGE = re.compile(rf"({_NAME}) ?= ?({_NUMBER}) ?\.\. ?({_NUMBER})")


@dataclass(frozen=True)
class Shape:
    """Limits on a model's value, or on one of its derivatives. Columns go by the names that were typed."""

    text: str
    target: str = ""  # it need not be named
    order: int = 0
    input: str = ""  # along which the derivative is taken
    low: float = -math.inf
    high: float = math.inf
    at: tuple[tuple[str, float], ...] = ()  # for a point; an input that it leaves out may have any value


def plainly_spelled(text: str) -> str:
    if len(text) > _LONGEST_TEXT:
        raise InputError(f"A shape or a range can have at most {_LONGEST_TEXT:,} characters.")
    return " ".join(text.replace("≥", ">=").replace("≤", "<=").replace("−", "-").split())


def read_shape(text: str) -> Shape:
    text = plainly_spelled(text)
    if text.lower() == FINITE:
        return Shape(text)
    if trend := _TREND.fullmatch(text):
        order, sign = TRENDS[trend[2].lower()]
        return Shape(text, trend[1] or "", order, trend[3], *((0.0, math.inf) if sign > 0 else (-math.inf, 0.0)))
    if between := _BETWEEN.fullmatch(text):
        low, high = _limit(between[1], between[2], math.inf), _limit(between[5], between[4], -math.inf)
        return Shape(text, between[3], low=low, high=high)
    if bound := _BOUND.fullmatch(text):
        if bound[2].startswith(">"):
            return Shape(text, bound[1], low=_limit(bound[3], bound[2], math.inf))
        return Shape(text, bound[1], high=_limit(bound[3], bound[2], -math.inf))
    if point := _POINT.fullmatch(text):
        coordinates = [_COORDINATE.fullmatch(part) for part in re.split(r"(?<=[0-9]) ?(?:,| and )", point[3])]
        if all(coordinates):
            value, at = _number(point[2]), tuple((one[1], _number(one[2])) for one in coordinates if one)
            return Shape(text, point[1], low=value, high=value, at=at)
    raise InputError(
        f"{quoted(text)} is not a shape. Write one as “increasing in x” (or decreasing, convex or concave), "
        "“y >= 0”, “0 <= y <= 1”, “y = 1 at x = 0” or “finite”."
    )


def read_range(text: str) -> tuple[str, tuple[float, float]]:
    """An input's name, and its least and greatest value."""
    if not (found := _RANGE.fullmatch(plainly_spelled(text))):
        raise InputError(f"Write a range as “x = 0..30”, with a number at each end, not as {quoted(text)}.")
    low, high = _number(found[2]), _number(found[3])
    if low >= high:
        raise InputError(f"The range {quoted(text)} must run from a lower number to a higher one.")
    return found[1], (low, high)


def _number(text: str) -> float:
    if abs(float(text)) > _LARGEST_NUMBER:
        raise InputError(f"{quoted(text)} is too large for a shape or a range. The limit is {_LARGEST_NUMBER:g}.")
    return float(text)


def _limit(number: str, comparison: str, inwards: float) -> float:
    return _number(number) if comparison.endswith("=") else math.nextafter(_number(number), inwards)
