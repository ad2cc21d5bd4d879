import numpy as np
import pytest

from gpstudio.expression.functions import RESERVED_NAMES
from gpstudio.expression.parser import parse_formula
from gpstudio.kernels.assembler import tokenise
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.evaluation import evaluate_trees
from gpstudio.kernels.frames import NO_FRAME
from gpstudio.kernels.machine import MACHINE, OPCODE_LIMIT, Op
from gpstudio.search.auto.rules import FIRST_DEFINED, MAX_DEFINITIONS

# In the order of their numbers. Saved projects hold those, so a release may only add to this.
RELEASED = """
    COLUMN NUMBER SCALE SHIFT RAISE LOG_MAGNITUDE ADD SUB MUL DIV NEG POW SQUARE SQRT CBRT EXP LOG TANH LOGISTIC
    SIN COS TAN ASIN ACOS ATAN ABS MIN MAX GREATER IF PDIV RLOG SLOT SHARED
"""


def test_the_numbers_in_saved_projects_keep_their_meaning():
    assert [Op(number).name for number in range(34)] == RELEASED.split()
    assert [Op(number).name for number in range(42, 47)] == ["SINH", "COSH", "ERF", "GAMMA", "HINGE"]
    assert (FIRST_DEFINED, MAX_DEFINITIONS) == (34, 8)


def test_no_name_that_a_saved_project_may_use_has_become_reserved():
    """A project with a column or a function of a reserved name does not open."""
    from_numpy = {"arcsin", "arccos", "arctan", "minimum", "maximum", "where", "divide", "nan_to_num", "pi", "np"}
    assert {*RELEASED.lower().split()[Op.ADD : Op.SLOT], *from_numpy} >= RESERVED_NAMES


def test_each_opcode_has_a_number_of_its_own_that_fits_a_mask():
    assert len(Op.__members__) == len(Op)
    assert not set(Op) & set(range(FIRST_DEFINED, FIRST_DEFINED + MAX_DEFINITIONS))
    assert OPCODE_LIMIT <= 63  # the breeder keeps sets of functions in signed 64-bit integers


def test_an_opcode_without_a_case_is_an_error():
    tokens = tokenise(parse_formula("cbrt(x)"), ["x"])
    tokens["op"][0] = OPCODE_LIMIT
    with pytest.raises(NotImplementedError, match="no case"):
        evaluate_trees(scratch(MACHINE), tokens, np.array([0, 2]), np.ones((1, 64)), NO_FRAME, np.empty((1, 64)))
