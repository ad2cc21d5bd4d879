"""Formula text to trees. Python's own parser reads the text, and nothing is ever executed."""

import ast
import math
import warnings
from collections.abc import Collection

from gpstudio.errors import InputError
from gpstudio.expression.functions import FUNCTIONS, NUMPY_NAMES
from gpstudio.expression.tree import PI, Call, Constant, Node, Variable, call

MAX_CHARACTERS = 20_000
MAX_DEPTH = 100

_OPERATORS = {ast.Add: "add", ast.Sub: "sub", ast.Mult: "mul", ast.Div: "div", ast.Pow: "pow"}
_ALIASES = {"ln": "log", "Γ": "gamma"}
_CALLABLE = {name: name for name in FUNCTIONS} | {text: name for name, text in NUMPY_NAMES.items()} | _ALIASES
_TYPED_SIGNS = str.maketrans({"^": "**", "−": "-", "×": "*", "·": "*", "÷": "/", "\n": " ", "\r": " ", "\xa0": " "})


class FormulaError(InputError):
    """Formula text cannot be read. `position` is the index of the character at fault."""

    def __init__(self, message: str, position: int = 0) -> None:
        super().__init__(message)
        self.position = position


def parse_formula(text: str, columns: Collection[str] | None = None) -> Node:
    """Read a formula. With `columns`, any other name is an error; without, every name is a variable.

    Numbers become free constants, except whole exponents, which belong to the form.
    """
    if not text.strip():
        raise FormulaError("The formula is empty.")
    return FormulaReader(text, columns).read()


class FormulaReader:
    def __init__(self, text: str, columns: Collection[str] | None) -> None:
        if len(text) > MAX_CHARACTERS:
            raise FormulaError(f"The text is longer than the limit of {MAX_CHARACTERS:,} characters.", MAX_CHARACTERS)
        self.columns = columns
        source = text.translate(_TYPED_SIGNS)
        self.source = source.lstrip()
        # For each character of the source, where it stood in what the user typed.
        origins = [index for index, typed in enumerate(text) for _ in typed.translate(_TYPED_SIGNS)]
        self.origins = [*origins[len(source) - len(self.source) :], len(text)]

    def read(self) -> Node:
        return self.convert(self.syntax(), 1)

    def syntax(self) -> ast.expr:
        if "#" in self.source:
            raise FormulaError("A formula cannot contain #.", self.origins[self.source.index("#")])
        try:
            with warnings.catch_warnings(action="ignore"):
                syntax = ast.parse(self.source, mode="eval")
        except SyntaxError as error:
            index = min((error.offset or len(self.origins)) - 1, len(self.origins) - 1)
            problem = error.msg.split(". ")[0].replace("invalid decimal literal", "a number needs * before a name")
            raise FormulaError(f"The formula cannot be read: {problem}.", self.origins[index]) from None
        except (RecursionError, MemoryError):
            raise FormulaError(f"The formula is nested deeper than the limit of {MAX_DEPTH}.") from None
        except ValueError:
            raise FormulaError("The formula holds a character that is not text.") from None
        return syntax.body

    def error(self, message: str, syntax: ast.expr) -> FormulaError:
        # Python counts a node's offset in bytes.
        return FormulaError(message, self.origins[len(self.source.encode()[: syntax.col_offset].decode())])

    def check_depth(self, syntax: ast.expr, depth: int) -> None:
        if depth > MAX_DEPTH:
            raise self.error(f"The formula is nested deeper than the limit of {MAX_DEPTH}.", syntax)

    def convert(self, syntax: ast.expr, depth: int) -> Node:
        self.check_depth(syntax, depth)

        def child(part: ast.expr) -> Node:
            return self.convert(part, depth + 1)

        match syntax:
            case ast.Constant(int() | float() as value) if not isinstance(value, bool):
                if abs(value) > 1.7976931348623157e308:
                    raise self.error("This number is too large.", syntax)
                return Constant(float(value))
            case ast.Name("pi" | "π") if self.columns is None or syntax.id not in self.columns:
                return PI
            case ast.Name(name):
                if self.columns is not None and name not in self.columns:
                    raise self.error(f"There is no column named {name}.", syntax)
                return Variable(name)
            case ast.UnaryOp(ast.UAdd(), operand):
                return child(operand)
            case ast.UnaryOp(ast.USub(), operand):
                return _negated(child(operand))
            case ast.BinOp(left, ast.Pow(), right):
                return _power(child(left), child(right))
            case ast.BinOp(left, operator, right) if type(operator) in _OPERATORS:
                return call(_OPERATORS[type(operator)], child(left), child(right))
            case ast.Compare(left, [ast.Gt()], [right]) | ast.Compare(right, [ast.Lt()], [left]):
                return call("greater", child(left), child(right))
            case ast.Call(ast.Name("nan_to_num"), [inner], keywords):  # as the protected functions are printed
                match inner, [ast.unparse(keyword) for keyword in keywords]:
                    case ast.Call(ast.Name("divide"), [left, right], []), ["posinf=0", "neginf=0"]:
                        return call("pdiv", child(left), child(right))
                    case ast.Call(ast.Name("log"), [ast.Call(ast.Name("abs"), [operand], [])], []), ["neginf=0"]:
                        return call("rlog", child(operand))
            case ast.Call(ast.Name(name), arguments, []):
                if name not in _CALLABLE:
                    raise self.error(f"There is no function named {name}.", syntax)
                function = FUNCTIONS[_CALLABLE[name]]
                if len(arguments) != function.arity:
                    plural = "s" if function.arity > 1 else ""
                    raise self.error(f"{name} takes {function.arity} argument{plural}, not {len(arguments)}.", syntax)
                return _without_printed_test(Call(function.name, tuple(map(child, arguments))))
        raise self.error("A formula holds only numbers, names, functions and + - * / ^ > <.", syntax)


def _negated(operand: Node) -> Node:
    if isinstance(operand, Constant) and operand.name is None:
        return Constant(-operand.value)
    return call("neg", operand)


def _power(base: Node, exponent: Node) -> Node:
    if isinstance(exponent, Constant) and exponent.value == math.floor(exponent.value):
        return call("square", base) if exponent.value == 2 else call("pow", base, Constant(exponent.value, fixed=True))
    return call("pow", base, exponent)


def _without_printed_test(node: Call) -> Node:
    """Undo the printer's spellings of `greater` and `if`, so that printed text reads back as the same tree."""
    match node:
        case Call("if", (Call("greater") as test, Constant(1.0), Constant(0.0))):
            return test
        case Call("if", (Call("greater", (condition, Constant(0.0))), then, otherwise)):
            return call("if", condition, then, otherwise)
    return node
