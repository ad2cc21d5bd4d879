"""The ticked functions and the columns, as the choices that mutation draws from."""

from collections.abc import Collection

import numpy as np

from gpstudio.errors import InputError
from gpstudio.expression.definitions import Definitions
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.kernels.machine import OPCODES
from gpstudio.search.auto.genome import BRACKETS
from gpstudio.search.auto.motifs import MOTIFS
from gpstudio.search.auto.moves import Move
from gpstudio.search.auto.records import GRAMMAR, Grammar
from gpstudio.search.auto.rules import FIRST_DEFINED, MAX_VARIABLES
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.auto.tuning import (
    BRACKETS_WEIGHT,
    DEFINED_WEIGHT,
    EXPONENT_WEIGHTS,
    FUNCTION_WEIGHTS,
    MOVE_WEIGHTS,
    OTHER_FUNCTION_WEIGHT,
)

# These are spelt by the sums, products and powers themselves.
_STRUCTURAL = {"add", "sub", "mul", "div", "square", "sqrt"}


def build_grammar(data: ScaledData, functions: Collection[str]) -> Grammar:
    if len(data.scales) > MAX_VARIABLES:
        raise InputError(f"A search can use at most {MAX_VARIABLES // 2:,} inputs.")
    grammar = np.zeros(1, GRAMMAR)[0]
    grammar["variable_count"] = len(data.scales)
    grammar["scales"][: len(data.scales)] = data.scales
    grammar["is_positive"][: len(data.scales)] = [column.min() >= 0 for column in data.problem.columns.values()]
    grammar["part_count"], grammar["part_starts"][: len(data.part_starts)] = len(data.part_starts) - 1, data.part_starts
    grammar["needs_every_part"] = grammar["part_count"] > 1 and not data.problem.framing.record["is_linear"]

    choices = [BRACKETS] * BRACKETS_WEIGHT
    grammar["arities"][BRACKETS] = 1
    for name, function in FUNCTIONS.items():  # a user's formula may bring one that this island does without
        grammar["arities"][OPCODES[name]] = function.arity
    for name in functions:
        op = OPCODES[name]
        grammar["allows"][op] = True
        if name not in _STRUCTURAL:
            choices += [op] * FUNCTION_WEIGHTS.get(name, OTHER_FUNCTION_WEIGHT)
    grammar["function_count"], grammar["functions"][: len(choices)] = len(choices), choices
    bends = [OPCODES[name] for name in functions if OPCODES[name] in MOTIFS.bend]
    grammar["bend_count"], grammar["bends"][: len(bends)] = len(bends), bends

    exponents = [
        exponent
        for exponent, weight in EXPONENT_WEIGHTS.items()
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
        grammar["functions"][count : count + DEFINED_WEIGHT] = number
        grammar["function_count"] += DEFINED_WEIGHT
