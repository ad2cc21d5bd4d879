"""The bare S-expression: the tree itself, node for node, in prefix form."""

from gpstudio.export.bundle import ExportBundle
from gpstudio.export.program import Naming, Routine, commented, routines
from gpstudio.expression.printer import format_number
from gpstudio.expression.tree import Constant, Node, Variable, variables

Form = str | list["Form"]

# Common Lisp folds case, and these three are constants that cannot be bound.
LISP_NAMING = Naming({"t", "nil", "pi"}, fold=str.upper)
OPERATORS = {"add": "+", "sub": "-", "mul": "*", "div": "/", "neg": "-", "pdiv": "%"}

_WIDTH = 100


def render(bundle: ExportBundle) -> str:
    models = routines(bundle, LISP_NAMING, fills_gaps=False)
    first = bundle.equations[0]
    fills = first.dataset.fills_for(variables(first.chosen.tree))
    if not (bundle.is_system or models[0].groups or first.everything or first.dataset.classes or fills):
        return layout(_form(models[0].tree)) + "\n"
    return "\n".join(f"{commented(';', _notes(routine))}\n{layout(_form(routine.tree))}\n" for routine in models)


def _notes(routine: Routine) -> list[str]:
    return [*routine.notes, *(routine.groups.notes if routine.groups else ())]


def double(value: float) -> str:
    """A literal that Lisp reads as a double. Without the `d`, it would keep only seven digits."""
    text = format_number(value)
    return text.replace("e", "d") if "e" in text else f"{text}d0"


def _form(node: Node) -> Form:
    if isinstance(node, Variable):
        return node.name
    if isinstance(node, Constant):
        return "pi" if node.name == "pi" else double(node.value)
    name = (OPERATORS | {"pow": "expt", "if": "if-positive"}).get(node.function, node.function)
    return [name, *map(_form, node.arguments)]


def layout(form: Form, column: int = 0) -> str:
    """The form on one line if it fits, or else with its arguments aligned below each other."""
    flat = _flat(form)
    if isinstance(form, str) or column + len(flat) <= _WIDTH:
        return flat
    opening = f"({form[0]} "
    column += len(opening)
    return opening + f"\n{' ' * column}".join(layout(argument, column) for argument in form[1:]) + ")"


def _flat(form: Form) -> str:
    return form if isinstance(form, str) else f"({' '.join(map(_flat, form))})"
