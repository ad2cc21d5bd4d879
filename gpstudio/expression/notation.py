"""From an equation as a textbook prints it, such as 2xy' + d²y/dx² = e^x, to the text that the parser reads."""

import keyword
import re
from collections.abc import Collection, Iterator
from itertools import pairwise
from typing import NamedTuple

from gpstudio.expression.functions import FUNCTIONS, NUMPY_NAMES, UNRESERVED_FUNCTIONS
from gpstudio.expression.parser import MAX_DEPTH, FormulaError

PRIME = "ʹ"  # stands in for ', since Python takes it for a letter
_PRIMES = {"'": 1, "′": 1, "’": 1, PRIME: 1, '"': 2, "″": 2, "”": 2, "‴": 3}
_RAISED = "⁰¹²³⁴⁵⁶⁷⁸⁹"
_DIGITS = str.maketrans(_RAISED, "0123456789")
_SIGNS = {"^": "**", "−": "-", "–": "-", "×": "*", "·": "*", "÷": "/", "[": "(", "]": ")", "{": "(", "}": ")"}
_MOST_LETTERS_IN_A_PRODUCT = 3
_ALIASES = {"ln": "log", "√": "sqrt"}
# Functions that equations often hold, though no search breeds them. Each is spelled out over its argument, u.
DEFINED = {
    "sec": "1/cos(u)",
    "csc": "1/sin(u)",
    "cot": "cos(u)/sin(u)",
    "log10": "log(u)/log(10)",
    "log2": "log(u)/log(2)",
    "Γ": "gamma(u)",  # unlike that name, it is never taken for a function to find
}
# Functions whose names a line or an equation may also give to a function that is to be found.
SHARED_NAMES = UNRESERVED_FUNCTIONS - {"sinh", "cosh"} | {"Γ"}
LETTER_NAME = "gamma"  # as likely to be an unknown as the built-in function
BUILT_IN = {*FUNCTIONS, *NUMPY_NAMES.values(), *_ALIASES, *DEFINED, "integral"} - SHARED_NAMES

_LETTER = rf"[^\W\d{_RAISED}{PRIME}]"
_ORDER = rf"(?:\^|\*\*)?[\d{_RAISED}]"
_TOKEN = re.compile(
    rf"(?P<leibniz>d(?P<order>{_ORDER})?(?P<of>{_LETTER}*)\s*/\s*d(?P<by>{_LETTER}|theta)(?P<again>{_ORDER})?(?!{_LETTER}))"
    r"|(?P<number>(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?)"
    rf"|(?P<name>(?:√|{_LETTER}(?:{_LETTER}|\d)*)[{''.join(_PRIMES)}]*)"
    rf"|(?P<raised>[{_RAISED}]+)|(?P<sign>\*\*|\S)"
)


class _Token(NamedTuple):
    kind: str  # number, name, function or sign
    text: str
    start: int
    spaced: bool = False  # a blank stands before it


def single_letters(text: str) -> set[str]:
    """The names of one letter that stand on their own in the text."""
    names = (name for match in _TOKEN.finditer(text) for name in (match["name"], match["of"], match["by"]) if name)
    return {bare for name in names if len(bare := name.rstrip("".join(_PRIMES))) == 1}


def spelled_out(text: str, letters: Collection[str]) -> tuple[str, list[int]]:
    """The text with every product and derivative written out, and where each of its characters was typed.

    A name made of `letters` is their product.
    """
    tokens = list(_tokens(text, letters))
    closers = _closers(tokens)
    derivatives = {end for start, end in closers.items() if start and tokens[start - 1].text == "D"}
    pieces = tokens[:1]
    for place, (left, right) in enumerate(pairwise(tokens)):
        if left.kind == "function" and right.text != "(":
            raise FormulaError(f"{left.text} needs brackets right after it, as in {left.text}(x).", left.start)
        if right.text == "(" and left.kind == "name":
            # y(1 - y) is a product, and f(f(x)) is not.
            inside = pairwise(tokens[place + 2 : closers[place + 1] + 1])
            is_product = left.text in ("pi", "π") or any(a.text == left.text and b.text != "(" for a, b in inside)
        else:
            follows = right.kind in ("name", "function") or (right.text == "(" and place not in derivatives)
            is_product = follows and (left.kind in ("number", "name") or left.text == ")")
        if is_product:
            _check_reach("".join(token.text for token in tokens[max(place - 3, 0) : place]), left, right)
            pieces.append(_Token("sign", "*", right.start))
        pieces.append(right)
    origins = [piece.start for piece in pieces for _ in range(len(piece.text) + 1)]
    return "".join(f"{piece.text} " for piece in pieces), [*origins, len(text.rstrip())]


