"""The kinds of mutation. Guided moves come first, then those on a term or a factor."""

from enum import IntEnum, auto

from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.randomness import Random, uniform
from gpstudio.search.auto.records import Grammar


class Move(IntEnum):
    GROW_TERM = 0
    REGROW_TERM = auto()
    GROW_FACTOR = auto()
    GROW_INSIDE_FACTOR = auto()
    ADD_TERM = auto()
    REMOVE_TERM = auto()
    ADD_FACTOR = auto()
    FREE_POWERS = auto()
    WRAP_TERMS = auto()
    FACTOR_OUT = auto()
    REMOVE_FACTOR = auto()
    REPLACE_FACTOR = auto()
    CHANGE_EXPONENT = auto()
    CHANGE_SYMBOL = auto()
    BEND = auto()
    WRAP_FACTORS = auto()
    UNWRAP = auto()
    MULTIPLY_OUT = auto()
    REDRAW = auto()


@kernel
def random_move(grammar: Grammar, random: Random) -> int:
    draw, move = uniform(random), 0
    while draw >= grammar.move_thresholds[move]:
        move += 1
    return move
