"""What is left of a formula without the values of its constants, to tell whether two searches found the same one."""

from collections.abc import Hashable

from gpstudio.expression.algebra import Applied, Exact, Sum, to_sum
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import Constant, Node, Variable, map_leaves


def form_key(tree: Node) -> Hashable:
    """Equal for formulas that differ only in their constants, signs, and the order of their terms and factors."""
    try:
        return _key(to_sum(tree))
    except (ArithmeticError, ValueError):
        return form_text(tree)


def form_text(tree: Node) -> str:
    """With `c` for each fitted constant that has no name."""

    def lettered(leaf: Constant | Variable) -> Node:
        return Variable(leaf.name or "c") if isinstance(leaf, Constant) and not leaf.fixed else leaf

    return format_formula(map_leaves(tree, lettered), 3)


def _key(part: str | Applied | Sum) -> Hashable:
    if isinstance(part, str):
        return part
    if isinstance(part, Applied):
        return part.function, tuple(map(_key, part.arguments))
    return frozenset(
        frozenset((_key(base), float(power) if isinstance(power, Exact) else None) for base, power in term.factors)
        for term in part.terms
    )
