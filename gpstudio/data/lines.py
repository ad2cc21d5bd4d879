"""Between a recipe and its target line. A name is a column if there is one, and otherwise a constant to fit."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from gpstudio.data.changes import with_classes, with_suitable_holdout, with_target
from gpstudio.data.doubts import Doubt, Slip, resembled
from gpstudio.data.forms import Asked, Form, NamedConstant
from gpstudio.data.names import is_identifier, new_identifier
from gpstudio.data.recipe import Recipe, numeric_forms, with_input
from gpstudio.data.step_kinds import NewColumn
from gpstudio.data.steps import Derivative, Formula, Lag
from gpstudio.data.table import Column, Kind, Table
from gpstudio.errors import InputError
from gpstudio.expression.calculus import substituted
from gpstudio.expression.equations import EquationError
from gpstudio.expression.inversion import solved_for
from gpstudio.expression.parser import FormulaError
from gpstudio.expression.printer import format_as_typed, format_formula, format_number
from gpstudio.expression.target_line import (
    ACROSS_ROWS,
    BUILT_INS,
    TypedEquation,
    in_table_functions,
    read_equations,
    typed_names,
    unknown_calls,
)
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, replaced, variables, walk

MOST_CONSTANTS = 32
MOST_FUNCTIONS = 8
MOST_EQUATIONS = 12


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
    reader = _Reader(table, recipe, line)
    first, *others = everything = [reader.asked(equation) for equation in equations]
    for number, (asked, equation) in enumerate(zip(everything, equations, strict=True)):
        if any(asked.target == earlier.target for earlier in everything[:number]):
            raise FormulaError("Two equations have the same target.", min(equation.positions.values()))
    result = reader.recipe.changed(**dict(first), others=tuple(others))
    if result.loss == "log-loss" and not (first.form and first.form.is_logistic):
        result = result.changed(loss=None)
    result = with_suitable_holdout(table, recipe, result)
    return Reading(result, tuple(reader.constants), tuple(reader.functions), tuple(reader.doubts.values()))


def read_marked_line(table: Table, recipe: Recipe, line: str) -> Reading:
    """As `read_line`, for a front that has only text: an error's message points at its place in the line."""
    try:
        return read_line(table, recipe, line)
    except FormulaError as error:
        raise InputError(EquationError(str(error), error.position, line.replace("\n", ";")).marked) from None


def line_of(recipe: Recipe, most_inputs: float = math.inf) -> str:
    """The line that reads back as this recipe. More chosen inputs than `most_inputs` are written as `...`."""
    spellings = _spellings(recipe)
    names = (*"fghuvw", *(f"f{number}" for number in range(7, MOST_EQUATIONS + 1)))

    def equation(asked: Recipe, function: str) -> str:
        form = asked.form or Form(left=asked.target, right=f"{function}(...)")
        inputs = [name for name in asked.inputs if name != asked.target]
        sides = (form.sides[0], form.right_with(inputs if recipe.others or len(inputs) <= most_inputs else []))
        text = " = ".join(format_as_typed(substituted(side, spellings)) for side in sides)
        return ", ".join(filter(None, (text, *map(_condition, form.constants))))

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


