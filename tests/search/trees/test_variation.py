from collections import Counter

import numpy as np
import pytest

from gpstudio.expression.functions import SELECTABLE_FUNCTIONS
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Call, free_constants, functions_used, size, walk
from gpstudio.kernels.assembler import MAX_NODES, tokenise
from gpstudio.search.trees.forest import alphabet_of, forest_of, restored_forest, to_tree
from gpstudio.search.trees.variation import BreedingPlan, Operation, TreeLimits, breed

NAMES = ("x", "y")
ALPHABET = alphabet_of(("add", "sin", "if"), 2, (2.0, 3.0))
ROOMY = TreeLimits(15, MAX_NODES, 0.9)


def depth(tree):
    return 1 + max(map(depth, tree.arguments)) if isinstance(tree, Call) else 0


def trees(forest):
    return [to_tree(forest.tree(index), NAMES) for index in range(forest.tree_count)]


def bred(operation, parents=(), shape=ROOMY, count=600, depth=4, alphabet=ALPHABET):
    forest = forest_of([tokenise(parse_formula(text), NAMES) for text in parents])
    orders = BreedingPlan(np.full(count, operation), np.arange(count) % max(len(parents), 1), np.full(count, depth))
    return trees(breed(forest, orders, alphabet, shape, np.random.default_rng(0)))


def test_random_trees_have_a_function_at_the_root_and_keep_to_their_depth_and_alphabet():
    grown = bred(Operation.GROW)
    assert {depth(tree) for tree in grown} == {1, 2, 3, 4}
    assert set().union(*map(functions_used, grown)) == {"add", "sin", "if"}
    numbers = [constant.value for tree in grown for constant in free_constants(tree)]
    assert 2 <= min(numbers) < 2.05 and 2.95 < max(numbers) <= 3


def test_full_trees_are_full():
    assert {size(tree) for tree in bred(Operation.FULL, depth=3, alphabet=alphabet_of(["add"], 2, None))} == {15}


def test_crossover_swaps_subtrees_without_losing_a_node():
    parents = ["pdiv(0.85 + x, x)", "y - y*1.65"]
    children = bred(Operation.CROSS, parents)

    def labels(pair):
        return Counter(node.function if isinstance(node, Call) else node for tree in pair for node in walk(tree))

    assert all(labels(children[i : i + 2]) == labels(map(parse_formula, parents)) for i in range(0, 600, 2))
    assert parse_formula("pdiv(y*1.65, x)") in children  # the paper's own example


def test_a_crossover_that_goes_too_deep_copies_both_parents():
    parents = ["sin(sin(sin(x)))", "cos(cos(cos(y)))"]
    children = bred(Operation.CROSS, parents, TreeLimits(3, MAX_NODES, 0.9))
    assert {depth(child) for child in children} == {3}
    assert len(set(children)) > 2


@pytest.mark.parametrize("max_size", [3, 20, MAX_NODES])
def test_any_run_of_operations_gives_valid_trees_within_the_limits(max_size):
    rng, alphabet = np.random.default_rng(max_size), alphabet_of(SELECTABLE_FUNCTIONS, 2, (-1, 1))
    forest, operations = forest_of([]), np.full(100, Operation.FULL)
    for _ in range(30):
        orders = BreedingPlan(operations, rng.integers(100, size=100), rng.integers(13, size=100))
        forest = breed(forest, orders, alphabet, TreeLimits(12, max_size, 0.5), rng)
        restored_forest(forest.to_arrays("bred"), "bred", 2, max_size)
        operations = rng.choice([operation for operation in Operation if operation != Operation.CROSS], 100)
        operations[:30] = Operation.CROSS
    assert max(map(depth, trees(forest))) <= 12
