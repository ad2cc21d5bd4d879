"""What kind of function a gene holds. The answers come from the table of functions, never from the order of opcodes."""

from gpstudio.expression.functions import FUNCTIONS
from gpstudio.kernels.compilation import kernel
from gpstudio.kernels.machine import OPCODES
from gpstudio.search.auto.rules import FIRST_DEFINED, MAX_DEFINITIONS

_PERIODIC = sum(1 << OPCODES[name] for name, function in FUNCTIONS.items() if function.periodic)
_PIECEWISE = sum(1 << OPCODES[name] for name, function in FUNCTIONS.items() if function.group == "Piecewise")


@kernel
def is_periodic(function: int) -> bool:
    return _PERIODIC >> function & 1 != 0


@kernel
def is_piecewise(function: int) -> bool:
    return _PIECEWISE >> function & 1 != 0


@kernel
def is_user_function(function: int) -> bool:
    return FIRST_DEFINED <= function < FIRST_DEFINED + MAX_DEFINITIONS
