"""Vectorised functions in base R."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.guards import strict
from gpstudio.export.program import Naming, Routine, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like, prefixed
from gpstudio.expression.tree import Node

_FINITE = """\
# Doubles, with NaN in place of infinity, so that an undefined step stays undefined.
gp_finite <- function(a) ifelse(is.finite(a), as.double(a), NaN)"""

_HELPERS = {
    "cbrt": "gp_cbrt <- function(a) sign(a)*abs(a)^(1/3)",
    "logistic": "gp_logistic <- function(a) 1/(1 + exp(-a))",
    "pow": "gp_pow <- function(a, b) ifelse(is.na(a) | is.na(b), NaN, a^b)",
    "greater": "gp_greater <- function(a, b) gp_finite(a > b)",
    "pdiv": "gp_pdiv <- function(a, b) a/ifelse(b == 0, Inf, b)",
    "rlog": "gp_rlog <- function(a) log(ifelse(a == 0, 1, abs(a)))",
    "if": """
gp_if <- function(test, a, b) {
  test <- rep_len(test, max(length(test), length(a), length(b)))
  ifelse(is.na(test), NaN, ifelse(test > 0, a, b))
}
""",
}

_DIALECT = Dialect(
    ARITHMETIC | {"raised": power_like("{0}^{1}"), "square": power_like("{0}^2")},
    prefixed("gp_", "finite", *_HELPERS) | {"min": "pmin", "max": "pmax"},
)

# A call skips variables when it looks up its function, so only keywords and pi need avoiding.
_KEYWORDS = """if else repeat while function for in next break TRUE FALSE NULL Inf NaN NA NA_integer_ NA_real_
    NA_complex_ NA_character_ pi"""
_NAMING = Naming(_KEYWORDS.split())


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, _NAMING)
    trees = [strict(routine.tree) for routine in models]
    blocks = [commented("#", heading("NaN")), *map(_function, models, trees), _FINITE, *needed_helpers(_HELPERS, trees)]
    return "\n\n".join(blocks) + "\n"


def _function(routine: Routine, tree: Node) -> str:
    result = f"suppressWarnings({_DIALECT.write(tree)})"
    if not routine.parameters:
        result = f"rep({result}, max(1, lengths(list(...))))  # one value a row"
    body = [*(f"{name} <- gp_finite({name})" for name in routine.parameters), result]
    top = [commented("#", routine.notes), f"{routine.name} <- function({', '.join(routine.parameters) or '...'}) {{"]
    return "\n".join([*top, *(f"  {line}" for line in body), "}"])
