"""Solving a formula for a variable that it holds once, by undoing its functions from the outside in."""

from gpstudio.expression.calculus import ONE
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, variables

_INVERSES = {
    "neg": "neg",
    "exp": "log",
    "log": "exp",
    "sqrt": "square",
    "square": "sqrt",
    "sin": "asin",
    "asin": "sin",
    "cos": "acos",
    "acos": "cos",
    "tan": "atan",
    "atan": "tan",
}


def solved_for(name: str, tree: Node, value: Node) -> Node | None:
    """The variable, given the tree's value. None if it cannot be isolated. Roots and arcs take their main branch."""
    if tree == Variable(name):
        return value
    match tree:
        case Call("log", (Call("div", (share, Call("sub", (Constant(1.0), same)))),)) if share == same:
            return solved_for(name, share, call("logistic", value))
        case Call("div", (Call("log", (inner,)), Call("log", (Constant() as base,)))):
            return solved_for(name, inner, call("pow", base, value))
        case Call("cbrt", (inner,)):
            return solved_for(name, inner, call("pow", value, Constant(3.0, fixed=True)))
        case Call(function, (inner,)) if function in _INVERSES:
            return solved_for(name, inner, call(_INVERSES[function], value))
        case Call(function, (left, right)) if name not in variables(right):
            root = Constant(1 / right.value, fixed=True) if isinstance(right, Constant) and right.value else None
            undone = {
                "add": call("sub", value, right),
                "sub": call("add", right, value),
                "mul": call("div", value, right),
                "div": call("mul", right, value),
                "pow": call("pow", value, root or call("div", ONE, right)),
            }
            return solved_for(name, left, undone[function]) if function in undone else None
        case Call(function, (left, right)) if name not in variables(left):
            undone = {
                "add": call("sub", value, left),
                "sub": call("sub", left, value),
                "mul": call("div", value, left),
                "div": call("div", left, value),
                "pow": call("div", call("log", value), call("log", left)),
            }
            return solved_for(name, right, undone[function]) if function in undone else None
    return None
