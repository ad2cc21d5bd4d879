"""The constraints as the method `auto` applies them to its genomes, on one set of rows."""

import math
from collections.abc import Callable, Sequence
from functools import partial, reduce

from gpstudio.expression.tree import Node, Variable, call
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import Record
from gpstudio.search.auto.archive import Genomes
from gpstudio.search.auto.convergence import final_loss
from gpstudio.search.auto.grammar import add_functions
from gpstudio.search.auto.scaling import ScaledData
from gpstudio.search.constraints.encoding import encode_rules
from gpstudio.search.constraints.feasibility import FeasibilityChecker
from gpstudio.search.constraints.repair import Repairer
from gpstudio.search.constraints.shape_breeding import ShapeBreeding
from gpstudio.search.settings import SearchSettings

# For each island, how many constants over the limit a member may have. The way to a law often leads outside the limits.
_LEEWAYS = (100, 1, 3, 0)
_MOST_VERIFIED = 3  # in one generation
_COST_PER_NODE = 3  # the most that the breeder charges for a node, nested functions aside
_CHEAP = 24
_COST_OF_UNITS = 8


class GenomeConstraints:
    def __init__(self, checker: FeasibilityChecker, problem: Problem, settings: SearchSettings) -> None:
        self._constraints = constraints = checker.constraints
        # A shifted column brings a number of its own, and one that never varies may still bring its unit.
        self.data = ScaledData(
            problem.sample,
            can_subtract="sub" in settings.functions,
            shifts=not (constraints.limits_numbers or constraints.strict_units or checker.required),
            kept=problem.names if constraints.strict_units else checker.required,
        )
        self._checker, self._functions = checker, settings.functions
        self.repairer = Repairer(checker, settings.functions, self.data.problem)
        self._rules = encode_rules(checker, self.data, self.repairer.numbers)
        self.penalty = float(self._rules["worst_loss"])  # added to the loss of a form that is over a limit
        # What costs, required inputs and units add to the cost of even the simplest form.
        self.extra_cost = int(self._rules["surcharges"].max()) + 2 * len(checker.required)
        self.extra_cost += _COST_OF_UNITS * constraints.strict_units
        # Removing constants changes the order of the fits, so the best form of each cost below this is tidied.
        self.always_tidied = _CHEAP if constraints.limits_numbers else 0
        self.shapes = checker.shapes and ShapeBreeding(checker.shapes, checker, self.data)

    def reweigh(self) -> float:
        """Follow the data's new weights. Returns the penalty."""
        self.repairer = Repairer(self._checker, self._functions, self.data.problem)
        return self.penalty

    def max_cost(self, unconstrained: int) -> int:
        limit, usual = self._constraints.max_size, unconstrained + self.extra_cost
        return min(usual, _CHEAP + _COST_PER_NODE * limit) if limit else usual

    def write_into(self, grammar: Record, island: int) -> None:
        grammar["rules"] = self._rules
        rules = grammar["rules"]
        rules["leeway"], rules["keeps_required"] = _LEEWAYS[island], bool(rules["required"]) and _LEEWAYS[island] <= 1
        add_functions(grammar, self._constraints.defined)

    def verify(self, newcomers: Sequence[Genomes], champions: Genomes, tidied: Callable[[Record], Node | None]) -> None:
        """Correct the loss of each newcomer that would end the search, unless it fits as well once it is repaired."""
        problem = self.data.problem
        close = [one for batch in newcomers for one in batch[:] if one["loss"] <= final_loss(problem)]
        trusted, turns = champions["loss"][:, 0].copy(), _MOST_VERIFIED
        for genome in sorted(close, key=lambda one: int(one["cost"])):
            if trusted[: genome["cost"] + 1].min() <= 2 * genome["loss"]:
                continue  # one that is as cheap and as close has passed, so this one decides nothing
            tree, turns = tidied(genome) if turns > 0 else None, turns - 1
            loss = problem.fit(tree, steps=0).error if tree else math.inf
            if loss <= max(2 * genome["loss"], problem.tidy_exact_loss, problem.resolved_loss):
                trusted[genome["cost"]] = genome["loss"]
            else:
                genome["loss"] = loss if loss > final_loss(problem) else math.inf

    def simplest_models(self) -> list[Node]:
        """The sum and the product of the required inputs. Under a tight size limit, nothing else may be possible."""
        pairs = zip(self.data.problem.names, self._rules["supplies"], strict=False)
        leaves: list[Node] = [Variable(name) for name, supplied in pairs if supplied]
        if self.data.problem.framing.whole_template or not (leaves and self._constraints.max_size):
            return []
        return [reduce(partial(call, join), leaves) for join in ("add", "mul")]
