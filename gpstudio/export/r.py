"""Vectorised functions in base R."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import strict
from gpstudio.export.program import Naming, Routine, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like, prefixed
from gpstudio.expression.tree import Node

_FINITE = """\
# Doubles, with NaN in place of infinity, so that an undefined step stays undefined.
gp_finite <- function(a) ifelse(is.finite(a), as.double(a), NaN)"""

_PLACE = """\
# Of each group among the labels, or else one more, which is the place of the typical constants.
gp_place <- function(groups, labels) {
  places <- if (is.numeric(groups)) match(groups, suppressWarnings(as.numeric(labels)), incomparables = NA)
            else match(as.character(groups), labels)
  if (anyNA(places)) warning("A group is unknown, and gets the typical constants.")
  ifelse(is.na(places), length(labels) + 1, places)
}"""

_HELPERS = {
    "filled": "gp_filled <- function(a, usual) ifelse(is.na(a), usual, a)",
    "missing": "gp_missing <- function(a) as.double(is.na(a))",
    "cbrt": "gp_cbrt <- function(a) sign(a)*abs(a)^(1/3)",
    "logistic": "gp_logistic <- function(a) 1/(1 + exp(-a))",
    "pow": "gp_pow <- function(a, b) ifelse(is.na(a) | is.na(b), NaN, a^b)",
    "greater": "gp_greater <- function(a, b) gp_finite(a > b)",
    "hinge": "gp_hinge <- function(a) pmax(a, 0)",
    "erf": "gp_erf <- function(a) gp_finite(ifelse(abs(a) < 1e-8, 2*a/sqrt(pi), sign(a)*pgamma(a^2, 0.5)))",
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
    return "\n\n".join(blocks + [_PLACE] * any(one.groups for one in models)) + "\n"


def _function(routine: Routine, tree: Node) -> str:
    result = f"suppressWarnings({_DIALECT.write(tree)})"
    if not routine.arguments:
        result = f"rep({result}, max(1, lengths(list(...))))  # one value a row"
    body = [*(f"{name} <- gp_finite({name})" for name in routine.parameters), *_look_up(routine.groups), result]
    top = [commented("#", routine.notes), f"{routine.name} <- function({', '.join(routine.arguments) or '...'}) {{"]
    return "\n".join([*top, *(f"  {line}" for line in body), "}"])


def _look_up(groups: GroupTable | None) -> list[str]:
    if groups is None:
        return []
    labels, rows = (",\n    ".join(parts) for parts in (map(_string, groups.labels), groups.written_rows()))
    table = f"matrix(ncol = {len(groups.names)}, byrow = TRUE, c(\n    {rows}))"
    return [
        f".labels <- c(\n    {labels})",
        f".rows <- {table}[gp_place({groups.parameter}, .labels), , drop = FALSE]",
        *(f"{name} <- .rows[, {column}]" for column, name in enumerate(groups.names, 1)),
    ]


def _string(text: str) -> str:
    return '"' + "".join(one if " " <= one <= "~" and one not in '"\\' else f"\\U{ord(one):08x}" for one in text) + '"'
