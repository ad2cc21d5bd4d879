"""Quick ways out of a question whose answer is dull, as when a logger has recorded one quantity twice."""

from gpstudio.data.columns.time_order import time_column
from gpstudio.data.table import Column, Kind, Table
from gpstudio.expression.tree import Call, Node, Variable, variables
from gpstudio.task.categories import with_input
from gpstudio.task.changes import without_form
from gpstudio.task.recipe import Recipe


def time_to_follow(table: Table, recipe: Recipe) -> Column | None:
    """The table's clock, unless it is the target itself."""
    time = time_column(table)
    return time if time and time.identifier != recipe.target else None


def against_time(table: Table, recipe: Recipe) -> Recipe:
    """Ask for any formula of the table's clock alone."""
    time = time_to_follow(table, recipe)
    assert time
    plain = without_form(recipe).changed(inputs=())
    if time.kind is Kind.NUMBER:
        return plain.changed(inputs=(time.identifier,))
    return with_input(table, plain, time.identifier)


def rescaled_input(tree: Node) -> str | None:
    """The input, if the formula only shifts and scales one."""
    match tree:
        case Variable(name):
            return name
        case Call("add" | "sub" | "mul" | "div" | "neg" as function, (first, *rest)):
            if not any(map(variables, rest)):
                return rescaled_input(first)
            if function != "div" and not variables(first):
                return rescaled_input(rest[0])
    return None
