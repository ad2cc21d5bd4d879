"""The records that breeding reads and works in."""

import numpy as np

from gpstudio.kernels.blocks import ROWS
from gpstudio.kernels.compilation import Record, struct
from gpstudio.kernels.machine import MACHINE, MAX_PARAMETERS, MAX_PARTS
from gpstudio.search.auto.genome import GENOME, MAX_GENES
from gpstudio.search.auto.rules import FUNCTION_COUNT, MAX_AXES, MAX_STEPS, MAX_VARIABLES, RULES

MAX_CHOICES = 128
MAX_SCREENING_BLOCKS = 4
MAX_ATOMS = 48

# What formulas may be made of. Choices are repeated to make them likelier.
GRAMMAR = struct(
    variable_count=np.int64,
    scales=(np.float64, (MAX_VARIABLES,)),  # a column as the user has it is the scaled column times this
    is_positive=(np.uint8, (MAX_VARIABLES,)),
    part_count=np.int64,
    part_starts=(np.int64, (MAX_PARTS + 1,)),  # each part takes the variables from its start to the next
    needs_every_part=np.bool_,
    function_count=np.int64,
    functions=(np.int64, (MAX_CHOICES,)),
    bend_count=np.int64,
    bends=(np.int64, (MAX_CHOICES,)),  # the functions that can start out as a straight line through zero
    arities=(np.int64, (FUNCTION_COUNT,)),
    allows=(np.uint8, (FUNCTION_COUNT,)),
    exponent_count=np.int64,
    exponents=(np.float64, (MAX_CHOICES,)),  # NaN stands for a fitted one
    move_thresholds=(np.float64, (MAX_CHOICES,)),  # cumulative chances, in the order of `Move`
    rules=RULES,
)
Grammar = Record

# A factor that guided growth can multiply a term by: a power of one of the genome's groups, of a variable, or of a
# function of a variable.
ATOM = struct(
    group=np.int64, variable=np.int64, function=np.int64, exponent=np.float64, register=np.int64, uses=np.int64
)
Atom = Record

_SCREENING_ROWS = (MAX_SCREENING_BLOCKS, ROWS)

SCRATCH = struct(
    machine=MACHINE,
    basis=(np.float64, (MAX_PARAMETERS, *_SCREENING_ROWS)),
    atom_values=(np.float64, (2 * MAX_ATOMS, *_SCREENING_ROWS)),  # each atom, then its reciprocal
    unexplained=(np.float64, _SCREENING_ROWS),
    effect=(np.float64, _SCREENING_ROWS),
    trial=(np.float64, _SCREENING_ROWS),
    atoms=(ATOM, (MAX_ATOMS,)),
    atom_count=np.int64,
    basis_count=np.int64,
    coefficient=np.float64,
    argument=np.int64,  # of the group that the term is grown in
    child=GENOME,
    spare=GENOME,
    # For each gene of the genome last written as a program:
    register_of=(np.int64, (MAX_GENES,)),  # a term's product, or a factor before its power
    sum_register_of=(np.int64, (MAX_GENES, 3)),  # a group's arguments
    parameter_of=(np.int64, (MAX_GENES,)),
    # For each gene of the genome last normalised:
    fingerprints=(np.uint64, (MAX_GENES,)),
    hashes_by_depth=(np.uint64, (MAX_GENES + 1,)),
    # Under constraints, for each gene of the genome last looked at:
    forbidden=(np.int64, (MAX_GENES,)),  # the functions that may not stand inside it
    repeats=(np.int64, (MAX_GENES,)),  # how often it is written
    sizes=(np.float64, (MAX_GENES,)),  # a term's coefficient in the user's units, or what a factor adds to that
    dimensions=(np.float64, (MAX_GENES, MAX_AXES)),
    wanted=(np.float64, (MAX_AXES,)),
    lack=(np.float64, (MAX_AXES,)),
    basis_draw=np.int64,  # for the term that is being grown
    lack_register=np.int64,  # the powers that give that term's seed the wanted dimension
    step_registers=(np.int64, (MAX_STEPS,)),
)
Scratch = Record
