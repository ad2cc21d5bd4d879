"""The user's constraints as the breeder reads them. A set of functions or of required inputs is a mask of bits."""

import numpy as np

from gpstudio.kernels.compilation import Record, struct
from gpstudio.kernels.machine import MAX_PARTS, OPCODE_LIMIT

MAX_VARIABLES = 2048
MAX_DEFINITIONS = 8
MAX_STEPS = 40
FIRST_DEFINED = 34  # the number of the user's first function. Saved genomes hold it, so it may never change.
FUNCTION_COUNT = max(OPCODE_LIMIT, FIRST_DEFINED + MAX_DEFINITIONS)
MAX_PLAIN_SIZES = 64

MAX_MEASURED = 128  # variables, under strict units
MAX_AXES = 10
MAX_BASES = 64
EXPONENT_STEPS = 60  # units may ask for exponents in halves, thirds, quarters or fifths

# One step of a user's function. Operands are earlier steps, and those of an Op.SLOT count the arguments.
STEP = struct(op=np.int64, first=np.int64, second=np.int64, third=np.int64, number=np.float64)

# Variables whose powers can make up any dimension that their part can have. `powers` times that gives the exponents.
BASIS = struct(count=np.int64, variables=(np.int64, (MAX_AXES,)), powers=(np.float64, (MAX_AXES, MAX_AXES)))
Basis = Record

RULES = struct(
    are_set=np.bool_,
    worst_loss=np.float64,  # the highest loss worth keeping, and the penalty on a form that is past a limit
    # Size and numbers:
    costs=(np.int64, (FUNCTION_COUNT,)),
    surcharges=(np.int64, (FUNCTION_COUNT,)),  # what the user's costs add to the breeder's own
    max_size=np.int64,
    max_numbers=np.int64,
    leeway=np.int64,  # how many constants over the limit an island's member may have
    output_scales=(np.float64, (MAX_PARTS,)),  # NaN if a constant outside the part absorbs its scale
    plain_size_count=np.int64,
    plain_sizes=(np.float64, (MAX_PLAIN_SIZES,)),  # of the coefficients that are written without a number
    # Nestings:
    consists_of=(np.int64, (FUNCTION_COUNT,)),  # each function itself, and those in its definition
    forbids=(np.int64, (FUNCTION_COUNT,)),  # those that may not stand inside it
    part_forbids=(np.int64, (MAX_PARTS,)),
    variable_consists_of=(np.int64, (MAX_VARIABLES,)),
    # Required inputs:
    required=np.int64,
    supplies=(np.int64, (MAX_VARIABLES,)),  # the required inputs that each variable holds
    keeps_required=np.bool_,  # in every member of the island, and not just in champions
    # The user's functions:
    step_counts=(np.int64, (MAX_DEFINITIONS,)),
    steps=(STEP, (MAX_DEFINITIONS, MAX_STEPS)),
    repeats=(np.int64, (MAX_DEFINITIONS, 3)),  # how often each argument counts towards the size
    # Strict units:
    axis_count=np.int64,  # none, unless they are asked for
    dimensions=(np.float64, (MAX_MEASURED, MAX_AXES)),
    part_dimensions=(np.float64, (MAX_PARTS, MAX_AXES)),
    basis_starts=(np.int64, (MAX_PARTS + 1,)),
    bases=(BASIS, (MAX_BASES,)),
)
Rules = Record
