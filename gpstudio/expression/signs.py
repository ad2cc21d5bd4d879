"""Writing `a - 2*x` for `a + -2*x`, which a fit leaves when a constant comes out negative."""

from dataclasses import replace

from gpstudio.expression.group_constant import GroupConstant
from gpstudio.expression.tree import Call, Constant, Node, call

_OTHER_SIGN = {"add": "sub", "sub": "add"}


def with_plain_signs(tree: Node, of_named: bool = False) -> Node:
    """The same values. A named constant's sign is part of its meaning, so `of_named` is only for display."""

    def without_minus(term: Node) -> Node | None:
        match term:
            case GroupConstant():  # its sign may differ between groups
                return None
            case Constant(value) if value < 0 and (term.name if of_named else not (term.fixed or term.name)):
                return replace(term, value=-value)
            case Call("mul" | "div" as function, (first, second)) if positive := without_minus(first):
                return call(function, positive, second)
        return None

    if not isinstance(tree, Call):
        return tree
    arguments = tuple(with_plain_signs(argument, of_named) for argument in tree.arguments)
    if tree.function in _OTHER_SIGN and (positive := without_minus(arguments[1])):
        return call(_OTHER_SIGN[tree.function], arguments[0], positive)
    return Call(tree.function, arguments)
