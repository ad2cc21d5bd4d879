"""SymPy expressions, for algebra and calculus on a model."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.group_table import GroupTable
from gpstudio.export.guards import with_plain_powers, without_literal_arithmetic
from gpstudio.export.program import Naming, Routine, commented, heading, needed_helpers, routines
from gpstudio.expression.printer import ARITHMETIC, Dialect, power_like

_DIALECT = Dialect(
    ARITHMETIC
    | {
        "pow": power_like("{0}**{1}"),
        "raised": power_like("{0}**{1}"),
        "square": power_like("{0}**2"),
        "cbrt": "sp.real_root({0}, 3)",
        "logistic": "(1/(1 + sp.exp(-({0}))))",
        "hinge": "sp.Max({0}, 0)",
        "greater": "sp.Piecewise((1, {0} > {1}), (0, True))",
        "if": "sp.Piecewise(({1}, {0} > 0), ({2}, True))",
    },
    {"finite": "sp.S", "abs": "sp.Abs", "min": "sp.Min", "max": "sp.Max", "pdiv": "pdiv", "rlog": "rlog"},
    builtin="sp.{}".format,
    pi="sp.pi",
)

_HELPERS = {
    "pdiv": "def pdiv(a, b):\n    return sp.Piecewise((0, sp.Eq(sp.Abs(b), 0)), (sp.S(a)/b, True))",
    "rlog": "def rlog(a):\n    return sp.Piecewise((0, sp.Eq(sp.Abs(a), 0)), (sp.log(sp.Abs(a)), True))",
}


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, Naming({"sp"}, spell=str), fills_gaps=False)
    symbols = dict.fromkeys(name for routine in models for name in _symbols(routine))
    names = Naming(symbols, spell=str).assign(routine.name.replace("predict", "model", 1) for routine in models)
    top = [
        heading("")[0],
        "SymPy cancels terms and allows complex values, so it may be defined where the model is not.",
    ]
    blocks = [commented("#", top), "import sympy as sp", *needed_helpers(_HELPERS, (r.tree for r in models))]
    if symbols:
        blocks.append("\n".join(f'{name} = sp.Symbol("{name}", real=True)' for name in symbols))
    for routine in models:
        formula = _DIALECT.write(without_literal_arithmetic(with_plain_powers(routine.tree)))
        name = names[routine.name.replace("predict", "model", 1)]
        blocks.append(
            f"{commented('#', routine.notes)}\n{name} = {formula if _symbols(routine) else f'sp.S({formula})'}"
        )
        if routine.groups:
            blocks.append(_substitutions(name, routine.groups))
    return "\n\n".join(blocks) + "\n"


def _symbols(routine: Routine) -> tuple[str, ...]:
    return (*routine.parameters, *(routine.groups.names if routine.groups else ()))


def _substitutions(name: str, groups: GroupTable) -> str:
    rows = (", ".join(map("{}: {!r}".format, groups.names, row)) for row in groups.rows)
    entries = (f"    {label!r}: {{{row}}}," for label, row in zip((*groups.labels, None), rows, strict=True))
    usage = f"# One group's formula is {name}.subs({name}_by_group[label]). The label None gives the typical one."
    return "\n".join([usage, f"{name}_by_group = {{", *entries, "}"])