def _check_reach(before: str, left: _Token, right: _Token) -> None:
    if left.kind == "number" and not right.spaced and before.endswith(("/", "e**", "e**-")):
        raise FormulaError(
            "This can be read in two ways. Add brackets or *, as in e^(2x), 1/(2x) or 1/2*x.", left.start
        )


def _closers(tokens: list[_Token]) -> dict[int, int]:
    """The place of each opening bracket's partner."""
    closers, opened = {}, []
    for place, token in enumerate(tokens):
        if token.text == "(":
            opened.append(place)
        elif token.text == ")":
            if not opened:
                raise FormulaError("This bracket was never opened.", token.start)
            closers[opened.pop()] = place
        if len(opened) > MAX_DEPTH:
            raise FormulaError(f"The equation is nested deeper than the limit of {MAX_DEPTH}.", token.start)
    if opened:
        raise FormulaError("This bracket is never closed.", tokens[opened[-1]].start)
    return closers


def _tokens(text: str, letters: Collection[str]) -> Iterator[_Token]:
    for match in _TOKEN.finditer(text):
        typed, start = match[0], match.start()
        spaced = text[start - 1 : start].isspace()
        if match["leibniz"]:
            yield from _derivative(match)
        elif match["name"]:
            yield from _names(typed, start, spaced, letters)
        elif match["raised"]:
            yield from (_Token("sign", "**", start), _Token("number", typed.translate(_DIGITS), start))
        elif typed in _PRIMES:
            raise FormulaError("A prime goes right after the unknown's name. Otherwise, write D(expression, x).", start)
        else:
            yield _Token("number" if match["number"] else "sign", _SIGNS.get(typed, typed), start, spaced)


def _derivative(match: re.Match[str]) -> Iterator[_Token]:
    order, again = (int((match[part] or "1")[-1].translate(_DIGITS)) for part in ("order", "again"))
    if not match["of"] or order != again or not order:
        raise FormulaError("Write a derivative as y', dy/dx, d2y/dx2 or D(expression, x).", match.start())
    for text in [*["D", "("] * order, match["of"], *[",", match["by"], ")"] * order]:
        yield _Token("function" if text == "D" else "sign" if text in "(,)" else "name", text, match.start())


def _names(typed: str, start: int, spaced: bool, letters: Collection[str]) -> Iterator[_Token]:
    name = typed.rstrip("".join(_PRIMES))
    primes = PRIME * sum(_PRIMES[mark] for mark in typed[len(name) :])
    for cut in range(min(len(name), _MOST_LETTERS_IN_A_PRODUCT)):
        rest = name[cut:]
        is_function = not primes and (rest.lower() in BUILT_IN or name == "D")
        if is_function or rest.lower() == "pi" or rest in letters:
            yield from (_Token("name", letter, start + place, spaced) for place, letter in enumerate(name[:cut]))
            word = rest if len(rest) == 1 else rest.lower()
            yield _Token("function" if is_function else "name", _ALIASES.get(word, word) + primes, start + cut, spaced)
            return
        if name[cut] not in letters:
            break
    if keyword.iskeyword(name):
        raise FormulaError(f"{name} is a reserved word. Choose another name.", start)
    yield _Token("name", name + primes, start, spaced)
