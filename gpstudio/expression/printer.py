"""Trees as infix text. One printer places the brackets, and each language is a `Dialect`: a table of spellings."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from typing import NamedTuple

from gpstudio.expression.functions import FUNCTIONS, NUMPY_NAMES, UNRESERVED_FUNCTIONS
from gpstudio.expression.group_constant import GroupConstant
from gpstudio.expression.signs import with_plain_signs
from gpstudio.expression.tree import Call, Constant, Node, Variable

_ALL_DIGITS = 17


class Precedence(IntEnum):
    ANY = 0  # asked of an operand that its template encloses
    SUM = 1
    PRODUCT = 2
    SIGN = 3
    POWER = 4
    ATOM = 5


class Operator(NamedTuple):
    template: str
    precedence: Precedence = Precedence.ATOM
    bindings: tuple[Precedence, ...] = ()  # the least precedence that each operand may have without brackets


class Printed(NamedTuple):
    text: str
    precedence: Precedence
    opening: str  # how the text starts, without any markup


def product_like(template: str) -> Operator:
    return Operator(template, Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER))


def power_like(template: str) -> Operator:
    # Languages disagree on a^b^c and -a^b, so neither is ever written.
    return Operator(template, Precedence.POWER, (Precedence.ATOM, Precedence.ATOM))


def prefixed(prefix: str, *functions: str) -> dict[str, str]:
    return {function: prefix + function for function in functions}


ARITHMETIC: dict[str, Operator | str] = {
    # A sum on the right keeps its brackets, since floating point is not associative.
    "add": Operator("{0} + {1}", Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT)),
    "sub": Operator("{0} - {1}", Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT)),
    "mul": product_like("{0}*{1}"),
    "div": product_like("{0}/{1}"),
    "neg": Operator("-{0}", Precedence.SIGN, (Precedence.ATOM,)),
}


@dataclass(frozen=True)
class Dialect:
    """A function that has no entry in either table is a call, under the name that `builtin` makes of its own."""

    spellings: Mapping[str, Operator | str]  # a plain template never needs brackets
    names: Mapping[str, str] = field(default_factory=dict)  # of calls that differ only in name
    builtin: Callable[[str], str] = str
    pi: str = "pi"
    whole_suffix: str = ""  # ".0" where whole numbers would otherwise be of another type
    digits: int | None = None

    def write(self, tree: Node) -> str:
        return self.print(tree).text

    def name_of(self, function: str) -> str:
        return self.names.get(function) or self.builtin(function)

    def called_names(self, used: Collection[str]) -> list[str]:
        """The names that a variable must not hide. That of an unreserved function counts only if it is used."""
        functions = {*FUNCTIONS, *self.names} - UNRESERVED_FUNCTIONS.difference(used)
        return [self.name_of(function) for function in functions if function not in self.spellings]

    def print(self, node: Node) -> Printed:
        if not isinstance(node, Call):
            return self.leaf(node)
        operands = list(map(self.print, node.arguments))
        if node.function == "raised":  # a literal exponent stays whole, as in x**3
            operands[1] = operands[1]._replace(text=operands[1].text.removesuffix(self.whole_suffix))
        return self.apply(self.spelling(node, operands), operands)

    def leaf(self, node: Variable | Constant) -> Printed:
        if isinstance(node, Variable | GroupConstant):
            return Printed(str(node.name), Precedence.ATOM, str(node.name))
        text = self.pi if node.name == "pi" else format_number(node.value, self.digits)
        if text.lstrip("-").isdigit():
            text += self.whole_suffix
        return Printed(text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM, text)

    def spelling(self, node: Call, operands: Sequence[Printed]) -> Operator:
        if not operands:  # a target line's unknown function, of any inputs
            return Operator(f"{node.function}(...)")
        places = ", ".join(f"{{{place}}}" for place in range(len(operands)))
        spelling = self.spellings.get(node.function) or f"{self.name_of(node.function)}({places})"
        return Operator(spelling) if isinstance(spelling, str) else spelling

    def apply(self, operator: Operator, operands: Sequence[Printed]) -> Printed:
        operand_leads = operator.template.startswith("{0}")
        placed = list(operands)
        for place, (operand, binding) in enumerate(zip(operands, operator.bindings, strict=False)):
            placed[place] = self.bound(operand, binding, follows_sign=place > 0 or not operand_leads)
        text = operator.template.format(*(operand.text for operand in placed))
        return Printed(text, operator.precedence, placed[0].opening if operand_leads else operator.template)

    def bound(self, operand: Printed, binding: Precedence, follows_sign: bool) -> Printed:
        """In brackets if it binds too loosely, or if two signs would meet."""
        two_signs = follows_sign and binding > Precedence.ANY and operand.opening.startswith("-")
        if operand.precedence < binding or two_signs:
            return Printed(self.in_brackets(operand.text), Precedence.ATOM, "(")
        return operand

    def in_brackets(self, text: str) -> str:
        return f"({text})"


# Rounded text is for reading, and keeps the short names.
_READABLE: dict[str, Operator | str] = ARITHMETIC | {
    "neg": Operator("-{0}", Precedence.SIGN, (Precedence.POWER,)),
    "pow": power_like("{0}**{1}"),
    "square": power_like("{0}**2"),
    "greater": "where({0} > {1}, 1.0, 0.0)",
    "if": "where({0} > 0, {1}, {2})",
}
# Exact text runs in NumPy. These spellings write each argument only once.
_RUNNABLE: dict[str, Operator | str] = _READABLE | {
    "logistic": Operator("1/(1 + exp(-{0}))", Precedence.PRODUCT, (Precedence.POWER,)),
    "hinge": "maximum({0}, 0)",
    "pdiv": "nan_to_num(divide({0}, {1}), posinf=0, neginf=0)",
    "rlog": "nan_to_num(log(abs({0})), neginf=0)",
}


def format_formula(tree: Node, digits: int | None = None) -> str:
    """Text that Python evaluates in the tree's own order. Constants keep every digit unless `digits` is given."""
    return Dialect(_RUNNABLE if digits is None else _READABLE, NUMPY_NAMES, digits=digits).write(
        with_plain_signs(tree, of_named=True)
    )


def format_as_typed(tree: Node) -> str:
    """Text for a target line: every digit, and the short names that people type."""
    return format_formula(tree, _ALL_DIGITS)


def format_number(value: float, digits: int | None = None) -> str:
    """The shortest text for the value, rounded first to `digits` significant digits if given."""
    if digits is not None:
        value = float(f"{value:.{digits}g}")
    text = repr(value).removesuffix(".0")
    if abs(value) >= 1e6:
        mantissa = text.lstrip("-").split("e")[0].replace(".", "").rstrip("0")
        text = min(text, f"{value:.{len(mantissa) - 1}e}", key=len)
    return text.replace("e+0", "e").replace("e+", "e").replace("e-0", "e-")
