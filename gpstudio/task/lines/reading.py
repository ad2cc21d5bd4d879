"""From a target line to the recipe that asks what it does."""

import math
from dataclasses import dataclass, replace
from itertools import chain

from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.equations import EquationError
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.parser import FormulaError
from gpstudio.expression.printer import format_as_typed
from gpstudio.expression.target_line import (
    ACROSS_ROWS,
    TypedEquation,
    in_table_functions,
    read_equations,
    typed_names,
    unknown_calls,
)
from gpstudio.expression.tree import Call, Node, Variable, call, replaced, variables
from gpstudio.task.bounds import Bounds
from gpstudio.task.changes import with_suitable_rows, with_target, without_form
from gpstudio.task.default_roles import usual_errors
from gpstudio.task.forms import Asked, Form, NamedConstant
from gpstudio.task.implicit import law_of, usual_law_columns
from gpstudio.task.lines.doubts import Doubt, Slip
from gpstudio.task.lines.meanings import Meanings
from gpstudio.task.lines.unmeasured import with_unmeasured_states
from gpstudio.task.recipe import Recipe
from gpstudio.task.task import MOST_LAW_COLUMNS, task_of

MOST_CONSTANTS = 32
MOST_FUNCTIONS = 8
MOST_EQUATIONS = 12
_CONSTANT = Variable("constant")
_LAW_HINT = "For a law with no target, write f(x, y) = constant."


@dataclass(frozen=True)
class Reading:
    recipe: Recipe
    constants: tuple[str, ...]  # to fit
    functions: tuple[str, ...]  # to evolve
    doubts: tuple[Doubt, ...]

    @property
    def is_plain(self) -> bool:
        """Whether it is only a target and a list of inputs, with nothing to question."""
        return not (self.recipe.form or self.recipe.others or self.doubts)


def is_line(text: str, table: Table) -> bool:
    """Whether the text is a target line, and not a column's label."""
    return "=" in text and table.match(text) is None


def read_line(table: Table, recipe: Recipe, line: str) -> Reading:
    """The recipe that asks what the line does. No step is worked out, so it is quick. Raises FormulaError.

    `D` and `lag` add the steps that they stand for, unless the recipe has them.
    """
    equations = read_equations(line)
    if len(equations) > MOST_EQUATIONS:
        raise FormulaError(f"A system can have up to {MOST_EQUATIONS} equations.")
    start = without_form(recipe) if task_of(recipe).is_implicit else recipe
    reader = _Reader(table, with_unmeasured_states(table, start, equations), line)
    if law := next(filter(_is_law, equations), None):
        if len(equations) > 1:
            raise FormulaError("A law with no target cannot be part of a system.", min(law.positions.values()))
        implicit = with_suitable_rows(table, recipe, reader.law(law, usual_law_columns(table, recipe)))
        return Reading(implicit, (), tuple(reader.functions), tuple(reader.doubts.values()))
    first, *others = everything = [reader.asked(equation) for equation in equations]
    for number, (asked, equation) in enumerate(zip(everything, equations, strict=True)):
        if any(asked.target == earlier.target for earlier in everything[:number]):
            raise FormulaError("Two equations have the same target.", min(equation.positions.values()))
    result = reader.recipe.changed(**dict(first), others=tuple(others))
    if result.loss == "log-loss" and not task_of(result).has_classes:
        result = result.changed(loss=None)
    result = with_suitable_rows(table, recipe, result)
    return Reading(result, tuple(reader.constants), tuple(reader.functions), tuple(reader.doubts.values()))


def read_marked_line(table: Table, recipe: Recipe, line: str) -> Reading:
    """As `read_line`, for a front that has only text: an error's message points at its place in the line."""
    try:
        return read_line(table, recipe, line)
    except FormulaError as error:
        raise InputError(EquationError(str(error), error.position, line.replace("\n", ";")).marked) from None


def _is_law(equation: TypedEquation) -> bool:
    return equation.left in unknown_calls(equation.left) and equation.right == _CONSTANT


