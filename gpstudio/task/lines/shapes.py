"""Common forms, written as the right side of a target line over a table's own columns."""

import re
from collections.abc import Collection, Sequence

from gpstudio.data.columns.names import new_identifier

# A title, and a right side in which `x` is the input and any other name that is not called is a constant.
CURVES = {
    "Straight line": "a + b*x",
    "Parabola": "a + b*x + c*x**2",
    "Power law": "a*x**b",
    "Logarithm": "a + b*log(x)",
    "Exponential": "a*exp(k*x)",
    "Decay to a level": "a*exp(-k*x) + c",
    "Half-life, over a background": "a*2**(-x/t_half) + background, t_half > 0",
    "Two decays": "a1*exp(-k1*x) + a2*exp(-k2*x)",
    "Saturation (Michaelis–Menten)": "Vmax*x/(Km + x)",
    "Dose and response (Hill)": "low + (high - low)/(1 + (half/x)**n)",
    "S-curve (logistic growth)": "L/(1 + exp(-k*(x - m)))",
    "Gaussian peak": "a*exp(-(x - mu)**2/(2*sigma**2)) + c, sigma > 0",
    "Lorentzian peak": "a/(1 + ((x - m)/w)**2) + c, w > 0",
    "Sine wave": "a*sin(omega*x + phi) + c, a > 0, omega > 0",
    "Damped wave": "a*exp(-k*x)*sin(omega*x + phi) + c, a > 0, omega > 0",
}
_NAME = re.compile(r"[A-Za-z]\w*(?![\w(])")


def curve(shape: str, source: str, columns: Collection[str]) -> str:
    """`source` is the input, as the line spells it."""
    constants = [name for name in dict.fromkeys(_NAME.findall(CURVES[shape])) if name != "x"]
    names = dict(zip(constants, _unlike(columns, constants), strict=True)) | {"x": source}
    return _NAME.sub(lambda found: names[found[0]], CURVES[shape])


def linear(inputs: Sequence[str], columns: Collection[str]) -> str:
    first, *slopes = _unlike(columns, [f"b{number}" for number in range(len(inputs) + 1)])
    return " + ".join([first, *map("{}*{}".format, slopes, inputs)])


def powers(inputs: Sequence[str], columns: Collection[str]) -> str:
    first, *powers = _unlike(columns, ["k", *(f"p{number + 1}" for number in range(len(inputs)))])
    return "*".join([first, *map("{}**{}".format, inputs, powers)])


def _unlike(columns: Collection[str], wanted: Sequence[str]) -> list[str]:
    """Names for constants that no column has, in either letter case."""
    taken = {name.casefold() for name in columns}
    return [name if name.casefold() not in taken else new_identifier(f"{name}_fit", columns) for name in wanted]
