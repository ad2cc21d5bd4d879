"""A function file for MATLAB and Octave, which works element by element."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.guards import strict
from gpstudio.export.program import Naming, Routine, ascii_name, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like, prefixed, product_like
from gpstudio.expression.tree import Node


def _define(signature: str, *body: str) -> str:
    return "\n".join([f"function {signature}", *(f"    {line}" for line in body), "end"])


_FINITE = _define(
    "a = gp_finite(a)",
    "% Doubles, with NaN in place of infinity, so that an undefined step stays undefined.",
    "a = double(a);",
    "a(isinf(a)) = NaN;",
)
_BOTH_DEFINED = "y(isnan(a) | isnan(b)) = NaN;"
_POWER = _define(
    "y = gp_pow(a, b)",
    "y = abs(a).^b .* (1 - 2*(a < 0 & mod(b, 2) == 1));",
    "y(isnan(a) | isnan(b) | (a < 0 & b ~= fix(b))) = NaN;",
)
# Outside their real domains, the built-in functions would turn complex.
_HELPERS = {
    "sqrt": _define("y = gp_sqrt(a)", "a(a < 0) = NaN;", "y = sqrt(a);"),
    "log": _define("y = gp_log(a)", "a(a <= 0) = NaN;", "y = log(a);"),
    "asin": _define("y = gp_asin(a)", "a(abs(a) > 1) = NaN;", "y = asin(a);"),
    "acos": _define("y = gp_acos(a)", "a(abs(a) > 1) = NaN;", "y = acos(a);"),
    "logistic": _define("y = gp_logistic(a)", "y = 1 ./ (1 + exp(-a));"),
    "raised": _POWER,
    "pow": _POWER,
    "min": _define("y = gp_min(a, b)", "y = min(a, b);", _BOTH_DEFINED),
    "max": _define("y = gp_max(a, b)", "y = max(a, b);", _BOTH_DEFINED),
    "greater": _define("y = gp_greater(a, b)", "y = double(a > b);", _BOTH_DEFINED),
    "pdiv": _define("y = gp_pdiv(a, b)", "b(b == 0) = Inf;", "y = a ./ b;"),
    "rlog": _define("y = gp_rlog(a)", "a(a == 0) = 1;", "y = log(abs(a));"),
    "if": _define(
        "y = gp_if(test, a, b)",
        "y = NaN(size(test + a + b));",
        "[test, a, b] = deal(test + zeros(size(y)), a + zeros(size(y)), b + zeros(size(y)));",
        "y(test > 0) = a(test > 0);",
        "y(test <= 0) = b(test <= 0);",
    ),
}

_DIALECT = Dialect(
    ARITHMETIC
    | {
        "mul": product_like("{0} .* {1}"),
        "div": product_like("{0} ./ {1}"),
        "square": power_like("{0}.^2"),
        "cbrt": "nthroot({0}, 3)",
    },
    prefixed("gp_", "finite", *_HELPERS) | {"raised": "gp_pow"},
)

_KEYWORDS = """arguments break case catch classdef continue do else elseif end end_try_catch end_unwind_protect
    endarguments endclassdef endenumeration endevents endfor endfunction endif endmethods endparfor endproperties
    endspmd endswitch endwhile for function global if otherwise parfor persistent return spmd switch try until
    unwind_protect unwind_protect_cleanup while varargin varargout nargin nargout"""


def _spell(identifier: str) -> str:
    name = ascii_name(identifier)
    return f"x_{name}" if name.startswith("gp_") else name


_NAMING = Naming([*_KEYWORDS.split(), *_DIALECT.called_names(), "nthroot", "pi", "prediction"], spell=_spell)


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, _NAMING)
    trees = [strict(routine.tree) for routine in models]
    functions = list(map(_function, models, trees))
    usage = "Save this file as predict.m."
    if len(models) > 1:
        # Only the first function of a file can be called from outside it.
        usage = "Save this file as models.m. Then m = models() holds every model, as in m.predict(...)."
        functions.insert(0, _define("m = models()", *(f"m.{routine.name} = @{routine.name};" for routine in models)))
    top = commented("%", [*heading("NaN"), usage])
    return "\n\n".join([top, *functions, _FINITE, *needed_helpers(_HELPERS, trees)]) + "\n"


def _function(routine: Routine, tree: Node) -> str:
    body = [*(f"{name} = gp_finite({name});" for name in routine.parameters), f"prediction = {_DIALECT.write(tree)};"]
    if not routine.parameters:
        body += ["if nargin > 0  % one value a row", "    prediction = repmat(prediction, size(varargin{1}));", "end"]
    signature = f"prediction = {routine.name}({', '.join(routine.parameters) or 'varargin'})"
    return f"{commented('%', routine.notes)}\n{_define(signature, *body)}"
