"""From plain trees to programs, by way of flat arrays of tokens that kernels can read."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from gpstudio.errors import InputError
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, walk
from gpstudio.kernels.compilation import Record, kernel, struct
from gpstudio.kernels.machine import (
    MAX_INSTRUCTIONS,
    NO_REGISTER,
    OPCODES,
    Machine,
    Op,
    Prior,
    set_free,
    write,
    write_call,
    write_column,
    write_fixed_power,
    write_with_number,
)

# A node of a tree, in the order of `walk`. A fitted value is written back into its token.
TOKEN = struct(op=np.uint8, arity=np.uint8, is_free=np.bool_, column=np.uint32, number=np.float64)
Token = Record
Tokens = NDArray[np.void]

# A fixed power takes the most instructions for its two nodes: eleven.
MAX_NODES = MAX_INSTRUCTIONS // 6

_FUNCTION_TOKENS = {name: (OPCODES[name].value, entry.arity, False, 0, 0.0) for name, entry in FUNCTIONS.items()}
_NUMBER, _COLUMN, _SHARED = Op.NUMBER.value, Op.COLUMN.value, Op.SHARED.value


def tokenise(tree: Node, column_names: Sequence[str]) -> Tokens:
    nodes = list(walk(tree))
    tokens = [
        _FUNCTION_TOKENS[node.function]
        if isinstance(node, Call)
        else (_NUMBER, 0, not node.fixed, 0, node.value)
        if isinstance(node, Constant)
        else (_COLUMN, 0, False, column_names.index(node.name), 0.0)
        for node in nodes
    ]
    firsts: dict[str, int] = {}
    for position, node in enumerate(nodes):
        name = node.name if isinstance(node, Constant) and not node.fixed else None
        if name and (first := firsts.setdefault(name, position)) != position:
            tokens[first], tokens[position] = (_SHARED, *tokens[first][1:]), (_SHARED, 0, False, first, 0.0)
    if len(tokens) > MAX_NODES:
        raise InputError(f"The formula has {len(tokens):,} nodes, and the limit is {MAX_NODES}.")
    return np.array(tokens, TOKEN)


@kernel
def write_function(machine: Machine, op: int, first: int, second: int, third: int) -> int:
    """Append a call of any function of the table."""
    if op == Op.POW:
        third = write(machine, Op.LOG_MAGNITUDE, first, first)
    return write_call(machine, op, first, second, third)


@kernel
def _column_register(machine: Machine, column: int) -> int:
    for register in range(machine.length):
        if machine.code[register].op == Op.COLUMN and machine.code[register].column == column:
            return register
    return write_column(machine, column)


@kernel
def _write_with_token(machine: Machine, op: Op, operand: int, token: Token, prior: Prior) -> int:
    register = write_with_number(machine, op, operand, token.number)
    if token.is_free:
        token.column = set_free(machine, register, prior)
        machine.code[register].unit = abs(token.number) if abs(token.number) > 0 else 1.0
    return register


@kernel
def _register_of(machine: Machine, tokens: Tokens, entry: int) -> int:
    if entry >= 0:
        return entry
    return _write_with_token(machine, Op.NUMBER, machine.length, tokens[~entry], Prior.FACTOR)


@kernel
def write_tree(machine: Machine, tokens: Tokens) -> int:
    """Append a tree and return its register. A free token's `column` is set to its place among the free numbers."""
    # The stack holds registers. A number waits there as ~position, since its user may be able to carry it.
    stack, top = machine.stack, 0
    for position in range(len(tokens)):
        if tokens[position].op == Op.SHARED and tokens[position].is_free:
            _register_of(machine, tokens, ~position)
    for position in range(len(tokens) - 1, -1, -1):
        token = tokens[position]
        op = token.op
        top -= token.arity
        left = stack[top + token.arity - 1] if token.arity else NO_REGISTER
        right = stack[top + token.arity - 2] if token.arity > 1 else left
        if op == Op.NUMBER:
            result = ~position
        elif op == Op.COLUMN:
            result = _column_register(machine, token.column)
        elif op == Op.SLOT:
            result = machine.slots[token.column]
        elif op == Op.SHARED:
            result = machine.free[token.column if token.is_free else tokens[token.column].column]
        elif op == Op.ADD and (left < 0) != (right < 0):
            result = _write_with_token(machine, Op.SHIFT, max(left, right), tokens[~min(left, right)], Prior.OFFSET)
        elif op == Op.MUL and (left < 0) != (right < 0):
            result = _write_with_token(machine, Op.SCALE, max(left, right), tokens[~min(left, right)], Prior.FACTOR)
        elif op == Op.POW and right < 0:
            base = _register_of(machine, tokens, left)
            if tokens[~right].is_free:
                result = _write_with_token(machine, Op.RAISE, base, tokens[~right], Prior.EXPONENT)
            else:
                result = write_fixed_power(machine, base, tokens[~right].number)
        else:
            first = _register_of(machine, tokens, left)
            second = _register_of(machine, tokens, right) if token.arity > 1 else first
            third = _register_of(machine, tokens, stack[top]) if token.arity > 2 else first
            result = write_function(machine, op, first, second, third)
        stack[top] = result
        top += 1
    return _register_of(machine, tokens, stack[0])
