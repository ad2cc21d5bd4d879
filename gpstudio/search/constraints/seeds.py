"""Whether a search can breed from a formula that the user hands it."""

from gpstudio.errors import InputError
from gpstudio.expression.definitions import folded
from gpstudio.expression.functions import FUNCTIONS
from gpstudio.expression.tree import Constant, Node, functions_used, size, walk
from gpstudio.fitting.formulations import formulate
from gpstudio.kernels.assembler import MAX_NODES
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.constraints.handler import ConstraintHandler
from gpstudio.search.settings import SearchSettings, breeds_plain_trees
from gpstudio.task.dataset import Dataset
from gpstudio.wording import listed

_LARGEST_PROGRAM = MAX_NODES // 4


def check_seed(tree: Node, dataset: Dataset, settings: SearchSettings) -> None:
    """Raises InputError with the cause if the search would drop it."""
    if cause := _cause(tree, dataset, settings):
        raise InputError(f"The search cannot start from this model. {cause}")


def _cause(tree: Node, dataset: Dataset, settings: SearchSettings) -> str | None:
    formulation, constraints = formulate(dataset), settings.constraints
    # Its numbers are fitted again, and made whole afterwards.
    checker = FeasibilityChecker(formulation, constraints.changed(whole_numbers=False))
    found = formulation.as_found(tree)
    if found is None or (parts := checker.parts_of(found)) is None:
        return "It does not have the form of the target line."
    if dataset.task.is_curve_fit:
        return None
    used = {name for part in parts for name in functions_used(folded(part, constraints.defined))}
    # A minus sign and a square can be spelled with other functions.
    if unticked := used - {*settings.functions, *constraints.defined, "neg", "square"}:
        return f"It uses {listed(sorted(unticked))}, which the building blocks do not allow."
    if settings.method == "auto" and size(found) > settings.gp.max_size:
        return f"It has {size(found)} nodes, and the largest model is set to {settings.gp.max_size}."
    if violation := checker.violation(found, tree):
        return violation
    if checker.shapes and not checker.shapes.kept(tree, formulation.objective):
        return checker.shapes.violation(tree)
    if dataset.task.is_implicit:
        return None
    if breeds_plain_trees(settings):
        return _as_plain_tree(found, settings)
    handler = ConstraintHandler(formulation, formulation.problem(), settings)
    if not AutoMethod(handler.problem, settings, handler).would_take(found):
        return "It has too many terms and functions for the largest model that is set, or is undefined on some rows."
    return None


def _as_plain_tree(found: Node, settings: SearchSettings) -> str | None:
    """These are bred as they are written."""
    if unticked := functions_used(found) - set(settings.functions):
        return f"It uses {listed([FUNCTIONS[name].title.lower() for name in sorted(unticked)])}, which is not ticked."
    named = settings.constraints.named
    if not settings.constants and any(isinstance(node, Constant) and node.name not in named for node in walk(found)):
        return "It holds a number, and constants are not ticked."
    # Guards on a logarithm or a division may take as many nodes again, several times over.
    return (
        f"It has {size(found)} nodes, and the limit is {_LARGEST_PROGRAM}." if size(found) > _LARGEST_PROGRAM else None
    )
