"""The states of a typed system that have an equation and no column."""

from collections.abc import Sequence

from gpstudio.data.columns.names import is_identifier
from gpstudio.data.steps import Unmeasured
from gpstudio.data.table import Table
from gpstudio.expression.target_line import TypedEquation, unknown_calls
from gpstudio.expression.tree import Call, Node, Variable
from gpstudio.task.lines.doubts import resembled
from gpstudio.task.recipe import Recipe


def with_unmeasured_states(table: Table, recipe: Recipe, equations: Sequence[TypedEquation]) -> Recipe:
    """With a step for each, and none for those of an earlier line. A name that looks like a slip gets none."""
    gone = {step.name for step in recipe.steps if isinstance(step, Unmeasured)}
    states = [name for one in equations if (name := _differentiated(one.left))]
    known = {text: text for one in table.columns for text in (one.label, one.identifier)}
    known |= {name: name for step in recipe.steps if (name := step.writes()) and name not in gone}
    others = {text: text for text in known if text not in states}
    wanted = [name for name in dict.fromkeys(states) if name not in known and is_identifier(name)]
    wanted = [name for name in wanted if not resembled(name, others)]
    if len(wanted) == len(set(states)) or any(unknown_calls(one.right) for one in equations):
        wanted = []
    new = [Unmeasured(name=name) for name in wanted if name not in gone]
    gone -= set(wanted)
    steps = []
    for step in recipe.steps:
        if step.writes() in gone or gone.intersection(step.reads()):
            gone.add(step.writes() or "")
        else:
            steps.append(step)
    if not (new or gone):
        return recipe
    return recipe.changed(steps=(*steps, *new), inputs=tuple(name for name in recipe.inputs if name not in gone))


def _differentiated(left: Node) -> str | None:
    match left:
        case Call("D", (Variable(name), _)):
            return name
        case Call("D", (inner, _)):
            return _differentiated(inner)
    return None
