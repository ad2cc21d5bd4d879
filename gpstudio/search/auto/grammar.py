"""The ticked functions and the columns, as the choices that mutation draws from."""

import math
from collections.abc import Collection

import numpy as np

from gpstudio.errors import InputError
from gpstudio.expression.definitions import Definitions
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.kernels.machine import Op
from gpstudio.search.auto.genome import BRACKETS
from gpstudio.search.auto.moves import MOVE_WEIGHTS, Move
from gpstudio.search.auto.records import GRAMMAR, Grammar
from gpstudio.search.auto.rules import FIRST_DEFINED, MAX_VARIABLES
from gpstudio.search.auto.scaling import ScaledData

# These are spelt by the sums, products and powers themselves.
_STRUCTURAL = {"add", "sub", "mul", "div", "square", "sqrt"}
_BENDS = {"exp", "log", "sin", "tan", "tanh", "asin", "atan"}
_FUNCTION_WEIGHTS = {"exp": 6, "sin": 3, "cos": 2, "log": 2, "pow": 1}
_OTHER_FUNCTION_WEIGHT = 2
_DEFINED_WEIGHT = 7  # a user who defines a function expects to see it
_BRACKETS_WEIGHT = 9
_EXPONENT_WEIGHTS = {1.0: 6, -1.0: 7, 2.0: 5, -2.0: 2, 3.0: 1, 0.5: 2, -0.5: 2, math.nan: 3}


def build_grammar(data: ScaledData, functions: Collection[str]) -> Grammar:
    if len(data.scales) > MAX_VARIABLES:
        raise InputError(f"A search can use at most {MAX_VARIABLES // 2:,} inputs.")
    grammar = np.zeros(1, GRAMMAR)[0]
    grammar["variable_count"] = len(data.scales)
    grammar["scales"][: len(data.scales)] = data.scales
    grammar["is_positive"][: len(data.scales)] = [column.min() >= 0 for column in data.problem.columns.values()]
    grammar["part_count"], grammar["part_starts"][: len(data.part_starts)] = len(data.part_starts) - 1, data.part_starts
    grammar["needs_every_part"] = grammar["part_count"] > 1 and not data.problem.framing.record["is_linear"]

    choices = [BRACKETS] * _BRACKETS_WEIGHT
    grammar["arities"][BRACKETS] = 1
    for name, function in FUNCTIONS.items():  # a user's formula may bring one that this island does without
        grammar["arities"][Op[name.upper()]] = function.arity
    for name in functions:
        op = Op[name.upper()]
        grammar["allows"][op] = True
        if name not in _STRUCTURAL:
            choices += [op] * _FUNCTION_WEIGHTS.get(name, _OTHER_FUNCTION_WEIGHT)
    grammar["function_count"], grammar["functions"][: len(choices)] = len(choices), choices
    bends = [Op[name.upper()] for name in functions if name in _BENDS]
    grammar["bend_count"], grammar["bends"][: len(bends)] = len(bends), bends

    exponents = [
        exponent
        for exponent, weight in _EXPONENT_WEIGHTS.items()
        if "pow" in functions
        or ((exponent > 0 or "div" in functions) and exponent % (0.5 if "sqrt" in functions else 1) == 0)
        for _ in range(weight)
    ]
    grammar["exponent_count"], grammar["exponents"][: len(exponents)] = len(exponents), exponents

    thresholds = np.cumsum([MOVE_WEIGHTS[move] for move in Move])
    grammar["move_thresholds"][: len(Move)] = thresholds / thresholds[-1]
    return grammar


def add_functions(grammar: Grammar, definitions: Definitions) -> None:
    """Offer the user's own functions too."""
    for number, definition in enumerate(definitions.values(), FIRST_DEFINED):
        grammar["arities"][number], grammar["allows"][number] = len(definition.parameters), True
        count = grammar["function_count"]
        grammar["functions"][count : count + _DEFINED_WEIGHT] = number
        grammar["function_count"] += _DEFINED_WEIGHT
