"""Units as people write them. The text is taken apart here, and Pint is asked only about single words.

Pint's own parser does arithmetic, so it would work on 9**9**9**9 for ever.
"""

import math
import re
import threading
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from typing import Any, TypeVar

PURE = "1"  # the unit of a plain number
LONGEST_UNIT = 100

_WORDS_FOR_PURE = {"1", "-", "–", "—", "none", "dimensionless", "unitless"}
# Pint takes these for plain numbers, or for what they seldom mean in a table: picohenry, parsec and pint.
_NOT_PINTS = {"count", "counts", "dB", "dBm", "dBW", "dBu", "decibel", "decibels", "pH", "pc", "pcs", "pt", "pts"}
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")
_EXPONENT = r"[-+]?\d{1,2}(?:\.\d{1,6})?"
_TOKEN = re.compile(
    rf"\s*(?:(?P<power>\^\s*(?:{_EXPONENT}|\({_EXPONENT}(?:/[1-9])?\)))(?!\d)"
    r"|(?P<mark>[*/()·])"
    r"|(?P<number>\d{1,15}(?:\.\d{1,15})?(?:[eE][-+]?\d{1,2})?)(?!\d)"
    r"|(?P<word>[^\s\d^*/()·+-](?:[^\s^*/()·+-]*[^\s\d^*/()·+-])?)(?P<suffix>-?\d{1,2}(?!\d))?)"
)
Key = TypeVar("Key")
_asking_pint = threading.Lock()


@dataclass(frozen=True)
class Symbol:
    """One word of a unit. Spellings of one unit, such as s and sec, are equal."""

    name: str
    text: str = field(compare=False)
    dimension: tuple[tuple[str, float], ...] = field(compare=False)
    factor: float = field(default=1.0, compare=False)  # to the base units
    is_known: bool = field(default=True, compare=False)


Unit = Mapping[Symbol, float]  # the power of each word


@lru_cache(maxsize=4096)
def read_unit(text: str) -> Unit:
    """It never fails: what Pint does not know, or what cannot be taken apart, is a base unit of its own."""
    text = " ".join(text.split())
    if text.lower() in _WORDS_FOR_PURE:
        return {}
    try:
        tokens = _tokens(text)
        unit = _quotient(tokens)
    except ValueError:
        return {_own(text): 1.0}
    return {_own(text): 1.0} if tokens else unit


def dimension_of(unit: Unit) -> dict[str, float]:
    """The powers of base dimensions, such as [length]."""
    return _total((base, power * own) for symbol, power in unit.items() for base, own in symbol.dimension)


def format_unit(powers: Iterable[tuple[Symbol, float]]) -> str:
    """Their product, such as kg·m²/(s·K)."""
    unit = _total(powers)
    if not dimension_of(unit) and abs(sum(power * math.log(symbol.factor) for symbol, power in unit.items())) < 1e-9:
        return PURE  # as N·s²/(kg·m) is

    def power_of(symbol: Symbol) -> str:
        power = f"{abs(unit[symbol]):.4g}"
        is_phrase = not symbol.is_known and re.search(r"[ */^()]", symbol.text) and unit != {symbol: 1}
        text = f"({symbol.text})" if is_phrase else symbol.text
        return text + ("" if power == "1" else power.translate(_RAISED) if power.isdigit() else f"^{power}")

    above, below = ([power_of(symbol) for symbol in unit if unit[symbol] * side > 0] for side in (1, -1))
    divisor = f"/({'·'.join(below)})" if below[1:] else f"/{below[0]}" if below else ""
    return ("·".join(above) or PURE) + divisor


def _total(powers: Iterable[tuple[Key, float]]) -> dict[Key, float]:
    total: dict[Key, float] = defaultdict(float)
    for key, power in powers:
        total[key] += power
    return {key: round(power, 9) for key, power in total.items() if abs(power) > 1e-7}


