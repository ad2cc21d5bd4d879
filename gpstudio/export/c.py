"""C99 functions of doubles."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import strict
from gpstudio.export.program import Naming, Routine, ascii_name, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, prefixed
from gpstudio.expression.tree import Node

_FINITE = """\
// NaN in place of infinity, so that an undefined step stays undefined.
static inline double gp_finite(double a) { return isfinite(a) ? a : NAN; }"""

_PLACE = """\
// Of a group among the labels, or else their count, which is the place of the typical constants.
static int gp_place(const char *group, const char *const *labels, int count)
{
    int place = 0;
    while (place < count && !(group && strcmp(group, labels[place]) == 0)) place++;
    return place;
}"""

_HELPERS = {
    "filled": "static double gp_filled(double a, double usual) { return isnan(a) ? usual : a; }",
    "missing": "static double gp_missing(double a) { return isnan(a) ? 1.0 : 0.0; }",
    "square": "static double gp_square(double a) { return a*a; }",
    "logistic": "static double gp_logistic(double a) { return 1/(1 + exp(-a)); }",
    "pow": "static double gp_pow(double a, double b) { return isunordered(a, b) ? NAN : pow(a, b); }",
    "min": "static double gp_min(double a, double b) { return isunordered(a, b) ? NAN : fmin(a, b); }",
    "max": "static double gp_max(double a, double b) { return isunordered(a, b) ? NAN : fmax(a, b); }",
    "greater": "static double gp_greater(double a, double b) { return isunordered(a, b) ? NAN : a > b ? 1.0 : 0.0; }",
    "hinge": "static double gp_hinge(double a) { return a < 0 ? 0.0 : a; }",
    "pdiv": "static double gp_pdiv(double a, double b) { return b == 0 ? 0*a : a/b; }",
    "rlog": "static double gp_rlog(double a) { return a == 0 ? 0.0 : log(fabs(a)); }",
    "if": "static double gp_if(double test, double a, double b) { return isnan(test) ? NAN : test > 0 ? a : b; }",
}

_DIALECT = Dialect(
    ARITHMETIC,
    prefixed("gp_", "finite", *_HELPERS) | {"raised": "pow", "abs": "fabs", "gamma": "tgamma"},
    pi="3.141592653589793",
    whole_suffix=".0",
)

_KEYWORDS = """alignas alignof asm auto bool break case char const constexpr continue default do double else enum extern
    false float for goto if inline int long nullptr register restrict return short signed sizeof static static_assert
    struct switch thread_local true typedef typeof typeof_unqual union unsigned void volatile while"""
_MACROS = """NAN INFINITY HUGE HUGE_VAL HUGE_VALF HUGE_VALL MAXFLOAT DOMAIN SING OVERFLOW UNDERFLOW TLOSS PLOSS NULL
    MATH_ERRNO MATH_ERREXCEPT math_errhandling errno linux unix i386 WIN32 WIN64 complex"""


def _spell(identifier: str) -> str:
    """Keep clear of the helpers, and of the families of macros in math.h."""
    name = ascii_name(identifier)
    return f"x_{name}" if name.startswith(("gp_", "M_", "FP_")) else name


_NAMING = Naming([*_KEYWORDS.split(), *_MACROS.split()], spell=_spell)


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, _NAMING.clear_of(_DIALECT, bundle))
    trees = [strict(routine.tree) for routine in models]
    top = commented("//", [*heading("NaN"), "Compile without -ffast-math, which assumes that NaN never occurs."])
    has_groups = any(one.groups for one in models)
    includes = "#include <math.h>" + "\n#include <string.h>" * has_groups
    helpers = "\n".join([_FINITE, *needed_helpers(_HELPERS, trees), *[_PLACE] * has_groups])
    return "\n\n".join([top, includes, helpers, *map(_function, models, trees)]) + "\n"


def _function(routine: Routine, tree: Node) -> str:
    label = [f"const char *{routine.groups.parameter}"] if routine.groups else []
    signature = ", ".join([*(f"double {name}" for name in routine.parameters), *label]) or "void"
    body = [
        *(f"{name} = gp_finite({name});" for name in routine.parameters),
        *_look_up(routine.groups),
        f"return {_DIALECT.write(tree)};",
    ]
    top = [commented("//", routine.notes), f"double {routine.name}({signature})", "{"]
    return "\n".join([*top, *(f"    {line}" for line in body), "}"])


def _look_up(groups: GroupTable | None) -> list[str]:
    if groups is None:
        return []
    place = f"gp_place({groups.parameter}, gp_labels, {len(groups.labels)})"
    return [
        "static const char *const gp_labels[] = {",
        *(f"    {_string(label)}," for label in groups.labels),
        "};",
        f"static const double gp_rows[][{len(groups.names)}] = {{",
        *(f"    {{{row}}}," for row in groups.written_rows()),
        "};",
        f"const double *gp_row = gp_rows[{place}];",
        *(f"double {name} = gp_row[{column}];" for column, name in enumerate(groups.names)),
    ]


def _string(text: str) -> str:
    """In UTF-8. A question mark could begin a trigraph."""
    written = (chr(byte) if 32 <= byte < 127 and chr(byte) not in '"\\?' else f"\\{byte:03o}" for byte in text.encode())
    return '"' + "".join(written) + '"'
