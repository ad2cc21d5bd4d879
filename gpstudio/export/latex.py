"""Trees as LaTeX, for papers and for the typeset equation in the window."""

import re
import unicodedata
from collections.abc import Callable, Collection
from dataclasses import dataclass, replace

from gpstudio.expression.printer import Precedence, format_number
from gpstudio.expression.tree import Call, Constant, Node, Variable
from gpstudio.task.dataset import Dataset

# The Greek letters that LaTeX has commands for, by their Unicode names.
_GREEK_LETTERS = {
    letter: spelling.lower() if letter.islower() else spelling.capitalize()
    for letter in "αβγδεζηθικλμνξπρστυφχψωΓΔΘΛΞΠΣΥΦΨΩ"
    for spelling in [unicodedata.name(letter).split()[-1].replace("LAMDA", "LAMBDA")]
}
_GREEK = set(_GREEK_LETTERS.values())
_NAMED_FUNCTIONS = {
    "log": r"\ln",
    "asin": r"\arcsin",
    "acos": r"\arccos",
    "atan": r"\arctan",
    **{name: "\\" + name for name in ("exp", "sin", "cos", "tan", "tanh", "min", "max")},
}
_SUM_SIGNS = {"add": ("+", Precedence.SUM), "sub": ("-", Precedence.PRODUCT)}

Decorate = Callable[[Constant, str], str]


def format_latex(tree: Node, digits: int | None = None, decorate: Decorate | None = None) -> str:
    """Math-mode text that needs only amsmath. `decorate` may wrap the text of each constant, to colour it."""
    return " ".join(format_terms(tree, digits, decorate))


def format_terms(
    tree: Node, digits: int | None = None, decorate: Decorate | None = None, columns: Collection[str] = ()
) -> list[str]:
    """The same text, cut before each outermost plus or minus, where a line may break."""
    printer = _Printer(digits, decorate or (lambda constant, text: text), columns)
    later: list[str] = []
    while isinstance(tree, Call) and tree.function in _SUM_SIGNS:
        later.insert(0, printer.term(tree))
        tree = tree.arguments[0]
    return [printer.print(tree).text, *later]


def format_equation(target: str, tree: Node, digits: int | None = None, columns: Collection[str] = ()) -> str:
    return f"{format_name(target, columns)} = {' '.join(format_terms(tree, digits, columns=columns))}"


def known_columns(dataset: Dataset) -> set[str]:
    return {*dataset.columns, *([dataset.time.identifier] if dataset.time else ())}


def format_name(identifier: str, columns: Collection[str] = ()) -> str:
    """An identifier as a symbol: `x1` and `T_max` get subscripts, `omega` is a letter, and longer names stay whole.

    `dprey_dt` is a derivative only if `columns` has `prey`, since `depth_dm` is none.
    """
    slope = re.fullmatch(r"d(2?)(\w+)_d(\w+?)\1", identifier)
    if slope and all(name in columns or re.fullmatch("[A-Za-z]", name) for name in slope.groups()[1:]):
        order = "^{2}" * len(slope[1])
        above, below = (r"\," * (len(name) > 1) + format_name(name) for name in slope.groups()[1:])
        return rf"\frac{{d{order}{above}}}{{d{below}{order}}}"
    parts = re.fullmatch(r"([^\W\d_]+)(?:(\d+)|_([^\W\d_][^\W_]*))?", identifier)
    if parts and (len(parts[1]) == 1 or parts[1] in _GREEK):
        symbol = "\\" + parts[1] if parts[1] in _GREEK else _letters(parts[1]).strip()
        if parts[3]:
            return rf"{symbol}_{{\mathrm{{{_letters(parts[3])}}}}}"
        return f"{symbol}_{{{parts[2]}}}" if parts[2] else symbol
    return rf"\mathrm{{{_letters(identifier)}}}"


def _letters(text: str) -> str:
    return "".join(rf"\{_GREEK_LETTERS[c]} " if c in _GREEK_LETTERS else r"\_" if c == "_" else c for c in text)


@dataclass(frozen=True)
class _Piece:
    text: str
    precedence: Precedence
    # What a reader meets first decides how the piece may follow another.
    starts_with_sign: bool = False
    starts_with_number: bool = False

    def bracketed(self) -> "_Piece":
        return _Piece(_in_brackets(self.text), Precedence.ATOM)

    def binding(self, precedence: Precedence) -> "_Piece":
        return self if self.precedence >= precedence else self.bracketed()

    def following(self, precedence: Precedence) -> "_Piece":
        """As the right operand of a sign."""
        return self.bracketed() if self.starts_with_sign else self.binding(precedence)

    def then(self, rest: str, precedence: Precedence) -> "_Piece":
        return _Piece(self.text + rest, precedence, self.starts_with_sign, self.starts_with_number)