class _Reader(Meanings):
    """Checks that each equation is one that can be asked."""

    def __init__(self, table: Table, recipe: Recipe, line: str) -> None:
        super().__init__(table, recipe)
        self._line = line
        self.constants: dict[str, None] = {}

    def law(self, equation: TypedEquation, usual_columns: tuple[str, ...]) -> Recipe:
        """The recipe for f(columns) = constant. Dots stand for the usual columns."""
        self.begin(equation)
        left = self.resolved(equation.left, "")
        assert isinstance(left, Call)
        self._named_constants(equation)  # there are none, so any bound is refused
        if not all(isinstance(argument, Variable) for argument in left.arguments):
            raise self.error("A law with no target takes plain columns. Add a column for anything else.", left)
        columns = variables(left) or usual_columns
        if not 2 <= len(columns) <= MOST_LAW_COLUMNS:
            raise self.error(f"A law with no target takes from 2 to {MOST_LAW_COLUMNS} columns.", left)
        if (group := self.recipe.group) in columns:
            raise self.error(f"{group} tells the groups apart, so it cannot also be in the law.", Variable(group))
        return law_of(self.recipe, columns)

    def asked(self, equation: TypedEquation) -> Asked:
        self.begin(equation)
        for unknown in unknown_calls(equation.left):
            raise self.error(
                f"There is no function named {unknown.function}. One to evolve goes on the right."
                + f" {_LAW_HINT}" * (unknown == equation.left and len(unknown.arguments) != 1),
                unknown,
            )
        if equation.right == _CONSTANT and not self._column(_CONSTANT.name):
            raise self.error(f"The right side needs at least one column. {_LAW_HINT}", equation.right)
        is_logistic = isinstance(equation.right, Call) and equation.right.function == "logistic"
        left = (is_logistic and self.class_target(equation.left)) or self.resolved(equation.left, "the left side")
        if not variables(left):
            raise self.error("The left side needs a column, which is the target.", equation.left)
        target = variables(left)[0]
        if solved_for(target, in_table_functions(left), left) is None:
            raise self.error(f"The left side cannot be solved for {target}. Use the target only once.", equation.left)
        right = self.resolved(equation.right, "")
        unknowns = unknown_calls(right)
        weighting = self.recipe.weighting
        if weighting and weighting.column == target and weighting != usual_errors(self._original, self.recipe):
            raise self.error(f"{target} holds the {weighting.kind}, so it cannot be the target.", equation.left)
        chosen = tuple(
            name for name in with_target(self.recipe, target).inputs if name not in (target, self.recipe.group)
        )
        right = replaced(
            right, {one: Call(one.function, tuple(map(Variable, chosen))) for one in unknowns if not one.arguments}
        )
        unknowns = self._checked_unknowns(right)
        if target in variables(right):
            where = self._place_on_the_right(target)
            raise FormulaError(
                f"The target {target} cannot explain itself. For its past, write lag({target}, 1).", where
            )
        constants = self._named_constants(equation)
        inputs = tuple(name for name in (*variables(right), *variables(left)[1:]) if name not in self.own_constants)
        if not inputs:
            for doubt in self.doubts.values():
                raise Slip(replace(doubt, message=f"The right side needs a column. Did you mean {doubt.suggestion}?"))
            raise FormulaError("The right side needs at least one column.", max(self.positions.values()))
        if len(unknowns) == 1 and all(isinstance(argument, Variable) for argument in unknowns[0].arguments):
            if right == unknowns[0] and isinstance(left, Variable):
                return Asked(target=target, inputs=variables(right))
            inputs, right = variables(unknowns[0]), replaced(right, {unknowns[0]: call(unknowns[0].function)})
        form = Form.checked(left=format_as_typed(left), right=format_as_typed(right), constants=constants)
        return Asked(target=target, inputs=tuple(dict.fromkeys(inputs)), form=form)

    def _place_on_the_right(self, name: str) -> int:
        """Where the name stands by itself, and not within D or lag."""
        equals = self._line.find("=", min(self.positions.values()))
        places = (one.place.start for one in typed_names(self._line) if one.name == name and one.place.start > equals)
        return next((at for at in places if not self._line[:at].rstrip("( ").endswith(ACROSS_ROWS)), equals)

    def _checked_unknowns(self, right: Node) -> list[Call]:
        unknowns = unknown_calls(right)
        if len(unknowns) > MOST_FUNCTIONS:
            raise self.error(f"A line can call up to {MOST_FUNCTIONS} functions to evolve.", unknowns[-1])
        for unknown in unknowns:
            if not unknown.arguments or not all(map(variables, unknown.arguments)):
                raise self.error(f"{unknown.function} needs one or more columns as its arguments.", unknown)
        names = [unknown.function for unknown in unknowns]
        is_one_curve = len(set(names)) == 1 and all(len(unknown.arguments) == 1 for unknown in unknowns)
        if len(set(names)) < len(names) and (self.own_constants or not is_one_curve):
            repeated = max(names, key=names.count)
            raise FormulaError(
                f"{repeated} is called with different arguments. That works only for one function of one argument, "
                "in a line without constants. Give each call a name of its own.",
                max(place for node, place in self.positions.items() if getattr(node, "function", "") == repeated),
            )
        return unknowns

    def _named_constants(self, equation: TypedEquation) -> tuple[NamedConstant, ...]:
        for name in chain(equation.ranges, *equation.order):
            if name not in self.own_constants:
                raise self.error(f"{name} is not a constant of the line, so it cannot have a bound.", Variable(name))
        try:
            Bounds(equation.ranges, equation.order)
        except InputError as error:
            raise FormulaError(str(error), self._line.rfind(",") + 1) from None
        constants = []
        for name in self.own_constants:
            low, high = (end if math.isfinite(end) else None for end in equation.ranges.get(name, (math.inf,) * 2))
            above = tuple(dict.fromkeys(lower for lower, higher in equation.order if higher == name))
            constants.append(NamedConstant(name=name, low=low, high=high, above=above, by_group=name in self.by_group))
            if constants[-1].is_given and name in self.by_group:
                raise self.error(f"{name} is given one value, so it cannot differ between groups.", Variable(name))
            if constants[-1].is_given:
                self.doubts.pop(name, None)
            else:
                self.constants[name] = None
        if len(constants) > MOST_CONSTANTS:
            raise self.error(f"A line can have up to {MOST_CONSTANTS} constants.", Variable(constants[-1].name))
        return tuple(constants)
