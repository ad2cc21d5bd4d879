"""What a cell looks like it holds. The patterns suit both Python's regular expressions and those of Polars."""

import re
from enum import IntEnum, auto

from gpstudio.data.columns.unit_words import is_run_together

MISSING = (
    r"(?i:-+|[–—−?*]+|\.{1,3}|:|n\.?/?[ad]\.?|[-+]?nan|nat|null|none|nil|missing|<na>|\\n|[-+]?(?:inf|infinity|∞)"
    r"|#(?:n/a|nv|div/0!|value!|wert!|ref!|name\?|num!|null!|spill!|calc!)|err:\d+|-?1\.#(?:ind|inf|qnan)0*)"
)
CURRENCY = r"(?:(?:US|[ACR])?[$€£¥₹₩₽₺₪]|USD|EUR|GBP|CHF|JPY)"
DIGITS = r"(?:[0-9](?:[0-9.,'’ ]*[0-9])?\.?|[.,][0-9]+)(?:[eEdD][-+]?[0-9]+| ?[×x*·] ?10\^[-+]?[0-9]+)?"
UNIT = r"[a-zA-Zµμ°Ω℃Å][a-zA-Zµμ°Ω/²³·]{0,7}"
NUMBER = rf"\(?[-+]? ?(?:{CURRENCY} ?)?[-+(]?{DIGITS}\)?-? ?(?:%|‰|{CURRENCY})?\)?"
QUANTITY = rf"[-+]?{DIGITS} ?{UNIT}"

MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
MONTH = rf"(?:{'|'.join(MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?\.?"
CLOCK = r"[0-9]{1,4}:[0-9]{2}(?::[0-9]{2})?(?:[.,][0-9]+)?(?: ?[ap]m)?"
_YEAR, _SHORT = r"(?P<y>[0-9]{4})", r"(?P<y>[0-9]{4}|[0-9]{2})"
_DAY, _NAMED = r"(?P<d>[0-9]{1,2})", rf"(?P<m>{MONTH})"
# In the second shape, d and m change places when the month comes first. q is a quarter.
DATE_SHAPES = (
    rf"{_YEAR}[-/.](?P<m>[0-9]{{1,2}})[-/.]{_DAY}",
    rf"{_DAY}[-/.](?P<m>[0-9]{{1,2}})[-/.]{_SHORT}",
    rf"{_YEAR}[-/ :]?q(?P<q>[1-4])",
    rf"q(?P<q>[1-4])[-/ ]?{_YEAR}",
    rf"{_YEAR}(?:[-/]|-?m)(?P<m>0?[1-9]|1[0-2])",
    rf"(?P<m>0?[1-9]|1[0-2])[-/]{_YEAR}",
    rf"(?:[a-z]+, )?{_DAY}\.?[-/ ]?{_NAMED}[-/ ]?{_SHORT}",
    rf"(?:[a-z]+, )?{_NAMED} {_DAY},? {_YEAR}",
    rf"{_NAMED}[-/ ]{_SHORT}",
    rf"{_YEAR}[- ]{_NAMED}(?:[- ]{_DAY})?",
)
TIME_OF_DAY = rf"(?:(?:t|,? )(?P<clock>{CLOCK}) ?(?:z|utc|gmt|(?P<zone>[-+][0-9]{{2}}(?::?[0-9]{{2}})?))?)?"
DATE = re.sub(r"\?P<\w+>", "?:", rf"(?i:(?:{'|'.join(DATE_SHAPES)}){TIME_OF_DAY}|{CLOCK})")

# Signs that people and programs write in place of plain ones.
PLAIN_SIGNS = (
    {"−": "-", "–": "-", "\xa0": " ", "\u202f": " ", "\u2009": " ", "．": ".", "，": ",", "－": "-", "％": "%"}
    | {chr(0xFF10 + digit): str(digit) for digit in range(10)}
    | {"\u200b": "", "\ufeff": ""}
)
_PLAIN = str.maketrans(PLAIN_SIGNS)


class Look(IntEnum):
    EMPTY = auto()
    MISSING = auto()
    VALUE = auto()  # a number, date or time
    QUANTITY = auto()  # a number with a unit, or else a label such as 3rd
    TEXT = auto()


# A space inside a number only ever sets off three digits, and so does a mark that comes before the other mark.
_LOOKS = re.compile(
    rf"(?P<VALUE>{DATE}|(?!.*[0-9] +(?![0-9]{{3}}(?![0-9]))[0-9])(?!.*[.,] )"
    rf"(?!.*,(?![0-9]{{3}}\.)[0-9]*\.|.*\.(?![0-9]{{3}},)[0-9]*,){NUMBER})"
    rf"|(?P<MISSING>{MISSING})|(?P<QUANTITY>{QUANTITY})"
)
_PLAIN_NUMBER = re.compile(r"-?[0-9]+(?:[.,][0-9]+)?")
_LONGEST_VALUE = 80

_UNIT_WORD = (
    r"(?:[pnuµμmcdhkMG]?(?:m|s|g|A|K|V|W|J|N|Pa|Hz|L|l|mol|M|Wh|eV|bar|Ω|[oO]hm|F|T|S|C|rad)|%|‰|°[CFK]?|℃"
    r"|[dD]eg ?[CFK]?|h|hr|min|sec|d|yr|ft|in|mi|lb|oz|psi|atm|rpm|ppm|ppb|mph|dB|AU|a\.u\.|Å|[$€£¥]|USD|EUR|GBP"
    r"|(?i:(?:milli|centi|kilo)?(?:second|minute|hour|day|year|met(?:er|re)|gram|volt|amp|ampere|watt|joule|newton"
    r"|kelvin|celsius|pascal|degree|radian|lit(?:er|re)|count|bit|unit|dollar|knot|percent)s?"
    r"|sekunden|text|date|[ymd/-]{8,10}))"
    r"(?:\^?(?:-[1-9]|[2-9])|[²³])?"
)
_UNIT = re.compile(rf"[(\[].*[)\]]|[-#]|(?:1/)?{_UNIT_WORD}(?:[/*·. ]{_UNIT_WORD}){{0,4}}")


def look(cell: str) -> Look:
    if not cell:
        return Look.EMPTY
    if len(cell) > _LONGEST_VALUE:
        return Look.TEXT
    if _PLAIN_NUMBER.fullmatch(cell):
        return Look.VALUE
    match = _LOOKS.fullmatch(cell.translate(_PLAIN))
    return Look[match.lastgroup] if match and match.lastgroup else Look.TEXT


def holds_units(row: list[str], share: float = 0.5) -> bool:
    words = [cell for cell in row if look(cell) not in (Look.EMPTY, Look.VALUE) or cell.startswith("(")]
    return sum(
        len(cell) <= _LONGEST_VALUE and bool(_UNIT.fullmatch(cell) or is_run_together(cell)) for cell in words
    ) > share * len(words)
