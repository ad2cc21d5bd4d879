"""The kinds of mutation, and how often each is tried. Guided moves come first, then those on a term or a factor."""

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


MOVE_WEIGHTS = {
    Move.GROW_TERM: 10,
    Move.REGROW_TERM: 8,
    Move.GROW_FACTOR: 10,
    Move.GROW_INSIDE_FACTOR: 5,
    Move.ADD_TERM: 10,
    Move.REMOVE_TERM: 6,
    Move.ADD_FACTOR: 10,
    Move.FREE_POWERS: 5,
    Move.WRAP_TERMS: 4,
    Move.BEND: 9,
    Move.FACTOR_OUT: 3,
    Move.REMOVE_FACTOR: 6,
    Move.REPLACE_FACTOR: 5,
    Move.CHANGE_EXPONENT: 8,
    Move.CHANGE_SYMBOL: 4,
    Move.WRAP_FACTORS: 5,
    Move.UNWRAP: 2,
    Move.MULTIPLY_OUT: 2,
    Move.REDRAW: 2,
}


@kernel
def random_move(grammar: Grammar, random: Random) -> int:
    draw, move = uniform(random), 0
    while draw >= grammar.move_thresholds[move]:
        move += 1
    return move
