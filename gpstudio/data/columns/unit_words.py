"""The symbols that scientists write for units, and Pint's names for them.

Pint itself gives nearly every short word some meaning, such as a yarn count for Nm and a picopint for ppt. It is also
slow to load, and reading a file must not wait for it.
"""

import re
from itertools import product


def _pairs(text: str) -> dict[str, str]:
    return {symbol: name for entry in text.split() for name, *symbols in [entry.split(":")] for symbol in symbols}


_PREFIXES = _pairs("femto:f pico:p nano:n micro:u:µ:μ milli:m centi:c kilo:k mega:M giga:G tera:T")
_TAKING_PREFIXES = _pairs(
    "meter:m second:s:sec gram:g ampere:A kelvin:K mole:mol volt:V watt:W joule:J newton:N pascal:Pa hertz:Hz "
    "liter:L:l molar:M watt_hour:Wh electron_volt:eV bar:bar ohm:Ω:ohm:Ohm farad:F tesla:T siemens:S coulomb:C "
    "henry:H radian:rad calorie:cal becquerel:Bq gray:Gy sievert:Sv curie:Ci dalton:Da torr:Torr:torr lux:lx year:yr"
)
_AS_THEY_ARE = _pairs(
    "percent:%:pct permille:‰ ppm:ppm:ppmv ppb:ppb:ppbv degree:°:deg degree_Celsius:°C:degC:oC "
    "degree_Fahrenheit:°F:degF kelvin:°K:degK second:secs:Sec minute:min:mins hour:h:hr:hrs day:d week:wk "
    "year:a:y:yrs kiloyear:ka megayear:Ma gigayear:Ga inch:in foot:ft yard:yd mile:mi nautical_mile:nmi angstrom:Å "
    "decimeter:dm astronomical_unit:AU:au light_year:ly kiloparsec:kpc megaparsec:Mpc gigaparsec:Gpc hectare:ha "
    "deciliter:dL:dl cubic_centimeter:cc gallon:gal kilogram:Kg:kgs kilometer:Km metric_ton:t megametric_ton:Mt "
    "gigametric_ton:Gt pound:lb:lbs ounce:oz unified_atomic_mass_unit:u:amu force_pound:lbf force_kilogram:kgf "
    "dyne:dyn hectopascal:hPa kilopascal:KPa:kpa:Kpa megapascal:Mpa decibar:dbar standard_atmosphere:atm "
    "millimeter_Hg:mmHg inch_Hg:inHg pound_force_per_square_inch:psi:PSI kip_per_square_inch:ksi hertz:hz "
    "kilohertz:KHz:khz revolutions_per_minute:rpm:RPM turn:rev mile_per_hour:mph kilometer_per_hour:kph knot:kn:kts "
    "horsepower:hp british_thermal_unit:Btu:BTU poise:P centipoise:cP stokes:St centistokes:cSt weber:Wb lumen:lm "
    "candela:cd steradian:sr milliarcsecond:mas standard_gravity:g0 speed_of_light:c ampere:amp:amps:Amps oersted:Oe "
    "kilooersted:kOe kilobyte:kB megabyte:MB gigabyte:GB "
)
SYMBOLS = {
    prefix + symbol: _PREFIXES.get(prefix, "") + name
    for prefix, (symbol, name) in product(("", *_PREFIXES), _TAKING_PREFIXES.items())
} | _AS_THEY_ARE
# These are far more often something else: picohenry, a time of day, cubic metres a second, and so on.
for _word in ("pH", "fl", "cl", "cM", "TA", "TC", "TS", "TN", "TV", "Tm", "Ts", "Tg", "GS", "MS", "cF", "cT", "cA"):
    del SYMBOLS[_word]
# What is written with nothing between its factors even without a power, as Nm and mAh are.
_JOINED = {"N": "m s cm mm", "Pa": "s", "V": "s A m", "A": "s h", "J": "s", "W": "s", "g": "m cm"}
_JOINED |= dict.fromkeys(("Ω", "ohm", "Ohm"), "m cm")


def base_symbol(word: str) -> str:
    """Without its prefix."""
    return word[1:] if word not in _AS_THEY_ARE and word[:1] in _PREFIXES and word[1:] in _TAKING_PREFIXES else word


def factors_of(word: str, power: float = 1) -> list[str]:
    """The symbols that a word runs together, if it does. The power is that of the last, as in kgm-3."""
    if word in SYMBOLS or (word == "Nm" and power == 3):  # a normal cubic metre of gas
        return []
    for cut in range(len(word) - 1, 0, -1):
        first, rest = word[:cut], word[cut:]
        if first not in SYMBOLS:
            continue
        is_usual = rest in _JOINED.get(base_symbol(first), "").split() and (base_symbol(first) != "g" or power != 1)
        if rest == "ms" and power < 0:
            return [first, "m", "s"]
        if rest in SYMBOLS and (is_usual or power < 0):
            return [first, rest]
    return []


def first_symbol(text: str) -> str | None:
    """If the whole text is made of familiar symbols, the first of them."""
    words = re.findall(r"([^\s\d*/^().·⋅⁻⁰¹²³⁴-]+)(\^?[-⁻])?", text.replace("\u2126", "Ω"))
    if words and all(word in SYMBOLS or factors_of(word, -1 if is_below else 1) for word, is_below in words):
        return words[0][0]
    return None


def is_run_together(text: str) -> bool:
    """Whether it is a unit that starts with a product such as Nm or Wm-2."""
    return (first := first_symbol(text)) is not None and first not in SYMBOLS
