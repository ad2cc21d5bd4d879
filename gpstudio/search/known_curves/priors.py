"""How unlikely each family, and each choice of its inputs, is beforehand."""

import math

from gpstudio.task.lines.curve_family import CurveFamily, Usage
from gpstudio.task.lines.known_curves import CURVES

_CURVES_WEIGHT = sum(family.usage.value for family in CURVES.values() if len(family.inputs) == 1)
_SURFACES_WEIGHT = sum(family.usage.value for family in CURVES.values() if len(family.inputs) == 2)
# The linear model and the product of powers, each over all the inputs or over some.
_MODELS_WEIGHT = 4 * Usage.EVERYDAY.value


def code_length(family: CurveFamily, input_count: int) -> float:
    """In nats, on a table with so many inputs."""
    used = len(family.inputs)
    total = _CURVES_WEIGHT + (_SURFACES_WEIGHT + _MODELS_WEIGHT) * (input_count > 1)
    if family.name not in CURVES:
        choices = 1 if used == input_count else (input_count - 2) * math.comb(input_count, used)
    else:
        choices = math.comb(input_count, used) if family.is_symmetric else math.perm(input_count, used)
    return math.log(total / family.usage.value) + math.log(choices)
