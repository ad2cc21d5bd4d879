"""Trees as infix text, in any language that gives a table of spellings."""

from collections.abc import Mapping
from dataclasses import dataclass

from gpstudio.expression.printer import Precedence, format_number
from gpstudio.expression.tree import Constant, Node, Variable


@dataclass(frozen=True)
class Operator:
    """A spelling that needs brackets in some places. A plain string stands for a call, which never does."""

    template: str
    precedence: Precedence
    bindings: tuple[int, ...]  # the least precedence that each operand may have without brackets


def sum_like(template: str) -> Operator:
    # A sum on the right keeps its brackets, since floating point is not associative.
    return Operator(template, Precedence.SUM, (Precedence.SUM, Precedence.PRODUCT))


def product_like(template: str) -> Operator:
    return Operator(template, Precedence.PRODUCT, (Precedence.PRODUCT, Precedence.POWER))


def power_like(template: str) -> Operator:
    # Languages disagree on a^b^c and -a^b, so neither is ever written.
    return Operator(template, Precedence.POWER, (Precedence.ATOM, Precedence.ATOM))


ARITHMETIC: dict[str, Operator | str] = {
    "add": sum_like("{0} + {1}"),
    "sub": sum_like("{0} - {1}"),
    "mul": product_like("{0}*{1}"),
    "div": product_like("{0}/{1}"),
    "neg": Operator("-{0}", Precedence.SIGN, (Precedence.ATOM,)),
}


def calls(*functions: str, prefix: str = "") -> dict[str, Operator | str]:
    """Spellings for functions of one argument that keep their name."""
    return {function: f"{prefix}{function}({{0}})" for function in functions}


@dataclass(frozen=True)
class Dialect:
    spellings: Mapping[str, Operator | str]
    pi: str
    whole_suffix: str = ""  # ".0" where whole numbers would otherwise be of another type

    def write(self, tree: Node) -> str:
        return self._write(tree)[0]

    def _write(self, node: Node, is_exponent: bool = False) -> tuple[str, Precedence]:
        if isinstance(node, Variable):
            return node.name, Precedence.ATOM
        if isinstance(node, Constant):
            text = self.pi if node.name == "pi" else format_number(node.value)
            if text.lstrip("-").isdigit() and not is_exponent:
                text += self.whole_suffix
            return text, Precedence.SIGN if text.startswith("-") else Precedence.ATOM
        spelling = self.spellings[node.function]
        if isinstance(spelling, str):
            spelling = Operator(spelling, Precedence.ATOM, (0, 0, 0))
        operands = []
        for place, argument in enumerate(node.arguments):
            text, precedence = self._write(argument, is_exponent=(node.function, place) == ("raised", 1))
            binding = spelling.bindings[place]
            two_signs = place > 0 and binding > 0 and text.startswith("-")
            operands.append(f"({text})" if precedence < binding or two_signs else text)
        return spelling.template.format(*operands), spelling.precedence
