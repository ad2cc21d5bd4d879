"""From the constraints to the record that the breeder reads."""

import math
from collections.abc import Collection, Iterable, Sequence

import numpy as np

from gpstudio.expression.definitions import Definition
from gpstudio.expression.plain_numbers import NumberRules
from gpstudio.expression.tree import Call, Constant, Node, Variable, variables, walk
from gpstudio.kernels.compilation import Record
from gpstudio.kernels.machine import Op
from gpstudio.search.auto.breeding import WORST_LOSS
from gpstudio.search.auto.genome import BRACKETS
from gpstudio.search.auto.rules import FIRST_DEFINED, MAX_BASES, RULES
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.translation import function_numbers
from gpstudio.search.constraints.dimensional_analysis import bases_among
from gpstudio.search.constraints.feasibility import FeasibilityChecker, functions_in

_NO_LIMIT = 1 << 28


def encode_rules(checker: FeasibilityChecker, data: ScaledData, numbers: NumberRules) -> Record:
    rules = np.zeros(1, RULES)[0]
    rules["are_set"], rules["worst_loss"] = True, WORST_LOSS
    own = {name: meaning for hole in checker.holes for name, meaning in hole.meanings.items()}
    meanings = [own[data.origins[name][0] if name in data.origins else name] for name in data.problem.names]
    _encode_limits(rules, checker, data, numbers)
    _encode_nestings(rules, checker, meanings, data.part_starts)
    needed = [name for name in checker.required if name not in variables(checker.line)]
    rules["required"] = (1 << len(needed)) - 1
    for variable, meaning in enumerate(meanings):
        rules["supplies"][variable] = sum(1 << needed.index(name) for name in variables(meaning) if name in needed)
    for number, definition in enumerate(checker.constraints.defined.values()):
        steps = _steps(definition)
        rules["step_counts"][number], rules["steps"][number, : len(steps)] = len(steps), steps
    if checker.constraints.strict_units:
        _encode_units(rules, checker, meanings, data.part_starts)
        # A constant is then no model, so the one to beat is zero.
        rules["worst_loss"] *= 1 + (data.problem.mean / data.problem.spread) ** 2
    return rules


def _encode_limits(rules: Record, checker: FeasibilityChecker, data: ScaledData, numbers: NumberRules) -> None:
    constraints = checker.constraints
    costs, places = constraints.cost_of, function_numbers(constraints.defined)
    rules["costs"] = 1
    rules["costs"][BRACKETS] = 0
    for name, cost in costs.items():
        rules["costs"][places[name]], rules["surcharges"][places[name]] = cost, cost - 1
    for name, definition in constraints.defined.items():
        repeats = [1] * len(definition.parameters) if name in costs else definition.repeats
        rules["repeats"][places[name] - FIRST_DEFINED, : len(repeats)] = repeats
        if name not in costs:
            rules["costs"][places[name]] = constraints.complexity(definition.body) - sum(repeats)
    # With several holes, one that stays empty takes its term out of the line.
    line = constraints.complexity(checker.line) - 1 if len(checker.holes) == 1 else 0
    rules["max_size"] = _NO_LIMIT if constraints.max_size is None else constraints.max_size - line
    rules["max_numbers"] = _NO_LIMIT if constraints.max_constants is None else constraints.max_constants
    held = checker.template.held_parts if checker.template else ()
    scales = [math.nan if number in held else scale for number, scale in enumerate(data.output_scales)]
    rules["output_scales"][: len(scales)] = np.abs(scales)
    sizes = [1.0, *numbers.named_sizes, *(() if numbers.are_whole else (math.pi, 1 / math.pi))]
    rules["plain_size_count"], rules["plain_sizes"][: len(sizes)] = len(sizes), sizes


def _encode_nestings(
    rules: Record, checker: FeasibilityChecker, meanings: Sequence[Node], part_starts: Sequence[int]
) -> None:
    constraints = checker.constraints
    places = function_numbers(constraints.defined)

    def mask(names: Iterable[str]) -> int:
        return sum(1 << places[name] for name in set(names) if name in places)

    def forbidden_inside(outers: Collection[str]) -> int:
        return mask(inner for inner, outer in constraints.nestings if outer in outers)

    for name, place in places.items():
        parts = {name, *(functions_in(constraints.defined[name].body) if name in constraints.defined else ())}
        rules["consists_of"][place], rules["forbids"][place] = mask(parts), forbidden_inside(parts)
    for number, hole in enumerate(checker.holes):
        rules["part_forbids"][number] = around = forbidden_inside(hole.within)
        for variable in range(part_starts[number], part_starts[number + 1]):
            rules["variable_consists_of"][variable] = mask(functions_in(meanings[variable])) & ~around


def _encode_units(
    rules: Record, checker: FeasibilityChecker, meanings: Sequence[Node], part_starts: Sequence[int]
) -> None:
    dimensions = [checker.dimension_of(meaning) for meaning in meanings]
    rules["axis_count"] = axes = len(checker.dimensions.none)
    rules["dimensions"][: len(dimensions), :axes] = dimensions
    rules["part_dimensions"][: len(checker.holes), :axes] = checker.hole_dimensions
    count = 0
    for number in range(len(checker.holes)):
        first = part_starts[number]
        for chosen, powers in bases_among(dimensions[first : part_starts[number + 1]], MAX_BASES // len(checker.holes)):
            basis, count = rules["bases"][count], count + 1
            basis["count"], basis["variables"][: len(chosen)] = len(chosen), [first + place for place in chosen]
            basis["powers"][: len(chosen), :axes] = powers
        rules["basis_starts"][number + 1] = count


def _steps(definition: Definition) -> list[tuple[int, int, int, int, float]]:
    """Its body as a program, operands first."""
    places: dict[Node, int] = {}
    steps: dict[Node, tuple[int, int, int, int, float]] = {}
    for node in reversed(list(walk(definition.body))):
        match node:
            case Variable(name):
                steps[node] = Op.SLOT, definition.parameters.index(name), 0, 0, 0.0
            case Constant(value):
                steps[node] = Op.NUMBER, 0, 0, 0, value
            case Call("pow", (base, Constant(exponent))):
                steps[node] = Op.RAISE, places[base], 0, 0, exponent
            case Call(function, arguments):
                first, second, third = (places[one] for one in (*arguments, arguments[0], arguments[0])[:3])
                steps[node] = Op[function.upper()], first, second, third, 0.0
        places.setdefault(node, len(places))
    return list(steps.values())
