"""A recipe's differential equations in first-order form, as states, drivers and the rate of each state."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpstudio.arrays import FloatArray, IntArray
from gpstudio.dynamics.feedback import Chain, step_formulas
from gpstudio.errors import InputError
from gpstudio.expression.calculus import substituted
from gpstudio.expression.tree import Constant, Node, Variable, free_constants, map_leaves, with_free_constants
from gpstudio.kernels.assembler import Tokens, tokenise
from gpstudio.kernels.evaluation import evaluate
from gpstudio.task.recipe import Recipe
from gpstudio.task.series import rate_of
from gpstudio.task.task import task_of

Trees = tuple[Node, ...]  # one for each differential equation


class Field(NamedTuple):
    """Differential equations as the kernels take them. A constant that is named in two of them is one constant."""

    trees: Trees
    tokens: Tokens  # of each state's rate
    bounds: IntArray
    constants: FloatArray
    names: tuple[str | None, ...]  # of the constants
    places: tuple[tuple[int, ...], ...]  # of each tree's free constants, among all

    def with_constants(self, values: FloatArray) -> "Field":
        trees = (
            with_free_constants(tree, values[list(own)]) for tree, own in zip(self.trees, self.places, strict=True)
        )
        return self._replace(trees=tuple(trees), constants=values)


class System:
    """An equation of order n has its column and n - 1 of that one's derivatives as states."""

    def __init__(self, recipe: Recipe, trees: Sequence[Node]) -> None:
        """With a formula for each equation, which settles the columns that it may use. Raises InputError."""
        if not task_of(recipe).can_simulate:
            raise InputError("Only differential equations can be simulated, such as D(x, t) = f(x, y).")
        targets = [one.target for one in recipe.equations]
        highest = {rate: target for target in targets if (rate := rate_of(recipe, target)).order}
        self.against, *other_clocks = {rate.against for rate in highest}
        if other_clocks or len({rate.column for rate in highest}) < len(highest):
            raise InputError("A simulation needs one equation for each column, all against the same time.")
        self.targets = list(highest.values())
        self.equations = [targets.index(target) for target in self.targets]  # their places among all of the recipe's
        self.states = [rate._replace(order=order) for rate in highest for order in range(rate.order)]
        state_of = {(state.column, state.order): place for place, state in enumerate(self.states)}
        self.moved = [state_of[rate.column, rate.order - 1] for rate in highest]  # the state of each equation
        formulas = step_formulas(recipe) | dict(zip(targets, trees, strict=True))
        self._formulas = {name: tree for name, tree in formulas.items() if (name, 0) not in state_of}
        self._chain = chain = Chain(self._formulas, self.targets)

        def place_of_state(name: str) -> int | None:
            rate = rate_of(recipe, name)
            return state_of.get(rate[:2] if rate.against == self.against else (name, 0))

        # Places in a vector of the states, followed by the inputs.
        places = {name: place for name in chain.given if (place := place_of_state(name)) is not None}
        self.inputs = [name for name in chain.given if name not in places]
        self._places = places | {name: place for place, name in enumerate(self.inputs, len(self.states))}

    def rates(self, inputs: Sequence[Callable[[float], float]]) -> Callable[[float, FloatArray], FloatArray]:
        """Under the formulas that it was made with. Call the result from the thread that made the system."""
        given = np.array([self._places[name] for name in self._chain.given], dtype=np.int64)
        rates = np.arange(len(self.states)) + 1
        rates[self.moved] = [len(self.states) + self._chain.names.index(target) for target in self.targets]

        def at(time: float, state: FloatArray) -> FloatArray:
            known = np.append(state, [value_at(time) for value_at in inputs]) if inputs else state
            return np.concatenate([state, self._chain(known[given])])[rates]

        return at

    def field(self, trees: Trees) -> Field:
        """Other formulas for the differential equations. The rest keep theirs, with their constants as they are."""
        constants: dict[object, Constant] = {}
        places, width = [], len(self.states) + len(self.inputs)
        for number, tree in enumerate(trees):
            own = {one.name or (number, place): one for place, one in enumerate(free_constants(tree))}
            constants |= {key: one for key, one in own.items() if key not in constants}
            places.append(tuple(map(list(constants).index, own)))
        meanings = self._meanings([_with_columns(tree, own, width) for tree, own in zip(trees, places, strict=True)])
        rates: list[Node] = [_column(state + 1) for state in range(len(self.states))]
        for state, target in zip(self.moved, self.targets, strict=True):
            rates[state] = meanings[target]
        tokens = [tokenise(rate, _column_names(width + len(constants))) for rate in rates]
        values = np.array([one.value for one in constants.values()], dtype=np.float64)
        names = tuple(one.name for one in constants.values())
        joined = np.concatenate(tokens, dtype=tokens[0].dtype)
        return Field(trees, joined, np.cumsum([0, *map(len, tokens)]), values, names, tuple(places))

    def columns(self, states: FloatArray, drivers: FloatArray) -> dict[str, FloatArray]:
        """What formulas may use, where there are these states and drivers. No differential equation plays a part."""
        known = dict(zip(_column_names(len(states) + len(drivers)), (*states, *drivers), strict=True))
        meanings = self._meanings([Constant(np.nan)] * len(self.targets))
        return {name: evaluate(tree, known, states.shape[1]) for name, tree in meanings.items()}

    def _meanings(self, trees: Sequence[Node]) -> dict[str, Node]:
        """Every name as a formula of the numbered columns."""
        formulas = self._formulas | dict(zip(self.targets, trees, strict=True))
        meanings: dict[str, Node] = {name: _column(place) for name, place in self._places.items()}
        for name in self._chain.names[len(self._chain.given) :]:
            meanings[name] = substituted(formulas[name] if name in self.targets else _held(formulas[name]), meanings)
        return meanings


def _column(place: int) -> Variable:
    return Variable(f"#{place}")


def _column_names(count: int) -> list[str]:
    return [f"#{place}" for place in range(count)]


def _held(tree: Node) -> Node:
    return map_leaves(tree, lambda leaf: Constant(leaf.value, fixed=True) if isinstance(leaf, Constant) else leaf)


def _with_columns(tree: Node, places: Sequence[int], first: int) -> Node:
    """Each lane has its own value of a free constant, so those become columns."""
    numbered = with_free_constants(tree, places)
    return map_leaves(
        numbered,
        lambda leaf: _column(first + int(leaf.value)) if isinstance(leaf, Constant) and not leaf.fixed else leaf,
    )
