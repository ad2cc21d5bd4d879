"""The filling of gaps as part of an exported formula. It takes two functions beyond the engine's table:

filled(a, c)  a, or c if it is missing
missing(a)    1 if it is missing, and otherwise 0
"""

from collections.abc import Iterable

from gpstudio.expression.tree import Constant, Node, Variable, call, replaced
from gpstudio.task.gaps import GapFill

GAP_FUNCTIONS = ("filled", "missing")


def with_gaps_filled(tree: Node, fills: Iterable[GapFill]) -> Node:
    meanings: dict[Node, Node] = {}
    for fill in fills:
        own = Variable(fill.column)
        meanings[own] = call("filled", own, Constant(fill.value, fixed=True))
        if fill.flag:
            meanings[Variable(fill.flag)] = call("missing", own)
    return replaced(tree, meanings) if meanings else tree
