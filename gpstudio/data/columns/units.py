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

from gpstudio.data.columns.unit_words import SYMBOLS, base_symbol, factors_of
from gpstudio.wording import quoted

PURE = "1"  # the unit of a plain number
LONGEST_UNIT = 100

_WORDS_FOR_PURE = {"1", "-", "–", "—", "none", "dimensionless", "unitless"}
# Pint takes these for plain numbers, or for what they seldom mean in a table.
_NOT_PINTS = {"count", "decibel", "point", "mil", "ton"}
_NAMES_TO_SHOW = {
    "meter": "metre",
    "liter": "litre",
    "metric ton": "tonne",
    "ppm": "part per million",
    "ppb": "part per billion",
}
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
    is_known: bool = field(default=True, compare=False)

    @property
    def dimension(self) -> tuple[tuple[str, float], ...]:
        return _measure(self.name)[0] if self.is_known else ((self.name, 1.0),)

    @property
    def factor(self) -> float:
        """To the base units."""
        return _measure(self.name)[1] if self.is_known else 1.0


Unit = Mapping[Symbol, float]  # the power of each word


@lru_cache(maxsize=4096)
def read_unit(text: str) -> Unit:
    """It never fails: what Pint does not know, or what cannot be taken apart, is a base unit of its own."""
    text = " ".join(text.split())
    if text.lower() in _WORDS_FOR_PURE:
        return {}
    if re.fullmatch(r"(?:[^\W\d]+\. ?)+", text):  # an abbreviation, such as a.u.
        return {_symbol(text[:-1]) if text[:-1] in SYMBOLS else _own(text): 1.0}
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


def full_name(text: str) -> str:
    """What a unit was understood as, in words. A word that is not known stands in quotes."""

    def in_words(symbol: Symbol, power: float) -> str:
        name = symbol.name.replace("_", " ") if symbol.is_known else quoted(symbol.text)
        for pints, ours in _NAMES_TO_SHOW.items() if symbol.is_known else ():
            name = name.replace(pints, ours)
        return name + {1.0: "", 2.0: " squared", 3.0: " cubed"}.get(power, f" to the power {power:.4g}")

    powers = read_unit(text).items()
    above = [in_words(symbol, power) for symbol, power in powers if power > 0]
    below = [f"per {in_words(symbol, -power)}" for symbol, power in powers if power < 0]
    return " ".join(above + below) or "plain number"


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
            raised = re.match(rf"\s*\^\s*\(?({_EXPONENT})", text[position:])
            tokens += _word(token["word"], token["suffix"] or "", float(raised[1]) if raised else 1, tokens)
        else:
            tokens.append(token["mark"])
    return tokens[::-1]


def _number(text: str) -> Symbol:
    if not float(text):
        raise ValueError
    return Symbol(text, text)


def _word(word: str, suffix: str, power: float, before: list[Symbol | float | str]) -> list[Symbol | float]:
    """m2 and m-3 are powers, and CO2 is a word. An unknown word and the one after it, as in bn $, are one phrase."""
    if factors := _run_together(word, float(suffix) if suffix else power, before):
        return [*map(_symbol, factors), *([float(suffix)] if suffix else [])]
    joined = re.fullmatch(r"(\D+)([23])(\D+)", word)  # as in W/m2K
    if joined and joined[1].islower() and joined[1] in SYMBOLS and joined[3] in SYMBOLS:
        return [_symbol(joined[1]), float(joined[2]), *_word(joined[3], suffix, power, [])]
    symbol = _symbol(word)
    if suffix and not symbol.is_known and not suffix.startswith("-"):
        symbol, suffix = _own(word + suffix), ""
    if not suffix and before and isinstance(last := before[-1], Symbol) and not last.is_known:
        symbol = _own(f"{last.text} {symbol.text}")
        before.pop()
    return [symbol, float(suffix)] if suffix else [symbol]


def _run_together(word: str, power: float, before: list[Symbol | float | str]) -> list[str]:
    """In ms-1, kg ms-2 and W/mK the m is a metre. In mV ms-1 and V/mK it is a prefix."""
    others = {base_symbol(token.text) for token in before if isinstance(token, Symbol)}
    if (word == "ms" and power < 0 and others <= {"g"}) or (word == "mK" and "W" in others):
        return list(word)
    return factors_of(word, power)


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
    return Symbol(text, text, is_known=False)


@lru_cache(maxsize=4096)
def _symbol(word: str) -> Symbol:
    name = SYMBOLS.get(word) or _spelled_out(word)
    return Symbol(name, word.replace("\u03bc", "\u00b5")) if name else _own(word)


def _spelled_out(word: str) -> str | None:
    """Pint's name for a word such as miles or Volt. It is not asked about abbreviations."""
    if not word.isidentifier() or len(word) < 3 or (word := word.lower()).removesuffix("s") in _NOT_PINTS:
        return None
    with _asking_pint:
        import pint

        try:
            name: str = _registry().get_name(word)
            factor = _registry().get_root_units(name)[0]
        except (pint.PintError, ValueError, AttributeError):
            return None
    is_whole_word = word in ("feet", "tonne", "tonnes") or (word[:3] in name.lower() and len(word) >= min(len(name), 4))
    return name if factor and factor > 0 and is_whole_word else None


@cache
def _measure(name: str) -> tuple[tuple[tuple[str, float], ...], float]:
    """The dimension of a known word or of a number, and its factor to the base units."""
    if name[0].isdigit():
        return (), float(name)
    with _asking_pint:
        registry = _registry()
        name = registry.get_name(name)
        # In a product, a temperature can only be a difference.
        units = registry.UnitsContainer({f"delta_{name}" if f"delta_{name}" in registry else name: 1})
        factor, dimension = registry.get_root_units(units)[0], registry.get_dimensionality(units)
    return tuple((base, float(power)) for base, power in dimension.items()), float(factor)


@cache
def _registry() -> Any:
    import pint

    registry: Any = pint.UnitRegistry()
    registry.define("ppb = 1e-9")
    return registry