def _tokens(text: str) -> list[Symbol | float | str]:
    """Words, exponents and marks, last first."""
    if len(text) > LONGEST_UNIT:
        raise ValueError
    text = re.sub(r"[⁻⁺]?[⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^\g<0>", text.replace("º", "°"))
    text = unicodedata.normalize("NFKC", text).replace("−", "-").replace("**", "^").replace("⁄", "/")
    text = re.sub(r"(?:°|\bdeg(?:rees?)?\b) ?([CF])\b", r"°\1", re.sub(r"\bper\b", "/", text))
    text = re.sub(r"[⋅∙×]|(?<=[^\W\d])\.(?=[^\W\d])|(?<=\d)\.(?=[^\W\d])", "·", text).strip()
    tokens: list[Symbol | float | str] = []
    position = 0
    while position < len(text):
        if not (token := _TOKEN.match(text, position)):
            raise ValueError
        position = token.end()
        if token["power"]:
            numerator, _, denominator = token["power"].strip("^() ").partition("/")
            tokens.append(float(numerator) / float(denominator or 1))
        elif token["number"]:
            tokens.append(_number(token["number"]))
        elif token["word"]:
            tokens += _word(token["word"], token["suffix"] or "", tokens)
        else:
            tokens.append(token["mark"])
    return tokens[::-1]


def _number(text: str) -> Symbol:
    if not float(text):
        raise ValueError
    return Symbol(text, text, (), float(text))


def _word(word: str, suffix: str, before: list[Symbol | float | str]) -> list[Symbol | float]:
    """m2 and m-3 are powers, and CO2 is a word. An unknown word and the one after it, as in bn $, are one phrase."""
    symbol = _symbol(word)
    joined = None if symbol.is_known else re.fullmatch(r"(\D+)([23])(\D+)", word)  # as in W/m2K
    if joined and joined[1].islower() and _symbol(joined[1]).is_known and _symbol(joined[3]).is_known:
        return [_symbol(joined[1]), float(joined[2]), *_word(joined[3], suffix, [])]
    if suffix and not symbol.is_known and not suffix.startswith("-"):
        symbol, suffix = _own(word + suffix), ""
    if not suffix and before and isinstance(last := before[-1], Symbol) and not last.is_known:
        symbol = _own(f"{last.text} {symbol.text}")
        before.pop()
    return [symbol, float(suffix)] if suffix else [symbol]


def _quotient(tokens: list[Symbol | float | str]) -> Unit:
    """A blank or a dot binds tighter than a slash, as in J/kg K."""
    powers: list[tuple[Symbol, float]] = []
    side = 1
    while tokens and tokens[-1] != ")":
        token = tokens.pop()
        if token in ("*", "/", "·"):
            side = side if token == "·" else 1 if token == "*" else -1
            token = _next(tokens)
        if token == "(":
            factor = _quotient(tokens)
            _next(tokens)
        elif isinstance(token, Symbol):
            factor = {} if token.name == PURE else {token: 1.0}
        else:
            raise ValueError
        exponent = tokens[-1] if tokens and isinstance(tokens[-1], float) else None
        if exponent is not None:
            tokens.pop()
        powers += [(symbol, side * power * (1 if exponent is None else exponent)) for symbol, power in factor.items()]
    return _total(powers)


def _next(tokens: list[Symbol | float | str]) -> Symbol | float | str:
    if not tokens:
        raise ValueError
    return tokens.pop()


def _own(text: str) -> Symbol:
    return Symbol(text, text, ((text, 1.0),), is_known=False)


@lru_cache(maxsize=4096)
def _symbol(word: str) -> Symbol:
    spelling = {"°C": "degC", "°F": "degF", "°": "degree", "%": "percent", "‰": "permille"}.get(word, word)
    if word in _NOT_PINTS or not spelling.isidentifier():
        return _own(word)
    with _asking_pint:
        import pint

        registry = _registry()
        try:
            name = registry.get_name(spelling)
            # In a product, a temperature can only be a difference.
            units = registry.UnitsContainer({f"delta_{name}" if f"delta_{name}" in registry else name: 1})
            factor, dimension = registry.get_root_units(units)[0], registry.get_dimensionality(units)
        except (pint.PintError, ValueError, AttributeError):
            return _own(word)
    if not (name and factor and factor > 0):
        return _own(word)
    return Symbol(
        name,
        word.replace("\u03bc", "\u00b5"),
        tuple((base, float(power)) for base, power in dimension.items()),
        float(factor),
    )


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()
