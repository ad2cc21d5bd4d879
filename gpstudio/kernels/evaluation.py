"""The values of plain trees, and their derivatives by their constants."""

import math
from collections.abc import Mapping

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.expression.group_constant import with_group_columns
from gpstudio.expression.tree import Node, variables
from gpstudio.kernels.assembler import Tokens, tokenise
from gpstudio.kernels.blocks import ROWS, load, store
from gpstudio.kernels.compilation import entry_kernel, scratch
from gpstudio.kernels.derivatives import propagate, slope_of_number
from gpstudio.kernels.frames import NO_FRAME, assemble
from gpstudio.kernels.interpreter import run_all
from gpstudio.kernels.machine import MACHINE, Frame, Machine, padded
from gpstudio.kernels.vector_maths import strictly

# Long columns are padded a piece at a time, which stays in the cache and takes no memory to speak of.
_ROWS_AT_ONCE = 256 * ROWS


def evaluate(tree: Node, columns: Mapping[str, FloatArray], row_count: int) -> FloatArray:
    """One value a row, and NaN where the tree is undefined."""
    tree, columns = with_group_columns(tree, columns)
    names = variables(tree)
    tokens = tokenise(tree, names)
    bounds = np.array([0, len(tokens)])
    values = np.empty(math.ceil(row_count / ROWS) * ROWS)
    for start in range(0, row_count, _ROWS_AT_ONCE):
        stop = min(start + _ROWS_AT_ONCE, row_count)
        table = padded([columns[name][start:stop] for name in names], stop - start)
        evaluate_trees(
            scratch(MACHINE), tokens, bounds, table, NO_FRAME, values[start : start + table.shape[1]].reshape(1, -1)
        )
    return values[:row_count]


def jacobian(tree: Node, columns: Mapping[str, FloatArray], row_count: int) -> FloatArray:
    """The derivative on each row by each of `free_constants(tree)`. It is zero where it is undefined."""
    tree, columns = with_group_columns(tree, columns)
    names = variables(tree)
    tokens = tokenise(tree, names)
    table = padded([columns[name] for name in names], row_count)
    slopes = np.empty((tokens["is_free"].sum(), table.shape[1]))
    differentiate_tree(scratch(MACHINE), tokens, table, NO_FRAME, slopes)
    return slopes[tokens["column"][tokens["is_free"]], :row_count].T


@entry_kernel
def evaluate_trees(
    machine: Machine, tokens: Tokens, bounds: IntArray, table: FloatArray, frame: Frame, values: FloatArray
) -> None:
    """Fill values[i] for the tree in tokens[bounds[i]:bounds[i + 1]]."""
    for tree in range(len(values)):
        assemble(machine, tokens[bounds[tree] : bounds[tree + 1]], frame)
        for block in range(table.shape[1] // ROWS):
            run_all(machine, table, block)
            result = load(machine.registers, machine.output)
            store(values[tree], block, strictly(result, result))


@entry_kernel
def differentiate_tree(machine: Machine, tokens: Tokens, table: FloatArray, frame: Frame, slopes: FloatArray) -> None:
    assemble(machine, tokens, frame)
    for block in range(table.shape[1] // ROWS):
        run_all(machine, table, block)
        propagate(machine)
        for index in range(machine.free_count):
            store(slopes[index], block, slope_of_number(machine, machine.free[index]))