@dataclass(frozen=True)
class _Printer:
    digits: int | None
    decorate: Decorate
    columns: Collection[str]

    def print(self, node: Node) -> _Piece:
        match node:
            case Variable(name):
                symbol = format_name(name, self.columns)
                is_slope = symbol.startswith(r"\frac")
                return _Piece(symbol, Precedence.POWER if is_slope else Precedence.ATOM, starts_with_number=is_slope)
            case Constant():
                return self.constant(node)
        if node.function in _SUM_SIGNS:
            return self.print(node.arguments[0]).then(" " + self.term(node), Precedence.SUM)
        return self.call(node, [self.print(argument) for argument in node.arguments])

    def term(self, total: Call) -> str:
        """The sign and what follows it. A target line's `+ c` reads `- 2` if that constant comes out negative."""
        function, operand = total.function, total.arguments[1]
        if positive := _without_minus(operand):
            function, operand = "sub" if function == "add" else "add", positive
        sign, binding = _SUM_SIGNS[function]
        return f"{sign} {self.print(operand).following(binding).text}"

    def constant(self, node: Constant) -> _Piece:
        if node.name == "pi":
            return _Piece(self.decorate(node, r"\pi"), Precedence.ATOM)
        text, _, exponent = format_number(node.value, self.digits).partition("e")
        negative = text.startswith("-")
        precedence = Precedence.PRODUCT if exponent else Precedence.SIGN if negative else Precedence.ATOM
        if exponent:
            text += rf" \times 10^{{{exponent}}}"
        return _Piece(self.decorate(node, text), precedence, negative, not negative)

    def call(self, node: Call, arguments: list[_Piece]) -> _Piece:
        first, last = arguments[0], arguments[-1]
        match node.function:
            case "mul":
                right = last.following(Precedence.PRODUCT)
                sign = r" \cdot " if right.starts_with_number or _has_long_name(node) else r" \, "
                return first.binding(Precedence.PRODUCT).then(sign + right.text, Precedence.PRODUCT)
            case "div":
                # It counts as a number, since 2 followed by a bare fraction would read as a mixed number.
                return _Piece(rf"\frac{{{first.text}}}{{{last.text}}}", Precedence.POWER, starts_with_number=True)
            case "neg":
                return _Piece("-" + first.following(Precedence.PRODUCT).text, Precedence.PRODUCT, starts_with_sign=True)
            case "pow":
                return first.binding(Precedence.ATOM).then(f"^{{{last.text}}}", Precedence.POWER)
            case "square":
                return first.binding(Precedence.ATOM).then("^{2}", Precedence.POWER)
            case "sqrt":
                return _Piece(rf"\sqrt{{{first.text}}}", Precedence.POWER)
            case "cbrt":
                return _Piece(rf"\sqrt[3]{{{first.text}}}", Precedence.POWER)
            case "abs":
                return _Piece(rf"\left|{first.text}\right|", Precedence.ATOM)
            case "greater":
                return _cases("1", f"{first.text} > {last.text}", "0")
            case "if":
                return _cases(arguments[1].text, f"{first.text} > 0", last.text)
        name = _NAMED_FUNCTIONS.get(node.function, rf"\operatorname{{{node.function}}}")
        return _Piece(name + _in_brackets(", ".join(argument.text for argument in arguments)), Precedence.POWER)


def _in_brackets(text: str) -> str:
    """They grow only around what is taller than a line."""
    return rf"\left({text}\right)" if r"\frac" in text or r"\begin" in text else f"({text})"


def _without_minus(term: Node) -> Node | None:
    """If it begins with a named constant that is negative."""
    match term:
        case Constant(value) if value < 0 and term.name:
            return replace(term, value=-value)
        case Call("mul" | "div" as function, (first, second)) if positive := _without_minus(first):
            return Call(function, (positive, second))
    return None


def _has_long_name(product: Call) -> bool:
    """Whether a factor is a name of several letters, which a mere gap would not part from its neighbour."""
    return any(
        isinstance(factor, Variable) and format_name(factor.name).startswith(r"\mathrm") for factor in product.arguments
    )


def _cases(then: str, condition: str, otherwise: str) -> _Piece:
    rows = rf"{then} & \text{{if }} {condition} \\ {otherwise} & \text{{otherwise}}"
    return _Piece(rf"\left\{{\begin{{array}}{{ll}} {rows} \end{{array}}\right\}}", Precedence.POWER)
