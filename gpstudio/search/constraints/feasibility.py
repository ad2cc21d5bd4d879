"""Feasibility: whether a formula keeps to the constraints. Every model passes this check before it is shown."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from gpstudio.arrays import FloatArray
from gpstudio.errors import InputError
from gpstudio.expression.calculus import substituted
from gpstudio.expression.definitions import expanded, folded
from gpstudio.expression.dimensions import infer_dimensions
from gpstudio.expression.printer import format_as_typed
from gpstudio.expression.tree import (
    Call,
    Constant,
    Node,
    Path,
    Variable,
    free_constants,
    map_leaves,
    replaced,
    variables,
    walk,
)
from gpstudio.fitting.formulations.plain import Formulation
from gpstudio.fitting.formulations.stated import TemplateFormulation
from gpstudio.search.constraints.dimensional_analysis import DimensionVectors
from gpstudio.search.constraints.settings import Constraints, as_square
from gpstudio.search.constraints.shape_keeper import ShapeKeeper, keeper_of
from gpstudio.wording import counted, listed


@dataclass(frozen=True)
class Hole:
    """A place for an evolved formula: an unknown function of the target line, or else the whole model."""

    name: str
    meanings: Mapping[str, Node]  # its variables, and what they stand for in the table's columns
    within: frozenset[str] = frozenset()  # the line's functions that stand around it


class FeasibilityChecker:
    """A part is the formula in one hole. It may call the user's functions by name, or spell them out."""

    def __init__(self, formulation: Formulation, constraints: Constraints) -> None:
        self.formulation, self.constraints = formulation, constraints
        dataset, statement = formulation.dataset, formulation.task.statement
        self.template = formulation.template if isinstance(formulation, TemplateFormulation) else None
        identifiers = {label: name for name, label in dataset.labels.items()}
        self.required = [
            name if name in dataset.inputs else identifiers.get(name, name) for name in constraints.required_inputs
        ]
        self.line: Node = Variable(_place(0))  # the whole model, with a variable for each hole
        self.holes = [Hole(dataset.target, {name: Variable(name) for name in dataset.inputs})]
        if statement:
            calls = statement.unknowns
            places = {one: Variable(_place(number if self.template else 0)) for number, one in enumerate(calls)}
            self.line = statement.solved(replaced(statement.right, places))
            # A function that is called at several points is bred over one variable, which stands for them all.
            points = Call("", tuple(one.arguments[0] for one in calls))
            self.holes = [
                Hole(calls[number].function, meanings, _functions_around(self.line, _place(number)))
                for number, meanings in enumerate(self.template.parts if self.template else [{"point": points}])
            ]

    @cached_property
    def shapes(self) -> ShapeKeeper | None:
        """`violation` leaves them out, since a refit may still meet them."""
        return keeper_of(self.formulation.dataset, self.constraints)

    @cached_property
    def dimensions(self) -> DimensionVectors:
        return DimensionVectors({**self.formulation.dataset.units, **self.constraints.named_units})

    @cached_property
    def hole_dimensions(self) -> list[FloatArray]:
        """The dimension of each hole. Raises InputError unless the target line determines them all."""
        places, vectors = [_place(number) for number in range(len(self.holes))], self.dimensions
        fitted = self.template and (*self.template.searched, *self.template.solved)

        def with_any_unit(leaf: Constant | Variable) -> Node:
            """The line's constants may have any unit. One that a hole absorbs is replaced by 1."""
            if isinstance(leaf, Variable):
                return Constant(1.0, name=leaf.name) if leaf.name in places else leaf
            if leaf.fixed:
                return replace(leaf, fixed=leaf.name in (None, "pi", *vectors.of))
            return leaf if fitted and leaf.name in fitted else Constant(1.0, fixed=True)

        line = map_leaves(self.line, with_any_unit)
        inferred = infer_dimensions(line, vectors.of_leaf, vectors.of[self.formulation.dataset.target])
        if not inferred.is_consistent:
            raise InputError("The units in the target line itself do not agree, so strict units cannot be met.")
        rows = [[constant.name for constant in free_constants(line)].index(place) for place in places]
        if open_ones := [
            hole.name for hole, row in zip(self.holes, rows, strict=True) if not inferred.are_determined[row]
        ]:
            raise InputError(f"The target line leaves the unit of {listed(open_ones)} open, and strict units need it.")
        return list(inferred.of_constants[rows])

    def parts_of(self, found: Node) -> list[Node] | None:
        if self.template is None or self.template.is_simple:
            return [found]
        split = self.template.split(found)
        return split[0] if split else None

    def allows(self, found: Node, answer: Node) -> bool:
        """Whether a finished model may be listed."""
        return not (self.violation(found, answer) or (self.shapes and self.shapes.breach(answer)))

    def violation(self, found: Node, answer: Node | None = None) -> str | None:
        """A sentence on what a found tree breaks, or None. `answer` is the model that is shown for it."""
        constraints, parts, answer = self.constraints, self.parts_of(found), answer or self.formulation.answer(found)
        if parts is None or answer is None:
            return "It does not have the form of the target line."
        if missing := [name for name in self.required if name not in variables(answer)]:
            return f"It lacks the required input {listed(missing)}."
        for number, part in enumerate(parts):
            if violation := self.structural_violation(part, number):
                return violation
        parts = [folded(part, constraints.defined) for part in parts]
        if constraints.whole_numbers and not all(is_whole(leaf) for part in parts for leaf in walk(part)):
            return "It holds a number that is not whole."
        count = sum(1 for part in parts for _ in counted_numbers(part))
        if constraints.max_constants is not None and count > constraints.max_constants:
            return f"It has {counted(count, 'constant')}, and the limit is {constraints.max_constants}."
        size = constraints.complexity(expanded(answer, constraints.defined))
        if constraints.max_size is not None and size > constraints.max_size:
            return f"Its size is {size}, and the limit is {constraints.max_size}."
        return None

    def structural_violation(self, part: Node, number: int) -> str | None:
        """A violation that no change of the part's coefficients would repair."""
        constraints, hole = self.constraints, self.holes[number]
        part = expanded(part, constraints.defined)
        for spelling in (part, folded(part, constraints.defined)) if constraints.nestings else ():
            for inner, outer in nestings_in(spelling, hole):
                if (inner, outer) in constraints.nestings:
                    return f"It has {inner} inside {outer}."
        if constraints.strict_units and not self._has_dimension(part, number):
            return "Its units agree only if a constant has one."
        return None

    def _has_dimension(self, part: Node, number: int) -> bool:
        if isinstance(part, Constant) and part.value == 0:
            return True

        def held(node: Node) -> Node:
            """A fitted exponent is no number that the units could rely on, so its base must have none."""
            if not isinstance(node, Call):
                return replace(node, fixed=True) if isinstance(node, Constant) else node
            is_fitted_power = node.function == "pow" and free_constants(node.arguments[1])
            return Call("exp" if is_fitted_power else node.function, tuple(map(held, node.arguments)))

        tree = substituted(held(part), self.holes[number].meanings)
        return infer_dimensions(tree, self.dimensions.of_leaf, self.hole_dimensions[number]).is_consistent

    def dimension_of(self, meaning: Node) -> FloatArray:
        if (dimension := self.dimensions.of_tree(meaning)) is None:
            raise InputError(f"The units in {format_as_typed(meaning)} do not agree, so strict units cannot be met.")
        return dimension


