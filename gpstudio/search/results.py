"""The immutable values that a run hands out."""

from dataclasses import dataclass
from enum import Enum

from gpstudio.analysis.metrics import Metrics
from gpstudio.expression.printer import format_formula
from gpstudio.expression.tree import Node, size


@dataclass(frozen=True)
class Model:
    """A formula with its scores, all computed from this very tree."""

    tree: Node
    training: Metrics
    held_out: Metrics | None  # None if no rows were held out from it
    digits: int  # significant digits that a display of its constants needs to stay true
    flaw: str | None = None  # a sentence on why it cannot be recommended, such as a pole among the data
    fitted_on_all_rows: bool = False  # refitted with the held-out rows included
    simplified: Node | None = None  # for a program that is shown as it evolved, the same in ordinary algebra
    convergence: tuple[float, ...] = ()  # under gp-de, the best RMSE in each generation of the DE that fitted it
    cost: int | None = None  # its size with each function at its cost, if the user has set any

    @property
    def formula(self) -> str:
        """Python text at full precision."""
        return format_formula(self.tree)

    @property
    def short_formula(self) -> str:
        return format_formula(self.tree, self.digits)

    @property
    def complexity(self) -> int:
        return self.cost or size(self.tree)

    @property
    def loss(self) -> float:
        """On the training rows. By default it is the mean squared error."""
        return self.training.loss

    @property
    def largest_residual(self) -> float:
        """On the held-out rows if there are any. For an equation, those are the fresh points."""
        return (self.held_out or self.training).max_error


@dataclass(frozen=True)
class CurvePoint:
    """One generation on the fitness curves. Errors are those that models are listed with."""

    generation: int
    elapsed: float
    best_error: float
    median_error: float | None  # known only under plain squared error
    held_out_error: float | None  # of the best model
    best_size: int
    hits: int | None = None  # under koza, the rows that the best program comes close to


class Ending(Enum):
    EXACT = "Found an exact fit"
    CONVERGED = "Found the best fit"
    ERROR_LIMIT = "Reached the error limit"
    TIME = "Reached the time limit"
    GENERATIONS = "Reached the generation limit"
    STALLED = "Stopped improving"
    STOPPED = "Stopped"
    FAILED = "The search failed"


@dataclass(frozen=True)
class Snapshot:
    """A run at one moment. Counts and times cover the whole run, through every continuation."""

    generation: int = 0
    elapsed: float = 0.0  # seconds of searching, without pauses and compilation
    candidates: int = 0
    front: tuple[Model, ...] = ()  # by rising size, each fitting better than the one before
    recommended: Model | None = None  # one of the front; None only while that is empty
    reason: str = ""  # a sentence on why it is recommended
    curves: tuple[CurvePoint, ...] = ()  # thinned, so that a long run stays small
    progress: float | None = None  # 0 to 1 through the compilation or towards the limits; None with no limit
    compiling: bool = False
    ending: Ending | None = None  # set on the last snapshot of a stretch
    failure: str | None = None  # what went wrong, if the ending is FAILED
    is_exact: bool | None = None  # for an equation, whether the recommended model has been checked to solve it
