"""Fitting a fixed form with no starting values: many short runs of differential evolution, each one polished."""

import math
from collections.abc import Sequence
from functools import partial

import numpy as np

from gpstudio.arrays import BoolArray, FloatArray, root_mean_square
from gpstudio.expression.tree import Call, Constant, Node, walk
from gpstudio.fitting.equal_fits import distinct_solutions
from gpstudio.fitting.problem import Problem
from gpstudio.kernels.compilation import scratch
from gpstudio.kernels.differential_evolution import Evolution
from gpstudio.kernels.evaluation import evaluate
from gpstudio.kernels.forms import fit_form
from gpstudio.kernels.levenberg_marquardt import Effort
from gpstudio.kernels.machine import MACHINE, Rows
from gpstudio.search.method import Batch, Method, Report, evolution_of
from gpstudio.search.settings import SearchSettings
from gpstudio.search.state import RunState

_ROWS = 1024
# For each batch: vectors for each searched constant, rounds of evolution, and attempts. Evolution finds the one deep
# basin among many, but its vectors crowd into a wide one, so narrow valleys are left to bare starts.
_BATCHES = [(1, 0, 16), (4, 0, 16), (16, 0, 12), (8, 5, 8), (8, 15, 6), (10, 40, 3), (2, 0, 16), (6, 2, 12)]
_POLISH = (300, 1e-10)
_FINAL_STEPS = 100
# Generations without a better fit that end the search: for each searched constant, and at least.
_PATIENCE, _LEAST_PATIENCE = 2, 3
_FEWEST_ARRIVALS, _PATIENCE_WITH_FEWER = 4, 10  # a fit that few attempts reach may have a rarer, better neighbour
_SAME_LOSS, _SAME_AT_ZERO = 1e-7, 1e-22
_KEPT_FITS, _RUNNERS_UP = 8, 3


def _attempt(rows: Rows, evolution: Evolution, seed: np.uint64, starts: FloatArray) -> tuple[FloatArray, FloatArray]:
    values, losses = starts.copy(), np.empty(len(starts))
    fit_form(scratch(MACHINE), rows, evolution, Effort(*_POLISH, 1e-34), seed, values, losses)
    return values, np.where(np.isfinite(values).all(axis=1) & (losses < math.inf), losses, math.inf)


