"""A function file for MATLAB and Octave, which works element by element."""

import re
from dataclasses import replace
from itertools import accumulate

from gpstudio.errors import InputError
from gpstudio.export.bundle import ExportBundle
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import strict
from gpstudio.export.program import Naming, Routine, ascii_name, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like, prefixed, product_like
from gpstudio.expression.tree import Call, Node, Variable

_DEEPEST_BRACKETS = 32  # MATLAB refuses a statement that nests more
_LONGEST_NAME = 63


def _define(signature: str, *body: str) -> str:
    return "\n".join([f"function {signature}", *(f"    {line}" for line in body), "end"])


_FINITE = _define(
    "a = gp_finite(a)",
    "% Doubles, with NaN in place of infinity, so that an undefined step stays undefined.",
    "a = double(a);",
    "a(isinf(a)) = NaN;",
)
_LOOK_UP = _define(
    "varargout = gp_look_up(groups, labels, rows)",
    "% Each constant, with a value for each of the groups. The last row is for those that are not among the labels.",
    "if isnumeric(groups)",
    "    [~, places] = ismember(groups, str2double(labels));",
    "else",
    "    [~, places] = ismember(cellstr(groups), labels);",
    "end",
    "if any(places(:) == 0)",
    "    warning('A group is unknown, and gets the typical constants.');",
    "end",
    "places(places == 0) = size(rows, 1);",
    "for column = 1:size(rows, 2)",
    "    varargout{column} = reshape(rows(places, column), size(places));",
    "end",
)
_BOTH_DEFINED = "y(isnan(a) | isnan(b)) = NaN;"
_POWER = _define(
    "y = gp_pow(a, b)",
    "y = abs(a).^b .* (1 - 2*(a < 0 & mod(b, 2) == 1));",
    "y(isnan(a) | isnan(b) | (a < 0 & b ~= fix(b))) = NaN;",
)
# Outside their real domains, the built-in functions would turn complex.
_HELPERS = {
    "filled": _define("a = gp_filled(a, usual)", "a(isnan(a)) = usual;"),
    "missing": _define("y = gp_missing(a)", "y = double(isnan(a));"),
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
    "hinge": _define("a = gp_hinge(a)", "a(a < 0) = 0;"),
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


_NAMING = Naming([*_KEYWORDS.split(), "nthroot", "pi", "prediction"], spell=_spell)

# A file of such a name would hide the built-in function, and so call itself.
_CALLED_BY_HELPERS = {*re.findall(r"(\w+)\(", " ".join([_FINITE, *_HELPERS.values()])), "Inf", "repmat"}


def render(bundle: ExportBundle) -> str:
    """Only the first function of a file can be called from outside it, and by the file's name."""
    naming = _NAMING.clear_of(_DIALECT, bundle)
    models = routines(bundle, naming)
    trees = [strict(routine.tree) for routine in models]
    helpers = [_FINITE, *needed_helpers(_HELPERS, trees), *[_LOOK_UP] * any(one.groups for one in models)]
    called = set(re.findall(r"(\w+)\(", _LOOK_UP)) if helpers[-1] == _LOOK_UP else set()
    name = _function_name(bundle.file_name, {*called, *naming.reserved}) or ("models" if len(models) > 1 else "predict")
    usage = f"This file must be named {name}.m."
    if len(models) == 1:
        functions = [_function(replace(models[0], name=name), trees[0])]
    else:
        usage += f" Then m = {name}() holds every model, as in m.predict(...)."
        inner = [replace(routine, name=f"gp_{name}") if routine.name == name else routine for routine in models]
        handles = (f"m.{routine.name} = @{called.name};" for routine, called in zip(models, inner, strict=True))
        functions = [_define(f"m = {name}()", *handles), *map(_function, inner, trees)]
    return "\n\n".join([commented("%", [*heading("NaN"), usage]), *functions, *helpers]) + "\n"


def _function_name(file_name: str, taken: set[str]) -> str | None:
    if not file_name.endswith(".m"):
        return None
    name = file_name.removesuffix(".m")
    if not re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII) or len(name) > _LONGEST_NAME:
        raise InputError(
            f"MATLAB calls a function by its file's name, and could not call {file_name}. Choose a name that begins "
            f"with a letter and has only ASCII letters, digits and underscores, such as my_model.m."
        )
    if name in _CALLED_BY_HELPERS | taken or name.startswith("gp_"):
        raise InputError(f"MATLAB or this file already uses the name {name}. Choose another.")
    return name


def _shallow(node: Node, steps: list[str]) -> Node:
    """The same tree, with each part that nests too many brackets worked out first, in a statement added to `steps`."""
    if not isinstance(node, Call):
        return node
    node = Call(node.function, tuple(_shallow(argument, steps) for argument in node.arguments))
    text = _DIALECT.write(node)
    if max(accumulate((letter == "(") - (letter == ")") for letter in text)) < _DEEPEST_BRACKETS - 1:
        return node
    name = f"gp_step{len(steps) + 1}"
    steps.append(f"{name} = {text};")
    return Variable(name)


def _function(routine: Routine, tree: Node) -> str:
    steps: list[str] = []
    last = f"prediction = {_DIALECT.write(_shallow(tree, steps))};"
    body = [*(f"{name} = gp_finite({name});" for name in routine.parameters), *_look_up(routine.groups), *steps, last]
    if not routine.arguments:
        body += ["if nargin > 0  % one value a row", "    prediction = repmat(prediction, size(varargin{1}));", "end"]
    signature = f"prediction = {routine.name}({', '.join(routine.arguments) or 'varargin'})"
    return f"{commented('%', routine.notes)}\n{_define(signature, *body)}"


def _look_up(groups: GroupTable | None) -> list[str]:
    if groups is None:
        return []
    labels, rows = (f"    {_string(label)}" for label in groups.labels), (f"    {row}" for row in groups.written_rows())
    found = f"[{', '.join(groups.names)}] = gp_look_up({groups.parameter}, gp_labels, gp_rows);"
    return ["gp_labels = {", *labels, "};", "gp_rows = [", *rows, "];", found]


def _string(text: str) -> str:
    """A literal cannot hold a line break or its like."""
    quoted = "'" + text.replace("'", "''") + "'"
    return quoted if text.isprintable() else f"native2unicode(uint8({list(text.encode())}), 'UTF-8')".replace(" ", "")
