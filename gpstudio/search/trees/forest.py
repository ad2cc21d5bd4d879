"""Many trees in one array of tokens, and the alphabet that they are written in."""

from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import IntArray
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Call, Constant, Node, Variable, functions_used, size, variables, walk
from gpstudio.kernels.assembler import TOKEN, Tokens, tokenise
from gpstudio.kernels.machine import Op


class Forest(NamedTuple):
    """Tree i is tokens[bounds[i]:bounds[i + 1]], parents first and left to right."""

    tokens: Tokens
    bounds: IntArray

    @property
    def sizes(self) -> IntArray:
        return np.diff(self.bounds)

    @property
    def tree_count(self) -> int:
        return len(self.bounds) - 1

    def tree(self, index: int) -> Tokens:
        return self.tokens[self.bounds[index] : self.bounds[index + 1]]

    def chosen(self, indices: IntArray) -> "Forest":
        """A copy of these trees, in this order."""
        sizes = self.sizes[indices]
        bounds = _bounds(sizes)
        positions = np.arange(bounds[-1]) + np.repeat(self.bounds[indices] - bounds[:-1], sizes)
        return Forest(self.tokens.take(positions), bounds)

    def to_arrays(self, name: str) -> dict[str, np.ndarray]:
        return {f"{name}_tokens": self.tokens.copy(), f"{name}_sizes": self.sizes}


class Alphabet(NamedTuple):
    """What random trees are made of. A new number is drawn evenly from `lowest` to `highest`."""

    functions: Tokens
    terminals: Tokens
    lowest: float
    highest: float


def _bounds(sizes: Sequence[int] | IntArray) -> IntArray:
    bounds = np.zeros(len(sizes) + 1, np.int64)
    bounds[1:] = np.cumsum(sizes)
    return bounds


def forest_of(trees: Sequence[Tokens]) -> Forest:
    # Without the dtype, NumPy would pack the tokens into another layout than the kernels'.
    return Forest(np.concatenate([np.empty(0, TOKEN), *trees], dtype=TOKEN), _bounds([len(tree) for tree in trees]))


def joined(forests: Sequence[Forest]) -> Forest:
    tokens = forest_of([forest.tokens for forest in forests]).tokens
    return Forest(tokens, _bounds(np.concatenate([forest.sizes for forest in forests])))


def function_token(name: str) -> tuple[int, int, bool, int, float]:
    return Op[name.upper()].value, FUNCTIONS[name].arity, False, 0, 0.0


def alphabet_of(functions: Collection[str], column_count: int, numbers: tuple[float, float] | None) -> Alphabet:
    """`numbers` is the range of new constants, or None for trees without any."""
    terminals = [(Op.COLUMN.value, 0, False, column, 0.0) for column in range(column_count)]
    if numbers:
        terminals.append((Op.NUMBER.value, 0, True, 0, 0.0))
    calls = np.array([function_token(name) for name in functions], TOKEN)
    return Alphabet(calls, np.array(terminals, TOKEN), *map(float, numbers or (0, 0)))


def to_tree(tokens: Tokens, names: Sequence[str]) -> Node:
    stack: list[Node] = []
    for op, arity, is_free, column, number in tokens[::-1].tolist():
        if arity:
            stack.append(Call(Op(op).name.lower(), tuple([stack.pop() for _ in range(arity)])))
        else:
            stack.append(Variable(names[column]) if op == Op.COLUMN else Constant(number, fixed=not is_free))
    return stack[0]


def has_numbers(tree: Node) -> bool:
    return any(isinstance(node, Constant) for node in walk(tree))


def spelled_in(alphabet: Alphabet, tree: Node, names: Sequence[str], max_size: int) -> Tokens | None:
    """A user's formula as tokens, unless it is too large or uses something that the alphabet lacks."""
    is_possible = (
        size(tree) <= max_size
        and set(variables(tree)) <= set(names)
        and all(Op[name.upper()] in alphabet.functions["op"] for name in functions_used(tree))
        and (Op.NUMBER in alphabet.terminals["op"] or not has_numbers(tree))
    )
    return tokenise(tree, names) if is_possible else None


def restored_forest(arrays: Mapping[str, np.ndarray], name: str, column_count: int, max_size: int) -> Forest:
    """A saved forest. Kernels check no bounds, so anything but whole, valid trees raises ValueError."""
    tokens = np.array(arrays[f"{name}_tokens"].astype(TOKEN, casting="equiv"))
    sizes = arrays[f"{name}_sizes"].astype(np.int64, casting="safe")
    if tokens.ndim != 1 or sizes.ndim != 1 or ((sizes < 1) | (sizes > max_size)).any() or sizes.sum() != len(tokens):
        raise ValueError("its trees have impossible sizes")
    arities = np.full(256, -1)
    arities[[Op.COLUMN, Op.NUMBER]] = 0
    for op, arity, *_ in map(function_token, FUNCTIONS):
        arities[op] = arity
    if (
        (arities[tokens["op"]] != tokens["arity"]).any()
        or (tokens["column"][tokens["op"] == Op.COLUMN] >= column_count).any()
        or (tokens["op"][tokens["is_free"]] != Op.NUMBER).any()
        or not np.isfinite(tokens["number"]).all()
    ):
        raise ValueError("its trees have unknown nodes")
    # Counting one for each leaf, less the branches opened, a total is first reached where each tree ends.
    finished = np.maximum.accumulate(np.append(0, np.cumsum(1 - tokens["arity"].astype(np.int64))))
    forest = Forest(tokens, _bounds(sizes))
    if not np.array_equal(np.flatnonzero(np.diff(finished)) + 1, forest.bounds[1:]):
        raise ValueError("its trees are incomplete")
    return forest


def restored_losses(array: np.ndarray, count: int) -> np.ndarray:
    losses = array.astype(np.float64, casting="safe")
    if losses.shape != (count,) or not (losses >= 0).all():
        raise ValueError("its scores do not match its trees")
    return losses