class CurveFitMethod(Method):
    def __init__(self, problem: Problem, settings: SearchSettings) -> None:
        assert problem.framing.template
        self._template, self._settings = problem.framing.template, settings
        self._sample, self._problem = problem.sample, problem.thinned(_ROWS)
        # The best few distinct fits, best first. Only the best may have equals.
        self._values = np.empty((0, len(self._template.searched) + len(self._template.solved)))
        self._losses = np.empty(0)
        self._arrivals = self._improved = 0
        self._batches = _BATCHES if self._template.searched else [(0, 0, 1)]
        self.batch_count = len(self._batches)
        self._polished: dict[Node, Node] = {}

    def batches(self, generation: int, halt: BoolArray) -> Sequence[Batch]:
        problem, searched = self._problem, len(self._template.searched)
        rng = np.random.default_rng([self._settings.seed, generation])
        frame = self._template.frame(problem.framing.columns, problem.target, int(rng.integers(2**32)))
        rows, batches = problem.rows._replace(frame=frame), []
        for vectors, rounds, attempts in self._batches:
            plan = evolution_of(self._settings.de, halt)._replace(
                population=max(vectors * searched, 4), generations=rounds, stall_limit=10, good_enough=0.0
            )
            starts = np.zeros((attempts, self._values.shape[1]))
            starts[:, :searched] = rng.choice(frame["guesses"][:searched], attempts, axis=1).T
            batches.append(partial(_attempt, rows, plan, np.uint64(rng.integers(2**63)), starts))
        return batches

    def absorb(self, generation: int, results: Sequence[tuple[FloatArray, FloatArray]]) -> Report:
        new_losses, record = np.concatenate([losses for _, losses in results]), self._losses.min(initial=math.inf)
        values, losses = (
            np.concatenate([self._values, *(fit for fit, _ in results)]),
            np.append(self._losses, new_losses),
        )
        if _with_margin(losses.min()) < record:
            self._arrivals, self._improved = 0, generation
        self._arrivals += int(np.sum((new_losses <= _with_margin(losses.min())) & (new_losses < math.inf)))
        kept: list[int] = []
        remaining = np.flatnonzero(losses < math.inf)
        while len(remaining) and len(kept) < _KEPT_FITS:
            are_equal = losses[remaining] <= _with_margin(losses[remaining].min())
            equals = remaining[are_equal]
            kept += [equals[losses[equals].argmin()]] if kept else self._solutions(values, equals)
            remaining = remaining[~are_equal]
        self._values, self._losses = values[kept], losses[kept]
        defined = new_losses[new_losses < math.inf]
        return Report(len(new_losses), float(losses.min()), float(np.median(defined)) if len(defined) else 1.0)

    def _solutions(self, values: FloatArray, equals: np.ndarray) -> list[int]:
        """Of fits that are equally good, those that differ in meaning. Of aliased waves, only the slowest counts.

        Positive constants come first, then differences that are positive as written, then rising constants.
        """
        columns, count = self._problem.framing.columns, self._problem.row_count
        nudged = {name: column + 1e-5 * np.ptp(column) for name, column in columns.items()}
        distinct = {tuple(float(f"{value:.3g}") for value in values[index]): index for index in equals[::-1]}

        trees = {fit: self._template.filled([], values[index].tolist()) for fit, index in distinct.items()}

        def roughness(tree: Node) -> float:
            return root_mean_square(np.nan_to_num(evaluate(tree, nudged, count) - evaluate(tree, columns, count)))

        roughnesses = {fit: roughness(tree) for fit, tree in trees.items()}
        smooth = [fit for fit, rough in roughnesses.items() if rough <= 1.01 * min(roughnesses.values())]
        searched = len(self._template.searched)
        smooth.sort(
            key=lambda fit: (
                sum(v < 0 for v in fit[:searched]),
                sum(v < 0 for v in fit),
                _negative_differences(trees[fit]),
                fit,
            )
        )
        places = distinct_solutions([trees[fit] for fit in smooth], self._problem.unframed)
        return [distinct[smooth[place]] for place in places]

    def is_finished(self, generation: int) -> bool:
        searched = len(self._template.searched)
        patience = max(_PATIENCE * searched, _LEAST_PATIENCE) if searched else 0
        is_sure = self._arrivals >= _FEWEST_ARRIVALS
        return generation > self._improved + patience * (1 if is_sure else _PATIENCE_WITH_FEWER)

    def best_tree(self) -> Node | None:
        return next(iter(self.rough_trees()), None)

    def rough_trees(self) -> Sequence[Node]:
        return [self._template.filled([], values) for values in self._values.tolist()]

    def finalists(self, runners_up: int = _RUNNERS_UP) -> Sequence[Node]:
        """The runners-up too, since on all the rows or under another loss one of them may come first."""
        sample, trees = self._sample.unframed, self.rough_trees()
        best = int(np.sum(self._losses <= _with_margin(self._losses.min(initial=math.inf))))
        self._polished = {
            tree: self._polished.get(tree) or sample.fit(tree, _FINAL_STEPS).tree for tree in trees[:best]
        }
        others = (sample.rough_fit(tree, _FINAL_STEPS).tree for tree in trees[best : best + runners_up])
        return [*self._polished.values(), *others]

    def is_better_than(self, other: "CurveFitMethod") -> bool:
        return bool(_with_margin(self._losses.min(initial=math.inf)) < other._losses.min(initial=math.inf))

    def suggest(self, tree: Node) -> None:
        """Its constants are one more start."""
        fit = self._problem.fit(tree, steps=_POLISH[0])
        if (split := self._template.split(fit.tree)) and fit.error < self._losses.min(initial=math.inf):
            self._values, self._losses = np.vstack([split[1], self._values]), np.append(fit.error, self._losses)

    def state(self) -> RunState:
        values = {"arrivals": self._arrivals, "improved": self._improved}
        return RunState(values, {"fits": self._values.copy(), "fit_losses": self._losses.copy()})

    def restore(self, state: RunState) -> None:
        self._arrivals, self._improved = int(state.values["arrivals"]), int(state.values["improved"])
        self._losses = np.array(state.arrays["fit_losses"], float).reshape(-1)
        self._values = np.array(state.arrays["fits"], float).reshape(len(self._losses), self._values.shape[1])
        if not (np.isfinite(self._values).all() and np.all(self._losses >= 0)):
            raise ValueError("its fits are not numbers")


def _negative_differences(tree: Node) -> int:
    """People write ka - ke when they expect ka to be the larger."""
    pairs = (node.arguments for node in walk(tree) if isinstance(node, Call) and node.function == "sub")
    return sum(isinstance(a, Constant) and isinstance(b, Constant) and a.value < b.value for a, b in pairs)


def _with_margin(loss: float) -> float:
    return loss * (1 + _SAME_LOSS) + _SAME_AT_ZERO
