"""The unit that a label states, and what it means beside that label."""

import re

from gpstudio.data.columns.unit_words import base_symbol, first_symbol

_IN_BRACKETS = r"\((?P<unit>(?:[^()]|\([^()]+\))+)\)"
_SET_APART = [
    re.compile(rf"(?P<name>.*?\S){unit}")
    for unit in (rf"\s+{_IN_BRACKETS}", r"\s*\[(?P<unit>[^][]+)\]", r"\s+/\s+(?P<unit>\S+)")
]
# Without a space it may as well be a function or a ratio, as log(x) and price/earnings are.
_CALL = re.compile(rf"(?P<name>.*?\S){_IN_BRACKETS}")
_RATIO = re.compile(r"(?P<name>(?:[^/()]|\([^()]*\))+|d\w+/d\w+)/(?:\((?P<inner>[^()]+)\)|(?P<unit>[^\s/]+|\w*m/\S+))")
_NUMBER_OR_YEAR = re.compile(r"\d+|[A-Za-z]+\d{4}")
_FUNCTION = re.compile(
    r"(?i)(?:.*[^a-z])?(?:log\d*|ln|lg|exp|(?:arc|a)?(?:sin|cos|tan)h?|sqrt|abs|re|im|arg|min|max|mean|sum|sd|std|var)"
)
# Things that are counted or paid for each of something, and ratios of elements.
_TRUE_RATIO = re.compile(
    r"(?i:.*(?:[a-z]{2}[^siu\W]s|price|cost|wage|[$€£¥]))/.*|(?!T./K)[A-Z][a-z]/(?:[HNCSTK]|Mg|Ga)"
)
_SPELLED_OUT = re.compile(
    r"(?i)(?:second|minute|hour|day|year|volt|amp|watt|ohm|degree|met(?:er|re)|count)s?|dB|a\.u\."
)
# The units that textbooks give to each letter, which tell T/K and I(A) from P/V, x/L and V(t).
_UNITS_OF_LETTERS = {
    letter: units.split()
    for letters, units in {
        "t": "s h d", "T": "K C F s", "UV": "V L l", "E": "V J eV", "Ii": "A", "F": "N", "xyzdDhHlLrsλ": "m",
        "mM": "g", "P": "W Pa bar", "W": "J", "Q": "J C", "q": "C", "B": "T", "R": "Ω ohm Ohm m",
        "C": "F M", "c": "M", "va": "m", "A": "m",
    }.items()
    for letter in letters
}  # fmt: skip
_TEMPERATURE = r"(?i:.*(?:temp|therm|dew).*)|.*[ _]T|[Δd]?(?:T(?![a-z]{4})\w*(?: .*)?|t|θ|ϑ|SST)"
_SIGNAL = r"(?i:.*(?:abs|intens|signal|fluor|lumin|amplitude|response|count|uv).*)|(?:A|OD|I|F) ?\d*"
# For a symbol with several meanings: the names that settle it, and last what it means beside any other.
_MEANINGS = {
    "C": {_TEMPERATURE: "°C", r"(?i:.*(?:charge|capacity).*|[Δd]?q\w?)": "C", ".*": ""},
    "F": {_TEMPERATURE: "°F", r"(?i:.*capac.*)|C\w?": "F", ".*": ""},
    "AU": {_SIGNAL: "a.u."},
    "au": {_SIGNAL: "a.u."},
    "g": {r"(?i:.*acc(?:el.*|[ _]?[xyz])?|a[ _]?[xyz])": "g0"},
    "mb": {r"(?i:.*press.*|p|slp)": "mbar"},
    "ms-1": {r"(?i:.*(?:rate|freq|decay).*)|k(?:[ _\d].*|on|off|obs|cat)?": "1/ms"},
} | {point: {r"(?i:lat|lon).*": "°"} for point in "NESW"}


def split_unit(label: str) -> tuple[str, str]:
    """`speed (m/s)`, `speed [m/s]`, `speed / m/s`, `speed(m/s)` and `speed/(m/s)` are all ("speed", "m/s")."""
    if len(label) >= 200:
        return label, ""
    if (match := _RATIO.fullmatch(label)) and not _TRUE_RATIO.fullmatch(label):
        name, unit = match["name"].strip(), match["inner"] or match["unit"]
        # In km/h and in dose mg/kg, the slash is part of a unit.
        is_within_unit = len(name) > 1 and first_symbol(last := re.split("[ _]", name)[-1]) and not last.isupper()
        if _suits(unit, name) and not is_within_unit:
            return name, unit
    for pattern in _SET_APART:
        if (match := pattern.fullmatch(label)) and not _NUMBER_OR_YEAR.fullmatch(match["unit"].strip()):
            return match["name"], match["unit"].strip()
    if (match := _CALL.fullmatch(label)) and not _FUNCTION.fullmatch(name := match["name"]):
        unit = match["unit"].strip()
        if not name.endswith(("/", "*")) and (_suits(unit, name) or _SPELLED_OUT.fullmatch(unit)):
            return name, unit
    return label, ""


def meant_unit(label: str, unit: str) -> str:
    """The unit, spelled so that it has one meaning. It is empty if the label does not settle which."""
    name = split_unit(label)[0][:80]
    meanings = _MEANINGS.get(re.sub(r"\^?[-−⁻][1¹]", "-1", unit), {})
    return next((meaning for names, meaning in meanings.items() if re.fullmatch(names, name)), unit)


def _suits(unit: str, name: str) -> bool:
    """Whether a text that is joined to a name is its unit."""
    if (first := first_symbol(unit)) is None or re.fullmatch(r"[tacuyP]|[A-Z]\d", unit):  # as in flow(t) and OD(A1)
        return False
    may_be_a_formula = len(name) == 1 and (len(unit) == 1 or name in "mgJNWC") and first[0] not in "%°"
    return not may_be_a_formula or base_symbol(first) in _UNITS_OF_LETTERS.get(name, ())