def is_whole(node: Node) -> bool:
    """A named constant is exempt, and a fitted number is not whole however close it comes."""
    if not isinstance(node, Constant):
        return True
    return node.fixed and (node.value.is_integer() or node.name not in (None, "pi"))


def counted_numbers(tree: Node, path: Path = ()) -> Iterator[tuple[Path, Constant]]:
    """The numbers that count towards the limit on constants."""
    if isinstance(tree, Constant) and not (tree.fixed and (tree.name or abs(tree.value) in (0, 1))):
        yield path, tree
    for place, argument in enumerate(tree.arguments if isinstance(tree, Call) else ()):
        is_exponent = isinstance(tree, Call) and tree.function == "pow" and place == 1
        if not is_exponent or variables(argument) or free_constants(argument):
            yield from counted_numbers(argument, (*path, place))


def functions_in(tree: Node) -> set[str]:
    return {as_square(node).function for node in walk(tree) if isinstance(node, Call)}


def nestings_in(part: Node, hole: Hole, around: frozenset[str] = frozenset()) -> Iterator[tuple[str, str]]:
    """Each inner function with each outer one, unless the user typed both."""
    if isinstance(part, Variable) and part.name in hole.meanings:
        yield from ((inner, outer) for inner in functions_in(hole.meanings[part.name]) for outer in around)
    elif isinstance(part, Call):
        function = as_square(part).function
        yield from ((function, outer) for outer in around | hole.within)
        for argument in part.arguments:
            yield from nestings_in(argument, hole, around | {function})


def _place(number: int) -> str:
    return f"hole {number}"


def _functions_around(line: Node, place: str) -> frozenset[str]:
    calls = (node for node in walk(line) if isinstance(node, Call) and place in variables(node))
    return frozenset(as_square(node).function for node in calls)