class _Reader:
    def __init__(self, table: Table, recipe: Recipe, line: str) -> None:
        self._original, self.recipe, self._line = table, recipe, line
        self._named = {getattr(one, key): one for key in ("label", "identifier") for one in table.columns}
        self.constants: dict[str, None] = {}
        self.functions: dict[str, None] = {}
        self.doubts: dict[str, Doubt] = {}
        self._positions: dict[Node, int] = {}
        self._own_constants: dict[str, None] = {}

    @property
    def _table(self) -> Table:
        """With the columns that the steps make, though without their values."""
        made = (Column(step.name, step.name, np.empty(0)) for step in self.recipe.steps if isinstance(step, NewColumn))
        return Table((*self._original.columns, *made))

    def asked(self, equation: TypedEquation) -> Asked:
        self._positions, self._own_constants = equation.positions, {}
        for unknown in unknown_calls(equation.left):
            raise self._error(
                f"There is no function named {unknown.function}. One to evolve goes on the right.", unknown
            )
        is_logistic = isinstance(equation.right, Call) and equation.right.function == "logistic"
        left = (is_logistic and self._class_target(equation.left)) or self._resolved(equation.left, "the left side")
        if not variables(left):
            raise self._error("The left side needs a column, which is the target.", equation.left)
        target = variables(left)[0]
        if solved_for(target, in_table_functions(left), left) is None:
            raise self._error(f"The left side cannot be solved for {target}. Use the target only once.", equation.left)
        right = self._resolved(equation.right, "")
        unknowns = unknown_calls(right)
        if (weighting := self.recipe.weighting) and weighting.column == target:
            raise self._error(f"{target} holds the {weighting.kind}, so it cannot be the target.", equation.left)
        chosen = tuple(name for name in with_target(self.recipe, target).inputs if name != target)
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
        inputs = tuple(name for name in (*variables(right), *variables(left)[1:]) if name not in self._own_constants)
        if not inputs:
            for doubt in self.doubts.values():
                raise Slip(replace(doubt, message=f"The right side needs a column. Did you mean {doubt.suggestion}?"))
            raise FormulaError("The right side needs at least one column.", max(self._positions.values()))
        if len(unknowns) == 1 and all(isinstance(argument, Variable) for argument in unknowns[0].arguments):
            if right == unknowns[0] and isinstance(left, Variable):
                return Asked(target=target, inputs=variables(right))
            inputs, right = variables(unknowns[0]), replaced(right, {unknowns[0]: call(unknowns[0].function)})
        form = Form(left=format_as_typed(left), right=format_as_typed(right), constants=constants)
        return Asked(target=target, inputs=tuple(dict.fromkeys(inputs)), form=form)

    def _place_on_the_right(self, name: str) -> int:
        """Where the name stands by itself, and not within D or lag."""
        equals = self._line.find("=", min(self._positions.values()))
        places = (one.place.start for one in typed_names(self._line) if one.name == name and one.place.start > equals)
        return next((at for at in places if not self._line[:at].rstrip("( ").endswith(ACROSS_ROWS)), equals)

    def _checked_unknowns(self, right: Node) -> list[Call]:
        unknowns = unknown_calls(right)
        if len(unknowns) > MOST_FUNCTIONS:
            raise self._error(f"A line can call up to {MOST_FUNCTIONS} functions to evolve.", unknowns[-1])
        for unknown in unknowns:
            if not unknown.arguments or not all(map(variables, unknown.arguments)):
                raise self._error(f"{unknown.function} needs one or more columns as its arguments.", unknown)
        names = [unknown.function for unknown in unknowns]
        is_one_curve = len(set(names)) == 1 and all(len(unknown.arguments) == 1 for unknown in unknowns)
        if len(set(names)) < len(names) and (self._own_constants or not is_one_curve):
            repeated = max(names, key=names.count)
            raise FormulaError(
                f"{repeated} is called with different arguments. That works only for one function of one argument, "
                "in a line without constants. Give each call a name of its own.",
                max(place for node, place in self._positions.items() if getattr(node, "function", "") == repeated),
            )
        return unknowns

    def _named_constants(self, equation: TypedEquation) -> tuple[NamedConstant, ...]:
        for name in equation.ranges:
            if name not in self._own_constants:
                raise self._error(f"{name} is not a constant of the line, so it cannot have a bound.", Variable(name))
        constants = []
        for name in self._own_constants:
            low, high = (end if math.isfinite(end) else None for end in equation.ranges.get(name, (math.inf,) * 2))
            constants.append(NamedConstant(name=name, low=low, high=high))
            if constants[-1].is_given:
                self.doubts.pop(name, None)
            else:
                self.constants[name] = None
        if len(constants) > MOST_CONSTANTS:
            raise self._error(f"A line can have up to {MOST_CONSTANTS} constants.", Variable(constants[-1].name))
        return tuple(constants)

    def _resolved(self, tree: Node, columns_only: str) -> Node:
        """With identifiers for all columns. `columns_only` names a place where no constant may stand."""
        match tree:
            case Call("pow", (Variable("e"), exponent)) if not self._column("e"):
                return call("exp", self._resolved(exponent, columns_only))
            case Variable(name) if column := self._column(name):
                if len(names := self._numeric(column, tree)) > 1:
                    raise self._error(f"{column.label} holds text, which only a function to evolve can take.", tree)
                return Variable(names[0])
            case Variable(name):
                return self._constant(name, columns_only)
            case Call("lag" | "D"):
                return self._across_rows(tree)
            case Call(function, arguments) if function in BUILT_INS:
                return Call(function, tuple(self._resolved(argument, columns_only) for argument in arguments))
            case Call(function, arguments):
                if columns_only:
                    raise self._error(
                        f"There is no function named {function}, and {columns_only} cannot evolve one.", tree
                    )
                self._note_function(tree)
                resolved = call(
                    function, *dict.fromkeys(part for one in arguments for part in self._argument(one, function))
                )
                self._positions.setdefault(resolved, self._positions.get(tree, 0))
                return resolved
        return tree

    def _argument(self, tree: Node, function: str) -> list[Node]:
        if isinstance(tree, Variable) and (column := self._column(tree.name)):
            return [Variable(name) for name in self._numeric(column, tree)]
        return [self._resolved(tree, f"an argument of {function}")]

    def _column(self, name: str) -> Column | None:
        made = (step for step in self.recipe.steps if isinstance(step, NewColumn) and step.name == name)
        return next((Column(name, name, np.empty(0)) for _ in made), self._named.get(name))

    def _numeric(self, column: Column, typed: Node) -> list[str]:
        """Dates stand for elapsed time, and text for one column a category."""
        if column.kind is Kind.NUMBER:
            return [column.identifier]
        try:
            self.recipe = self.recipe.changed(steps=with_input(self._table, self.recipe, column.identifier).steps)
        except InputError as error:
            raise self._error(str(error), typed) from None
        return numeric_forms(self.recipe, column.identifier)

    def _class_target(self, left: Node) -> Node | None:
        if not (isinstance(left, Variable) and (column := self._column(left.name))):
            return None
        try:
            classified = with_classes(self._table, self.recipe, column.identifier)
        except InputError:
            return None  # a share between 0 and 1 can follow a logistic too
        self.recipe = self.recipe.changed(steps=classified.steps, inputs=classified.inputs, target=classified.target)
        return Variable(classified.target)

    def _constant(self, name: str, columns_only: str) -> Node:
        columns = self._table.columns
        meant = resembled(name, {text: one.identifier for one in columns for text in (one.label, one.identifier)})
        question = f" Did you mean {meant}?" if meant else ""
        if columns_only or not (is_identifier(name) or name == "lambda"):
            rule = f" Only columns can stand in {columns_only}." if columns_only and not meant else ""
            error = self._error(f"There is no column named {name}.{question}{rule}", Variable(name))
            raise Slip(Doubt(name, error.position, meant, str(error))) if meant else error
        if meant:
            self._doubt(name, Variable(name), meant, f"{name} is taken as a constant to fit.{question}")
        self._own_constants[name] = None
        return Variable(name)

    def _note_function(self, unknown: Call) -> None:
        name = unknown.function
        self.functions[name] = None
        meant = resembled(name, {built_in: built_in for built_in in BUILT_INS}) if len(name) > 2 else None
        is_product = self._column(name) and not all(isinstance(part, Variable) for part in unknown.arguments)
        if meant := f"{name}*" if is_product else meant:
            self._doubt(name, unknown, meant, f"{name} is taken as a function to evolve. Did you mean {meant}(…)?")

    def _across_rows(self, tree: Call) -> Node:
        match tree:
            case Call("lag", (source,)):
                return self._made(Lag, "{column}_lag1", column=self._source(source), rows=1)
            case Call("lag", (source, Constant(rows))) if rows % 1 == 0 and 1 <= rows <= 1e6:
                return self._made(Lag, "{column}_lag{rows}", column=self._source(source), rows=int(rows))
            case Call("D", (source, Variable(by) as against)):
                along = self._column(by)
                if along is None or along.kind is Kind.TEXT:
                    raise self._error(f"There is no column of numbers or dates named {by}.", against)
                order, pattern = 1, "d{column}_d{against}"
                if isinstance(source, Call) and source.function == "D" and source.arguments[1:] == (against,):
                    source, order, pattern = source.arguments[0], 2, "d2{column}_d{against}2"
                fields = {"column": self._source(source), "against": along.identifier, "order": order, "window": None}
                return self._made(Derivative, pattern, **fields)
        usage = "lag(column, rows), with a whole number of rows" if tree.function == "lag" else "D(column, time)"
        raise self._error(f"Write {usage}.", tree)

    def _source(self, tree: Node) -> str:
        source = self._resolved(tree, "D or lag")
        if not variables(source):
            raise self._error("D and lag need a column.", tree)
        if not isinstance(source, Variable):
            source = self._made(Formula, "{formula}", formula=format_formula(in_table_functions(source)))
        return source.name

    def _made(self, kind: type[Lag | Derivative | Formula], pattern: str, **fields: Any) -> Variable:
        for step in self.recipe.steps:
            if isinstance(step, kind) and all(getattr(step, name) == value for name, value in fields.items()):
                return Variable(step.name)
        made = kind(name=new_identifier(pattern.format(**fields), self._table.identifiers), **fields)
        self.recipe = self.recipe.changed(steps=(*self.recipe.steps, made))
        return Variable(made.name)

    def _doubt(self, name: str, node: Node, suggestion: str, message: str) -> None:
        self.doubts.setdefault(
            name, Doubt(name, self._positions.get(node, 0), suggestion, message, isinstance(node, Call))
        )

    def _error(self, message: str, node: Node) -> FormulaError:
        return FormulaError(message, next((self._positions[part] for part in walk(node) if part in self._positions), 0))
