"""A finished formula with its scores."""

from dataclasses import dataclass, field

from gpstudio.analysis.metrics import Metrics
from gpstudio.analysis.trajectory_fit import TrajectoryFit
from gpstudio.expression.groups import fitted_groups, for_group
from gpstudio.expression.printer import format_formula, format_number
from gpstudio.expression.tree import Node, size
from gpstudio.noise.estimate import NoiseEstimate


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
    noise: NoiseEstimate | None = None  # what was learnt about it, if the constants were fitted under that
    name: str | None = None  # of the known curve that it is
    # Of a law with no target: each group's label and the formula's value there. Without groups, the label is empty.
    levels: tuple[tuple[str, float], ...] = ()
    # Its share of the evidence for all the models of its search. It stays the same model as rivals come and go.
    support: float | None = field(default=None, compare=False)
    trajectory: TrajectoryFit | None = None  # if it was fitted to trajectories, as part of a whole system

    @property
    def formula(self) -> str:
        """Python text at full precision."""
        return format_formula(self.tree)

    @property
    def short_formula(self) -> str:
        return format_formula(self.tree, self.digits)

    @property
    def constant(self) -> float | dict[str, float] | None:
        """The right side of a law with no target, or each group's."""
        return dict(self.levels).get("", dict(self.levels) or None)

    def right_side(self, digits: int | None = None) -> str:
        return format_number(self.constant, digits) if isinstance(self.constant, float) else "constant"

    def equation(self, target: str, digits: int | None = None) -> str:
        """Both sides. A law with no target has its formula on the left."""
        formula = format_formula(self.tree, digits)
        return f"{formula} = {self.right_side(digits)}" if self.levels else f"{target} = {formula}"

    @property
    def by_group(self) -> dict[str, str]:
        """Each group's label and its plain formula, if any constant differs between groups."""
        return {label: format_formula(for_group(self.tree, place)) for label, place in fitted_groups(self.tree).items()}

    @property
    def title(self) -> str:
        """The short formula, after its name if it is a known curve."""
        return f"{self.name}: {self.short_formula}" if self.name else self.short_formula

    @property
    def outliers(self) -> int:
        """How many rows its fit set aside."""
        return self.noise.outliers if self.noise else 0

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


def are_partners(one: Model, other: Model) -> bool:
    """Whether they were fitted to trajectories together, as equations of one system."""
    return bool(one.trajectory and other.trajectory and one.trajectory.system == other.trajectory.system)
