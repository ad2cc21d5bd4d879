"""What simulations and forecasts share: formulas that feed each other, worked out for one moment at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from graphlib import CycleError, TopologicalSorter

import numpy as np
from numpy.typing import ArrayLike

from gpstudio.arrays import BoolArray, FloatArray
from gpstudio.data.steps import Formula
from gpstudio.data.table import Table
from gpstudio.errors import InputError
from gpstudio.expression.parser import parse_formula
from gpstudio.expression.tree import Node, variables
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import evaluate_trees
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import MACHINE, padded
from gpstudio.task.holdout import Holdout
from gpstudio.task.preparing import Prepared, prepare
from gpstudio.task.recipe import Recipe
from gpstudio.wording import listed


def step_formulas(recipe: Recipe) -> dict[str, Node]:
    return {step.name: parse_formula(step.formula) for step in recipe.steps if isinstance(step, Formula)}


@lru_cache(maxsize=1)  # a view asks again for each model
def history(table: Table, recipe: Recipe) -> tuple[Prepared, BoolArray]:
    """The table prepared as one unbroken series, and the rows that are held out from every equation."""
    held_out = np.all([prepare(table, one).held_out for one in recipe.equations], axis=0)
    return prepare(table, recipe.changed(holdout=Holdout())), held_out


def complete_rows(columns: Sequence[FloatArray]) -> BoolArray:
    return np.asarray(~np.isnan(columns).any(axis=0))


class Chain:
    """The wanted formulas and those that they use, for `width` cases at once. Call it from the thread that made it."""

    def __init__(self, formulas: Mapping[str, Node], wanted: Iterable[str], width: int = 1) -> None:
        uses: dict[str, tuple[str, ...]] = {}
        pending = list(wanted)
        for name in pending:
            if name not in uses:
                uses[name] = variables(formulas[name]) if name in formulas else ()
                pending += uses[name]
        try:
            made = [name for name in TopologicalSorter(uses).static_order() if name in formulas]
        except CycleError as error:
            raise InputError(f"{listed(error.args[1][1:])} each need the other's value at the same moment.") from None
        self.given = [name for name in uses if name not in formulas]
        self.names = [*self.given, *made]
        self._machine, self._table = scratch(MACHINE), padded([np.zeros(width)] * len(self.names), width)
        self._values = dict(zip(self.names, self._table[:, :width], strict=True))
        self._programs = []
        for row, name in enumerate(made, len(self.given)):
            tokens = tokenise(formulas[name], self.names)
            self._programs.append((tokens, np.array([0, len(tokens)]), self._table[row : row + 1]))

    def __call__(self, given: ArrayLike) -> FloatArray:
        """The values of all the `names`, which last until the next call."""
        self._table[: len(self.given), 0] = given
        for tokens, bounds, result in self._programs:
            evaluate_trees(self._machine, tokens, bounds, self._table, NO_FRAME, result)
        return self._table[: len(self.names), 0]

    def __getitem__(self, name: str) -> FloatArray:
        """Its value in each case, to read or to set."""
        return self._values[name]

    def in_turn(self) -> Iterator[str]:
        """Works out each formula and yields its name, so that its values can be changed before the next uses them."""
        for name, (tokens, bounds, result) in zip(self.names[len(self.given) :], self._programs, strict=True):
            evaluate_trees(self._machine, tokens, bounds, self._table, NO_FRAME, result)
            yield name
