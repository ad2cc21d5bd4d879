"""Independent attempts at a decomposition. Each is under a second's work, and gives formulas to breed from."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import reduce
from itertools import islice

import numpy as np

from gpstudio.arrays import BoolArray
from gpstudio.expression.algebra import to_sum
from gpstudio.expression.calculus import ZERO
from gpstudio.expression.functions import SELECTABLE_FUNCTIONS
from gpstudio.expression.tree import Constant, Node, call, free_constants, functions_used
from gpstudio.fitting.problem import Problem
from gpstudio.fitting.tidying import tidy
from gpstudio.kernels.machine import MAX_PARAMETERS
from gpstudio.search.auto.method import AutoMethod
from gpstudio.search.decomposition.atoms import Atom, sum_of
from gpstudio.search.decomposition.best_first import partial_fits
from gpstudio.search.decomposition.partial_fit import PartialFit
from gpstudio.search.decomposition.peeling import peels
from gpstudio.search.decomposition.rational import exact_ratio
from gpstudio.search.decomposition.sample import TARGET, Sample, sample_of
from gpstudio.search.decomposition.separation import separation
from gpstudio.search.decomposition.views import ARCS, View, inner_views, with_names
from gpstudio.search.settings import SearchSettings

_VIEWS_TRIED = 28
_GENERATIONS, _GENERATIONS_FOR_ONE_INPUT = 20, 10
_OFFERED = 2  # formulas from each source
_AS_GOOD = 30.0  # ratio of losses, among formulas for a smooth fit that is itself a little off
_FEW_TERMS = 6  # a ratio with more can mimic a smooth curve to its last digit
_CLOSE = 1e-9  # a loss at which a formula is worth tidying, so that it is short enough for a genome


@dataclass(frozen=True, eq=False)
class Attempt:
    """A job for a worker. Its formulas may use functions that are not ticked."""

    problem: Problem
    settings: SearchSettings
    number: int

    def __call__(self, halt: BoolArray) -> list[Node]:
        sample = sample_of(self.problem, np.random.default_rng([self.settings.seed, self.number]))
        way = {1: self._by_linear_algebra, 3: self._with_every_function}.get(
            self.number, self._bred_whole if self.number % 2 else self._peeled
        )
        trees: list[Node] = []
        # A view can be too wild to compute with, and is then no law.
        with np.errstate(all="ignore"), suppress(np.linalg.LinAlgError, OverflowError):
            trees.extend(way(sample, halt))
        with np.errstate(all="ignore"):
            return [] if halt[0] else list(filter(None, map(self._finished, trees)))

    def _peeled(self, sample: Sample, halt: BoolArray) -> Iterator[Node]:
        fits: list[PartialFit] = []
        for fit in islice(partial_fits(sample, self.settings.functions), _VIEWS_TRIED):
            if halt[0] or fit.is_exact:
                yield fit.model
                return
            fits.append(fit)
        best, *others = sorted(fits, key=lambda fit: fit.score)
        yield from (fit.model for fit in [best, *others][:_OFFERED])
        if self.number % 4 and (inner := [fit for fit in fits if fit.view.undone]):
            closest = min(inner, key=lambda fit: fit.log_error)
            yield from self._bred(sample, closest.view, halt)
        elif self.number:
            rest = best.view.less(sum_of(best.atoms, peels(best)[0]))
            yield from self._bred(sample, replace(best.view, tree=rest), halt)

    def _by_linear_algebra(self, sample: Sample, halt: BoolArray) -> Iterator[Node]:
        functions = self.settings.functions
        if parts := separation(sample, sample.columns[TARGET]):
            trees = [
                self._shortest(Problem({name: sample.inputs[name]}, own), halt) for name, own in parts.parts.items()
            ]
            whole = reduce(lambda left, right: call(parts.function, left, right), [Constant(parts.level), *trees])
            if len(free_constants(whole)) <= MAX_PARAMETERS:
                yield self.problem.fit(whole, steps=200).tree
        # An arc is tried even if it is not ticked, so that the user can be told.
        outer = [*ARCS, *(["sqrt"] if "sqrt" in functions else [])]
        for view in (View(), *inner_views(View(), ZERO, sample, outer)) if "div" in functions else ():
            if tree := exact_ratio(sample, sample.values(view.tree), functions, halt):
                yield view.model(tree)
                if len(free_constants(tree)) <= _FEW_TERMS:
                    return

    def _with_every_function(self, sample: Sample, halt: BoolArray) -> Iterator[Node]:
        if not {*SELECTABLE_FUNCTIONS} <= {*self.settings.functions}:
            bolder = replace(self, settings=self.settings.changed(functions=SELECTABLE_FUNCTIONS))
            yield from bolder._bred(sample, View(), halt)

    def _bred_whole(self, sample: Sample, halt: BoolArray) -> Iterator[Node]:
        """The target's reciprocal, square, inverse square or logarithm, in turn."""
        outer = {"div", "sqrt", "exp"}.intersection(self.settings.functions)
        if views := list(inner_views(View(), ZERO, sample, outer)):
            yield from self._bred(sample, views[self.number // 2 % len(views)], halt)

    def _bred(self, sample: Sample, view: View, halt: BoolArray) -> Iterator[Node]:
        values = sample.values(view.tree)
        sizes = np.abs(np.nan_to_num(values))
        scales = np.ones(len(sizes)) if view.undone[-1:] == ("exp",) else sample.envelope.of(sizes) + sizes / 3
        scales += np.nan_to_num(view.doubt(sample))
        known = np.isfinite(values) & (sizes < 1e150) & (scales > 1e-150) & (scales < 1e150)
        if 2 * np.count_nonzero(known) > len(known):
            columns = {name: column[known] for name, column in sample.inputs.items()}
            problem = Problem(columns, values[known], weights=1 / scales[known])
            for tree in self._breed(problem, halt, _GENERATIONS)[-_OFFERED:]:
                yield PartialFit(sample, view, (Atom(with_names(tree, "inner ")),), {(1.0,): 1.0}).polished().model

    def _shortest(self, problem: Problem, halt: BoolArray) -> Node:
        losses = {tree: problem.loss(tree) for tree in self._breed(problem, halt, _GENERATIONS_FOR_ONE_INPUT)}
        bar = _AS_GOOD * max(min(losses.values(), default=0.0), problem.tidy_exact_loss)
        return next((tree for tree, loss in losses.items() if loss <= bar), Constant(problem.mean))

    def _breed(self, problem: Problem, halt: BoolArray, generations: int) -> Sequence[Node]:
        """The best forms of a short search, the cheapest first."""
        seed = int(np.random.SeedSequence([self.settings.seed, self.number]).generate_state(1)[0])
        method = AutoMethod(problem, SearchSettings.checked(functions=self.settings.functions, seed=seed))
        for generation in range(generations):
            results = [batch() for batch in method.batches(generation, halt)]
            if halt[0]:
                return []
            method.absorb(generation, results)
            if method.is_finished(generation + 1):
                break
        return method.rough_trees()

    def _finished(self, tree: Node) -> Node | None:
        if len(free_constants(tree)) > MAX_PARAMETERS or not (loss := self.problem.loss(tree)) < _CLOSE:
            return tree
        try:
            form = to_sum(tree)
        except (ArithmeticError, ValueError):
            return None
        # Algebra can do without square roots and quotients of its own, but not without a call.
        calls = functions_used(tree) - {"add", "sub", "neg", "mul", "div", "pow", "square", "sqrt"}
        return tidy(form, loss, self.problem, {*self.settings.functions, *calls})
