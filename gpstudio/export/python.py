"""A Python module that needs only NumPy."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import strict, without_literal_arithmetic
from gpstudio.export.program import Naming, Routine, commented, heading, needed_helpers, routines
from gpstudio.expression.functions import NUMPY_NAMES
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like, prefixed
from gpstudio.expression.tree import Node

_FINITE = '''\
def _finite(value):
    """Doubles, with NaN in place of infinity, so that an undefined step stays undefined."""
    value = np.asarray(value, dtype=float)
    return np.where(np.isfinite(value), value, np.nan)[()]'''

_LOOK_UP = '''\
def _look_up(groups, labels, rows):
    """Each constant, with a value for each of the groups. The last row is for those that are not among the labels."""
    import warnings

    places = {label: place for place, label in enumerate(labels)}
    texts = [str(group) for group in np.ravel(groups)]
    found = np.array([places.get(text, places.get(text.removesuffix(".0"), -1)) for text in texts], dtype=int)
    if (found < 0).any():
        warnings.warn("A group is unknown, and gets the typical constants.", stacklevel=4)
    return np.moveaxis(np.array(rows)[found.reshape(np.shape(groups))], -1, 0)'''

_HELPERS = {
    "filled": """
def _filled(value, usual):
    return np.where(np.isnan(value), usual, value)[()]
""",
    "missing": """
def _missing(value):
    return np.where(np.isnan(value), 1.0, 0.0)[()]
""",
    "pow": """
def _power(base, exponent):
    return np.where(np.isnan(base) | np.isnan(exponent), np.nan, np.power(base, exponent))[()]
""",
    "logistic": """
def _logistic(value):
    return 1/(1 + np.exp(-value))
""",
    "greater": """
def _greater(left, right):
    return np.where(left > right, 1.0, np.where(left <= right, 0.0, np.nan))[()]
""",
    "hinge": """
def _hinge(value):
    return np.maximum(value, 0.0)
""",
    "erf": """
def _erf(value):
    import math

    return np.vectorize(math.erf, otypes=[float])(value)[()]
""",
    "gamma": """
def _gamma(value):
    import math

    def of_one(number):
        try:
            return math.gamma(number)
        except (ValueError, OverflowError):
            return math.nan

    return np.vectorize(of_one, otypes=[float])(value)[()]
""",
    "pdiv": """
def _pdiv(dividend, divisor):
    return np.where(divisor == 0, 0*dividend, np.divide(dividend, divisor))[()]
""",
    "rlog": """
def _rlog(value):
    return np.log(np.where(value == 0, 1.0, np.abs(value)))
""",
    "if": """
def _if_positive(condition, then, otherwise):
    return np.where(condition > 0, then, np.where(condition <= 0, otherwise, np.nan))[()]
""",
}

_DIALECT = Dialect(
    ARITHMETIC | {"raised": power_like("{0}**{1}"), "square": power_like("{0}**2")},
    prefixed("_", "finite", *_HELPERS) | {"pow": "_power", "if": "_if_positive"},
    builtin=lambda function: f"np.{NUMPY_NAMES.get(function, function)}",
    pi="np.pi",
    whole_suffix=".0",
)


def render(bundle: ExportBundle) -> str:
    # Identifiers are legal Python as they stand. None is `np` or starts with an underscore.
    models = routines(bundle, Naming(spell=str))
    trees = [without_literal_arithmetic(strict(routine.tree)) for routine in models]
    top = commented("#", heading("NaN")) + "\n\nimport numpy as np"
    helpers = [_FINITE, *[_LOOK_UP] * any(one.groups for one in models), *needed_helpers(_HELPERS, trees)]
    return "\n\n\n".join([top, *map(_function, models, trees), *helpers]) + "\n"


def _function(routine: Routine, tree: Node) -> str:
    formula = _DIALECT.write(tree)
    if routine.arguments:
        signature = ", ".join(routine.arguments)
        body = [
            *(f"{name} = _finite({name})" for name in routine.parameters),
            *_look_up(routine.groups),
            f"return {formula}",
        ]
    else:
        signature = ", ".join(f"{name}=0.0" for name in routine.inputs)
        shapes = ", ".join(f"np.shape({name})" for name in routine.inputs)
        body = [
            "# The model is a constant. Any inputs given only set the number of rows.",
            f"return np.full(np.broadcast_shapes({shapes}), {formula})[()]",
        ]
    top = [commented("#", routine.notes), '@np.errstate(all="ignore")', f"def {routine.name}({signature}):"]
    return "\n".join([*top, *(f"    {line}" for line in body)])


def _look_up(groups: GroupTable | None) -> list[str]:
    if groups is None:
        return []
    labels, rows = (f"    {label!r}," for label in groups.labels), (f"    [{row}]," for row in groups.written_rows())
    found = f"[{', '.join(groups.names)}] = _look_up({groups.parameter}, _labels, _rows)"
    return ["_labels = [", *labels, "]", "_rows = [", *rows, "]", found]
