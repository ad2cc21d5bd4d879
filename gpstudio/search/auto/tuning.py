"""The breeder's tuned probabilities and weights. Changing any of them changes the result of every seeded search."""

import math
from typing import NamedTuple

from gpstudio.search.auto.moves import Move


class Chances(NamedTuple):
    """The probability of each yes-or-no choice, given that the breeder has reached it."""

    # Selection
    parent_from_pareto_front: float = 0.7
    # Breeding one child
    no_parent: float = 0.05
    self_crossover: float = 0.3  # the donor is the parent itself
    further_mutation: float = 0.3
    redraw_frame_constants: float = 0.15  # those of the target line
    # Crossover
    donate_group: float = 0.5  # or else a term
    group_replaces_factor: float = 0.4
    donated_group_new_exponent: float = 0.2
    term_replaces_term: float = 0.3
    redraw_donated_constants: float = 0.25
    rename_donated_variables: float = 0.25
    rename_each_variable: float = 0.7
    # Mutation: a random start, then the moves in their order
    start_with_constant: float = 0.3
    start_with_two_terms: float = 0.2
    start_with_power_law: float = 0.4
    grow_factor_of_whole_sum: float = 0.15
    grow_exponential_factor: float = 0.25
    regrow_from_old_term: float = 0.6
    grow_from_existing_term: float = 0.5
    grow_from_sibling: float = 0.6  # or else from a term anywhere
    added_term_is_copy: float = 0.25
    added_term_frees_root: float = 0.5
    added_term_of_variables: float = 0.3
    added_term_has_factor: float = 0.75
    added_factor_redraws_coefficient: float = 0.3
    added_factor_with_power_law: float = 0.1
    power_law_in_new_term: float = 0.3
    second_power_law: float = 0.4
    wrap_whole_sum: float = 0.7
    wrapped_terms_get_factor: float = 0.5  # or else a function
    free_exponent: float = 0.3
    step_exponent_by_one: float = 0.5
    new_exponent_redraws_group: float = 0.3
    unwrap_drops_term: float = 0.5
    # Restructuring
    enclose_siblings: float = 0.4
    enclose_next_sibling: float = 0.8
    exponent_stays_outside: float = 0.6
    bend_factor: float = 0.6  # or else a correction, as in 1 + c*u
    bend_keeps_exponent_outside: float = 0.5
    bend_replaces_group: float = 0.7
    bend_squared: float = 0.3
    bend_sine_of_root: float = 0.5
    bend_divided_by_argument: float = 0.7  # as in sin(u)/u
    # Random genes and subtrees
    reuse_variable: float = 0.4
    variables_with_power_law: float = 0.05
    first_variable_plain: float = 0.5  # with an exponent of one
    one_more_variable: float = 0.3
    extra_term_in_argument: float = 0.7  # of a user's function
    function_gets_exponent: float = 0.25
    natural_frequency: float = 0.5  # a half, one or two in the user's units
    function_gets_offset: float = 0.7
    later_argument_has_variables: float = 0.5
    gaussian: float = 0.05
    nested_group: float = 0.3
    plain_function: float = 0.2
    factor_is_variable: float = 0.4  # or else a group
    variable_leads_argument: float = 0.9  # in the first term of a later argument of a user's function
    variable_in_argument: float = 0.5  # in any other of its terms
    # Guided growth
    offer_roots: float = 0.25
    offer_functions: float = 0.4
    random_first_steps: float = 0.3
    single_step: float = 0.2
    # Repair
    required_input_in_new_term: float = 0.5
    required_term_in_inner_sum: float = 0.5  # or else in the outermost


CHANCE = Chances()

RANK_BIAS = 2.0  # a parent's rank is a uniform draw to this power, so a higher one favours the best more

# Relative weights of the choices among many. An exponent of NaN is a fitted one.
FUNCTION_WEIGHTS = {"exp": 6, "sin": 3, "cos": 2, "log": 2, "pow": 1}
OTHER_FUNCTION_WEIGHT = 2
DEFINED_WEIGHT = 7  # a user who defines a function expects to see it
BRACKETS_WEIGHT = 9
EXPONENT_WEIGHTS = {1.0: 6, -1.0: 7, 2.0: 5, -2.0: 2, 3.0: 1, 0.5: 2, -0.5: 2, math.nan: 3}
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
