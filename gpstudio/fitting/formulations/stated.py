"""Target lines that say more than their target and inputs."""

from dataclasses import replace

from gpstudio.errors import InputError
from gpstudio.expression.calculus import ZERO, substituted, unknown
from gpstudio.expression.tree import Call, Node, Variable, call, free_constants, replaced
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.framing import frame_residual
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.templates import Template, matched
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.dataset import Dataset
from gpstudio.task.forms import Statement
from gpstudio.wording import counted

_RIGHT = "the right side"


class TemplateFormulation(Formulation):
    """Each unknown function is called with one list of arguments."""

    def __init__(self, dataset: Dataset, statement: Statement) -> None:
        super().__init__(dataset)
        self.statement = statement
        self.template = Template.of(statement.right, statement.bounds)

    def problem(self) -> Problem:
        problem, constants = super().problem(), len(free_constants(self.statement.right))
        if problem.row_count < constants:
            raise InputError(
                f"{counted(constants, 'constant')} cannot be fitted to {counted(problem.row_count, 'row')}."
            )
        framed = problem.in_template(self.template)
        return (
            problem.with_columns(framed.columns)
            if isinstance(self.template.right, Variable) and self.template.is_simple
            else framed
        )

    def answer(self, found: Node) -> Node | None:
        return self.statement.solved(
            self.template.filled([found]) if self.template.is_simple else _without_zeros(found)
        )

    def as_found(self, answer: Node) -> Node | None:
        right = (matched(self.statement.solved(Variable(_RIGHT)), answer, [_RIGHT]) or {}).get(_RIGHT)
        split = right and self.template.split(right)
        return (split[0][0] if self.template.is_simple else right) if split else None


class RepeatedCallFormulation(Formulation):
    """One function of one argument is called at several points, as in f(a) + f(b)."""

    def __init__(self, dataset: Dataset, statement: Statement) -> None:
        super().__init__(dataset)
        self.statement = statement

    def problem(self) -> Problem:
        problem, calls = super().problem(), self.statement.unknowns
        right = replaced(self.statement.right, {one: unknown(one.arguments[0]) for one in calls})
        framing, target = frame_residual(right, problem.columns, own_columns=1)
        point = evaluate(calls[0].arguments[0], problem.columns, problem.row_count)
        return replace(problem, columns={"point": point}, target=problem.target + target, framing=framing)

    def answer(self, found: Node) -> Node | None:
        calls = {one: substituted(found, {"point": one.arguments[0]}) for one in self.statement.unknowns}
        return self.statement.solved(replaced(self.statement.right, calls))

    def as_found(self, answer: Node) -> Node | None:
        return None


def _without_zeros(tree: Node) -> Node:
    """Without the terms of unknown functions that turned out to be nothing."""
    if not isinstance(tree, Call):
        return tree
    arguments = tuple(map(_without_zeros, tree.arguments))
    match tree.function, [argument == ZERO for argument in arguments]:
        case ("mul", [True, _] | [_, True]) | ("div" | "neg", [True, *_]):
            return ZERO
        case ("add" | "sub", [_, True]):
            return arguments[0]
        case ("add" | "sub", [True, _]):
            return arguments[1] if tree.function == "add" else call("neg", arguments[1])
    return Call(tree.function, arguments)
