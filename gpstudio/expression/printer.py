"""Trees as Python text over NumPy's names."""

from enum import IntEnum

from gpstudio.expression.functions import NUMPY_NAMES
from gpstudio.expression.tree import Call, Constant, Node, Variable


class Precedence(IntEnum):
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


_ALL_DIGITS = 17
_OPERATORS = {
    "add": (" + ", Precedence.SUM),
    "sub": (" - ", Precedence.SUM),
    "mul": ("*", Precedence.PRODUCT),
    "div": ("/", Precedence.PRODUCT),
}


def format_formula(tree: Node, digits: int | None = None) -> str:
    """Text that Python evaluates in the tree's own order. Constants keep every digit unless `digits` is given."""
    return _format(tree, digits)[0]


def format_as_typed(tree: Node) -> str:
    """Text for a target line: every digit, and the short names that people type."""
    return _format(tree, _ALL_DIGITS)[0]


def format_number(value: float, digits: int | None = None) -> str:
    """The shortest text for the value, rounded first to `digits` significant digits if given."""
    if digits is not None:
        value = float(f"{value:.{digits}g}")
    text = repr(value).removesuffix(".0")
    if abs(value) >= 1e6:
        mantissa = text.lstrip("-").split("e")[0].replace(".", "").rstrip("0")
        text = min(text, f"{value:.{len(mantissa) - 1}e}", key=len)
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")


def _format(node: Node, digits: int | None) -> tuple[str, Precedence]:
    def operand(position: int, binding: int) -> str:
        assert isinstance(node, Call)
        text, precedence = _format(node.arguments[position], digits)
        return text if precedence >= binding else f"({text})"

    match node:
        case Variable(name):
            return name, Precedence.ATOM
        case Constant(name="pi"):
            return "pi", Precedence.ATOM
        case Constant(value):
            text = format_number(value, digits)
            return text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM
        case Call(function) if function in _OPERATORS:
            symbol, precedence = _OPERATORS[function]
            left, right = operand(0, precedence), operand(1, precedence + 1)
            return left + symbol + (f"({right})" if right.startswith("-") else right), precedence
        case Call("neg"):
            return "-" + operand(0, Precedence.POWER), Precedence.SIGN
        case Call("pow"):
            return f"{operand(0, Precedence.ATOM)}**{operand(1, Precedence.ATOM)}", Precedence.POWER
        case Call("square"):
            return f"{operand(0, Precedence.ATOM)}**2", Precedence.POWER
        case Call(function, ()):
            return f"{function}(...)", Precedence.ATOM
        case Call("logistic") if digits is None:
            return f"1/(1 + exp(-{operand(0, Precedence.POWER)}))", Precedence.PRODUCT
        case Call("greater"):
            return f"where({operand(0, 0)} > {operand(1, 0)}, 1.0, 0.0)", Precedence.ATOM
        case Call("if"):
            return f"where({operand(0, 0)} > 0, {operand(1, 0)}, {operand(2, 0)})", Precedence.ATOM
        # Rounded text is for reading, and keeps the short names. These spellings write each argument only once.
        case Call("pdiv") if digits is None:
            return f"nan_to_num(divide({operand(0, 0)}, {operand(1, 0)}), posinf=0, neginf=0)", Precedence.ATOM
        case Call("rlog") if digits is None:
            return f"nan_to_num(log(abs({operand(0, 0)})), neginf=0)", Precedence.ATOM
    arguments = ", ".join(operand(position, 0) for position in range(len(node.arguments)))
    return f"{NUMPY_NAMES.get(node.function, node.function)}({arguments})", Precedence.ATOM
