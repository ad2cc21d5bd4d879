"""From a recipe to its target line."""

import math
from itertools import chain, count

from gpstudio.data.steps import Derivative, Lag
from gpstudio.expression.calculus import substituted
from gpstudio.expression.printer import format_as_typed, format_number
from gpstudio.expression.tree import Constant, Node, Variable, call
from gpstudio.task.forms import Form, NamedConstant
from gpstudio.task.implicit import law_columns
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import task_of


def line_of(recipe: Recipe, most_inputs: float = math.inf) -> str:
    """The line that reads back as this recipe. More chosen inputs than `most_inputs` are written as `...`."""
    spellings = _spellings(recipe)
    if task_of(recipe).is_implicit:
        columns = (spellings.get(name, Variable(name)) for name in law_columns(recipe))
        return f"{format_as_typed(call('f', *columns))} = constant"
    names = chain("fghuvw", (f"f{number}" for number in count(7)))

    def equation(asked: Recipe, function: str) -> str:
        form = asked.form or Form(left=asked.target, right=f"{function}(...)")
        inputs = [name for name in asked.inputs if name != asked.target]
        sides = (form.sides[0], form.right_with(inputs if recipe.others or len(inputs) <= most_inputs else []))
        by_group = {one.name: Variable(f"{one.name}[{recipe.group}]") for one in form.constants if one.by_group}
        text = " = ".join(format_as_typed(substituted(side, spellings | by_group)) for side in sides)
        order = (f"{one.name} > {lower}" for one in form.constants for lower in one.above)
        return ", ".join(filter(None, (text, *map(_condition, form.constants), *order)))

    return "; ".join(map(equation, recipe.equations, names))


def spelled(recipe: Recipe, identifier: str) -> str:
    """A column as a line writes it, such as D(x, t)."""
    return format_as_typed(_spellings(recipe).get(identifier, Variable(identifier)))


def _spellings(recipe: Recipe) -> dict[str, Node]:
    spellings: dict[str, Node] = {}
    for step in recipe.steps:
        if isinstance(step, Lag | Derivative):
            tree = spellings.get(step.column, Variable(step.column))
            if isinstance(step, Lag):
                spellings[step.name] = call("lag", tree, Constant(float(step.rows)))
            elif step.against and step.window is None:
                for _ in range(step.order):
                    spellings[step.name] = tree = call("D", tree, Variable(step.against))
    return spellings


def _condition(constant: NamedConstant) -> str:
    low, high = (None if end is None else format_number(end) for end in (constant.low, constant.high))
    if constant.is_given:
        return f"{constant.name} = {low}"
    if low and not high:
        return f"{constant.name} > {low}"
    return " < ".join(filter(None, (low, constant.name, high))) if high else ""
