"""The one table of functions that a formula may use.

A value is either a finite double or undefined. A function is undefined outside its real domain, where its result
overflows, and where any argument is undefined. The one exception is the branch that `if` does not take.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray


@dataclass(frozen=True)
class Function:
    name: str  # in settings, trees and saved projects
    arity: int
    symbol: str  # on a drawn tree
    title: str  # beside its tick box
    group: str  # of tick boxes. The search takes "Piecewise" ones to have kinks, and to keep their argument's units.
    definition: Callable[..., FloatArray]  # on defined arguments; the kernels are tested against it
    slopes: str  # its derivative by each argument, as formulas over a, b, c and result
    default: bool = False
    selectable: bool = True
    periodic: bool = False  # the search then looks for a frequency and a phase in its argument
    # Whether no column, constant or function of the user's may take its name. Saved projects use any name that was
    # free, so only the functions of the first release are reserved. The others are built in only where they are called.
    reserved: bool = True


def _logistic(value: FloatArray) -> FloatArray:
    return 1 / (1 + np.exp(-value))


def _greater(left: FloatArray, right: FloatArray) -> FloatArray:
    return np.where(left > right, 1.0, 0.0)


def _if_positive(condition: FloatArray, then: FloatArray, otherwise: FloatArray) -> FloatArray:
    return np.where(condition > 0, then, otherwise)


def _protected_division(dividend: FloatArray, divisor: FloatArray) -> FloatArray:
    return np.where(divisor == 0, 0.0, dividend / np.where(divisor == 0, 1.0, divisor))


def _restricted_logarithm(value: FloatArray) -> FloatArray:
    return np.log(np.where(value == 0, 1.0, np.abs(value)))


def _hinge(value: FloatArray) -> FloatArray:
    return np.maximum(value, 0.0)


def _erf(value: FloatArray) -> FloatArray:
    from scipy.special import erf

    return erf(value)


def _gamma(value: FloatArray) -> FloatArray:
    from scipy.special import gamma

    return gamma(value)


# The digamma function, which is the slope of log(gamma), is no building block, since a spreadsheet has none. It is
# reflected to z >= 1/2, stepped up by DIGAMMA_STEPS, and there is log(z) - 1/(2z) - a series in 1/z**2.
DIGAMMA_STEPS = 8
DIGAMMA_SERIES = (1 / 12, -1 / 120, 1 / 252, -1 / 240, 1 / 132, -691 / 32760)


def _digamma_formula() -> str:
    reflected = "max(a, 1 - a)"
    far = f"({reflected} + {DIGAMMA_STEPS})"
    series = "".join(f" - {weight!r}/{far}**{2 * power}" for power, weight in enumerate(DIGAMMA_SERIES, 1))
    steps = "".join(f" - 1/({reflected} + {step})" for step in range(DIGAMMA_STEPS))
    return f"log{far} - 0.5/{far}{series}{steps} - where(a < 0.5, pi/tan(pi*a), 0)"


FUNCTIONS: dict[str, Function] = {
    function.name: function
    for function in (
        Function("add", 2, "+", "Add", "Arithmetic", np.add, "1; 1", default=True),
        Function("sub", 2, "−", "Subtract", "Arithmetic", np.subtract, "1; -1", default=True),
        Function("mul", 2, "×", "Multiply", "Arithmetic", np.multiply, "b; a", default=True),
        Function("div", 2, "÷", "Divide", "Arithmetic", np.divide, "1/b; -result/b", default=True),
        # A leading minus sign. It comes with subtraction, and has no tick box of its own.
        Function("neg", 1, "−", "Negate", "Arithmetic", np.negative, "-1", selectable=False),
        Function("pow", 2, "^", "Power", "Powers", np.power, "b*a**(b - 1); result*log(a)", default=True),
        Function("square", 1, "x²", "Square", "Powers", np.square, "2*a", default=True),
        Function("sqrt", 1, "√", "Square root", "Powers", np.sqrt, "0.5/result", default=True),
        Function("cbrt", 1, "∛", "Cube root", "Powers", np.cbrt, "result/(3*a)"),
        Function("exp", 1, "exp", "Exponential", "Growth", np.exp, "result", default=True),
        Function("log", 1, "log", "Natural logarithm", "Growth", np.log, "1/a", default=True),
        Function("tanh", 1, "tanh", "Hyperbolic tangent", "Growth", np.tanh, "1 - result**2"),
        Function("logistic", 1, "logistic", "Logistic", "Growth", _logistic, "result*(1 - result)"),
        Function("sin", 1, "sin", "Sine", "Trigonometry", np.sin, "cos(a)", default=True, periodic=True),
        Function("cos", 1, "cos", "Cosine", "Trigonometry", np.cos, "-sin(a)", default=True, periodic=True),
        Function("tan", 1, "tan", "Tangent", "Trigonometry", np.tan, "1 + result**2", periodic=True),
        Function("asin", 1, "asin", "Inverse sine", "Trigonometry", np.arcsin, "1/sqrt(1 - a**2)"),
        Function("acos", 1, "acos", "Inverse cosine", "Trigonometry", np.arccos, "-1/sqrt(1 - a**2)"),
        Function("atan", 1, "atan", "Inverse tangent", "Trigonometry", np.arctan, "1/(1 + a**2)"),
        Function("sinh", 1, "sinh", "Hyperbolic sine", "Special", np.sinh, "cosh(a)", reserved=False),
        Function("cosh", 1, "cosh", "Hyperbolic cosine", "Special", np.cosh, "sinh(a)", reserved=False),
        Function("erf", 1, "erf", "Error function", "Special", _erf, "2/sqrt(pi)*exp(-a**2)", reserved=False),
        Function(
            "gamma", 1, "Γ", "Gamma function", "Special", _gamma, f"result*({_digamma_formula()})", reserved=False
        ),
        Function("abs", 1, "abs", "Absolute value", "Piecewise", np.abs, "where(a < 0, -1, 1)"),
        Function("min", 2, "min", "Minimum", "Piecewise", np.minimum, "1 - (a > b); a > b"),
        Function("max", 2, "max", "Maximum", "Piecewise", np.maximum, "1 - (b > a); b > a"),
        Function("greater", 2, ">", "Greater than (1 or 0)", "Piecewise", _greater, "0; 0"),
        Function("if", 3, "if", "If positive, then, else", "Piecewise", _if_positive, "0; a > 0; 1 - (a > 0)"),
        Function("hinge", 1, "hinge", "Hinge (x if positive, else 0)", "Piecewise", _hinge, "a > 0", reserved=False),
        # Koza's % and RLOG.
        Function(
            "pdiv",
            2,
            "%",
            "Protected division (0 if the divisor is 0)",
            "Protected",
            _protected_division,
            "pdiv(1, b); -pdiv(result, b)",
        ),
        Function(
            "rlog",
            1,
            "rlog",
            "Restricted logarithm (of |x|, and 0 at 0)",
            "Protected",
            _restricted_logarithm,
            "pdiv(1, a)",
        ),
    )
}

SELECTABLE_FUNCTIONS = tuple(name for name, function in FUNCTIONS.items() if function.selectable)
DEFAULT_FUNCTIONS = tuple(name for name, function in FUNCTIONS.items() if function.default)

# Where NumPy's name, which formula text uses, differs from ours.
NUMPY_NAMES = {"asin": "arcsin", "acos": "arccos", "atan": "arctan", "min": "minimum", "max": "maximum", "if": "where"}

UNRESERVED_FUNCTIONS = frozenset(name for name, function in FUNCTIONS.items() if not function.reserved)
# Names that mean something in formula text, so no column's identifier may take them.
RESERVED_NAMES = (
    frozenset({*FUNCTIONS, *NUMPY_NAMES.values(), "divide", "nan_to_num", "pi", "np"}) - UNRESERVED_FUNCTIONS
)
