"""A form over columns that lie far from zero, and the same curves over columns that were moved to it."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np

from gpstudio.arrays import FloatArray, root_mean_square
from gpstudio.expression.calculus import substituted
from gpstudio.expression.target_line import named_values, with_constant_names, with_named_values
from gpstudio.expression.tree import Call, Constant, Node, Variable, call, free_constants, replaced, variables, walk
from gpstudio.fitting.refinement import LeastSquares
from gpstudio.fitting.templates import linear_constants
from gpstudio.kernels.evaluation import evaluate

_FAR = 1.5  # a column's middle is this many times its range from zero
_MATCH, _SAME_CURVE = 1e-6, 1e-11  # shares of the values' size
_SUMS = ("add", "sub")
_TRIAL_ROWS = 96


@dataclass(frozen=True)
class Centring:
    """What each moved column becomes, such as `year - 2010`. A power law is divided instead, as in `year/2010`."""

    moves: Mapping[str, Node]
    unchanged: frozenset[str] = frozenset()  # the constants whose values do not depend on the origin

    def moved(self, columns: Mapping[str, FloatArray]) -> dict[str, FloatArray]:
        return {
            name: evaluate(self.moves[name], columns, len(column)) if name in self.moves else column
            for name, column in columns.items()
        }

    def written(self, tree: Node) -> Node:
        """A formula of the moved columns as one of the table's own."""
        return substituted(tree, self.moves)

    def unwritten(self, tree: Node) -> Node:
        return replaced(tree, {move: Variable(name) for name, move in self.moves.items()})

    def carried_back(self, tree: Node, columns: Mapping[str, FloatArray]) -> Node:
        """The same form with the constants that give this curve from the table's own columns, as nearly as any do.

        Each part is matched in turn from the inside out, which takes only linear solves.
        """
        moved, count = self.moved(columns), len(next(iter(columns.values())))
        values = named_values(tree)
        for part in (*_inner_parts(tree), tree):
            if named_values(part) and not set(variables(part)).isdisjoint(self.moves):
                wanted = evaluate(part, moved, count)
                values |= _matching(with_named_values(part, values), columns, wanted, is_whole=part is tree)
        return with_named_values(tree, values)


def far_middles(columns: Mapping[str, FloatArray]) -> dict[str, float]:
    """A round number near the middle of each column that lies far from zero."""
    middles = {}
    for name, column in columns.items():
        middle, width = float(column.min() / 2 + column.max() / 2), float(np.ptp(column))
        if abs(middle) > _FAR * width > 0:
            middles[name] = round(middle, -math.floor(math.log10(width / 2)))
    return middles


def centring_of(form: Node, columns: Mapping[str, FloatArray]) -> Centring | None:
    """For the far columns, if any, that can be moved without changing which curves the form can follow."""
    middles = far_middles({name: columns[name] for name in variables(_without_differences(form))})
    powers = [node for node in walk(form) if isinstance(node, Call) and node.function == "pow"]
    bases = {name for power in powers if free_constants(power.arguments[1]) for name in variables(power.arguments[0])}
    moves, unchanged = dict[str, Node](), frozenset(named_values(form))
    for name, middle in middles.items():
        for function in ("sub", *["div"] * (name in bases and middle > 0)):
            if (kept := _unchanged_by(form, name, function)) is not None:
                operation, origin = ("add" if middle < 0 else function), Constant(abs(middle), fixed=True)
                moves[name], unchanged = call(operation, Variable(name), origin), unchanged & kept
                break
    return Centring(moves, unchanged) if moves else None


def _unchanged_by(form: Node, name: str, function: str) -> frozenset[str] | None:
    """The constants that a small move of a column leaves alone, as tried at random. None if it changes the curve."""
    rng = np.random.default_rng(0)
    columns = {column: rng.uniform(0.7, 4.0, _TRIAL_ROWS) for column in variables(form)}
    values = {constant: rng.uniform(0.3, 0.9) for constant in named_values(form)}
    tree, trial = with_named_values(form, values), Centring({name: call(function, Variable(name), Constant(0.6, True))})
    carried = trial.carried_back(tree, columns)
    wanted, found = (evaluate(one, columns, _TRIAL_ROWS) for one in (trial.written(tree), carried))
    if not (np.ptp(wanted) > 0 and np.abs(found - wanted).max() <= _SAME_CURVE * np.abs(wanted).max()):
        return None
    return frozenset(one for one, value in named_values(carried).items() if math.isclose(value, values[one]))


def _without_differences(form: Node) -> Node:
    """Without parts such as `x - m` and `x - 2000`, which have an origin of their own."""
    sums = (node for node in walk(form) if isinstance(node, Call) and node.function in _SUMS)
    differences = [node for node in sums if {type(part) for part in node.arguments} == {Variable, Constant}]
    return replaced(form, dict.fromkeys(differences, Constant(0.0, fixed=True)))


def _inner_parts(tree: Node) -> Iterator[Node]:
    """The arguments of functions, the divisors, and the sums in brackets, innermost first."""
    if isinstance(tree, Call):
        for place, part in enumerate(tree.arguments):
            yield from _inner_parts(part)
            is_factor = tree.function in ("mul", "neg") or (tree.function, place) == ("div", 0)
            is_sum = isinstance(part, Call) and part.function in _SUMS
            if tree.function not in _SUMS and (is_sum or not is_factor):
                yield part


def _matching(part: Node, columns: Mapping[str, FloatArray], wanted: FloatArray, is_whole: bool) -> dict[str, float]:
    """Constants with which a part has the wanted values, if need be but for a term or factor that others can absorb."""
    if not np.isfinite(wanted).all():
        return {}
    names, spare = list(named_values(part)), Constant(0.0, name="the rest")
    columns = {**columns, "as wanted": wanted}
    shapes = [part, call("add", part, spare), call("add", part, call("mul", spare, Variable("as wanted")))]
    best, least = dict[str, float](), math.inf
    for shape in shapes[: 1 if is_whole else None]:
        form = with_constant_names(shape, only_free=True)
        choices = (frozenset(linear_constants(form, ["the rest", *order])) for order in (names, names[::-1]))
        for linear in dict.fromkeys(choices):
            solution = LeastSquares(shape, columns, wanted).solved(list(linear))
            values = named_values(solution.tree)
            error = (
                root_mean_square(solution.residuals)
                if np.isfinite([*solution.residuals, *values.values()]).all()
                else math.inf
            )
            if error < least:
                best, least = {name: values[name] for name in names}, error
            if least <= _MATCH * root_mean_square(wanted - wanted.mean()):
                return best
    return best
