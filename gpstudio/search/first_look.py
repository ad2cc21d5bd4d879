"""Models to show at the very first start, while the breeder is still being compiled."""

from dataclasses import replace

from gpstudio.fitting.formulations import formulate
from gpstudio.model_selection.verdict import Verdict
from gpstudio.search.finalists import Finalists
from gpstudio.search.methods import create_method
from gpstudio.search.settings import SearchSettings, breeds_plain_trees
from gpstudio.task.dataset import Dataset

_REASON = "It is the best of the known curves. The search for other formulas begins once the engine is compiled."


def has_first_look(dataset: Dataset, settings: SearchSettings) -> bool:
    is_plain = dataset.task.is_free and not (dataset.groups or settings.constraints)
    return is_plain and settings.known_curves and not breeds_plain_trees(settings)


def first_look(dataset: Dataset, settings: SearchSettings) -> Verdict:
    """The rivals alone. It shares nothing with the search, so a seed gives what it would give without it."""
    formulation = formulate(dataset)
    problem = formulation.problem()
    finalists = Finalists(formulation, problem, create_method(formulation, problem, settings), settings)
    return replace(finalists.verdict(with_rivals=True), reason=_REASON)
